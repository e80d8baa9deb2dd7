"""The `contexts` table: what the user was working on when an idea was captured."""

from dataclasses import dataclass, replace
from sqlite3 import Connection

from ideamine.base.text import clip
from ideamine.store.rows import Rows


@dataclass(frozen=True)
class Context:
    """The state of the repository and of the chat at the time of a capture."""

    idea: str
    """The idea's uid."""
    branch: str | None
    head: str | None
    files: list[str]
    asked: str
    """The user's last prompt before the capture."""
    answered: str
    """Claude's answer to that prompt."""

    def without_the_chat(self) -> "Context":
        """Returns a copy with only the branch and the commit, which do not come from the chat."""
        return replace(self, files=[], asked="", answered="")

    def facts(self, max_length: int = 1_000) -> dict[str, str]:
        """Returns the parts that are not empty, by label, each clipped to `max_length`."""
        position = []
        if self.branch:
            position.append(self.branch)
        if self.head:
            position.append(self.head[:8])
        facts = {
            "branch": " at ".join(position),
            "files": ", ".join(self.files),
            "asked": self.asked,
            "answered": self.answered,
        }
        return {label: clip(value, max_length) for label, value in facts.items() if value}


ROWS = Rows("contexts", Context)


def sessions(db: Connection) -> dict[str, str]:
    """Returns the chat that each idea with a context was captured in, by the idea's uid."""
    query = "SELECT idea, session FROM contexts JOIN ideas ON uid = idea WHERE session NOT NULL"
    return dict(db.execute(query).fetchall())
