//! The terminal, for front ends.

use std::io::{self, IsTerminal};

use mlua::{BString, LuaString, Table};
use serde_json::json;

use super::{Json, Runtime, memory};
use crate::os::cancel::Cancel;
use crate::os::{signals, tty};
use crate::term::{self, editor};

pub fn install(runtime: &Runtime) -> mlua::Result<()> {
    install_screen(runtime)?;
    install_keyboard(runtime)?;
    install_editor(runtime)
}

fn install_screen(runtime: &Runtime) -> mlua::Result<()> {
    runtime.define("terminals", |lua, _, ()| {
        lua.create_table_from([
            ("stdin", io::stdin().is_terminal()),
            ("stdout", io::stdout().is_terminal()),
            ("stderr", io::stderr().is_terminal()),
            ("capable", term::is_capable()),
        ])
    })?;
    runtime.define("screen_size", |_, _, ()| Ok(tty::size()))?;
    runtime.define("screen_write", |_, _, bytes: LuaString| {
        term::write(&bytes.as_bytes());
        Ok(())
    })?;
    runtime.define("screen_clean", |lua, _, text: LuaString| {
        let bytes = text.as_bytes();
        let text = memory::text(lua, &bytes)?;
        memory::require(lua, term::clean_length(&text))?;
        memory::string(lua, term::clean(&text))
    })?;
    runtime.define("screen_width", |lua, _, text: LuaString| {
        Ok(term::width(&memory::text(lua, &text.as_bytes())?))
    })?;
    runtime.define("screen_clip", |lua, _, (text, columns): (LuaString, i64)| {
        let columns = usize::try_from(columns).unwrap_or(0);
        memory::string(lua, term::fitting(&memory::text(lua, &text.as_bytes())?, columns))
    })
}

fn install_keyboard(runtime: &Runtime) -> mlua::Result<()> {
    runtime.define("set_raw", |_, _, (is_raw, is_transparent): (bool, bool)| {
        if is_raw && is_transparent {
            term::restore();
            tty::make_transparent();
        } else if is_raw {
            term::make_raw();
        } else {
            term::restore();
        }
        Ok(())
    })?;
    runtime.define("suspend", |_, _, ()| {
        signals::suspend();
        Ok(())
    })?;
    runtime.define("take_input", |_, _, ()| Ok(tty::take_input().map(BString::from)))?;
    runtime.define("wait_for_input", |_, host, ()| {
        let cancel = Cancel::default();
        let waiter = cancel.clone();
        let promise = host.promises.start(move |_| tty::wait_for_input(&waiter).is_ok());
        Ok(promise.on_abandon(move || cancel.cancel()))
    })
}

fn install_editor(runtime: &Runtime) -> mlua::Result<()> {
    runtime.define("edit", |_, host, options: Table| {
        let text = |name| options.get(name).map(|text: LuaString| text.to_string_lossy());
        let options = editor::Options {
            prompt: text("prompt")?,
            before_cursor: text("before_cursor")?,
            after_cursor: text("after_cursor")?,
            history: options.get("history")?,
            vi: options.get("vi")?,
        };
        editor::reserve()?;
        let promise = host.promises.start(move |progress| {
            let edited = editor::edit(options, move |text| progress(text.into()));
            edited.map(|editor::Edited { text, cursor }| Json(json!({ "text": text, "cursor": cursor })))
        });
        Ok(promise.on_abandon(editor::stop))
    })?;
    runtime.define("edit_feed", |_, _, key: Option<BString>| {
        Ok(editor::feed(key.as_deref().map(Vec::as_slice)))
    })?;
    runtime.define("edit_redraw", |_, _, ()| {
        editor::redraw();
        Ok(())
    })?;
    runtime.define("edit_answer", |_, _, text: LuaString| {
        editor::answer(text.to_string_lossy());
        Ok(())
    })?;
    runtime.define("edit_stop", |_, _, ()| {
        editor::stop();
        Ok(())
    })
}
