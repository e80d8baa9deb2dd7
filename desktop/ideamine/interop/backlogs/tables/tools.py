"""Tells which tool wrote a table, and what is particular to each tool's export."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from ideamine.interop.backlogs.items import State
from ideamine.interop.backlogs.tables.sheets import Sheet, plain_name


@dataclass(frozen=True, kw_only=True)
class Tool:
    name: str = ""
    """Empty for a spreadsheet, whose ids mean nothing outside its file."""
    namespace: str | None = None
    """Two Jira sites may both have a SCRUM-1, so only Trello's ids are unique everywhere."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """Choices for the fields whose usual names mean something else here."""
    states: Mapping[str, State] = field(default_factory=dict)
    kept: re.Pattern[str] = re.compile("")
    """Matches the names of the other columns that are worth keeping in an idea's text."""
    site: re.Pattern[str] | None = None
    """Finds the address of the user's site in any link to it that the file happens to have."""
    page: str = ""
    """The address of an item, from its `site` and its `id`."""
    has_points: bool = False

    def key_of(self, id: str) -> str:
        return f"{self.name} {id}".lower()


SPREADSHEET = Tool()
JIRA = Tool(
    name="Jira",
    columns={"started": ""},
    kept=re.compile(
        r"^(?:assignee|environment|environnement|umgebung|sprint|(?:fix|affects) version.*"
        r"|attachment|anhang|piece jointe|parent summary|epic link summary|personne assignee"
        r"|zugewiesene person|persona asignada|responsavel|.*\b(?:link|lien|enlace)\b.*"
        # A custom field, unless it is one that Jira fills by itself.
        r"|(?!.*\b(?:rank|development|colou?r|chart|forms)\b).*(?:custom|personnalis|personaliz"
        r"|benutzerdefiniert).*)$"
    ),
    site=re.compile(r"(https://[\w.:/-]{1,200}?)/(?:secure|rest/api/\d)/attachment/"),
    page="{site}/browse/{id}",
    has_points=True,
)
LINEAR = Tool(
    name="Linear",
    # Linear has Backlog and Triage for what nobody has decided on.
    states={"todo": "do"},
    kept=re.compile(
        r"^(?:project|project milestone|assignee|cycle name|parent issue|related to|duplicate of)$"
    ),
    site=re.compile(r"(https://linear\.app/[\w-]+)/issue/(?P<project>\w+)-\d"),
    page="{site}/issue/{id}",
    has_points=True,
)
TRELLO = Tool(
    name="Trello",
    namespace="trello",
    columns={"started": ""},
    # Its custom fields are columns with any name.
    kept=re.compile(r"^(?!.* count$|(?:list|board) id$|board name$|due reminder$)"),
)

_JIRA_KEYS = {
    "issue key",
    "work item key",
    "vorgangsschlussel",
    "cle de ticket",
    "clave de incidencia",
    "chave da item",
    "chave do item",
}


def writer_of(sheet: Sheet) -> Tool:
    names = {plain_name(name) for name in sheet.names}
    if names & _JIRA_KEYS:
        return JIRA
    if "card name" in names and names & {"card id", "list name"}:
        return TRELLO
    signs_of_linear = names & {"team", "cycle number", "canceled", "triaged", "parent issue"}
    if {"id", "title"} <= names and len(signs_of_linear) >= 2:
        return LINEAR
    return SPREADSHEET


def is_todoist(sheet: Sheet) -> bool:
    names = {plain_name(name) for name in sheet.names}
    return {"type", "content"} <= names and bool(names & {"indent", "priority", "date lang"})
