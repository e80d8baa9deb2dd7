"""Tells a `#word` or an `@word` that is code or a colour from a tag or a project."""

from bisect import bisect_right

import regex

# A fenced block, which may be left open, or a span in backticks on one line.
_CODE = regex.compile(
    r"(?ms)^[ \t]*+(?<fence>```|~~~)[^`\n]*+$.*?(?:^[ \t]*+\g<fence>|\Z)"
    r"|(?<!`)(?<ticks>`{1,3}+)[^`\n][^\n]*?(?<!`)\g<ticks>(?!`)"
)
# A colour, or the start of a commit's hash.
_HEX = regex.compile(r"[0-9a-f]{3,4}|[0-9a-f]{6}|(?=.*\d)[0-9a-f]{7,}")
# These can be read as hex, and are more often meant as words.
_HEX_WORDS = frozenset(
    "ace ada add b2b b2c bad bed bee cad cdc d2c dad db2 dba dec e2e e2ee ec2 fab feb fee "
    "beef cafe dead deaf face fade feed decade facade".split()
)
_ENDS_IN_A_COLOUR_WORD = regex.compile(r"(?i)(?:colou?r|background|fill|stroke|solid)\W{1,3}$")
# Of C's preprocessor and its relatives.
_DIRECTIVES = frozenset(
    "include include_next define cmakedefine undef if ifdef ifndef elif elifdef elifndef elseif "
    "else endif pragma endregion noqa".split()
)
# These also make good tags, so they are code only in the middle of a line.
_DIRECTIVES_OR_TAGS = frozenset("import error warning region line using embed nullable".split())
# So is a method or a constant, as in "Reader #fillBuffer hangs" or "{@link #PATH_SEPARATOR}".
_IDENTIFIER = regex.compile(r"[a-z]{2,}+[A-Z][a-z]\w*+|[A-Z]++(?:_[A-Z\d]++)++")
# Nothing but more marks up to the end of the line.
_REST_IS_MARKS = regex.compile(r"(?m)(?:[ \t,]++(?:[#＃@＠]|due:)\S++){0,20}+[ \t.]*+$")
_SPREADSHEET_ERRORS = frozenset("N/A REF! VALUE! NAME? NUM! NULL! DIV/0! SPILL!".split())
# What follows a selector, a call or a file's name: " {", " > a", ".active", ":hover", "(", "=".
_GOES_ON_AS_CODE = regex.compile(r"[ \t]*\{|[ \t]*>[ \t]*[a-z.#]|[.:]{1,2}[a-zA-Z]|[(\[=]")


class CodeWords:
    """Judges the marked words of one text."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._spans = []
        if "`" in text or "~~~" in text:
            self._spans = [match.span() for match in _CODE.finditer(text)]

    def is_quoted(self, position: int) -> bool:
        """Returns whether a position is between backticks or fences."""
        begun = bisect_right(self._spans, position, key=lambda span: span[0])
        return begun > 0 and position < self._spans[begun - 1][1]

    def is_code(self, start: int, end: int) -> bool:
        """Returns whether the word here, with its mark, stands in code or goes on as code."""
        return self.is_quoted(start) or bool(_GOES_ON_AS_CODE.match(self._text, end))

    def is_no_tag(self, start: int, end: int) -> bool:
        """Returns whether a `#word` is code or a colour."""
        typed = self._text[start + 1 : end]
        word = typed.lower()
        if _HEX.fullmatch(word):
            before = self._text[max(0, start - 20) : start]
            if word not in _HEX_WORDS or _ENDS_IN_A_COLOUR_WORD.search(before):
                return True
        if word in _DIRECTIVES or word == "of":  # As in "#of retries".
            return True
        may_be_either = word in _DIRECTIVES_OR_TAGS or _IDENTIFIER.fullmatch(typed)
        if may_be_either and not _REST_IS_MARKS.match(self._text, end):
            return True
        if {typed, self._text[start + 1 : end + 1]} & _SPREADSHEET_ERRORS:
            return True
        return self.is_code(start, end)
