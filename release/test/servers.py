"""Serves the current folder, a scripted model over TLS, and DNS. Prints the ports of the first two."""

import json
import socket
import ssl
import struct
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer
from socketserver import BaseRequestHandler, UDPServer
from threading import Event, Thread
from typing import Any

LOOPBACK = "127.0.0.1"
TASK = [
    ("write_file", {"path": "answer.sh", "content": "echo $((6 * 7))\n"}),
    ("bash", {"command": "sh answer.sh | tee answer.txt"}),
]


class Files(SimpleHTTPRequestHandler):
    def log_message(self, *_: Any) -> None:
        pass


class Model(BaseHTTPRequestHandler):
    """The model `worker` makes the calls of TASK and repeats the last result. Any other only greets."""

    def log_message(self, *_: Any) -> None:
        pass

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        results = [message["content"] for message in request["messages"] if message["role"] == "tool"]
        delta: dict[str, Any]
        if request["model"] != "worker":
            delta = {"content": "Hello over TLS."}
        elif len(results) == len(TASK):
            delta = {"content": f"It printed {results[-1]}"}
        else:
            name, arguments = TASK[len(results)]
            function = {"name": name, "arguments": json.dumps(arguments)}
            delta = {"tool_calls": [{"index": 0, "id": name, "type": "function", "function": function}]}
        choice = {"index": 0, "delta": delta, "finish_reason": "stop" if "content" in delta else "tool_calls"}
        body = f"data: {json.dumps({'choices': [choice]})}\n\ndata: [DONE]\n\n".encode()
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


class Names(BaseRequestHandler):
    """Every name has the IPv4 address of loopback, and no other record."""

    def handle(self) -> None:
        query, connection = self.request
        question = query[12 : query.index(0, 12) + 5]
        wants_ipv4 = question[-4:-2] == b"\0\1"
        header = query[:2] + struct.pack("!5H", 0x8180, 1, wants_ipv4, 0, 0)
        # 0xC00C points at the name in the question.
        record = struct.pack("!3HIH", 0xC00C, 1, 1, 60, 4) + socket.inet_aton(LOOPBACK)
        connection.sendto(header + question + (record if wants_ipv4 else b""), self.client_address)


def main() -> None:
    files, model = ThreadingHTTPServer((LOOPBACK, 0), Files), ThreadingHTTPServer((LOOPBACK, 0), Model)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("model.pem", "model.key")
    model.socket = tls.wrap_socket(model.socket, server_side=True)
    # resolv.conf can name no port. This one is free, because the network namespace is new.
    for server in (files, model, UDPServer((LOOPBACK, 53), Names)):
        Thread(target=server.serve_forever).start()
    print(files.server_port, model.server_port, flush=True)
    # Python starts no more threads once the main one has ended.
    Event().wait()


if __name__ == "__main__":
    main()
