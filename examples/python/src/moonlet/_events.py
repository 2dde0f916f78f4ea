"""What happens during a prompt, and how that is read from the protocol's messages."""

import re
from dataclasses import dataclass
from typing import Any, Literal

from ._connection import Json
from ._tools import TOOL_PREFIX

StopReason = Literal["end_turn", "cancelled", "max_tokens", "max_turn_requests", "refusal"]

# moonlet puts a tool's output in a code block wherever an editor would take it for Markdown.
_CODE_BLOCK = re.compile(r"(`{3,})\n(.*)\n\1", re.DOTALL)


@dataclass(frozen=True)
class Text:
    """A piece of what the model says."""

    text: str


@dataclass(frozen=True)
class Thought:
    """A piece of the model's reasoning."""

    text: str


@dataclass(frozen=True)
class Notice:
    """moonlet's own words, such as that a request is tried again."""

    text: str


@dataclass(frozen=True)
class ToolCall:
    """The model wants a tool to run. A Python function goes by its own name."""

    id: str
    name: str
    arguments: dict[str, Any]


@dataclass(frozen=True)
class ToolResult:
    """A call has ended, or was refused."""

    call: ToolCall
    text: str
    is_error: bool


@dataclass(frozen=True)
class Result:
    """The end of a prompt. The answer in `text` is whole only if `stop_reason` is "end_turn"."""

    text: str
    stop_reason: StopReason


Event = Text | Thought | Notice | ToolCall | ToolResult | Result


def read_call(described: Json) -> ToolCall | None:
    """Return None for a question that is only dressed as a call, such as whether a plan is good."""
    if "name" not in described:
        return None
    name = described["name"].removeprefix(TOOL_PREFIX)
    return ToolCall(described["toolCallId"], name, described["rawInput"] or {})


def read_result(response: Json) -> Result:
    return Result(response.get("_meta", {}).get("moonlet", {}).get("text", ""), response["stopReason"])


def _output(update: Json) -> str:
    blocks = [item["content"] for item in update["content"] if item["type"] == "content"]
    texts = [block["text"] for block in blocks if block["type"] == "text"]
    return "\n".join(match[2] if (match := _CODE_BLOCK.fullmatch(text)) else text for text in texts)


class EventReader:
    """Reads the notifications of one prompt, and pairs each result with its call."""

    def __init__(self) -> None:
        self._calls: dict[str, ToolCall] = {}

    def read(self, method: str, params: Json) -> Event | None:
        if method == "_moonlet/notice":
            return Notice(params["text"])
        match update := params.get("update", {}):
            case {"sessionUpdate": "agent_message_chunk", "content": {"text": text}}:
                return Text(text)
            case {"sessionUpdate": "agent_thought_chunk", "content": {"text": text}}:
                return Thought(text)
            case {"sessionUpdate": "tool_call"} if call := read_call(update):
                self._calls[call.id] = call
                return call
            case {"toolCallId": id, "status": "completed" | "failed" as status} if id in self._calls:
                return ToolResult(self._calls.pop(id), _output(update), is_error=status == "failed")
        return None
