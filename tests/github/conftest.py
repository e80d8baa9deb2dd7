import pytest

from tests.support.github import log_in_and_clone


@pytest.fixture(autouse=True)
def shop(sandbox, github):
    """The stand-in's repository, of which the project is a clone."""
    log_in_and_clone(sandbox)
    return github.shop
