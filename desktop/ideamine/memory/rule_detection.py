"""Finds the standing rules in what a user has typed, in English. Pure functions."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

_LONGEST_TYPED, _MOST_LINES_TYPED = 1_500, 14
_SET_APART = re.compile(
    r"<([a-z]{1,30}[-_][a-z_-]{1,30})\b[^>]{0,200}>.*?(?:</\1\b[^>]{0,200}>|\Z)|(```|~~~"
    r"|\"\"\").*?(?:\2|\Z)"
    r"|^(?:>|//|/\*| {4}|\t).*?$",
    re.DOTALL | re.MULTILINE,
)
# From the end of one of these on, the text is somebody else's, or is to be worked on.
_MATERIAL = re.compile(
    r"^(?=#{1,6} |\*\*[^\n]+\*\*:?$|-{3,}$|\|.*\|$|[⏺⎿●❯])"
    r"|\A(?:Implement the following plan|This session is being continued|Operation stopped by"
    r"|Base directory for this skill|The user (?:wants|doesn't|opened)|\w+ hook (?:feedback|error)"
    r"|You are an? (?:\w+ ){0,3}(?:expert|assistant|engineer|developer|reviewer|agent|writer))"
    r"|\b(?:says?|said|wrote|writes|sent|readme|docs?|email|plan|comments?|review|reviewer|feedback"
    r"|message|text|spec|ticket|issue|from(?! now| here))\b[^\n.:]{0,80}:(?=\s)"
    r"|\b(?:sent|found|got|read|add|put|here'?s)\b[^\n.]{0,40}\bthis\W{0,3}$"
    # Below a colon stands a text, unless it is a list, or the colon's own words say that it lasts.
    r"|(?<!now on)(?<!forward)(?<!rule)(?<!rules)(?<!remember):[ \t]*$(?!\s{0,9}(?:[-*•]|\d+[.)]) )"
    r"|\b(?:here'?s|here is|following|below|output|log|error)\b[^\n.:]{0,80}:[ \t]*$"
    r"|\b(?:copied|pasted|forwarded)\b[^\n]{0,80}$|^(?:please )?(?:proofread|translate|reword"
    r"|rephrase)\b"
    r"|(?<!always )(?<!never )\b(?:write|draft|rewrite|review|improve|shorten)\b[^.\n]{0,60}"
    r"(?:\b(?:prompt|instructions|guidelines|policy|checklist)\b|\.md\b(?=\W*$))",
    re.IGNORECASE | re.MULTILINE,
)
_QUOTED = re.compile(r"\"[^\"]*\"|“[^”]*”|(?<!\w)'[^'\n]{12,}'(?!\w)|`[^`\n]*`")
_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!etc\.)\s+(?!ever\b|\s)"
    r"|[,;] (?=(?:and |but |so )?from now on\b)",
    re.IGNORECASE,
)
_BULLET = re.compile(r"\s*(?:[-*•]|\d+[.)])\s+(?:\[.\] )?")

Verdict = Literal["rule", "doubtful"]

_MOST_WORDS = 40
_OPENING = re.compile(
    r"(?:(?:please|pls|also|and|but|oh|ok|okay|btw|fyi|so|hey|no|nope|yes|yeah|ugh|again|thanks"
    r"|great|good|by the way|one more thing|note|important|reminder|just)\b[\s,:;!–—-]+)*",
    re.IGNORECASE,
)
_FROM_NOW_ON = (
    r"(?:from (?:now|here) on(?: out|wards?)?|going forward|henceforth"
    r"|(?:in|for) (?:all )?future (?:chats|sessions|answers|prs|commits)"
    r"|as a (?:general |standing )?rule(?: of thumb)?)"
)
# Anywhere but at a sentence's start, these speak of the product.
_FROM_NOW_ON_IF_FIRST = (
    r"(?:in (?:the )?future(?=,? (?:please|always|never|don'?t|do not|use|ask|run)\b)"
    r"|moving forward|for future reference|(?:(?:new|general|standing|house) )?rules?(?=:))"
)
_HERE = r"(?:in|for|on) (?:this|our) (?:repo|repository|project|codebase|team)"
_IN_ALL = (
    r"(?:(?:in|for|across|on) (?:all|any|every)(?: of)?(?: my| our)?"
    r" (?:project|repo|repository|repositorie|codebase)s?|whatever the project)"
)
_A_TASK = re.compile(
    r"(?:fix|add|create|build|update|remove|delete|drop|make|merge|handle|start|work on|look at)"
    r" (?:the|our|support)\b"
)
_HINTS_AT_LASTING = re.compile(
    r"\b(?:from now on|going forward|no exceptions|house (?:style|rule)|team policy|as a team"
    r"|our (?:policy|convention|standard|process|rule) is|(?:every|across|later) sessions?\W*(?:$"
    r"|:)"
    r"|(?:know|note|remember) for the future)\b|^next time|, (?:ever|every time|always)\W*(?:$|,)"
    r"|(?:,| -) (?:and|but|so) (?:please )?(?:always|never) (?:run|use|ask|check|write|commit|push)"
    r"|^we (?:use|write|avoid) .*\bhere\b|^remember that .*\b(?:always|never|only)\b"
    r"|\bwe(?:'re| are)? us(?:e|ing) .*\beverywhere\b"
)
_BINDING = re.compile(r"\b(?:always|never|must|avoid|only)\b|^no ")
_ASKING = re.compile(
    r"(?:(?:can|could|would|will) you (?:please )?|i(?: want|'d like| need| would like) you to "
    r"|(?:make|be) sure (?:to|you|that you) |remember to |you (?:should|must|need to|have to) "
    r"|that (?=we|you)|please |let'?s )*"
)
_ALWAYS = re.compile(r"(?:always|never(?:,? ever)?|(?:don'?t|do not) ever),? ")
_EACH_TIME = re.compile(
    r"(?:whenever|(?:every|each|any) ?time) (?:you|u|i ask|i say)"
    r" (?!can|are|get|have|want|like|feel)[^,]+, "
)
_OCCASION = re.compile(
    r"(?:when|whenever|before|after|for|in|if)\b[^,]{1,80}, "
    r"|(?:when|before|after) \w+ing [^,]{0,60}?(?=always |never )"
)
# With no "always" or "never" before it, only a known verb tells an order from a remark.
_VERB = re.compile(
    r"""(?:add|address|answer|apply|ask|assume|be|branch|build|call|check|cite|commit|confirm|create
    |declare|default|delete|deploy|do|document|drop|end|ensure|explain|fix|follow|format
    |give|handle|import|include|indent|install|keep|leave|let|limit|lint|list|log|look|make|mention
    |merge|name|open|pin|place|plan|prefix|pull|push|put|read|rebase|refer|remove|reply|report
    |respond|return|run|save|search|send|set|show|sign|skip|sort|speak|spell|split|squash|start|stick
    |stop|store|summari[sz]e|tag|talk|tell|test|treat|try|update|use|validate|verify|wait|warn|work
    |wrap|write)\ """,
    re.VERBOSE,
)
_DONT = re.compile(r"(?:don'?t|do not|no more|avoid|only) |(?:stop|quit) (?=\w+ing )")
_WE = re.compile(r"we (?:should |must )?(always |never |only |don'?t |do not )?(?=[a-z]+ )")
# An order starts with a verb, and English gives no other sign of one.
_NO_VERB = re.compile(
    r"(?:a|an|the|this|that|these|those|it|its|i|we|you|they|he|she|there|my|our|your|all|any"
    r"|some|every|each|if|when|in|on|at|of|to|for|with|is|are|was|were|be(?:en|ing)|has|had|seen"
    r"|heard|got|did|done|thought|knew|saw|ran|had|made|gonna|not|no|so|too|very|quite|really|again"
    r"|mind|say never|good|nice|fun|happy|true|false|null|nil|none|empty|zero|one|same|what|how"
    r"|why|which|who|and|or|but|can|could|would|will|should|want|need|think|seem|know|see|works"
    r"|(?!embed|feed|seed|bring|ping|alias|focus)[a-z]+(?:ed|ing|[^s']s))\b|[^a-z`]"
)
# "Always return an error" tells what the code at hand is to do, and "always run the linter"
# tells how to work.
_OF_A_PROGRAM = re.compile(
    r"(?:return|show|display|print|render|exit|fall|fallback|emit|send|set|reset|retry|throw|raise"
    r"|redirect|hide|default|sort|load|fetch|save|store|pass|call|enable|disable|clear|fail|allow"
    r"|trigger|fire|append|overwrite|log|open|close|pick|select|treat|assume|generate|compute)\b"
)
_OF_THE_WORK = re.compile(
    r"\b(?:commit|amend|push|force|rebas|merg|squash|stash|branch|prs?\b|pull request|lint|format"
    r"|tests?\b|comments?\b|emoji|answer|repl[yi]|respon|expla|summar|apolog|ask me|subagent"
    r"|co-author|dependenc|mock|spelling|english|changelog|documentation)"
)
_POINTS_AT_THE_CHAT = re.compile(
    r"^(?:\w+ing |\w+ )(?:it|this|that|them|these|those|so|both)\b(?! (?:repo|project|codebase"
    r"|the|an?|you|all|every)\b)"
    r"|\b(?:this|that|these|those) (?:one|ones|way|case|function|method|file|test|field|flag|line"
    r"|value|option|approach|page|button|command|change|branch|pr)\b|\b(?:like (?:this|that)"
    r"|above)\b"
)
_FOR_ONCE = re.compile(
    r"\b(?:for now|this once|this time|for the moment|temporarily|today|right now"
    r"|(?:in|for|during) this (?:chat|session|conversation|task|pr|branch|one|case|test|function"
    r"|file|change|commit|review))\b|\bfor this\b(?! (?:repo|project|codebase))"
)
_UNSURE = re.compile(
    r"\b(?:used to|says|said|told (?:me|us)|according to|might|maybe|probably|perhaps|i wonder"
    r"|i guess|not sure|for example)\b"
)
_PREFERRING = re.compile(
    r"(?:i (?:always |generally |usually |strongly )?)?prefer "
    r"(?!(?:the|this|that|option|your|it|a|an|to (?:keep|have|go|do|see|not))\b)"
)


@dataclass(frozen=True)
class Sentence:
    typed: str
    bare: str
    """In lower case and with its quotations blanked, letter for letter."""
    list_heading: str | None
    """For an item of a list, the sentence before the list, as `bare`."""


def own_sentences(prompt: str) -> list[Sentence]:
    typed = _SET_APART.sub("\n", prompt[:100_000].replace("\r\n", "\n")).strip()
    typed = typed[: _LONGEST_TYPED + 1]
    if material := _MATERIAL.search(typed):
        typed = typed[: material.end()]
    if len(typed) > _LONGEST_TYPED or len(re.findall(r"\n+", typed)) > _MOST_LINES_TYPED:
        return []
    blanked = _QUOTED.sub(lambda quoted: "`" + "x" * (len(quoted[0]) - 1), typed)
    blanked = "".join(letter.lower()[0] for letter in blanked.replace("’", "'"))
    sentences, heading = [], ""
    for line in re.finditer(r".+", blanked):
        bullet = _BULLET.match(blanked, line.start(), line.end())
        first = bullet.end() if bullet else line.start()
        ends = (end.end() for end in _SENTENCE_END.finditer(blanked, first, line.end()))
        for start, end in pairwise([first, *ends, line.end()]):
            if bare := blanked[start:end].strip():
                sentences.append(
                    Sentence(typed[start:end].strip(), bare, heading if bullet else None)
                )
                heading = heading if bullet else bare
    return sentences


_FRAME = re.compile(
    rf"(?:{_FROM_NOW_ON}|{_FROM_NOW_ON_IF_FIRST}|{_HERE}|{_IN_ALL}|remember(?=[,:]| that))"
    r"\b[\s,:–—-]*"
)
_LASTS = re.compile(rf"\b(?:{_FROM_NOW_ON}|ever again)\b|^{_FROM_NOW_ON_IF_FIRST}")


@dataclass(frozen=True)
class Spotted:
    text: str
    verdict: Verdict

    @property
    def is_for_all(self) -> bool:
        return says_for_all(self.text)


def rules_in(prompt: str) -> list[Spotted]:
    return list(_spotted(own_sentences(prompt)))


def says_for_all(text: str) -> bool:
    return bool(re.search(rf"\b{_IN_ALL}\b", text, re.IGNORECASE))


def _spotted(sentences: list[Sentence]) -> Iterator[Spotted]:
    for sentence in sentences:
        start = len(opening[0]) if (opening := _OPENING.match(sentence.bare)) else 0
        bare = sentence.bare[start:]
        is_under_a_frame = bool(_FRAME.fullmatch(_OPENING.sub("", sentence.list_heading or "", 1)))
        verdict = _judged(bare, is_framed=is_under_a_frame, is_alone=len(sentences) == 1)
        # A list is mostly a specification, or answers to numbered questions.
        if verdict and sentence.list_heading is not None and not is_under_a_frame:
            verdict = verdict if _LASTS.search(bare) else "doubtful" if verdict == "rule" else None
        if verdict:
            yield Spotted(" ".join(sentence.typed[start:].split()), verdict)


def _judged(sentence: str, *, is_framed: bool, is_alone: bool) -> Verdict | None:
    is_a_question = sentence.rstrip().endswith("?") and not re.match(r"\w+ you ", sentence)
    if is_a_question or _FOR_ONCE.search(sentence) or _UNSURE.search(sentence):
        return None
    words = re.findall(r"`|[^\s-]+?(?=[\s-]|$)", sentence)
    if not 3 <= len(words) <= _MOST_WORDS or sentence.endswith(":"):
        return None
    is_here = bool(re.search(rf"\b(?:{_HERE}|{_IN_ALL}|around here)\b", sentence))
    may_last = _HINTS_AT_LASTING.search(sentence) or (is_here and _BINDING.search(sentence))
    verdict = _as_an_order(sentence, is_framed or bool(_LASTS.search(sentence)), is_here, is_alone)
    return verdict or ("doubtful" if may_last or is_framed else None)


def _as_an_order(
    sentence: str, says_it_lasts: bool, is_here: bool, is_alone: bool
) -> Verdict | None:
    order, frames = _without(sentence, _FRAME, _EACH_TIME)
    order, occasion = _without(order, _OCCASION)
    order, _ = _without(order, _ASKING)
    if _PREFERRING.match(order):
        return "rule" if says_it_lasts or is_here else "doubtful"
    if we := _WE.match(order):
        is_a_custom = we[1] in ("always ", "never ")
        return _as_ours(order[we.end() :], is_a_custom, is_framed=says_it_lasts or is_here)
    order, always = _without(order, _ALWAYS)
    order, dont = _without(order, _DONT)
    is_a_habit = dont.startswith(("stop", "quit", "no more"))
    has_a_verb = not _NO_VERB.match(order) if always or dont else _VERB.match(order)
    if not (has_a_verb or is_a_habit or dont == "avoid "):
        return "doubtful" if frames and says_it_lasts else None
    if _POINTS_AT_THE_CHAT.search(order):
        return "doubtful" if says_it_lasts or (always and _is_of_the_work(sentence)) else None
    if says_it_lasts and not (always or dont) and _A_TASK.match(order):
        return "doubtful" if "from now" in sentence else None
    if says_it_lasts or _EACH_TIME.search(sentence):
        return "rule"
    if always:
        return "doubtful" if not is_here and _is_of_this_code(order, occasion, is_alone) else "rule"
    if is_here and (frames or says_for_all(sentence)):
        # "In this repo, use tabs", but not "In this repo, find the bug".
        return "rule" if dont or re.match(r"(?:use|keep|follow)\b", order) else None
    may_last = is_a_habit or frames or is_here or _is_a_practice(order)
    return "doubtful" if dont and may_last else None


def _as_ours(deed: str, is_a_custom: bool, *, is_framed: bool) -> Verdict | None:
    """What "we" do, or always or never do."""
    if _NO_VERB.match(deed) or _POINTS_AT_THE_CHAT.search(deed):
        return None
    if is_framed and (is_a_custom or deed.startswith("use ")):
        return "rule"
    return "doubtful" if is_a_custom and not _OF_A_PROGRAM.match(deed) else None


def _is_of_this_code(order: str, occasion: str, is_alone: bool) -> bool:
    has_one_object = re.match(r"\w+ (?:back |to )*(?:the|an?|nil|null|none)\b", order)
    if _is_of_the_work(order) or (is_alone and not occasion and not has_one_object):
        return False
    is_a_condition = re.match(r"(?:if|when) (?!you|i |\w+ing )|for|in", occasion)
    return bool(_OF_A_PROGRAM.match(order) or is_a_condition)


def _is_of_the_work(text: str) -> bool:
    return bool(_OF_THE_WORK.search(text)) or " you " in text


def _is_a_practice(order: str) -> bool:
    """Of commits or tests as such, as opposed to "the commit" or "these tests"."""
    head = " ".join(re.split(r"[,;.] | - ", order)[0].split()[:4])
    is_general = re.match(r"(?!worry|forget|bother)[\w-]+ (?:[\w-]+ )?[a-z]+[^s\W]s\b", head)
    is_definite = re.search(r"\b(?:the|this|these|those|my|any|it)\b", head)
    return bool(is_general and not is_definite and _OF_THE_WORK.search(head))


def _without(text: str, *openings: re.Pattern[str]) -> tuple[str, str]:
    """The text after all these openings, and what they were."""
    rest = text
    while found := next((m for each in openings if (m := each.match(rest)) and m[0]), None):
        rest = rest[found.end() :]
    return rest, text[: len(text) - len(rest)]
