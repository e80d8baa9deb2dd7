"""Extracts the informative parts of a prompt, a plan or an answer in Markdown."""

import re
from collections.abc import Iterator
from textwrap import shorten

from ideamine.chats.routine import topic

# How Claude Code opens a new chat that starts from an accepted plan.
PLAN_PROMPT = "Implement the following plan:"

# Lines are cut here, which bounds the work of every pattern that reads one.
_MAX_LINE_CHARACTERS = 2_000
# With this many topic words, a headline says enough.
_MIN_HEADLINE_WORDS = 3
# A fenced block, to the end of the text if it is never closed.
_CODE_BLOCK = re.compile(r"(```|~~~).*?(?:\1|\Z)", re.DOTALL)
# Two or more empty lines in a row.
_EMPTY_LINES = re.compile(r"\n(?:[ \t\r]*+\n){2,}+")
# "- ", "2. " or "* [x] ".
_BULLET = re.compile(r"\s*(?:[-*•+]|\d+[.)])\s+(?:\[[ x]\] )?")
# The space after ".", "!" or "?", but not after "e.g.", "i.e.", "vs." or "...".
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!\.\.\.)(?<! vs\.)\s+")
# "[the docs](https://example.com)". The group is the text.
_LINK = re.compile(r"\[([^\]]{1,200})\]\([^)]{1,500}\)")
# The marks of "**bold**", "__bold__" and "## Heading".
_MARKUP = re.compile(r"\*\*|^\s*#+ +|(?<!\w)__|__(?!\w)")
# "https://example.com/a/b?c". The group is the path, "/a/b".
_URL = re.compile(r"https?://[^/\s]+([^\s?#]*)\S*")
# A leading "/review" or "/plugin:review", but no path like "/etc/hosts". The group is the name.
_SLASH_COMMAND = re.compile(r"^/(?:[\w-]+:)?([\w-]+)(?![\w/.])")
# "@src/shop/tax.py", with at least two folders. The group is the file's name.
_LONG_PATH = re.compile(r"(?<![\w/:])@?(?:[~\w.-]{0,255}+/){2,}([\w.-]+)")
# What Claude Code appends to a plan: "If you need specific details from before exiting…".
_TRANSCRIPT_POINTER = re.compile(r"\n{1,9}If you need specific details from before [^\n]*")
# Any run of openers that say nothing: "ok, can you please ", "Great! I'd like you to ".
_PLEASANTRY = re.compile(
    r"(?:(?:what i'?m trying to \w+(?: \w+)? is|i(?:'ve)? noticed(?: that)?|please|pls|ok|okay"
    r"|hey|hi|hmm+|ugh|so|now|alright|also|and|yes|(?:low|medium|high|critical) severity"
    r"|yeah|thanks|oh|um|(?:great|cool|good|perfect|done|fixed|next)(?=[,.!:]| [-–—])|(?:can"
    r"|could|would) (?:you|we)|let'?s|help me|we (?:need|have) to"
    r"|i(?:'d| would| do)?(?: also)? (?:want|need|like)(?: you| us)? to)\b[\s,:.!–—-]*)+",
    re.IGNORECASE,
)
# A sentence that asks for something: "Now add paging", "can you…", "why…".
_INSTRUCTION = re.compile(
    r"(?:(?:ok|so|now|also|then|and),? )*(?:please|(?:can|could) (?:you|we)|let'?s|help me|how|why"
    r"|i(?:'d| would| do)? (?:want|need|like)|we (?:need|should)|add|fix|make|create|write|update"
    r"|remove|change|implement|replace|rename|move|refactor|review|investigate|find|explain"
    r"|ensure)\b",
    re.IGNORECASE,
)
# " (e.g. in the cart)", " (see the log)".
_ASIDE = re.compile(r" \((?:e\.g|i\.e|like|see)\b[^)]{0,100}\)")
# The label in "Plan: Add paging" or "Paging implementation plan".
_PLAN_LABEL = re.compile(
    r"^(?:implementation )?plan\b\s*[:–—-]\s*|(?<!\s)\s*[:–—-]? (?:implementation )?plan$", re.I
)
# A heading that any plan could have, such as "Context" or "Overview".
_PLAN_SECTION = re.compile(
    r"(?:context|overview|summary|goal|problem|background|changes)\W*$", re.I
)
# The start of pasted output: JSON, a shell prompt, "tax.py:12", a rule, a date or a time.
_PASTE = re.compile(r"[{\[>$^]|\S+:\d+|\S{50}|-{2,}|={2,}|\d{4}-\d\d-\d\d|Traceback|\S*\d\d:\d\d")


def strip_markup(text: str) -> str:
    """Returns a line without link targets, bold marks and heading marks."""
    if "](" in text:  # Much quicker than the pattern, and most lines have no link.
        text = _LINK.sub(r"\1", text)
    return _MARKUP.sub("", text).strip()


def lines(text: str) -> list[str]:
    """Splits a text into lines, without code blocks or repeated empty lines. Long lines are cut."""
    words = _EMPTY_LINES.sub("\n\n", _CODE_BLOCK.sub("", text.replace("’", "'")))
    return [line[:_MAX_LINE_CHARACTERS] for line in words.splitlines()]


def list_item(line: str) -> str | None:
    """Returns the text after a list's bullet or number, or None if the line is no list item."""
    bullet = _BULLET.match(line)
    if not bullet:
        return None
    return strip_markup(line[bullet.end() :])


def sentences(text: str) -> Iterator[str]:
    """Yields the sentences of a text, without markup, code blocks, tables and quotations."""
    for line in lines(text):
        if re.search(r"\w", line) and not line.lstrip().startswith(("|", ">")):
            yield from filter(None, _SENTENCE_END.split(list_item(line) or strip_markup(line)))


def shorten_line(text: str, width: int) -> str:
    """Returns a text as one line of at most `width` characters, cut between words if possible."""
    line = " ".join(text[: 4 * width].split())
    shortened = shorten(line, width, placeholder="…").replace("……", "…")
    # With a very long word, or a script without spaces, too little would be left.
    if len(shortened) < min(len(line), width // 2):
        return line[: width - 1] + "…"
    return shortened


def strip_transcript_pointer(plan: str) -> str:
    """Removes the line with which Claude Code refers a plan's reader to a transcript."""
    return _TRANSCRIPT_POINTER.sub("", plan)


def plan_name(plan: str) -> str:
    """Returns a plan's heading, or its first sentence with a topic if the heading is generic."""
    for sentence in sentences(plan.removeprefix(PLAN_PROMPT)[:3_000]):
        name = _PLAN_LABEL.sub("", sentence)
        if not _PLAN_SECTION.match(name) and topic(name):
            return name
    return ""


def strip_pleasantries(text: str) -> str:
    """Removes an opening like "ok, can you please", and capitalizes what follows."""
    pleasantry = _PLEASANTRY.match(text)
    if not pleasantry:
        return text
    rest = text[pleasantry.end() :]
    first_word = rest.partition(" ")[0]
    # A name such as `tax.py` or `iOS` keeps its case.
    if first_word.isalpha() and first_word.islower():
        return rest[0].upper() + rest[1:]
    return rest


def first_heading(answer: str) -> str:
    """Returns the first Markdown heading near the start of an answer, or an empty string."""
    for line in lines(answer[:3_000]):
        if re.match(r"#+ ", line):
            return strip_markup(line)
    return ""


def is_instruction(request: str) -> bool:
    """Returns whether a prompt starts by asking for something."""
    return bool(_INSTRUCTION.match(request))


def headline(request: str, *, is_full: bool = False) -> str:
    """Returns what a prompt asks for, worded as a title. That often follows some background.

    With `is_full`, it returns the first three sentences instead, background included.
    """
    if request.startswith(PLAN_PROMPT):
        return plan_name(request)
    candidates = _typed_sentences(request)[:6]
    source = candidates[:3]
    if not is_full:
        for sentence in candidates:
            if _INSTRUCTION.match(sentence) and len(topic(sentence)) >= _MIN_HEADLINE_WORDS:
                source = [sentence]
                break
    chosen: list[str] = []
    for sentence in source:
        if stripped := strip_pleasantries(sentence):
            chosen.append(stripped)
        if not is_full and len(topic(" ".join(chosen))) >= _MIN_HEADLINE_WORDS:
            break
    return " ".join(chosen).strip().rstrip(" .:,")


def gist(answer: str, width: int) -> str:
    """Returns as many whole lines of an answer's prose and lists as fit in `width` characters."""
    kept: list[str] = []
    for line in lines(answer):
        item = list_item(line)
        text = f"- {item}" if item else strip_markup(line)
        if not text.strip("-|: "):  # An empty line, or a rule.
            continue
        # The first line is always kept, even if it is too long or a row of a table.
        if kept and line.lstrip().startswith("|"):
            continue
        if kept and sum(map(len, kept)) + len(text) > width:
            break
        kept.append(shorten_line(text, width))
    # A last line like "The changes:" would introduce what was cut.
    while len(kept) > 1 and kept[-1].endswith(":"):
        kept.pop()
    return "\n".join(kept)


def _typed_sentences(request: str) -> list[str]:
    """Returns a prompt's first sentences without pastes, and with paths and URLs shortened."""
    text = _SLASH_COMMAND.sub(_command_in_words, request[:2_000])
    text = _URL.sub(_url_in_words, text)
    # "Review PR <URL>" has become "Review PR PR #12" by now.
    text = _LONG_PATH.sub(r"\1", text).replace("PR PR", "PR")
    text = _ASIDE.sub("", text)
    return [sentence.lstrip("❯ ") for sentence in sentences(text) if not _PASTE.match(sentence)]


def _command_in_words(command: re.Match[str]) -> str:
    return command[1].replace("-", " ").replace("_", " ")


def _url_in_words(url: re.Match[str]) -> str:
    """Returns a short name for a URL: "PR #12", "SHOP-7 fix the rates", or its last segment."""
    path = url[1]
    if numbered := re.search(r"/(pull|merge_requests|issues)/(\d+)", path):
        kind = "issue" if numbered[1] == "issues" else "PR"
        return f"{kind} #{numbered[2]}"
    *parents, name = path.strip("/.,").split("/")
    if name.count("-") > 1:  # A slug.
        name = name.replace("-", " ")
    # A tracker puts the ticket's key before the slug.
    if parents and re.fullmatch(r"[A-Z]+-\d+", parents[-1]):
        return f"{parents[-1]} {name}"
    return name or url[0]
