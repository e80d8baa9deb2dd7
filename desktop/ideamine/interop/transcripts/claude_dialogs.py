"""Extracts the user's own words from the wording that Claude Code puts around them."""

import re
from collections.abc import Iterator
from typing import Any

from ideamine.chats.chat import ChatMessage, strip_injected_text

# Recorded as a prompt, but written by Claude Code: "<bash-stdout>…", "[Request interrupted by
# user]", "Stop hook feedback: …".
_NOT_BY_THE_USER = re.compile(
    r"<(?:command-|local-command-|bash-|teammate-)|Caveat: The|\[Request interrupted"
    r"|Operation stopped by hook|\w+ hook feedback:|This session is being continued from"
)
# Commands that are left out. "/idea" and "/jot" save an idea, which has its own record that can be
# purged, and "/ideas-sync" takes a token.
_UNRECORDED_COMMAND = re.compile(r"/(?:ideamine:)?(?:idea|jot|ideas-sync)$")
# Their arguments set something up, and ask for no work: "/model opus".
_BUILT_IN_COMMANDS = """/model /effort /compact /rename /resume /config /mcp /plugin /add-dir
    /export /theme /permissions /output-style /branch /fast /color /cd""".split()
# "The user doesn't want to proceed… the user said: use UTC". The group is what they typed.
_REFUSAL = re.compile(
    r"(?:The user doesn't want|Permission (?:for|to))[^\n]*?the user said:\s*(.*)", re.DOTALL
)
# A note to the model after the user's words: "Note: The user's next message may…".
_ADDED_TO_A_REFUSAL = re.compile(r"\n{1,9}Note: The user's next message may.*", re.DOTALL)
# Claude Code's own words for a dialog that the user left early: "The user wants to clarify…".
_WANTS_TO_TALK = re.compile(r"The user (?:wants to clarify|has indicated they have provided)")
# In that text, `- "Which store?"` with `Answer: Redis` on the next line.
_ANSWERED_BEFORE_TALKING = re.compile(r'^- "(.*)"\n\s+Answer: (.*)', re.MULTILINE)
# The close of a dialog's result: ". You can now continue with the user's answers in mind."
_AFTER_THE_ANSWERS = re.compile(
    r"\. (?:You can now continue|Read the answers carefully)[^\"]{0,999}\Z"
)
# An answer's closing quote and what follows, as in `" user notes: only for now`. The group is the
# notes.
_AFTER_AN_ANSWER = re.compile(
    r'"(?: selected preview:.*?)?(?: (?:user )?notes: (.*))?\Z', re.DOTALL
)
# The plan in the result of accepting it, which follows a line like "## Approved Plan:".
_EDITED_PLAN = re.compile(
    r"(?:## Approved Plan[^\n]{0,200}|The plan as the user edited it):\n+(.*)", re.S
)


def prompt(text: str, at: str | None) -> Iterator[ChatMessage]:
    """Yields the message that the user typed, if a recorded prompt holds one."""
    text = strip_injected_text(text)
    if text.startswith(("<command-name>", "<command-message>")):
        yield from _slash_command(text, at)
    elif text and not _NOT_BY_THE_USER.match(text):
        yield ChatMessage("user", text, at)


def refusal(result: str, at: str | None) -> Iterator[ChatMessage]:
    """Yields what the user typed on refusing a tool call, or answered before leaving a dialog."""
    refused = _REFUSAL.match(result)
    if not refused:
        return
    reason = refused[1]
    if _WANTS_TO_TALK.match(reason):
        for question, answer in _ANSWERED_BEFORE_TALKING.findall(reason):
            yield ChatMessage("assistant", question, at)
            yield ChatMessage("user", answer, at, "choice")
    else:
        yield ChatMessage(
            "user", strip_injected_text(_ADDED_TO_A_REFUSAL.sub("", reason)), at, "refusal"
        )


def answers(questions: list[str], result: str, data: Any, at: str | None) -> Iterator[ChatMessage]:
    """Yields each question of a dialog, and the user's answer with any notes on it.

    `data` is the structured form of `result`, which older transcripts lack.
    """
    if isinstance(data, dict) and data.get("answers"):
        replies = _structured_answers(data)
    else:
        replies = _parse_answers(questions, _AFTER_THE_ANSWERS.sub("", result.strip()))
    for question, parts in replies.items():
        if reply := " — ".join(part for part in parts if part):
            yield ChatMessage("assistant", question, at)
            yield ChatMessage("user", reply, at, "choice")


def accepted_plan(result: str, data: Any) -> str:
    """Returns a plan as it was accepted, with the user's edits, if the result includes it."""
    if isinstance(data, dict) and data.get("plan"):
        return str(data["plan"])
    plan = _EDITED_PLAN.search(result)
    return plan[1] if plan else ""


def _slash_command(text: str, at: str | None) -> Iterator[ChatMessage]:
    name = "/" + _tag_content(text, "command-name").lstrip("/")
    arguments = _tag_content(text, "command-args")
    # A skill comes with its message first, and is a request even without arguments.
    is_skill = text.startswith("<command-message>")
    if not (arguments or is_skill) or _UNRECORDED_COMMAND.match(name):
        return
    is_setting = name in _BUILT_IN_COMMANDS and not is_skill
    yield ChatMessage(
        "user", f"{name} {arguments}".strip(), at, "setting" if is_setting else "command"
    )


def _tag_content(text: str, tag: str) -> str:
    """Returns the text between a tag and its closing tag, or "" if either is missing."""
    content, closing, _ = text.partition(f"<{tag}>")[2].partition(f"</{tag}>")
    return content.strip() if closing else ""


def _structured_answers(data: dict[str, Any]) -> dict[str, list[Any]]:
    """Returns the answer and the notes by question. A free response has the question ""."""
    annotations = data.get("annotations") or {}
    replies = {}
    for question, answer in data["answers"].items():
        notes = (annotations.get(question) or {}).get("notes")
        replies[question] = [str(answer), notes]
    replies[""] = [data.get("response")]
    return replies


def _parse_answers(questions: list[str], result: str) -> dict[str, list[Any]]:
    """Returns the answer and the notes by question, from `"Which store?"="Redis", "Why?"="…"`."""
    # An answer may hold quotation marks, so each ends only where the next question starts.
    any_question = "|".join(map(re.escape, questions)) or '[^"]+'
    _, *parts = re.split(rf'(?:, )?"({any_question})"="', result)
    replies = {}
    for question, rest in zip(parts[::2], parts[1::2], strict=True):
        if end := _AFTER_AN_ANSWER.search(rest):
            replies[question] = [rest[: end.start()], end[1]]
        else:
            replies[question] = [rest]
    return replies
