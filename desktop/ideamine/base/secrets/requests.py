"""Masks the secrets that have a fixed place in an address, a header or a command."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from ideamine.base.secrets.values import MASK_START, is_obscure, is_placeholder, looks_random, mask


@dataclass(frozen=True)
class _Place:
    kind: str
    pattern: re.Pattern[str]
    """Its last group that matches is the secret."""
    is_secret: Callable[[str], bool] = bool

    def masked(self, found: re.Match[str]) -> str:
        group = found.lastindex or 0
        is_in_a_mask = found.string.endswith(MASK_START, 0, found.start(group))
        if is_in_a_mask or is_placeholder(found[group]) or not self.is_secret(found[group]):
            return found[0]
        before = found.string[found.start() : found.start(group)]
        after = found.string[found.end(group) : found.end()]
        return before + mask(self.kind) + after


def _is_a_password(word: str) -> bool:
    """False for the word that a manual has in a password's place."""
    return word.lower() not in ("password", "pass", "passwd", "pwd")


def _is_a_token(word: str) -> bool:
    return len(word) >= 8 and is_obscure(word)


_IN_AN_ADDRESS = r"[^\s\"'`<>\\]"
_ARGUMENT = r"""(?:'([^'\n]{1,200})'|"([^"\n]{1,200})"|(?![-=])([^\s"'`]{1,200}))"""
_OTHER_ARGUMENTS = r"(?:[^\n|;&]|\\\n){0,200}?"
_WEBHOOKS = (
    r"hooks\.slack\.com/(?:services|workflows|triggers)/",
    r"discord(?:app)?\.com/api/(?:v\d+/)?webhooks/",
    r"\.office\.com/webhook(?:b2)?/",
    r"hooks\.zapier\.com/hooks/catch/",
    r"maker\.ifttt\.com/trigger/[\w/]{1,80}/key/",
)
_PLACES = (
    # The password ends at the last @ before the host. One that starts as a port and a path is none.
    _Place(
        "password",
        re.compile(
            r"://[^\s/:\"'`\[]{0,100}+:(?!\d{1,5}[/?#,]|//)"
            rf"({_IN_AN_ADDRESS}{{1,200}}?)"
            r"@(?![^\s/?\"'`,]{0,200}@)"
        ),
        _is_a_password,
    ),
    _Place("token", re.compile(r"://([\w-]{20,200}+)@"), looks_random),
    _Place(
        "webhook",
        re.compile(rf"(?:{'|'.join(_WEBHOOKS)})([\w/@-]{{12,}})"),
        is_obscure,
    ),
    _Place(
        "webhook",
        re.compile(r"hooks?/(?:[\w-]{1,19}+/){0,3}+([\w-]{20,}+)(?!\.\w)"),
        looks_random,
    ),
    _Place("password", re.compile(r"\w:([^\s\"'`:@]{1,100}+)@(?:tcp|unix)\("), _is_a_password),
    _Place("cookie", re.compile(r"(?i:cookie): ([\w%.+/-]{20,}+=*+)(?![^\s\"'`])"), looks_random),
    _Place(
        "bearer-token",
        re.compile(
            r"(?i)authorization\\?[\"']?\]?[:=, ]{1,4}\\?[\"']?(?:Bearer|Basic|Token|Bot|ApiKey) +"
            r"([\w.~+/=:|-]{8,})"
        ),
        lambda word: is_obscure(word) or not re.fullmatch(r"[A-Z_]+|[A-Za-z][a-z_.-]+", word),
    ),
    _Place("bearer-token", re.compile(r"(?i)\bBearer +([\w.~+/=|-]*[\w=])"), _is_a_token),
    _Place(
        "password",
        re.compile(
            rf"\bcurl\b{_OTHER_ARGUMENTS} (?:-u ?|--user[ =])[\"']?[^\s:]{{1,100}}+:([^\s\"'`]+)"
        ),
        _is_a_password,
    ),
    _Place(
        "password",
        re.compile(rf"\b(?:mysql|mariadb)[a-z-]{{0,10}}(?= ){_OTHER_ARGUMENTS} -p{_ARGUMENT}"),
    ),
    _Place(
        "password",
        re.compile(
            rf"\b(?:sshpass -p ?|redis-cli\b{_OTHER_ARGUMENTS} -a "
            rf"|(?:(?:docker|podman|az|oc) login|mongo(?:sh|dump|restore)?)\b{_OTHER_ARGUMENTS} -p "
            r"|(?:un)?zip (?:-\w+ )?-P |htpasswd -\w{0,4}b\w{0,4} \S{1,200} \S{1,100} "
            rf"|pass(?:in|out|word)? pass:|sqlcmd\b{_OTHER_ARGUMENTS} -P ){_ARGUMENT}"
        ),
    ),
    _Place(
        "password",
        re.compile(r"""(?:\bauth=|BasicAuth)\(["'][^"'\n]{0,100}["'], ?["']([^"'\n]{1,200})["']"""),
        _is_a_password,
    ),
    _Place("password", re.compile(r"(?i:IDENTIFIED (?:WITH \w+ )?BY) ['\"]([^'\"\n]{1,200})['\"]")),
)

# Each pattern here needs one of these. Most texts have none, and are spared the patterns.
_HINT = re.compile(
    r"://|\.com/|hook|@tcp|@unix|auth|bearer|cookie|identified"
    r"|curl|mysql|mariadb|sshpass|redis-cli|htpasswd|pass:| -p "
)
_COOKIE_HEADER = re.compile(
    r"(?i:cookies?\\?[\"'*]{0,2}[:= ][ =*]{0,3}| -b )\\?[\"'`]?"
    r"(?:[\w.-]{1,100}+=\"?[^\s;\"'`\\]*+\"?(?:; ?)?)++"
)
_COOKIE = re.compile(r"([\w.-]{1,100}+)=\"?([^\s;\"'`\\=][^\s;\"'`\\]*+)")
_SESSION_COOKIE = re.compile(r"sess|sid|auth|token|jwt|csrf|xsrf|login|remember", re.IGNORECASE)


def masked(text: str) -> str:
    if not _HINT.search(text.lower()):
        return text
    for place in _PLACES:
        text = place.pattern.sub(place.masked, text)
    return _COOKIE_HEADER.sub(lambda header: _COOKIE.sub(_masked_cookie, header[0]), text)


def _masked_cookie(cookie: re.Match[str]) -> str:
    """A preference such as `theme=dark` stays."""
    name, value = cookie.groups()
    if name.lower() in ("path", "domain", "expires") or is_placeholder(value):
        return cookie[0]
    if _SESSION_COOKIE.search(name) or _is_a_token(value):
        return cookie[0].removesuffix(value) + mask("cookie")
    return cookie[0]
