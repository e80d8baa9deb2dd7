"""What a model writes is masked before it is stored, and what a user types before it leaves."""

import json

import pytest

from tests.support.judge import judging, use_api, verdict
from tests.support.mock_model import text
from tests.support.transcripts import holding

PASSWORD = "Sw0rdfish"
SAID = f"the staging database has DB_PASSWORD={PASSWORD} for now"


@pytest.fixture
def use_tool(server):
    def use(name, **arguments):
        request = {"method": "tools/call", "params": {"name": name, "arguments": arguments}}
        reply = server.http.post(
            "/mcp",
            json={"jsonrpc": "2.0", "id": 1, **request},
            headers={"Authorization": f"Bearer {server.token}"},
        ).json()["result"]
        assert not reply["isError"], reply
        return reply["content"][0]["text"]

    return use


def test_nothing_that_claude_writes_through_a_tool_keeps_a_secret(sandbox, server, use_tool):
    use_tool("idea_add", text=SAID)
    use_tool("idea_update", id=1, title=SAID, text=f"{SAID}!", note=SAID)
    use_tool("idea_triage", verdicts=[verdict(1, why=SAID, brief=SAID)])
    use_tool("note_write", text=SAID, title=SAID)
    use_tool("note_write", text=SAID, journal=True)
    use_tool("memory_save", title=SAID, summary=SAID, key_points=[SAID])
    use_tool("remember", kind="decision", text=SAID, why=SAID, everywhere=True)
    use_tool("persona", add=SAID)
    use_tool("reminders", text=SAID, when="tomorrow")
    use_tool("council", title=SAID, idea=SAID, constraints=SAID, offline=True)
    use_tool("recall", query=SAID)
    server.call("publish", dir=str(sandbox.user / "site"))

    (idea,) = server.call("cat", ids=[1])["ideas"]
    assert idea["triage"]["brief"] == SAID.replace(PASSWORD, "[REDACTED:secret]")
    sandbox.run("quit")
    assert holding(sandbox.user, PASSWORD) == []


def test_a_models_answer_is_masked(sandbox, machine, model):
    use_api(sandbox, model)
    model.respond = judging(title=SAID, why=SAID, brief=f'Set "password": "{PASSWORD}".')
    machine.add("move the staging database")
    machine.call("sort")
    assert machine.idea(1)["triage"]["brief"] == 'Set "password": "[REDACTED:secret]".'

    model.respond = lambda request: text(json.dumps({"password": PASSWORD}))
    assert (
        machine.call("ask", question="what now?")["message"] == '{"password": "[REDACTED:secret]"}'
    )
    assert holding(sandbox.user, PASSWORD) == []


def test_what_the_user_types_is_kept_and_reaches_no_model(sandbox, machine, model):
    use_api(sandbox, model)
    machine.add(SAID)
    machine.call("update", id=1, note=SAID)

    shown = [machine.call("cat", ids=[1], caller={"source": "mcp"})["message"]]
    shown.append(machine.call("plan_build", id=1)["instructions"])
    shown.append(sandbox.run("sort", "--dry-run").stdout)
    machine.call("ask", question=SAID)
    machine.call("sort")
    for each in [*shown, model.everything_sent()]:
        assert "DB_PASSWORD=[REDACTED:secret]" in each
        assert PASSWORD not in each
    assert (machine.idea(1)["text"], machine.idea(1)["notes"][0]["text"]) == (SAID, SAID)


def test_what_the_user_types_is_not_published(sandbox, machine):
    sandbox.add_model()
    for verb in ("rotate", "change", "replace"):
        machine.add(f"{verb} password=swordfish on the staging database")
    machine.add("paint the garden fence")
    machine.call("update", id=4, note="gate password: swordfish")
    machine.call("publish", dir=str(site := sandbox.user / "site"))

    data = json.loads((site / "data.json").read_bytes())
    assert "staging" in data["groups"][0]["label"] or "password" in data["groups"][0]["label"]
    assert holding(site, "swordfish") == []
    assert "swordfish" in machine.idea(1)["text"]


def test_what_the_user_types_reaches_no_embedding_server(machine, embedding_server):
    machine.call("config", key="embed_url", value=embedding_server.url)
    machine.add(SAID)
    machine.call("find", query=SAID)
    sent = json.dumps(embedding_server.requests)
    assert "DB_PASSWORD=[REDACTED:secret]" in sent
    assert PASSWORD not in sent
