"""What the features share about projects: their names, and where each one's note is."""

from pathlib import Path

from ideamine.app.context import App
from ideamine.base import projects
from ideamine.base.projects import project_name
from ideamine.ideas import table
from ideamine.memory import relocation
from ideamine.memory.model import id_for
from ideamine.memory.project_note import LAST_SEEN
from ideamine.notes.folder import GENERATED_FOLDER, file_name

NOTES_FOLDER = f"{GENERATED_FOLDER}/Projects/"


def project_names(app: App) -> dict[str, str]:
    """Returns by folder a distinct name for each project that has ideas or memory."""
    with app.archive.read() as db:
        return projects.project_names([*table.project_counts(db), *relocation.projects_in_use(db)])


def note_in_repository(project: str) -> Path:
    """Returns where a project's note is if the user shares it through the repository."""
    return Path(project, ".ideamine", "memory.md")


def note_path(app: App, project: str) -> Path:
    """Returns the file of a project's note: in its repository if it has one, else in the vault."""
    shared = note_in_repository(project)
    # A symlink is ignored, since one in a cloned repository could lead to any file of the user's.
    if shared.is_file() and shared.resolve() == shared:
        return shared
    with app.archive.read() as db:
        last_seen = LAST_SEEN.get(db, project=project)
    # The start of the id keeps two projects of the same name apart.
    name = f"{file_name(project_name(project))} {id_for(project)[:4]}.md"
    default = app.notes.folder().locate(NOTES_FOLDER + name)
    # A repository that has moved keeps its note.
    if last_seen and Path(last_seen.path).parent == default.parent:
        return Path(last_seen.path)
    return default
