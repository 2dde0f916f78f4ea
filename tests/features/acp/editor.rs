//! An editor's end of the protocol. Every look at the output also checks that each line is a JSON-RPC message.

use std::cell::Cell;
use std::path::Path;

use crate::support::*;

pub struct Editor {
    pub agent: Running,
    last_id: Cell<u64>,
    questions_seen: Cell<usize>,
}

impl Editor {
    pub fn start(launch: Launch) -> Self {
        Self::attach(launch.args(&["/acp"]).open_stdin().spawn())
    }

    pub fn attach(agent: Running) -> Self {
        let editor = Self { agent, last_id: Cell::new(0), questions_seen: Cell::new(0) };
        assert_eq!(editor.result("initialize", json!({"protocolVersion": 1}))["protocolVersion"], 1);
        editor
    }

    /// An editor with a new session in the project, and that session's id.
    pub fn with_session(project: &Project, server: &Server, args: &[&str]) -> (Self, String) {
        let editor = Self::start(project.moonlet(args).server(server));
        let session = editor.open(&project.dir);
        (editor, session)
    }

    pub fn messages(&self) -> Vec<Value> {
        let output = self.agent.stdout();
        let parse = |line: &str| {
            let message: Value = serde_json::from_str(line).unwrap_or_default();
            assert!(message["jsonrpc"] == "2.0", "not protocol: {line:?}");
            message
        };
        output.split_inclusive('\n').filter(|line| line.ends_with('\n')).map(parse).collect()
    }

    /// Waits for the message with this index among those that fit.
    #[track_caller]
    pub fn wait_for(&self, index: usize, fits: impl Fn(&Value) -> bool) -> Value {
        let (mut found, mut size) = (None, 0);
        holds_within(PATIENCE, || {
            let earlier = std::mem::replace(&mut size, self.agent.stdout().len());
            if size != earlier {
                found = self.messages().into_iter().filter(&fits).nth(index);
            }
            found.is_some()
        });
        assert!(found.is_some(), "it never came\n{}\n{}", self.agent.stdout(), self.agent.stderr());
        found.unwrap()
    }

    pub fn send(&self, mut message: Value) {
        message["jsonrpc"] = json!("2.0");
        self.agent.send(format!("{message}\n"));
    }

    /// Sends a request, and returns its id.
    pub fn begin(&self, method: &str, params: Value) -> u64 {
        self.last_id.set(self.last_id.get() + 1);
        self.send(json!({"id": self.last_id.get(), "method": method, "params": params}));
        self.last_id.get()
    }

    #[track_caller]
    pub fn response(&self, id: u64) -> Value {
        self.wait_for(0, |message| message["id"] == id && message["method"].is_null())
    }

    #[track_caller]
    pub fn result(&self, method: &str, params: Value) -> Value {
        let response = self.response(self.begin(method, params));
        assert!(response["error"].is_null(), "{response}");
        response["result"].clone()
    }

    /// The message of the error, which must have this code.
    #[track_caller]
    pub fn error(&self, code: i64, method: &str, params: Value) -> String {
        let response = self.response(self.begin(method, params));
        assert_eq!(response["error"]["code"], code, "{response}");
        text(&response["error"]["message"])
    }

    #[track_caller]
    pub fn open(&self, folder: &Path) -> String {
        text(&self.result("session/new", json!({"cwd": folder, "mcpServers": []}))["sessionId"])
    }

    pub fn begin_prompt(&self, session: &str, words: &str) -> u64 {
        self.begin("session/prompt", prompt(session, words))
    }

    #[track_caller]
    pub fn stop_reason(&self, id: u64) -> String {
        let response = self.response(id);
        assert!(response["error"].is_null(), "{response}");
        text(&response["result"]["stopReason"])
    }

    /// Sends a prompt that must end normally, and returns what the agent said in that turn.
    #[track_caller]
    pub fn prompt(&self, session: &str, words: &str) -> String {
        let before = self.chunks(session, "agent_message_chunk").len();
        assert_eq!(self.stop_reason(self.begin_prompt(session, words)), "end_turn");
        self.chunks(session, "agent_message_chunk").split_off(before)
    }

    pub fn cancel(&self, session: &str) {
        self.send(json!({"method": "session/cancel", "params": {"sessionId": session}}));
    }

    /// Waits for the next permission request.
    #[track_caller]
    pub fn question(&self) -> Value {
        let index = self.questions_seen.replace(self.questions_seen.get() + 1);
        self.wait_for(index, |message| message["method"] == "session/request_permission")
    }

    pub fn choose(&self, question: &Value, option: &str) {
        let outcome = json!({"outcome": "selected", "optionId": option});
        self.send(json!({"id": question["id"], "result": {"outcome": outcome}}));
    }

    pub fn updates(&self, session: &str, kind: &str) -> Vec<Value> {
        (self.messages().into_iter())
            .filter(|message| message["params"]["sessionId"] == session)
            .map(|message| message["params"]["update"].clone())
            .filter(|update| update["sessionUpdate"] == kind)
            .collect()
    }

    /// The text of all chunks of a kind.
    pub fn chunks(&self, session: &str, kind: &str) -> String {
        self.updates(session, kind).iter().filter_map(|update| update["content"]["text"].as_str()).collect()
    }

    /// The calls as an editor shows them, with their updates applied.
    pub fn calls(&self, session: &str) -> Vec<Value> {
        let mut calls = self.updates(session, "tool_call");
        for update in self.updates(session, "tool_call_update") {
            let call = calls.iter_mut().rfind(|call| call["toolCallId"] == update["toolCallId"]);
            let call = call.expect("an update is about a known call").as_object_mut().unwrap();
            call.extend(update.as_object().unwrap().clone());
        }
        calls
    }

    /// Closes the agent's input, at which it must end well.
    #[track_caller]
    pub fn leave(mut self) -> Output {
        self.agent.close_stdin();
        let output = self.agent.wait().exits(0);
        assert!(output.jsonl().iter().all(|message| message["jsonrpc"] == "2.0"), "{output}");
        output
    }
}

pub fn prompt(session: &str, words: &str) -> Value {
    json!({"sessionId": session, "prompt": [{"type": "text", "text": words}]})
}

pub fn stored(session: &str, folder: &Path) -> Value {
    json!({"sessionId": session, "cwd": folder, "mcpServers": []})
}

#[track_caller]
pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("not a string: {value}")).to_owned()
}

/// One field of each item.
pub fn each(list: &[Value], field: &str) -> Vec<String> {
    list.iter().map(|item| text(&item[field])).collect()
}
