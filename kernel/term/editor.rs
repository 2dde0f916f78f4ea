//! Reading a line with rustyline.

use rustyline::DefaultEditor;
use rustyline::error::ReadlineError;

use crate::os::tty;

pub enum Line {
    Text(String),
    Interrupted,
    End,
}

/// Blocks until the user has typed a line.
pub fn read_line(prompt: &str, history: &[String]) -> Result<Line, ReadlineError> {
    tty::remember();
    // An editor takes over SIGINT for as long as it lives, so each line gets a new one.
    let mut editor = DefaultEditor::new()?;
    for line in history {
        editor.add_history_entry(line)?;
    }
    match editor.readline(prompt) {
        Ok(text) => Ok(Line::Text(text)),
        Err(ReadlineError::Interrupted) => Ok(Line::Interrupted),
        Err(ReadlineError::Eof) => Ok(Line::End),
        Err(error) => Err(error),
    }
}
