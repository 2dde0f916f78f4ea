"""The moonlet process, and the lines of JSON-RPC that pass to it and from it.

No thread is started. Whoever waits for the next message also serves whatever else is watched.
"""

import contextlib
import json
import os
import selectors
import socket
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ._errors import MoonletError, ProcessError

Json = dict[str, Any]

# moonlet itself gives a session ten seconds to leave, and ten more to be ended.
LEAVING_SECONDS = 25
_CHUNK_BYTES = 1 << 16
_LAST_WORDS_BYTES = 2000


class Connection:
    def __init__(self, command: Sequence[str], env: Mapping[str, str]) -> None:
        with contextlib.ExitStack() as resources:
            # A pipe would have to be read all the time.
            self._stderr = resources.enter_context(tempfile.TemporaryFile())
            try:
                self._process = subprocess.Popen(
                    command,
                    env=env,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=self._stderr,
                    # Ctrl-C is for Python to handle, so the terminal must not send it to moonlet too.
                    start_new_session=True,
                )
            except OSError as error:
                way_out = "install moonlet, or pass its path as `binary`"
                raise ProcessError(f"can't start {command[0]}: {error.strerror}; {way_out}") from error
            assert self._process.stdin and self._process.stdout
            self._input, self._output = self._process.stdin, self._process.stdout
            self._selector = resources.enter_context(selectors.DefaultSelector())
            self._selector.register(self._output, selectors.EVENT_READ)
            self._resources = resources.pop_all()
        self._unread = bytearray()
        self._last_id = 0
        self._writing, self._reading = threading.RLock(), threading.RLock()
        self.is_closed = False

    def watch(self, listener: socket.socket, serve: Callable[[], object]) -> None:
        """Have `receive` call `serve` whenever the listener has a connection waiting."""
        self._selector.register(listener, selectors.EVENT_READ, serve)

    def send(self, **message: Any) -> None:
        line = json.dumps({"jsonrpc": "2.0", **message}) + "\n"
        # If the process has gone, `receive` says so, and why.
        with self._writing, contextlib.suppress(BrokenPipeError):
            if not self.is_closed:
                self._input.write(line.encode())
                self._input.flush()

    def request(self, method: str, params: Json) -> int:
        """Return the id that the response will have."""
        self._last_id += 1
        self.send(id=self._last_id, method=method, params=params)
        return self._last_id

    def receive(self, deadline: float | None = None) -> Json:
        """Wait for the next message. Raise TimeoutError once `time.monotonic()` has passed the deadline."""
        with self._reading:
            searched = 0
            while (end := self._unread.find(b"\n", searched)) < 0 or self.is_closed:
                searched = len(self._unread)
                self._wait(deadline)
            line = bytes(self._unread[:end])
            del self._unread[: end + 1]
        # A script of the user's may write to standard output while it loads.
        with contextlib.suppress(ValueError):
            if isinstance(message := json.loads(line), dict):
                return message
        return {}

    def _wait(self, deadline: float | None) -> None:
        if self.is_closed:
            raise MoonletError("the agent is closed")
        ready = self._selector.select(None if deadline is None else deadline - time.monotonic())
        if not ready:
            raise TimeoutError
        # What moonlet has said comes first, so that a call is reported before it runs.
        if all(key.data for key, _ in ready):
            ready[0][0].data()
        elif chunk := os.read(self._output.fileno(), _CHUNK_BYTES):
            self._unread += chunk
        elif not self.is_closed:
            raise ProcessError(self._describe_death())

    def _describe_death(self) -> str:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(LEAVING_SECONDS)
        size = os.fstat(self._stderr.fileno()).st_size
        last_words = os.pread(self._stderr.fileno(), _LAST_WORDS_BYTES, max(0, size - _LAST_WORDS_BYTES))
        said = last_words.decode(errors="replace")
        return f"moonlet ended with code {self._process.returncode}. {said}".strip()

    def close(self) -> None:
        """End the process, which cancels its prompt and ends all that it started."""
        self.is_closed = True
        # Closing its input would not do, since a forked Python may hold that open too.
        self._process.terminate()
        with self._writing, contextlib.suppress(BrokenPipeError):
            self._input.close()
        with self._reading:
            self._resources.close()
            self._output.close()
        try:
            self._process.wait(LEAVING_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
