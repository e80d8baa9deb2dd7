"""Splits a file into lines of classed tokens, in which every character can be seen."""

import functools
from typing import Any, Literal

import regex
from pygments import token
from pygments.lexers import find_lexer_class_for_filename

TokenClass = Literal["keyword", "string", "comment", "number", "name", "invisible", ""]
Token = tuple[TokenClass, str]

# The first that a token belongs to counts.
_CLASSES: tuple[tuple[tuple[str, ...], TokenClass], ...] = (
    (token.Comment.Preproc, "keyword"),
    (token.Comment.PreprocFile, "string"),
    (token.Comment, "comment"),
    (token.Keyword, "keyword"),
    (token.Operator.Word, "keyword"),
    (token.Generic.Heading, "keyword"),
    (token.Generic.Subheading, "keyword"),
    (token.String, "string"),
    (token.Number, "number"),
    (token.Name.Function, "name"),
    (token.Name.Class, "name"),
    (token.Name.Decorator, "name"),
    (token.Name.Builtin, "name"),
    (token.Name.Tag, "name"),
    (token.Name.Attribute, "name"),
)
# Pygments takes about a second for this many characters.
_MAX_HIGHLIGHTED = 200_000
# Some lexers take quadratic time on one long line, as in a minified file.
_MAX_HIGHLIGHTED_LINE = 2000
# Controls, what is drawn as nothing or reorders a line, and blanks that pass for a space.
_INVISIBLE = regex.compile(r"((?![\t\n ])[\p{Cc}\p{Cf}\p{Z}\p{Default_Ignorable_Code_Point}])")


def is_source(path: str) -> bool:
    """Returns whether a file's name is that of a programming or markup language."""
    return _lexer(path.rpartition("/")[2]) is not None


def visible(text: str) -> str:
    """Writes each invisible character as its code, such as `<U+202E>`."""
    return str(_INVISIBLE.sub(lambda match: f"<U+{ord(match[0]):04X}>", text))


def highlight(path: str, text: str) -> list[list[Token]]:
    """Returns the tokens of each line. Only `\\n` ends a line, as for git."""
    lexer = _lexer(path.rpartition("/")[2])
    plain = text.split("\n")
    if lexer and len(text) <= _MAX_HIGHLIGHTED and max(map(len, plain)) <= _MAX_HIGHLIGHTED_LINE:
        # Not `get_tokens`, which changes line ends. Lexers expect the last line to have one.
        found = [(kind, value) for _, kind, value in lexer().get_tokens_unprocessed(text + "\n")]
        # A lexer that drops or changes text must not decide what the reviewer sees.
        if "".join(value for _, value in found) == text + "\n":
            return _into_lines([(_class_of(kind), value) for kind, value in found])
    return [[("", line)] if line else [] for line in plain]


def reveal(tokens: list[Token]) -> list[Token]:
    """Gives each invisible character a token of its own, with its code as the text."""
    shown: list[Token] = []
    for kind, text in tokens:
        for number, part in enumerate(_INVISIBLE.split(text)):
            if number % 2:
                shown.append(("invisible", visible(part)))
            elif part:
                shown.append((kind, part))
    return shown


def _into_lines(tokens: list[Token]) -> list[list[Token]]:
    lines: list[list[Token]] = [[]]
    for kind, text in tokens:
        for number, part in enumerate(text.split("\n")):
            if number:
                lines.append([])
            line = lines[-1]
            if line and line[-1][0] == kind:
                line[-1] = (kind, line[-1][1] + part)
            elif part:
                line.append((kind, part))
    return lines


@functools.cache
def _class_of(kind: tuple[str, ...]) -> TokenClass:
    return next((name for family, name in _CLASSES if kind[: len(family)] == family), "")


@functools.lru_cache(maxsize=256)
def _lexer(name: str) -> Any:
    """Returns the class, since some lexers keep state and pages are served by several threads."""
    return find_lexer_class_for_filename(name)
