"""The telling parts of a prompt, a plan or an answer in Markdown. Pure functions."""

import re
from collections.abc import Iterator
from itertools import islice
from textwrap import shorten

from ideamine.chats.routine import topic

PLAN_PROMPT = "Implement the following plan:"

_LONGEST_LINE = 2_000
_CODE = re.compile(r"(```|~~~).*?(?:\1|\Z)", re.DOTALL)
_EMPTY_LINES = re.compile(r"\n(?:[ \t\r]*+\n){2,}+")
_BULLET = re.compile(r"\s*(?:[-*•+]|\d+[.)])\s+(?:\[[ x]\] )?")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!\.\.\.)(?<! vs\.)\s+")
_LINK = re.compile(r"\[([^\]]{1,200})\]\([^)]{1,500}\)")
_MARKUP = re.compile(r"\*\*|^\s*#+ +|(?<!\w)__|__(?!\w)")
_ADDRESS = re.compile(r"https?://[^/\s]+([^\s?#]*)\S*")
_LONG_PATH = re.compile(r"(?<![\w/:])@?(?:[~\w.-]{0,255}+/){2,}([\w.-]+)")
_POINTER_TO_A_TRANSCRIPT = re.compile(r"\n{1,9}If you need specific details from before [^\n]*")
_PLEASANTRY = re.compile(
    r"(?:(?:what i'?m trying to \w+(?: \w+)? is|i(?:'ve)? noticed(?: that)?|please|pls|ok|okay"
    r"|hey|hi|hmm+|ugh|so|now|alright|also|and|yes|(?:low|medium|high|critical) severity"
    r"|yeah|thanks|oh|um|(?:great|cool|good|perfect|done|fixed|next)(?=[,.!:]| [-–—])|(?:can"
    r"|could|would) (?:you|we)|let'?s|help me|we (?:need|have) to"
    r"|i(?:'d| would| do)?(?: also)? (?:want|need|like)(?: you| us)? to)\b[\s,:.!–—-]*)+",
    re.IGNORECASE,
)
_ASKING = re.compile(
    r"(?:(?:ok|so|now|also|then|and),? )*(?:please|(?:can|could) (?:you|we)|let'?s|help me|how|why"
    r"|i(?:'d| would| do)? (?:want|need|like)|we (?:need|should)|add|fix|make|create|write|update"
    r"|remove|change|implement|replace|rename|move|refactor|review|investigate|find|explain"
    r"|ensure)\b",
    re.IGNORECASE,
)
_ASIDE = re.compile(r" \((?:e\.g|i\.e|like|see)\b[^)]{0,100}\)")
_PLAN_LABEL = re.compile(
    r"^(?:implementation )?plan\b\s*[:–—-]\s*|(?<!\s)\s*[:–—-]? (?:implementation )?plan$", re.I
)
_PLAN_SECTION = re.compile(
    r"(?:context|overview|summary|goal|problem|background|changes)\W*$", re.I
)
_PASTE = re.compile(r"[{\[>$^]|\S+:\d+|\S{50}|-{2,}|={2,}|\d{4}-\d\d-\d\d|Traceback|\S*\d\d:\d\d")


def plain(text: str) -> str:
    unlinked = _LINK.sub(r"\1", text) if "](" in text else text
    return _MARKUP.sub("", unlinked).strip()


def lines(text: str) -> list[str]:
    """Split into lines, with no code and no two empty ones in a row. A very long one is cut."""
    words = _EMPTY_LINES.sub("\n\n", _CODE.sub("", text.replace("’", "'")))
    return [line[:_LONGEST_LINE] for line in words.splitlines()]


def item(line: str) -> str | None:
    """What follows a list's bullet or number."""
    return plain(line[bullet.end() :]) if (bullet := _BULLET.match(line)) else None


def sentences(text: str) -> Iterator[str]:
    for line in lines(text):
        if re.search(r"\w", line) and not line.lstrip().startswith(("|", ">")):
            yield from filter(None, _SENTENCE_END.split(item(line) or plain(line)))


def short(text: str, width: int) -> str:
    """On one line, and cut between words if it has any."""
    line = " ".join(text[: 4 * width].split())
    cut = shorten(line, width, placeholder="…").replace("……", "…")
    return cut if len(cut) >= min(len(line), width // 2) else line[: width - 1] + "…"


def without_pointer(plan: str) -> str:
    return _POINTER_TO_A_TRANSCRIPT.sub("", plan)


def plan_name(plan: str) -> str:
    """Its heading, or with a heading like "Plan", its first words."""
    opening = (
        _PLAN_LABEL.sub("", each) for each in sentences(plan.removeprefix(PLAN_PROMPT)[:3_000])
    )
    names = (each for each in opening if not _PLAN_SECTION.match(each) and topic(each))
    return next(names, "")


def unadorned(text: str) -> str:
    """Without the likes of "ok, can you please" at its start."""
    rest = text[found.end() :] if (found := _PLEASANTRY.match(text)) else text
    is_a_word = found and rest.partition(" ")[0].isalpha() and rest.partition(" ")[0].islower()
    return rest[0].upper() + rest[1:] if is_a_word else rest


def first_heading(answer: str) -> str:
    return next((plain(line) for line in lines(answer[:3_000]) if re.match(r"#+ ", line)), "")


def is_an_order(request: str) -> bool:
    return bool(_ASKING.match(request))


def headline(request: str, *, is_full: bool = False) -> str:
    """What it asks for, as a title would have it: often that comes after some background."""
    if request.startswith(PLAN_PROMPT):
        return plan_name(request)
    spoken = re.sub(r"^/(?:[\w-]+:)?([\w-]+)(?![\w/.])", _named, request[:2_000])
    spoken = _LONG_PATH.sub(r"\1", _ADDRESS.sub(_address_in_words, spoken)).replace("PR PR", "PR")
    spoken = _ASIDE.sub("", spoken)
    prose = [each.lstrip("❯ ") for each in sentences(spoken) if not _PASTE.match(each)][:6]
    asking = (each for each in prose if _ASKING.match(each) and len(topic(each)) >= 3)
    chosen: list[str] = []
    for sentence in [*islice(asking, not is_full)] or prose[:3]:
        chosen += filter(None, [unadorned(sentence)])
        if len(topic(" ".join(chosen))) >= 3 and not is_full:
            break
    return " ".join(chosen).strip().rstrip(" .:,")


def gist(answer: str, width: int) -> str:
    """Its prose and lists, as many whole lines as fit."""
    kept: list[str] = []
    for line in lines(answer):
        words = f"- {listed}" if (listed := item(line)) else plain(line)
        if words.strip("-|: ") and not (kept and line.lstrip().startswith("|")):
            if kept and sum(map(len, kept)) + len(words) > width:
                break
            kept.append(short(words, width))
    while len(kept) > 1 and kept[-1].endswith(":"):
        kept.pop()
    return "\n".join(kept)


def _named(command: re.Match[str]) -> str:
    return command[1].replace("-", " ").replace("_", " ")


def _address_in_words(address: re.Match[str]) -> str:
    parts = address[1].strip("/.,").split("/")
    if numbered := re.search(r"/(pull|merge_requests|issues)/(\d+)", address[1]):
        return f"{'issue' if numbered[1] == 'issues' else 'PR'} #{numbered[2]}"
    key = [part for part in parts[-2:-1] if re.fullmatch(r"[A-Z]+-\d+", part)]
    is_a_slug = parts[-1].count("-") > 1
    return " ".join([*key, parts[-1].replace("-", " ") if is_a_slug else parts[-1]]) or address[0]
