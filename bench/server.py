"""A web server on loopback, which stands in for a package registry and a download site."""

import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

# A path with this ending is sent at about the speed of a gigabit line.
PACED = "?paced"
PACED_BYTES_PER_SECOND = 100_000_000
PIECE_BYTES = 1_000_000


class Server(ThreadingHTTPServer):
    request_queue_size = 1024

    def __init__(self, files: Mapping[str, bytes]) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.files = files
        self.requests: list[str] = []
        self.url = f"http://localhost:{self.server_port}"
        self.allow_rule = f'[[rule]]\nhost = "localhost:{self.server_port}"\ndecision = "allow"\n'


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Server

    def do_GET(self) -> None:
        self.server.requests.append(self.path)
        body = self.server.files.get(self.path.removesuffix(PACED))
        if body is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.path.endswith(PACED):
            self.write_paced(memoryview(body))
        else:
            self.wfile.write(body)

    def write_paced(self, body: memoryview) -> None:
        started = time.perf_counter()
        for offset in range(0, len(body), PIECE_BYTES):
            due = started + offset / PACED_BYTES_PER_SECOND
            time.sleep(max(0, due - time.perf_counter()))
            self.wfile.write(body[offset : offset + PIECE_BYTES])

    def log_message(self, format: str, *args: object) -> None:
        """A line for each request would drown the figures."""


@contextmanager
def serving(files: Mapping[str, bytes]) -> Iterator[Server]:
    """Serves `files`, by path, for as long as the `with` block."""
    with Server(files) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield server
        finally:
            server.shutdown()
