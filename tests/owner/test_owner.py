import json
import logging
import signal
import socket

import pytest

from ideamine.base.home import Home
from ideamine.owner import Owner
from tests.support.sandbox import wait_until


def test_it_starts_with_its_port_taken_by_a_mute_listener(sandbox):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        taken = mute.getsockname()[1]
        server = sandbox.serve("--port", str(taken))
        assert server.port != taken
        assert "Saved #1" in server.call("add", text="one")["message"]


def test_it_starts_again_on_the_same_port_after_a_kill(sandbox, server):
    server.call("add", text="one")
    server.process.kill()
    server.process.wait()
    assert sandbox.json("status")["running"] is None, "owner.json is stale, and the lock is free"

    again = sandbox.serve(env={"IDEAMINE_SERVE_PORT": str(server.port)})

    assert (again.port, again.call("ls")["total"]) == (server.port, 1)


def test_a_second_server_says_where_the_first_is(sandbox, server):
    second = sandbox.run("serve", check=False)
    assert (second.returncode, server.url in second.stderr) == (1, True)
    assert sandbox.json("status")["url"] == server.url


@pytest.mark.real_starts
@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_ends_it_cleanly_with_the_copy_written(sandbox, server, ending):
    server.call("add", text="last words")
    server.process.send_signal(ending)
    assert server.process.wait(30) == 0
    assert sandbox.owner() is None
    assert "last words" in (sandbox.home / "ideas.json").read_text()


def test_it_keeps_the_copy_current_and_reads_foreign_versions_unasked(sandbox, server):
    path = sandbox.home / "ideas.json"
    server.call("add", text="ours")
    wait_until(path.exists, "ideas.json")
    path.write_text(json.dumps({"ideas": [{"id": 5, "text": "theirs"}]}))
    wait_until(lambda: len(json.loads(path.read_text())["ideas"]) == 2, "the merged copy")


def test_it_refreshes_an_outdated_plugin_but_installs_none(sandbox):
    sandbox.serve()
    sandbox.run("quit")
    assert not sandbox.claude_folder.exists()
    sandbox.run("install")
    (sandbox.claude_folder / "skills/ideamine/hooks/hook.py").write_text("# an older version")
    assert sandbox.json("status")["claude_code"] == "outdated"
    server = sandbox.serve()
    wait_until(lambda: server.call("status")["claude_code"] == "connected", "the refresh")


def test_its_log_stays_within_a_megabyte(sandbox):
    with Owner(Home.locate(), "serve"):
        for number in range(300):
            logging.getLogger("ideamine").error("%s failure %d", "x" * 10_000, number)
    assert sum(file.stat().st_size for file in sandbox.home.glob("ideamine.log*")) <= 2**20
    assert "failure 299" in (sandbox.home / "ideamine.log").read_text()
