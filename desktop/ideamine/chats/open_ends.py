"""Finds what an answer leaves open, and what either side has deferred. English only."""

import re
from collections.abc import Iterator
from itertools import dropwhile

from ideamine.chats import prose
from ideamine.chats.routine import is_about_shipping, topic

# Names for open work: "Next steps", "Remaining tasks", "Before merging".
_OPEN_WORK = (
    r"(?:(?:suggested|recommended|possible|optional) )?next(?: steps?| up)?|to ?dos?|follow-?ups?"
    r"|(?:still |what's |what is )?(?:remaining|left|open|outstanding|pending)"
    r"(?: (?:work|items?|tasks?|steps?|issues?|questions?|to do))?|still to do|not (?:yet )?done"
    r"|what remains|(?:required|manual) (?:setup|steps)|setup (?:required|steps)"
    r"|what you need to do|before (?:merging|you merge)"
)
# Such a name as a heading or a label: "Next steps: deploy it". The group is the rest of the line.
_OPEN_WORK_HEADING = re.compile(
    rf"(?:^|(?<=\. ))\W{{0,6}}(?:\d\. )?(?:{_OPEN_WORK})\b(?: \([^)]*\)| for [^:.]+)?(?::"
    rf"|\s*$)(.*)",
    re.I,
)
# "Want me to also add a test?" The group is what is offered: "add a test".
_OFFER = re.compile(
    r"(?:(?:do you |would you )?(?:want|like) me to|should (?:i|we)|shall (?:i|we)"
    r"|ready (?:for me )?to"
    r"|want to|let me know if you(?:'d like| want) me to) (?:also |now |go ahead and )*(.*?)[?.]?$",
    re.IGNORECASE,
)
# A closing question that leaves nothing open: "Anything else?", "Does that look right?"
_SMALL_TALK = re.compile(
    r"anything else|what (?:would|do) you (?:like|want)|what's next|what else|how can i|make sense"
    r"|(?:look|sound)s? (?:right|good)|any (?:other|further|adjustments|changes|questions)",
    re.IGNORECASE,
)
# "You'll need to set the key", "two tests are still failing", "I haven't run it".
_STILL_DUE = re.compile(
    r"\b(?:you(?:'ll| will) (?:still |also )?(?:need|have) to|still needs?|(?:is"
    r"|are) still (?:failing|missing|open)"
    r"|still fails?|i (?:haven't|have not) (?:yet )?(?:run|tested|added|updated|implemented|fixed)"
    r"|(?:the )?(?:next step|only remaining \w+) (?:is|would be)|remains to be"
    r"|is a (?:\w+ )?follow-up)\b",
    re.IGNORECASE,
)
# "later", "another day", "next sprint".
_LATER = r"(?:later|another (?:day|time)|next (?:week|sprint|time|release)|some other time)"
# One branch each for "out of scope" (not of a variable that "goes out of scope"), "leave the cache
# for later", "we can add paging later" (not "3.11 or later"), "in a follow-up", "I've deferred" and
# "skipping the docs for now".
_DEFERRAL = re.compile(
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
# The words just before a deferral that deny it: "this is not" before "out of scope".
_NEGATION = re.compile(r"\b(?:not|don'?t|never|nothing|isn'?t)\W+(?:\w+\W+)?$", re.IGNORECASE)
# A quick test on the whole text, such as for "later", before it is split into sentences.
_DEFERRAL_HINT = re.compile(
    r"later|another|next|other time|scope|follow|separate|future|defer|postpon|skip", re.I
)
# "Which approach do you prefer?"
_CHOICE_WORD = re.compile(r"\b(?:which|prefer|options?|approach)\b", re.IGNORECASE)
# "1. Use Redis", or "**Option B:** Use Redis". The groups are the label and the text.
_OPTION = re.compile(r"[#*\s-]*(?:(?:Option|Approach) )?([1-6A-E])(?:[.):]| [-–—])\**\s+(.+)")
# "Let's file an issue for that": then a tracker has it, and it is no loose end.
_FILING_A_TICKET = re.compile(r"\b(?:log|create|file|open)\b.{0,30}\b(?:issue|ticket)\b", re.I)
# "Leave that for later", which does not name what is deferred.
_VAGUE_DEFERRAL = re.compile(
    r"\b(?:leave|park|save|do|fix|look at|handle|come back to|deal with) (?:it|this|that)"
    r" (?:for )?(?:later|a future \w+|another (?:day|time|pr))\b",
    re.IGNORECASE,
)
# "Want me to fix it?" cannot be understood without what came before.
_PRONOUN = re.compile(r"\b(?:it|this|that|these|those|them|one|which)\b", re.IGNORECASE)
# A sentence whose only topic words are these does not say what is deferred.
_DEFERRAL_WORDS = set(
    topic(
        """scope follow handle deal come another time day separate future low minor severity
        acknowledged pre existing thread defer mind never"""
    )
)
# The length of a sentence that can be shown by itself as a loose end.
_MIN_DEFERRAL_CHARACTERS = 20
_MAX_DEFERRAL_CHARACTERS = 240


def listed_steps(answer: str) -> list[str]:
    """Returns the items under an answer's last heading like "Next steps".

    Without such a heading, it returns the sentences that say that something is still due.
    """
    lines = prose.lines(answer)
    for index, line in reversed(list(enumerate(lines))):
        heading = _OPEN_WORK_HEADING.search(prose.strip_markup(line))
        if not heading or prose.list_item(line) is not None:
            continue
        if rest_of_line := heading[1].strip():
            steps = [rest_of_line]
        else:
            steps = _leading_items(lines[index + 1 :])
        return [step for step in steps if not re.match(r"(?i)none\b|nothing\b", step)]
    return [
        sentence
        for sentence in prose.sentences(answer)
        if _STILL_DUE.search(sentence) and not sentence.endswith(("?", ":"))
    ]


def closing_question(answer: str, subject: str) -> list[str]:
    """Returns the question on which an answer ends, as a list of one step or none.

    A question that is unclear by itself gets the sentence before it, or `subject`, in front.
    """
    # The padding makes it safe to look back from either of the last two sentences.
    ending = ["", "", *prose.sentences(answer[-1_500:])]
    if not _is_question(ending[-1]):
        ending.pop()  # One remark may follow the question.
    question = ending.pop()
    if not _is_question(question) or question.endswith(":"):
        return []
    # "Shall I fix it? Or only report it?" is one question.
    if re.match(r"Or\b", question) and ending[-1].endswith("?"):
        question = f"{ending.pop()} {question}"
    if _SMALL_TALK.search(question) and len(topic(question)) < 3:
        return []

    # "Want me to add a test?" becomes "Add a test?"
    offer = _OFFER.match(question)
    if offer:
        question = f"{offer[1][:1].upper()}{offer[1][1:]}?"
    # "Which do you prefer?" says less than the options do.
    if _CHOICE_WORD.search(question) and len(topic(question)) < 4:
        options = _options(answer)
        if options:
            return [f"Choose: {' / '.join(options)}"]

    has_pronoun = _PRONOUN.search(question)
    min_topic_words = 3 if has_pronoun else 1
    if is_about_shipping(question) or len(topic(question)) >= min_topic_words:
        return [question]
    context = subject
    if offer and has_pronoun and ending[-1].endswith("."):
        context = ending[-1]
    return [f"{prose.shorten_line(context, 150)} → {question}"]


def find_deferrals(text: str) -> Iterator[str]:
    """Yields the sentences that defer something and say what it is."""
    if not _DEFERRAL_HINT.search(text):
        return
    for sentence in prose.sentences(text):
        if not _MIN_DEFERRAL_CHARACTERS <= len(sentence) <= _MAX_DEFERRAL_CHARACTERS:
            continue
        if sentence.endswith(("?", ":")):
            continue
        deferral = _DEFERRAL.search(sentence)
        if not deferral or _FILING_A_TICKET.search(sentence):
            continue
        is_denied = _NEGATION.search(sentence[: deferral.start()])
        if not is_denied and set(topic(sentence)) - _DEFERRAL_WORDS:
            yield sentence


def defers_current_topic(prompt: str) -> bool:
    """Returns whether a prompt defers something without naming it: "leave that for later"."""
    return bool(_VAGUE_DEFERRAL.search(prompt)) and not _FILING_A_TICKET.search(prompt)


def _is_question(sentence: str) -> bool:
    return sentence.endswith("?") or bool(_OFFER.match(sentence))


def _options(answer: str) -> list[str]:
    """Returns the names in an answer's last list of options, if it has at least two."""
    options: list[str] = []
    for line in prose.lines(answer):
        option = _OPTION.match(line)
        if not option:
            continue
        if option[1] in "1A":  # A new list starts.
            options = []
        # The name ends at a dash or a colon: "Redis – fast, but one more service".
        name = re.split(r" [-–—] |: ", prose.strip_markup(option[2]))[0].strip("*: ")
        options.append(prose.shorten_line(name, 45))
    return options if len(options) > 1 else []


def _leading_items(lines: list[str]) -> list[str]:
    """Returns the top-level items of the list that the lines start with, or else the first line."""
    lines = list(dropwhile(_is_lead_in, lines))
    if not lines:
        return []
    first = lines[0]
    if not prose.list_item(first):
        if first.startswith(("|", "#")):  # A table, or the next heading.
            return []
        return [prose.strip_markup(first)]
    items = []
    for line in lines:
        if not line.strip() or _indentation(line) > _indentation(first):
            continue
        item = prose.list_item(line)
        if not item:
            break
        items.append(item)
    return items


def _is_lead_in(line: str) -> bool:
    """Returns whether a line is empty, or only introduces a list, as "You could:" does."""
    return not line.strip() or (line.rstrip("* ").endswith(":") and not prose.list_item(line))


def _indentation(line: str) -> int:
    return len(line) - len(line.lstrip())
