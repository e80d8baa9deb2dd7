"""Tells a value that may be a secret from a placeholder, a variable and a word."""

import re

MASK_START = "[REDACTED:"
# The pattern of a whole mask, such as "[REDACTED:github-token]".
MASK = r"\[REDACTED:[a-z0-9-]{1,60}\]"

# One word of an identifier: "parseHTTP2" has "parse", "HTTP" and "2".
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
# Enough letters and digits in a row to judge whether they are random: "x7Qp2LmZ9vRt".
_LONG_RUN = re.compile(r"[A-Za-z0-9]{12,}")
# Random characters split into shorter "words", on average, than a name in camel case does.
_MIN_AVERAGE_WORD_LENGTH = 3.5
# What stands in a secret's place in code and manuals. Line by line, for example:
#   [REDACTED:jwt]
#   $TOKEN, $1, $env:KEY
#   ${TOKEN}, $(cat key), {{ token }}, {token}
#   %TOKEN%, %s, __TOKEN__
#   <api key>, [password]
#   sk-xxxx, ghp_***, sk-...
#   your-api-key, token_here
#   changeme, TODO
#   up to three signs, or one sign repeated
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
    """Returns the text that replaces a secret of this kind."""
    return f"{MASK_START}{kind}]"


def is_placeholder(value: str) -> bool:
    """Returns whether the text only stands for a value, as `${TOKEN}` and a mask do."""
    return bool(_PLACEHOLDER.fullmatch(value))


def split_identifier(name: str) -> list[str]:
    """Splits an identifier of any style into its words, in lower case."""
    return [word.lower() for word in _WORD.findall(name)]


def is_obscure(value: str) -> bool:
    """Returns whether the value is random, or mixes letters with digits or signs."""
    if _TERM.fullmatch(value) or not any(map(str.isalpha, value)):
        return False
    return bool(re.search(r"\d|\w[!@#$%^&*+]", value)) or looks_random(value)


def looks_random(value: str) -> bool:
    """Returns whether the value has a long run of letters and digits that forms no words."""
    return any(
        len(run) < _MIN_AVERAGE_WORD_LENGTH * len(_WORD.findall(run))
        for run in _LONG_RUN.findall(value)
    )
