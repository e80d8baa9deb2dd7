"""Masks private keys, and the keys that people paste most, by their shape.

The detector knows most of these too, but only whole and with a valid checksum. Chats hold keys
that are cut off or mistyped.
"""

import re

from ideamine.base.secrets.values import is_placeholder, mask

_SHAPES = {
    "anthropic-key": r"sk-ant-[\w-]{10,}",
    "openai-key": r"sk-(?:(?:proj|svcacct|admin|or)-[\w-]{20,}|[A-Za-z0-9]{20,})",
    "groq-key": r"gsk_[A-Za-z0-9]{20,}",
    "github-token": r"gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,}",
    "gitlab-token": r"glpat-[\w-]{16,}(?:\.\w{2}\.\w{9})?",
    "aws-key": r"(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    "google-key": r"AIza[\w-]{30,}",
    "google-secret": r"GOCSPX-[\w-]{20,}|ya29\.[\w.-]{20,}[\w-]",
    "mailgun-key": r"key-[0-9a-f]{32}\b",
    "slack-token": r"x(?:ox[a-z]|app)-[\w-]{10,}",
    "npm-token": r"npm_[A-Za-z0-9]{30,}",
    "pypi-token": r"pypi-Ag[\w-]{20,}",
    "sendgrid-key": r"SG\.[\w-]{16,64}\.[\w-]{16,}",
    "stripe-key": r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}",
    "huggingface-token": r"hf_[A-Za-z0-9]{30,}",
    "telegram-token": r"\d{8,12}:(?:AA[\w-]{20,}|[\w-]{35}(?![\w-]))",
    "django-key": r"django-insecure-[^\s\"'`\\]{20,}",
    "hub-token": r"hub_[\w-]{40,}",
    "jwt": r"eyJ[\w-]{8,500}+\.eyJ[\w-]{8,}+(?:\.[\w-]*)?",
}
_KINDS = list(_SHAPES)
_LONG_WORD = re.compile(r"(?<!\S)\S{15,}")
# A key starts a word, or follows \n, %20, a terminal's colour or Telegram's /bot.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2})|(?<=[\d\[]m)|(?<=bot))"
_KEY = re.compile(_START + "(?:" + "|".join(f"({s})" for s in _SHAPES.values()) + ")", re.ASCII)
# The secret half of an AWS key has no shape of its own, and stands beside its id.
_AFTER_AN_AWS_KEY = re.compile(r"(\[REDACTED:aws-key\]\W{1,8}?)[A-Za-z0-9/+]{40}(?![\w/+])")

_HEADER = r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,10}-----"
_FOOTER = r"-----END [A-Z ]{1,40}-----"
# What stands between a key's lines in a file, a string, a quotation or a diff.
_GAP = r"(?:\\+[nr]|-(?!----)|\\|[^\w\\-]|\d{1,5}(?=[\t→])){0,80}+"
_FIELD = r"(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{0,100}+"
_FULL_LINE = r"[A-Za-z0-9+/=]{20,}+"
_SHORT_LINE = r"[A-Za-z0-9+/=]{1,19}+(?=[\r\n\\\"'.…]| -----| =)"
_PRIVATE_KEY = re.compile(
    rf"{_HEADER}(?:{_GAP}{_FIELD})*+"
    rf"(?:(?:{_GAP}(?:{_FULL_LINE}|{_SHORT_LINE}))++{_GAP}{_FOOTER}|(?:{_GAP}{_FULL_LINE})++)"
)


def masked(text: str) -> str:
    text = _PRIVATE_KEY.sub(mask("private-key"), text)
    # Only long words are searched, which is several times faster.
    text = _LONG_WORD.sub(lambda word: _KEY.sub(_masked_key, word[0]), text)
    return _AFTER_AN_AWS_KEY.sub(rf"\1{mask('aws-secret')}", text)


def _masked_key(key: re.Match[str]) -> str:
    if "your" in key[0].lower() and is_placeholder(key[0]):
        return key[0]
    return mask(_KINDS[(key.lastindex or 1) - 1])
