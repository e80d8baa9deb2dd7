"""What a row's other cells say of whether it is a result or a summary. Pure functions.

Looks never leave a row out. They confirm its arithmetic, or raise a question.
"""

import re
from collections import Counter
from collections.abc import Sequence
from enum import Enum, auto

from ideamine.council.sheets import YES_NO_WORDS, Row, tidy


class Look(Enum):
    RECORD = auto()
    """It has an address, a date or an id as the others do, or it only says yes or no."""
    ORDINARY = auto()
    SET_APART = auto()
    """It lacks a cell that the others fill, or writes one in another way than they do."""
    SAYS_STATISTIC = auto()
    """Its label is a word like "Average", which is also an answer in many surveys."""
    SAYS_TOTAL = auto()


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w)(?:{'|'.join(tidy(words).split())})(?!\w)")


_TOTAL = _any_of(
    """(?:sub|sous-|grand)?tota(?:ls?|le|al|ux) sum suma summa somme soma (?:zwischen|gesamt)?summe
    (?:ins)?gesamt razem итого? всего сумма 合计 总计 小计 合計 総計 小計 합계
    totalt toplam összesen celkem spolu ukupno skupaj kokku jumlah σύνολο всього разом общо
    (?:ال)?مجموع"""
)
_STATISTIC = _any_of(
    # "Media" is an average in Spanish and Italian, but "Social media" is a source of visitors.
    """average avg mean median count minimum maximum durchschnitt mittelwert anzahl moyenne promedio
    ^media gemiddelde среднее 平均值? 평균"""
)
_DIGITS = re.compile(r"\d+")
_LETTER = re.compile(r"[^\W\d]")


def label_of(row: Row) -> str:
    """Give its first cell that has a letter."""
    return next((cell for cell in row.others if _LETTER.search(cell)), "")


def looks(rows: Sequence[Row]) -> list[Look]:
    if not rows[0].others and all(row.answer in ("0", "1") for row in rows):
        return [Look.RECORD] * len(rows)
    forms = [tuple(map(_form, row.others)) for row in rows]
    usual = [_usual(column) for column in zip(*forms, strict=True)]
    is_in_words = 2 * sum(row.answer in YES_NO_WORDS for row in rows) >= len(rows)
    with_decimals = [row for row in rows if "." in row.answer or "," in row.answer]
    odd_one = with_decimals[0] if len(with_decimals) == 1 else None
    found = []
    for at, (row, form) in enumerate(zip(rows, forms, strict=True)):
        label = label_of(row)
        if row.answer in YES_NO_WORDS or ("@" in form and usual[form.index("@")] == "@"):
            found.append(Look.RECORD)
        elif label and _TOTAL.search(label):
            found.append(Look.SAYS_TOTAL)
        elif label and _STATISTIC.search(label) and form.count("words") < 2:
            found.append(Look.SAYS_STATISTIC)
        elif is_in_words or row is odd_one or _has_odd_cells(label, form, usual):
            found.append(Look.SET_APART)
        elif form and form[0] == usual[0] and _is_keyed(row, rows[max(0, at - 1) : at + 2]):
            found.append(Look.RECORD)
        else:
            found.append(Look.ORDINARY)
    return found


def _form(cell: str) -> str:
    """Reduce a cell to its kind: "" for none, "@", "words", or a pattern such as "0-0-0"."""
    if "@" in cell:
        return "@"
    if _DIGITS.search(cell):
        return _DIGITS.sub("0", cell)
    return "words" if _LETTER.search(cell) else ""


def _usual(forms: Sequence[str]) -> str:
    """Give the form of most cells in a column, or "" if there is none."""
    form, cells = Counter(forms).most_common(1)[0]
    return form if 2 * cells > len(forms) else ""


def _has_odd_cells(label: str, forms: Sequence[str], usual: Sequence[str]) -> bool:
    """Tell whether its label ends in a colon, or a cell is empty or in words, unlike the others."""
    if label.endswith(":"):
        return True
    pairs = zip(forms, usual, strict=True)
    return any(common and form != common and form in ("", "words") for form, common in pairs)


def _is_keyed(row: Row, neighbours: Sequence[Row]) -> bool:
    """Tell whether a date or an id is all that names the row."""
    key = row.others[0]
    if label_of(row) not in ("", key) or not _DIGITS.search(key):
        return False
    if _LETTER.search(key) or len(_DIGITS.findall(key)) > 2:
        return True
    # A mere number may be the total of its own column, unless the rows are numbered.
    numbers = [each.others[0] for each in neighbours]
    if not all(each.isdecimal() and len(each) < 20 for each in numbers):
        return False
    return int(numbers[-1]) - int(numbers[0]) == len(numbers) - 1
