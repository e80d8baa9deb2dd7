"""Masks what is left of a secret in a text that was shortened with `…`, as titles and lists are.

The other steps know a secret by its whole shape, or by what closes it, and the cut took that away.
"""

import re

from ideamine.base.secrets.values import MASK, is_placeholder, looks_random, mask

# "://ann:hunter2…", but not the port in "://host:8080/…".
_URL_PASSWORD = re.compile(
    r"(://[^\s/:\"'`\[]{0,100}+:)(?!\d{1,5}[/?#,…])([^\s\"'`<>\\…]{1,200}+)(?=…)"
)
# "@db.example" or "@db:5432". A password may have an @ of its own, so only a dot, a port or a path
# shows that it has ended.
_HOST = re.compile(r"@[\w-]*+[.:/][^@]*+$")
# With no closing quote, only the first word of a passphrase has been masked:
# `password="[REDACTED:secret] horse batt…`.
_REST_OF_QUOTED_VALUE = re.compile(rf"(?<=[=: ][\"'])({MASK}) [^\n\"'…]{{1,200}}+(?=…)")
# A long word that the cut went through: "x7Qp2LmZ9vRt…".
_LAST_WORD = re.compile(r"(?<![\w.+-])[\w.+-]{12,300}+(?=…)", re.ASCII)
# "3f2a9c1e-77b0-4c", "0xdeadbeef"
_HASH_OR_UUID = re.compile(r"(?:0x)?[0-9a-f]{8}[0-9a-f-]*", re.IGNORECASE)


def masked(text: str) -> str:
    """Masks the secrets that end at a `…`."""
    if "…" not in text:
        return text
    text = _URL_PASSWORD.sub(_masked_password, text)
    text = _REST_OF_QUOTED_VALUE.sub(r"\1", text)
    return _LAST_WORD.sub(_masked_word, text)


def _masked_password(match: re.Match[str]) -> str:
    start, password = match.groups()
    # The cut may also have gone through a mask.
    if is_placeholder(password) or re.fullmatch(r"\[[A-Z]*+(?::[a-z-]*+)?", password):
        return match[0]
    if _HOST.search(password):
        return match[0]
    return start + mask("password")


def _masked_word(match: re.Match[str]) -> str:
    """Masks any random word but a hash. If it was only an id, half of it is of no use either."""
    word = _HASH_OR_UUID.sub(" ", match[0])
    # Without a digit, a short one is more likely a name such as `GetByAgentTy`.
    if looks_random(word) and re.search(r"\d|[A-Za-z]{28}", word):
        return mask("secret")
    return match[0]
