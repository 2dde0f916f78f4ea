"""A scripted model on loopback, and a test case that runs the real binary against it in a temporary HOME."""

import contextlib
import json
import os
import tempfile
import threading
import time
import unittest
from collections.abc import Callable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from unittest import mock

import moonlet

BINARY = os.environ["MOONLET"]
PATIENCE = 30


@dataclass
class Reply:
    deltas: list[dict[str, Any]] = field(default_factory=list)
    finish: str | None = "stop"
    """Without one, the reply goes on until moonlet hangs up."""
    status: int = 200


def say(*pieces: str) -> Reply:
    return Reply([{"content": piece} for piece in pieces])


def stall(text: str) -> Reply:
    return Reply([{"content": text}], finish=None)


def call(name: str, /, **arguments: Any) -> Reply:
    function = {"name": name, "arguments": json.dumps(arguments)}
    return Reply([{"tool_calls": [{"index": 0, "id": "call", "function": function}]}], "tool_calls")


class Model(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), ModelHandler)
        self.replies: list[Reply] = []
        self.requests: list[dict[str, Any]] = []

    def texts(self, role: str) -> list[str]:
        """What the last request had from this role."""
        return [message["content"] for message in self.requests[-1]["messages"] if message["role"] == role]


class ModelHandler(BaseHTTPRequestHandler):
    server: Model

    def do_POST(self) -> None:
        self.server.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        reply = self.server.replies.pop(0)
        self.send_response(reply.status)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        if reply.status != 200:
            self.wfile.write(b'{"error": {"message": "the model is on strike"}}')
            return
        for delta in reply.deltas:
            self.send_choice({"delta": delta})
        if reply.finish:
            self.send_choice({"delta": {}, "finish_reason": reply.finish})
            self.wfile.write(b"data: [DONE]\n\n")
        else:
            with contextlib.suppress(ConnectionError):
                self.rfile.read()

    def send_choice(self, choice: dict[str, Any]) -> None:
        self.wfile.write(f"data: {json.dumps({'choices': [{'index': 0, **choice}]})}\n\n".encode())

    def log_message(self, format: str, *args: Any) -> None:
        """The tests' output is for failures."""


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


class AgentTest(unittest.TestCase):
    def setUp(self) -> None:
        self.home = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        self.project = self.home / "project"
        self.project.mkdir()
        self.model = self.enterContext(Model())
        threading.Thread(target=self.model.serve_forever, args=[0.01]).start()
        self.addCleanup(self.model.shutdown)
        variables = {
            "HOME": str(self.home),
            "PATH": os.pathsep.join([os.path.dirname(BINARY), os.environ["PATH"]]),
            "MOONLET_BASE_URL": f"http://127.0.0.1:{self.model.server_port}/v1",
            "MOONLET_MODEL": "mock",
            "MOONLET_LOCAL_SERVERS": "",
        }
        self.enterContext(mock.patch.dict(os.environ, variables, clear=True))

    def agent(self, *replies: Reply, **options: Any) -> moonlet.Agent:
        self.model.replies.extend(replies)
        return self.enterContext(moonlet.Agent(self.project, binary=BINARY, **options))

    def processes(self) -> list[int]:
        """The other processes that have this test's HOME, oldest first."""
        found = []
        for path in Path("/proc").glob("[0-9]*/environ"):
            with contextlib.suppress(OSError):
                if f"HOME={self.home}".encode() in path.read_bytes().split(b"\0"):
                    found.append(int(path.parent.name))
        return sorted(found)
