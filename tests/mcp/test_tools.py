"""The MCP server through the SDK's own client, over stdio and over HTTP."""

import asyncio
import json
import subprocess

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from ideamine.app.dispatch import every_operation
from ideamine.mcp import council
from ideamine.mcp.tool import Relay
from ideamine.mcp.tools import TOOLS, list_tools
from tests.support.judge import use_api, verdict
from tests.support.sandbox import IDEAMINE, wait_until

ANY_SCRIPT = "抹茶 идея café 🍨"


def over_stdio(sandbox, *options):
    env = sandbox.env | {"CLAUDE_PROJECT_DIR": str(sandbox.project)}
    program, *words = sandbox.command()
    return StdioServerParameters(command=program, args=[*words, "mcp", *options], env=env)


def over_http(sandbox):
    url, token = sandbox.serve().url, sandbox.json("token")["token"]
    http = httpx2.AsyncClient(
        headers={"Authorization": f"Bearer {token}"}, trust_env=False, timeout=60
    )
    return streamable_http_client(f"{url}/mcp", http_client=http)


def converse(transport, calls):
    async def run():
        async with Client(transport) as client:
            results = [await client.call_tool(name, arguments) for name, arguments, _ in calls]
            return await client.list_tools(), results

    tools, results = asyncio.run(run())
    for (name, arguments, expected), result in zip(calls, results, strict=True):
        (block,) = result.content
        assert expected in block.text, (name, arguments, block.text)
        assert result.is_error is expected.startswith("Error: ")
    return tools


@pytest.mark.real_starts
@pytest.mark.parametrize("transport", [over_stdio, over_http])
def test_every_tool_with_the_node_plugins_arguments(sandbox, model, transport):
    use_api(sandbox, model)
    sandbox.add_samples()
    project = str(sandbox.project)
    tools = converse(
        transport(sandbox),
        [
            (
                "idea_add",
                {"text": f"- {ANY_SCRIPT}\n- two", "tags": ["x"], "project": project},
                "#18, #19",
            ),
            ("idea_list", {}, "INBOX (untriaged)\n  #19"),
            ("idea_list", {"id": "#18"}, ANY_SCRIPT),
            ("idea_list", {"filter": "done", "full": True, "limit": 1}, "leap days included"),
            ("idea_list", {"query": "frost", "semantic": True}, "#10"),
            ("idea_triage", {"limit": 1}, '{"ideas":[{"id":12,'),
            ("idea_triage", {"verdicts": [verdict(14), verdict(99)], "by": "opus"}, "No idea #99"),
            ("idea_list", {"id": 14}, "by opus"),
            ("idea_triage", {"headless": True, "limit": 2}, "Triaged 2 ideas"),
            (
                "idea_next",
                {"id": 18, "triage": True},
                f"model: haiku\nproject dir: {project} (exists)",
            ),
            (
                "idea_next",
                {"id": 5},
                "model: opus\nproject dir: /projects/garden-planner (missing)",
            ),
            ("idea_next", {}, "DO (best first)"),
            ("idea_update", {"id": 18, "status": "finished", "note": "n", "title": None}, "→ done"),
            ("idea_remove", {"ids": [19, 99]}, "Error: No idea #99."),
            ("idea_remove", {"ids": ["19"]}, "text\n  two"),
            ("idea_update", {"id": 18, "status": 5}, "Error: status should be text"),
            ("idea_add", {}, "Error: text is required"),
            ("council", {"action": "resume"}, "Error: run is required"),
            (
                "idea_add",
                {"text": "x", "colour": "red"},
                "Error: idea_add has no argument 'colour'",
            ),
            ("idea_dance", {}, "Error: There is no tool"),
        ],
    )
    assert len(tools.tools) == len(list_tools()["tools"])
    # Every chat pays for this list.
    assert len(tools.tools) <= 24
    assert len(tools.model_dump_json(exclude_none=True)) < 14_000


def test_a_tool_that_passes_its_arguments_on_has_only_arguments_of_its_operation():
    relays = [(t.run, t.properties.keys()) for t in TOOLS.values() if isinstance(t.run, Relay)]
    assert relays
    about_earlier_runs = {"run", "document", "action"}
    relays.append((council.start_run, TOOLS["council"].properties.keys() - about_earlier_runs))
    operations = every_operation()
    for relay, properties in relays:
        name = relay.operation.__name__
        assert {*properties, *relay.defaults} <= set(operations[name].arguments.model_fields), name


def test_when_no_model_can_be_called_the_chat_is_asked_to_triage(sandbox):
    sandbox.env["IDEAMINE_CLAUDE_BIN"] = str(sandbox.root / "missing")
    sandbox.run("add", "dark mode")
    asked = "So triage these yourself."
    converse(
        over_stdio(sandbox),
        [
            ("idea_triage", {"headless": True}, asked),
            ("idea_next", {"triage": True}, asked),
            ("idea_triage", {"verdicts": [verdict(1)]}, "Triaged 1 idea"),
            ("idea_next", {"triage": True}, "recommended model: haiku"),
        ],
    )


def test_an_estimate_of_an_earlier_run_calls_no_model(sandbox, model):
    use_api(sandbox, model)
    sandbox.run("add", "Warn gardeners before a frost")
    run = {"run": sandbox.json("council", "1", "--offline")["run"]}
    converse(
        over_stdio(sandbox),
        [
            ("council", run | {"action": "again"}, "Offline worksheet"),
            ("council", run | {"action": "again", "offline": False, "estimate": True}, "5 model"),
            ("council", run | {"action": "resume", "estimate": True}, "Error: A run resumes"),
        ],
    )
    assert model.requests == []


def test_a_capture_that_the_hook_has_made_is_not_repeated(sandbox):
    sandbox.run("hook", stdin=sandbox.payload("/idea dark mode"))
    converse(over_stdio(sandbox), [("idea_add", {"text": "dark mode"}, "Saved #1")])
    assert len(sandbox.ideas()) == 1


@pytest.mark.parametrize("transport", [over_stdio, over_http])
def test_the_slash_commands_are_prompts(sandbox, transport):
    async def run():
        async with Client(transport(sandbox)) as client:
            names = [prompt.name for prompt in (await client.list_prompts()).prompts]
            return names, [await client.get_prompt(name, {"text": "#12"}) for name in names]

    names, prompts = asyncio.run(run())
    texts = {name: p.messages[0].content.text for name, p in zip(names, prompts, strict=True)}
    assert {"idea", "ideas", "ideas-go", "ideas-all", "ideas-sort", "ideas-watch"} <= texts.keys()
    assert all(texts.values())
    assert "if any: #12" in texts["ideas-go"]


def test_over_http_it_needs_the_token(server):
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    assert server.http.post("/mcp", json=request).status_code == 401
    assert server.http.get("/mcp").status_code == 405


def lines(*requests):
    client = {"capabilities": {}, "clientInfo": {"name": "tests", "version": "1"}}
    messages = [
        {"id": 0, "method": "initialize", "params": {"protocolVersion": "2024-11-05", **client}},
        {"method": "notifications/initialized"},
        *(
            {"id": n, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
            for n, (name, arguments) in enumerate(requests, 1)
        ),
    ]
    return "".join(json.dumps({"jsonrpc": "2.0", **m}, ensure_ascii=False) + "\n" for m in messages)


def test_in_the_c_locale_it_answers_every_request_before_it_exits(sandbox):
    plain = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    plain |= {"HOME": str(sandbox.root), "IDEAMINE_HOME": str(sandbox.root / "ideas")}
    stdin = lines(("idea_add", {"text": ANY_SCRIPT}), ("idea_list", {"id": 99}))

    output = sandbox.run("mcp", "--plugin", stdin=stdin, env=plain, cwd=sandbox.root).stdout

    replies = {reply["id"]: reply["result"] for reply in map(json.loads, output.splitlines())}
    assert "prompts" not in replies[0]["capabilities"]
    assert ANY_SCRIPT in replies[1]["content"][0]["text"]
    assert replies[2]["isError"]


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["stdin closes", "terminated"])
def test_its_model_call_ends_with_it(sandbox, claude, model, ending):
    sandbox.run("add", "dark mode")
    model.respond = model.hang
    process = sandbox.start([IDEAMINE, "mcp"], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
    process.stdin.write(lines(("idea_triage", {"headless": True})).encode())
    process.stdin.flush()
    wait_until(lambda: model.requests, "the call")

    process.stdin.close() if ending == "stdin closes" else process.terminate()

    assert process.wait(60) == 0
    wait_until(lambda: not sandbox.processes(), "every child to end")


def test_the_vault_has_its_tools_within_the_budget(sandbox):
    listed = list_tools()["tools"]
    assert len(listed) <= 24
    assert len(json.dumps(listed)) <= 14_000
    converse(
        over_stdio(sandbox),
        [
            (
                "note_write",
                {"text": "Zebras graze. See [[Savanna]]", "title": "Zebra"},
                "Inbox/Zebra.md",
            ),
            ("note_write", {"text": "Grass. " * 4_000, "title": "Savanna"}, "Inbox/Savanna.md"),
            ("note_write", {"text": "Saw one", "journal": True}, "Saved Journal/"),
            ("recall", {"query": "grazing", "k": 1}, "Zebras graze."),
            ("note_read", {"note": "savanna"}, "[Part 1 of 2]"),
            (
                "note_graph",
                {"action": "path", "note": "zebra", "to": "grass"},
                "references Inbox/Sav",
            ),
            ("note_graph", {"action": "affected", "note": "savanna"}, "may affect 1 note"),
            ("note_graph", {"action": "explain"}, "Error: note is required"),
        ],
    )


def test_a_client_holds_the_idea_that_it_starts_on_until_it_leaves(sandbox):
    sandbox.run("add", "dark mode")
    start = {"id": 1, "status": "doing"}

    async def run():
        async with Client(over_stdio(sandbox)) as first, Client(over_stdio(sandbox)) as second:
            return [await each.call_tool("idea_update", start) for each in (first, second, first)]

    results = asyncio.run(run())
    assert [result.is_error for result in results] == [False, True, False]
    assert "#1 is taken: a chat" in results[1].content[0].text
    wait_until(lambda: "claimed_by" not in sandbox.ideas()[1], "the claim to be dropped")
    assert sandbox.ideas()[1]["lane"] == "doing"
