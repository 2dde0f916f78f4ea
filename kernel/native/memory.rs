//! Lua's memory limit. Under a cap it follows what is left, since mlua aborts when the system refuses memory.

use std::borrow::Cow;

use mlua::{Lua, LuaString, Table};

use crate::os::memory;

const LIMIT: usize = 256 << 20;
/// Less than the kernel's own work leaves, so that scripts still run when that has been refused.
const RESERVE: usize = 2 << 20;
/// Less again, so that a task fails before the scheduler does.
const SCHEDULER_RESERVE: usize = 1 << 20;
/// With this much room, searching the heap for more is not worth the time.
const PLENTY: usize = 8 << 20;

/// What the Lua that runs at the moment must leave free.
struct Reserve(usize);

/// Sets the limit, and gives the runtime's `memory` module, which `memory.lua` describes.
pub fn install(lua: &Lua) -> mlua::Result<Table> {
    lua.set_memory_limit(LIMIT)?;
    let module = lua.create_table_from([("is_capped", memory::is_capped())])?;
    let follow = |lua: &Lua, is_scheduling: Option<bool>| {
        if let Some(is_scheduling) = is_scheduling {
            lua.set_app_data(Reserve(if is_scheduling { SCHEDULER_RESERVE } else { RESERVE }));
        }
        follow_cap(lua)
    };
    module.set("follow_cap", lua.create_function(follow)?)?;
    let refusal = |lua: &Lua, ()| {
        Ok(match memory::room(RESERVE, LIMIT) {
            Some(room) if lua.used_memory() + room < LIMIT => memory::refusal().to_string(),
            _ => format!("not enough memory: all scripts together may hold {} MiB", LIMIT >> 20),
        })
    };
    module.set("refusal", lua.create_function(refusal)?)?;
    Ok(module)
}

fn reserve(lua: &Lua) -> usize {
    lua.app_data_ref::<Reserve>().map_or(RESERVE, |reserve| reserve.0)
}

pub fn follow_cap(lua: &Lua) -> mlua::Result<()> {
    if let Some(room) = memory::room(reserve(lua), PLENTY) {
        // Lua doesn't count what the allocator adds to each small object.
        lua.set_memory_limit(LIMIT.min(lua.used_memory() + room / 4 * 3))?;
    }
    Ok(())
}

/// Keeps Lua from taking `bytes` that `work` may allocate at any time.
pub fn leaving<T>(lua: &Lua, bytes: usize, work: impl FnOnce() -> mlua::Result<T>) -> mlua::Result<T> {
    require(lua, bytes)?;
    let usual = reserve(lua);
    lua.set_app_data(Reserve(usual + bytes));
    let result = follow_cap(lua).and_then(|()| work());
    lua.set_app_data(Reserve(usual));
    follow_cap(lua).and(result)
}

/// Raises an error unless there is room for `bytes` more, if need be once Lua's garbage is gone.
pub fn require(lua: &Lua, bytes: usize) -> mlua::Result<()> {
    if memory::require(bytes).is_ok() {
        return Ok(());
    }
    lua.gc_collect()?;
    memory::require(bytes).map_err(mlua::Error::runtime)
}

/// A script's bytes as text, which is a copy only if they must be mended.
pub fn text<'a>(lua: &Lua, bytes: &'a [u8]) -> mlua::Result<Cow<'a, str>> {
    if let Ok(text) = str::from_utf8(bytes) {
        return Ok(text.into());
    }
    // A bad byte becomes three, in a buffer that grows by doubling.
    require(lua, 4 * bytes.len())?;
    Ok(String::from_utf8_lossy(bytes))
}

/// Copies what the kernel has just made, and which Lua's limit therefore doesn't know of yet.
pub fn string(lua: &Lua, bytes: impl AsRef<[u8]>) -> mlua::Result<LuaString> {
    require(lua, bytes.as_ref().len())?;
    lua.create_string(bytes.as_ref())
}
