"""A proxy on loopback that adds what the test server lacks: TLS, passwords, and faults on demand."""

import json
import threading
from contextlib import closing, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import pressmark


class Request(NamedTuple):
    method: str
    path: str
    body: bytes
    authorization: str | None


class Proxy:
    """`handle` is given each request, and returns a status and JSON. It may call `forward`."""

    def __init__(self, url, tls=None):
        self._target, self.requests, self.handle = pressmark.locate(url), [], self.forward
        proxy = self

        class Handler(BaseHTTPRequestHandler):
            def handle_request(self):
                body = self.rfile.read(int(self.headers.get("content-length", 0)))
                request = Request(self.command, self.path, body, self.headers.get("authorization"))
                proxy.requests.append(request)
                status, response = proxy.handle(request)
                with suppress(OSError):
                    self.send_response(status)
                    self.send_header("content-type", "application/json")
                    self.end_headers()
                    self.wfile.write(
                        response if isinstance(response, bytes) else json.dumps(response).encode()
                    )

            do_GET = do_PUT = do_POST = do_DELETE = handle_request

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.node = f"127.0.0.1:{self._server.server_port}"
        self.url = f"{'https' if tls else 'http'}://{self.node}/{self._target.name}"
        self._thread = threading.Thread(target=self._server.serve_forever, args=(0.01,))

    def forward(self, request):
        with closing(HTTPConnection(*self._target.nodes[0])) as connection:
            connection.request(
                request.method, request.path, request.body, {"content-type": "application/json"}
            )
            response = connection.getresponse()
            return response.status, json.loads(response.read())

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
        self._thread.join()
