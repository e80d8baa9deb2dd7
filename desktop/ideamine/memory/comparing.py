"""Whether two statements say the same, the opposite, or something near. Pure functions.

One statement replaces or swallows another only if every word of theirs is accounted for. Nearness
in meaning cannot tell "order logs" from "audit logs", so it only ever links two statements.
"""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal

from ideamine.search.words import fold, stems, terms

Relation = Literal["same", "fuller", "opposite", "related", "unrelated"]
"""The new one is `fuller` if it says the same, and adds a reason or what it turns down."""

_DENIAL = re.compile(
    r"\b(?:never|not(?! always| only)|no(?: longer| more)?|cannot|avoid|(?:stop|quit)(?= \w+ing\b)"
    r"|(?:decided|chose) against|(?:do|does|is|are|ca|should|must|wo)n'?t(?! always))\b"
)
# What follows one of these is what is turned down.
_CONTRAST = re.compile(
    r"\b(?:instead of|rather than)\b|(?:,|\band|\bbut) (?:not|never)\b|(?<=\w) not(?= \w+\W*$)"
)
_PREFERRED_OVER = re.compile(r"(\b(?:prefer|choose|chose|favou?r|picked)\b.*?) over ")
_SCOPE = r"(?:in|for|on|at|when|if|except|unless|only|but)\b"
_REASON = re.compile(rf"\b(?:because|so that|otherwise)\b| [-–—] (?!{_SCOPE})")
_FOR_HOW_LONG = re.compile(
    r"\b(?:from (?:now|here) on|going forward|in (?:the )?future|(?:make|be) sure (?:to|that)"
    r"|(?:in|for|across) (?:this|our|all|any|every)(?: of)?(?: my| our)?"
    r" (?:repo|repository|repositorie|project|codebase)s?)\b"
    r"|^(?:we )?(?:decided (?:to|on)|remember to|turns out)\b"
)
_CHOOSING = re.compile(r"\b(?:use|using|prefer|chose|went with|switch(?:ed)? to)\b")
_TOKEN = re.compile(
    r"-{0,2}[^\W_](?:[\w./+#-]*[\w+#])?|[<>=%*]+|(?<!\S)[?!&|$@#~^:.][^\w\s]*(?= \w)"
)
# `-d` is not `-D`, and `a` in backticks is no article.
_LITERAL = re.compile(r"(?<![\w-])-[A-Za-z]{1,3}\b|`\w{1,2}`")
_EMPTY = frozenset(
    """a an the please always ever anymore now here also actually ok okay btw instead i we you
    it's is are be do does should must will that""".split()
)
_FRAMING = frozenset(
    stems(
        """always never please now going forward future default remember make sure don dont stop
        avoid ever anymore longer here repo repository project codebase prefer use every time
        whenever must want like actually also ok okay btw instead rule decided chose went learned
        turns out against without doesn isn cannot shouldn won quit""".split()
    )
)
_NUMBERS = frozenset(
    stems("one two three four five six seven eight nine ten hourly daily weekly monthly".split())
)
_MEASURES = [
    frozenset(stems(units.split()))
    for units in ("ms seconds minutes hours days weeks months years", "kb mb gb")
]
_UNITS = frozenset(
    stems("% percent px spaces columns characters lines times retries workers threads".split())
).union(*_MEASURES)
_BEFORE_A_VALUE = frozenset(stems("port to at limit timeout every".split()))
# Of each of these, a project has one.
_RIVALS = [
    frozenset(stems(names.split()))
    for names in ("npm pnpm yarn bun", "pip uv poetry pipenv", "tabs spaces", "jest vitest mocha")
]
_RIVALS_FOR_ONE_PURPOSE = [
    frozenset(stems(names.split()))
    for names in (
        "postgres postgresql mysql mariadb sqlite mongodb dynamodb redis memcached",
        "react vue svelte angular",
    )
]
_RELATED_COSINE, _RELATED_OVERLAP = 0.5, 0.4

Words = tuple[str, ...]


@dataclass(frozen=True)
class Claim:
    words: Words
    turned_down: Words
    reason: Words
    is_denial: bool
    is_a_choice: bool

    @classmethod
    def of(cls, text: str, detail: str = "", *, is_rejection: bool = False) -> "Claim":
        """The `detail` is mostly a reason. One like "in Go files" is part of the statement."""
        text = f"{text} {detail}" if re.match(_SCOPE, detail) else text
        wanted, turned_down, reason = _parts(text)
        return cls(
            _words(_CHOOSING.sub(" ", _DENIAL.sub(" ", wanted))),
            _words(turned_down),
            _words(reason),
            _is_denial(wanted) != is_rejection,
            bool(_CHOOSING.search(wanted)),
        )


def content(text: str) -> frozenset[str]:
    """What a text is about, in no order."""
    return frozenset(stems(terms(text))) - _FRAMING


def refused_in(text: str, *, is_rejection: bool) -> frozenset[str]:
    """The content of what a statement turns down."""
    wanted, turned_down, _ = _parts(text)
    return content(wanted if _is_denial(wanted) != is_rejection else turned_down)


def relation(old: Claim, new: Claim, cosine: float, *, are_events: bool = False) -> Relation:
    """Of two events, such as two attempts, one with another number is one more."""
    if old.words == new.words and old.words:
        extras = [(old.turned_down, new.turned_down), (old.reason, new.reason)]
        if old.is_denial != new.is_denial:
            if old.turned_down == new.turned_down:
                return "opposite"
        elif all(theirs == ours or not ours for theirs, ours in extras):
            return "same"
        elif all(theirs == ours or not theirs for theirs, ours in extras):
            return "fuller"
    # One can turn down any number of things.
    elif not (old.is_denial or new.is_denial or are_events) and _settles_it_otherwise(old, new):
        return "opposite"
    one, other = set(old.words), set(new.words)
    overlap = len(one & other) / max(len(one | other), 1)
    return "related" if cosine >= _RELATED_COSINE or overlap >= _RELATED_OVERLAP else "unrelated"


def _settles_it_otherwise(old: Claim, new: Claim) -> bool:
    """Whether the two differ in one place only, and that holds a value or a choice."""
    if _reverses_the_order(old.words, new.words):
        return True
    changes = [
        c for c in SequenceMatcher(None, old.words, new.words).get_opcodes() if c[0] != "equal"
    ]
    if [kind for kind, *_ in changes] != ["replace"]:
        return False
    _, start, end, new_start, new_end = changes[0]
    before, was, after = old.words[:start], old.words[start:end], old.words[end:]
    now = new.words[new_start:new_end]
    if was == new.turned_down or now == old.turned_down:
        return True
    are_choices = old.is_a_choice and new.is_a_choice
    if _is_an_amount(was) and _is_an_amount(now):
        # Any other number may name what the statement is about: "Python 3.11 breaks the build".
        if not any({*was[1:], *now[1:]} <= alike for alike in _MEASURES) and was[1:] != now[1:]:
            return False
        has_a_unit = not _UNITS.isdisjoint([*was, *after[:1]])
        is_last = not after and (are_choices or not _BEFORE_A_VALUE.isdisjoint(before[-1:]))
        is_an_occasion = not {"if", "when", "for", "in"}.isdisjoint(before[:-1])
        return not is_an_occasion and (has_a_unit or is_last or (are_choices and len(before) < 2))
    if not are_choices or before or len(was) + len(now) != 2:
        return False
    known = [*_RIVALS, *(_RIVALS_FOR_ONE_PURPOSE if after[:1] == ("for",) else ())]
    return any({*was, *now} <= rivals for rivals in known)


def _reverses_the_order(old: Words, new: Words) -> bool:
    """As "run A before B" does for "run B before A"."""
    if (before := _words("before"))[0] not in old:
        return False
    at = old.index(before[0])
    return new in (old[:verb] + old[at + 1 :] + before + old[verb:at] for verb in (0, 1))


def _is_an_amount(words: Words) -> bool:
    number, *unit = words
    return (number[0].isdigit() or number in _NUMBERS) and _UNITS.issuperset(unit)


def _parts(text: str) -> tuple[str, str, str]:
    """What is wanted, what is turned down for it, and the reason."""
    spelt_out = _LITERAL.sub(lambda found: f"x{found[0].encode().hex()}", text)
    plain = _FOR_HOW_LONG.sub(" ", fold(spelt_out).replace("’", "'"))
    statement, *reason = _REASON.split(plain, maxsplit=1)
    wanted, *others = _CONTRAST.split(
        _PREFERRED_OVER.sub(r"\1 rather than ", statement), maxsplit=1
    )
    if re.search(r"\b(?:do|does|is|are|must|should)\s*$", wanted):  # "Do not commit."
        wanted, others = statement, []
    return wanted, "".join(others), "".join(reason)


def _is_denial(text: str) -> bool:
    return len(_DENIAL.findall(text)) % 2 == 1


def _words(text: str) -> Words:
    return tuple(stems([word for word in _TOKEN.findall(text) if word not in _EMPTY]))
