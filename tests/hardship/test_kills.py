import pytest

from tests.hardship.kills import KINDS, kill_repeatedly

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("kind", KINDS)
def test_a_kill_loses_nothing_that_was_acknowledged(tmp_path, forks, kind):
    """`dev.py bench kills` does this 2,000 times."""
    assert kill_repeatedly(tmp_path, forks, KINDS[kind], kills=1 if kind == "build" else 2) > 1
