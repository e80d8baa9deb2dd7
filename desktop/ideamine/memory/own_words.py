"""The sentences of a prompt that the user means as their own. Pure functions."""

import re
from dataclasses import dataclass
from itertools import pairwise

_LONGEST_TYPED, _MOST_LINES_TYPED = 1_500, 14
_SET_APART = re.compile(
    r"<([a-z]{1,30}[-_][a-z_-]{1,30})\b[^>]{0,200}>.*?(?:</\1\b[^>]{0,200}>|\Z)|(```|~~~"
    r"|\"\"\").*?(?:\2|\Z)"
    r"|^(?:>|//|/\*| {4}|\t).*?$",
    re.DOTALL | re.MULTILINE,
)
# From the end of one of these on, the text is somebody else's, or is to be worked on.
_MATERIAL = re.compile(
    r"^(?=#{1,6} |\*\*[^\n]+\*\*:?$|-{3,}$|\|.*\|$|[⏺⎿●❯])"
    r"|\A(?:Implement the following plan|This session is being continued|Operation stopped by"
    r"|Base directory for this skill|The user (?:wants|doesn't|opened)|\w+ hook (?:feedback|error)"
    r"|You are an? (?:\w+ ){0,3}(?:expert|assistant|engineer|developer|reviewer|agent|writer))"
    r"|\b(?:says?|said|wrote|writes|sent|readme|docs?|email|plan|comments?|review|reviewer|feedback"
    r"|message|text|spec|ticket|issue|from(?! now| here))\b[^\n.:]{0,80}:(?=\s)"
    r"|\b(?:sent|found|got|read|add|put|here'?s)\b[^\n.]{0,40}\bthis\W{0,3}$"
    # Below a colon stands a text, unless it is a list, or the colon's own words say that it lasts.
    r"|(?<!now on)(?<!forward)(?<!rule)(?<!rules)(?<!remember):[ \t]*$(?!\s{0,9}(?:[-*•]|\d+[.)]) )"
    r"|\b(?:here'?s|here is|following|below|output|log|error)\b[^\n.:]{0,80}:[ \t]*$"
    r"|\b(?:copied|pasted|forwarded)\b[^\n]{0,80}$|^(?:please )?(?:proofread|translate|reword"
    r"|rephrase)\b"
    r"|(?<!always )(?<!never )\b(?:write|draft|rewrite|review|improve|shorten)\b[^.\n]{0,60}"
    r"(?:\b(?:prompt|instructions|guidelines|policy|checklist)\b|\.md\b(?=\W*$))",
    re.IGNORECASE | re.MULTILINE,
)
_QUOTED = re.compile(r"\"[^\"]*\"|“[^”]*”|(?<!\w)'[^'\n]{12,}'(?!\w)|`[^`\n]*`")
_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!etc\.)\s+(?!ever\b|\s)"
    r"|[,;] (?=(?:and |but |so )?from now on\b)",
    re.IGNORECASE,
)
_BULLET = re.compile(r"\s*(?:[-*•]|\d+[.)])\s+(?:\[.\] )?")


@dataclass(frozen=True)
class Sentence:
    typed: str
    bare: str
    """In lower case and with its quotations blanked, letter for letter."""
    list_heading: str | None
    """For an item of a list, the sentence before the list, as `bare`."""


def own_sentences(prompt: str) -> list[Sentence]:
    typed = _SET_APART.sub("\n", prompt[:100_000].replace("\r\n", "\n")).strip()
    typed = typed[: _LONGEST_TYPED + 1]
    if material := _MATERIAL.search(typed):
        typed = typed[: material.end()]
    if len(typed) > _LONGEST_TYPED or len(re.findall(r"\n+", typed)) > _MOST_LINES_TYPED:
        return []
    blanked = _QUOTED.sub(lambda quoted: "`" + "x" * (len(quoted[0]) - 1), typed)
    blanked = "".join(letter.lower()[0] for letter in blanked.replace("’", "'"))
    sentences, heading = [], ""
    for line in re.finditer(r".+", blanked):
        bullet = _BULLET.match(blanked, line.start(), line.end())
        first = bullet.end() if bullet else line.start()
        ends = (end.end() for end in _SENTENCE_END.finditer(blanked, first, line.end()))
        for start, end in pairwise([first, *ends, line.end()]):
            if bare := blanked[start:end].strip():
                sentences.append(
                    Sentence(typed[start:end].strip(), bare, heading if bullet else None)
                )
                heading = heading if bullet else bare
    return sentences
