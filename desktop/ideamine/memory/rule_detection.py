"""Finds the standing rules in what a user has typed, in English. Pure functions.

Each sentence is stripped of its leading phrases ("from now on", "when you commit,", "please",
"always") until an order is left. It is a `rule` if those phrases say that it is meant to last, and
`doubtful` if they only hint at that. All patterns see `Sentence.normalized`, in lower case.
"""

import re
from dataclasses import dataclass
from typing import Literal

from ideamine.memory.prompt_sentences import Sentence, own_sentences

Verdict = Literal["rule", "doubtful"]

# The length of a sentence that can be a rule.
_MIN_WORDS = 3
_MAX_WORDS = 40

# Phrases that say how long and where an order applies.

# Anywhere in a sentence: "from now on", "going forward", "in future commits", "as a rule".
_FROM_NOW_ON = (
    r"(?:from (?:now|here) on(?: out|wards?)?|going forward|henceforth"
    r"|(?:in|for) (?:all )?future (?:chats|sessions|answers|prs|commits)"
    r"|as a (?:general |standing )?rule(?: of thumb)?)"
)
# "In the future, please …", "new rule:". Only at a sentence's start: elsewhere they speak of the
# product, as in "so we can extend it in the future" or "create a firewall rule: …".
_FROM_NOW_ON_IF_FIRST = (
    r"(?:in (?:the )?future(?=,? (?:please|always|never|don'?t|do not|use|ask|run)\b)"
    r"|moving forward|for future reference|(?:(?:new|general|standing|house) )?rules?(?=:))"
)
# "in this repo", "on our team".
_IN_THIS_PROJECT = r"(?:in|for|on) (?:this|our) (?:repo|repository|project|codebase|team)"
# "in all my projects", "across every repo".
_IN_ALL_PROJECTS = (
    r"(?:(?:in|for|across|on) (?:all|any|every)(?: of)?(?: my| our)?"
    r" (?:project|repo|repository|repositorie|codebase)s?|whatever the project)"
)
# Any of the four, or "remember:", as a lead-in with its punctuation: "in this repo, ".
_SCOPE_PREFIX = re.compile(
    rf"(?:{_FROM_NOW_ON}|{_FROM_NOW_ON_IF_FIRST}|{_IN_THIS_PROJECT}|{_IN_ALL_PROJECTS}"
    r"|remember(?=[,:]| that))\b[\s,:–—-]*"
)
# Says outright that the order lasts: "going forward use pnpm", "don't rebase ever again".
_SAYS_IT_LASTS = re.compile(rf"\b(?:{_FROM_NOW_ON}|ever again)\b|^{_FROM_NOW_ON_IF_FIRST}")
# Only suggests that: "our convention is …", "next time …", "…, no exceptions".
_HINTS_AT_LASTING = re.compile(
    r"\b(?:from now on|going forward|no exceptions|house (?:style|rule)|team policy|as a team"
    r"|our (?:policy|convention|standard|process|rule) is|(?:every|across|later) sessions?\W*(?:$"
    r"|:)"
    r"|(?:know|note|remember) for the future)\b|^next time|, (?:ever|every time|always)\W*(?:$|,)"
    r"|(?:,| -) (?:and|but|so) (?:please )?(?:always|never) (?:run|use|ask|check|write|commit|push)"
    r"|^we (?:use|write|avoid) .*\bhere\b|^remember that .*\b(?:always|never|only)\b"
    r"|\bwe(?:'re| are)? us(?:e|ing) .*\beverywhere\b"
)
# A word of obligation, for a statement about this project: "we must sign commits in this repo".
_OBLIGATION = re.compile(r"\b(?:always|never|must|avoid|only)\b|^no ")

# Phrases that may stand before the order's verb.

# Words that open a sentence and say nothing: "ok, also ", "btw: ".
_FILLER = re.compile(
    r"(?:(?:please|pls|also|and|but|oh|ok|okay|btw|fyi|so|hey|no|nope|yes|yeah|ugh|again|thanks"
    r"|great|good|by the way|one more thing|note|important|reminder|just)\b[\s,:;!–—-]+)*",
    re.IGNORECASE,
)
# A recurring trigger: "whenever you open a pr, ". Not "whenever you get a chance, ".
_EACH_TIME = re.compile(
    r"(?:whenever|(?:every|each|any) ?time) (?:you|u|i ask|i say)"
    r" (?!can|are|get|have|want|like|feel)[^,]+, "
)
# A condition or a time: "if the file is missing, ", or "before pushing " ahead of "always".
_OCCASION = re.compile(
    r"(?:when|whenever|before|after|for|in|if)\b[^,]{1,80}, "
    r"|(?:when|before|after) \w+ing [^,]{0,60}?(?=always |never )"
)
# The wording of a request: "can you please ", "make sure to ", "you should ".
_REQUEST_PREFIX = re.compile(
    r"(?:(?:can|could|would|will) you (?:please )?|i(?: want|'d like| need| would like) you to "
    r"|(?:make|be) sure (?:to|you|that you) |remember to |you (?:should|must|need to|have to) "
    r"|that (?=we|you)|please |let'?s )*"
)
# "always ", "never, ever ", "don't ever ".
_ALWAYS_OR_NEVER = re.compile(r"(?:always|never(?:,? ever)?|(?:don'?t|do not) ever),? ")
# A restriction that may be for the moment only: "don't ", "avoid ", "stop " before "adding".
_RESTRICTION = re.compile(r"(?:don'?t|do not|no more|avoid|only) |(?:stop|quit) (?=\w+ing )")
# "we always ", "we should never " or just "we ". The group has the adverb or the negation.
_WE = re.compile(r"we (?:should |must )?(always |never |only |don'?t |do not )?(?=[a-z]+ )")
# "i prefer " before "tabs", but not before a choice at hand: "the first", "option b".
_PREFERENCE = re.compile(
    r"(?:i (?:always |generally |usually |strongly )?)?prefer "
    r"(?!(?:the|this|that|option|your|it|a|an|to (?:keep|have|go|do|see|not))\b)"
)

# What the order itself says.

# With no "always" or "never" before it, only a known verb tells an order from a remark:
# "keep answers short".
_KNOWN_VERB = re.compile(
    r"""(?:add|address|answer|apply|ask|assume|be|branch|build|call|check|cite|commit|confirm|create
    |declare|default|delete|deploy|do|document|drop|end|ensure|explain|fix|follow|format
    |give|handle|import|include|indent|install|keep|leave|let|limit|lint|list|log|look|make|mention
    |merge|name|open|pin|place|plan|prefix|pull|push|put|read|rebase|refer|remove|reply|report
    |respond|return|run|save|search|send|set|show|sign|skip|sort|speak|spell|split|squash|start|stick
    |stop|store|summari[sz]e|tag|talk|tell|test|treat|try|update|use|validate|verify|wait|warn|work
    |wrap|write)\ """,
    re.VERBOSE,
)
# After "always" or "never", any word counts as an imperative except these, and those that end in
# -ed, -ing or -s: "never seen that", "never mind", "always fails".
_NOT_AN_IMPERATIVE = re.compile(
    r"(?:a|an|the|this|that|these|those|it|its|i|we|you|they|he|she|there|my|our|your|all|any"
    r"|some|every|each|if|when|in|on|at|of|to|for|with|is|are|was|were|be(?:en|ing)|has|had|seen"
    r"|heard|got|did|done|thought|knew|saw|ran|had|made|gonna|not|no|so|too|very|quite|really|again"
    r"|mind|say never|good|nice|fun|happy|true|false|null|nil|none|empty|zero|one|same|what|how"
    r"|why|which|who|and|or|but|can|could|would|will|should|want|need|think|seem|know|see|works"
    r"|(?!embed|feed|seed|bring|ping|alias|focus)[a-z]+(?:ed|ing|[^s']s))\b|[^a-z`]"
)
# A task that is done once: "fix the login bug", "add support for …".
_ONE_OFF_TASK = re.compile(
    r"(?:fix|add|create|build|update|remove|delete|drop|make|merge|handle|start|work on|look at)"
    r" (?:the|our|support)\b"
)
# Verbs for what a program does. "Always return an error" specifies the code at hand, while
# "always run the linter" says how to work.
_PROGRAM_BEHAVIOUR = re.compile(
    r"(?:return|show|display|print|render|exit|fall|fallback|emit|send|set|reset|retry|throw|raise"
    r"|redirect|hide|default|sort|load|fetch|save|store|pass|call|enable|disable|clear|fail|allow"
    r"|trigger|fire|append|overwrite|log|open|close|pick|select|treat|assume|generate|compute)\b"
)
# Topics of how to work and answer: "commit", "tests", "emoji", "ask me".
_WORKFLOW_TOPIC = re.compile(
    r"\b(?:commit|amend|push|force|rebas|merg|squash|stash|branch|prs?\b|pull request|lint|format"
    r"|tests?\b|comments?\b|emoji|answer|repl[yi]|respon|expla|summar|apolog|ask me|subagent"
    r"|co-author|dependenc|mock|spelling|english|changelog|documentation)"
)
# Means nothing outside its chat: "do it like that", "rename this function", "see above".
_REFERS_TO_THE_CHAT = re.compile(
    r"^(?:\w+ing |\w+ )(?:it|this|that|them|these|those|so|both)\b(?! (?:repo|project|codebase"
    r"|the|an?|you|all|every)\b)"
    r"|\b(?:this|that|these|those) (?:one|ones|way|case|function|method|file|test|field|flag|line"
    r"|value|option|approach|page|button|command|change|branch|pr)\b|\b(?:like (?:this|that)"
    r"|above)\b"
)
# Limits the order to the moment: "for now", "this time", "in this pr".
_TEMPORARY = re.compile(
    r"\b(?:for now|this once|this time|for the moment|temporarily|today|right now"
    r"|(?:in|for|during) this (?:chat|session|conversation|task|pr|branch|one|case|test|function"
    r"|file|change|commit|review))\b|\bfor this\b(?! (?:repo|project|codebase))"
)
# Hedged or reported: "maybe", "we used to", "the readme says".
_HEDGED = re.compile(
    r"\b(?:used to|says|said|told (?:me|us)|according to|might|maybe|probably|perhaps|i wonder"
    r"|i guess|not sure|for example)\b"
)


@dataclass(frozen=True)
class DetectedRule:
    text: str
    """The sentence as it was typed, without its opening filler."""
    verdict: Verdict

    @property
    def is_for_all(self) -> bool:
        """Whether it says that it applies in all projects."""
        return _names_all_projects(self.text)


def rules_in(prompt: str) -> list[DetectedRule]:
    """Returns the sentences of a prompt that are rules or may be, in their order."""
    sentences = own_sentences(prompt)
    rules = (_detect(sentence, is_alone=len(sentences) == 1) for sentence in sentences)
    return [rule for rule in rules if rule]


def _detect(sentence: Sentence, *, is_alone: bool) -> DetectedRule | None:
    """Judges a sentence in its place in the prompt. It `is_alone` if the prompt has no other."""
    filler = _FILLER.match(sentence.normalized)
    start = filler.end() if filler else 0
    text = sentence.normalized[start:]
    # A heading such as "From now on:" covers each item of its list.
    heading = _FILLER.sub("", sentence.list_heading or "", 1)
    has_scope_heading = bool(_SCOPE_PREFIX.fullmatch(heading))
    verdict = _judge_sentence(text, has_scope_heading=has_scope_heading, is_alone=is_alone)
    if not verdict:
        return None
    # Any other list is mostly a specification, or answers to numbered questions. So its items go
    # down one grade.
    is_in_a_plain_list = sentence.list_heading is not None and not has_scope_heading
    if is_in_a_plain_list and not _SAYS_IT_LASTS.search(text):
        if verdict == "doubtful":
            return None
        verdict = "doubtful"
    return DetectedRule(" ".join(sentence.typed[start:].split()), verdict)


def _judge_sentence(sentence: str, *, has_scope_heading: bool, is_alone: bool) -> Verdict | None:
    # "Can you always …?" is a request, and no question.
    is_a_question = sentence.rstrip().endswith("?") and not re.match(r"\w+ you ", sentence)
    if is_a_question or _TEMPORARY.search(sentence) or _HEDGED.search(sentence):
        return None
    # A hyphen separates words. A blanked quotation counts as two, so "never `git push`" passes.
    words = re.findall(r"`|[^\s-]+?(?=[\s-]|$)", sentence)
    if not _MIN_WORDS <= len(words) <= _MAX_WORDS or sentence.endswith(":"):
        return None
    says_it_lasts = has_scope_heading or bool(_SAYS_IT_LASTS.search(sentence))
    names_a_place = bool(
        re.search(rf"\b(?:{_IN_THIS_PROJECT}|{_IN_ALL_PROJECTS}|around here)\b", sentence)
    )
    if verdict := _judge_order(sentence, says_it_lasts, names_a_place, is_alone):
        return verdict
    # It reads as no order, but may still state a convention.
    is_binding_here = names_a_place and _OBLIGATION.search(sentence)
    if has_scope_heading or is_binding_here or _HINTS_AT_LASTING.search(sentence):
        return "doubtful"
    return None


def _judge_order(
    sentence: str, says_it_lasts: bool, names_a_place: bool, is_alone: bool
) -> Verdict | None:
    """Strips the sentence down to an order, and judges that by what stood before it."""
    order, scope = _strip_prefixes(sentence, _SCOPE_PREFIX, _EACH_TIME)
    order, occasion = _strip_prefixes(order, _OCCASION)
    order, _ = _strip_prefixes(order, _REQUEST_PREFIX)

    # Two forms that are no imperatives: "I prefer …" and "we always …".
    is_scoped = says_it_lasts or names_a_place
    if _PREFERENCE.match(order):
        return "rule" if is_scoped else "doubtful"
    if we := _WE.match(order):
        is_a_custom = we[1] in ("always ", "never ")
        return _judge_team_practice(order[we.end() :], is_a_custom, is_scoped=is_scoped)

    # What is left has to be an imperative that makes sense in another chat.
    order, always = _strip_prefixes(order, _ALWAYS_OR_NEVER)
    order, restriction = _strip_prefixes(order, _RESTRICTION)
    ends_a_habit = restriction.startswith(("stop", "quit", "no more"))
    if always or restriction:
        # "Stop", "no more" and "avoid" are followed by a noun or an -ing form.
        is_an_order = ends_a_habit or restriction == "avoid " or not _NOT_AN_IMPERATIVE.match(order)
    else:
        is_an_order = bool(_KNOWN_VERB.match(order))
    if not is_an_order:
        return "doubtful" if scope and says_it_lasts else None
    if _REFERS_TO_THE_CHAT.search(order):
        may_last = says_it_lasts or (always and _is_about_workflow(sentence))
        return "doubtful" if may_last else None
    # "Moving forward, let's fix the login bug" only changes the subject.
    if says_it_lasts and not (always or restriction) and _ONE_OFF_TASK.match(order):
        return "doubtful" if "from now" in sentence else None

    # The signs that it lasts, the strongest first.
    if says_it_lasts or _EACH_TIME.search(sentence):
        return "rule"
    if always:
        if not names_a_place and _specifies_the_code(order, occasion, is_alone):
            return "doubtful"
        return "rule"
    if names_a_place and (scope or _names_all_projects(sentence)):
        # "In this repo, use tabs", but not "In this repo, update the lockfile".
        if restriction or re.match(r"(?:use|keep|follow)\b", order):
            return "rule"
        return None
    if restriction and (ends_a_habit or scope or names_a_place or _is_a_general_practice(order)):
        return "doubtful"
    return None


def _judge_team_practice(action: str, is_a_custom: bool, *, is_scoped: bool) -> Verdict | None:
    """Judges what follows "we". It `is_a_custom` after "we always" or "we never"."""
    if _NOT_AN_IMPERATIVE.match(action) or _REFERS_TO_THE_CHAT.search(action):
        return None
    if is_scoped and (is_a_custom or action.startswith("use ")):
        return "rule"
    # In "we always return nil", "we" is the program.
    if is_a_custom and not _PROGRAM_BEHAVIOUR.match(action):
        return "doubtful"
    return None


def _specifies_the_code(order: str, occasion: str, is_alone: bool) -> bool:
    """Whether an order with "always" or "never" may only say what the code at hand is to do."""
    if _is_about_workflow(order):
        return False
    # One particular object: "return an error", "fall back to the default".
    has_one_object = re.match(r"\w+ (?:back |to )*(?:the|an?|nil|null|none)\b", order)
    if is_alone and not occasion and not has_one_object:  # "Never log passwords."
        return False
    # A state of the program ("if the file is missing"), and not of the work ("when you commit").
    is_a_condition = re.match(r"(?:if|when) (?!you|i |\w+ing )|for|in", occasion)
    return bool(_PROGRAM_BEHAVIOUR.match(order) or is_a_condition)


def _is_about_workflow(text: str) -> bool:
    return bool(_WORKFLOW_TOPIC.search(text)) or " you " in text


def _is_a_general_practice(order: str) -> bool:
    """Whether it is about commits or tests as such, and not "the commit" or "these tests"."""
    first_clause = re.split(r"[,;.] | - ", order)[0]
    head = " ".join(first_clause.split()[:4])
    # A verb, perhaps one more word, and a plural: "squash commits", "add inline comments".
    is_general = re.match(r"(?!worry|forget|bother)[\w-]+ (?:[\w-]+ )?[a-z]+[^s\W]s\b", head)
    is_definite = re.search(r"\b(?:the|this|these|those|my|any|it)\b", head)
    return bool(is_general and not is_definite and _WORKFLOW_TOPIC.search(head))


def _names_all_projects(text: str) -> bool:
    return bool(re.search(rf"\b{_IN_ALL_PROJECTS}\b", text, re.IGNORECASE))


def _strip_prefixes(text: str, *patterns: re.Pattern[str]) -> tuple[str, str]:
    """Strips matches from the start for as long as there are any. Returns the rest, and them."""
    rest = text
    while True:
        for pattern in patterns:
            prefix = pattern.match(rest)
            if prefix and prefix[0]:
                rest = rest[prefix.end() :]
                break
        else:
            return rest, text[: len(text) - len(rest)]
