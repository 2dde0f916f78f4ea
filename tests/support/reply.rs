//! One step of a model's script, in no particular protocol: what it says, and how that is delivered.

use serde_json::{Value, json};
use std::sync::Arc;
use std::time::Duration;

type Rewrite = Arc<dyn Fn(String) -> Vec<u8> + Send + Sync>;

/// Start one with [`say`], [`call`], [`think`], [`error`] and their kin, then chain the rest:
/// `think("Hm.").say("Looking.").call("grep", ...).call("list_dir", ...).usage(100, 80, 7)`.
#[derive(Clone, Default)]
pub struct Reply {
    pub(super) body: Body,
    pub(super) reasoning: Option<String>,
    pub(super) text: String,
    pub(super) calls: Vec<ScriptedCall>,
    pub(super) usage: Option<Usage>,
    pub(super) stop: Option<Stop>,
    pub(super) headers: Vec<(String, String)>,
    pub(super) ending: Ending,
    pub(super) delay: Duration,
    pub(super) pace: Duration,
    pub(super) trickle: bool,
    pub(super) drip: Vec<u8>,
    pub(super) rewrite: Option<Rewrite>,
    pub(super) hold: Option<Arc<dyn Fn() -> bool + Send + Sync>>,
}

#[derive(Clone, Default)]
pub(super) enum Body {
    #[default]
    Stream,
    Error {
        status: u16,
        code: Option<&'static str>,
        message: String,
    },
    Page {
        status: u16,
        bytes: Vec<u8>,
    },
    Raw(Vec<u8>),
}

#[derive(Clone)]
pub(super) struct ScriptedCall {
    pub id: Option<String>,
    pub name: String,
    pub arguments: String,
}

#[derive(Clone, Copy)]
pub(super) struct Usage {
    pub input: usize,
    pub cached: usize,
    pub output: usize,
}

/// Why the model stopped, when it is not the natural reason.
#[derive(Clone, Copy, PartialEq)]
pub enum Stop {
    /// The end of its turn, even if it made calls.
    End,
    /// The output limit.
    Length,
    /// A content filter or a refusal.
    Filter,
}

#[derive(Clone, Default, PartialEq)]
pub(super) enum Ending {
    #[default]
    Whole,
    Cut,
    Early,
    Stall,
    Error(String),
}

pub fn say(text: impl Into<String>) -> Reply {
    Reply::default().say(text)
}

/// Reasoning, signed on the protocols that sign it.
pub fn think(text: impl Into<String>) -> Reply {
    Reply { reasoning: Some(text.into()), ..Reply::default() }
}

pub fn call(name: &str, arguments: Value) -> Reply {
    Reply::default().call(name, arguments)
}

/// A call whose arguments are sent as written, valid JSON or not.
pub fn raw_call(name: &str, arguments: &str) -> Reply {
    Reply::default().raw_call(name, arguments)
}

pub fn bash(command: &str) -> Reply {
    Reply::default().bash(command)
}

pub fn read_file(path: &str) -> Reply {
    call("read_file", json!({ "path": path }))
}

pub fn write_file(path: &str, content: &str) -> Reply {
    call("write_file", json!({ "path": path, "content": content }))
}

pub fn task(agent_type: &str, prompt: &str) -> Reply {
    call("task", json!({ "agent_type": agent_type, "prompt": prompt }))
}

/// An HTTP error, in the shape that the request's protocol gives them.
pub fn error(status: u16, message: &str) -> Reply {
    Reply { body: Body::Error { status, code: None, message: message.into() }, ..Reply::default() }
}

/// A response with exactly this body: a web page, a model list, a vendor's odd error.
pub fn page(status: u16, content_type: &str, body: impl Into<Vec<u8>>) -> Reply {
    Reply { body: Body::Page { status, bytes: body.into() }, ..Reply::default() }
        .header("content-type", content_type)
}

pub fn json_page(body: Value) -> Reply {
    page(200, "application/json", body.to_string())
}

/// An event stream with exactly this body, such as a recording.
pub fn sse(body: impl Into<Vec<u8>>) -> Reply {
    page(200, "text/event-stream", body)
}

/// These bytes in place of an HTTP response, and then the connection closes. `raw("")` just hangs up.
pub fn raw(bytes: impl Into<Vec<u8>>) -> Reply {
    Reply { body: Body::Raw(bytes.into()), ..Reply::default() }
}

impl Reply {
    pub fn say(mut self, text: impl Into<String>) -> Self {
        self.text += &text.into();
        self
    }

    pub fn call(self, name: &str, arguments: Value) -> Self {
        self.raw_call(name, &arguments.to_string())
    }

    pub fn raw_call(mut self, name: &str, arguments: &str) -> Self {
        self.calls.push(ScriptedCall { id: None, name: name.into(), arguments: arguments.into() });
        self
    }

    pub fn bash(self, command: &str) -> Self {
        self.call("bash", json!({"command": command}))
    }

    /// Sets the id of the latest call, which otherwise gets a fresh one.
    pub fn id(mut self, id: &str) -> Self {
        self.calls.last_mut().expect("id() follows a call").id = Some(id.into());
        self
    }

    /// `input` includes `cached`. Without this, a token is four bytes and nothing is cached.
    pub fn usage(self, input: usize, cached: usize, output: usize) -> Self {
        Self { usage: Some(Usage { input, cached, output }), ..self }
    }

    pub fn stop(self, stop: Stop) -> Self {
        Self { stop: Some(stop), ..self }
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Drops the connection after the content, before the protocol's finish marker.
    pub fn cut(self) -> Self {
        Self { ending: Ending::Cut, ..self }
    }

    /// Ends the HTTP body properly, but without the protocol's finish marker.
    pub fn end_early(self) -> Self {
        Self { ending: Ending::Early, ..self }
    }

    /// Goes silent after the content, until the client hangs up. `raw("").stall()` never answers at all.
    pub fn stall(self) -> Self {
        Self { ending: Ending::Stall, ..self }
    }

    /// Like `stall`, but sends these bytes again and again.
    pub fn drip(self, bytes: impl Into<Vec<u8>>) -> Self {
        Self { drip: bytes.into(), ..self.stall() }
    }

    /// Sends what the closure makes of the whole stream, finish and all. `stall` then keeps the connection open.
    pub fn rewrite<T: Into<Vec<u8>>>(self, change: impl Fn(String) -> T + Send + Sync + 'static) -> Self {
        Self { rewrite: Some(Arc::new(move |stream| change(stream).into())), ..self }
    }

    /// Ends with an "overloaded" event inside the stream, under status 200.
    pub fn then_error(self, message: &str) -> Self {
        Self { ending: Ending::Error(message.into()), ..self }
    }

    /// Waits before the first byte.
    pub fn delay(self, seconds: f64) -> Self {
        Self { delay: Duration::from_secs_f64(seconds), ..self }
    }

    /// Waits after each event. Text is sent a word to an event.
    pub fn pace(self, seconds: f64) -> Self {
        Self { pace: Duration::from_secs_f64(seconds), ..self }
    }

    /// Sends one byte per write.
    pub fn trickle(self) -> Self {
        Self { trickle: true, ..self }
    }

    /// Sends the content, and holds back the ending until the condition is true.
    pub fn hold_until(self, condition: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        Self { hold: Some(Arc::new(condition)), ..self }
    }
}
