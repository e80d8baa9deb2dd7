import pytest

from tests.support.vaults import write_notes


@pytest.fixture
def vault(sandbox, machine):
    """A folder of the user's own, which is the vault."""
    (folder := sandbox.user / "My notes").mkdir()
    machine.call("vault", path=str(folder))
    return folder


@pytest.fixture
def write(vault):
    return lambda notes: write_notes(vault, notes)
