"""What was at hand when an idea was caught."""

from dataclasses import dataclass, replace
from sqlite3 import Connection

from ideamine.base.text import clip
from ideamine.store.rows import Rows


@dataclass(frozen=True)
class Context:
    idea: str
    branch: str | None
    head: str | None
    files: list[str]
    asked: str
    """The user's last prompt before it."""
    answered: str

    def without_the_chat(self) -> "Context":
        """Only the branch and the commit, which are the repository's."""
        return replace(self, files=[], asked="", answered="")

    def facts(self, longest: int = 1_000) -> dict[str, str]:
        facts = {
            "branch": " at ".join(filter(None, [self.branch, self.head and self.head[:8]])),
            "files": ", ".join(self.files),
            "asked": self.asked,
            "answered": self.answered,
        }
        return {label: clip(value, longest) for label, value in facts.items() if value}


ROWS = Rows("contexts", Context)


def sessions(db: Connection) -> dict[str, str]:
    """By the uid of each idea that has a context, the chat that it was caught in."""
    query = "SELECT idea, session FROM contexts JOIN ideas ON uid = idea WHERE session NOT NULL"
    return dict(db.execute(query).fetchall())
