"""What a model writes is masked before it is stored, and what a user types before it leaves."""

import json

import pytest

from tests.support.fake_secrets import letters
from tests.support.judge import judging, use_api, verdict
from tests.support.mock_model import text
from tests.support.transcripts import holding
from tests.support.vaults import write_notes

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


@pytest.mark.parametrize(
    "typed",
    [
        f"Point the nightly job at postgres://admin:{PASSWORD}AndAVeryLongTail2026@db.example/x",
        f"Try the new mail key again: SG.{PASSWORD}{letters(13)}.{letters(43)}",
        f'Fix the deploy script with password="my1 {PASSWORD} horse battery staple glue"',
        f"Use DB_PASSWORD={PASSWORD} on staging",
    ],
    ids=["address", "key", "phrase", "short"],
)
def test_a_title_that_ends_within_a_secret_gives_none_of_it_away(sandbox, machine, typed):
    machine.add(typed)
    machine.call("publish", dir=str(site := sandbox.user / "site"))
    machine.call("council", id=1, offline=True)
    (plan,) = (vault := sandbox.home / "vault").rglob("Plan.md")
    path = plan.relative_to(vault).as_posix()

    start, tool = PASSWORD[:4], {"source": "mcp"}
    assert start not in machine.call("ls", caller=tool)["message"]
    assert (holding(site, start), holding(vault, start)) == ([], [])
    assert start not in path
    assert "Plan" in machine.call("read_note", note=path, caller=tool)["message"]


def test_a_competitors_address_keeps_no_secret(sandbox, machine):
    machine.add("a cheaper status page")
    address = f"https://me:{PASSWORD}@rival.example/prices"
    machine.call("council", id=1, competitors=[address], offline=True)
    assert holding(sandbox.home / "vault", "rival.example") != []
    assert holding(sandbox.home, PASSWORD) == []


def test_a_piece_of_a_note_gives_no_secret_away(sandbox, use_tool):
    line, marks = letters(64), "-----{} RSA PRIVATE KEY-----\n"
    key = marks.format("BEGIN") + f"{line}\n" * 50 + marks.format("END")
    filler = "Some words about the host.\n"
    notes = {
        "Bastion.md": filler * 680 + key + "That was all.",
        "Office.md": f"{filler * 14}**Password:**\n{PASSWORD}!  # guest wireless\n{filler * 3}",
    }
    write_notes(sandbox.home / "vault", notes)
    sandbox.run("index")
    parts = "".join(use_tool("note_read", note="Bastion", part=part) for part in (1, 2))
    assert ("That was all." in parts, line in parts) == (True, False)
    found = use_tool("recall", query="guest wireless")
    assert ("guest wireless" in found, PASSWORD in found) == (True, False)


def test_a_password_that_reads_as_a_tag_is_not_published(sandbox, machine):
    machine.add(f"Staging login #ops\npassword: #{PASSWORD}")
    machine.call("publish", dir=str(site := sandbox.user / "site"))
    published = (site / "data.json").read_text().lower()
    assert ('"ops"' in published, PASSWORD.lower() in published) == (True, False)
