"""A topic or a page that is fetched again on a schedule, and what changed."""

import difflib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from sqlite3 import Connection

from ideamine.base.clock import days_between
from ideamine.base.text import clip
from ideamine.store.rows import Rows

WINDOW_DAYS = 30
_READINGS_KEPT, _NEWS_KEPT, _SEEN_KEPT = 120, 10, 2_000
_LONGEST_LINE = 10_000


@dataclass(frozen=True)
class News:
    text: str
    url: str | None = None


@dataclass(frozen=True)
class Reading:
    at: str
    counts: dict[str, int]
    """Of a topic, each service's count for the last 30 days. Of a page, the changed lines."""
    news: list[News]


@dataclass(frozen=True, kw_only=True)
class Monitor:
    id: str
    subject: str
    every_days: int
    """0 for only on request."""
    tried: str | None = None
    problem: str | None = None
    seen: list[str] = field(default_factory=list)
    """A page's lines, or the addresses that a topic has brought."""
    readings: list[Reading] = field(default_factory=list)

    @property
    def is_a_page(self) -> bool:
        return self.subject.lower().startswith(("http://", "https://"))

    def is_due(self, now: str) -> bool:
        """A failure is tried again the next day, and no sooner."""
        rest = 1 if self.problem else self.every_days
        return bool(self.every_days) and not (
            self.tried and 0 <= days_between(self.tried, now) < rest
        )

    def with_page(self, text: str, now: str) -> "Monitor":
        lines = [clip(line, _LONGEST_LINE) for line in text.splitlines() if line.strip()][
            :_SEEN_KEPT
        ]
        compared = difflib.unified_diff(self.seen if self.readings else lines, lines, n=0)
        changed = [each for each in list(compared)[2:] if not each.startswith("@@")]
        added = sum(each.startswith("+") for each in changed)
        counts = {"Lines added": added, "Lines removed": len(changed) - added}
        kinds = {"+": "Added", "-": "Removed"}
        news = [News(f"{kinds[each[0]]}: {clip(each[1:], 600)}") for each in changed]
        return self._with(Reading(now, counts, news[:_NEWS_KEPT]), lines)

    def with_mentions(self, counts: dict[str, int], found: Sequence[News], now: str) -> "Monitor":
        news = [each for each in found if each.url not in self.seen][:_NEWS_KEPT]
        seen = [*self.seen, *(each.url or "" for each in news)][-_SEEN_KEPT:]
        return self._with(Reading(now, counts, news), seen)

    def _with(self, reading: Reading, seen: list[str]) -> "Monitor":
        readings = [*self.readings, reading][-_READINGS_KEPT:]
        return replace(self, tried=reading.at, problem=None, seen=seen, readings=readings)

    @property
    def change(self) -> str:
        if not self.readings:
            return "No reading yet"
        *earlier, last = self.readings
        if self.is_a_page:
            lines = sum(last.counts.values())
            return (
                f"Changed lines: {lines}" if lines else "Unchanged" if earlier else "First reading"
            )
        before = earlier[-1].counts if earlier else {}
        return (
            ", ".join(
                f"{name} {now:,}" + (f" ({now - before[name]:+,})" if name in before else "")
                for name, now in last.counts.items()
            )
            + f" in {WINDOW_DAYS} days"
        )


ROWS = Rows("monitors", Monitor)


def find_monitors(db: Connection, name: str | None = None) -> list[Monitor]:
    """Returns the monitors whose id or subject is `name`, or all of them."""
    if name is None:
        return ROWS.where(db)
    return ROWS.where(db, "? IN (id, subject)", name)


def scheduled_monitors(db: Connection) -> list[Monitor]:
    """Returns the monitors that are checked on a schedule, and not only on request."""
    return ROWS.where(db, "every_days")
