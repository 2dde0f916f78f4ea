//! The Rust API: an agent inside another program.

mod report;

use std::cell::RefCell;
use std::fmt;
use std::sync::Arc;

use mlua::{ObjectLike, Table};
use serde_json::{Map, Value, json};

pub use report::{Error, Event, Message, Outcome, Status};

use crate::native::{Interrupter, Json, Runtime};

/// A cancel reaches the runtime as Ctrl-C would.
const INTERRUPT_EXIT_CODE: i32 = 130;

type ToolFunction = dyn Fn(&Value) -> Result<String, String> + Send + Sync;
type EventHandler = Box<dyn FnMut(Event)>;
type Approver = Box<dyn FnMut(&str, &Value) -> bool>;

/// One conversation. It stays on the thread that built it; use a [`Canceller`] from others.
///
/// Dropping it ends the processes that it started.
pub struct Agent {
    session: Table,
    runtime: Runtime,
}

impl Agent {
    /// Starts from the settings that the `moonlet` command would have.
    pub fn builder() -> Builder {
        Builder::default()
    }

    /// Works on a prompt, or runs a slash command, until it is done, fails, passes a budget or is cancelled.
    /// The next call continues the conversation.
    ///
    /// A prompt that begins with `!` runs in the shell, unasked. Give a stranger's text to [`Self::run_literal`].
    ///
    /// # Errors
    /// When the run ends as [`Error::Failed`] or [`Error::Usage`]. Every other end is an [`Outcome`].
    pub fn run(&mut self, prompt: &str) -> Result<Outcome, Error> {
        self.submit(prompt.into())
    }

    /// Like [`Self::run`], but the text goes to the model as it is: `/`, `!` and `@` mean nothing in it.
    ///
    /// ```no_run
    /// let mut agent = moonlet::Agent::builder().hermetic().set("tools", ["read_file", "grep"]).build()?;
    /// println!("{}", agent.run_literal("!important: the login page is down")?.text);
    /// # Ok::<(), moonlet::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`Self::run`].
    pub fn run_literal(&mut self, text: &str) -> Result<Outcome, Error> {
        self.submit(json!({ "attachments": [text] }))
    }

    /// Like [`Self::run_literal`], but the answer must fit a JSON Schema. It is in [`Outcome::value`].
    ///
    /// ```no_run
    /// # let mut agent = moonlet::Agent::builder().build()?;
    /// let schema = moonlet::json!({ "type": "array", "items": { "type": "string" } });
    /// let names = agent.run_with_schema("Which crates does this project use?", &schema)?.value;
    /// # Ok::<(), moonlet::Error>(())
    /// ```
    ///
    /// # Errors
    /// Also [`Error::Usage`] for a schema that can't be checked, and [`Error::Failed`] if four replies don't fit.
    pub fn run_with_schema(&mut self, text: &str, schema: &Value) -> Result<Outcome, Error> {
        let mut outcome = self.submit(json!({ "attachments": [text], "schema": schema }))?;
        if matches!(outcome.status, Status::Done | Status::Refused) {
            let not_json = |error| Error::Failed(format!("the answer is not JSON: {error}"));
            outcome.value = Some(serde_json::from_str(&outcome.text).map_err(not_json)?);
        }
        Ok(outcome)
    }

    fn submit(&mut self, message: Value) -> Result<Outcome, Error> {
        let Json(outcome) = self.session.call_function("run", Json(message)).map_err(Error::internal)?;
        Outcome::from_json(&outcome)
    }

    /// The conversation as the model still sees it, oldest first, with secrets masked.
    ///
    /// # Errors
    /// [`Error::Failed`] if there is no memory for a copy of it.
    pub fn messages(&self) -> Result<Vec<Message>, Error> {
        let Json(messages) = self.session.call_function("messages", ()).map_err(Error::internal)?;
        Ok(messages.as_array().into_iter().flatten().map(Message::from_json).collect())
    }

    /// A handle with which another thread can stop a run.
    pub fn canceller(&self) -> Canceller {
        Canceller(self.runtime.host.promises.interrupter())
    }
}

impl Drop for Agent {
    fn drop(&mut self) {
        // The `exit` layers report their own failures as events.
        let _ = self.session.call_function::<()>("close", ());
    }
}

impl fmt::Debug for Agent {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Agent").finish_non_exhaustive()
    }
}

/// Stops an [`Agent`]'s run from any thread.
#[derive(Clone, Debug)]
pub struct Canceller(Interrupter);

impl Canceller {
    /// Ends the run under way as [`Status::Interrupted`]. Between runs it does nothing.
    pub fn cancel(&self) {
        self.0.send("INT", Some(INTERRUPT_EXIT_CODE));
    }
}

/// A Rust closure that the model can call. It passes the same gate as every other tool.
pub struct Tool {
    definition: Value,
    function: Arc<ToolFunction>,
}

impl Tool {
    /// `params` is a JSON Schema of type `object`, or the short form that scripts use:
    /// `{"path": "path: the file", "limit": "integer?: how many"}`.
    ///
    /// `function` runs on a thread of its own, with arguments that fit `params`. An `Err` goes to the model
    /// as a failed call.
    pub fn new(
        name: &str,
        description: &str,
        params: Value,
        function: impl Fn(&Value) -> Result<String, String> + Send + Sync + 'static,
    ) -> Self {
        let mut definition = json!({ "name": name, "description": description });
        let form = if params["type"] == "object" { "schema" } else { "params" };
        definition[form] = params;
        Self { definition, function: Arc::new(function) }
    }

    /// Declares that it changes nothing, so that it needs no approval and may run beside other calls.
    #[must_use]
    pub fn readonly(mut self) -> Self {
        self.definition["readonly"] = true.into();
        self
    }
}

/// Sets an [`Agent`] up.
#[derive(Default)]
#[must_use]
pub struct Builder {
    settings: Map<String, Value>,
    tools: Vec<Tool>,
    scripts: Vec<Value>,
    on_event: Option<EventHandler>,
    approve: Option<Approver>,
    is_hermetic: bool,
}

impl Builder {
    /// Gives a setting a value, as a flag would: `set("dir", "/srv/app")`, `set("max_turns", 20)`.
    pub fn set(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.settings.insert(name.to_owned(), value.into());
        self
    }

    /// Takes nothing from the user's folders or from `MOONLET_*` variables, and needs no home folder.
    /// What the agent stores goes to a temporary folder, which is removed when it is dropped.
    pub fn hermetic(mut self) -> Self {
        self.is_hermetic = true;
        self
    }

    /// Adds a tool.
    pub fn tool(mut self, tool: Tool) -> Self {
        self.tools.push(tool);
        self
    }

    /// Adds a Lua script, which loads after all others. `name` stands for it in error messages.
    pub fn script(mut self, name: &str, source: &str) -> Self {
        self.scripts.push(json!({ "name": name, "source": source }));
        self
    }

    /// Receives what the agent does, as it happens, on the agent's thread.
    pub fn on_event(mut self, handler: impl FnMut(Event) + 'static) -> Self {
        self.on_event = Some(Box::new(handler));
        self
    }

    /// Decides on calls that need approval, given the tool's name and arguments. Without it they are refused.
    pub fn approve(mut self, decide: impl FnMut(&str, &Value) -> bool + 'static) -> Self {
        self.approve = Some(Box::new(decide));
        self
    }

    /// Loads the settings and scripts, and opens the session.
    ///
    /// # Errors
    /// [`Error::Usage`] for a bad setting, a script that fails to load, or a session that can't be opened.
    pub fn build(self) -> Result<Agent, Error> {
        let runtime = Runtime::new().map_err(Error::internal)?;
        match self.open(&runtime).map_err(Error::internal)? {
            (Some(session), _) => Ok(Agent { session, runtime }),
            (None, problem) => Err(Error::Usage(problem.unwrap_or_default())),
        }
    }

    fn open(self, runtime: &Runtime) -> mlua::Result<(Option<Table>, Option<String>)> {
        if let Some(handler) = self.on_event.map(RefCell::new) {
            runtime.define("host_event", move |_, _, Json(event)| {
                if let Some(event) = Event::from_json(&event) {
                    handler.borrow_mut()(event);
                }
                Ok(())
            })?;
        }
        if let Some(decide) = self.approve.map(RefCell::new) {
            runtime.define("host_approve", move |_, _, (name, Json(args)): (String, _)| {
                Ok(decide.borrow_mut()(&name, &args))
            })?;
        }
        let (definitions, functions): (Vec<_>, Vec<_>) =
            self.tools.into_iter().map(|tool| (tool.definition, tool.function)).unzip();
        runtime.define("host_tool", move |_, host, (number, Json(args)): (usize, _)| {
            let function = Arc::clone(&functions[number - 1]);
            Ok(host.promises.start(move |_| function(&args)))
        })?;
        let options = json!({ "settings": self.settings, "tools": definitions, "scripts": self.scripts, "is_hermetic": self.is_hermetic });
        runtime.enter::<mlua::Function>("embedded")?.call(Json(options))
    }
}
