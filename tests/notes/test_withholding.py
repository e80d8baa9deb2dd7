"""A private note or an excluded folder reaches no model, and the user still finds it."""

import re
from contextlib import suppress
from functools import partial

import pytest

from ideamine.app import dispatch, indexing
from ideamine.app.memory import summaries
from ideamine.base.caller import Caller
from ideamine.base.errors import Conflict, IdeamineError, InvalidInput
from ideamine.mcp.tools import call_tool
from tests.support.git import git
from tests.support.judge import shaped, use_api
from tests.support.sandbox import REPOSITORY
from tests.support.transcripts import Recording
from tests.support.vaults import paths_in, write_notes

PRIVATE = "---\nprivate: true\n---\n"
SECRET = "People/Quokka.md"
SECRET_TEXT = (
    "Tom wants zanzibarite for the pool review. Supersedes [[Pool]].\n\n[[Limits]] #goal #wombat"
)
OPEN = {
    "Work/Pool.md": "Tom did the pool review. See [[Sizing]]. #goal",
    "Work/Sizing.md": "Five slots in the pool. See [[Limits]].",
    "Work/Limits.md": "A hundred connections. See [[Pool]].",
}
TRACES = re.compile("people|quokka|zanzibarite|wombat", re.IGNORECASE)
TOOL_CALLS = [
    ("recall", {"query": "Tom pool review", "full": True}),
    ("recall", {"query": "pool zanzibarte"}),
    ("recall", {"query": "pool", "folder": "Nowhere"}),
    ("search", {"query": "Tom pool review"}),
    ("note_read", {"note": "Pool"}),
    ("note_read", {"note": "what Tom wants for the review"}),
    ("note_graph", {"action": "map"}),
    ("note_graph", {"action": "explain", "note": "Pool"}),
    ("note_graph", {"action": "explain", "note": "Tom wants review"}),
    ("note_graph", {"action": "affected", "note": "Pool"}),
    ("note_graph", {"action": "path", "note": "Limits", "to": "Tom wants review"}),
    ("remember", {"kind": "blocker", "text": "Tom wants the pool review"}),
    ("collections", {}),
    ("collections", {"organize": True}),
    ("collections", {"organize": True, "name": "pool review"}),
]


def tool(machine, name, /, **arguments):
    caller = Caller(source="mcp", folder=machine.folder, session="chat")
    reply = call_tool(name, arguments, caller, partial(dispatch.call, machine.app))
    assert not re.search("There is no tool|has no argument|failed", reply["content"][0]["text"])
    return reply["content"][0]["text"]


def cue(machine, prompt, session="chat"):
    caller = {"source": "hook", "session": session}
    return machine.call("chat_prompted", prompt=prompt, caller=caller)["message"]


@pytest.fixture(params=["private", "private before indexing", "excluded", "moved"])
def withhold(request, machine, vault, write, monkeypatch):
    """Fills a shared vault, and gives a function that withholds one note of it."""
    write(OPEN | {SECRET: SECRET_TEXT})
    machine.call("memory", on=True), machine.call("vault", share=["."])
    machine.call("edit_collection", name="Mine", add=[SECRET, "Pool"])

    def withhold():
        if request.param == "excluded":
            machine.call("memory", exclude=str(vault / "People"))
        elif request.param == "moved":
            (vault / "Hidden").mkdir()
            machine.call("memory", exclude="Hidden")
            (vault / SECRET).rename(vault / "Hidden/Quokka.md")
        else:
            write({SECRET: PRIVATE + SECRET_TEXT})
        if request.param in ("private before indexing", "moved"):
            # As when a running app has yet to hear of the change.
            monkeypatch.setattr(indexing, "refresh_notes", lambda *arguments: None)

    return withhold


def test_no_tool_and_no_cue_gives_a_trace_of_it(machine, withhold):
    assert TRACES.search(cue(machine, "What does Tom want for the pool review?", "before"))
    for name, arguments in TOOL_CALLS:
        assert TRACES.search(tool(machine, name, **arguments)), (name, arguments)

    withhold()
    assert not TRACES.search(cue(machine, "What does Tom want for the pool review?"))
    for name, arguments in TOOL_CALLS:
        assert not TRACES.search(tool(machine, name, **arguments)), (name, arguments)
    for name in (SECRET, "Quokka", "[[quokka]]", "Hidden/Quokka.md"):
        assert "No note fits" in tool(machine, "note_read", note=name)
        assert "No note fits" in tool(machine, "collections", resume=name)
    assert "No note contains: zanzibarite" in tool(machine, "recall", query="zanzibarite")
    assert "Tom did the pool review" in tool(machine, "recall", query="Tom pool review")
    assert "Quokka" in machine.call("recall", query="zanzibarite")["message"]
    assert "Quokka" in machine.call("collections")["message"]


def test_no_model_call_is_sent_a_trace_of_it(sandbox, machine, model, withhold):
    use_api(sandbox, model)
    calls = [
        ("reorganize", {}, "folders"),
        ("label_topics", {}, "labels"),
        ("organize", {"with_model": True}, "placings"),
        ("organize", {"with_model": True, "topic": "pool review"}, "placings"),
    ]

    def sent_by(operation, arguments, part):
        model.requests.clear()
        model.respond = lambda request: shaped(request, **{part: []})
        machine.call(operation, **arguments)
        (request,) = model.requests
        return request["messages"][0]["content"]

    assert all(TRACES.search(sent_by(*each)) for each in calls)
    withhold()
    assert [each for each in calls if TRACES.search(sent_by(*each))] == []


@pytest.mark.parametrize(
    ("header", "is_private"),
    [
        ("---\nprivate: yes\n---", True),
        ('---\n"Private" : "True"  # keep\n---', True),
        ("\ufeff---\r\ntags: [a]\r\nprivate: true\r\n---\r", True),
        ("\n---\nprivate:true\n---", True),
        ("---\nprivate:\n  - true\n---", True),
        ("---\nprivate: no sharing\n---", True),
        ("---\nprivate: 1\n...", True),
        ("---\nprivate: ✅\n---", True),
        ("---\ntitle: [unclosed\n  private: true\n---", True),
        ("---\nstray words\nprivate: true\n---", True),
        ("---\nprivate: true", True),
        ("---\nprivate: false\nprivate: true\n---", True),
        ('---\n{"private": false, "x": 1, "private": true}\n---', True),
        ("---\n" + "a: b\n" * 600 + "private: true\n---", True),
        ("+++\nprivate = true\n+++", True),
        ("# Title\n\n---\nprivate: true\n---", True),
        ("private:: true\n", True),
        ("---\nprivate: false\n---", False),
        ("---\nprivate: 'No' # true\n---", False),
        ("---\nprivate:\ntitle: x\n---", False),
        ("---\nprivate_key: true\n---", False),
        ("---\ntitle: x\n---\nprivate: true", False),
        ('```json\n{"private": true}\n```', False),
    ],
)
def test_private_as_people_write_it(machine, write, header, is_private):
    write({"a.md": f"{header}\nZebras sleep standing.".encode()})
    found = machine.call("recall", query="zebras", caller={"source": "mcp"})
    assert paths_in(found) == ([] if is_private else ["a.md"])
    assert paths_in(machine.call("recall", query="zebras")) == ["a.md"]


def test_a_new_note_stays_private_though_its_front_matter_is_broken(machine, vault):
    machine.call("add_note", text="---\nprivate: true\nZebras sleep standing.", title="Night")
    assert "Night" not in tool(machine, "recall", query="zebras")


@pytest.mark.parametrize(
    ("typed", "left"),
    [
        ("People", ["Work/b.md"]),
        ("people/", ["Work/b.md"]),
        ("People/a.md", ["Work/b.md"]),
        ("../My notes/People", ["Work/b.md"]),
        ("~/My notes/People/", ["Work/b.md"]),
        ("~/link/People", ["Work/b.md"]),
        ("~/link", []),
        ("~", []),
    ],
)
def test_an_exclusion_covers_what_was_named_and_is_taken_back(sandbox, vault, write, typed, left):
    write({"People/a.md": "Zebras graze.", "Work/b.md": "Zebras run."})
    git(sandbox, "init", vault)
    (sandbox.user / "link").symlink_to(vault)
    (sandbox.user / "elsewhere").mkdir()
    server = sandbox.serve()
    server.call("vault", path="~/link"), sandbox.run("index")

    def found():
        return sorted(paths_in(server.call("recall", query="zebras", caller={"source": "mcp"})))

    sandbox.run("memory", "exclude", typed, cwd=sandbox.user / "elsewhere")
    assert found() == left
    sandbox.run("memory", "include", typed, cwd=sandbox.user / "elsewhere")
    assert found() == ["People/a.md", "Work/b.md"]


@pytest.mark.parametrize(("old", "new"), [("People", "Work/Team"), ("People/a.md", "Tom.md")])
def test_an_exclusion_follows_a_rename(machine, vault, write, old, new):
    write({"People/a.md": "Zebras graze.", "Work/b.md": "Zebras run."})
    machine.call("vault"), machine.call("memory", exclude=old)
    (vault / old).rename(vault / new)
    found = machine.call("recall", query="zebras", caller={"source": "mcp"})
    assert paths_in(found) == ["Work/b.md"]
    assert machine.call("vault")["excluded"] == [new]


def test_a_misspelt_folder_is_not_said_to_be_excluded(machine, write):
    write({"People/a.md": "x"})
    with pytest.raises(InvalidInput, match="Neither this folder nor the vault has 'Poeple'"):
        machine.call("memory", exclude="Poeple")


def test_an_embedding_server_gets_a_note_only_once_it_is_not_withheld(
    machine, write, embedding_server
):
    write({"a.md": PRIVATE + "Zebras.", "People/b.md": "Wombats.", "c.md": "Herons."})
    machine.call("memory", exclude="People")
    machine.call("config", key="embed_url", value=embedding_server.url)
    machine.call("config", key="embed_model", value="all-minilm")

    def sent():
        assert machine.call("recall", query="animals")["notice"] is None
        return set(re.findall("Zebras|Wombats|Herons", " ".join(embedding_server.texts())))

    assert sent() == {"Herons"}
    machine.call("memory", include="People")
    assert sent() == {"Herons", "Wombats"}


def test_an_embedding_server_gets_nothing_of_an_excluded_project(
    sandbox, machine, embedding_server
):
    for name, animal in (("cafe\u0301", "Wombats"), ("shop", "Herons")):
        machine.folder = str(write_notes(sandbox.user / name, {"README.md": "x"}))
        machine.call("remember", text=f"{animal} are fed at noon")
        machine.call("save", summary=f"Counted the {animal}")
    machine.call("config", key="memory_exclude", value=str(sandbox.user / "caf\xe9"))
    machine.call("config", key="embed_url", value=embedding_server.url)
    machine.call("config", key="embed_model", value="all-minilm")
    machine.call("recall", query="animals")
    sent = " ".join(embedding_server.texts())
    assert ("Wombats" in sent, "Counted the Herons" in sent) == (False, True)


def test_an_excluded_design_is_kept_but_not_described(sandbox, machine, vault, model):
    use_api(sandbox, model)
    machine.call("config", key="describe_designs", value="on")
    machine.call("memory", exclude=str(vault))
    reply = machine.call("add_design", path=str(REPOSITORY / "icons" / "ideamine.png"))
    assert ("private or excluded" in reply["message"], model.requests) == (True, [])


def test_a_plan_that_was_made_private_is_not_given_to_the_council_tool(machine, vault):
    machine.call("council", title="Hives", idea="Count bees", offline=True)
    (run,) = machine.call("list_runs")["runs"]
    (plan,) = vault.rglob("Plan.md")
    plan.write_text(PRIVATE + "Zanzibarite")
    assert "private or excluded" in tool(machine, "council", run=run["id"])
    assert machine.call("show_run", run=run["id"])["message"] == "Zanzibarite"


def test_the_entries_of_a_private_project_note_reach_no_chat_and_no_triage(sandbox, machine, vault):
    machine.call("memory", on=True)
    machine.call("remember", text="Invoices are rounded with zanzibarite")
    machine.add("Change how invoices are rounded")

    def given(session):
        return [
            machine.call("chat_started", caller={"source": "hook", "session": session})["message"],
            cue(machine, "How are invoices rounded?", f"other {session}"),
            tool(machine, "recall", query="invoices rounded"),
            tool(machine, "focus"),
            tool(machine, "idea_triage"),
            machine.call("plan_build", id=1)["message"],
        ]

    assert all(map(TRACES.search, given("before")))
    (note,) = (vault / "ideamine/Projects").iterdir()
    note.write_text(PRIVATE + note.read_text())
    assert list(filter(TRACES.search, given("after"))) == []
    assert "zanzibarite" in machine.call("focus")["message"]


def test_no_tool_gives_what_is_remembered_of_an_excluded_project(sandbox, machine):
    said = machine.call("remember", text="Invoices are rounded with zanzibarite")["entry"]
    machine.call("remember", kind="rule", text="Always round with zanzibarite")
    saved = machine.call("save", title="Quokka invoices", summary="Rounded them.")["memory"]
    calls = [
        ("recall", {"query": "invoices rounded"}),
        ("search", {"query": "invoices rounded"}),
        ("memory_browse", {}),
        ("memory_browse", {"view": "audit"}),
        ("memory_browse", {"id": saved["id"]}),
        ("memory_resume", {"id": saved["id"]}),
        ("memory_resume", {}),
        ("memory_edit", {"id": saved["id"], "tags": ["billing"]}),
        ("collections", {"name": "Billing", "add": [saved["id"]]}),
        ("collections", {"resume": saved["id"]}),
        ("focus", {"rules": True}),
        ("focus", {"reinforce": said["id"]}),
    ]
    machine.folder = str(write_notes(sandbox.user / "other", {"README.md": "x"}))
    assert all(TRACES.search(tool(machine, name, **given)) for name, given in calls)
    machine.call("memory", exclude=str(sandbox.project))
    assert [each for each in calls if TRACES.search(tool(machine, each[0], **each[1]))] == []
    assert "Quokka" in machine.call("recall", query="invoices rounded")["message"]


def test_no_summary_and_no_persona_is_made_of_a_chat_of_an_excluded_project(
    sandbox, machine, model
):
    use_api(sandbox, model)
    chat = Recording(sandbox.claude_folder, sandbox.project, "one")
    chat.user("Round the invoices with zanzibarite").claude("They are rounded now.")
    machine.call("memory", on=True)
    machine.call("import", source="claude-code")
    (memory,) = machine.call("list_memories")["memories"]
    machine.time = memory["updated"]
    machine.call("config", key="summaries", value="on")

    machine.call("memory", exclude=str(sandbox.project))
    with pytest.raises(Conflict, match="excluded folder"):
        machine.call("summarize", id=memory["id"])
    summaries.summarize_next_chat(machine.app, lambda: False)
    machine.call("infer_persona", with_model=True)
    assert model.requests == []

    machine.call("memory", include=str(sandbox.project))
    with suppress(IdeamineError):  # The mock's answer is no summary.
        summaries.summarize_next_chat(machine.app, lambda: False)
    assert model.requests != []


def test_a_link_gives_no_tool_a_memory_of_an_excluded_project(sandbox, machine):
    hidden = machine.call("save", title="Quokka invoices", summary="Rounded them.")["memory"]
    machine.folder = str(write_notes(sandbox.user / "other", {"README.md": "x"}))
    linking = machine.call("save", title="Receipts", summary="Printed.", links=[hidden["id"]])
    id = linking["memory"]["id"]

    def given():
        return [
            "Quokka" in tool(machine, name, id=id) for name in ("memory_browse", "memory_resume")
        ]

    assert given() == [True, True]
    machine.call("memory", exclude=str(sandbox.project))
    assert given() == [False, False]
    assert "Quokka" in machine.call("show_memory", id=id)["message"]


def test_a_plan_moves_no_note_out_of_a_folder_that_was_excluded_since(machine, write):
    write({"Inbox/Rye.md": "[[Oat]] [[Spelt]]", "food/Oat.md": "[[Spelt]]", "food/Spelt.md": "x"})
    assert machine.call("reorganize", offline=True)["plan"]["moves"]
    machine.call("memory", exclude="Inbox")
    with pytest.raises(Conflict, match="would leave an excluded folder"):
        machine.call("apply_reorganization")


@pytest.mark.parametrize(("shared", "cause"), [("food", "would enter"), ("Inbox", "would leave")])
def test_a_plan_changes_no_share(machine, write, shared, cause):
    write({"Inbox/Rye.md": "[[Oat]] [[Spelt]]", "food/Oat.md": "[[Spelt]]", "food/Spelt.md": "x"})
    machine.call("vault", share=[shared])
    plan = machine.call("reorganize", offline=True)["plan"]
    assert (plan["moves"], cause in plan["refused"][0][1]) == ([], True)
