"""Claude Code's transcripts, and those of Cowork, which runs it."""

import re
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from ideamine.base.clock import read_time
from ideamine.base.text import parse_json
from ideamine.chats.chat import Chat, Edited, Event, Listed, Ran, Recapped, Said, Sign
from ideamine.integrations.claude_config import ClaudeConfig
from ideamine.interop.transcripts import claude_dialogs, claude_forks
from ideamine.interop.transcripts.files import (
    MISSHAPEN,
    OnProgress,
    files_in,
    json_lines,
    with_progress,
)

SOURCE = "claude-code"

_OF_OTHERS = ("isMeta", "isApiErrorMessage", "parent_tool_use_id", "isReplay", "isSynthetic")
# The best first.
_TITLES = {"custom-title": "customTitle", "ai-title": "aiTitle", "summary": "summary"}
_NAMED_AFTER_ITS_PARENT = re.compile(r" \((?:Branch|Fork)(?: \d+)?\)$")
_NO_BRANCH = ("", "HEAD")
_CLOSED = ("completed", "deleted", "cancelled")
_BULKY = ("content", "old_string", "new_string", "edits", "new_source", "prompt")
_EDITORS = {"Edit", "MultiEdit", "Write", "NotebookEdit"}
_NEVER_RAN = re.compile(
    r"The user doesn't want|Permission |\[Request interrupted|<tool_use_error>|.*requires approval"
)


def usual_place() -> Path:
    return ClaudeConfig.locate().settings_path.with_name("projects")


def chats(
    path: Path, on_progress: OnProgress, is_known: Callable[[str], bool] | None = None
) -> Iterator[Chat]:
    """A branch lacks what it has copied from one of these chats, or from one that `is_known`."""
    files = [file for file in files_in(path, "**/*.jsonl") if not _is_of_a_subagent(file)]
    names = {file.stem for file in files}

    def is_kept(session: str) -> bool:
        return session in names or bool(is_known and is_known(session))

    return (transcript(file, is_kept=is_kept) for file in with_progress(files, on_progress))


def transcript(file: Path, start: int = 0, *, is_kept: Callable[[str], bool] | None = None) -> Chat:
    """From the byte `start` on. What it has copied from a chat that `is_kept` is left out."""
    chat = Chat(SOURCE, file.stem)
    copied = claude_forks.inherited(file, is_kept) if is_kept else set()
    own = json_lines(file, chat, _Reader(chat, copied).read, start)
    chat.events = chain(own, () if start else _edits_of_subagents(file))
    return chat


def subagents_of(file: Path) -> list[Path]:
    return list(file.with_suffix("").glob("subagents/**/*.jsonl"))


def _edits_of_subagents(file: Path) -> Iterator[Edited]:
    for each in subagents_of(file):
        reader = _Reader(chat := Chat(SOURCE, each.stem), set(), is_of_a_subagent=True)
        edits = (e for e in json_lines(each, chat, reader.read) if isinstance(e, Edited))
        yield from (Edited(edit.path, is_delegated=True) for edit in edits)


def cowork_chats(path: Path, on_progress: OnProgress) -> Iterator[Chat]:
    # The app's folder is mostly caches, and its Code tab writes transcripts as Claude Code does.
    folders = ["local-agent-mode-sessions"] if path.name == "Claude" else ["*"]
    for file in with_progress(
        files_in(path, "local_*.json", *(f"{each}/**/local_*.json" for each in folders)),
        on_progress,
    ):
        try:
            yield _cowork_chat(file, parse_json(file.read_bytes()))
        except MISSHAPEN:
            yield Chat("cowork", file.stem, unreadable=1)


def _cowork_chat(file: Path, session: Any) -> Chat:
    opening, started = str(session.get("initialMessage") or ""), read_time(session.get("createdAt"))
    chat = Chat(
        "cowork",
        str(session.get("cliSessionId") or session["sessionId"]),
        list(claude_dialogs.prompt(opening, started)),
        title=session.get("title") and str(session["title"]),
        folder=next(
            map(str, filter(None, [*session.get("userSelectedFolders", ()), session.get("cwd")])),
            None,
        ),
        started=started,
        ended=read_time(session.get("lastActivityAt")),
        is_automated=opening.startswith("<scheduled-task") or bool(session.get("scheduledTaskId")),
    )
    beside = file.with_suffix("")
    own = (each for each in beside.glob(".claude/projects/*/*.jsonl") if each.stem == chat.id)
    if log := next((each for each in (*own, beside / "audit.jsonl") if each.is_file()), None):
        chat.events = json_lines(log, chat, _Reader(Chat("cowork", chat.id), set()).read)
    return chat


def _is_of_a_subagent(file: Path) -> bool:
    return (
        "subagents" in file.parts[-4:]
        or file.name.startswith("agent-")
        or file.name == "history.jsonl"
    )


class _Reader:
    def __init__(self, chat: Chat, copied: set[str], *, is_of_a_subagent: bool = False) -> None:
        self._of_others = _OF_OTHERS if is_of_a_subagent else (*_OF_OTHERS, "isSidechain")
        self._chat, self._first_id = chat, chat.id
        self._titles: dict[str, str] = {}
        self._titles_by_leaf: dict[str, str] = {}
        self._copied, self._seen = copied, set[str]()
        self._answered: set[str] = set()
        self._calls: dict[str, tuple[str, Any]] = {}
        self._tasks = _Tasks()
        self._queue = _Queue()

    def read(self, record: Any) -> Iterator[Event]:
        kind, uuid = record["type"], record.get("uuid")
        if uuid in self._seen or uuid in self._copied:
            return
        if uuid:
            self._seen.add(uuid)
        self._note_title(record)
        if any(map(record.get, self._of_others)):
            return
        at = read_time(record.get("timestamp") or record.get("_audit_timestamp"))
        if kind in ("user", "assistant", "attachment"):
            self._note_place(record)
        match kind:
            case "assistant":
                yield from self._answer(_blocks(record["message"]["content"]), at)
            case "user" if record.get("isCompactSummary"):
                yield Recapped(_text(_blocks(record["message"]["content"])))
            case "user":
                yield from self._from_the_user(record, _blocks(record["message"]["content"]), at)
            case "attachment" if (queued := record["attachment"])["type"] == "queued_command":
                if self._queue.is_news(text := _text(_blocks(queued["prompt"]))):
                    yield from _prompt(queued, text, at)
            case "queue-operation":
                yield from claude_dialogs.prompt(self._queue.taken_mid_turn(record), at)
            case "system" if record.get("subtype") == "local_command":
                yield from claude_dialogs.prompt(record["content"], at)
            case "pr-link":
                self._chat.pull_request = str(record["prUrl"])

    def _note_title(self, record: Any) -> None:
        """A `summary` may be of another chat, so it counts only if the record it names is here."""
        if (kind := record["type"]) == "summary":
            self._titles_by_leaf[leaf := record["leafUuid"]] = str(record["summary"])
        else:
            leaf = record.get("uuid")
        if leaf in self._titles_by_leaf and leaf in self._seen:
            self._titles["summary"] = self._titles_by_leaf[leaf]
        elif kind in ("custom-title", "ai-title") and record.get("sessionId") in (
            None,
            self._chat.id,
            self._first_id,
        ):
            title = str(record[_TITLES[kind]])
            if self._copied and _NAMED_AFTER_ITS_PARENT.search(title):
                return
            self._titles[kind] = title
        else:
            return
        self._chat.title = next(self._titles[each] for each in _TITLES if each in self._titles)

    def _note_place(self, record: Any) -> None:
        chat, branch = self._chat, record.get("gitBranch")
        chat.id = str(record.get("sessionId") or chat.id)
        chat.is_headless = str(record.get("entrypoint")).startswith("sdk")
        if folder := record.get("cwd"):
            if not chat.folder and branch is not None:
                chat.started_in_a_repository = branch not in _NO_BRANCH
            chat.folder, chat.last_folder = chat.folder or str(folder), str(folder)
        if branch and branch not in _NO_BRANCH:
            chat.branch = str(branch)

    def _answer(self, blocks: list[Any], at: str | None) -> Iterator[Event]:
        yield Said("assistant", _text(blocks), at)
        for call in (block for block in blocks if block["type"] == "tool_use"):
            name, given = call["name"], call["input"]
            if name == "ExitPlanMode":
                yield Said("assistant", str(given.get("plan") or ""), at, "plan")
            yield Sign("tool called")
            self._calls[call["id"]] = name, {k: v for k, v in given.items() if k not in _BULKY}

    def _from_the_user(self, record: Any, blocks: list[Any], at: str | None) -> Iterator[Event]:
        results = [block for block in blocks if block["type"] == "tool_result"]
        for result in results:
            yield from self._result(result, record.get("toolUseResult"), at)
        said = list(_prompt(record, _text(blocks), at))
        if said and not results and (parent := record.get("parentUuid")):
            if parent in self._answered:  # The user has gone back, and asks anew from there.
                yield Sign("turned down")
            self._answered.add(parent)
        yield from said

    def _result(self, result: Any, data: Any, at: str | None) -> Iterator[Event]:
        name, given = self._calls.pop(result["tool_use_id"], ("", {}))
        output, has_failed = _text(_blocks(result.get("content") or "")), result.get("is_error")
        if has_failed and _NEVER_RAN.match(output):
            if output.startswith("The user doesn't want") and name != "AskUserQuestion":
                yield Sign("turned down")
            yield from claude_dialogs.refusal(output, at)
        elif name in ("Bash", "PowerShell"):
            yield Ran(str(given["command"]), bool(has_failed), output, at)
        elif has_failed:
            return
        elif name in _EDITORS:
            yield Edited(str(given.get("file_path") or given["notebook_path"]))
        elif name == "AskUserQuestion":
            questions = [str(each["question"]) for each in given.get("questions", ())]
            yield from claude_dialogs.answers(questions, output, data, at)
        elif name == "ExitPlanMode":
            plan = claude_dialogs.accepted_plan(output, data).strip()
            if plan != str(given.get("plan") or "").strip():
                yield Said("assistant", plan, at, "plan")
            yield Sign("plan accepted")
        elif name in ("TodoWrite", "TaskCreate", "TaskUpdate"):
            yield Listed(self._tasks.after(name, given, output))


class _Tasks:
    def __init__(self) -> None:
        self._subjects: dict[str, str] = {}
        self._closed: set[str] = set()

    def after(self, tool: str, given: Any, output: str) -> tuple[str, ...]:
        """Those that are unfinished."""
        if tool == "TodoWrite":
            return tuple(str(t["content"]) for t in given["todos"] if t["status"] not in _CLOSED)
        if tool == "TaskCreate":
            number = (
                found[1] if (found := re.search(r"#(\w+)", output)) else len(self._subjects) + 1
            )
        else:
            number = given["taskId"]
        if subject := given.get("subject"):
            self._subjects[str(number)] = str(subject)
        if given.get("status") in _CLOSED:
            self._closed.add(str(number))
        elif tool == "TaskCreate" or "status" in given:
            self._closed.discard(str(number))
        return tuple(text for each, text in self._subjects.items() if each not in self._closed)


class _Queue:
    """What is typed while Claude works. Older versions leave no other record of it."""

    def __init__(self) -> None:
        self._waiting: list[str] = []
        self._given: list[str] = []

    def taken_mid_turn(self, record: Any) -> str:
        """What is dequeued becomes an ordinary prompt, and what is popped was taken back."""
        text, operation = _text(_blocks(record.get("content") or "")), record["operation"]
        if operation == "enqueue":
            self._waiting.append(text)
        elif operation == "popAll":
            self._waiting.clear()
        elif self._waiting:
            text = self._waiting.pop(self._waiting.index(text) if text in self._waiting else 0)
            if operation == "remove" and not text.startswith("/") and self.is_news(text):
                return text
        return ""

    def is_news(self, text: str) -> bool:
        """Newer versions record it twice, in either order."""
        if text in self._given:
            self._given.remove(text)
            return False
        self._given.append(text)
        return True


def _prompt(record: Any, text: str, at: str | None) -> Iterator[Said]:
    if (record.get("origin") or {}).get("kind", "human") == "human":
        yield from claude_dialogs.prompt(text, at)


def _blocks(content: Any) -> list[Any]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else list(content)


def _text(blocks: list[Any]) -> str:
    return "\n".join(block["text"] for block in blocks if block["type"] == "text")
