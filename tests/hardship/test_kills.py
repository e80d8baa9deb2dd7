import pytest

from tests.hardship.kills import KINDS, kill_repeatedly

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("kind", KINDS)
def test_a_kill_loses_nothing_that_was_acknowledged(sandbox, kind):
    """`dev.py bench kills` does this 500 times."""
    assert kill_repeatedly(sandbox, kind, kills=2) > 2
