"""Names the statistic of some results that a value equals, allowing for rounding."""

import statistics
from collections.abc import Sequence
from decimal import Decimal
from functools import cached_property

# How many rows' rounding errors may add up in a total.
_MAX_ROUNDED_TERMS = 10


class ResultSet:
    """Values that are assumed to be results, against which a suspected summary is checked.

    The caller passes in the total, which it has from a running sum.
    """

    def __init__(self, values: Sequence[Decimal], total: Decimal, is_a_share: bool) -> None:
        self.values = values
        self.total = total
        self.count = len(values)
        self._is_a_share = is_a_share

    @cached_property
    def nonzero_count(self) -> int:
        """The number of values that add to the total."""
        return self.count - self.values.count(Decimal(0))

    @cached_property
    def distinct(self) -> set[Decimal]:
        return set(self.values)

    def match_strong(self, value: Decimal, *, is_marked: bool) -> str | None:
        """Returns "total", "average" or "count" if the value equals that statistic.

        A row that `is_marked` as a summary may hold an average rounded to a whole number.
        """
        unit = _last_digit_unit(value)
        tolerance = Decimal(0)
        if unit < 1 or (is_marked and not self._is_a_share):
            tolerance = unit / 2

        # A sheet adds up the decimals that it hides, so three rows of 3.33 may total 10.00.
        total_tolerance = Decimal(0)
        if unit < Decimal("0.1"):
            total_tolerance = tolerance * min(self.count, _MAX_ROUNDED_TERMS)
        if abs(value - self.total) <= total_tolerance:
            return "total"

        mean = self.total / self.count
        if abs(value - mean) <= tolerance:
            return "average"
        # A share's average may be written as a percentage, and its count may be that of the noes.
        if self._is_a_share and abs(value - 100 * mean) <= unit / 2:
            return "average"
        if value == self.count or (self._is_a_share and value == self.count - self.total):
            return "count"
        return None

    def match_weak(self, value: Decimal) -> str | None:
        """Returns the name of another statistic that the value equals, such as "median".

        That is weak evidence, since many real rows equal the least, largest or middle value.
        """
        for name, statistic in self._weak_statistics:
            if abs(float(value) - statistic) <= _last_digit_unit(value) / 2:
                return name
        return None

    @cached_property
    def _weak_statistics(self) -> list[tuple[str, float]]:
        ordered = sorted(map(float, self.values))
        named = [
            ("minimum", ordered[0]),
            ("maximum", ordered[-1]),
            ("median", statistics.median(ordered)),
        ]
        if self.count > 1:
            named.append(("standard deviation", statistics.stdev(ordered)))
        return named


def _last_digit_unit(value: Decimal) -> Decimal:
    """Returns the unit of the last digit that was written: 0.01 for 4.50, and 1 for 450."""
    return Decimal(1).scaleb(min(0, int(value.as_tuple().exponent)))
