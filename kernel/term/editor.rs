//! Editing text with rustyline, in a way that can be stopped and loses no key.
//!
//! rustyline reads ahead, drops what it has not used, misreads some keys and can't be cancelled. So it never reads
//! the keyboard. The runtime does, and feeds it the keys that edit through a socket, whose end ends the editing.

use std::borrow::Cow;
use std::io::{self, Write};
use std::os::unix::net::UnixStream;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rustyline::config::BellStyle;
use rustyline::error::ReadlineError;
use rustyline::highlight::{CmdKind, Highlighter};
use rustyline::history::MemHistory;
use rustyline::{Cmd, ColorMode, Config, Context, EditMode, Editor, KeyEvent};

use super::output::{HIDE_CURSOR, SHOW_CURSOR, write};
use super::width;
use crate::agent::clip;
use crate::os::{signals, tty};

/// How long either thread waits for the other. Only a stuck script or a stalled terminal takes so long.
const PATIENCE: Duration = Duration::from_secs(2);
/// From the second column, because tmux takes an erase from the top corner as a reason to scroll.
const ERASE_DOWN: &str = "\r\x1b[K\x1b[C\x1b[J\r";
const ESCAPE_MILLISECONDS: u16 = 50;
/// Ctrl-@, which has no other use.
const REDRAW: &[u8] = b"\0";

pub struct Options {
    pub prompt: String,
    pub before_cursor: String,
    pub after_cursor: String,
    pub history: Vec<String>,
    pub vi: bool,
}

#[derive(Default)]
pub struct Edited {
    pub text: String,
    pub cursor: usize,
}

#[derive(Default)]
struct Editing {
    edited: Edited,
    /// The prompt on the screen, which differs during a search.
    prompt: String,
    is_searching: bool,
    hint: Option<String>,
    /// The two ends of the socket. The first is gone once no more keys will come.
    keys: Option<UnixStream>,
    source: Option<UnixStream>,
    /// Set once rustyline has put its modes and signal handlers in place, for which it needs the terminal.
    diversion: Option<tty::Diversion>,
    is_stopping: bool,
}

static EDITING: Mutex<Option<Editing>> = Mutex::new(None);
static CHANGED: Condvar = Condvar::new();

fn lock() -> MutexGuard<'static, Option<Editing>> {
    EDITING.lock().unwrap_or_else(PoisonError::into_inner)
}

fn with_editing<T: Default>(change: impl FnOnce(&mut Editing) -> T) -> T {
    let value = lock().as_mut().map(change).unwrap_or_default();
    CHANGED.notify_all();
    value
}

fn wait_while(condition: impl Fn(&Editing) -> bool) {
    let _guard =
        CHANGED.wait_timeout_while(lock(), PATIENCE, |editing| editing.as_ref().is_some_and(&condition));
}

/// Reserves the one editor, so that keys or a `stop` which come before `edit` has begun are not missed.
pub fn reserve() -> io::Result<()> {
    let mut editing = lock();
    if editing.is_some() {
        return Err(io::Error::other("another readline is under way"));
    }
    let (keys, source) = UnixStream::pair()?;
    keys.set_nonblocking(true)?;
    *editing = Some(Editing { keys: Some(keys), source: Some(source), ..Editing::default() });
    Ok(())
}

/// Gives the editor one key, and tells whether it could take it. `None` says that there are no more.
pub fn feed(key: Option<&[u8]>) -> bool {
    with_editing(|editing| match key {
        Some(key) => editing.keys.as_mut().is_some_and(|keys| keys.write_all(key).is_ok()),
        None => {
            editing.keys = None;
            false
        }
    })
}

/// Has the editor ask for its hint again, unless that would end a search.
pub fn redraw() {
    if with_editing(|editing| !editing.is_searching) {
        feed(Some(REDRAW));
    }
}

/// Answers the latest request for a hint.
pub fn answer(hint: String) {
    with_editing(|editing| editing.hint = Some(hint));
}

/// Ends the editing, if there is any, and waits until it has left the screen.
pub fn stop() {
    with_editing(|editing| (editing.is_stopping, editing.keys) = (true, None));
    wait_while(|_| true);
}

/// Blocks until the keys end, and then erases the text. The terminal must be raw.
pub fn edit(options: Options, ask_for_hint: impl Fn(&str) + 'static) -> Result<Edited, String> {
    let columns = || usize::from(tty::size().0);
    let first_columns = columns();
    write(SHOW_CURSOR.as_bytes());
    let ended = run(options, Box::new(ask_for_hint));

    let mut slot = lock();
    let Editing { edited, prompt, diversion, .. } = slot.take().unwrap_or_default();
    let has_begun = diversion.map(drop).is_some();
    if has_begun {
        // Not every terminal rewraps on a resize. Counting at the wider size never erases too much.
        let rows =
            width::rows_down(&(prompt + clip(&edited.text, edited.cursor)), first_columns.max(columns()));
        write(format!("{HIDE_CURSOR}\x1b[{}A{ERASE_DOWN}", rows + 1).as_bytes());
    }
    tty::make_raw();
    CHANGED.notify_all();
    match ended {
        Ok(_) | Err(ReadlineError::Eof | ReadlineError::Interrupted) if has_begun => Ok(edited),
        Ok(_) => Err("this terminal can't edit a line".into()),
        Err(error) => Err(error.to_string()),
    }
}

fn run(options: Options, ask_for_hint: Box<dyn Fn(&str)>) -> rustyline::Result<String> {
    let config = Config::builder()
        .edit_mode(if options.vi { EditMode::Vi } else { EditMode::Emacs })
        .keyseq_timeout(Some(ESCAPE_MILLISECONDS))
        .max_history_size(options.history.len().max(1))?
        .bracketed_paste(false)
        .bell_style(BellStyle::None)
        // Without this the highlighter, through which we follow the text, may not be called.
        .color_mode(ColorMode::Forced)
        .build();
    let history = MemHistory::with_config(&config);
    let mut editor = Editor::with_history(config, history)?;
    for entry in options.history {
        editor.add_history_entry(entry)?;
    }
    editor.bind_sequence(KeyEvent::ctrl('J'), Cmd::Newline);
    editor.bind_sequence(KeyEvent::from(char::from(REDRAW[0])), Cmd::Repaint);
    editor.set_helper(Some(Callbacks { ask_for_hint }));
    editor.readline_with_initial(&options.prompt, (&options.before_cursor, &options.after_cursor))
}

struct Callbacks {
    ask_for_hint: Box<dyn Fn(&str)>,
}

fn follow(text: &str, cursor: usize) {
    with_editing(|editing| {
        text.clone_into(&mut editing.edited.text);
        editing.edited.cursor = cursor;
    });
}

/// Rows below the text, which the Right key must not insert.
struct Footer(String);

impl rustyline::hint::Hint for Footer {
    fn display(&self) -> &str {
        &self.0
    }

    fn completion(&self) -> Option<&str> {
        None
    }
}

impl rustyline::hint::Hinter for Callbacks {
    type Hint = Footer;

    fn hint(&self, text: &str, cursor: usize, _: &Context) -> Option<Footer> {
        follow(text, cursor);
        with_editing(|editing| {
            if let Some(source) = editing.source.take() {
                signals::reclaim();
                editing.diversion = tty::Diversion::new(source);
            }
            editing.hint = None;
        });
        (self.ask_for_hint)(text);
        wait_while(|editing| editing.hint.is_none() && !editing.is_stopping);
        let rows = with_editing(|editing| editing.hint.take()).filter(|rows| !rows.is_empty())?;
        // After text that fills its row, rustyline counts a row that the terminal starts only for this space.
        Some(Footer(format!(" \n{rows}")))
    }
}

impl Highlighter for Callbacks {
    fn highlight_prompt<'b, 's: 'b, 'p: 'b>(&'s self, prompt: &'p str, is_usual: bool) -> Cow<'b, str> {
        with_editing(|editing| (editing.prompt, editing.is_searching) = (prompt.into(), !is_usual));
        Cow::Borrowed(prompt)
    }

    fn highlight_char(&self, text: &str, cursor: usize, _: CmdKind) -> bool {
        follow(text, cursor);
        false
    }
}

impl rustyline::completion::Completer for Callbacks {
    type Candidate = String;
}

impl rustyline::validate::Validator for Callbacks {}

impl rustyline::Helper for Callbacks {}
