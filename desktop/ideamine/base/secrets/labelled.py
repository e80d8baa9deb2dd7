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
    split_identifier,
)

_Kind = Literal["password", "secret", "token", "key"]
"""What a label calls its value, from the most certain secret to the least."""

_PASSWORD_IN_OTHER_LANGUAGES = (
    "passwort|kennwort|wachtwoord|contraseña|senha|mot de passe|hasło|lösenord"
    "|пароль|密码|密碼|パスワード|비밀번호"
)
# Every label has one of these in it.
_STEM = re.compile(
    f"{_PASSWORD_IN_OTHER_LANGUAGES}|pass|pw|secret|token|key|auth|sig|credential|salt|sess"
)
# A name from its stem to its end: the "PASSWORD_PROD" of "DB_PASSWORD_PROD".
_KEYWORD = re.compile(rf"(?:{_STEM.pattern})[a-z0-9_-]{{0,40}}+", re.IGNORECASE)
# What the name has before its stem: the "DB_" of "DB_PASSWORD", or the "api " of "api key".
_NAME_PREFIX = re.compile(
    r"(?<![\w.-])(?:(?:api|access|secret|private|master|license) )?[\w.-]*+\Z",
    re.IGNORECASE | re.ASCII,
)
# A last word that does not change what a name means: the " prod" of "db password prod".
_NAME_SUFFIX = r"(?: (?:base|data|value|prod|production|staging|dev|test|local|old|new|\d+))?"
# These are tried on the name's words, and the first that fits counts. In order, for example:
# "db password", "client secret" or "api key", "access token", and "signing keys" or "auth".
_KINDS: dict[_Kind, re.Pattern[str]] = {
    "password": re.compile(rf"(?:pass ?(?:word|wd|phrase|code)|\b(?:pass|pwd|pw)){_NAME_SUFFIX}$"),
    "secret": re.compile(
        r"(?:secret|(?:api|access|secret|private|master|app|auth|account|encryption|signing"
        rf"|license) ?key){_NAME_SUFFIX}$"
    ),
    "token": re.compile(rf"token{_NAME_SUFFIX}$"),
    "key": re.compile(
        r"\b(?:keys?|password|secrets?|tokens?|credentials?|salt)\b"
        r"|\b(?:auth|authorization|sig|signature|phpsessid|jsessionid|sessionid)$"
    ),
}
# A token or key that is no secret: "public key", "max tokens", "key id", "token file".
_HARMLESS_NAME = re.compile(
    r"\b(?:public|pub|publishable|cache|sort|primary|foreign|partition|idempotency|page|max|min)\b"
    r"|\b(?:id|name|file|path|dir|url|hash|sha|fingerprint)$"
)

# A quote, which may be escaped because the text is itself inside a string.
_QUOTE = r"\\*[\"'`]"
# What stands between a name and its value. For example, by group:
#   pair        {"name": "PASSWORD", "value": "x"}, <key>Password</key><string>x
#   assignment  password = x, password: str = x, ["password"] => x
#   colon       password: x, **Password:** x
#   next_line   password: |, with the value on the line below
#   element     <password>x</password>
#   argument    setPassword("x"), define("PASSWORD", "x")
#   sentence    the password for staging is x, password - x
#   space       --password x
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
# A value in quotes on one line: "x", b'x', \"x\" or “x”.
_QUOTED = re.compile(
    r"""[bru]?(?P<quote>\\{0,3}["'`])(?P<value>(?:(?!(?P=quote))(?:\\.|[^\n\\]))*+)(?P=quote)"""
    r"|[“‘„«](?P<typeset>[^\n“”‘’„«»]*+)[”’“»]"
)
# A character of an unquoted value. That ends at a space, a written-out \n, a closing tag, or a
# quote that is not inside a word.
_BARE_CHARACTER = r"""(?:(?!\\[nr]|\\+["']|</|\]\]>|[，。])[^\s"'`]|(?<=\w)["'](?=\w))"""
# A value is judged by its start. Else a text of nothing but labels would take quadratic time.
_MAX_JUDGED_LENGTH = 120
# The start of an unquoted value, past a quote that is never closed or Markdown's **.
_BARE = re.compile(
    rf"(?:{_QUOTE}|\*\*(?=\w))?(?P<value>{_BARE_CHARACTER}{{1,{_MAX_JUDGED_LENGTH}}}+)"
)
_REST_OF_BARE = re.compile(rf"{_BARE_CHARACTER}*+")
# What follows a value in a query or a connection string: "&user=", ";Database=", ";Secure".
_NEXT_PARAMETER = re.compile(r"[&;,][A-Za-z][\w.-]+=|;[A-Z][a-z]+$")

# An expression: "config.password", "getpass()", "&str", "Option<String>", "[1, 2]".
_CODE = re.compile(
    r"""[*&!@]?[A-Za-z_$][A-Za-z_]*\d{0,3}(?:(?:\??\.|::|->)[A-Za-z_]\w*)*
    (?:[(\[<](?:[\w.,:*&+\[\]()<>-]*|["'].*)|\{\}?|!)? | [(\[{].*""",
    re.VERBOSE,
)
# Where a secret is kept, and not the secret: "~/.ssh/id_rsa", "https://…", "arn:aws:…".
_PATH_OR_URL = re.compile(r"(?:[a-z][a-z0-9+]*://|~/|\.\.?/|/[a-z]+/|[A-Z]:\\|arn:).*")
# Text that ends inside a call or a brace: "connect(user, ".
_OPEN_CALL = re.compile(r"(?:\w\(|\{)[^(){}]*+\Z")
# Kubernetes takes the two lines of a pair in either order: "- value: x", then "name: PASSWORD".
_VALUE_BEFORE_ITS_NAME = re.compile(
    r"- (value: [^\n]{1,500}+)(\n[ \t]{1,40}+)(name: [\w\"']{1,80}+)"
)
# "user:", "login=", "email:". A word that follows as the password is then no prose.
_USER_NAME = re.compile(r"\b(?:user(?:name)?|login|e-?mail)\W{0,3}[:=]", re.IGNORECASE)
# Literals, types, keywords and common words, as in "password: null" and "the token is expired".
_NEVER_A_SECRET = frozenset(
    """null none nil undefined true false yes no on off empty unset str string int bool boolean
    bytes text any unknown number object secretstr varchar required optional hidden missing invalid
    incorrect wrong expired ok value input data await new not lambda function func if the a an is
    are was be must should can cannot will use used see set your my our this that it its in to for
    from with and or at as same only please enter stored""".split()
)
# A value such as "db_password" that has one of these among its words is a variable.
_SECRET_WORDS = frozenset("password passwd pass pwd pw secret token key".split())


@dataclass(frozen=True)
class _Candidate:
    """A value after a label, with the context that shows whether it is a secret."""

    name: str
    kind: _Kind
    separator: str
    """The name of its group in `_SEPARATOR`."""
    label: str
    """The name and the separator, as they are written."""
    value: str
    is_quoted: bool
    before: str
    """The text just before the name."""
    after: str
    """The text just after the value."""

    @property
    def is_in_environment(self) -> bool:
        """Whether it is written as an environment variable: `NAME=value`."""
        return self.name.isupper() and self.label == f"{self.name}="

    @property
    def ends_its_line(self) -> bool:
        """Whether the line, the string or the table cell ends after the value."""
        return bool(re.match(r"[.*]* *(?:\Z|[\r\n#\"'`<|]|\\n)", self.after))


def masked(text: str) -> str:
    """Masks each value that its label and its look show to be a secret."""
    if not _STEM.search(text.lower()):  # Far quicker than a search that ignores case.
        return text
    text = _VALUE_BEFORE_ITS_NAME.sub(_masked_pair, text)
    pieces = []
    copied = 0
    for keyword in _KEYWORD.finditer(text):
        if keyword.start() < copied:  # It is part of the secret that was just masked.
            continue
        if span := _secret_after(keyword):
            start, end = span
            pieces += [text[copied:start], mask("secret")]
            copied = end
    return "".join([*pieces, text[copied:]])


def _masked_pair(pair: re.Match[str]) -> str:
    """Masks a value that comes before its name, by swapping the two lines and back."""
    value, gap, name = pair.groups()
    in_usual_order = masked(name + gap + value)
    if not in_usual_order.startswith(name + gap):
        return pair[0]
    return "- " + in_usual_order.removeprefix(name + gap) + gap + name


def _secret_after(keyword: re.Match[str]) -> tuple[int, int] | None:
    """Returns the start and the end of the secret that this keyword labels, if there is one."""
    text = keyword.string
    separator = _SEPARATOR.match(text, keyword.end())
    if not separator:
        return None
    name = _name_around(keyword)
    kind = _kind_of(name)
    name_start = keyword.end() - len(name)
    # The "secret" in "[REDACTED:secret]" is no label.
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
    # Only the start of a long value was judged, but all of it has to be masked.
    if not is_quoted and end - start > _MAX_JUDGED_LENGTH - 10:
        rest = _REST_OF_BARE.match(text, start)
        end = start + len(_trimmed(rest[0] if rest else "", is_a_parameter))
    return start, end


def _name_around(keyword: re.Match[str]) -> str:
    """Returns the whole name that a keyword ends."""
    before = keyword.string[max(0, keyword.start() - 40) : keyword.start()]
    if prefix := _NAME_PREFIX.search(before.replace("\\n", "\n")):
        return prefix[0] + keyword[0]
    return keyword[0]


@lru_cache(maxsize=1024)
def _kind_of(name: str) -> _Kind | None:
    """Returns the kind of secret that a name announces, or None if it announces none."""
    if re.search(rf"(?:{_PASSWORD_IN_OTHER_LANGUAGES})$", name, re.IGNORECASE):
        return "password"
    words = " ".join(split_identifier(name.rpartition(".")[2]))
    if name == "PASS":  # A test's result.
        return "key"
    # These have other meanings, as the shell's PWD and "two-pass" do, so they count for less.
    if name == "PWD" or name.lower() == "pass" or name.endswith("-pass"):
        return "token"
    for kind, pattern in _KINDS.items():
        if pattern.search(words):
            if kind in ("token", "key") and _HARMLESS_NAME.search(words):
                return None
            return kind
    return None


def _value_at(text: str, position: int, is_a_parameter: bool) -> tuple[int, int, bool]:
    """Returns the start and the end of the value at `position`, and whether it is quoted."""
    if quoted := _QUOTED.match(text, position):
        start, end = quoted.span("value" if quoted["quote"] else "typeset")
        return start, end, True
    if bare := _BARE.match(text, position):
        start = bare.start("value")
        return start, start + len(_trimmed(bare["value"], is_a_parameter)), False
    return position, position, False


def _trimmed(value: str, is_a_parameter: bool) -> str:
    """Cuts the next parameter and the sentence's punctuation off an unquoted value."""
    if is_a_parameter:
        value = _NEXT_PARAMETER.split(value, maxsplit=1)[0]
    if is_placeholder(value):
        return value
    if whole := re.match(rf"{MASK}(?=\W*$)", value):
        return whole[0]
    value = value.rstrip(".,;:").removesuffix("**")
    # A closing bracket that the value has not opened belongs to the text around it.
    for opening, closing in ("()", "[]", "{}"):
        if opening not in value:
            value = value.rstrip(closing)
    return value


def _is_secret(candidate: _Candidate) -> bool:
    """Decides by the kind of label, the separator and the look of the value."""
    value = candidate.value
    # First, what is never a secret, whatever its label.
    if is_placeholder(value) or value.lower() in _NEVER_A_SECRET:
        return False
    if _PATH_OR_URL.fullmatch(value) or _is_code(candidate):
        return False
    # "Key" has so many meanings that only a long, random word counts.
    if candidate.kind == "key":
        return len(value) >= 20 and looks_random(value) and not re.search(r"\s", value)
    if candidate.is_quoted and _is_a_phrase(candidate):
        return False
    # Then the separators that need evidence of their own.
    if candidate.separator in ("sentence", "space", "next_line"):
        return _is_secret_in_a_sentence(candidate)
    if candidate.separator == "argument":
        return _is_set_by_a_call(candidate)
    if candidate.separator == "element" and not _follows_its_opening_tag(candidate):
        return False
    # A password can be any word.
    follows_a_user = candidate.name.lower() == "pass" and _USER_NAME.search(candidate.before)
    if candidate.kind == "password" or follows_a_user:
        return candidate.is_quoted or not _is_prose(candidate)
    return _is_secret_or_token(candidate)


def _is_secret_or_token(candidate: _Candidate) -> bool:
    """Judges a value that is assigned to a secret or a token, which needs more than a password."""
    value = candidate.value
    # A number after "token" is usually a count.
    if not any(map(str.isalpha, value)):
        return candidate.kind == "secret" and len(value) >= 8
    if is_obscure(value):
        return len(value) >= 6
    if candidate.name.isupper() and candidate.kind == "secret":
        return candidate.is_quoted or not _is_prose(candidate)
    if candidate.kind == "secret":
        return len(value) >= 6 and (candidate.is_quoted or not _is_prose(candidate))
    # A token of plain words counts only if it is long, or set in the environment or by an option.
    if candidate.is_quoted and len(value) >= 16 and value.isalpha():
        return True
    return len(value) >= 8 and (candidate.is_in_environment or candidate.name.startswith("--"))


def _is_code(candidate: _Candidate) -> bool:
    """Returns whether the value is a variable, a call or a type."""
    value = candidate.value
    words = split_identifier(value)
    is_a_variable = _is_a_variable(candidate)
    # A string or an environment's line holds a literal, unless it names another variable.
    if candidate.is_quoted or candidate.is_in_environment:
        if is_a_variable and value.isupper():
            return True
        return not candidate.is_quoted and _is_a_lookup(value)
    if is_a_variable:
        return True
    if looks_random(value) or not _CODE.fullmatch(value):
        return False
    if candidate.separator == "element":
        return False
    # A call, an index, a generic type or a pointer.
    if re.search(r"[(\[{<]|::|->|^[*&]", value):
        return True
    # An attribute such as "config.password", or "Config.value" after a label with a space in it.
    if re.search(r"\.[A-Za-z_]+$", value):
        if _is_a_dotted_password(candidate):
            return False
        return value[0].islower() or " " in candidate.label or words[-1] in _SECRET_WORDS
    if is_obscure(value) or candidate.separator == "pair":
        return False
    # A plain word is code only in context: "f(password=x)", "password: x;", "password := x".
    is_in_a_call = _OPEN_CALL.search(candidate.before) and re.match(r" ?[,)}]", candidate.after)
    is_a_statement = not candidate.label.endswith("=") and re.match(r";|,\r?\n", candidate.after)
    is_assigned_a_name = ":=" in candidate.label or (" = " in candidate.label and "_" in value)
    return bool(is_in_a_call or is_a_statement or is_assigned_a_name)


def _is_a_dotted_password(candidate: _Candidate) -> bool:
    """Returns whether it is plain words with dots, as in YAML's `password: Correct.Horse`."""
    if candidate.kind != "password" or candidate.separator != "colon":
        return False
    # In an object literal, a comma or a bracket follows the attribute.
    if re.match(r"\s?[,;)}]", candidate.after):
        return False
    if not re.fullmatch(r"[A-Za-z][a-z]+(?:\.[A-Za-z][a-z]+)+", candidate.value):
        return False
    # "form.password", "field.value" and "Schema.String" end in a word of code.
    last_word = candidate.value.rpartition(".")[2].lower()
    return last_word not in _SECRET_WORDS and last_word not in _NEVER_A_SECRET


def _is_a_variable(candidate: _Candidate) -> bool:
    """Returns whether the value is named like a secret itself, as in `password=db_password`."""
    if not re.fullmatch(r"[A-Z_]+|[a-z_][A-Za-z_]*", candidate.value):
        return False
    words = split_identifier(candidate.value)
    if words[-1:] == split_identifier(candidate.name)[-1:]:
        return True
    return len(words) > 1 and not _SECRET_WORDS.isdisjoint(words)


def _is_a_lookup(value: str) -> bool:
    """Returns whether it is the start of `getenv("KEY")`, `os.environ["KEY"]` or the like."""
    if not re.match(r"[a-z.]+\w*[(\[]?$|process\.env\.", value):
        return False
    return value[-1] in "([" or ".env" in value


def _is_a_phrase(candidate: _Candidate) -> bool:
    """Returns whether a quoted value is a message, or the code between two strings."""
    # As in `"password: " + name + "!"`, where the first quote closes a string.
    if re.match(r"[^\w\s]{0,3}\s", candidate.value):
        return True
    words = candidate.value.lower().split()
    # A caption, as in `password: "Password"`.
    if len(words) == 1:
        return split_identifier(candidate.value) == split_identifier(candidate.name)
    is_a_sentence = not _NEVER_A_SECRET.isdisjoint(words) or "password" in words
    return is_a_sentence and not candidate.name.isupper()


def _is_secret_in_a_sentence(candidate: _Candidate) -> bool:
    """Judges a value that only a space, a verb or a line break parts from its name."""
    value = candidate.value
    if candidate.separator == "next_line" and not (
        candidate.ends_its_line or "|" in candidate.label
    ):
        return False
    if candidate.name.startswith("--") and candidate.separator == "space":
        return candidate.is_quoted or is_obscure(value) or not _is_prose(candidate)
    if candidate.kind == "password":
        # A .netrc file has "machine example.com login ann password hunter2".
        is_in_netrc = re.search(r"\bmachine \S+\s+login \S+\s+$", candidate.before)
        is_a_string = (
            candidate.is_quoted and candidate.label[-1:] == " " and candidate.after[0] != "`"
        )
        if is_in_netrc or (
            is_a_string and (candidate.separator == "sentence" or candidate.name.isupper())
        ):
            return True
        # "The password is 482913", or "is CorrectHorseBattery".
        if candidate.separator == "sentence" and re.fullmatch(r"\d{6,}|(?:[A-Z][a-z]+){3,}", value):
            return True
        return len(value) >= 6 and is_obscure(value)
    if candidate.separator == "space":
        return len(value) >= 16 and looks_random(value)
    return len(value) >= 8 and is_obscure(value) and " " not in value


def _is_set_by_a_call(candidate: _Candidate) -> bool:
    """Returns whether it is set as by `setPassword("…")` or `define("DB_PASSWORD", "…")`."""
    if candidate.label.endswith("("):
        return bool(re.search(r"(?:^|\.)(?:set|with)", candidate.name, re.IGNORECASE))
    return candidate.name.isupper() and bool(re.search(r"(?i)(?:define|env)\(.$", candidate.before))


def _follows_its_opening_tag(candidate: _Candidate) -> bool:
    """Returns False for `<password>` as a placeholder in a command or a URL."""
    return bool(
        re.search(r"<(?:\w+:)?$", candidate.before) and re.match(r"[^@:/<\[]", candidate.value)
    )


def _is_prose(candidate: _Candidate) -> bool:
    """Returns whether an unquoted value only starts a sentence, as in `Password: ask Ann`."""
    is_a_small_number = re.fullmatch(r"\d{1,3}\+?", candidate.value)
    if is_a_small_number and candidate.label.lower().endswith(": ") and candidate.name.isalpha():
        return bool(re.match(r" [a-z]", candidate.after))  # As in "Reset password: 404 on submit".
    # One ordinary word: "ask", "Ask", "don't".
    if not re.fullmatch(r"[^\W\d_][^\W\dA-Z_]*(?:[-'][a-z]+)?", candidate.value):
        return False
    if (
        candidate.label.endswith("=")
        or candidate.ends_its_line
        or _USER_NAME.search(candidate.before)
    ):
        return False
    # After "db_password:" or "**Password:**" comes a value, even if more words follow it.
    is_an_identifier = len(split_identifier(candidate.name)) > 1 and " " not in candidate.name
    is_emphasised = bool(re.search(r"\*|_:|:_", candidate.label)) and candidate.kind == "password"
    return not (is_an_identifier or is_emphasised)
