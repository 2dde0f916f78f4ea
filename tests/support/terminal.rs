//! A program on a pseudo-terminal, and the screen that a person would see.

use super::{Launch, PATIENCE, Running, holds_within, sys};
use std::fs::File;
use std::io::{Read, Write};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

const SCROLLBACK_LINES: usize = 10_000;
const CURSOR_QUERY: &[u8] = b"\x1b[6n";

pub struct Terminal {
    /// For its id, signals and exit code.
    pub process: Running,
    keyboard: File,
    display: Arc<Mutex<Display>>,
    reader: JoinHandle<()>,
}

struct Display {
    parser: vt100::Parser,
    bytes: Vec<u8>,
}

impl Terminal {
    pub(super) fn start(mut launch: Launch, rows: u16, columns: u16) -> Self {
        let (keyboard, theirs) = sys::open_terminal();
        sys::set_size(&theirs, rows, columns);
        let command = &mut launch.command;
        if !command.get_envs().any(|(name, _)| name == "TERM") {
            command.env("TERM", "xterm-256color");
        }
        command.stdin(theirs.try_clone().unwrap()).stdout(theirs.try_clone().unwrap()).stderr(theirs);
        sys::detach(command, true);
        let parser = vt100::Parser::new(rows, columns, SCROLLBACK_LINES);
        let display = Arc::new(Mutex::new(Display { parser, bytes: Vec::new() }));
        let (line, shared) = (keyboard.try_clone().unwrap(), display.clone());
        Self {
            process: launch.start(),
            keyboard,
            display,
            reader: thread::spawn(move || emulate(line, &shared)),
        }
    }

    /// Sends keys in one write: `"\r"` is Enter, `"\x03"` Ctrl-C, `"\x04"` Ctrl-D, `"\x1b[A"` Up.
    pub fn send(&self, keys: impl AsRef<[u8]>) {
        (&self.keyboard).write_all(keys.as_ref()).unwrap();
    }

    /// Types a line as a person would: when the program reads keys, and with Enter only once it shows.
    /// The letter that answers a question does not show, so `send` that with its Enter.
    #[track_caller]
    pub fn line(&self, text: &str) {
        self.wait_until("the program reads keys", |terminal| terminal.is_raw());
        let before = self.bytes().len();
        self.send(text);
        self.wait_until("the typing shows", |terminal| text.is_empty() || terminal.bytes().len() > before);
        self.send("\r");
    }

    /// Waits for this text on the screen or in the scrollback.
    #[track_caller]
    pub fn wait_for(&self, text: &str) {
        self.wait_until(&format!("{text:?} shows"), |terminal| terminal.text().contains(text));
    }

    #[track_caller]
    pub fn wait_until(&self, what: &str, condition: impl Fn(&Self) -> bool) {
        let ended = || self.reader.is_finished() && self.process.code().is_some();
        let mut held = false;
        holds_within(PATIENCE, || {
            let last_chance = ended();
            held = condition(self);
            held || last_chance
        });
        assert!(
            held,
            "gave up waiting until {what} (exit: {:?}); it shows:\n{}",
            self.process.code(),
            self.text()
        );
    }

    /// Waits for the program to end and its last output to arrive, and returns its exit code.
    #[track_caller]
    pub fn wait(&self) -> i32 {
        self.wait_until("it ends", |terminal| {
            terminal.reader.is_finished() && terminal.process.code().is_some()
        });
        self.process.code().unwrap()
    }

    /// The visible rows.
    pub fn screen(&self) -> String {
        let screen = self.cells();
        screen.rows(0, screen.size().1).collect::<Vec<_>>().join("\n").trim_end().to_owned()
    }

    /// The rows that have scrolled off the top, oldest first.
    pub fn scrollback(&self) -> Vec<String> {
        scrollback(&mut self.cells())
    }

    /// The scrollback and then the screen.
    pub fn text(&self) -> String {
        let mut screen = self.cells();
        let mut rows = scrollback(&mut screen);
        rows.extend(screen.rows(0, screen.size().1));
        rows.join("\n").trim_end().to_owned()
    }

    /// A copy of the emulator's screen, for colours, the cursor and modes.
    pub fn cells(&self) -> vt100::Screen {
        self.display.lock().unwrap().parser.screen().clone()
    }

    /// All that the program has written, escape sequences included.
    pub fn bytes(&self) -> Vec<u8> {
        self.display.lock().unwrap().bytes.clone()
    }

    pub fn resize(&self, rows: u16, columns: u16) {
        self.display.lock().unwrap().parser.screen_mut().set_size(rows, columns);
        sys::set_size(&self.keyboard, rows, columns);
    }

    pub fn termios(&self) -> libc::termios {
        sys::termios(&self.keyboard)
    }

    /// Whether echo or line editing is off: true while a program reads keys, false once it has tidied up.
    pub fn is_raw(&self) -> bool {
        let cooked = libc::ICANON | libc::ECHO;
        self.termios().c_lflag & cooked != cooked
    }
}

fn emulate(mut line: File, display: &Mutex<Display>) {
    let mut buffer = [0; 16384];
    while let Ok(count @ 1..) = line.read(&mut buffer) {
        let mut display = display.lock().unwrap();
        for piece in buffer[..count].split_inclusive(|byte| Some(byte) == CURSOR_QUERY.last()) {
            display.parser.process(piece);
            display.bytes.extend_from_slice(piece);
            if display.bytes.ends_with(CURSOR_QUERY) {
                let (row, column) = display.parser.screen().cursor_position();
                let _ = line.write_all(format!("\x1b[{};{}R", row + 1, column + 1).as_bytes());
            }
        }
    }
}

fn scrollback(screen: &mut vt100::Screen) -> Vec<String> {
    screen.set_scrollback(usize::MAX);
    let mut rows = Vec::new();
    for offset in (1..=screen.scrollback()).rev() {
        screen.set_scrollback(offset);
        rows.extend(screen.rows(0, u16::MAX).next());
    }
    screen.set_scrollback(0);
    rows
}
