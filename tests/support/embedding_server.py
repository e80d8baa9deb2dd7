"""An OpenAI-compatible embedding server on loopback, with the real model behind it."""

import json
import threading
from contextlib import suppress
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from ideamine.search.backends import OnnxEmbedder
from tests.support.sandbox import EMBEDDING_MODEL


@cache
def _embedder():
    return OnnxEmbedder(EMBEDDING_MODEL, 256)


class EmbeddingServer:
    """`tamper` is given the rows of each reply, and returns those to send."""

    def __init__(self):
        self.requests = []
        self.tamper = lambda rows: rows
        self._closed = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.owner = self
        self.port = self._server.server_port
        self.url = f"http://127.0.0.1:{self.port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def hang(self, rows):
        self._closed.wait()
        return rows

    def texts(self):
        return [text for request in self.requests for text in request["input"]]

    def close(self):
        if not self._closed.is_set():
            self._closed.set()
            self._server.shutdown()
            self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        assert self.path == "/v1/embeddings"
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.owner.requests.append(request | {"key": self.headers["Authorization"]})
        vectors = _embedder().embed(request["input"], 0).tolist()
        rows = [{"index": at, "embedding": vector} for at, vector in enumerate(vectors)]
        body = json.dumps({"data": self.server.owner.tamper(rows)}).encode()
        with suppress(ConnectionError):  # The caller has given up.
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *arguments):
        pass
