"""Masks keys and passwords in text, before it is stored."""

import re

_KINDS = {
    "private-key": r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?s:.*?)(?:-----END [A-Z ]*-----|\Z)",
    "anthropic-key": r"\bsk-ant-[\w-]{10,}",
    "openai-key": r"\bsk-(?:(?:proj|svcacct|admin|or)-[\w-]{20,}|[A-Za-z0-9]{20,})",
    "github-token": r"\b(?:gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,})",
    "gitlab-token": r"\bglpat-[\w-]{16,}",
    "aws-key": r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    "google-key": r"\bAIza[\w-]{30,}",
    "slack-token": r"\bx(?:ox[a-z]|app)-[\w-]{10,}",
    "npm-token": r"\bnpm_[A-Za-z0-9]{30,}",
    "stripe-key": r"\b(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}",
    "huggingface-token": r"\bhf_[A-Za-z0-9]{30,}",
    "hub-token": r"\bhub_[\w-]{40,}",
    "jwt": r"\beyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*",
}
_KNOWN = re.compile("|".join(f"({pattern})" for pattern in _KINDS.values()), re.ASCII)
# Here what stands before tells that it is a secret, and stays. A value needs a digit, or code such
# as `token = read_token()` would be masked. In an environment's line it needs none.
_UNMASKED = r"(?!\[REDACTED)"
_CHARACTERS = r"[\w.~+/=!@#%^&*-][\w.~+/=!@#$%^&*-]{7,}"
_VALUE = rf"{_UNMASKED}(?=[^\s\"'`]{{0,200}}\d){_CHARACTERS}"
_NAME = r"(?:pass(?:word|wd|phrase)|[_-]pass|secret|token|(?:api|access|secret|private)[ _-]?key)"
_IS = r"(?:_base)?[\"'*]{0,2} ?(?:[=:]\*{0,2}| is) ?"
_OPTION = rf"--(?:[a-z]{{1,20}}-)?{_NAME}[ =]"
_INTRODUCED = [
    ("bearer-token", rf"(?i)(\b(?:Bearer|Authorization: Basic) +){_VALUE}"),
    ("password", rf"(://[^\s/:@]{{0,100}}:){_UNMASKED}[^\s/@]{{1,200}}(?=@)"),
    (
        "password",
        rf"(\bcurl\b.{{0,300}}? (?:-u|--user) [\"']?[^\s:]{{1,100}}:){_UNMASKED}[^\s\"'$]+",
    ),
    ("secret", rf"(?i)((?:{_NAME}{_IS}|{_OPTION})[\"'`]?){_VALUE}"),
    ("secret", rf"((?:PASSWORD|_PASS|SECRET|TOKEN|API_KEY)=[\"']?){_CHARACTERS}(?![\w.(\[])"),
]
_COMPILED = [(kind, re.compile(pattern)) for kind, pattern in _INTRODUCED]


def masked(text: str) -> str:
    kinds = list(_KINDS)
    text = _KNOWN.sub(lambda found: f"[REDACTED:{kinds[(found.lastindex or 1) - 1]}]", text)
    for kind, pattern in _COMPILED:
        text = pattern.sub(rf"\1[REDACTED:{kind}]", text)
    return text


def masked_answer(question: str, answer: str) -> str:
    """A lone word with a digit is a secret if one was just asked for."""
    is_asked_for = re.search(rf"(?i){_NAME}\b[^.?]{{0,80}}\?\s*$", question[-300:])
    return "[REDACTED:secret]" if is_asked_for and re.fullmatch(_VALUE, answer.strip()) else answer


def is_masked(*texts: str) -> bool:
    return any("[REDACTED:" in text for text in texts)
