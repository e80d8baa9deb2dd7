"""What an answer leaves open, and what anyone has put off. Pure functions, in English."""

import re
from collections.abc import Iterator
from itertools import dropwhile

from ideamine.chats import prose
from ideamine.chats.routine import is_about_shipping, topic

_LEFT = (
    r"(?:(?:suggested|recommended|possible|optional) )?next(?: steps?| up)?|to ?dos?|follow-?ups?"
    r"|(?:still |what's |what is )?(?:remaining|left|open|outstanding|pending)"
    r"(?: (?:work|items?|tasks?|steps?|issues?|questions?|to do))?|still to do|not (?:yet )?done"
    r"|what remains|(?:required|manual) (?:setup|steps)|setup (?:required|steps)"
    r"|what you need to do|before (?:merging|you merge)"
)
_HEADING = re.compile(
    rf"(?:^|(?<=\. ))\W{{0,6}}(?:\d\. )?(?:{_LEFT})\b(?: \([^)]*\)| for [^:.]+)?(?::"
    rf"|\s*$)(.*)",
    re.I,
)
_OFFER = re.compile(
    r"(?:(?:do you |would you )?(?:want|like) me to|should (?:i|we)|shall (?:i|we)"
    r"|ready (?:for me )?to"
    r"|want to|let me know if you(?:'d like| want) me to) (?:also |now |go ahead and )*(.*?)[?.]?$",
    re.IGNORECASE,
)
_SMALL_TALK = re.compile(
    r"anything else|what (?:would|do) you (?:like|want)|what's next|what else|how can i|make sense"
    r"|(?:look|sound)s? (?:right|good)|any (?:other|further|adjustments|changes|questions)",
    re.IGNORECASE,
)
_STILL_DUE = re.compile(
    r"\b(?:you(?:'ll| will) (?:still |also )?(?:need|have) to|still needs?|(?:is"
    r"|are) still (?:failing|missing|open)"
    r"|still fails?|i (?:haven't|have not) (?:yet )?(?:run|tested|added|updated|implemented|fixed)"
    r"|(?:the )?(?:next step|only remaining \w+) (?:is|would be)|remains to be"
    r"|is a (?:\w+ )?follow-up)\b",
    re.IGNORECASE,
)
_LATER = r"(?:later|another (?:day|time)|next (?:week|sprint|time|release)|some other time)"
_PUT_OFF = re.compile(
    rf"""\b(?:
        (?<!go\ )(?<!goes\ )(?<!went\ )(?<!falls\ )(?<!going\ )
            (?:out\ of|outside(?:\ of)?\ the|beyond\ the)\ scope
      | (?:leave|left|leaving|save|saving|park|parked|keep)\b.{{0,100}}\bfor\ {_LATER}
      | (?:let'?s|we'?ll|we\ (?:can|could|should|will)|i'?ll|todo|can\ wait
           |can\ be\ (?:added|done|fixed|handled|addressed))\b.{{0,100}}
            (?<!\ or\ )(?<!\ the\ )(?<!\ a\ )\b{_LATER}(?=[.,;:!)]|$|\ (?:on|if|once|when))
      | (?:in|as|for|to)\ a\ (?:follow-?up|(?:separate|later|future)\ (?:pr|change|session))
      | (?:i(?:'ve|'m)?|let'?s)\ (?:defer|postpon)(?:e|ed|red|ring|ing)?
      | skip(?:ped|ping)?\b.{{0,80}}\bfor\ now
    )\b""",
    re.IGNORECASE | re.VERBOSE,
)
_DENIED = re.compile(r"\b(?:not|don'?t|never|nothing|isn'?t)\W+(?:\w+\W+)?$", re.IGNORECASE)
_MAY_PUT_OFF = re.compile(
    r"later|another|next|other time|scope|follow|separate|future|defer|postpon|skip", re.I
)
_CHOOSING = re.compile(r"\b(?:which|prefer|options?|approach)\b", re.IGNORECASE)
_OPTION = re.compile(r"[#*\s-]*(?:(?:Option|Approach) )?([1-6A-E])(?:[.):]| [-–—])\**\s+(.+)")
_GOES_TO_A_TRACKER = re.compile(r"\b(?:log|create|file|open)\b.{0,30}\b(?:issue|ticket)\b", re.I)
_PUTS_IT_OFF = re.compile(
    r"\b(?:leave|park|save|do|fix|look at|handle|come back to|deal with) (?:it|this|that)"
    r" (?:for )?(?:later|a future \w+|another (?:day|time|pr))\b",
    re.IGNORECASE,
)
_POINTING_BACK = re.compile(r"\b(?:it|this|that|these|those|them|one|which)\b", re.IGNORECASE)
_OF_PUTTING_OFF = set(
    topic(
        """scope follow handle deal come another time day separate future low minor severity
        acknowledged pre existing thread defer mind never"""
    )
)
_SHORTEST, _LONGEST = 20, 240


def listed_in(answer: str) -> list[str]:
    """What stands under its last heading like "Next steps", or else is said to be still due."""
    lines = prose.lines(answer)
    for at, line in reversed(list(enumerate(lines))):
        if (heading := _HEADING.search(prose.plain(line))) and prose.item(line) is None:
            found = [heading[1].strip()] if heading[1].strip() else list(_items(lines[at + 1 :]))
            return [each for each in found if not re.match(r"(?i)none\b|nothing\b", each)]
    return [
        s for s in prose.sentences(answer) if _STILL_DUE.search(s) and not s.endswith(("?", ":"))
    ]


def asked_in(answer: str, matter: str) -> list[str]:
    """The question on which it ends, with as much before it as makes it clear."""
    ending = ["", "", *prose.sentences(answer[-1_500:])]
    asking = (at for at in (-1, -2) if ending[at].endswith("?") or _OFFER.match(ending[at]))
    if not (at := next(asking, 0)) or ending[at].endswith(":"):
        return []
    if re.match(r"Or\b", question := ending[at]) and ending[at - 1].endswith("?"):
        question = f"{ending[(at := at - 1)]} {question}"
    if _SMALL_TALK.search(question) and len(topic(question)) < 3:
        return []
    offer = _OFFER.match(question)
    question = f"{offer[1][:1].upper()}{offer[1][1:]}?" if offer else question
    if _CHOOSING.search(question) and len(topic(question)) < 4 and (options := _options(answer)):
        return [f"Choose: {' / '.join(options)}"]
    points_back = _POINTING_BACK.search(question)
    if is_about_shipping(question) or len(topic(question)) >= (3 if points_back else 1):
        return [question]
    has_its_matter_before = offer and points_back and ending[at - 1].endswith(".")
    before = ending[at - 1] if has_its_matter_before else matter
    return [f"{prose.short(before, 150)} → {question}"]


def _options(answer: str) -> list[str]:
    """The names of the choices that it lists last."""
    options: list[str] = []
    for found in filter(None, map(_OPTION.match, prose.lines(answer))):
        name = re.split(r" [-–—] |: ", prose.plain(found[2]))[0].strip("*: ")
        options = [*([] if found[1] in "1A" else options), prose.short(name, 45)]
    return options if len(options) > 1 else []


def put_off_in(text: str) -> Iterator[str]:
    """The sentences that put something off, and say what."""
    for sentence in prose.sentences(text) if _MAY_PUT_OFF.search(text) else ():
        if not _SHORTEST <= len(sentence) <= _LONGEST or sentence.endswith(("?", ":")):
            continue
        found = _PUT_OFF.search(sentence)
        is_meant = (
            found
            and not _GOES_TO_A_TRACKER.search(sentence)
            and not _DENIED.search(sentence[: found.start()])
        )
        if is_meant and set(topic(sentence)) - _OF_PUTTING_OFF:
            yield sentence


def puts_it_off(prompt: str) -> bool:
    """Without saying what, as "let's leave that for later" does."""
    return bool(_PUTS_IT_OFF.search(prompt)) and not _GOES_TO_A_TRACKER.search(prompt)


def _items(lines: list[str]) -> Iterator[str]:
    """Of the list that these lines start with, without its sub-items. Or their first line."""

    def is_a_lead_in(line: str) -> bool:
        return not line.strip() or (line.rstrip("* ").endswith(":") and not prose.item(line))

    first, *rest = [*dropwhile(is_a_lead_in, lines), ""]
    if not (opening := prose.item(first)):
        yield from [prose.plain(first)] if first and not re.match(r"[|#]", first) else ()
        return
    yield opening
    depth = len(first) - len(first.lstrip())
    for line in (each for each in rest if each.strip() and len(each) - len(each.lstrip()) <= depth):
        if not (following := prose.item(line)):
            return
        yield following
