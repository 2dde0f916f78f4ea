"""Offers Python functions to moonlet, as an MCP server on loopback that only moonlet has the token for."""

import contextlib
import json
import secrets
import socket
from collections.abc import Callable, Iterable
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from typing import Any

from ._connection import Json
from ._tools import SERVER_NAME, Tool

_REVISION = "2025-06-18"
_UNKNOWN_METHOD = -32601
# A function may take as long as it likes, and so may the loop that reads the events.
_PATIENCE_MILLISECONDS = 24 * 3600 * 1000


class ToolServer:
    def __init__(self, functions: Iterable[Callable[..., object]]) -> None:
        self.tools: dict[str, Tool] = {}
        for tool in map(Tool, functions):
            if self.tools.setdefault(tool.name, tool) is not tool:
                raise ValueError(f"two tools are called {tool.name}; rename one")
        self.authorization = f"Bearer {secrets.token_urlsafe(32)}"
        self.is_taking_calls = False
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.listener.setblocking(False)

    def definition(self) -> Json:
        """The entry for `mcpServers`. Without the hint, the model would see only the server's name."""
        summaries = (
            " - ".join([name, *tool.description.splitlines()[:1]]) for name, tool in self.tools.items()
        )
        return {
            "type": "http",
            "name": SERVER_NAME,
            "url": f"http://127.0.0.1:{self.listener.getsockname()[1]}/",
            "headers": [{"name": "Authorization", "value": self.authorization}],
            "_meta": {"moonlet": {"timeout": _PATIENCE_MILLISECONDS, "hint": "; ".join(summaries)}},
        }

    def serve_one(self) -> bool:
        """Answer a request if one is waiting, and say whether one was."""
        try:
            connection, address = self.listener.accept()
        except BlockingIOError:
            return False
        # moonlet hangs up on a call that is cancelled.
        with connection, contextlib.suppress(ConnectionError):
            _Handler(self, connection, address)
        return True

    def begin_prompt(self) -> None:
        """Turn away the calls that are left from an earlier prompt, and take those to come."""
        self.is_taking_calls = False
        while self.serve_one():
            pass
        self.is_taking_calls = True

    def answer(self, method: str, params: Json) -> Json:
        match method:
            case "initialize":
                identity = {"name": SERVER_NAME, "version": "1"}
                hello = {"protocolVersion": _REVISION, "capabilities": {"tools": {}}, "serverInfo": identity}
                return {"result": hello}
            case "tools/list":
                tools = [
                    {"name": tool.name, "description": tool.description, "inputSchema": tool.schema}
                    for tool in self.tools.values()
                ]
                return {"result": {"tools": tools}}
            case "tools/call":
                text, is_error = self._call(params["name"], params.get("arguments") or {})
                return {"result": {"content": [{"type": "text", "text": text}], "isError": is_error}}
        return {"error": {"code": _UNKNOWN_METHOD, "message": f"unknown method {method}"}}

    def _call(self, name: str, arguments: Json) -> tuple[str, bool]:
        if not self.is_taking_calls:
            return "The call was cancelled.", True
        try:
            return self.tools[name].run(arguments), False
        except Exception as error:
            return f"{type(error).__name__}: {error}", True


class _Handler(BaseHTTPRequestHandler):
    # Requests are served in turn, so one that does not arrive must not hold up the rest for long.
    timeout = 5

    def __init__(self, tools: ToolServer, connection: socket.socket, address: Any) -> None:
        self._tools = tools
        super().__init__(connection, address, None)  # type: ignore[arg-type]  # The server is never used.

    def do_POST(self) -> None:
        offered = self.headers.get("Authorization", "")
        if not secrets.compare_digest(offered.encode(), self._tools.authorization.encode()):
            return self._respond(HTTPStatus.FORBIDDEN)
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if "id" not in message:
            return self._respond(HTTPStatus.ACCEPTED)
        answer = self._tools.answer(message["method"], message.get("params") or {})
        return self._respond(HTTPStatus.OK, json.dumps({"jsonrpc": "2.0", "id": message["id"], **answer}))

    def do_GET(self) -> None:
        """MCP's way to say that the server has no stream of its own."""
        self._respond(HTTPStatus.METHOD_NOT_ALLOWED)

    def _respond(self, status: HTTPStatus, body: str = "") -> None:
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, format: str, *args: Any) -> None:
        """Keep off the program's standard error."""
