//! Editing text with rustyline, in a way that can be stopped and loses no key.
//!
//! rustyline reads ahead, drops what it has not used, and can't be cancelled. So no key ends it directly.
//! Instead the terminal is told to report the end of input when it has no more: rustyline then works through
//! what it has read, and returns. The keys from the ending one on are handed back unused.

use std::borrow::Cow;
use std::io::ErrorKind;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rustyline::config::BellStyle;
use rustyline::error::ReadlineError;
use rustyline::highlight::{CmdKind, Highlighter};
use rustyline::history::MemHistory;
use rustyline::{
    Cmd, ColorMode, ConditionalEventHandler, Config, Context, EditMode, Editor, Event, EventContext,
    EventHandler, InputMode, KeyCode, KeyEvent, Modifiers, RepeatCount,
};

use super::output::{HIDE_CURSOR, SHOW_CURSOR, write};
use super::{keys, width};
use crate::agent::clip;
use crate::os::signals::{self, RestartableThread};
use crate::os::tty;

/// How long either thread waits for the other. Only a stuck script or a stalled terminal takes so long.
const PATIENCE: Duration = Duration::from_secs(2);
/// From the second column, because tmux takes an erase from the top corner as a reason to scroll.
const ERASE_DOWN: &str = "\r\x1b[K\x1b[C\x1b[J\r";
const ESCAPE_MILLISECONDS: u16 = 50;
/// The silence, in tenths of a second, that ends a burst of keys, and a paste whose end mark is missing.
const BURST_GAP: u8 = 1;
const PASTE_GAP: u8 = 10;
const FLOOD_BYTES: usize = 256;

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
    /// The key that ended the editing, and all that came with it.
    pub unread: String,
}

pub enum Question<'a> {
    /// What goes below this text?
    Hint(&'a str),
    /// Does this key end the editing? An empty answer says no.
    Key(&'a str),
}

#[derive(Default)]
struct Editing {
    edited: Edited,
    /// The prompt on the screen, which differs during a search.
    prompt: String,
    answer: Option<String>,
    /// Set once rustyline has put its modes and signal handlers in place.
    reader: Option<RestartableThread>,
    is_stopping: bool,
    is_in_paste: bool,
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

/// Reserves the one editor, so that a `stop` which comes before `edit` has begun is not missed.
pub fn reserve() -> bool {
    let mut editing = lock();
    let is_free = editing.is_none();
    editing.get_or_insert_default();
    is_free
}

/// Answers the latest `Question`.
pub fn answer(text: String) {
    with_editing(|editing| editing.answer = Some(text));
}

/// Ends the editing, if there is any, and waits until it has left the screen.
pub fn stop() {
    with_editing(|editing| {
        editing.is_stopping = true;
        if let Some(reader) = &editing.reader {
            tty::end_input_after(0);
            reader.restart_call();
        }
    });
    wait_while(|_| true);
}

/// Blocks until a key or `stop` ends the editing, and then erases it. The terminal must be raw.
pub fn edit(options: Options, ask: impl Fn(Question) + Send + Sync + 'static) -> Result<Edited, String> {
    let columns = || usize::from(tty::size().0);
    let first_columns = columns();
    write(SHOW_CURSOR.as_bytes());
    let ended = run(options, Callbacks(Arc::new(ask)));

    let mut slot = lock();
    let Editing { edited, prompt, reader, .. } = slot.take().unwrap_or_default();
    if reader.is_some() {
        // Not every terminal rewraps on a resize. Counting at the wider size never erases too much.
        let rows =
            width::rows_down(&(prompt + clip(&edited.text, edited.cursor)), first_columns.max(columns()));
        write(format!("{HIDE_CURSOR}\x1b[{}A{ERASE_DOWN}", rows + 1).as_bytes());
    }
    tty::make_raw();
    CHANGED.notify_all();
    match ended {
        Ok(_) | Err(ReadlineError::Eof | ReadlineError::Interrupted) if reader.is_some() => Ok(edited),
        Err(ReadlineError::Io(error)) if error.kind() == ErrorKind::InvalidData => Ok(edited),
        Ok(_) => Err("this terminal can't edit a line".into()),
        Err(error) => Err(error.to_string()),
    }
}

fn run(options: Options, callbacks: Callbacks) -> rustyline::Result<String> {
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
    editor.bind_sequence(Event::Any, EventHandler::Conditional(Box::new(callbacks.clone())));
    editor.set_helper(Some(callbacks));
    editor.readline_with_initial(&options.prompt, (&options.before_cursor, &options.after_cursor))
}

#[derive(Clone)]
struct Callbacks(Arc<dyn Fn(Question) + Send + Sync>);

impl Callbacks {
    fn ask(&self, question: Question) -> Option<String> {
        with_editing(|editing| editing.answer = None);
        self.0(question);
        wait_while(|editing| editing.answer.is_none() && !editing.is_stopping);
        with_editing(|editing| editing.answer.take())
    }

    fn ends_editing(&self, key: KeyEvent, context: &EventContext) -> bool {
        match key {
            KeyEvent(KeyCode::Enter, Modifiers::NONE) | KeyEvent(KeyCode::BracketedPasteStart, _) => true,
            // So much at once is a paste, which rustyline would redraw for each letter.
            KeyEvent(KeyCode::Char(_), Modifiers::NONE) => {
                context.input_mode() == InputMode::Insert && tty::input_waiting() > FLOOD_BYTES
            }
            _ if key == KeyEvent::ctrl('D') => context.line().is_empty(),
            _ => self.ask(Question::Key(&keys::sequence(key))).is_none_or(|answer| !answer.is_empty()),
        }
    }
}

fn follow(text: &str, cursor: usize) {
    with_editing(|editing| {
        text.clone_into(&mut editing.edited.text);
        editing.edited.cursor = cursor;
    });
}

impl ConditionalEventHandler for Callbacks {
    fn handle(&self, event: &Event, _: RepeatCount, _: bool, context: &EventContext) -> Option<Cmd> {
        let key = *event.get(0)?;
        let is_ending = with_editing(|editing| !editing.edited.unread.is_empty());
        if !is_ending {
            follow(context.line(), context.pos());
            if !self.ends_editing(key, context) {
                let breaks_line =
                    key == KeyEvent::ctrl('J') || key == KeyEvent(KeyCode::Enter, Modifiers::ALT);
                return breaks_line.then_some(Cmd::Newline);
            }
        }
        with_editing(|editing| {
            editing.edited.unread += &keys::sequence(key);
            match key.0 {
                KeyCode::BracketedPasteStart => editing.is_in_paste = true,
                KeyCode::BracketedPasteEnd => editing.is_in_paste = false,
                _ if editing.is_in_paste => return,
                _ => {}
            }
            tty::end_input_after(match key.0 {
                _ if editing.is_stopping => 0,
                KeyCode::BracketedPasteStart => PASTE_GAP,
                KeyCode::Char(_) if key.1.is_empty() => BURST_GAP,
                _ => 0,
            });
        });
        Some(Cmd::Noop)
    }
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
            if editing.reader.is_none() {
                signals::reclaim();
                editing.reader = Some(RestartableThread::current());
            }
            if editing.is_stopping {
                tty::end_input_after(0);
            }
        });
        // After text that fills its row, rustyline counts a row that the terminal starts only for this space.
        self.ask(Question::Hint(text))
            .filter(|rows| !rows.is_empty())
            .map(|rows| Footer(format!(" \n{rows}")))
    }
}

impl Highlighter for Callbacks {
    fn highlight_prompt<'b, 's: 'b, 'p: 'b>(&'s self, prompt: &'p str, _: bool) -> Cow<'b, str> {
        with_editing(|editing| prompt.clone_into(&mut editing.prompt));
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
