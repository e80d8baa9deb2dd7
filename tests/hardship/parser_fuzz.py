"""Gives each parser text that is pieced together at random, and files that are harmed at random."""

import json
import random
import shutil
import traceback
from contextlib import contextmanager, suppress
from datetime import date
from functools import partial

from ideamine.app import dispatch
from ideamine.base import dates, secrets
from ideamine.base.caller import Caller, new_id
from ideamine.base.errors import IdeamineError
from ideamine.base.inert_markdown import inert
from ideamine.base.setting_table import SETTINGS
from ideamine.chats.chat import strip_injected_text
from ideamine.chats.open_ends import find_deferrals
from ideamine.claude_code import events, hook_script, slash
from ideamine.council import citing, results
from ideamine.council.research.sources import Research, Source
from ideamine.ideas import drafts, whole_files
from ideamine.mcp import over_http
from ideamine.memory import comparing, project_note, reminders
from ideamine.memory.rule_detection import rules_in
from ideamine.notes import reader
from ideamine.notes.parsing import parse
from tests.hardship.api_fuzz import NUMBERS, STRAYS, TEXTS
from tests.support.council import BRIEF
from tests.support.judge import use_environment
from tests.support.other_tools import WRITERS, put
from tests.support.transcripts import SAMPLES

NOW = "2026-10-01T09:00:00.000Z"
PIECES = [
    *("- ", "1. ", "- [ ] ", "> ", "# ", "\n", "\r\n", "\t", "---\n", "```\n", "    ", " — ", ": "),
    *"""[[ ]] ![[ [ ]( ) | ^ ` * ** # #tag < </ > \\ " ' , ; % $ & [S1] [S0] ? . : + - @ http://
    date: tags: aliases: title: !!python {{ *a &a 2026-02-30 0000-01-01 9999-12-31 0 1 31 99 ² ٣
    1e999 1,200 99999999999999999999 in at on last next since before when May friday days weeks
    years ago 25:61 pm am noon tomorrow always never don't use not instead of later let's for out
    scope yes no paid ctrl shift f99 password= Bearer sk-ant- -----BEGIN İ ß ǅ 抹茶 😀
    due: --top --due \u202e \u0301 \ufeff \0""".split(),
]
_RESEARCH = Research("", NOW, [Source(url="http://", title="", text="always yes")])


def _setting_values(text):
    for setting in SETTINGS.values():
        with suppress(ValueError):
            setting.parse(text.strip() or "x")


def _project_note(text):
    items = project_note.items(note := f"## Gotchas\n{text}")
    return project_note.update_note(note, [(item, "abcdef12") for item in items], [])


OF_TEXT = {
    "ideas": lambda text: [
        whole_files.may_be_a_backlog(text),
        *(draft.title for draft in drafts.parse(text, date.today())),
    ],
    "slash": lambda text: [
        slash.parse_command(f"ideas-{name}", text) for name in ("snooze", "remind", "done", "edit")
    ],
    "prompts": lambda text: (
        strip_injected_text(text),
        hook_script.slash_command(text),
        rules_in(text),
        [*find_deferrals(text)],
    ),
    "claims": comparing.Claim.parse,
    "reminders": lambda text: reminders.parse_reminder(text, None, id="", now=NOW),
    "periods": lambda text: dates.find_period(text, date(2026, 10, 1)),
    "notes": lambda text: [parse("a.md", each) for each in (text, f"---\n{text}\n---\nx")],
    "reader": lambda text: reader.to_tree(text, lambda target: None),
    "project notes": _project_note,
    "inert": inert,
    "secrets": secrets.masked,
    "results": lambda text: results.read(text, "paid", is_a_share=False, keep=(), leave_out=()),
    "citations": lambda text: citing.check_against_sources(text, _RESEARCH),
    "settings": _setting_values,
}


def fuzz_text(name, rounds):
    """Gives the inputs that raised anything but a refusal."""
    chance, faults = random.Random(name), []
    for _ in range(rounds):
        text = chance.choice(["", " "]).join(chance.choices(PIECES, k=chance.randint(1, 9)))
        with _noting(faults, text):
            OF_TEXT[name](text)
    return faults


@contextmanager
def _noting(faults, given):
    try:
        yield
    except IdeamineError:
        pass
    except Exception:
        faults.append(f"{given!r:.200} {traceback.format_exc(limit=-2)}")


def _samples(name, operation, argument, inside="", **more):
    def prepare(machine, folder):
        copy = shutil.copytree if (SAMPLES / name).is_dir() else shutil.copy
        copy(SAMPLES / name, folder / name)
        return partial(machine.call, operation, **{argument: str(folder / name / inside)}, **more)

    return prepare


def _written(write, machine, folder):
    path = write(folder)
    return partial(
        machine.call, "import", source=WRITERS[write], path=path and str(path), reimport=True
    )


def _ideaclyst(machine, folder):
    run = {"id": new_id(), **BRIEF, "createdAt": NOW, "outputs": {"mvpBacklog": "- one"}}
    put(folder / "runs" / "a" / "run.json", run)
    put(
        folder / "decisions" / "decisions.json",
        {"decisions": [{"id": new_id(), "type": "killed", "title": "x"}]},
    )
    return partial(machine.call, "import_ideaclyst", path=str(folder))


def _passport(machine, folder):
    machine.call("save", summary="Rates load", next_steps=["More"], tags=["a"])
    machine.call("remember", kind="rule", text="Always lint")
    machine.call("passport", path=str(file := folder / "passport.jsonl"))
    return partial(machine.call, "import", source="passport", path=str(file), reimport=True)


def _hook(machine, folder):
    common = {"session_id": "s", "cwd": str(folder), "transcript_path": str(folder / "t.jsonl")}
    kinds = ("UserPromptSubmit", "SessionStart", "SessionEnd", "PreToolUse")
    given = {
        "prompt": "what about the rates?",
        "tool_name": "Bash",
        "tool_input": {"command": "ls"},
    }
    file = put(folder / "events.jsonl", *(common | given | {"hook_event_name": k} for k in kinds))
    for key in ("memory", "warn_before_tools", "vault_guard", "prompt_log"):
        machine.home.settings.set(key, "on")
    call = partial(dispatch.call, machine.app)
    return lambda: [
        events.answer(e, new_id(), machine.home, call) for e in file.read_bytes().split(b"\n")
    ]


def _mcp(machine, folder):
    asked = {"name": "idea_add", "arguments": {"text": "x", "tags": ["a"]}}
    methods = ("initialize", "tools/call", "prompts/get")
    file = put(folder / "calls.jsonl", *({"id": 1, "method": m, "params": asked} for m in methods))

    def read():
        for line in file.read_bytes().split(b"\n"):
            with suppress(json.JSONDecodeError, UnicodeError):
                if isinstance(request := json.loads(line), dict):
                    over_http.reply_to(request, partial(dispatch.call, machine.app))

    return read


OF_FILES = {
    "ideas.json": _samples("ideas.json", "import_ideas", "path"),
    "claude-code": _samples(
        "claude-code", "import", "path", "projects", source="claude-code", reimport=True
    ),
    "mindmap": _samples(
        "mindmap", "import", "path", "passport.json", source="mindmap", reimport=True
    ),
    "mind": _samples("mind", "import", "path", "project/.mind", source="mind"),
    "threlmark": _samples("threlmark", "last_roadmap", "project", "projects/garden-planner"),
    **{write.__name__: partial(_written, write) for write in WRITERS},
    "ideaclyst": _ideaclyst,
    "passport": _passport,
    "hook": _hook,
    "mcp": _mcp,
}


def fuzz_files(sandbox, machine, name, rounds):
    chance, faults = random.Random(name), []
    (folder := sandbox.user / "given").mkdir()
    use_environment(sandbox, HOME=str(folder))  # Where the other tools' usual places are.
    read = OF_FILES[name](machine, folder)
    clean = {file: file.read_bytes() for file in sorted(folder.rglob("*")) if file.is_file()}
    read()  # The clean files have to be of use, or the rest proves nothing.
    for _ in range(rounds):
        file = chance.choice(list(clean))
        file.write_bytes(_harmed(clean[file], chance))
        with _noting(faults, file.name):
            read()
            for view in ("export", "list_memories", "reminders", "list_runs"):
                dispatch.call(machine.app, view, {}, Caller())
        file.write_bytes(clean[file])
    return faults


def _harmed(content, chance):
    for records in ([content], content.splitlines()) if chance.random() < 0.8 else ():
        with suppress(ValueError):
            values = [_replaced(json.loads(each), chance) for each in records]
            return "\n".join(map(json.dumps, values)).encode()
    at = chance.randrange(len(content) + 1)
    piece = chance.choice([b"\xff", b"\0", chance.choice(PIECES).encode(), chance.randbytes(4)])
    return content[:at] + piece + chance.choice([b"", content[at:], content[at + len(piece) :]])


def _replaced(value, chance):
    """With one part, at any depth, missing or of another kind."""
    if not (value and isinstance(value, dict | list)) or chance.random() < 0.08:
        return chance.choice(chance.choice([STRAYS, NUMBERS, TEXTS]))
    key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if chance.random() < 0.1:
        del value[key]
    else:
        value[key] = _replaced(value[key], chance)
    return value
