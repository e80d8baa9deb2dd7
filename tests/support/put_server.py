"""A web server on loopback that takes HTTP PUT."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class PutServer:
    """Keeps `files` by path. It refuses those under /wrong, and never answers under /hangs."""

    def __init__(self):
        self.files, self.paths = files, paths = {}, []
        self._closing = closing = threading.Event()

        class Handler(BaseHTTPRequestHandler):
            def do_PUT(self):
                content = self.rfile.read(int(self.headers["Content-Length"]))
                paths.append(self.path)
                if self.path.startswith("/hangs"):
                    closing.wait()
                    return
                is_wrong = self.path.startswith("/wrong")
                if not is_wrong:
                    files[self.path] = content
                self.send_response(404 if is_wrong else 201)
                self.end_headers()

            def log_message(self, *arguments):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def close(self):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()
