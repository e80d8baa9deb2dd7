"""Splits a prompt into the sentences that the user typed, without pasted or quoted text."""

import re
from dataclasses import dataclass
from itertools import pairwise

# Bounds the time that the patterns can take on a huge paste.
_MAX_SCANNED_CHARACTERS = 100_000
# A prompt with more characters or line breaks than these counts as pasted as a whole.
_MAX_TYPED_CHARACTERS = 1_500
_MAX_TYPED_LINE_BREAKS = 14

# Blocks whose markup shows that they are not the user's prose: an element such as
# `<task-notification>…`, a code fence, a `> quotation`, a `// comment` or an indented line.
_MARKED_UP_BLOCK = re.compile(
    r"<([a-z]{1,30}[-_][a-z_-]{1,30})\b[^>]{0,200}>.*?(?:</\1\b[^>]{0,200}>|\Z)|(```|~~~"
    r"|\"\"\").*?(?:\2|\Z)"
    r"|^(?:>|//|/\*| {4}|\t).*?$",
    re.DOTALL | re.MULTILINE,
)
# From the end of one of these on, the text is somebody else's, or is to be worked on.
_START_OF_PASTED_TEXT = re.compile(
    # The structure of a document or of terminal output: "## Constraints", "| a | b |".
    r"^(?=#{1,6} |\*\*[^\n]+\*\*:?$|-{3,}$|\|.*\|$|[⏺⎿●❯])"
    # Prompts that Claude Code writes, and system prompts: "You are an expert …".
    r"|\A(?:Implement the following plan|This session is being continued|Operation stopped by"
    r"|Base directory for this skill|The user (?:wants|doesn't|opened)|\w+ hook (?:feedback|error)"
    r"|You are an? (?:\w+ ){0,3}(?:expert|assistant|engineer|developer|reviewer|agent|writer))"
    # An attribution: "The reviewer wrote: …".
    r"|\b(?:says?|said|wrote|writes|sent|readme|docs?|email|plan|comments?|review|reviewer|feedback"
    r"|message|text|spec|ticket|issue|from(?! now| here))\b[^\n.:]{0,80}:(?=\s)"
    # "My colleague sent me this", at the end of a line.
    r"|\b(?:sent|found|got|read|add|put|here'?s)\b[^\n.]{0,40}\bthis\W{0,3}$"
    # A line that ends in a colon, unless a list follows or it ends like "From now on:".
    r"|(?<!now on)(?<!forward)(?<!rule)(?<!rules)(?<!remember):[ \t]*$(?!\s{0,9}(?:[-*•]|\d+[.)]) )"
    # "Here is their guide:", even if a list follows.
    r"|\b(?:here'?s|here is|following|below|output|log|error)\b[^\n.:]{0,80}:[ \t]*$"
    # "I copied this from the wiki", "Proofread".
    r"|\b(?:copied|pasted|forwarded)\b[^\n]{0,80}$|^(?:please )?(?:proofread|translate|reword"
    r"|rephrase)\b"
    # A request to write instructions for someone else: "Write a system prompt for our bot."
    r"|(?<!always )(?<!never )\b(?:write|draft|rewrite|review|improve|shorten)\b[^.\n]{0,60}"
    r"(?:\b(?:prompt|instructions|guidelines|policy|checklist)\b|\.md\b(?=\W*$))",
    re.IGNORECASE | re.MULTILINE,
)
# "quoted", “quoted” or `code`. Single quotes count only around 12 characters or more.
_QUOTATION = re.compile(r"\"[^\"]*\"|“[^”]*”|(?<!\w)'[^'\n]{12,}'(?!\w)|`[^`\n]*`")
# The space after ".", "!" or "?", but not in "e.g. this" or "Never. Ever". A comma ends a sentence
# too if "from now on" follows: "That broke the build, from now on run the tests".
_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!etc\.)\s+(?!ever\b|\s)"
    r"|[,;] (?=(?:and |but |so )?from now on\b)",
    re.IGNORECASE,
)
# The marker of a list item: "- ", "2) " or "* [x] ".
_BULLET = re.compile(r"\s*(?:[-*•]|\d+[.)])\s+(?:\[.\] )?")


@dataclass(frozen=True)
class Sentence:
    typed: str
    normalized: str
    """In lower case and with its quotations blanked. It has the same offsets as `typed`."""
    list_heading: str | None
    """For an item of a list, the normalized sentence before the list. Otherwise None."""


def own_sentences(prompt: str) -> list[Sentence]:
    """Returns the sentences that the user typed, and none if the prompt looks like a paste."""
    typed = _typed_part(prompt)
    normalized = _normalize(typed)
    sentences = []
    heading = ""
    for line in re.finditer(r".+", normalized):
        bullet = _BULLET.match(normalized, line.start(), line.end())
        first = bullet.end() if bullet else line.start()
        ends = (end.end() for end in _SENTENCE_END.finditer(normalized, first, line.end()))
        for start, end in pairwise([first, *ends, line.end()]):
            text = normalized[start:end].strip()
            if not text:
                continue
            if bullet:
                sentences.append(Sentence(typed[start:end].strip(), text, heading))
            else:
                sentences.append(Sentence(typed[start:end].strip(), text, None))
                heading = text
    return sentences


def _typed_part(prompt: str) -> str:
    """Returns the prose before any pasted text, or nothing if that is too long to be typed."""
    text = prompt[:_MAX_SCANNED_CHARACTERS].replace("\r\n", "\n")
    text = _MARKED_UP_BLOCK.sub("\n", text).strip()
    text = text[: _MAX_TYPED_CHARACTERS + 1]  # One more, to see below that it is too long.
    if introduction := _START_OF_PASTED_TEXT.search(text):
        text = text[: introduction.end()]
    line_breaks = len(re.findall(r"\n+", text))
    if len(text) > _MAX_TYPED_CHARACTERS or line_breaks > _MAX_TYPED_LINE_BREAKS:
        return ""
    return text


def _normalize(typed: str) -> str:
    """Lowers the case and turns each quotation into "`xxx", without changing any offset."""
    blanked = _QUOTATION.sub(lambda quotation: "`" + "x" * (len(quotation[0]) - 1), typed)
    # Letter by letter, since "İ".lower() is two characters long.
    return "".join(letter.lower()[0] for letter in blanked.replace("’", "'"))
