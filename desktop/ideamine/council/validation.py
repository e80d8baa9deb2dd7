"""Experiments and interviews, which test a subject: an idea or a candidate."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from math import fsum
from sqlite3 import Connection
from typing import Literal

from ideamine.base.text import count
from ideamine.council.results import Tally
from ideamine.council.writing import Block, blocks, bullets, code_block, escape, section, table
from ideamine.search.words import fold, topic_words
from ideamine.store.rows import Rows

Measure = Literal["share", "total", "mean"]
"""Of the rows: the percentage that say yes, their sum, or their average."""
Stage = Literal["target", "contacted", "interviewed", "declined"]
Verdict = Literal["promoted", "parked", "killed", "validated"]
Outcome = Literal["waiting", "too few", "passed", "failed"]

# Enough for any result, and few enough that 0.1 + 0.2 is 0.3.
_MAX_DECIMALS = 9
_MAX_RECURRING_WORDS = 6


@dataclass(frozen=True, kw_only=True)
class Experiment:
    """A test with a threshold that was set before its results came in."""

    id: str
    about: str
    """The subject's key: a candidate's id or an idea's uid."""
    name: str
    metric: str
    """Also the heading of its column in the results."""
    measure: Measure
    threshold: float
    at_most: bool
    """True if the threshold is an upper limit."""
    min_rows: int
    """With fewer results than this, it neither passes nor fails."""
    created: str
    results: list[float]
    tallies: dict[str, Tally] = field(default_factory=dict)
    """One for each file or paste, by the id of the request that brought it."""

    @property
    def value(self) -> float | None:
        """The share, total or mean of the results, or None if there are none."""
        if not self.results:
            return None
        total = fsum(self.results)
        if self.measure == "total":
            return round(total, _MAX_DECIMALS)
        if self.measure == "share":
            total *= 100
        return round(total / len(self.results), _MAX_DECIMALS)

    @property
    def outcome(self) -> Outcome:
        value = self.value
        if value is None:
            return "waiting"
        if len(self.results) < self.min_rows:
            return "too few"
        return "passed" if self._passes(value) else "failed"

    @property
    def criterion(self) -> str:
        """What it takes to pass, in words, such as "a share of at least 10% for “joined”"."""
        bound = "at most" if self.at_most else "at least"
        text = (
            f"a {self.measure} of {bound} {self._format_value(self.threshold)} for “{self.metric}”"
        )
        if self.min_rows > 1:
            text += f", in {self.min_rows:,} rows or more"
        return text

    @property
    def result(self) -> str:
        """The value in words, such as "40% in 5 rows"."""
        value = self.value
        if value is None:
            return "No results yet"
        return f"{self._format_value(self._rounded(value))} in {count(len(self.results), 'row')}"

    def _passes(self, value: float) -> bool:
        if self.at_most:
            return value <= self.threshold
        return value >= self.threshold

    def _rounded(self, value: float) -> float:
        """Rounds for display, but never across the threshold: a failed 9.996 is not shown as 10."""
        fewest = 2
        if abs(value) < 1:
            fewest -= Decimal(value).adjusted()  # Three significant digits.
        for decimals in range(fewest, _MAX_DECIMALS):
            if self._passes(round(value, decimals)) == self._passes(value):
                return round(value, decimals)
        return value

    def _format_value(self, value: float) -> str:
        # Through Decimal, so that there is no exponent and no trailing zero.
        digits = f"{Decimal(repr(value)).normalize():,f}"
        if self.measure == "share":
            return f"{digits}%"
        return digits


@dataclass(frozen=True, kw_only=True)
class Interview:
    """A person to ask about a subject, and what they said."""

    id: str
    about: str
    """The subject's key: a candidate's id or an idea's uid."""
    person: str
    status: Stage
    notes: str
    created: str


EXPERIMENTS = Rows("experiments", Experiment)
INTERVIEWS = Rows("interviews", Interview)


def find_interview(db: Connection, subject_key: str, person: str) -> Interview | None:
    """Returns a subject's interview with this person. The name's ASCII case is ignored."""
    return INTERVIEWS.first(db, "about = ? AND person = ? COLLATE NOCASE", subject_key, person)


def subject_keys(db: Connection) -> list[str]:
    """Returns the subjects that have an experiment, interview or decision, the latest first."""
    query = """
        SELECT about FROM (SELECT about, created FROM experiments
            UNION ALL SELECT about, created FROM interviews
            UNION ALL SELECT about, created FROM entries
                WHERE kind = 'decision' AND about NOT NULL AND state = 'active')
        GROUP BY about ORDER BY max(created) DESC
    """
    return [about for (about,) in db.execute(query)]


def insights(experiments: Sequence[Experiment], interviews: Sequence[Interview]) -> list[str]:
    """Returns lines that count the outcomes, the people and the recurring words, with no model."""
    lines = []
    if experiments:
        lines.append(f"Experiments: {_count_states(e.outcome for e in experiments)}")
    if interviews:
        lines.append(f"People: {_count_states(i.status for i in interviews)}")
    recurring = _recurring_words([interview.notes for interview in interviews if interview.notes])
    if recurring:
        lines.append(f"Words that recur across interviews: {', '.join(recurring)}")
    return lines


def as_markdown(experiments: Sequence[Experiment], interviews: Sequence[Interview]) -> Block:
    """Returns the sections Insights, Experiments and Interviews, less any that would be empty."""
    headings = ("Name", "Set on", "Passes at", "Result", "Outcome")
    rows = (
        (escape(e.name), e.created[:10], escape(e.criterion), e.result, e.outcome)
        for e in experiments
    )
    tallies = []
    for experiment in experiments:
        for tally in experiment.tallies.values():
            listing = code_block("\n".join(tally.describe()))
            tallies.append(section(f"Rows of {escape(experiment.name)}", listing, level=3))
    return blocks(
        section("Insights", bullets(map(escape, insights(experiments, interviews)))),
        section("Experiments", table(headings, rows), *tallies),
        section("Interviews", bullets(map(_format_interview, interviews))),
    )


def _count_states(states: Iterable[str]) -> str:
    """Returns a text such as "2 passed, 1 failed"."""
    return ", ".join(f"{number} {state}" for state, number in Counter(states).items())


def _recurring_words(notes: Sequence[str]) -> list[str]:
    """Returns the words that several of the notes share, each as in "frost (3 of 4)"."""
    spellings: dict[str, str] = {}
    # In how many notes each stem occurs, however often one of them repeats it.
    note_counts: Counter[str] = Counter()
    for note in notes:
        word_by_stem = {stem: word for word, stem in topic_words(fold(note))}
        spellings |= word_by_stem
        note_counts.update(word_by_stem.keys())
    return [
        f"{spellings[stem]} ({number} of {len(notes)})"
        for stem, number in note_counts.most_common(_MAX_RECURRING_WORDS)
        if number > 1
    ]


def _format_interview(interview: Interview) -> str:
    heading = f"**{escape(interview.person)}** ({interview.status})"
    return "\n".join([heading, *map(escape, interview.notes.splitlines())])
