"""Takes the steps of tour.txt through the real commands, hook, MCP server and HTTP routes.

| A step | What a script may rely on |
|---|---|
| `ideamine ARGUMENTS` | It succeeds, and its JSON has these fields, of these types. |
| `/COMMAND`, `tool NAME ARGUMENTS` | It is answered, and names these ideas. |
| `GET PATH`, `POST PATH BODY` | The status, an error's code, and the fields. |
| `board` | Each idea's title, lane and tags by now. |

`-> memory.id` after a step keeps that value of its reply as `$memory`.
"""

import json
import re
import shlex
from contextlib import closing
from pathlib import Path
from string import Template

from tests.support.council import deliberating
from tests.support.git import start_repository
from tests.support.internet import Internet
from tests.support.judge import use_api
from tests.support.mock_model import MockModel
from tests.support.pictures import saved
from tests.support.transcripts import add_sample_history

_IS_FIELD_NAME = re.compile(r"[A-Za-z_]+").fullmatch


def steps():
    lines = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def take(sandbox, steps):
    """Gives each step with the facts of its reply."""
    with closing(MockModel()) as model, closing(Internet()) as internet:
        use_api(sandbox, model), internet.stand_in(sandbox)
        model.respond = deliberating
        sandbox.env["IDEAMINE_EMBED_MODEL"] = "off"
        (sandbox.project / "results.csv").write_text("joined\nyes\nno\nyes\nno\n")
        (sandbox.project / "TODO.md").write_text("- [ ] Offer gift wrapping\n")
        saved(sandbox.project), start_repository(sandbox), add_sample_history(sandbox)
        tour = _Tour(sandbox)
        return [[step, sorted(tour.facts_of(step))] for step in steps]


class _Tour:
    def __init__(self, sandbox):
        self._sandbox, self._kept = sandbox, {}
        self._http = sandbox.serve().http
        self._http.headers["Authorization"] = f"Bearer {sandbox.json('token')['token']}"

    def facts_of(self, step):
        line, _, keep = Template(step).safe_substitute(self._kept).partition(" -> ")
        match line.split(" ", 2):
            case ["ideamine", *_]:
                return self._command(shlex.split(line)[1:], keep)
            case ["tool", name, arguments]:
                return self._tool(name, json.loads(arguments))
            case ["GET" | "POST" as method, path, *body]:
                reply = self._http.request(method, path, json=json.loads(*body or ["null"]))
                data = reply.json()
                return {f"status {reply.status_code} {data.get('code', '')}".strip(), *fields(data)}
            case ["board"]:
                ideas = self._sandbox.ideas().values()
                return {"#{id} {title} in {lane}, {tags}".format_map(idea) for idea in ideas}
        answer = self._sandbox.prompt(line)
        return _of_words(answer) if answer else {"failed: it reached the model"}

    def _command(self, arguments, keep):
        done = self._sandbox.run(*arguments, "--json", check=False)
        if done.returncode:
            return {f"failed: {done.stderr}"}
        value = reply = json.loads(done.stdout)
        if keep:
            for key in (keys := keep.split(".")):
                value = value[int(key) if key.isdigit() else key]
            self._kept[keys[0]] = value
        return {"answered", *fields(reply)}

    def _tool(self, name, arguments):
        call = {"method": "tools/call", "params": {"name": name, "arguments": arguments}}
        accept = {"Accept": "application/json, text/event-stream"}
        reply = self._http.post("/mcp", json={"jsonrpc": "2.0", "id": 1, **call}, headers=accept)
        result = reply.json()["result"]
        (block,) = result["content"]
        return {f"failed: {block['text']}"} if result.get("isError") else _of_words(block["text"])


def _of_words(text):
    """The wording may improve."""
    return {"answered", *re.findall(r"#\d+\b", text)}


def fields(value, path=""):
    """Such as `.ideas[].id: number`. A null says nothing, and a key that is data counts as `*`."""
    if isinstance(value, dict):
        for key, each in value.items():
            yield from fields(each, f"{path}.{key if _IS_FIELD_NAME(key) else '*'}")
    elif isinstance(value, list):
        yield f"{path}: list"
        for each in value:
            yield from fields(each, f"{path}[]")
    elif value is not None:
        yield f"{path}: { {bool: 'boolean', str: 'text'}.get(type(value), 'number') }"
