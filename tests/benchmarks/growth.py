"""Whether the time to read a chat grows with its text, and no faster, whatever that text is."""

import json
import string
import time
from contextlib import closing

from ideamine.app import indexing
from tests.benchmarks.hardship import own_account
from tests.benchmarks.harness import report
from tests.support.machine import Machine
from tests.support.transcripts import Recording

SMALL, LARGE = 90_000, 900_000
# Ten times the text takes a hundred times as long if the growth is quadratic.
MOST_GROWTH, MOST_SECONDS, NOISE_SECONDS = 20, 1.0, 0.02
UNITS = [
    *string.punctuation,
    *("\n", "\r\n", " ", "\t", " \n", "\n\n-", "a", "y", "A", "1", "é", "語", "\u0301\u0316"),
    *("a ", "a\n", "a.", "a/", "a-", "aA", ". ", "1.", "- a\n", "# a\n", "**a", "[a](", "```\n"),
    *("<a-b>", "<!--", "<<a", "“", "https://", "【1†", "\ue200", '"a"="', '" notes: '),
    *("also ", "prefer ", "we use ", "always ", "please ", "next: ", "git ", "-m '"),
    *("<command-name>", "<pasted_content id=", "## Approved Plan ", ". You can now continue"),
    *('" selected preview:', "Pending Tasks:\n", "cd a;", "Next steps:\n", "I was wrong. "),
]  # fmt: skip
ASKED, ANSWERED = "Why is the export of the orders so slow?", "It reads each order twice."


def _import(machine, source, path):
    machine.call("import", source=source, path=str(path), reimport=True)


def _claude_code(record):
    def read(machine, folder, text):
        chat = Recording(folder, machine.folder).exchange(ASKED, ANSWERED)
        record(chat, text)
        return lambda: _import(machine, "claude-code", chat.path)

    return read


def _commands(chat, text):
    chat.tool("Bash", {"command": f"make {text}"}, text, is_error=True)
    chat.run(f"git commit {text}", f"[main 1234567] Fix\n {text}")
    chat.run(f"git commit -m 'Fix\n{text[:4_000]}x'", text)
    chat.run(f"gh pr create {text}", text)
    chat.run(f"gh pr create {text}", "https://example.org/pull/1")
    chat.run(f"{text} git commit -m 'Fix'")


def _dialogs(chat, text):
    chat.tool("AskUserQuestion", {"questions": [{"question": "Q"}]}, f'"Q"="{text}')
    chat.tool("AskUserQuestion", {}, text)
    chat.tool("ExitPlanMode", {"plan": text}, text)
    chat.user(f"<command-name>{text}").refuse(text).refuse(f"The user wants to clarify\n{text}")


def _the_rest(chat, text):
    chat.user(
        f"Primary Request and Intent:\nx{text}x\nPending Tasks:\n{text}", isCompactSummary=True
    )
    chat.tool("TodoWrite", {"todos": [{"content": text, "status": "pending"}]})
    chat.tool("Edit", {"file_path": text}).add("custom-title", customTitle=text)


def _codex(machine, folder, text):
    said = [("user", ASKED + text), ("assistant", text)]
    items = [{"type": "message", "role": role, "content": [{"text": t}]} for role, t in said]
    (path := folder / "rollout-1.jsonl").write_text("".join(f"{json.dumps(i)}\n" for i in items))
    return lambda: _import(machine, "codex", path)


def _chatgpt(machine, folder, text):
    nodes = {
        role: {"message": {"author": {"role": role}, "content": {"parts": [ASKED + text]}}}
        for role in ("user", "assistant")
    }
    (path := folder / "conversations.json").write_text(json.dumps([{"id": "1", "mapping": nodes}]))
    return lambda: _import(machine, "chatgpt", path)


def _hooks(machine, folder, text):
    def run():
        caller = {"session": "live"}
        for prompt in (f"x{text}x", f"From now on, always use {text}x"):
            machine.call("log_prompt", prompt=prompt, caller=caller)
            machine.call("chat_prompted", prompt=prompt, caller=caller)
        machine.call("check_tool", input={"command": f"x{text}x"}, caller=caller)

    return run


def _embedding(machine, folder, text):
    _claude_code(lambda chat, text: chat.exchange(f"x{text}x", f"x{text}x"))(
        machine, folder, text
    )()
    return lambda: indexing.embed_all(
        machine.app, [machine.app.memories.searcher], lambda *progress: None
    )


# Each prepares its input, and gives what is timed.
READERS = {
    "a prompt": _claude_code(lambda chat, text: chat.exchange(f"x{text}x", ANSWERED)),
    "an answer": _claude_code(lambda chat, text: chat.exchange(ASKED, f"x{text}x")),
    "commands": _claude_code(_commands),
    "dialogs": _claude_code(_dialogs),
    "recaps, tasks and titles": _claude_code(_the_rest),
    "Codex": _codex,
    "ChatGPT": _chatgpt,
    "the hooks": _hooks,
    "embedding": _embedding,
}


def _seconds(reader, machine, folder, unit, size):
    run = reader(machine, folder, unit * (size // len(unit)))
    start = time.process_time()
    run()
    return time.process_time() - start


def measure():
    for name, reader in READERS.items():
        with own_account() as sandbox, closing(Machine(sandbox.home, sandbox.project)) as machine:
            machine.call("memory", on=True)
            machine.call("remember", kind="gotcha", text="The export reads each order twice")
            _seconds(reader, machine, sandbox.root, "warm up ", 100)
            small, large = (
                {unit: _seconds(reader, machine, sandbox.root, unit, size) for unit in UNITS}
                for size in (SMALL, LARGE)
            )
        growth = {unit: large[unit] / max(small[unit], NOISE_SECONDS) for unit in UNITS}
        slowest, steepest = max(UNITS, key=small.get), max(UNITS, key=growth.get)
        yield report(
            f"Reading 90 KB: {name}",
            f"{small[slowest]:.2f} s",
            f"{MOST_SECONDS} s, and {MOST_GROWTH} × for 900 KB",
            small[slowest] < MOST_SECONDS and growth[steepest] < MOST_GROWTH,
            f"slowest {slowest!r}; steepest {steepest!r}, {growth[steepest]:.0f} ×",
        )
