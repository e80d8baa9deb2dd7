"""Finds the totals, averages and counts among a column's rows, by arithmetic and position.

A real row can equal the sum of those above it, so each match says whether it is certain. A certain
one is left out, and the user is asked about the rest. A row is "marked" if its label or its layout
suggests a summary (see `row_kinds`).
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import accumulate, product

from ideamine.council.result_sets import ResultSet
from ideamine.council.row_kinds import RowKind, classify, row_label
from ideamine.council.sheets import Row

# How many rows at the top, and at the bottom, may be summaries. Every combination is tried.
_MAX_TOP_ROWS = 5
_MAX_BOTTOM_ROWS = 8
# How many of the last rows count as a footer, which holds such things as a tax or a target.
_FOOTER_ROWS = 5
# A sum of so many different values is no coincidence.
_MIN_DISTINCT_FOR_CERTAINTY = 10
# Whole numbers up to this are taken for ratings or small counts.
_MAX_SCALE_VALUE = 10
# Many real rows equal the least, the largest or the middle value, but few equal one of these.
_STRONG_STATISTICS = ("total", "average", "count")
_MARKED_KINDS = (RowKind.SET_APART, RowKind.STATISTIC_LABEL, RowKind.TOTAL_LABEL)


@dataclass(frozen=True)
class Summary:
    """The finding that a row is a summary, or may be one."""

    reason: str
    """For the user, who reads it after "Line 5"."""
    is_certain: bool
    statistic: str | None = None
    """The one that the row's value equals, such as "total"."""


_Summaries = dict[int, Summary]
"""By the index of the row."""


def find(rows: Sequence[Row], values: Sequence[Decimal], *, is_a_share: bool) -> dict[int, Summary]:
    """Returns the rows that are summaries, or may be, by their line number."""
    column = _Column(rows, values, is_a_share)
    summaries = column.best_layout()
    if not summaries:
        summaries = column.running_summaries()
    summaries |= column.footer_rows(summaries)
    # A match by value says more than a label alone, so it wins.
    summaries = column.labelled_rows(summaries) | summaries
    return {rows[index].line: summaries[index] for index in sorted(summaries)}


class _Column:
    """The rows of one column, with what the searches below need to know about them as a whole."""

    def __init__(self, rows: Sequence[Row], values: Sequence[Decimal], is_a_share: bool) -> None:
        self._rows = rows
        self._values = values
        self._is_a_share = is_a_share
        self._kinds = classify(rows)
        self._label_counts = Counter(map(row_label, rows))
        self._has_unique_labels = len(self._label_counts) == len(rows)
        self._prefix_sums = list(accumulate(values, initial=Decimal(0)))
        self._is_constant = len(set(values)) == 1
        self._largest = max(map(abs, values))
        self._has_one_largest = sum(abs(value) == self._largest for value in values) == 1
        self._is_a_scale = self._largest <= _MAX_SCALE_VALUE and all(v % 1 == 0 for v in values)

    def best_layout(self) -> _Summaries:
        """Tries each way to read the first and last few rows as summaries of those between them.

        Those rows are the "edges" of a layout, and the rest is its "body".
        """
        best: _Summaries = {}
        size = len(self._values)
        for top, bottom in product(range(_MAX_TOP_ROWS + 1), range(_MAX_BOTTOM_ROWS + 1)):
            # Each edge is listed from the body outward.
            edges = [*reversed(range(top)), *range(size - bottom, size)]
            if top + bottom >= size or any(self._kinds[i] is RowKind.RECORD for i in edges):
                continue
            body = range(top, size - bottom)
            for subtotals in self._subtotal_options(edges, body):
                summaries = self._match_layout(edges, body, subtotals)
                if self._layout_score(summaries) > self._layout_score(best):
                    best = summaries
        return best

    def running_summaries(self) -> _Summaries:
        """Finds summaries amid the rows: of the group just above, or of all results so far."""
        summaries: _Summaries = {}
        so_far: list[Decimal] = []
        group: list[Decimal] = []
        total = group_total = Decimal(0)
        for index, value in enumerate(self._values):
            equals_group_total = value != 0 and value == group_total
            if group and (equals_group_total or self._is_marked(index)):
                scopes = [self._result_set(group, group_total), self._result_set(so_far, total)]
                summary = self._match_rows_above(index, scopes)
                if summary:
                    summaries[index] = summary
                    continue
            # Only a result starts the next group, since one group may have several summaries.
            if index - 1 in summaries:
                group = []
                group_total = Decimal(0)
            so_far.append(value)
            total += value
            group.append(value)
            group_total += value
        return self._without_categories(summaries)

    def footer_rows(self, summaries: _Summaries) -> _Summaries:
        """Flags a few rows under the last certain summary, which are often a tax or a target."""
        last = max((i for i, summary in summaries.items() if summary.is_certain), default=0)
        below = range(last + 1, len(self._values))
        has_results_above = any(index not in summaries for index in range(last))
        # If the first row is a summary, summaries head their groups, and results follow them.
        if not has_results_above or 0 in summaries or len(below) > _FOOTER_ROWS:
            return {}
        doubt = Summary("stands below a summary", is_certain=False)
        return {
            index: doubt
            for index in below
            if index not in summaries and self._kinds[index] is not RowKind.RECORD
        }

    def labelled_rows(self, summaries: _Summaries) -> _Summaries:
        """Flags rows that are labelled like a summary, whatever their value, which may be stale."""
        doubt = Summary("is named like a summary, but its figure fits none", is_certain=False)
        summary_labels = {self._label(index) for index in summaries}
        flagged = {}
        for index, kind in enumerate(self._kinds):
            if not (kind is RowKind.TOTAL_LABEL or self._is_named_a_statistic(index)):
                continue
            label = self._label(index)
            is_at_an_edge = index == 0 or index >= len(self._rows) - _FOOTER_ROWS
            # Amid the rows, "Total Fitness" is a customer. On many rows, "Total" is an answer.
            is_a_name = " " in label and not is_at_an_edge
            is_an_answer = self._label_counts[label] > 2 and not label.startswith("sub")
            if label in summary_labels or not (is_a_name or is_an_answer):
                flagged[index] = doubt
        return flagged

    # Summaries at the top and the bottom.

    def _subtotal_options(self, edges: Sequence[int], body: range) -> list[_Summaries]:
        """Lists the sets of subtotals that the body may hold: none, below groups, above groups."""
        # With subtotals, the body holds each result twice, so the grand total is half of its sum.
        half = self._sum(body) / 2
        has_a_grand_total = any(self._values[index] == half for index in edges)
        if has_a_grand_total or all(map(self._is_marked, edges)):
            return [{}, self._find_subtotals(body), self._find_subtotals(body[::-1])]
        return [{}]

    def _match_layout(self, edges: Sequence[int], body: range, subtotals: _Summaries) -> _Summaries:
        """Returns the summaries of this layout, or none if one of the edges does not fit it."""
        if not edges:
            return subtotals
        values = self._values[body.start : body.stop]
        total = self._sum(body)
        if subtotals:
            values = [self._values[index] for index in body if index not in subtotals]
            total /= 2
        results = self._result_set(values, total)

        # The layout as a whole needs evidence: a convincing value, or a mark on every edge.
        matches = {index: self._convincing_statistic(index, results) for index in edges}
        if not any(matches.values()) and not all(map(self._is_marked, edges)):
            return {}
        if self._may_fit_by_chance(matches):
            return {}

        # Then every edge has to hold some statistic.
        summaries: _Summaries = {}
        for index in edges:
            above = summaries.get(index - 1)
            statistic = matches[index]
            # A weaker match will do below another summary, or in a row with a statistic's name.
            if not statistic and (above or self._is_named_a_statistic(index)):
                value = self._values[index]
                statistic = results.match_strong(value, is_marked=True) or results.match_weak(value)
            if not statistic:
                return {}
            follows_a_certain_one = above is not None and above.is_certain and index > body.start
            is_certain = follows_a_certain_one or self._is_certain(index, statistic, results)
            reason = f"equals the {statistic} of the results"
            summaries[index] = Summary(reason, is_certain, statistic)
        return subtotals | summaries

    def _layout_score(self, summaries: _Summaries) -> tuple[int, int, int]:
        """Ranks a layout by its evidence. Of two that have as much, the simpler wins."""
        confirmed = sum(s.is_certain or self._is_marked(index) for index, s in summaries.items())
        strong = sum(summary.statistic in _STRONG_STATISTICS for summary in summaries.values())
        return confirmed, strong, -len(summaries)

    def _convincing_statistic(self, index: int, results: ResultSet) -> str | None:
        """Names the statistic that a row holds, unless many a real row would hold it too."""
        statistic = results.match_strong(self._values[index], is_marked=self._is_marked(index))
        if statistic and self._is_convincing(index, statistic, results):
            return statistic
        return None

    def _is_convincing(self, index: int, statistic: str, results: ResultSet) -> bool:
        """Returns whether the row's match with this statistic is worth a question at least."""
        if self._is_not_yes_no(index):
            return True
        value = self._values[index]
        kind = self._kinds[index]
        is_set_apart = kind is RowKind.SET_APART
        # A "total" of one value only repeats that value.
        is_a_real_sum = statistic == "total" and results.nonzero_count > 1

        if kind in (RowKind.TOTAL_LABEL, RowKind.STATISTIC_LABEL):
            # A label that repeats may be an answer in a survey.
            return self._label_counts[self._label(index)] == 1 or is_a_real_sum
        if statistic == "total":
            # Below named ones and zeros, a second 1 may be the sum of the first.
            is_a_last_one = self._is_a_share and value == 1 and index == len(self._rows) - 1
            if is_a_last_one and results.count >= 3 and self._has_unique_labels:
                return True
            return is_a_real_sum or is_set_apart
        if results.count < 2 or self._is_a_share:
            return False
        if statistic == "average":
            # Among equal values, every row is the average.
            return len(results.distinct) > 1 or is_set_apart
        # What is left is a count, which looks like any result if it lies in their range.
        is_an_outlier = not min(results.distinct) <= value <= max(results.distinct)
        return is_set_apart or (is_an_outlier and results.count > 2)

    # Subtotals.

    def _find_subtotals(self, order: range) -> _Summaries:
        """Cuts all these rows into groups that each end in their sum, if that can be done."""
        # Equal values always pair up as a row and its "sum".
        if self._is_constant:
            return {}
        group_starts = self._possible_groups(order)

        # Follow the groups back from the last row. They have to reach the first.
        subtotals = {}
        real_sums = 0
        end = len(order) - 1
        while end in group_starts:
            index = order[end]
            members = [self._values[member] for member in order[group_starts[end] : end]]
            results = self._result_set(members, self._values[index])
            is_certain = self._is_certain(index, "total", results)
            subtotals[index] = Summary("equals the total of its group", is_certain, "total")
            # Two equal values in a row prove nothing.
            if results.nonzero_count > 1 or is_certain:
                real_sums += 1
            end = group_starts[end] - 1

        covers_all_rows = end < 0
        if covers_all_rows and len(subtotals) > 1 and 2 * real_sums >= len(subtotals):
            return subtotals
        return {}

    def _possible_groups(self, order: range) -> dict[int, int]:
        """Maps each position in `order` that may hold a subtotal to the start of its group."""
        # A group starts at the first row or after a subtotal. These are the running sums there.
        start_by_sum = {Decimal(0): 0}
        group_starts = {}
        running_sum = sum_at_last_subtotal = Decimal(0)
        for position, index in enumerate(order):
            value = self._values[index]
            start = start_by_sum.get(running_sum - value, position)
            running_sum += value
            if start < position and self._kinds[index] is not RowKind.RECORD:
                group_starts[position] = start
                sum_at_last_subtotal = running_sum
                start_by_sum.setdefault(running_sum, position + 1)
            elif abs(running_sum - sum_at_last_subtotal) > 2 * self._largest:
                return {}  # The group has far outgrown any row that could be its sum.
        return group_starts

    # Summaries amid the rows.

    def _match_rows_above(self, index: int, scopes: Sequence[ResultSet]) -> Summary | None:
        """Returns the row as a summary of the first of these scopes that it fits, or None."""
        kind = self._kinds[index]
        if kind is RowKind.RECORD:
            return None
        for results in scopes:
            statistic = results.match_strong(self._values[index], is_marked=False)
            if not statistic:
                continue
            reason = f"equals the {statistic} of the rows above it"
            fitting_kind = RowKind.TOTAL_LABEL if statistic == "total" else RowKind.STATISTIC_LABEL
            if kind is fitting_kind or self._is_not_yes_no(index):
                return Summary(reason, self._is_certain(index, statistic, results), statistic)

            # With no label to confirm it, only a sum of several rows is worth a question.
            if statistic != "total" or self._may_fit_by_chance({index: statistic}):
                continue
            min_terms = 2 if self._is_marked(index) else 3
            if results.nonzero_count >= min_terms:
                return Summary(reason, False, statistic)
        return None

    def _without_categories(self, summaries: _Summaries) -> _Summaries:
        """Drops the chance matches of a label that many rows have, such as the rating "Average"."""
        match_counts = Counter(self._label(index) for index in summaries)
        kept = {}
        for index, summary in summaries.items():
            label = self._label(index)
            if match_counts[label] == self._label_counts[label] or self._is_not_yes_no(index):
                kept[index] = summary
            elif not label or summary.statistic == "total":
                kept[index] = replace(summary, is_certain=False)
        return kept

    # What the searches share.

    def _is_certain(self, index: int, statistic: str, results: ResultSet) -> bool:
        """Returns whether something confirms the match, so that the user need not be asked."""
        kind = self._kinds[index]
        if self._is_not_yes_no(index):
            return True
        if statistic == "total":
            if kind is RowKind.TOTAL_LABEL:
                return True
            if kind is RowKind.SET_APART and results.nonzero_count > 2:
                return True
            return len(results.distinct) >= _MIN_DISTINCT_FOR_CERTAINTY
        # "Average" is a rating if it stands among "Good" and "Poor", which are few, or repeat.
        is_among_names = results.count >= 5 and self._has_unique_labels
        return (
            kind is RowKind.STATISTIC_LABEL and statistic in _STRONG_STATISTICS and is_among_names
        )

    def _may_fit_by_chance(self, matches: dict[int, str | None]) -> bool:
        """Returns whether these are plain rows of a scale, where some always equal a statistic.

        There we ask only about the last row alone, or a few rows with a total that stands out.
        """
        if not self._is_a_scale:
            return False
        if any(self._is_marked(index) or self._is_not_yes_no(index) for index in matches):
            return False
        if list(matches) == [len(self._rows) - 1]:
            return False
        are_few = 2 * len(matches) <= len(self._rows) + 1
        totals = [index for index, statistic in matches.items() if statistic == "total"]
        return not (are_few and any(map(self._is_sole_largest, totals)))

    def _is_sole_largest(self, index: int) -> bool:
        return abs(self._values[index]) == self._largest and self._has_one_largest

    def _is_marked(self, index: int) -> bool:
        return self._kinds[index] in _MARKED_KINDS

    def _is_named_a_statistic(self, index: int) -> bool:
        """Returns whether the row says "Average" or the like among names, and not among ratings."""
        if self._kinds[index] is not RowKind.STATISTIC_LABEL:
            return False
        has_names = 2 * len(self._label_counts) > len(self._rows)
        return has_names and self._label_counts[self._label(index)] == 1

    def _is_not_yes_no(self, index: int) -> bool:
        """Returns whether a share's row holds something that cannot be one of its answers."""
        is_a_percentage = "%" in self._rows[index].answer
        return self._is_a_share and (self._values[index] not in (0, 1) or is_a_percentage)

    def _label(self, index: int) -> str:
        return row_label(self._rows[index])

    def _sum(self, indexes: range) -> Decimal:
        return self._prefix_sums[indexes.stop] - self._prefix_sums[indexes.start]

    def _result_set(self, values: Sequence[Decimal], total: Decimal) -> ResultSet:
        return ResultSet(values, total, self._is_a_share)
