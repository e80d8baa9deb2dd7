"""What a chat was asked, what it did and what it left open, gathered as its events pass."""

import re
from collections import deque
from dataclasses import dataclass, field

from ideamine.chats import open_ends, prose, routine
from ideamine.chats.chat import Said

_STEP, _DONE = 240, 700
_KEY_POINTS, _MOST_STEPS, _MOST_TASKS, _MOST_PUT_OFF = 8, 8, 6, 20
_SHORTEST_REPORT, _WORDS_OF_AN_ASIDE, _EARLY_ANSWERS = 80, 3, 4
# Assistants forget to tick tasks off, so a list that the chat has long left behind says nothing.
_REQUESTS_A_LIST_LASTS = 3
_ABOUT_TO = re.compile(
    r"(?:now,? |first,? |next,? )?(?:let me(?! know)|let's|i'll (?:now|start))\b", re.I
)
_ALL_IS_WELL = re.compile(
    r"\b(?:tests?|checks?|lint|all)\b[^.\n]{0,30}\b(?:pass(?:es|ed|ing)?|clean|green)\b", re.I
)
_A_CHECK = re.compile(r"run|verify|final|lint", re.IGNORECASE)
_OF_THE_LIST = re.compile(r"\btask \d|\b(?:next|remaining) task", re.IGNORECASE)
_IN_A_RECAP = (
    r"^[#* ]{{0,9}}(?:\d+\.[* ]{{0,9}})?{}[:* ]{{0,9}}\n"
    r"(.*?)(?=^[#* ]{{0,4}}\d+\. \**[A-Z][\w ]{{1,40}}[:* ]{{0,9}}$|\Z)"
)


@dataclass
class _Exchange:
    request: str = ""
    answer: str = ""
    """Its last words. Before them, an agent only tells what it is about to do."""
    plan: str = ""
    """One that no work has followed."""
    is_cut_short: bool = True
    has_edited: bool = False
    put_off: list[str] = field(default_factory=list)


class Story:
    def __init__(self) -> None:
        self._requests: list[str] = []
        self.headings: list[str] = []
        self._opening = self._last_request = self.first_plan = self.first_answer = ""
        self._report = self._work = self._answer = self.first_work = self._matter = ""
        self._recent = deque([_Exchange()], maxlen=_REQUESTS_A_LIST_LASTS)
        self._wrap_up: _Exchange | None = None
        self._put_off = deque[str](maxlen=_MOST_PUT_OFF)
        self._recapped: tuple[str, ...] = ()
        self._tasks: tuple[str, ...] = ()
        self._requests_since_tasks = 0

    @property
    def _now(self) -> _Exchange:
        return self._wrap_up or self._recent[-1]

    def hear(self, said: Said) -> None:
        if said.way == "setting":
            return
        if said.role == "user":
            matter = self._matter
            self._hear_request(said)
            if matter and open_ends.puts_it_off(said.text[:1_000]):
                self._recent[-1].put_off.append(f"Put off: {prose.headline(matter)}")
        elif said.way == "plan":
            self._now.plan = prose.plan_name(said.text)
            self.first_plan = self.first_plan or self._now.plan
        else:
            self._now.answer, self._now.is_cut_short = said.text, False
        if not (said.way == "plan" or said.text.startswith(prose.PLAN_PROMPT)):
            self._now.put_off += (found := list(open_ends.put_off_in(said.text[-4_000:])))
            self._put_off += found

    def see_tool_call(self) -> None:
        self._now.is_cut_short = True

    def see_edit(self, path: str) -> None:
        if self._wrap_up and not routine.is_about_shipping(self._wrap_up.request):
            self._recent.append(self._wrap_up)  # It was a request after all.
            self._wrap_up = None
        self._now.has_edited = True
        if not path.endswith(".md"):
            self._recent[-1].plan = self._now.plan = ""

    def see_tasks(self, unfinished: tuple[str, ...]) -> None:
        self._tasks, self._requests_since_tasks = unfinished, 0

    def see_recap(self, text: str) -> None:
        """It stands in for what the transcript lacks: its start, or an answer after it."""
        if not self._requests and (asked := _section(text, "Primary Request and Intent")):
            self._requests.append(
                re.sub(r"^The user\b.{0,20}? (?:me )?to ", "", prose.gist(asked, 400))
            )
        pending = map(prose.item, prose.lines(_section(text, "Pending Tasks")))
        self._recapped = tuple(
            each for each in pending if each and not re.match(r"(?i)no(ne)?\b", each)
        )

    def end(self) -> None:
        self._close(self._now)

    @property
    def requests(self) -> list[str]:
        return list(dict.fromkeys(filter(None, [self._opening, *self._requests])))

    @property
    def put_off(self) -> list[str]:
        return list(dict.fromkeys(self._put_off))

    @property
    def key_points(self) -> list[str]:
        return [prose.short(_as_asked(each), 200) for each in self._requests]

    @property
    def main_answer(self) -> str:
        """The report of its last piece of work, or else its last answer that says something."""
        return self._work or self._report or self._answer

    @property
    def gist(self) -> str:
        return prose.gist(self.main_answer, _DONE)

    def summary(self, gist: str) -> str:
        first = next(iter(self._requests), self._opening)
        last = self._last_request if self._last_request != first else ""
        final = self._recent[-1]
        answer = final.answer if final.request == last and not final.is_cut_short else ""
        parts = {
            "Asked": prose.short(_as_asked(first), 400),
            "Done" if self._work else "Answered": gist,
            "Last asked": prose.short(_as_asked(last), 300),
            "Last answer": prose.gist(answer, 400) if answer != self.main_answer else "",
        }
        return "\n\n".join(f"{label}: {text}" for label, text in parts.items() if text)

    def next_steps(self) -> list[str]:
        last, wrap_up = self._recent[-1], self._wrap_up
        said = [] if last.is_cut_short else self._left_in(last.answer)
        if wrap_up:
            said = [each for each in said if not routine.is_about_shipping(each)]
            said += [] if wrap_up.is_cut_short else self._left_in(wrap_up.answer)
        is_on_the_list = any(_OF_THE_LIST.search(each) for each in said)
        tasks = (
            list(self._tasks)
            if self._requests_since_tasks < _REQUESTS_A_LIST_LASTS or is_on_the_list
            else []
        )
        if _ALL_IS_WELL.search(self._work or last.answer):
            tasks = [each for each in tasks if routine.topic(each) or not _A_CHECK.match(each)]
        if len(tasks) > _MOST_TASKS:
            tasks[_MOST_TASKS - 1 :] = [
                f"{len(tasks) - _MOST_TASKS + 1} more tasks, up to: {tasks[-1]}"
            ]
        put_off = [text for exchange in self._recent for text in exchange.put_off]
        steps = [*self._stopped_in(last, has_tasks=bool(tasks)), *tasks, *said, *put_off]
        return list(dict.fromkeys(prose.short(each, _STEP) for each in steps if each))[:_MOST_STEPS]

    def _left_in(self, answer: str) -> list[str]:
        matter = prose.headline(self._matter or self._opening)
        return [*open_ends.listed_in(answer), *open_ends.asked_in(answer, matter)]

    def _stopped_in(self, last: _Exchange, *, has_tasks: bool) -> list[str]:
        if last.plan:
            return [f"Carry out the plan: {last.plan}"]
        was_only_checking = last.has_edited and _ALL_IS_WELL.search(last.answer)
        is_an_aside = "?" in last.request or len(routine.topic(last.request)) <= _WORDS_OF_AN_ASIDE
        is_answered = last.answer and has_tasks and is_an_aside
        if (
            not (last.is_cut_short and last.request)
            or self._wrap_up
            or was_only_checking
            or is_answered
        ):
            return []
        asked = last.request if routine.topic(last.request) else self._last_request or last.request
        return list(self._recapped) or [f"Unfinished: {prose.unadorned(_as_asked(asked))}"]

    def _hear_request(self, said: Said) -> None:
        text = said.text
        if wraps_up := bool(self._opening) and routine.wraps_up(text):
            self._now.is_cut_short = False  # The user takes it for finished.
        self._close(self._now)
        if wraps_up:
            self._wrap_up = _Exchange(text)
            return
        self._wrap_up, self._recapped = None, ()
        # An answer to a question says nothing without it.
        self._recent.append(_Exchange(self._last_request if said.way == "choice" else text))
        self._opening = self._opening or text
        if (topic := routine.topic(text)) and said.way != "choice":
            self._last_request = text
            self._matter = text if len(topic) > _WORDS_OF_AN_ASIDE else self._matter
            self._requests_since_tasks += 1
            if len(self._requests) < _KEY_POINTS and text not in self._requests:
                self._requests.append(text)

    def _close(self, exchange: _Exchange) -> None:
        answer = exchange.answer
        if _ABOUT_TO.match([*prose.sentences(answer[-600:]), ""][-2:][0]):
            exchange.is_cut_short = True
        if exchange is self._wrap_up or not answer:
            self._answer = self._answer or answer
            return
        self._answer = answer
        if exchange.is_cut_short or (len(answer) < _SHORTEST_REPORT and self._report):
            return
        if len(self.headings) < _EARLY_ANSWERS:
            self.headings += filter(None, [prose.first_heading(answer)])
        self._report, self.first_answer = answer, self.first_answer or answer
        if exchange.has_edited:
            self._work, self.first_work = answer, self.first_work or answer


def _as_asked(request: str) -> str:
    if not request.startswith(prose.PLAN_PROMPT):
        return request
    return f"Carry out the plan: {prose.plan_name(request)}"


def _section(recap: str, heading: str) -> str:
    found = re.findall(_IN_A_RECAP.format(heading), recap, re.MULTILINE | re.DOTALL)
    return str(found[-1]).strip() if found else ""
