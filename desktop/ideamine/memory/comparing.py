"""Decides whether two statements say the same, the opposite, or something related. Pure functions.

One statement replaces or absorbs another only if every word of theirs is accounted for. Embeddings
cannot tell "order logs" from "audit logs", so their similarity only ever links two statements.
"""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal

from ideamine.memory.entries import Entry
from ideamine.search.words import fold, stems, terms

Relation = Literal["same", "fuller", "opposite", "related", "unrelated"]
"""The new one is `fuller` if it says the same, and adds a reason or a rejected alternative."""
Words = tuple[str, ...]

# Two statements are related from this cosine of their embeddings, or this Jaccard overlap of their
# words.
_MIN_RELATED_COSINE = 0.5
_MIN_RELATED_OVERLAP = 0.4

# "never", "don't", "stop" before "using". "Not always" and "not only" negate nothing.
_NEGATION = re.compile(
    r"\b(?:never|not(?! always| only)|no(?: longer| more)?|cannot|avoid|(?:stop|quit)(?= \w+ing\b)"
    r"|(?:decided|chose) against|(?:do|does|is|are|ca|should|must|wo)n'?t(?! always))\b"
)
# What follows one of these is the rejected alternative: "use pnpm, not npm".
_CONTRAST = re.compile(
    r"\b(?:instead of|rather than)\b|(?:,|\band|\bbut) (?:not|never)\b|(?<=\w) not(?= \w+\W*$)"
)
# "Over" is a contrast in "prefer tabs over spaces", but not in "connect over https".
_PREFERRED_OVER = re.compile(r"(\b(?:prefer|choose|chose|favou?r|picked)\b.*?) over ")
# Words that open a limit of the statement: "in Go files", "unless it is a hotfix".
_QUALIFIER = r"(?:in|for|on|at|when|if|except|unless|only|but)\b"
# What follows is the reason: "because …", or a dash that no qualifier follows.
_REASON = re.compile(rf"\b(?:because|so that|otherwise)\b| [-–—] (?!{_QUALIFIER})")
# Phrases that only say how long, where or how firmly it applies: "from now on", "in this repo",
# "we decided to".
_LEAD_IN = re.compile(
    r"\b(?:from (?:now|here) on|going forward|in (?:the )?future|(?:make|be) sure (?:to|that)"
    r"|(?:in|for|across) (?:this|our|all|any|every)(?: of)?(?: my| our)?"
    r" (?:repo|repository|repositorie|project|codebase)s?)\b"
    r"|^(?:we )?(?:decided (?:to|on)|remember to|turns out)\b"
)
# Verbs that mark a choice. They are interchangeable: "use pnpm" is "switch to pnpm".
_CHOICE_VERB = re.compile(r"\b(?:use|using|prefer|chose|went with|switch(?:ed)? to)\b")
# A word that keeps its technical punctuation ("--force", "c++", "3.11"), or an operator ("<=").
_TOKEN = re.compile(
    r"-{0,2}[^\W_](?:[\w./+#-]*[\w+#])?|[<>=%*]+|(?<!\S)[?!&|$@#~^:.][^\w\s]*(?= \w)"
)
# Flags and short code spans, which must survive case folding and the stop words:
# `-d` is not `-D`, and `a` in backticks is no article.
_LITERAL = re.compile(r"(?<![\w-])-[A-Za-z]{1,3}\b|`\w{1,2}`")
# Words whose absence does not change a statement. Prepositions do, and so are not among them.
_STOP_WORDS = frozenset(
    """a an the please always ever anymore now here also actually ok okay btw instead i we you
    it's is are be do does should must will that""".split()
)
# Words that make a text a rule or a decision, and say nothing of its topic.
_FRAMING_WORDS = frozenset(
    stems(
        """always never please now going forward future default remember make sure don dont stop
        avoid ever anymore longer here repo repository project codebase prefer use every time
        whenever must want like actually also ok okay btw instead rule decided chose went learned
        turns out against without doesn isn cannot shouldn won quit""".split()
    )
)
_NUMBER_WORDS = frozenset(
    stems("one two three four five six seven eight nine ten hourly daily weekly monthly".split())
)
# Units that measure the same thing, so that "1 year" can replace "30 days".
_CONVERTIBLE_UNITS = [
    frozenset(stems(units.split()))
    for units in ("ms seconds minutes hours days weeks months years", "kb mb gb")
]
_UNITS = frozenset(
    stems("% percent px spaces columns characters lines times retries workers threads".split())
).union(*_CONVERTIBLE_UNITS)
# After one of these, a bare number is a setting: "listens on port 5433".
_BEFORE_A_VALUE = frozenset(stems("port to at limit timeout every".split()))
# A project has one of each group, so choosing one rejects the others.
_RIVALS = [
    frozenset(stems(names.split()))
    for names in ("npm pnpm yarn bun", "pip uv poetry pipenv", "tabs spaces", "jest vitest mocha")
]
# A project may have several of these, so they compete only for one purpose: "Redis for sessions".
_RIVALS_FOR_ONE_PURPOSE = [
    frozenset(stems(names.split()))
    for names in (
        "postgres postgresql mysql mariadb sqlite mongodb dynamodb redis memcached",
        "react vue svelte angular",
    )
]


@dataclass(frozen=True)
class Claim:
    """A statement as stemmed words, in the parts that are compared."""

    words: Words
    """The main clause, without negations and verbs of choice."""
    alternative: Words
    """What is rejected in its favour: "npm" in "use pnpm, not npm"."""
    reason: Words
    is_negated: bool
    is_a_choice: bool

    @classmethod
    def parse(cls, text: str, detail: str = "", *, is_rejection: bool = False) -> "Claim":
        """Parses a statement. A rejected approach (`is_rejection`) counts as negated."""
        # The detail is mostly a reason. One like "in Go files" is part of the statement.
        if re.match(_QUALIFIER, detail):
            text = f"{text} {detail}"
        main, alternative, reason = _split_clauses(text)
        return cls(
            words=_stemmed_words(_CHOICE_VERB.sub(" ", _NEGATION.sub(" ", main))),
            alternative=_stemmed_words(alternative),
            reason=_stemmed_words(reason),
            is_negated=_is_negated(main) != is_rejection,
            is_a_choice=bool(_CHOICE_VERB.search(main)),
        )

    @classmethod
    def of_entry(cls, entry: Entry) -> "Claim":
        return cls.parse(entry.text, entry.detail, is_rejection=entry.kind == "rejected")


def topic_words(text: str) -> frozenset[str]:
    """Returns the stems of the words that say what a text is about."""
    return frozenset(stems(terms(text))) - _FRAMING_WORDS


def rejected_words(text: str, *, is_rejection: bool) -> frozenset[str]:
    """Returns the topic words of what a statement rejects: of all of it, or of its alternative."""
    main, alternative, _ = _split_clauses(text)
    if _is_negated(main) != is_rejection:
        return topic_words(main)
    return topic_words(alternative)


def relation(old: Claim, new: Claim, cosine: float, *, are_events: bool = False) -> Relation:
    """Returns how a new claim stands to an old one. `cosine` is that of their embeddings.

    If they `are_events`, such as two attempts, another value is one more event and no correction.
    """
    if old.words == new.words and old.words:
        extras = [(old.alternative, new.alternative), (old.reason, new.reason)]
        if old.is_negated != new.is_negated:
            if old.alternative == new.alternative:
                return "opposite"
        elif all(before == after or not after for before, after in extras):
            return "same"
        elif all(before == after or not before for before, after in extras):
            return "fuller"
    # Negated claims never compete, since one can reject any number of things.
    elif not (old.is_negated or new.is_negated or are_events) and _contradicts(old, new):
        return "opposite"
    old_words, new_words = set(old.words), set(new.words)
    overlap = len(old_words & new_words) / max(len(old_words | new_words), 1)
    if cosine >= _MIN_RELATED_COSINE or overlap >= _MIN_RELATED_OVERLAP:
        return "related"
    return "unrelated"


def _contradicts(old: Claim, new: Claim) -> bool:
    """Whether the two differ in one place only, and that is a value, a choice or an order."""
    if _reverses_the_order(old.words, new.words):
        return True
    opcodes = SequenceMatcher(None, old.words, new.words).get_opcodes()
    changes = [opcode for opcode in opcodes if opcode[0] != "equal"]
    if [kind for kind, *_ in changes] != ["replace"]:
        return False
    _, start, end, new_start, new_end = changes[0]
    before, after = old.words[:start], old.words[end:]
    old_value, new_value = old.words[start:end], new.words[new_start:new_end]
    # One of them names the other's value: "use npm", and then "use pnpm, not npm".
    if old_value == new.alternative or new_value == old.alternative:
        return True
    are_choices = old.is_a_choice and new.is_a_choice
    if _is_an_amount(old_value) and _is_an_amount(new_value):
        return _changes_a_setting(before, old_value, new_value, after, are_choices=are_choices)
    # Otherwise only "use X …" against "use Y …" counts, where X and Y are known rivals.
    if not are_choices or before or len(old_value) + len(new_value) != 2:
        return False
    groups = _RIVALS
    if after[:1] == ("for",):
        groups = _RIVALS + _RIVALS_FOR_ONE_PURPOSE
    return any({*old_value, *new_value} <= rivals for rivals in groups)


def _changes_a_setting(
    before: Words, old_amount: Words, new_amount: Words, after: Words, *, are_choices: bool
) -> bool:
    """Whether two amounts between the same words are values of one setting.

    Any other number may name what the statement is about: "Python 3.11 breaks the build".
    """
    old_unit, new_unit = old_amount[1:], new_amount[1:]
    are_convertible = any({*old_unit, *new_unit} <= units for units in _CONVERTIBLE_UNITS)
    if old_unit != new_unit and not are_convertible:
        return False
    # The amount may be part of a condition, as in "split it if it has 50 lines".
    if not {"if", "when", "for", "in"}.isdisjoint(before[:-1]):
        return False
    has_a_unit = not _UNITS.isdisjoint([*old_amount, *after[:1]])
    is_a_final_value = not after and (are_choices or not _BEFORE_A_VALUE.isdisjoint(before[-1:]))
    is_what_is_chosen = are_choices and len(before) < 2  # "Use Node 20 for the build."
    return has_a_unit or is_a_final_value or is_what_is_chosen


def _reverses_the_order(old: Words, new: Words) -> bool:
    """Whether one is "run A before B" and the other "run B before A"."""
    before = _stemmed_words("before")
    if before[0] not in old:
        return False
    at = old.index(before[0])
    # With a leading verb that stays in its place, or with none.
    return new in (old[:verb] + old[at + 1 :] + before + old[verb:at] for verb in (0, 1))


def _is_an_amount(words: Words) -> bool:
    """Whether the words are a number, with or without a unit."""
    number, *unit = words
    return (number[0].isdigit() or number in _NUMBER_WORDS) and _UNITS.issuperset(unit)


def _split_clauses(text: str) -> tuple[str, str, str]:
    """Returns the main clause, the rejected alternative and the reason, all case-folded."""
    # In hex, a literal is an ordinary word that no later step changes.
    text = _LITERAL.sub(lambda literal: f"x{literal[0].encode().hex()}", text)
    text = _LEAD_IN.sub(" ", fold(text).replace("’", "'"))
    statement, *reason = _REASON.split(text, maxsplit=1)
    contrasted = _PREFERRED_OVER.sub(r"\1 rather than ", statement)
    main, *alternative = _CONTRAST.split(contrasted, maxsplit=1)
    # In "do not commit", the "not" is a negation and no contrast.
    if re.search(r"\b(?:do|does|is|are|must|should)\s*$", main):
        return statement, "", "".join(reason)
    return main, "".join(alternative), "".join(reason)


def _is_negated(text: str) -> bool:
    return len(_NEGATION.findall(text)) % 2 == 1  # Two negations cancel out.


def _stemmed_words(text: str) -> Words:
    return tuple(stems([word for word in _TOKEN.findall(text) if word not in _STOP_WORDS]))
