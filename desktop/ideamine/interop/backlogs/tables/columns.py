"""Decides by their names which columns of a table hold which field."""

import dataclasses
import re
from collections.abc import Mapping, Sequence

from ideamine.base.errors import InvalidInput
from ideamine.base.text import clip
from ideamine.interop.backlogs.items import ColumnChoice, UnclearColumns
from ideamine.interop.backlogs.tables import dates, sheets
from ideamine.interop.backlogs.tables.sheets import Sheet, name_of_position, plain_name
from ideamine.interop.backlogs.tables.words import by_phrase, yes_or_no
from ideamine.search.words import fold

# For each field the names of its column, the likeliest first. Those in other languages are the
# ones that Jira writes, and the plainest for a spreadsheet.
_NAMES = {
    "title": """title, card name, task name, task title, issue title, titel, titre, titulo,
        summary, subject, headline, task, tasks, name, item, item name, idea, ideas, to do, todos,
        action, action item, user story, story, use case, feature, feature name, issue, work item,
        request, requirement, content, what, zusammenfassung, aufgabe, resume, tache, resumen,
        tarea, resumo, tarefa, название, задача, タイトル, 标题""",
    "text": """description, card description, task description, body, text, details, detail, desc,
        notes, note, beschreibung, notizen, descripcion, descricao, описание, 説明, 描述""",
    "state": """status, state, lane, list name, list, stage, column, section column, etat, statut,
        estado, статус, 状态""",
    "done": """done, is done, complete, completed, is completed, due complete, finished, checked,
        closed, resolved, completed at, completed on, completed date, completion date,
        date completed, closed at, closed on, closed date, date closed, resolved at, done date,
        done at, resolution date, progress, percent complete, ✓, ✔,
        erledigt, resolu, fait, resuelta, hecho, resolvido""",
    "labels": """labels, label, tags, tag, category, categories, component, components,
        component s, area, type, issue type, work type, kind, section, stichworter, kategorie,
        komponente n, komponenten, vorgangstyp, etiquettes, composants, type de ticket, etiquetas,
        categoria, categorias, componentes, tipo de incidencia, tipo de item""",
    "priority": """priority, prio, pri, impact, importance, urgency, severity, moscow, prioritat,
        priorite, prioridad, prioridade, приоритет""",
    "size": "size, t shirt size, story points, story point estimate, points, estimate, effort",
    "due": """deadline, due, due date, due on, due at, due by, date due, target date, fallig,
        falligkeitsdatum, fallig am, frist, echeance, date d'echeance, fecha de vencimiento,
        fecha limite, vencimiento, data limite, prazo, срок""",
    "created": """created, created at, created on, created date, creation date, date created,
        created time, added, date added, opened, reported, erstellt, creation, creada, creado,
        criado""",
    "started": "started, started at, started on, date started, start date, start",
    "updated": """updated, updated at, last updated, modified, last modified, last activity date,
        last edited time, aktualisiert, mise a jour, actualizada, atualizado a, atualizado""",
    "comments": """comment, comments, remarks, kommentar, kommentare, commentaire, commentaires,
        comentario, comentarios, comentar""",
    "blocked_by": """blocked by, blockers, depends on, dependencies, dependency, waits on,
        waiting on, predecessors, blocked by dependencies, dependencias, dependances""",
    "blocks": "blocks, blocking, blocking dependencies",
    "id": """issue key, work item key, card id, task id, id, key, issue id, item id, story id,
        ticket id, ticket, number, no, nr, #, ref, vorgangsschlussel, cle de ticket,
        clave de incidencia, chave da item, chave do item""",
    "link": "url, card url, issue url, link, web url, permalink",
    "category": """status category, statuskategorie, categorie d'etat, categoria de estado,
        categoria do status""",
    "resolution": "resolution, losung, resolucion, resolucao",
    "archived": "archived, archived at",
    "canceled": "canceled, cancelled, canceled at",
}
# Without spaces, since a name may be written as "DueDate".
_FIELDS_BY_NAME = {name.replace(" ", ""): field for name, field in by_phrase(_NAMES).items()}
_RANKS = {name: rank for rank, name in enumerate(_FIELDS_BY_NAME)}
# Any other field is read from its likeliest column.
_FROM_EVERY_COLUMN = ("labels", "comments", "blocked_by", "blocks")
# The last four only refine the state, and are not offered.
FIELDS = tuple(_NAMES)[:-4]
HEADER_CHOICE = "header"
"""The key under which the user can say whether a first row of unknown names is the header."""

# Jira's columns for its link type "Blocks". The inward end of one reads "is blocked by".
_JIRA_BLOCKED_BY = re.compile(r"\b(?:inward|entrant|eingehend\w*|entrante|entrada)\b.* blocks$")
_JIRA_BLOCKS = re.compile(r"\b(?:outward|sortant|ausgehend\w*|saliente|saida)\b.* blocks$")
_IN_BRACKETS = re.compile(r"(.*?)\s*[(\[](.*)[)\]]")
_POSITION = re.compile(r"(?:column )?(\d{1,4})|(?:column )?([a-z])")
_MAX_NAME_LENGTH = 80
_SAMPLE_ROWS = 3
_SAMPLE_WIDTH = 80


@dataclasses.dataclass(frozen=True)
class Layout:
    """A table, with the positions of the columns of each field that it has."""

    sheet: Sheet
    positions: Mapping[str, Sequence[int]]
    options: Mapping[str, Sequence[str]] = dataclasses.field(default_factory=dict)
    """What can be chosen for it besides columns."""

    def name_of(self, field: str) -> str:
        return self.sheet.names[self.positions[field][0]]

    def chosen(self) -> dict[str, str]:
        """Returns the column of each field, by the name that a choice would give."""
        labels = _labels(self.sheet)
        chosen = {
            field: labels[self.positions[field][0]] for field in FIELDS if field in self.positions
        }
        if HEADER_CHOICE in self.options:
            chosen[HEADER_CHOICE] = "yes" if self.sheet.has_header else "no"
        return chosen

    def choice(self, unclear: Mapping[str, Sequence[str]]) -> ColumnChoice:
        options = dict(self.options)
        if dates.CHOICE in unclear:
            options[dates.CHOICE] = dates.ORDERS
        return ColumnChoice(
            header=_labels(self.sheet),
            samples=[
                [clip(cell, _SAMPLE_WIDTH) for cell in row.cells]
                for row in self.sheet.rows[:_SAMPLE_ROWS]
            ],
            fields=FIELDS,
            unclear=unclear,
            options=options,
        )


def field_of(name: str) -> str | None:
    """Returns the field that a column's name stands for."""
    if len(name) > _MAX_NAME_LENGTH:
        return None
    plain = plain_name(name)
    if _JIRA_BLOCKED_BY.search(plain):
        return "blocked_by"
    if _JIRA_BLOCKS.search(plain):
        return "blocks"
    return _FIELDS_BY_NAME.get(_known_name(name))


def weigh(cell: str) -> int:
    """Says how much a cell looks like the name of a column, for `sheets.parse`."""
    field = field_of(cell)
    return 2 if field == "title" else int(bool(field))


def lay_out(sheet: Sheet, name: str, choices: Mapping[str, str]) -> Layout:
    """Finds each field's columns. `choices` overrules the names, and an empty one means none.

    Raises UnclearColumns if it cannot tell which has the title.
    """
    options: dict[str, Sequence[str]] = {}
    if choices.get(dates.CHOICE):
        options[dates.CHOICE] = dates.ORDERS
    if not sheet.has_header and sheet.rows:
        options[HEADER_CHOICE] = ("yes", "no")
        if _is_first_row_chosen_as_header(sheet, choices):
            sheet = sheets.with_first_row_as_header(sheet)
    choices = _by_field(choices)
    chosen = chosen_positions(sheet, name, choices)
    taken = {position for positions in chosen.values() for position in positions}

    filled = [at for at in range(len(sheet.names)) if any(row.cells[at] for row in sheet.rows)]
    positions: dict[str, list[int]] = {}
    # A column that is empty loses to any that is not.
    for at in sorted(range(len(sheet.names)), key=lambda at: (at not in filled, _rank(sheet, at))):
        field = field_of(sheet.names[at])
        if field and field not in choices and at not in taken:
            positions.setdefault(field, []).append(at)
    positions |= chosen

    titles = _title_candidates(sheet, positions, filled)
    for field, found in positions.items():
        positions[field] = sorted(found) if field in _FROM_EVERY_COLUMN else found[:1]
    if len(titles) != 1:
        positions.pop("title", None)
        labels = _labels(sheet)
        likely = [labels[at] for at in titles]
        if not sheet.has_header and sheet.rows and sheets.could_be_header(sheet.rows[0]):
            # Choosing by a cell of the first row says that this row is the header.
            likely = [cell for cell in sheet.rows[0].cells if cell] + labels
        known = Layout(sheet, positions, options)
        raise UnclearColumns(name, known.choice({"title": likely}), known.chosen())
    if positions.get("text") == titles:
        del positions["text"]
    return Layout(sheet, positions | {"title": titles}, options)


def chosen_positions(sheet: Sheet, name: str, choices: Mapping[str, str]) -> dict[str, list[int]]:
    """Returns the columns that the user has chosen, by field. Raises InvalidInput."""
    by_field = _by_field(choices)
    return {field: _find(sheet, column, name) for field, column in by_field.items() if column}


def _is_first_row_chosen_as_header(sheet: Sheet, choices: Mapping[str, str]) -> bool:
    if choices.get(HEADER_CHOICE):
        return bool(yes_or_no(choices[HEADER_CHOICE]))
    first_row = {plain_name(cell) for cell in sheet.rows[0].cells if cell and not cell.isdigit()}
    return any(plain_name(column) in first_row for column in _by_field(choices).values())


def _known_name(name: str) -> str:
    """Returns the part that we know of "Effort (days)" or of Jira's "Custom field (Points)"."""
    plain = plain_name(name).replace(" ", "")
    parts = _IN_BRACKETS.fullmatch(fold(name[:_MAX_NAME_LENGTH]))
    if plain in _FIELDS_BY_NAME or not parts:
        return plain
    outside, inside = (plain_name(part).replace(" ", "") for part in parts.groups())
    if outside in _FIELDS_BY_NAME:
        return outside
    return inside if _FIELDS_BY_NAME.get(inside) == "size" else plain


def _rank(sheet: Sheet, position: int) -> int:
    return _RANKS.get(_known_name(sheet.names[position]), 0)


def _title_candidates(
    sheet: Sheet, positions: Mapping[str, Sequence[int]], filled: Sequence[int]
) -> list[int]:
    named = positions.get("title", [])
    named = [at for at in named if at in filled] or named[:1]
    if named:
        # Beside a column called "Title", a "Summary" or a "Name" is something else.
        plainest = [at for at in named if _rank(sheet, at) < _RANKS["summary"]]
        return plainest or sorted(named)
    if len(filled) == 1:
        return list(filled)
    known = {at for found in positions.values() for at in found}
    texts = positions.get("text", [])
    if known >= set(filled) and len(texts) == 1:
        return list(texts)
    others = [at for at in filled if at not in known or at in texts]
    # A single one would still be a guess.
    return others if len(others) > 1 else []


def _by_field(choices: Mapping[str, str]) -> dict[str, str]:
    """Returns the choices of columns, whose keys may be any name of a field, such as "status"."""
    by_field = {}
    for key, column in choices.items():
        field = key if key in FIELDS else field_of(key)
        if field:
            by_field[field] = column.strip()
        elif key not in (dates.CHOICE, HEADER_CHOICE):
            raise InvalidInput(f"{key!r} is no field. Choose from {', '.join(FIELDS)}.")
    return by_field


def _find(sheet: Sheet, column: str, name: str) -> list[int]:
    """Returns the positions of the columns with a name, or that of a number or a letter."""
    labels = _labels(sheet)
    for names in (sheet.names, labels):
        found = [at for at, each in enumerate(names) if plain_name(each) == plain_name(column)]
        if found:
            return found
    if match := _POSITION.fullmatch(plain_name(column)):
        position = int(match[1]) - 1 if match[1] else ord(match[2]) - ord("a")
        if 0 <= position < len(sheet.names):
            return [position]
    listed = ", ".join(clip(each, 40) for each in dict.fromkeys(sheet.names))
    raise InvalidInput(f"{name} has no column {column!r}. Choose from {listed}.")


def _labels(sheet: Sheet) -> list[str]:
    """Returns a name for each column by which it can be chosen, also if two have the same."""
    seen = set()
    labels = []
    for position, name in enumerate(sheet.names):
        is_repeat = plain_name(name) in seen
        labels.append(f"{name} ({name_of_position(position)})" if is_repeat else name)
        seen.add(plain_name(name))
    return labels
