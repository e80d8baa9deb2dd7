"""ideamine builds a change to its own code, and its own tests are the check."""

import json
import shlex
import sys

import pytest

from tests.support.builder import report, shell, write
from tests.support.workshop import Workshop, clone_this_repository

pytestmark = pytest.mark.slow
MODULE = "desktop/ideamine/base/text.py"
FUNCTION = '''

def first_line(text: str) -> str:
    """Returns the first line of a text."""
    return text.splitlines()[0]
'''
TEST = r"""from ideamine.base.text import first_line


def test_the_first_line_of_any_text():
    assert [first_line(text) for text in ("a\nb", "")] == ["a", ""]
"""
TESTS = "tests/base/test_first_line.py tests/base/test_dates.py tests/ideas/test_parsing.py"


def test_a_change_fails_the_real_tests_is_repaired_and_is_merged(sandbox, model):
    clone_this_repository(sandbox)
    check = f"PYTHONPATH=desktop {shlex.quote(sys.executable)} -m pytest -q {TESTS}"
    shop = Workshop(sandbox, model, check)
    shop.add("Add first_line to the text helpers")
    shop.script.on(
        "Add first_line",
        shell(f"cat >> {MODULE} <<'END'\n{FUNCTION}END"),
        write("tests/base/test_first_line.py", TEST),
        report(summary="Added first_line, with a test."),
    )
    repair = shell(rf"""sed -i 's/text.splitlines()\[0\]/text.partition("\\n")[0]/' {MODULE}""")
    shop.script.on("failed_check", repair, shell(check), report(summary="An empty text works."))

    build = shop.build()

    assert (build["state"], build["check"]) == ("ready", "passed"), shop.show()["check_output"]
    assert "IndexError" in json.loads(shop.script.prompts[1])["failed_check"]["output"]
    assert " passed" in shop.script.results[1]  # The model could run them too.
    assert [file["path"] for file in shop.show()["files"]] == [MODULE, TESTS.split()[0]]
    sandbox.run("builds", "merge", "1")
    assert 'return text.partition("\\n")[0]' in (sandbox.project / MODULE).read_text()
    assert shop.git("status", "--short") == ""
