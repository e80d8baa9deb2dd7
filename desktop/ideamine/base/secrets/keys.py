"""Masks private keys, and the keys that people paste most, by their shape.

The detector knows most of these too, but only whole and with a valid checksum. Chats hold keys
that are cut off or mistyped.
"""

import re

from ideamine.base.secrets.values import is_placeholder, mask

# By the kind that the mask names. Most are a fixed prefix and then random characters, as in
# "ghp_x7Qp2LmZ…". None may have a capturing group, since a match's group number gives its kind.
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
    # A bot's id, a colon and its key: "123456789:AAx7Qp…".
    "telegram-token": r"\d{8,12}:(?:AA[\w-]{20,}|[\w-]{35}(?![\w-]))",
    "django-key": r"django-insecure-[^\s\"'`\\]{20,}",
    # The token of an ideamine hub.
    "hub-token": r"hub_[\w-]{40,}",
    # A header and a payload, each of them `{"…` in base64, and perhaps a signature:
    # "eyJ….eyJ….x7Qp".
    "jwt": r"eyJ[\w-]{8,500}+\.eyJ[\w-]{8,}+(?:\.[\w-]*)?",
}
_KINDS = list(_SHAPES)
# No shape above is shorter than this.
_LONG_WORD = re.compile(r"(?<!\S)\S{15,}")
# A key starts a word, or follows \n, %20, a terminal's colour or Telegram's /bot.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2})|(?<=[\d\[]m)|(?<=bot))"
_KEY = re.compile(_START + "(?:" + "|".join(f"({s})" for s in _SHAPES.values()) + ")", re.ASCII)
# The secret half of an AWS key has no shape of its own, and stands beside its id:
# "[REDACTED:aws-key], " and then 40 characters of base64.
_AFTER_AN_AWS_KEY = re.compile(r"(\[REDACTED:aws-key\]\W{1,8}?)[A-Za-z0-9/+]{40}(?![\w/+])")

# "-----BEGIN RSA PRIVATE KEY-----", "-----BEGIN PGP PRIVATE KEY BLOCK-----"
_HEADER = r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,10}-----"
# "-----END RSA PRIVATE KEY-----"
_FOOTER = r"-----END [A-Z ]{1,40}-----"
# What stands between a key's lines in a file, a string, a quotation or a diff: a line break,
# a written-out "\n", "> ", "-", or a line number before a tab.
_GAP = r"(?:\\+[nr]|-(?!----)|\\|[^\w\\-]|\d{1,5}(?=[\t→])){0,80}+"
# "Proc-Type: 4,ENCRYPTED"
_FIELD = r"(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{0,100}+"
# A line of base64.
_FULL_LINE = r"[A-Za-z0-9+/=]{20,}+"
# The last line of base64. It could be any word, so it counts only in a key that has its footer.
_SHORT_LINE = r"[A-Za-z0-9+/=]{1,19}+(?=[\r\n\\\"'.…]| -----| =)"
# A whole key, or the full lines of one that was cut off. A header alone is left as it is.
_PRIVATE_KEY = re.compile(
    rf"{_HEADER}(?:{_GAP}{_FIELD})*+"
    rf"(?:(?:{_GAP}(?:{_FULL_LINE}|{_SHORT_LINE}))++{_GAP}{_FOOTER}|(?:{_GAP}{_FULL_LINE})++)"
)


def masked(text: str) -> str:
    """Masks private keys, and keys with a well-known prefix."""
    text = _PRIVATE_KEY.sub(mask("private-key"), text)
    # Only long words are searched, which is several times faster.
    text = _LONG_WORD.sub(lambda word: _KEY.sub(_masked_key, word[0]), text)
    return _AFTER_AN_AWS_KEY.sub(rf"\1{mask('aws-secret')}", text)


def _masked_key(key: re.Match[str]) -> str:
    # As in "sk-ant-your-key-here".
    if "your" in key[0].lower() and is_placeholder(key[0]):
        return key[0]
    return mask(_KINDS[(key.lastindex or 1) - 1])
