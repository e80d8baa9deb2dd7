"""What the words in a table's cells stand for: states, priorities, sizes, and yes or no.

Jira writes them in the user's language, so the usual German, French, Spanish and Portuguese ones
are here too. All are without case and accents.
"""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import TypeVar

from ideamine.ideas.model import Size
from ideamine.interop.backlogs.items import State
from ideamine.interop.backlogs.tables.sheets import plain_name
from ideamine.search.words import fold

_Meaning = TypeVar("_Meaning")


def by_phrase(phrases: Mapping[_Meaning, str]) -> dict[str, _Meaning]:
    """Turns the comma-separated phrases for each meaning into the meaning of each phrase."""
    return {
        plain_name(phrase): meaning
        for meaning, listed in phrases.items()
        for phrase in listed.split(",")
    }


_STATES: dict[str, State] = by_phrase(
    {
        "inbox": """inbox, open, opened, new, to do, todo, backlog, product backlog, triage, idea,
            ideas, not started, unstarted, not done, incomplete, pending, reopened, blocked,
            waiting, proposed, draft, unresolved, needs triage, ☐, offen, neu, zu erledigen,
            aufgaben, a faire, ouvert, por hacer, tareas por hacer, abierta, abierto, pendiente,
            a fazer, tarefas pendentes, itens pendentes, pendente, aberto""",
        "do": """do, next, up next, next up, ready, planned, selected, selected for development,
            ready for development, ready for dev, sprint backlog, this week, today, queued""",
        "maybe": """maybe, someday, someday maybe, later, icebox, on hold, paused, deferred,
            postponed, parked, parking lot, wishlist, nice to have, future""",
        "doing": """doing, in progress, inprogress, progress, started, active, ongoing, wip,
            working on it, in development, in review, review, code review, under review, testing,
            in testing, in test, qa, in qa, ready for review, ready for qa, patch available,
            in arbeit, in bearbeitung, wird ausgefuhrt, en cours, en curso, en progreso,
            en revision, em andamento, em progresso, fazendo, haciendo""",
        "done": """done, complete, completed, closed, resolved, fixed, finished, shipped, released,
            deployed, delivered, merged, implemented, verified, erledigt, fertig, geschlossen,
            behoben, termine, termine e, terminee, ferme, fini, fait, resolu, listo, hecho,
            finalizada, finalizado, terminado, completado, cerrada, cerrado, resuelta, concluido,
            itens concluidos, feito, resolvido""",
        "dropped": """dropped, canceled, cancelled, won't do, wont do, won't fix, wont fix, wontfix,
            will not do, not planned, rejected, declined, duplicate, invalid, obsolete, abandoned,
            discarded, archived, trash, cannot reproduce, not a bug, not a problem, out of scope,
            works for me, duplikat, abgelehnt, verworfen, abgebrochen, annule, doublon, rejete,
            ne sera pas fait, cancelado, cancelada, duplicado, rechazado, no se hara""",
    }
)
# The words by which a longer name, such as "Sprint 3 - Done", still tells its state.
_TELLING_WORD = re.compile(
    r"\b(?:done|completed|shipped|released|cancell?ed|duplicate|rejected|in progress|doing"
    r"|in review|backlog|to do|todo|icebox|someday)\b"
)
# These make another state of it: "almost done", "to be released", "dev done".
_QUALIFIER = re.compile(r"\b(?:not|no|almost|nearly|half|partially|be|for|of|dev|when|until)\b")

_IMPACTS: dict[str, int | None] = by_phrase(
    {
        5: """urgent, highest, critical, blocker, very high, immediate, asap, top, must, must have,
            p0, s0, hochste, kritisch, dringend, urgente, critique, critica, la plus haute""",
        4: "high, hi, h, important, p1, s1, hoch, haute, elevee, alta, alto",
        3: """medium, med, m, normal, moderate, mid, major, should, should have, p2, s2, mittel,
            moyenne, moyen, media, medio""",
        2: """low, lo, l, minor, could, could have, nice to have, p3, s3, niedrig, gering, basse,
            faible, baja, baixa, bajo""",
        1: "lowest, very low, trivial, won't have, p4, p5, s4, niedrigste, la plus basse",
        None: "no priority, none, unprioritized, undefined, not set",
    }
)
_SIZES: dict[str, Size] = by_phrase(
    {
        "xs": "xs, xxs, extra small, x small, tiny, trivial",
        "s": "s, small, low, easy",
        "m": "m, medium, med",
        "l": "l, large, big, high, hard",
        "xl": "xl, xxl, xxxl, extra large, x large, huge, very high",
    }
)
# The most that each size stands for. The points are the costs by which the queue is ordered.
_MAX_POINTS: dict[Size, float] = {"xs": 1, "s": 2, "m": 3, "l": 5}
_MAX_HOURS: dict[Size, float] = {"xs": 1, "s": 4, "m": 8, "l": 24}
_HOURS_IN = {"m": 1 / 60, "h": 1, "d": 8, "w": 40}
_AMOUNT = re.compile(
    r"(\d+(?:[.,]\d+)?) ?(p(?:ts?|oints?)?|sp|m(?:ins?|inutes?)?|h(?:rs?|ours?)?|d(?:ays?)?"
    r"|w(?:eeks?)?)?"
)

# These include what a spreadsheet writes for TRUE and FALSE in each of the languages.
_YES_OR_NO: dict[str, bool] = by_phrase(
    {
        True: """yes, y, true, x, 1, 100, ok, checked, ✓, ✔, ✔️, ✅, ☑, ☑️, ☒, √, ja, wahr, waar,
            oui, vrai, si, verdadero, sim, verdadeiro, vero, tak, prawda, да, истина, 是, はい""",
        False: """no, n, false, 0, unchecked, ☐, ✗, ✘, ❌, [ ], nein, falsch, nee, onwaar, non,
            faux, falso, nao, nie, fałsz, нет, ложь, 否, いいえ""",
    }
)
_LIST_SEPARATOR = re.compile(r"[,;|\n]|\s(?=#)")
_WHOLE_NUMBER = re.compile(r"([0-9]{1,18})(?:[.,]0{1,2})?(?:e\+0+)?")
_BLANKS = {"", "-", "–", "—", "--", "?", "n/a", "#n/a", "na", "none", "null", "tbd", "{}", "[]"}


def is_blank(cell: str) -> bool:
    """Returns whether a cell is empty, or has one of the ways to say so."""
    return len(cell) < 5 and cell.lower() in _BLANKS


def split_list(cell: str) -> list[str]:
    """Splits "a, b", "a; b" and "#a #b"."""
    return [part for part in map(str.strip, _LIST_SEPARATOR.split(cell)) if part]


def whole_number(cell: str) -> int | None:
    """Reads 7, which a spreadsheet may have saved as 7.0 or as 7E+00."""
    match = _WHOLE_NUMBER.fullmatch(fold(cell))
    return int(match[1]) if match else None


def plain_id(cell: str) -> str:
    """Returns what an id or a title is compared by. A spreadsheet saves the id 007 as 7."""
    number = whole_number(cell.strip().removeprefix("#"))
    return cell.strip().casefold() if number is None else str(number)


def yes_or_no(cell: str) -> bool | None:
    return _YES_OR_NO.get(plain_name(cell))


@lru_cache(maxsize=1024)
def state_of(cell: str) -> State | None:
    """Returns the state that a cell names, also with an emoji or a number: "3. Done 🎉"."""
    phrase = re.sub(r"^\d+ ", "", plain_name(cell))
    if phrase in _STATES:
        return _STATES[phrase]
    if not phrase.isdigit() and (is_done := yes_or_no(cell)) is not None:
        return "done" if is_done else "inbox"
    found = _TELLING_WORD.findall(phrase)
    if len(found) == 1 and not _QUALIFIER.search(phrase):
        return _STATES[found[0]]
    return None


def is_state_name(cell: str) -> bool:
    """Returns whether a cell says no more than its state."""
    return plain_name(cell) in _STATES


def impact_of(cell: str) -> int | None:
    """Returns the impact for a priority such as "High", "P1" or "2 - High". Raises KeyError."""
    phrase = plain_name(cell)
    if phrase in _IMPACTS:
        return _IMPACTS[phrase]
    # The word goes before the number, whose scale is unknown.
    word = re.sub(r"^p?\d | p?\d$| ?\bprio(?:rity)?\b ?", "", phrase)
    if word in _IMPACTS:
        return _IMPACTS[word]
    return _IMPACTS[phrase.partition(" ")[0] if re.match(r"p\d ", phrase) else phrase]


def size_of(cell: str, unit: str | None) -> Size | None:
    """Returns the size for "M", "3 points" or "2h". `unit` is that of a bare number, if known."""
    if size := _SIZES.get(plain_name(cell)):
        return size
    amount = _AMOUNT.fullmatch(str(whole_number(cell) or fold(cell)))
    unit = amount and (amount[2] or unit)
    if not (amount and unit):
        return None
    number = float(amount[1].replace(",", "."))
    limits = _MAX_HOURS if unit[0] in _HOURS_IN else _MAX_POINTS
    number *= _HOURS_IN.get(unit[0], 1)
    return next((size for size, limit in limits.items() if number <= limit), "xl")
