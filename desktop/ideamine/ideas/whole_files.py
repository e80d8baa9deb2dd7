"""Recognises a captured text that is a whole backlog, which `import ideas` is for."""

import regex

from ideamine.ideas import parsing

_BACKLOG_WORD = r"(?:to[ -]?dos?|backlog|tasks|roadmap|ideas)"
_BACKLOG_TITLE = regex.compile(rf"(?i)\W*+(?:\w++ )?{_BACKLOG_WORD}\b")
# One of Markdown's two kinds, or the bare "TODO:" with which a plain text file starts.
_HEADING = regex.compile(
    rf"(?m)^#{{1,6}}[ \t]++(\S.*)$|^(\S.*+)\n[=-]{{3,}}+[ \t]*+$|\A(?i:({_BACKLOG_WORD})):?[ \t]*+$"
)
_JSON_OBJECTS = regex.compile(r'\s*+\[?\s*+\{\s*+"')
_JSON_TITLE = regex.compile(r'(?i)"title"\s*+:')
_CELL_BORDER = regex.compile(r"[,;\t]")
_TITLE_COLUMNS = {"title", "summary", "card name", "content"}


def is_a_backlog(text: str) -> bool:
    """Returns whether a text is clearly a whole TODO file or export, and not one idea."""
    text = parsing.normalize(text)
    if _is_a_table(text) or (_JSON_OBJECTS.match(text) and len(_JSON_TITLE.findall(text)) > 1):
        return True
    heading = _HEADING.search(text)
    if not heading:
        return False
    items, ticks, prose = parsing.count_lines(_HEADING.sub("", text))
    if _BACKLOG_TITLE.match("".join(heading.groups(""))):
        return items > 1 or (items == 1 and not prose)
    return ticks > 1 and not prose


def may_be_a_backlog(text: str) -> bool:
    """Returns whether a text has headings and is mostly a list, as a plan or a TODO file is."""
    text = parsing.normalize(text)
    items, _, prose = parsing.count_lines(_HEADING.sub("", text))
    return is_a_backlog(text) or (bool(_HEADING.search(text)) and items > max(1, prose))


def _is_a_table(text: str) -> bool:
    header, _, rows = text.partition("\n")
    names = _CELL_BORDER.split(header)
    # A space after a comma shows a sentence.
    if len(names) < 2 or any(name.startswith(" ") for name in names):
        return False
    has_titles = any(name.strip('"').lower() in _TITLE_COLUMNS for name in names)
    return has_titles and bool(_CELL_BORDER.search(rows.partition("\n")[0]))
