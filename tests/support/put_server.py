"""A web server on loopback that takes HTTP PUT."""

import threading

from tests.support.json_server import LoopbackServer, QuietHandler


class PutServer(LoopbackServer):
    """Keeps `files` by path. It refuses those under /wrong, and never answers under /hangs."""

    def __init__(self):
        self.files, self.paths = files, paths = {}, []
        self._closing = closing = threading.Event()

        class Handler(QuietHandler):
            def do_PUT(self):  # noqa: N802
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

        super().__init__(Handler)

    def close(self):
        self._closing.set()
        super().close()
