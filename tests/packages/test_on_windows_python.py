import pytest

import windows_python
from build_installer import install_on_windows_python
from wine import Wine

PORTABLE = ["tests/base", "tests/store", "tests/ideas", "tests/claude_code"]


@pytest.fixture(scope="module")
def wine(tmp_path_factory):
    """Not the prefix in which the installer is being built meanwhile."""
    install_on_windows_python()
    (wine := Wine(tmp_path_factory.mktemp("wine"))).create(windows_python.PYTHON)
    yield wine
    wine.shut_down()


def test_the_store_and_the_hook_pass_their_tests(wine):
    windows_python.run("-X", "utf8", "-m", "pytest", "-q", "-m", "not posix", *PORTABLE, wine=wine)
