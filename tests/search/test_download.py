"""The model comes from a stand-in for the hub, on loopback."""

import hashlib
import sys
import threading
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.proxy_servers import SocksProxy
from tests.support.sandbox import EMBEDDING_MODEL, RERANKER, wait_until
from tests.support.vaults import write_notes

# By repository and pinned revision.
FOLDERS = {
    ("/Xenova/all-MiniLM-L6-v2", "751bff37182d3f1213fa05d7196b954e230abad9"): EMBEDDING_MODEL,
    ("/cross-encoder/ms-marco-MiniLM-L6-v2", "233902d25c440f23af6f7d6e94d2946bac0bee0a"): (
        RERANKER.parent / "published" / RERANKER.name
    ),
}


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append((self.command, self.path, self.headers["Authorization"]))
        repository, _, rest = self.path.partition("/resolve/")
        revision, _, file = rest.partition("/")
        if self.server.is_down or (repository, revision) not in FOLDERS:
            self.send_error(403)
            return b""
        content = (FOLDERS[repository, revision] / file).read_bytes()
        if self.server.damages and "tokenizer" not in file:
            content = content[:-8] + bytes(8)
        self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        self.send_header("ETag", f'"{hashlib.sha256(content).hexdigest()}"')
        self.send_header("X-Repo-Commit", revision)
        self.end_headers()
        return content

    def do_GET(self):
        content = self.do_HEAD()
        self.wfile.write(content[: len(content) // 2])
        if self.path.endswith(".safetensors"):
            self.server.may_finish.wait(120)
        with suppress(ConnectionError):
            self.wfile.write(content[len(content) // 2 :])

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(sandbox, machine):
    machine.add("monetization: a paid tier")
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        hub.requests, hub.is_down, hub.damages = [], False, False
        hub.may_finish = threading.Event()
        hub.may_finish.set()
        threading.Thread(target=hub.serve_forever, args=(0.05,), daemon=True).start()
        address = f"http://127.0.0.1:{hub.server_port}"
        sandbox.env |= {"HF_ENDPOINT": address, "HF_HUB_OFFLINE": "0", "HF_TOKEN": "secret"}
        yield hub
        hub.may_finish.set(), hub.shutdown()


def test_the_first_search_fetches_it_once_with_no_token_and_into_our_home(sandbox, hub):
    assert len(sandbox.json("find", "revenue")["ideas"]) == 1
    assert {token for _, _, token in hub.requests} == {None}
    hub.requests.clear()
    sandbox.run("embed")
    assert hub.requests == []
    assert {path.name for path in sandbox.user.iterdir()} == {"shop", sandbox.home.name}


def test_a_running_app_fetches_it_by_itself(sandbox, hub):
    server = sandbox.serve()
    assert wait_until(lambda: server.call("find", query="revenue")["ideas"])


def test_the_reranker_is_fetched_once_there_are_notes_unless_it_is_off(sandbox, hub):
    def has_asked():
        return any("cross-encoder" in path for _, path, _ in hub.requests)

    sandbox.run("index")
    write_notes(sandbox.home / "vault", {"a.md": "A full build needs about twelve minutes."})
    sandbox.run("index", env={"IDEAMINE_RERANK": "off"})
    assert not has_asked()
    assert "`ideamine index` fetches its 92 MB" in sandbox.run("status").stdout

    hub.is_down = True
    assert "could not be downloaded" in sandbox.run("index").stderr
    assert "could not be downloaded" in sandbox.run("status").stdout
    assert sandbox.json("recall", "build time")["notes"]

    hub.is_down = False
    sandbox.run("index")
    folder = sandbox.home / "models" / RERANKER.name
    assert {file.name for file in folder.iterdir()} == {"model.onnx", "tokenizer.json"}
    assert (folder / "model.onnx").read_bytes() == (RERANKER / "model.onnx").read_bytes()
    assert {token for _, _, token in hub.requests} == {None}


def test_a_running_app_fetches_the_reranker_when_a_note_arrives(sandbox, hub):
    server = sandbox.serve()
    wait_until(lambda: server.call("find", query="revenue")["ideas"])
    hub.may_finish.clear()
    sandbox.run("notes", "add", "A full build needs about twelve minutes.")
    wait_until(lambda: "downloading, " in server.call("status")["message"], seconds=90)

    write_notes(sandbox.home / "vault", {f"{n}.md": f"Cats purr {n} times." for n in range(40)})

    def has_embedded_them():
        reply = server.call("recall", query="feline sounds", k=50)
        return len(reply["notes"]) >= 3 and not reply["notice"]

    wait_until(has_embedded_them, "the notes' vectors, during the download")
    hub.may_finish.set()
    wait_until((sandbox.home / "models" / RERANKER.name).is_dir, seconds=90)


def test_damaged_weights_are_never_used(sandbox, hub):
    hub.damages = True
    assert "arrived damaged" in sandbox.run("embed", check=False).stderr
    assert not (sandbox.home / "models" / EMBEDDING_MODEL.name).exists()
    hub.damages = False
    assert sandbox.json("embed")["waiting"] == 0


def test_a_download_that_is_stopped_is_no_failure(sandbox, hub):
    code = """if True:
        from ideamine.app import indexing, startup
        from ideamine.base.home import Home
        indexing.embed_in_background(startup.create_app(Home.locate()), lambda: True)
    """
    assert sandbox.execute([sys.executable, "-c", code]).returncode == 0
    assert hub.requests
    assert not (sandbox.home / "models" / EMBEDDING_MODEL.name).exists()
    assert len(sandbox.json("find", "revenue")["ideas"]) == 1


def test_without_it_words_answer_and_say_why(sandbox, hub):
    hub.is_down = True
    said = sandbox.run("find", "paid").stdout
    assert ("#1" in said, "could not be downloaded" in said) == (True, True)
    hub.requests.clear()
    assert "could not be downloaded" in sandbox.run("groups").stdout
    assert hub.requests == []

    assert sandbox.run("embed", check=False).returncode == 1
    hub.is_down = False
    assert sandbox.json("embed")["waiting"] == 0


def test_it_comes_through_a_socks_proxy_whose_faults_are_named(sandbox, hub):
    with closing(SocksProxy()) as proxy:
        sandbox.env["HF_ENDPOINT"] = f"http://models.test:{hub.server_port}"
        sandbox.env["ALL_PROXY"] = f"socks://{proxy.address}/"
        proxy.login = ("ann", "hunter2")
        assert "wants another login" in sandbox.run("embed", check=False).stderr
        proxy.login = None
        assert sandbox.json("embed")["waiting"] == 0
    assert set(proxy.hosts) == {"models.test"}


def test_offline_mode_sends_nothing(sandbox, hub):
    sandbox.env["HF_HUB_OFFLINE"] = "1"
    assert sandbox.run("embed", check=False).returncode == 1
    assert hub.requests == []
