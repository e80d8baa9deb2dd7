"""Whichever argument is wrong, the error names it and says in plain words what is wanted."""

import re

import pytest
from pydantic import ValidationError

from ideamine.app.dispatch import every_operation
from ideamine.base.validation import refusal

WRONG = ["", " ", "x\0", "x" * 300_001, -1, 10**30, 1.5, None, [], [""], [{}], [1.5], {}, True]
# How pydantic puts things.
JARGON = re.compile(r"pattern|Input |String |valid (?!:)|Value error|instance|e\+\d|\.\.$")


def test_no_argument_of_any_operation_is_refused_in_pydantics_words():
    refused = set()
    for operation in every_operation().values():
        for field in operation.arguments.model_fields:
            for value in WRONG:
                try:
                    blank = operation.arguments.model_construct()
                    operation.arguments.__pydantic_validator__.validate_assignment(
                        blank, field, value
                    )
                except ValidationError as error:
                    refused.add((field, refusal(error).field, str(refusal(error))))
    assert len(refused) > 300
    for field, blamed, message in refused:
        assert blamed == field
        assert not JARGON.search(message)


def test_a_page_is_told_its_own_remedy_and_a_terminal_the_command(sandbox):
    sandbox.run("add", "Dark mode")
    sandbox.run("done", "1")
    server = sandbox.serve()
    assert "`ideamine reopen 1`" in sandbox.run("build", "1", check=False).stderr
    for operation, arguments, words in [
        ("build", {"ids": [1]}, "#1 is done. Reopen it first."),
        ("show_build", {"id": 1}, "#1 has no build."),
        ("apply_reorganization", {"id": "0123abcd"}, "That plan is gone. Make a new one."),
    ]:
        assert server.post(operation, **arguments).json()["error"] == words


@pytest.mark.parametrize("is_running", [False, True])
def test_a_command_adds_its_option_to_the_error(sandbox, is_running):
    if is_running:
        sandbox.serve()
    refused = sandbox.run("remember", "Use tabs", "--why", "x" * 20_000, check=False)
    assert refused.stderr.startswith("ideamine: why can have at most 10,000 characters. (--why)")
