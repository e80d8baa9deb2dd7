"""The user's own words, out of the wording that Claude Code puts around them."""

import re
from collections.abc import Iterator
from typing import Any

from ideamine.chats.chat import Said, typed

_NOT_BY_THE_USER = re.compile(
    r"<(?:command-|local-command-|bash-|teammate-)|Caveat: The|\[Request interrupted"
    r"|Operation stopped by hook|\w+ hook feedback:|This session is being continued from"
)
# An idea has its own record, which can be purged, and the other takes a token.
_KEPT_ELSEWHERE = re.compile(r"/(?:ideamine:)?(?:idea|jot|ideas-sync)$")
_BUILT_IN = """/model /effort /compact /rename /resume /config /mcp /plugin /add-dir /export /theme
    /permissions /output-style /branch /fast /color /cd""".split()
_REFUSAL = re.compile(
    r"(?:The user doesn't want|Permission (?:for|to))[^\n]*?the user said:\s*(.*)", re.DOTALL
)
_ADDED_TO_A_REFUSAL = re.compile(r"\n{1,9}Note: The user's next message may.*", re.DOTALL)
_WANTS_TO_TALK = re.compile(r"The user (?:wants to clarify|has indicated they have provided)")
_ANSWERED_BEFORE_TALKING = re.compile(r'^- "(.*)"\n\s+Answer: (.*)', re.MULTILINE)
_AFTER_THE_ANSWERS = re.compile(
    r"\. (?:You can now continue|Read the answers carefully)[^\"]{0,999}\Z"
)
_AFTER_AN_ANSWER = re.compile(
    r'"(?: selected preview:.*?)?(?: (?:user )?notes: (.*))?\Z', re.DOTALL
)
_EDITED_PLAN = re.compile(
    r"(?:## Approved Plan[^\n]{0,200}|The plan as the user edited it):\n+(.*)", re.S
)


def prompt(text: str, at: str | None) -> Iterator[Said]:
    text = typed(text)
    if text.startswith(("<command-name>", "<command-message>")):
        name, words = "/" + _tagged(text, "command-name").lstrip("/"), _tagged(text, "command-args")
        # A skill comes with its message first, and is a request even with no words.
        is_a_skill = text.startswith("<command-message>") or name not in _BUILT_IN
        if (words or text.startswith("<command-message>")) and not _KEPT_ELSEWHERE.match(name):
            yield Said(
                "user", f"{name} {words}".strip(), at, "command" if is_a_skill else "setting"
            )
    elif text and not _NOT_BY_THE_USER.match(text):
        yield Said("user", text, at)


def _tagged(text: str, tag: str) -> str:
    """Give what stands between the tag and its closing tag."""
    content, closing, _ = text.partition(f"<{tag}>")[2].partition(f"</{tag}>")
    return content.strip() if closing else ""


def refusal(result: str, at: str | None) -> Iterator[Said]:
    if not (found := _REFUSAL.match(result)):
        return
    if not _WANTS_TO_TALK.match(found[1]):
        yield Said("user", typed(_ADDED_TO_A_REFUSAL.sub("", found[1])), at, "refusal")
        return
    for question, answer in _ANSWERED_BEFORE_TALKING.findall(found[1]):
        yield from (Said("assistant", question, at), Said("user", answer, at, "choice"))


def answers(questions: list[str], result: str, data: Any, at: str | None) -> Iterator[Said]:
    """`data` is the result's structured form, which older transcripts lack."""
    if isinstance(data, dict) and data.get("answers"):
        notes = data.get("annotations") or {}
        given = {q: [str(a), (notes.get(q) or {}).get("notes")] for q, a in data["answers"].items()}
        given[""] = [data.get("response")]
    else:
        given = dict(_answers_in(questions, _AFTER_THE_ANSWERS.sub("", result.strip())))
    for question, parts in given.items():
        if words := " — ".join(filter(None, parts)):
            yield from (Said("assistant", question, at), Said("user", words, at, "choice"))


def _answers_in(questions: list[str], result: str) -> Iterator[tuple[str, list[Any]]]:
    """An answer may hold quotation marks, so each ends only where the next question starts."""
    asked = "|".join(map(re.escape, questions)) or '[^"]+'
    _, *parts = re.split(rf'(?:, )?"({asked})"="', result)
    for question, rest in zip(parts[::2], parts[1::2], strict=True):
        end = _AFTER_AN_ANSWER.search(rest)
        yield question, [rest[: end.start()], end[1]] if end else [rest]


def accepted_plan(result: str, data: Any) -> str:
    """As it stood when it was accepted, if the result has it. The user may have edited it."""
    if isinstance(data, dict) and data.get("plan"):
        return str(data["plan"])
    return found[1] if (found := _EDITED_PLAN.search(result)) else ""
