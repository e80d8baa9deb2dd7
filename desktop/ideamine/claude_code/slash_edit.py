"""Parses `/ideas-edit`, which takes the options of `ideamine edit` without a shell's quoting."""

import re
from typing import Any

from ideamine.base.clock import local_day, now
from ideamine.base.errors import InvalidInput
from ideamine.ideas import drafts, pasted

USAGE = (
    "NUMBER [NEW TEXT] [--title TITLE] [--tags A,B] [--project NAME] [--lane LANE] [--impact 1-5] "
    "[--size xs-xl] [--due WHEN] [--top] [--before NUMBER] [--after NUMBER] "
    "[--attach FILE] [--detach PICTURE]"
)

# By option, the argument of `update` that takes its value.
_ARGUMENTS = {
    **{name: name for name in ("text", "title", "tags", "project", "impact", "size")},
    **{name: name for name in ("due", "before", "after", "attach", "detach")},
    "lane": "status",
}
_FLAGS = {"top": True, "no-top": False}
# Phones and word processors turn two hyphens into a dash.
_OPTION = re.compile(rf"(?<!\S)(?:--|[–—])({'|'.join([*_ARGUMENTS, *_FLAGS])})(?:=|(?!\S))")
_QUOTED = re.compile(r"""(["'])(.*)\1|“(.*)”""", re.DOTALL)


def parse(typed: str) -> dict[str, Any]:
    """Returns the arguments of `update`. An option's value reaches up to the next option."""
    number, rest = typed.split(maxsplit=1)
    placeholders = pasted.placeholders(rest)
    if pasted.lacks_pasted_text(rest):
        raise InvalidInput("Claude Code passed on only the placeholder of your paste. Paste again.")
    rest = pasted.without_placeholders(rest, pasted.image_numbers(rest))
    # Quotes keep a text whole that mentions an option.
    text, *options = [rest] if _unquote(rest) != rest.strip() else _OPTION.split(rest)
    if options and re.fullmatch(r"\s*+[#\d][#\d,\s]*+", text):  # As in "1 2 --top".
        raise InvalidInput("Edit one idea at a time. To make a number its text, give --text.")
    arguments: dict[str, Any] = {"id": number.rstrip(":,"), **_parse_text(text.strip())}
    if placeholders:  # `update` makes no note of them, and says if their images were not kept.
        arguments["note"] = " ".join(placeholders)
    for name, value in zip(options[::2], options[1::2], strict=True):
        if bool(value.strip()) == (name in _FLAGS):
            need = "takes no value" if name in _FLAGS else "needs a value"
            raise InvalidInput(f"--{name} {need}. If it is part of the text, put that in quotes.")
        if name in _FLAGS:
            arguments["top"] = _FLAGS[name]
        elif name in ("attach", "detach"):
            arguments[name] = [*arguments.get(name, ()), _unquote(value)]
        elif name == "tags":
            arguments["tags"] = _unquote(value).replace(",", " ").split()
        else:
            arguments[_ARGUMENTS[name]] = _unquote(value)
    return arguments


def _parse_text(text: str) -> dict[str, Any]:
    """Returns the new text or, for nothing but marks as in a capture, what those set."""
    if not text:
        return {}
    # Saved as the text, a mistyped option would replace the idea.
    if re.match(r"(?:--|[–—])\w", text) or text.lower() in _FLAGS:
        raise InvalidInput(f"{text.split()[0]} is no option. Usage: /ideas-edit {USAGE}")
    today = local_day(now())
    if when := re.fullmatch(r"(?i)due: ?(\S+)", text):
        return {"due": when[1]}  # Also "off", or a word that `update` refuses.
    if not drafts.has_only_marks(text, today):
        return {"text": _unquote(text)}
    marks = drafts.parse_one(f"{text} .", today)
    project = next(iter(marks.mentions), None)
    return {"add_tags": marks.tags, "due": marks.due or marks.unread_due, "project": project}


def _unquote(value: str) -> str:
    value = value.strip()
    quoted = _QUOTED.fullmatch(value)
    if not quoted:
        return value
    inner = quoted[2] or quoted[3] or ""
    return value if quoted[1] and quoted[1] in inner else inner
