import json

import pytest

from ideamine.integrations.skills import TOOL_PREFIX
from ideamine.mcp.tools import list_tools
from tests.support.sandbox import wait_until

USERS_OWN = [f"{TOOL_PREFIX}persona", "Bash(ls:*)"]


def allowed(sandbox):
    settings = json.loads((sandbox.claude_folder / "settings.json").read_bytes())
    return settings["permissions"]["allow"]


def test_connecting_says_exactly_what_it_allows(sandbox):
    offer = sandbox.run("install").stdout
    said = sandbox.run("install", "--allow-tools").stdout
    names = [rule.removeprefix(TOOL_PREFIX) for rule in allowed(sandbox)]

    assert f"Allowed {', '.join(names)}." in said
    for text in (offer, said, " ".join(sandbox.run("install", "--help").stdout.split())):
        assert f"use {len(names)} tools without asking" in text
    hints = {tool["name"]: tool["annotations"] for tool in list_tools()["tools"]}
    assert not any(hints[name].get("destructiveHint") for name in names)


@pytest.mark.parametrize("by", ["install", "start"])
def test_an_upgrade_takes_back_what_it_no_longer_allows_and_leaves_the_users_rules(sandbox, by):
    sandbox.run("install", "--allow-tools")
    current, former = allowed(sandbox), f"{TOOL_PREFIX}idea_triage"
    settings = {"permissions": {"allow": [*USERS_OWN, former, *current]}}
    (sandbox.claude_folder / "settings.json").write_text(json.dumps(settings))
    plugin = sandbox.claude_folder / "skills" / "ideamine"
    receipt = json.loads((plugin / ".ideamine-install.json").read_bytes())
    receipt["allowed"].append(former)
    (plugin / ".ideamine-install.json").write_text(json.dumps(receipt))
    (plugin / ".claude-plugin" / "plugin.json").write_text('{"version": "0"}')

    if by == "install":
        sandbox.run("install")
    else:
        sandbox.serve()
    wait_until(lambda: sandbox.json("status")["claude_code"] == "connected", "the upgrade")
    assert allowed(sandbox) == [*USERS_OWN, *current]
    sandbox.run("uninstall")
    assert allowed(sandbox) == USERS_OWN
