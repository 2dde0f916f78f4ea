//! Driving the REPL on a [`Terminal`].

use super::*;

pub const CTRL_C: &str = "\x03";
pub const CTRL_D: &str = "\x04";
pub const ESC: &str = "\x1b";
pub const UP: &str = "\x1b[A";
pub const DOWN: &str = "\x1b[B";
pub const SHIFT_TAB: &str = "\x1b[Z";

/// A command that runs until the test writes the file `go`.
pub const UNTIL_GO: &str = "echo $$ > pid; echo waiting-$((1+1)); until [ -e go ]; do sleep 0.02; done";

pub fn start(project: &Project, server: &Server, args: &[&str]) -> Terminal {
    ready(project.moonlet(args).server(server).terminal(24, 80))
}

pub fn ready(terminal: Terminal) -> Terminal {
    wait_for_prompt(&terminal, ">");
    terminal
}

/// Waits until the line editor, which alone shows the real cursor, has it on a row with just this.
#[track_caller]
pub fn wait_for_prompt(terminal: &Terminal, row: &str) {
    terminal.wait_until(&format!("the editor shows {row:?}"), |terminal| {
        let screen = terminal.cells();
        let current = screen.rows(0, u16::MAX).nth(screen.cursor_position().0.into()).unwrap();
        terminal.is_raw() && !screen.hide_cursor() && current.trim_end() == row
    });
}

/// Submits a line, and waits for this text and then the next prompt.
#[track_caller]
pub fn exchange(terminal: &Terminal, line: &str, expected: &str) {
    terminal.line(line);
    terminal.wait_for(expected);
    wait_for_prompt(terminal, ">");
}

/// The look of the first cell of the last `text` on the screen, whose row must have no wide characters.
#[track_caller]
pub fn cell_of(terminal: &Terminal, text: &str) -> vt100::Cell {
    let screen = terminal.cells();
    let places = screen
        .rows(0, u16::MAX)
        .enumerate()
        .filter_map(|(row, line)| Some((row as u16, line[..line.find(text)?].chars().count() as u16)));
    let (row, column) = places.last().unwrap_or_else(|| panic!("no {text:?} in:\n{}", terminal.screen()));
    screen.cell(row, column).unwrap().clone()
}

pub fn written(terminal: &Terminal) -> String {
    String::from_utf8_lossy(&terminal.bytes()).into_owned()
}

#[track_caller]
pub fn assert_restored(terminal: &Terminal) {
    let screen = terminal.cells();
    assert_eq!((terminal.is_raw(), screen.hide_cursor(), screen.bracketed_paste()), (false, false, false));
}
