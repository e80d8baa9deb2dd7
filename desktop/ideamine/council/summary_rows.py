"""Finds the totals, averages and counts among a column's rows, by arithmetic and position.

A real row can equal the sum of those above it, so each find says whether it is certain.
"""

import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from itertools import accumulate, product

from ideamine.council.row_looks import Look, label_of, looks
from ideamine.council.sheets import Row

_MOST_ON_TOP, _MOST_AT_THE_END = 5, 8
# A sum of so many different values is no coincidence.
_VALUES_BEYOND_CHANCE = 10
_TOP_OF_A_SCALE = 10
# Many real rows equal the least, the largest or the middle value, but few equal one of these.
_TELLING = ("total", "average", "count")
_MARKED = (Look.SET_APART, Look.SAYS_STATISTIC, Look.SAYS_TOTAL)


@dataclass(frozen=True)
class Summary:
    reason: str
    is_certain: bool
    figure: str | None = None
    """The one that it holds, such as "total"."""


def find(rows: Sequence[Row], values: Sequence[Decimal], *, is_a_share: bool) -> dict[int, Summary]:
    """Give the rows that are summaries, or may be, by their line."""
    column = _Column(rows, values, is_a_share)
    found = column.best_layout()
    if not found:
        found = column.running_summaries()
    found |= column.below_the_last(found)
    found = column.only_named_so(found) | found
    return {rows[at].line: found[at] for at in sorted(found)}


class _Results:
    """Rows that are taken for results, and the figures that a summary of them could hold."""

    def __init__(self, values: Sequence[Decimal], total: Decimal, is_a_share: bool) -> None:
        self.values, self.total, self.count = values, total, len(values)
        self._is_a_share = is_a_share

    @cached_property
    def terms(self) -> int:
        """How many values add to the total."""
        return self.count - self.values.count(Decimal(0))

    @cached_property
    def distinct(self) -> set[Decimal]:
        return set(self.values)

    def telling_figure(self, value: Decimal, *, is_marked: bool) -> str | None:
        """Name the figure that the value equals. A marked row may be rounded to a whole number."""
        unit = _last_place(value)
        slack = unit / 2 if unit < 1 or (is_marked and not self._is_a_share) else Decimal(0)
        # A sheet adds up the decimals that it hides.
        if abs(value - self.total) <= (slack * min(self.count, 10) if unit < Decimal("0.1") else 0):
            return "total"
        mean = self.total / self.count
        if abs(value - mean) <= slack:
            return "average"
        if self._is_a_share and abs(value - 100 * mean) <= unit / 2:
            return "average"
        if value == self.count or (self._is_a_share and value == self.count - self.total):
            return "count"
        return None

    def other_figure(self, value: Decimal) -> str | None:
        for name, figure in self._other_figures:
            if abs(float(value) - figure) <= _last_place(value) / 2:
                return name
        return None

    @cached_property
    def _other_figures(self) -> list[tuple[str, float]]:
        ordered = sorted(map(float, self.values))
        figures = [("minimum", ordered[0]), ("maximum", ordered[-1])]
        figures.append(("median", statistics.median(ordered)))
        if self.count > 1:
            figures.append(("standard deviation", statistics.stdev(ordered)))
        return figures


class _Column:
    def __init__(self, rows: Sequence[Row], values: Sequence[Decimal], is_a_share: bool) -> None:
        self._rows, self._values, self._is_a_share = rows, values, is_a_share
        self._looks = looks(rows)
        self._labels = Counter(map(label_of, rows))
        self._sums = list(accumulate(values, initial=Decimal(0)))
        self._is_constant = len(set(values)) == 1
        self._largest = max(map(abs, values))
        self._has_one_largest = sum(abs(value) == self._largest for value in values) == 1
        # Ratings, or small counts.
        self._is_a_scale = self._largest <= _TOP_OF_A_SCALE and all(v % 1 == 0 for v in values)

    def best_layout(self) -> dict[int, Summary]:
        """Try each way to read the first and last few rows as summaries of those between them."""
        best: dict[int, Summary] = {}
        size = len(self._values)
        for top, bottom in product(range(_MOST_ON_TOP + 1), range(_MOST_AT_THE_END + 1)):
            edges = [*reversed(range(top)), *range(size - bottom, size)]
            if top + bottom >= size or any(self._looks[at] is Look.RECORD for at in edges):
                continue
            body = range(top, size - bottom)
            for subtotals in self._readings(edges, body):
                found = self._layout(edges, body, subtotals)
                if self._weight(found) > self._weight(best):
                    best = found
        return best

    def running_summaries(self) -> dict[int, Summary]:
        """Find those amid the rows: of the group just above, or of all the results so far."""
        found: dict[int, Summary] = {}
        every: list[Decimal] = []
        group: list[Decimal] = []
        total = group_total = Decimal(0)
        for at, value in enumerate(self._values):
            is_the_sum = value != 0 and value == group_total
            if group and (is_the_sum or self._is_marked(at)):
                scopes = [(group, group_total), (every, total)]
                if summary := self._amid(at, [self._results(*each) for each in scopes]):
                    found[at] = summary
                    continue
            if at - 1 in found:
                group, group_total = [], Decimal(0)
            every.append(value)
            group.append(value)
            total, group_total = total + value, group_total + value
        return self._without_categories(found)

    def below_the_last(self, found: dict[int, Summary]) -> dict[int, Summary]:
        """Doubt a few rows under the last summary, which are often a tax or a target."""
        last = max((at for at, each in found.items() if each.is_certain), default=0)
        below = range(last + 1, len(self._values))
        has_results_above = any(at not in found for at in range(last))
        if not has_results_above or 0 in found or len(below) > _MOST_ON_TOP:
            return {}
        doubt = Summary("stands below a summary", is_certain=False)
        return {at: doubt for at in below if at not in found and self._looks[at] is not Look.RECORD}

    def only_named_so(self, found: dict[int, Summary]) -> dict[int, Summary]:
        """Doubt rows that are named like a summary, whatever their figure: it may be stale."""
        doubt = Summary("is named like a summary, but its figure fits none", is_certain=False)
        of_summaries = {label_of(self._rows[at]) for at in found}
        doubted = {}
        for at, look in enumerate(self._looks):
            if not (look is Look.SAYS_TOTAL or self._is_named_a_statistic(at)):
                continue
            label = label_of(self._rows[at])
            is_at_an_edge = at == 0 or at >= len(self._rows) - _MOST_ON_TOP
            # Amid the rows, "Total Fitness" is a customer. On many rows, "Total" is an answer.
            is_a_name = " " in label and not is_at_an_edge
            is_an_answer = self._labels[label] > 2 and not label.startswith("sub")
            if label in of_summaries or not (is_a_name or is_an_answer):
                doubted[at] = doubt
        return doubted

    def _readings(self, edges: Sequence[int], body: range) -> list[dict[int, Summary]]:
        """List the sets of subtotals that the body may hold, starting with none."""
        half = (self._sums[body.stop] - self._sums[body.start]) / 2
        has_a_grand_total = any(self._values[at] == half for at in edges)
        if has_a_grand_total or all(map(self._is_marked, edges)):
            return [{}, self._subtotals(body), self._subtotals(body[::-1])]
        return [{}]

    def _layout(
        self, edges: Sequence[int], body: range, subtotals: dict[int, Summary]
    ) -> dict[int, Summary]:
        """Give the summaries of this reading, or none if one of the edges does not fit it."""
        if not edges:
            return subtotals
        values = self._values[body.start : body.stop]
        total = self._sums[body.stop] - self._sums[body.start]
        if subtotals:
            values, total = [self._values[at] for at in body if at not in subtotals], total / 2
        results = self._results(values, total)
        figures = {at: self._telling_figure(at, results) for at in edges}
        if not any(figures.values()) and not all(map(self._is_marked, edges)):
            return {}
        if self._fits_by_chance(figures):
            return {}
        found: dict[int, Summary] = {}
        for at in edges:
            # Past a summary, any figure will do. Before it, only the row's looks can tell.
            may_be_any = at - 1 in found or self._is_named_a_statistic(at)
            figure = figures[at]
            if not figure and may_be_any:
                figure = results.telling_figure(self._values[at], is_marked=True)
                figure = figure or results.other_figure(self._values[at])
            if not figure:
                return {}
            follows_one = at - 1 in found and found[at - 1].is_certain and at > body.start
            is_certain = follows_one or self._is_certain(at, figure, results)
            found[at] = Summary(f"equals the {figure} of the results", is_certain, figure)
        return subtotals | found

    def _fits_by_chance(self, figures: dict[int, str | None]) -> bool:
        """Tell whether these are plain rows of a scale, where some always equal some figure.

        There we doubt only the last row alone, or a few rows with a total that stands out.
        """
        if not self._is_a_scale:
            return False
        if any(self._is_marked(at) or self._is_no_answer(at) for at in figures):
            return False
        if list(figures) == [len(self._rows) - 1]:
            return False
        are_few = 2 * len(figures) <= len(self._rows) + 1
        totals = [at for at, figure in figures.items() if figure == "total"]
        return not (are_few and any(map(self._stands_out, totals)))

    def _stands_out(self, at: int) -> bool:
        """Tell whether no other row is as large."""
        return abs(self._values[at]) == self._largest and self._has_one_largest

    def _telling_figure(self, at: int, results: _Results) -> str | None:
        """Name the figure that a row holds, unless many a real row would hold it too."""
        value, look = self._values[at], self._looks[at]
        figure = results.telling_figure(value, is_marked=self._is_marked(at))
        if not figure or self._is_no_answer(at):
            return figure
        if look in (Look.SAYS_TOTAL, Look.SAYS_STATISTIC):
            if self._labels[label_of(self._rows[at])] == 1:
                return figure
            return figure if figure == "total" and results.terms > 1 else None
        if figure == "total":
            # Below named ones and zeros, a second 1 may be the sum of the first.
            is_a_last_one = self._is_a_share and value == 1 and at == len(self._rows) - 1
            if is_a_last_one and results.count >= 3 and len(self._labels) == len(self._rows):
                return figure
            return figure if results.terms > 1 or look is Look.SET_APART else None
        if results.count < 2 or self._is_a_share:
            return None
        if figure == "average":
            return figure if len(results.distinct) > 1 or look is Look.SET_APART else None
        is_an_outlier = not min(results.distinct) <= value <= max(results.distinct)
        return figure if look is Look.SET_APART or (is_an_outlier and results.count > 2) else None

    def _is_certain(self, at: int, figure: str, results: _Results) -> bool:
        look = self._looks[at]
        if self._is_no_answer(at):
            return True
        if figure == "total":
            if look is Look.SAYS_TOTAL or (look is Look.SET_APART and results.terms > 2):
                return True
            return len(results.distinct) >= _VALUES_BEYOND_CHANCE
        # "Average" is a rating if it stands among "Good" and "Poor", which are few, or repeat.
        stands_among_names = results.count >= 5 and len(self._labels) == len(self._rows)
        return look is Look.SAYS_STATISTIC and figure in _TELLING and stands_among_names

    def _subtotals(self, order: range) -> dict[int, Summary]:
        """Cut all these rows into groups that each end in their sum, if that can be done."""
        if self._is_constant:
            return {}
        # By the running sum at which a group could start, its place. By a group's end, its start.
        starts, groups = {Decimal(0): 0}, {}
        running = last_start = Decimal(0)
        for place, at in enumerate(order):
            start = starts.get(running - self._values[at], place)
            running += self._values[at]
            if start < place and self._looks[at] is not Look.RECORD:
                groups[place], last_start = start, running
                starts.setdefault(running, place + 1)
            elif abs(running - last_start) > 2 * self._largest:
                return {}
        found, end, true_sums = {}, len(order) - 1, 0
        while end in groups:
            at, members = order[end], order[groups[end] : end]
            results = self._results([self._values[each] for each in members], self._values[at])
            is_certain = self._is_certain(at, "total", results)
            found[at] = Summary("equals the total of its group", is_certain, "total")
            # Two equal values in a row prove nothing.
            true_sums += results.terms > 1 or is_certain
            end = groups[end] - 1
        return found if end < 0 and len(found) > 1 and 2 * true_sums >= len(found) else {}

    def _amid(self, at: int, scopes: Sequence[_Results]) -> Summary | None:
        if (look := self._looks[at]) is Look.RECORD:
            return None
        for results in scopes:
            figure = results.telling_figure(self._values[at], is_marked=False)
            is_named = look is Look.SAYS_TOTAL if figure == "total" else look is Look.SAYS_STATISTIC
            if figure and (is_named or self._is_no_answer(at)):
                is_certain = self._is_certain(at, figure, results)
                return Summary(f"equals the {figure} of the rows above it", is_certain, figure)
            if figure != "total" or self._fits_by_chance({at: figure}):
                continue
            if results.terms > (1 if self._is_marked(at) else 2):
                return Summary("equals the total of the rows above it", False, figure)
        return None

    def _without_categories(self, found: dict[int, Summary]) -> dict[int, Summary]:
        """Drop the chance matches of a label that many rows have, such as the rating "Average"."""
        matches = Counter(label_of(self._rows[at]) for at in found)
        kept = {}
        for at, summary in found.items():
            label = label_of(self._rows[at])
            if matches[label] == self._labels[label] or self._is_no_answer(at):
                kept[at] = summary
            elif not label or summary.figure == "total":
                kept[at] = replace(summary, is_certain=False)
        return kept

    def _weight(self, found: dict[int, Summary]) -> tuple[int, int, int]:
        """Rank readings by their evidence. Of two that have as much, the simpler wins."""
        backed = sum(each.is_certain or self._is_marked(at) for at, each in found.items())
        telling = sum(each.figure in _TELLING for each in found.values())
        return backed, telling, -len(found)

    def _results(self, values: Sequence[Decimal], total: Decimal) -> _Results:
        return _Results(values, total, self._is_a_share)

    def _is_marked(self, at: int) -> bool:
        return self._looks[at] in _MARKED

    def _is_named_a_statistic(self, at: int) -> bool:
        """Tell whether it says "Average" or the like in a column of names, and not of ratings."""
        has_names = 2 * len(self._labels) > len(self._rows)
        is_unique = self._labels[label_of(self._rows[at])] == 1
        return self._looks[at] is Look.SAYS_STATISTIC and has_names and is_unique

    def _is_no_answer(self, at: int) -> bool:
        """Tell whether a share's row holds something other than yes or no."""
        is_a_percentage = "%" in self._rows[at].answer
        return self._is_a_share and (self._values[at] not in (0, 1) or is_a_percentage)


def _last_place(value: Decimal) -> Decimal:
    """Give the unit of the last digit that was written: 0.01 for 4.50."""
    return Decimal(1).scaleb(min(0, int(value.as_tuple().exponent)))
