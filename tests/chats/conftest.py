import pytest

from tests.support.transcripts import Recording


@pytest.fixture
def record(sandbox):
    def record(session="one", folder=None, **more):
        return Recording(sandbox.claude_folder, folder or sandbox.project, session, **more)

    return record


@pytest.fixture
def imported(machine):
    """Imports all that is recorded, and gives one chat's memory."""

    def imported(session="one"):
        machine.call("import", source="claude-code")
        memories = machine.call("list_memories")["memories"]
        return next(each for each in memories if each["session"] == session)

    return imported
