"""Reads the cells of a measured column as numbers, or as yes and no. Pure functions."""

import re
from collections.abc import Sequence
from decimal import Decimal

import regex

from ideamine.base.errors import InvalidInput
from ideamine.base.text import clip
from ideamine.council.sheets import Row, tidy

# With what a spreadsheet writes for TRUE and FALSE in each of these languages.
_YES = """yes y true ✓ ✔ ✅ ja wahr waar oui vrai sí verdadero sim verdadeiro vero tak prawda
    да так истина 是 はい 예"""
_NO = """no n false ✗ ✘ ❌ nein falsch nee nej onwaar non faux falso não nie fałsz
    нет ні ложь 否 いいえ 아니요"""
WORDS = dict.fromkeys(tidy(_YES).split(), Decimal(1)) | dict.fromkeys(tidy(_NO).split(), Decimal(0))

_UNANSWERED = re.compile(r"[-–—:= ]*|#?n/a|na")
_CODES = {"$": "usd", "us$": "usd", "€": "eur", "£": "gbp", "₽": "rub", "руб": "rub", "₹": "inr"}
_UNIT = regex.compile(
    r" ?((?:us|r|[acs]u?|ca|nz|hk)?\$|\p{Sc}|%|usd|eur|gbp|chf|jpy|cny|inr|rub|brl|[ac][ua]d"
    r"|[snd][eok]k|pln|zł|kr|kc|руб|грн|円|元"
    # Some currencies are one letter, and a short file's £ is easily decoded as one.
    r"|^(?![a-z])\p{L}(?= ?\d))(?:\.(?!\d))? ?"
)
_BETWEEN_THOUSANDS = re.compile(r"(?<=\d)[ '’](?=\d{3}(?!\d))")
_IN_ACCOUNTS = re.compile(r"\(([\d.,]+)\)")
# With a comma or a point between the thousands, and the other before the decimals.
_POINT = re.compile(
    r"[-+]?(\d+|[1-9]\d{0,2}(,\d{3})+|[1-9]\d?(,\d\d)+,\d{3}|(?=\.))(\.\d+)?(e[-+]?\d\d?)?"
)
_COMMA = re.compile(r"[-+]?(\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d+)?(e[-+]?\d\d?)?")
_LONGEST_NUMBER = 30


def is_unanswered(row: Row) -> bool:
    return bool(_UNANSWERED.fullmatch(row.answer))


def values(rows: Sequence[Row], *, has_one_unit: bool) -> list[Decimal]:
    """Give each row's number. One way of writing numbers has to fit the whole column."""
    # Each spelling is read once, and is reported at its first row.
    firsts: dict[str, Row] = {}
    for row in rows:
        if row.answer not in WORDS:
            firsts.setdefault(row.answer, row)
    numbers = _numbers(list(firsts.values()))
    if has_one_unit:
        _require_one_unit(list(firsts.values()))
    known = WORDS | numbers
    return [known[row.answer] for row in rows]


def unreadable(row: Row, cause: str) -> InvalidInput:
    return InvalidInput(
        f"Line {row.line} has {clip(row.answer, 30)!r}{cause} "
        f"If it is no result, `--leave-out {row.line}` skips it."
    )


def _require_one_unit(rows: Sequence[Row]) -> None:
    """A bare number fits any currency, but beside 50% it may mean a share of 1 or of 100."""
    lines: dict[str, int] = {}
    for row in rows:
        found = _UNIT.search(row.answer)
        lines.setdefault(_CODES.get(found[1], found[1]) if found else "none", row.line)
    if len(lines.keys() - {"none"}) > 1 or lines.keys() == {"none", "%"}:
        named = ", ".join(f"{unit} on line {line}" for unit, line in lines.items())
        raise InvalidInput(f"The rows have different units ({named}). Convert them to one.")


def _numbers(rows: Sequence[Row]) -> dict[str, Decimal]:
    with_point, with_comma = {}, {}
    for row in rows:
        digits = _digits(row.answer)
        if _POINT.fullmatch(digits):
            with_point[row.answer] = Decimal(digits.replace(",", ""))
        if _COMMA.fullmatch(digits):
            with_comma[row.answer] = Decimal(digits.replace(".", "").replace(",", "."))
        if row.answer not in with_point and row.answer not in with_comma:
            raise unreadable(row, ": no number, yes or no.")
    readings = [each for each in (with_point, with_comma) if len(each) == len(rows)]
    if not readings:
        point = next(row.line for row in rows if row.answer not in with_comma)
        comma = next(row.line for row in rows if row.answer not in with_point)
        raise InvalidInput(
            f"Line {point} has a decimal point and line {comma} a decimal comma. Use one of them."
        )
    for row in rows:
        if readings[0][row.answer] != readings[-1][row.answer]:
            raise unreadable(
                row,
                ", which may be thousands or decimals. "
                "Drop the thousands separators, or give it one more decimal.",
            )
    return readings[0]


def _digits(answer: str) -> str:
    """Strip the unit and the spaces between thousands. A unit amid digits is no unit."""
    if len(answer) > _LONGEST_NUMBER:
        return ""
    unit = _UNIT.search(answer)
    if unit:
        before, after = answer[: unit.start()], answer[unit.end() :]
        if before[-1:].isdigit() and after[:1].isdigit():
            return ""
        answer = before + after
    digits = _BETWEEN_THOUSANDS.sub("", answer).replace("−", "-")
    if negative := _IN_ACCOUNTS.fullmatch(digits):
        return f"-{negative[1]}"
    return digits
