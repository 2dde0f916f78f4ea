//! What chat templates refuse, in the words of llama.cpp build 9222. `tests/interop/servers/` runs the real ones.

use super::reply::{Reply, page};
use super::request::{Message, Request};
use serde_json::json;

#[derive(Clone, Copy, Debug)]
pub enum Template {
    Mistral,
    Llama3,
    /// It knows no tools, and no system role.
    Gemma2,
}

impl Template {
    pub(super) fn refusal(self, request: &Request) -> Option<Reply> {
        self.complaint(request).map(jinja_error)
    }

    fn complaint(self, request: &Request) -> Option<&'static str> {
        let messages = request.messages();
        let calls = || messages.iter().flat_map(|message| &message.calls);
        let is_short = |id: &str| id.len() == 9 && id.bytes().all(|byte| byte.is_ascii_alphanumeric());
        match self {
            Self::Mistral
                if !alternate(messages.iter().filter(|it| it.role != "tool" && it.calls.is_empty())) =>
            {
                Some(
                    "After the optional system message, conversation roles must alternate user/assistant/...",
                )
            }
            Self::Mistral if !calls().all(|call| is_short(&call.id)) => {
                Some("Tool call IDs should be alphanumeric strings with length 9!")
            }
            Self::Llama3 if messages.iter().any(|message| message.calls.len() > 1) => {
                Some("This model only supports single tool-calls at once!")
            }
            Self::Gemma2 if !request.system().is_empty() => Some("System role not supported"),
            Self::Gemma2 if !alternate(messages.iter()) => {
                Some("Conversation roles must alternate user/assistant/user/assistant/...")
            }
            _ => None,
        }
    }
}

fn alternate<'a>(messages: impl Iterator<Item = &'a Message>) -> bool {
    messages.enumerate().all(|(index, message)| (message.role == "user") == (index % 2 == 0))
}

/// For some templates the status is 400.
pub fn jinja_error(complaint: &str) -> Reply {
    let message = format!(
        "\n------------\nWhile executing CallExpression at line 48, column 32 in source:\n\
         ...{{{{- raise_exception('...\n   ^\nError: Jinja Exception: {complaint}"
    );
    let body = json!({"error": {"code": 500, "message": message, "type": "server_error"}});
    page(500, "application/json", body.to_string())
}
