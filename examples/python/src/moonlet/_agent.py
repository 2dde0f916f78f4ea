"""One conversation with moonlet, over the Agent Client Protocol."""

import contextlib
import os
import threading
import time
import weakref
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from typing import Self

from ._connection import LEAVING_SECONDS, Connection, Json
from ._errors import MoonletError, ProcessError, RunError, SessionError
from ._events import Event, EventReader, Result, ToolCall, read_call, read_result
from ._tool_server import ToolServer
from ._tools import SERVER_NAME

_NOT_OPEN = -32002


class Agent:
    """A moonlet process with one session. Use it in a `with` block, or call `close`.

    Tools and `approve` run in the thread that called `run` or reads `stream`. Any thread may call `cancel`.

    Args:
        cwd: The folder that the agent works in.
        model: As for `--model`. By default moonlet's own settings choose.
        session: The `session_id` of an earlier agent, to go on with that conversation.
        tools: Functions that the model may call, without approval.
        approve: Says whether a call that needs approval may run. Without it, none does.
        literal: Take a prompt as mere text. If False, `/command`, `!command` and `@file` work as if typed.
        options: More of moonlet's command line, such as `["--accept-edits", "--max-turns", "20"]`.
        env: Variables for moonlet, on top of this process's.
        binary: The moonlet program.
    """

    def __init__(
        self,
        cwd: str | os.PathLike[str] = ".",
        *,
        model: str | None = None,
        session: str | None = None,
        tools: Iterable[Callable[..., object]] = (),
        approve: Callable[[ToolCall], bool] | None = None,
        literal: bool = True,
        options: Sequence[str] = (),
        env: Mapping[str, str] | None = None,
        binary: str | os.PathLike[str] = "moonlet",
    ) -> None:
        if isinstance(options, str):
            raise TypeError(f"`options` must be a list of words, such as {options.split()}")
        self._approve, self._is_literal = approve, literal
        self._lock = threading.RLock()
        self._prompt_id: int | None = None
        self._is_cancelled = False
        command = [os.fspath(binary), *([f"--model={model}"] if model else [])]
        with contextlib.ExitStack() as resources:
            self._tools = ToolServer(functions) if (functions := list(tools)) else None
            if self._tools:
                resources.enter_context(self._tools.listener)
                command.append(f"--allow=mcp__{SERVER_NAME}")
            self._connection = Connection([*command, "/acp", *options], {**os.environ, **(env or {})})
            resources.callback(self._connection.close)
            if self._tools:
                self._connection.watch(self._tools.listener, self._tools.serve_one)
            self.session_id = self._open(os.path.abspath(cwd), session)
            """Pass this as `session` to go on with the conversation later."""
            # This also runs if the agent is forgotten, or Python exits.
            self._close = weakref.finalize(self, resources.pop_all().close)

    def run(self, prompt: str) -> Result:
        """Send a prompt, and wait until the agent has stopped. The next prompt continues the conversation."""
        *_, result = self.stream(prompt)
        assert isinstance(result, Result)
        return result

    def stream(self, prompt: str) -> Generator[Event, None, None]:
        """Send a prompt, and yield what happens. The last event is the `Result`.

        Leaving the loop early cancels the prompt, as does an exception such as KeyboardInterrupt.
        """
        reader = EventReader()
        self._begin(prompt)
        try:
            while not _answers(message := self._connection.receive(), self._prompt_id):
                if message.get("method") == "session/request_permission":
                    self._decide(message)
                elif event := reader.read(message.get("method", ""), message.get("params", {})):
                    yield event
            self._prompt_id = None
            if message.get("error", {}).get("code") == _NOT_OPEN:
                raise ProcessError("the session's process has ended since the last prompt")
            result = read_result(_result_of(message, RunError))
        except ProcessError:
            self.close()
            raise
        finally:
            self._abandon()
        yield result

    def cancel(self) -> None:
        """Stop the prompt under way, if there is one. Its result has the stop reason "cancelled"."""
        with self._lock:
            if self._prompt_id is not None:
                self._is_cancelled = True
                if self._tools:
                    self._tools.is_taking_calls = False
                self._connection.send(method="session/cancel", params={"sessionId": self.session_id})

    def close(self) -> None:
        """End moonlet and all that it started. The session stays stored."""
        self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _open(self, cwd: str, session: str | None) -> str:
        self._ask("initialize", {"protocolVersion": 1})
        params = {"cwd": cwd, "mcpServers": [self._tools.definition()] if self._tools else []}
        if session is None:
            return str(self._ask("session/new", params)["sessionId"])
        self._ask("session/resume", {**params, "sessionId": session})
        return session

    def _ask(self, method: str, params: Json) -> Json:
        request_id = self._connection.request(method, params)
        while not _answers(message := self._connection.receive(), request_id):
            pass
        return _result_of(message, SessionError)

    def _begin(self, prompt: str) -> None:
        with self._lock:
            if self._connection.is_closed:
                raise MoonletError(f"the agent is closed; go on with Agent(session={self.session_id!r})")
            if self._prompt_id is not None:
                raise MoonletError("a prompt is still running; read its stream to the end, or close that")
            if self._tools:
                self._tools.begin_prompt()
            self._is_cancelled = False
            params = {
                "sessionId": self.session_id,
                # Text that was read with "surrogateescape" has characters that UTF-8 can't hold.
                "prompt": [{"type": "text", "text": str.encode(prompt, errors="replace").decode()}],
                "_meta": {"moonlet": {"literal": self._is_literal, "apart": True}},
            }
            try:
                self._prompt_id = self._connection.request("session/prompt", params)
            except KeyboardInterrupt:
                # There is no telling how much of the prompt was sent.
                self.close()
                raise

    def _decide(self, request: Json) -> None:
        """Answer a request for permission. Only a call is ever allowed, and only this once."""
        call, is_allowed = read_call(request["params"]["toolCall"]), False
        if call and self._approve and not self._is_cancelled:
            is_allowed = self._approve(call)
            if not isinstance(is_allowed, bool):
                raise TypeError(f"`approve` must return True or False, not {is_allowed!r}")
        choice = "yes" if is_allowed and not self._is_cancelled else "no"
        self._connection.send(
            id=request["id"], result={"outcome": {"outcome": "selected", "optionId": choice}}
        )

    def _abandon(self) -> None:
        """Cancel a prompt that nobody follows any more, and wait until moonlet is free for the next."""
        if self._prompt_id is None:
            return
        deadline = time.monotonic() + LEAVING_SECONDS
        try:
            self.cancel()
            with contextlib.suppress(MoonletError, TimeoutError):
                while not _answers(self._connection.receive(deadline), self._prompt_id):
                    pass
                self._prompt_id = None
        finally:
            if self._prompt_id is not None:
                self.close()


def _answers(message: Json, request_id: int | None) -> bool:
    """A request that moonlet could not read is answered without an id."""
    return ("result" in message or "error" in message) and message.get("id") in (request_id, None)


def _result_of(response: Json, failure: type[MoonletError]) -> Json:
    if error := response.get("error"):
        raise (ProcessError if error.get("data", {}).get("processEnded") else failure)(error["message"])
    result: Json = response["result"]
    return result
