"""Tells a value that may be a secret from a placeholder, a variable and a word."""

import re

MASK_START = "[REDACTED:"
MASK = r"\[REDACTED:[a-z0-9-]{1,60}\]"

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_LONG_RUN = re.compile(r"[A-Za-z0-9]{12,}")
_PLACEHOLDER = re.compile(
    rf"""
      {MASK}(?:\\n)?
    | \$[A-Z_][A-Z0-9_]* | \$[a-z_][A-Za-z_]* | \$\d | \$env:\w+     # a shell's variable
    | [$\#]\{{.* | \$\(.* | \{{\{{.* | \{{[\w.\[\]'"()]*\}} | <%.*   # a template's
    | %\w+% | %(?:\(\w+\))?[svqd] | __[A-Z_]+__
    | <[\w\s.'/|-]*>? | \[[A-Za-z\s_-]*\]?
    | (?i:(?:[a-z]+[_-]){{0,2}}(?:x{{3,}}|\*{{3,}}|\.{{3}}|…|<[\w\s-]*>?))
    | (?i:(?:[a-z]+[_-]){{0,3}}your[a-z\s_-]* | [a-z_-]+[_-]here)
    | (?i:change[_-]?me|replace[_-]?me|placeholder|redacted|todo|tbd|n/a)
    | [\W_]{{0,3}} | (?P<filler>\W)(?P=filler)+
    """,
    re.VERBOSE,
)
# Terms that have a digit, such as base64-encoded and 32-byte.
_TERM = re.compile(
    r"(?:(?:base|sha|utf|md|aes|rsa|[ehr]s|ed|oauth|argon|pbkdf|u?int|float|v)-?\d+[a-z]{0,2}"
    r"|\d{1,4}-[a-z]+|1password)(?:-[a-z]+)*",
    re.IGNORECASE,
)


def mask(kind: str) -> str:
    return f"{MASK_START}{kind}]"


def is_placeholder(value: str) -> bool:
    """Whether it only stands for a value, as `${TOKEN}`, `<your key>` and a mask do."""
    return bool(_PLACEHOLDER.fullmatch(value))


def words_of(name: str) -> list[str]:
    """The words of an identifier in any style, in lower case."""
    return [word.lower() for word in _WORD.findall(name)]


def is_obscure(value: str) -> bool:
    """Whether it mixes letters with digits or signs, as no word of a sentence does."""
    if _TERM.fullmatch(value) or not any(map(str.isalpha, value)):
        return False
    return bool(re.search(r"\d|\w[!@#$%^&*+]", value)) or looks_random(value)


def looks_random(value: str) -> bool:
    """Whether it has a long run of letters and digits that does not fall into words."""
    return any(len(run) < 3.5 * len(_WORD.findall(run)) for run in _LONG_RUN.findall(value))
