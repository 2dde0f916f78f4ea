//! The terminal, for front ends.

use std::io::{self, IsTerminal};

use mlua::{LuaString, Table};

use super::Runtime;
use crate::os::tty;
use crate::term::{self, Line};

pub fn install(runtime: &Runtime) -> mlua::Result<()> {
    runtime.define("terminals", |_, _, ()| {
        Ok((io::stdin().is_terminal(), io::stdout().is_terminal(), io::stderr().is_terminal()))
    })?;
    runtime.define("screen_size", |_, _, ()| Ok(tty::size().unwrap_or((80, 24))))?;
    runtime.define("screen_write", |_, _, bytes: LuaString| {
        term::write(&bytes.as_bytes());
        Ok(())
    })?;
    runtime.define("screen_clean", |_, _, text: LuaString| Ok(term::clean(&text.to_string_lossy())))?;
    runtime.define("read_line", |_, host, options: Table| {
        let prompt: String = options.get("prompt")?;
        let history: Vec<String> = options.get::<Option<_>>("history")?.unwrap_or_default();
        Ok(host.jobs.start(move |_| match term::read_line(&prompt, &history) {
            Ok(Line::Text(text)) => Ok(text),
            Ok(Line::Interrupted) => Err("interrupted".to_owned()),
            Ok(Line::End) => Err("end".to_owned()),
            Err(error) => Err(error.to_string()),
        }))
    })
}
