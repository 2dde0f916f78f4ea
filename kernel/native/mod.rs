//! The Lua state. The modules here give it the native functions; `runtime/` builds the public API on them.

mod bundle;
mod core_tools;
mod files;
mod json;
mod log;
mod memory;
mod pattern;
mod promises;
mod requests;
mod sandbox;
mod snapshot;
mod sockets;
mod streams;
mod terminal;
mod text;

use std::rc::Rc;

use mlua::{FromLuaMulti, IntoLuaMulti, Lua, LuaOptions, StdLib, Table};

pub use json::Json;
pub use promises::Interrupter;
pub use streams::Sink;

use crate::os::http::Client;
use crate::os::process::Children;
use crate::os::secrets::Secrets;

/// What the native functions share.
#[derive(Default)]
pub struct Host {
    pub promises: promises::Promises,
    pub children: Children,
    http: Client,
    secrets: Secrets,
    namespaces: sandbox::SharedNamespaces,
}

/// One Lua state, with the `native` table that only the runtime sees.
pub struct Runtime {
    pub lua: Lua,
    pub host: Rc<Host>,
    native: Table,
    memory: Table,
}

impl Runtime {
    pub fn new() -> mlua::Result<Self> {
        // The runtime has a `require` of its own, which can yield and starts afresh on a reload.
        let lua = Lua::new_with(StdLib::ALL_SAFE ^ StdLib::PACKAGE, LuaOptions::new())?;
        let runtime =
            Self { native: lua.create_table()?, memory: memory::install(&lua)?, lua, host: Rc::default() };
        runtime.native.set("version", env!("CARGO_PKG_VERSION"))?;
        runtime.native.set("os", std::env::consts::OS)?;
        bundle::install(&runtime)?;
        core_tools::install(&runtime)?;
        files::install(&runtime)?;
        promises::install(&runtime)?;
        json::install(&runtime)?;
        requests::install(&runtime)?;
        log::install(&runtime)?;
        snapshot::install(&runtime)?;
        sockets::install(&runtime)?;
        streams::install(&runtime)?;
        terminal::install(&runtime)?;
        text::install(&runtime)?;
        Ok(runtime)
    }

    /// Adds a function to the `native` table. One that returns a `Result` gives Lua `nil, message` for an error.
    pub fn define<A: FromLuaMulti, R: IntoLuaMulti>(
        &self,
        name: &str,
        function: impl Fn(&Lua, &Host, A) -> mlua::Result<R> + 'static,
    ) -> mlua::Result<()> {
        let host = Rc::clone(&self.host);
        self.native.set(name, self.lua.create_function(move |lua, args| function(lua, &host, args))?)
    }

    /// Loads the runtime's module `name`, and all that it requires.
    pub fn enter<T: FromLuaMulti>(&self, name: &str) -> mlua::Result<T> {
        let init = bundle::compiled(&self.lua, "runtime/init.lua", None)?;
        init.ok_or_else(|| mlua::Error::runtime("the bundled runtime is missing"))?.call((
            &self.native,
            &self.memory,
            name,
        ))
    }
}

impl Drop for Runtime {
    fn drop(&mut self) {
        self.host.children.end_all();
    }
}

/// The host, for the methods of userdata.
fn host(lua: &Lua) -> Rc<Host> {
    Rc::clone(&lua.app_data_ref::<Rc<Host>>().expect("`promises::install` stores the host"))
}
