"""A JSON server on loopback, as a stand-in for one on the internet."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class QuietHandler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


class LoopbackServer:
    def __init__(self, handler):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()


class JsonServer(LoopbackServer):
    """`answer` is given a path and a body. If it returns None, the connection is dropped."""

    def __init__(self, answer):
        class Handler(QuietHandler):
            def do_GET(self):
                body = self.rfile.read(int(self.headers["Content-Length"] or 0))
                if (reply := answer(self.path, json.loads(body or "null"))) is not None:
                    self.send_response(200)
                    self.end_headers()
                    self.wfile.write(json.dumps(reply).encode())

            do_POST = do_GET  # noqa: N815

        super().__init__(Handler)
