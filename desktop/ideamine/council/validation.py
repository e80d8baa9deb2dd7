"""Experiments and interviews, and what they show."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from math import fsum
from sqlite3 import Connection
from typing import Literal

from ideamine.base.text import count
from ideamine.council.results import Tally
from ideamine.council.writing import Block, blocks, bullets, fenced, plain, section, table
from ideamine.search.words import fold, topic_words
from ideamine.store.rows import Rows

Measure = Literal["share", "total", "mean"]
"""Of the rows: the percentage that say yes, their sum, or their average."""
Stage = Literal["target", "contacted", "interviewed", "declined"]
Verdict = Literal["promoted", "parked", "killed", "validated"]
Outcome = Literal["waiting", "too few", "passed", "failed"]

# Enough for any result, and few enough that 0.1 + 0.2 is 0.3.
_DECIMALS_KEPT = 9


@dataclass(frozen=True, kw_only=True)
class Experiment:
    id: str
    about: str
    name: str
    metric: str
    """Also the heading of its column in the results."""
    measure: Measure
    threshold: float
    at_most: bool
    min_rows: int
    created: str
    results: list[float]
    tallies: dict[str, Tally] = field(default_factory=dict)
    """One for each file or paste, by the id of the request that brought it."""

    @property
    def value(self) -> float | None:
        if not self.results:
            return None
        total = fsum(self.results)
        if self.measure == "total":
            return round(total, _DECIMALS_KEPT)
        scale = 100 if self.measure == "share" else 1
        return round(total * scale / len(self.results), _DECIMALS_KEPT)

    @property
    def outcome(self) -> Outcome:
        if (value := self.value) is None:
            return "waiting"
        if len(self.results) < self.min_rows:
            return "too few"
        return "passed" if self._meets_the_bar(value) else "failed"

    @property
    def bar(self) -> str:
        side = "at most" if self.at_most else "at least"
        rows = f", in {self.min_rows:,} rows or more" if self.min_rows > 1 else ""
        return (
            f"a {self.measure} of {side} {self._amount(self.threshold)} for “{self.metric}”{rows}"
        )

    @property
    def result(self) -> str:
        if (value := self.value) is None:
            return "No results yet"
        return f"{self._amount(self._rounded(value))} in {count(len(self.results), 'row')}"

    def _meets_the_bar(self, value: float) -> bool:
        return value <= self.threshold if self.at_most else value >= self.threshold

    def _rounded(self, value: float) -> float:
        """Round no further than keeps the value on its side of the threshold."""
        fewest = 2 if abs(value) >= 1 else 2 - Decimal(value).adjusted()
        for decimals in range(fewest, _DECIMALS_KEPT):
            if self._meets_the_bar(round(value, decimals)) == self._meets_the_bar(value):
                return round(value, decimals)
        return value

    def _amount(self, value: float) -> str:
        digits = f"{Decimal(repr(value)).normalize():,f}"
        return f"{digits}%" if self.measure == "share" else digits


@dataclass(frozen=True, kw_only=True)
class Interview:
    id: str
    about: str
    person: str
    status: Stage
    notes: str
    created: str


EXPERIMENTS = Rows("experiments", Experiment)
INTERVIEWS = Rows("interviews", Interview)


def find_interview(db: Connection, subject_key: str, person: str) -> Interview | None:
    """Returns a subject's interview with this person. The name's ASCII case is ignored."""
    return INTERVIEWS.first(db, "about = ? AND person = ? COLLATE NOCASE", subject_key, person)


def subjects(db: Connection) -> list[str]:
    """The one that was worked on last comes first."""
    query = """
        SELECT about FROM (SELECT about, created FROM experiments
            UNION ALL SELECT about, created FROM interviews
            UNION ALL SELECT about, created FROM entries
                WHERE kind = 'decision' AND about NOT NULL AND state = 'active')
        GROUP BY about ORDER BY max(created) DESC
    """
    return [about for (about,) in db.execute(query)]


def hand_over(db: Connection, old: str, new: str) -> None:
    for name in ("experiments", "interviews", "entries"):
        db.execute(f"UPDATE {name} SET about = ? WHERE about = ?", (new, old))


def insights(experiments: Sequence[Experiment], interviews: Sequence[Interview]) -> list[str]:
    """Only what can be counted."""
    said = []
    for noun, tally in {
        "Experiments": Counter[str](each.outcome for each in experiments),
        "People": Counter[str](each.status for each in interviews),
    }.items():
        if tally:
            said.append(f"{noun}: " + ", ".join(f"{n} {state}" for state, n in tally.items()))
    heard = [{s: w for w, s in topic_words(fold(each.notes))} for each in interviews if each.notes]
    spelt = {stem: word for words in heard for stem, word in words.items()}
    shared = Counter(stem for words in heard for stem in words).most_common(6)
    if recurring := [f"{spelt[stem]} ({n} of {len(heard)})" for stem, n in shared if n > 1]:
        said.append(f"Words that recur across interviews: {', '.join(recurring)}")
    return said


def as_markdown(experiments: Sequence[Experiment], interviews: Sequence[Interview]) -> Block:
    tried = (
        (plain(e.name), e.created[:10], plain(e.bar), e.result, e.outcome) for e in experiments
    )
    asked = (
        "\n".join(
            [f"**{plain(each.person)}** ({each.status})", *map(plain, each.notes.splitlines())]
        )
        for each in interviews
    )
    counted = (
        section(f"Rows of {plain(each.name)}", fenced("\n".join(tally.describe())), level=3)
        for each in experiments
        for tally in each.tallies.values()
    )
    headings = ("Name", "Set on", "Passes at", "Result", "Outcome")
    return blocks(
        section("Insights", bullets(map(plain, insights(experiments, interviews)))),
        section("Experiments", table(headings, tried), *counted),
        section("Interviews", bullets(asked)),
    )
