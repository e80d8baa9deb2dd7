"""Every model call, with its purpose, tokens and cost."""

from dataclasses import dataclass, fields
from datetime import timedelta
from sqlite3 import Connection

from ideamine.base.clock import shifted
from ideamine.models.runner import Usage

_LONGEST_DAY = timedelta(hours=25)


@dataclass(frozen=True)
class ModelCall:
    at: str
    purpose: str
    runner: str
    model: str
    background: bool
    outcome: str
    input_tokens: int
    output_tokens: int
    cost: float
    estimated: bool
    resets: str | None


def begin(db: Connection, at: str, purpose: str, runner: str, model: str, background: bool) -> int:
    query = "INSERT INTO calls (at, purpose, runner, model, background) VALUES (?, ?, ?, ?, ?)"
    return db.execute(query, (at, purpose, runner, model, background)).lastrowid or 0


def finish(
    db: Connection, call: int, outcome: str, usage: Usage, *, estimated: bool, resets: str | None
) -> None:
    db.execute(
        """UPDATE calls SET outcome = ?, input_tokens = ?, output_tokens = ?, cost = ?,
        estimated = ?, resets = ? WHERE id = ?""",
        (outcome, usage.input_tokens, usage.output_tokens, usage.cost, estimated, resets, call),
    )


def since(db: Connection, time: str) -> list[ModelCall]:
    entries = []
    for row in db.execute("SELECT * FROM calls WHERE at >= ? ORDER BY id", (time,)):
        values = dict(row)
        values.update(background=bool(row["background"]), estimated=bool(row["estimated"]))
        entries.append(ModelCall(**{field.name: values[field.name] for field in fields(ModelCall)}))
    return entries


def background_cost_since(db: Connection, time: str) -> float:
    """On the day that starts at `time`. Calls under a clock that was ahead are not of that day."""
    query = "SELECT total(cost) FROM calls WHERE at >= ? AND at < ? AND background"
    return float(db.execute(query, (time, shifted(time, _LONGEST_DAY))).fetchone()[0])


def limit_resets(db: Connection, runner: str, now: str) -> str | None:
    """When the runner's last usage limit ends, unless a call has gone through since.

    A limit that was met after `now` was dated by a clock that was ahead, and says nothing.
    """
    query = """
        SELECT at, resets FROM calls WHERE runner = ? AND outcome IN ('ok', 'usage_limit')
        ORDER BY id DESC LIMIT 1
    """
    row = db.execute(query, (runner,)).fetchone()
    return row[1] if row and row[0] <= now else None
