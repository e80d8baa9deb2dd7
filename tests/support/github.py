"""A mock of GitHub's API on a socket, at which the sandbox's `gh` is pointed."""

import json
import socketserver
import tempfile
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from pathlib import Path

from tests.support.checkouts import write
from tests.support.judge import use_environment
from tests.support.sandbox import tool

URL = "https://github.com/example/shop/pull/7"


class GitHub(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        created = self.server.created
        if "createPullRequest" in request["query"]:
            created.append(request["variables"]["input"])
            data = {"createPullRequest": {"pullRequest": {"id": "7", "url": URL}}}
        elif "pullRequests(" in request["query"]:
            self.server.asked_about.add(
                (request["variables"]["owner"], request["variables"]["repo"])
            )
            nodes = [{"url": "a fork's", "isCrossRepository": True}]
            nodes += [{"url": URL, "isCrossRepository": False} for _ in created]
            data = {"repository": {"pullRequests": {"nodes": nodes}}}
        else:
            data = {"repository": {"id": "1", "name": "shop", "owner": {"login": "example"}}}
        self.send_response(200 if self.headers["Authorization"] == "token valid" else 401)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"data": data}).encode())

    def log_message(self, *arguments):
        pass


@contextmanager
def serving(sandbox):
    tool("gh")
    use_environment(sandbox, GH_TELEMETRY="0", DO_NOT_TRACK="1")
    # The path of a socket is limited to about 100 bytes.
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        socket = str(Path(folder, "api"))
        write(sandbox.user, {".config/gh/config.yml": f"http_unix_socket: {socket}\n"})
        with socketserver.ThreadingUnixStreamServer(socket, GitHub) as server:
            server.created, server.asked_about = [], set()
            threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
            yield server
            server.shutdown()
