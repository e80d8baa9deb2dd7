"""Masks a value whose label says that it is a secret, as in `DB_PASSWORD=hunter2`.

The label stays. The less certain the label, the more the value has to look like a secret.
"""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from ideamine.base.secrets.values import (
    MASK,
    MASK_START,
    is_obscure,
    is_placeholder,
    looks_random,
    mask,
    words_of,
)

_Kind = Literal["password", "secret", "token", "key"]

_IN_OTHER_LANGUAGES = (
    "passwort|kennwort|wachtwoord|contraseña|senha|mot de passe|hasło|lösenord"
    "|пароль|密码|密碼|パスワード|비밀번호"
)
_STEM = re.compile(f"{_IN_OTHER_LANGUAGES}|pass|pw|secret|token|key|auth|sig|credential|salt|sess")
_KEYWORD = re.compile(rf"(?:{_STEM.pattern})[a-z0-9_-]{{0,40}}+", re.IGNORECASE)
_START_OF_THE_NAME = re.compile(
    r"(?<![\w.-])(?:(?:api|access|secret|private|master|license) )?[\w.-]*+\Z",
    re.IGNORECASE | re.ASCII,
)
_VARIANT = r"(?: (?:base|data|value|prod|production|staging|dev|test|local|old|new|\d+))?"
# By the name's words. The first that fits counts.
_KINDS: dict[_Kind, re.Pattern[str]] = {
    "password": re.compile(rf"(?:pass ?(?:word|wd|phrase|code)|\b(?:pass|pwd|pw)){_VARIANT}$"),
    "secret": re.compile(
        r"(?:secret|(?:api|access|secret|private|master|app|auth|account|encryption|signing"
        rf"|license) ?key){_VARIANT}$"
    ),
    "token": re.compile(rf"token{_VARIANT}$"),
    "key": re.compile(
        r"\b(?:keys?|password|secrets?|tokens?|credentials?|salt)\b"
        r"|\b(?:auth|authorization|sig|signature|phpsessid|jsessionid|sessionid)$"
    ),
}
_NOT_A_SECRETS_NAME = re.compile(
    r"\b(?:public|pub|publishable|cache|sort|primary|foreign|partition|idempotency|page|max|min)\b"
    r"|\b(?:id|name|file|path|dir|url|hash|sha|fingerprint)$"
)

_QUOTE = r"\\*[\"'`]"
_SEPARATOR = re.compile(
    rf"""
      (?P<pair>{_QUOTE}?,?(?:\s|\\n){{1,40}}+{_QUOTE}?(?i:value){_QUOTE}?[ ]?[:=][ ]?
      | </key>\s{{0,40}}+<string>)
    | (?P<assignment>
        {_QUOTE}?\]?(?::[ ]?&?(?i:str|string)|[ ]string)?[ \t]{{0,40}}+(?::=|=>|\?=|=(?![=~]))
        [ \t]{{0,40}}+)
    | (?P<colon>
        (?:{_QUOTE}|[*_]{{1,2}})?[ ]?[:：](?!:)(?:[*_]{{1,2}}(?=\s))?[ \t]{{0,40}}+)
        (?P<next_line>(?:[|>]-?)?\r?\n[ \t]{{0,40}}+)?
    | (?P<element>>(?:\r?\n[ \t]{{0,40}}+(?=\S{{1,200}}+\s{{1,40}}+</))?(?:<!\[CDATA\[)?)
    | (?P<argument>(?:[\"'],[ ]?|\()(?=[\"']))
    | (?P<sentence>
        (?:[ ](?:for|of|to|on)(?:[ ][\w.@-]{{1,40}}+){{1,3}}?)?[ ](?:is|was|ist|est|es):?[ ]
      | [*`]{{0,2}}[ ]{{1,40}}+[|–—-][ ]{{1,40}}+
      | [ ]to[ ])
    | (?P<space>[ \t]{{1,40}}+)
    """,
    re.VERBOSE,
)
_QUOTED = re.compile(
    r"""[bru]?(?P<quote>\\{0,3}["'`])(?P<value>(?:(?!(?P=quote))(?:\\.|[^\n\\]))*+)(?P=quote)"""
    r"|[“‘„«](?P<typeset>[^\n“”‘’„«»]*+)[”’“»]"
)
_BARE_CHARACTER = r"""(?:(?!\\[nr]|\\+["']|</|\]\]>|[，。])[^\s"'`]|(?<=\w)["'](?=\w))"""
# A value is judged by its start. Else a text of nothing but labels would take quadratic time.
_JUDGED_LENGTH = 120
_BARE = re.compile(rf"(?:{_QUOTE}|\*\*(?=\w))?(?P<value>{_BARE_CHARACTER}{{1,{_JUDGED_LENGTH}}}+)")
_REST_OF_BARE = re.compile(rf"{_BARE_CHARACTER}*+")
_NEXT_PARAMETER = re.compile(r"[&;,][A-Za-z][\w.-]+=|;[A-Z][a-z]+$")

_CODE = re.compile(
    r"""[*&!@]?[A-Za-z_$][A-Za-z_]*\d{0,3}(?:(?:\??\.|::|->)[A-Za-z_]\w*)*
    (?:[(\[<](?:[\w.,:*&+\[\]()<>-]*|["'].*)|\{\}?|!)? | [(\[{].*""",
    re.VERBOSE,
)
_FILE_OR_ADDRESS = re.compile(r"(?:[a-z][a-z0-9+]*://|~/|\.\.?/|/[a-z]+/|[A-Z]:\\|arn:).*")
_OPEN_CALL = re.compile(r"(?:\w\(|\{)[^(){}]*+\Z")
# Kubernetes takes the two lines of a pair in either order.
_VALUE_BEFORE_ITS_NAME = re.compile(
    r"- (value: [^\n]{1,500}+)(\n[ \t]{1,40}+)(name: [\w\"']{1,80}+)"
)
_USER_NAME = re.compile(r"\b(?:user(?:name)?|login|e-?mail)\W{0,3}[:=]", re.IGNORECASE)
_NEVER_A_SECRET = frozenset(
    """null none nil undefined true false yes no on off empty unset str string int bool boolean
    bytes text any unknown number object secretstr varchar required optional hidden missing invalid
    incorrect wrong expired ok value input data await new not lambda function func if the a an is
    are was be must should can cannot will use used see set your my our this that it its in to for
    from with and or at as same only please enter stored""".split()
)
_WORDS_OF_VARIABLES = frozenset("password passwd pass pwd pw secret token key".split())


@dataclass(frozen=True)
class _Candidate:
    name: str
    kind: _Kind
    separator: str
    """The name of its group in `_SEPARATOR`."""
    label: str
    """The name and the separator, as they are written."""
    value: str
    is_quoted: bool
    before: str
    after: str

    @property
    def is_in_environment(self) -> bool:
        return self.name.isupper() and self.label == f"{self.name}="

    @property
    def ends_its_line(self) -> bool:
        return bool(re.match(r"[.*]* *(?:\Z|[\r\n#\"'`<|]|\\n)", self.after))


def masked(text: str) -> str:
    if not _STEM.search(text.lower()):  # Far quicker than a search that ignores case.
        return text
    text = _VALUE_BEFORE_ITS_NAME.sub(_masked_pair, text)
    pieces, copied = [], 0
    for keyword in _KEYWORD.finditer(text):
        if keyword.start() >= copied and (span := _secret_after(keyword)):
            pieces += [text[copied : span[0]], mask("secret")]
            copied = span[1]
    return "".join([*pieces, text[copied:]])


def _masked_pair(pair: re.Match[str]) -> str:
    value, gap, name = pair.groups()
    in_usual_order = masked(name + gap + value)
    if not in_usual_order.startswith(name + gap):
        return pair[0]
    return "- " + in_usual_order.removeprefix(name + gap) + gap + name


def _secret_after(keyword: re.Match[str]) -> tuple[int, int] | None:
    """Where the secret is that this keyword labels, if there is one."""
    text = keyword.string
    separator = _SEPARATOR.match(text, keyword.end())
    if not separator:
        return None
    name = _name_around(keyword)
    kind = _kind_of(name)
    name_start = keyword.end() - len(name)
    if not kind or text.endswith(MASK_START, 0, name_start):
        return None
    # In an environment's line or after a colon, & and ; are part of the value.
    is_a_parameter = separator[0] == "=" and not name.isupper()
    start, end, is_quoted = _value_at(text, separator.end(), is_a_parameter)
    candidate = _Candidate(
        name=name,
        kind=kind,
        separator=separator.lastgroup or "",
        label=text[name_start : separator.end()],
        value=text[start:end],
        is_quoted=is_quoted,
        before=text[max(0, name_start - 80) : name_start],
        after=text[end : end + 20],
    )
    if not _is_secret(candidate):
        return None
    if not is_quoted and end - start > _JUDGED_LENGTH - 10:
        rest = _REST_OF_BARE.match(text, start)
        end = start + len(_trimmed(rest[0] if rest else "", is_a_parameter))
    return start, end


def _name_around(keyword: re.Match[str]) -> str:
    before = keyword.string[max(0, keyword.start() - 40) : keyword.start()]
    start = _START_OF_THE_NAME.search(before.replace("\\n", "\n"))
    return (start[0] if start else "") + keyword[0]


@lru_cache(maxsize=1024)
def _kind_of(name: str) -> _Kind | None:
    if re.search(rf"(?:{_IN_OTHER_LANGUAGES})$", name, re.IGNORECASE):
        return "password"
    words = " ".join(words_of(name.rpartition(".")[2]))
    if name == "PASS":  # A test's result.
        return "key"
    if name == "PWD" or name.lower() == "pass" or name.endswith("-pass"):  # As in "two-pass".
        return "token"
    for kind, pattern in _KINDS.items():
        if pattern.search(words):
            is_uncertain = kind in ("token", "key")
            return None if is_uncertain and _NOT_A_SECRETS_NAME.search(words) else kind
    return None


def _value_at(text: str, position: int, is_a_parameter: bool) -> tuple[int, int, bool]:
    """Its start, its end, and whether it is quoted."""
    if quoted := _QUOTED.match(text, position):
        return *quoted.span("value" if quoted["quote"] else "typeset"), True
    if bare := _BARE.match(text, position):
        start = bare.start("value")
        return start, start + len(_trimmed(bare["value"], is_a_parameter)), False
    return position, position, False


def _trimmed(value: str, is_a_parameter: bool) -> str:
    """A bare value without the next parameter, and the punctuation of the sentence around it."""
    if is_a_parameter:
        value = _NEXT_PARAMETER.split(value, maxsplit=1)[0]
    if is_placeholder(value):
        return value
    if whole := re.match(rf"{MASK}(?=\W*$)", value):
        return whole[0]
    value = value.rstrip(".,;:").removesuffix("**")
    for opening, closing in ("()", "[]", "{}"):
        if opening not in value:
            value = value.rstrip(closing)
    return value


def _is_secret(found: _Candidate) -> bool:
    value = found.value
    if is_placeholder(value) or value.lower() in _NEVER_A_SECRET:
        return False
    if _FILE_OR_ADDRESS.fullmatch(value) or _is_code(found):
        return False
    if found.kind == "key":
        return len(value) >= 20 and looks_random(value) and not re.search(r"\s", value)
    if found.is_quoted and _is_a_phrase(found):
        return False
    if found.separator in ("sentence", "space", "next_line"):
        return _is_secret_in_a_sentence(found)
    if found.separator == "argument":
        return _is_set_by_a_call(found)
    if found.separator == "element" and not _follows_its_opening_tag(found):
        return False
    follows_a_user = found.name.lower() == "pass" and _USER_NAME.search(found.before)
    if found.kind == "password" or follows_a_user:
        return found.is_quoted or not _is_prose(found)
    if not any(map(str.isalpha, value)):
        return found.kind == "secret" and len(value) >= 8
    if is_obscure(value):
        return len(value) >= 6
    if found.name.isupper() and found.kind == "secret":
        return found.is_quoted or not _is_prose(found)
    if found.kind == "secret":
        return len(value) >= 6 and (found.is_quoted or not _is_prose(found))
    if found.is_quoted and len(value) >= 16 and value.isalpha():
        return True
    return len(value) >= 8 and (found.is_in_environment or found.name.startswith("--"))


def _is_code(found: _Candidate) -> bool:
    """Whether the value is a variable, a call or a type."""
    value = found.value
    words = words_of(value)
    is_a_variables_name = re.fullmatch(r"[A-Z_]+|[a-z_][A-Za-z_]*", value) and (
        words[-1:] == words_of(found.name)[-1:]
        or (len(words) > 1 and _WORDS_OF_VARIABLES.intersection(words))
    )
    if found.is_quoted or found.is_in_environment:
        is_a_lookup = not found.is_quoted and re.match(r"[a-z.]+\w*[(\[]?$|process\.env\.", value)
        is_a_call = is_a_lookup and (value[-1] in "([" or ".env" in value)
        return bool(is_a_call or (is_a_variables_name and value.isupper()))
    if is_a_variables_name:
        return True
    if looks_random(value) or not _CODE.fullmatch(value):
        return False
    if found.separator == "element":
        return False
    if re.search(r"[(\[{<]|::|->|^[*&]", value):
        return True
    if re.search(r"\.[A-Za-z_]+$", value):
        return value[0].islower() or " " in found.label or words[-1] in _WORDS_OF_VARIABLES
    if is_obscure(value) or found.separator == "pair":
        return False
    is_in_a_call = _OPEN_CALL.search(found.before) and re.match(r" ?[,)}]", found.after)
    is_a_statement = not found.label.endswith("=") and re.match(r";|,\r?\n", found.after)
    is_assigned_a_name = ":=" in found.label or (" = " in found.label and "_" in value)
    return bool(is_in_a_call or is_a_statement or is_assigned_a_name)


def _is_a_phrase(found: _Candidate) -> bool:
    """Whether a quoted value is a message, or the code between two strings."""
    if re.match(r"[^\w\s]{0,3}\s", found.value):
        return True
    words = found.value.lower().split()
    if len(words) == 1:
        return words_of(found.value) == words_of(found.name)
    is_a_sentence = not _NEVER_A_SECRET.isdisjoint(words) or "password" in words
    return is_a_sentence and not found.name.isupper()


def _is_secret_in_a_sentence(found: _Candidate) -> bool:
    """Here only a space, a verb or a line's end stands between the name and the value."""
    value = found.value
    if found.separator == "next_line" and not (found.ends_its_line or "|" in found.label):
        return False
    if found.name.startswith("--") and found.separator == "space":
        return found.is_quoted or is_obscure(value) or not _is_prose(found)
    if found.kind == "password":
        is_in_netrc = re.search(r"\bmachine \S+\s+login \S+\s+$", found.before)
        is_a_string = found.is_quoted and found.label[-1:] == " " and found.after[0] != "`"
        if is_in_netrc or (is_a_string and (found.separator == "sentence" or found.name.isupper())):
            return True
        if found.separator == "sentence" and re.fullmatch(r"\d{6,}|(?:[A-Z][a-z]+){3,}", value):
            return True
        return len(value) >= 6 and is_obscure(value)
    if found.separator == "space":
        return len(value) >= 16 and looks_random(value)
    return len(value) >= 8 and is_obscure(value) and " " not in value


def _is_set_by_a_call(found: _Candidate) -> bool:
    """As by `setPassword("…")` or `define("DB_PASSWORD", "…")`."""
    if found.label.endswith("("):
        return bool(re.search(r"(?:^|\.)(?:set|with)", found.name, re.IGNORECASE))
    return found.name.isupper() and bool(re.search(r"(?i)(?:define|env)\(.$", found.before))


def _follows_its_opening_tag(found: _Candidate) -> bool:
    """False for `<password>` as a placeholder in a command or an address."""
    return bool(re.search(r"<(?:\w+:)?$", found.before) and re.match(r"[^@:/<\[]", found.value))


def _is_prose(found: _Candidate) -> bool:
    """Whether a bare value is just the first word of a sentence, as in `Password: ask Ann`."""
    is_a_small_number = re.fullmatch(r"\d{1,3}\+?", found.value)
    if is_a_small_number and found.label.lower().endswith(": ") and found.name.isalpha():
        return bool(re.match(r" [a-z]", found.after))  # As in "Reset password: 404 on submit".
    if not re.fullmatch(r"[^\W\d_][^\W\dA-Z_]*(?:[-'][a-z]+)?", found.value):
        return False
    if found.label.endswith("=") or found.ends_its_line or _USER_NAME.search(found.before):
        return False
    is_an_identifier = len(words_of(found.name)) > 1 and " " not in found.name
    is_emphasised = bool(re.search(r"\*|_:|:_", found.label)) and found.kind == "password"
    return not (is_an_identifier or is_emphasised)
