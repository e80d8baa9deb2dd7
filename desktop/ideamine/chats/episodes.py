"""Cuts a chat into the episodes that are searched, each with what took it back, if anything did."""

import re
import shlex
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from ideamine.base.text import clip, cut
from ideamine.chats import prose, routine
from ideamine.chats.chat import Ran, Said

# Far more than a person types into one chat. It bounds the memory that a script's chat can take.
_FIRST_EPISODES, _LAST_EPISODES = 1_000, 4_000
_PROMPT_SHOWN, _ANSWER_SHOWN, _ERROR_SHOWN, _SEQUEL_SHOWN = 1_000, 3_000, 500, 160
_PLAN_SHOWN = 4_000
_FILES_NAMED, _MOST_FAILURES, _MOST_TASKS = 6, 200, 80
_FEWEST_CHARACTERS = 40
_EPISODES_TAKEN_BACK, _SHARED_WORDS = 30, 2
_ESCAPES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_TELLS_OF_AN_ERROR = re.compile(r"error|exception|fail|fatal|denied|not found|cannot|panic", re.I)
# These exit with 1 to say "no", which is no failure.
_ASKING = {"grep", "rg", "diff", "test", "[", "which", "ls", "cat", "find", "pgrep", "command"}
_OBJECTS = re.compile(
    r"\W*(?:(?:hmm+|um+|uh|oh|wait|sorry|but|ok|actually)\W+)*"
    r"(?:no\b(?! (?:problem|worries|need|thanks|rush))|nope|nah|wrong|incorrect|not (?:quite|that"
    r"|really|like)"
    r"|actually|don'?t do|undo|revert|roll (?:it |that )?back|scratch that|i (?:disagree"
    r"|don't think (?:so|that))"
    r"|still (?:not|fail|broken|wrong|the same|get|see)|you(?:'re| are) wrong"
    r"|(?:that|this|it)(?:'s| is| was)? (?:still )?(?:not (?:right|correct|true|what|it|work)"
    r"|wrong|incorrect"
    r"|(?:did|does|is|wo)n'?t (?:work|help|fix|right|true|correct)|(?:did|does) not (?:work|help"
    r"|fix)))",
    re.IGNORECASE,
)
_TAKES_BACK = re.compile(
    r"\b(?:i was (?:wrong|mistaken|incorrect)|my (?:mistake|error|bad)\b|i (?:misread|misspoke"
    r"|misunderstood)"
    r"|i made (?:a mistake|an error)|i take (?:that|it) back|i (?:need|have) to correct"
    r"|scratch that|i stand corrected"
    r"|my (?:earlier|previous|first|last) \w+ was (?:wrong|incorrect)|that(?:'s| was"
    r"| is) (?:wrong|incorrect)"
    r"|(?:ignore|disregard) (?:that|my|what i))|^correction\b",
    re.IGNORECASE,
)
_CONCEDES = re.compile(
    r"\W*(?:ah\W+)?(?:you(?:'re| are) (?:absolutely )?(?:right|correct)|good catch|i apologi[sz]e"
    r"|apologies|sorry)",
    re.I,
)

Kind = Literal["prompt", "error", "outcome", "commit", "tasks"]


@dataclass
class Moment:
    position: int
    kind: Kind
    at: str | None
    text: str
    sequel: str = ""
    """How the user refused its answer, or the assistant took it back."""
    answer: int | None = None
    """The hash of its last words."""


@dataclass
class _Failure:
    text: str
    edited: dict[str, None]


class Episodes:
    def __init__(self, clean: Callable[[str, int], str]) -> None:
        self._clean = clean
        self.has_fixed = False
        self._count = 0
        self._first: list[Moment] = []
        self._last: deque[Moment] = deque(maxlen=_LAST_EPISODES)
        self._exchanges: deque[Moment] = deque(maxlen=_EPISODES_TAKEN_BACK)
        self._failures: dict[str, _Failure] = {}
        self.tasks: dict[str, None] = {}
        self._prompt: Said | None = None
        self._plan: Said | None = None
        self._answer = self._last_words = self._taken_back = ""
        self._previous: Moment | None = None
        self._is_objection = self._was_refused = False

    @property
    def moments(self) -> list[Moment]:
        return [*self._first, *self._last]

    def as_it_stands(self, answer: str, gist: str) -> str:
        """The gist of an answer, after what took that back."""
        sequels = (each.sequel for each in reversed(self.moments) if each.answer == hash(answer))
        return f"{sequel} · Before that: {gist}" if (sequel := next(sequels, "")) else gist

    def hear(self, said: Said) -> None:
        if said.role == "user":
            self._close_exchange()
            objects = said.way == "refusal" or (said.way != "choice" and _OBJECTS.match(said.text))
            self._prompt, self._is_objection = said, bool(objects) or self._was_refused
            self._was_refused = False
            return
        if said.way == "plan":
            self._plan = said
        if not self._answer and _CONCEDES.match(said.text):
            self._is_objection = True
        if retraction := _retraction_in(said.text):
            self._take_back(retraction)
        # The last words count most: before them, an agent only tells what it is about to do.
        self._answer = f"{self._answer[-_ANSWER_SHOWN // 3 :]}\n{said.text}".strip()
        self._last_words = said.text

    def see_refusal(self) -> None:
        self._was_refused = True

    def see_plan_accepted(self) -> None:
        self._was_refused = False
        if plan := self._plan:
            self._add("prompt", plan.at, cut(f"Accepted plan: {plan.text}", _PLAN_SHOWN))

    def see_commit(self, message: str, at: str | None) -> None:
        self._add("commit", at, f"Committed: {self._clean(message, _PROMPT_SHOWN)}")

    def see_tasks(self, tasks: Iterable[str]) -> None:
        self.tasks |= dict.fromkeys(tasks if len(self.tasks) < _MOST_TASKS else ())

    def end(self) -> None:
        self._close_exchange()
        if self.tasks:
            self._add("tasks", None, "Its tasks: " + "; ".join(self.tasks))

    def see_edit(self, path: str) -> None:
        self._was_refused = False
        for failure in self._failures.values():
            failure.edited[path] = None

    def see_run(self, run: Ran) -> None:
        if not (words := _essence(run.command)) or words[0] in _ASKING:
            return
        key = " ".join(words)
        if not run.has_failed:
            if failure := self._failures.pop(key, None):
                files = ", ".join(list(failure.edited)[-_FILES_NAMED:])
                mended = (
                    f"after edits to {self._clean(files, 400)}" if files else "with no file edited"
                )
                self._add("outcome", run.at, f"{failure.text}\nIt passed later, {mended}.")
                self.has_fixed = self.has_fixed or bool(files)
        elif key not in self._failures and len(self._failures) < _MOST_FAILURES:
            command, error = clip(self._clean(run.command, 2_000), 160), self._error_in(run.output)
            self._failures[key] = failure = _Failure(f"`{command}` failed:\n{error}", {})
            self._add("error", run.at, failure.text)

    def _close_exchange(self) -> None:
        if prompt := self._prompt:
            if self._is_objection and self._previous:
                reply = clip(prose.gist(self._last_words, _SEQUEL_SHOWN), _SEQUEL_SHOWN)
                then = f'The user then said: "{clip(prompt.text, _SEQUEL_SHOWN)}"'
                self._previous.sequel = " → ".join(filter(None, [then, reply]))
            shown = _PLAN_SHOWN if prompt.text.startswith(prose.PLAN_PROMPT) else _PROMPT_SHOWN
            parts = [cut(prompt.text, shown), cut(self._answer, _ANSWER_SHOWN)]
            if sum(map(len, parts)) >= _FEWEST_CHARACTERS:
                moment = self._add("prompt", prompt.at, "\n→ ".join(filter(None, parts)))
                moment.sequel, self._previous = self._taken_back, moment
                moment.answer = hash(self._last_words)
                self._exchanges.append(moment)
        self._prompt, self._answer, self._last_words, self._taken_back = None, "", "", ""

    def _take_back(self, retraction: str) -> None:
        """This exchange's earlier words, or the last answer, and any before on the same matter."""
        sequel, words = f'Taken back later: "{retraction}"', set(routine.topic(retraction))
        if self._answer:
            self._taken_back = sequel
        for moment in self._exchanges:
            shared = words.intersection(routine.topic(moment.text[-2_000:]))
            is_the_last = moment is self._previous and (shared or not self._answer)
            if is_the_last or len(shared) >= max(_SHARED_WORDS, len(words) / 3):
                moment.sequel = sequel

    def _error_in(self, output: str) -> str:
        # Masked first, as a private key is known only whole.
        whole = self._clean(_ESCAPES.sub("", output[-200_000:]), 200_000)
        lines = [line.strip() for line in whole.splitlines() if line.strip()]
        lines = [line for line in lines if not re.match(r"Exit code \d+$", line)]
        telling = [at for at, line in enumerate(lines) if _TELLS_OF_AN_ERROR.search(line)]
        kept = sorted({*telling[:2], *telling[-2:], *range(len(lines))[-3:]})
        return cut("\n".join(clip(lines[at], 200) for at in kept), _ERROR_SHOWN)

    def _add(self, kind: Kind, at: str | None, text: str) -> Moment:
        moments = self._first if len(self._first) < _FIRST_EPISODES else self._last
        moments.append(moment := Moment(self._count, kind, at, text))
        self._count += 1
        return moment


def _retraction_in(answer: str) -> str:
    """The sentence that takes something back, and the next, which mostly says what holds."""
    sentences = prose.sentences(answer[:_ANSWER_SHOWN])
    found = next(filter(_TAKES_BACK.search, sentences), None)
    return clip(" ".join([found, *islice(sentences, 1)]), 2 * _SEQUEL_SHOWN) if found else ""


def _essence(command: str) -> list[str]:
    """What makes two commands the same try: not the folder, the flags, or where the output goes."""
    main = re.split(
        r"\s\|\s|\s\d?>", re.sub(r"^(?:cd [^;&]+(?:&&|;)\s*)+", "", command[:2_000].strip())
    )[0]
    try:
        words = shlex.split(main)
    except ValueError:
        words = main.split()
    return [word for word in words if not re.match(r"-|[A-Z_]+=", word)]
