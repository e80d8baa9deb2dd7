"""A password in a setting shows nowhere."""

import json

import pytest

from ideamine.base.setting_table import SETTINGS
from tests.support.nginx import free_port
from tests.support.transcripts import holding

PASSWORD = "swordfish"
ADDRESSES = [key for key in SETTINGS if key.endswith("_url")]


def everything_said(sandbox, *commands, env=None):
    results = [
        sandbox.run(*command, *form, check=False, env=env)
        for command in commands
        for form in ([], ["--json"])
    ]
    return "\n".join(each.stdout + each.stderr for each in results)


def test_no_command_shows_the_password_of_any_address(sandbox):
    address = f"http://me:{PASSWORD}@127.0.0.1:{free_port()}/a"
    sandbox.run("add", "an idea about tea")
    said = everything_said(
        sandbox,
        *(["config", key, address] for key in ADDRESSES),
        ["config", "publish_url"],
        ["publish"],
        ["sync", "now"],
        ["find", "tea"],
        ["council", "1", "--offline", "--research"],
        ["config"],
        ["status"],
        ["doctor"],
        env={"OLLAMA_HOST": address, "IDEAMINE_TRIAGE_RUNNER": "ollama"},
    )
    assert "http://***@127.0.0.1" in said
    assert PASSWORD not in said
    assert holding(sandbox.home / "vault", PASSWORD) == []


@pytest.mark.parametrize(
    "wrong",
    [
        f"htps://me:{PASSWORD}@example.org/",
        f"me:{PASSWORD}@example.org/",
        f"https://me:{PASSWORD}/1@example.org/",
        f"https://me:1#{PASSWORD}@example.org/",
        f"https://example.org/?token={PASSWORD}",
    ],
)
def test_an_address_that_is_refused_is_not_repeated_with_its_password(sandbox, wrong):
    said = everything_said(
        sandbox, ["config", "publish_url", wrong], ["config", "publish_dir", wrong]
    )
    assert "is not valid" in said
    sandbox.home.mkdir(exist_ok=True)
    stored = {"publish_url": wrong, "old_url": wrong, "old_password": PASSWORD}
    (sandbox.home / "config.json").write_text(json.dumps(stored))
    said += everything_said(sandbox, ["config"], ["status"], ["doctor"])
    assert PASSWORD not in said


def test_saving_the_address_as_it_is_shown_keeps_the_password(sandbox, server):
    server.call("config", key="searxng_url", value=f"https://me:{PASSWORD}@example.org/a")
    (entry,) = server.call("config", key="searxng_url")["settings"]
    server.call("config", key="searxng_url", value=entry["value"] + "b")
    stored = json.loads((sandbox.home / "config.json").read_bytes())
    assert stored["searxng_url"] == f"https://me:{PASSWORD}@example.org/ab"
