"""Masks what is left of a secret in a text that was shortened with `…`, as titles and lists are.

The other steps know a secret by its whole shape, or by what closes it, and the cut took that away.
"""

import re

from ideamine.base.secrets.values import MASK, is_placeholder, looks_random, mask

_PASSWORD_OF_AN_ADDRESS = re.compile(
    r"(://[^\s/:\"'`\[]{0,100}+:)(?!\d{1,5}[/?#,…])([^\s\"'`<>\\…]{1,200}+)(?=…)"
)
# A password may have an @ of its own, so only a dot, a port or a path shows that it has ended.
_HOST = re.compile(r"@[\w-]*+[.:/][^@]*+$")
# With no closing quote, only the first word of a passphrase has been masked.
_REST_OF_A_QUOTE = re.compile(rf"(?<=[=: ][\"'])({MASK}) [^\n\"'…]{{1,200}}+(?=…)")
_LAST_WORD = re.compile(r"(?<![\w.+-])[\w.+-]{12,300}+(?=…)", re.ASCII)
_HASH_OR_UUID = re.compile(r"(?:0x)?[0-9a-f]{8}[0-9a-f-]*", re.IGNORECASE)


def masked(text: str) -> str:
    if "…" not in text:
        return text
    text = _PASSWORD_OF_AN_ADDRESS.sub(_masked_password, text)
    text = _REST_OF_A_QUOTE.sub(r"\1", text)
    return _LAST_WORD.sub(_masked_word, text)


def _masked_password(found: re.Match[str]) -> str:
    start, password = found.groups()
    # The cut may also have gone through a mask.
    if is_placeholder(password) or re.fullmatch(r"\[[A-Z]*+(?::[a-z-]*+)?", password):
        return found[0]
    if _HOST.search(password):
        return found[0]
    return start + mask("password")


def _masked_word(found: re.Match[str]) -> str:
    """Masks any random word but a hash. If it was only an id, half of it is of no use either."""
    word = _HASH_OR_UUID.sub(" ", found[0])
    # Without a digit, a short one is more likely a name such as `GetByAgentTy`.
    if looks_random(word) and re.search(r"\d|[A-Za-z]{28}", word):
        return mask("secret")
    return found[0]
