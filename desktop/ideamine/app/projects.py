"""What the features share about projects: their names, and where each one's note is."""

from pathlib import Path

from ideamine.app.context import App
from ideamine.base import projects
from ideamine.base.projects import project_name
from ideamine.ideas import table
from ideamine.memory import relocation
from ideamine.memory.model import id_for
from ideamine.memory.project_note import LAST_SEEN
from ideamine.notes.folder import GENERATED, file_name

NOTES_FOLDER = f"{GENERATED}/Projects/"


def project_names(app: App) -> dict[str, str]:
    """By folder, a name that tells each project of the ideas and the memory from the others."""
    with app.archive.read() as db:
        return projects.project_names([*table.project_counts(db), *relocation.projects_in_use(db)])


def note_in_repository(project: str) -> Path:
    return Path(project, ".ideamine", "memory.md")


def note_path(app: App, project: str) -> Path:
    """A link in a repository that was cloned could lead to any file of the user's."""
    if (shared := note_in_repository(project)).is_file() and shared.resolve() == shared:
        return shared
    with app.archive.read() as db:
        known = LAST_SEEN.get(db, project=project)
    name = f"{file_name(project_name(project))} {id_for(project)[:4]}.md"
    usual = app.notes.folder().locate(NOTES_FOLDER + name)
    # A repository that has moved keeps its note.
    return Path(known.path) if known and Path(known.path).parent == usual.parent else usual
