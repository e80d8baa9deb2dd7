"""The typed client that packaging/write_client.py makes from the operations' declarations."""

import re
import sys
from textwrap import dedent

import pytest

import write_client
from ideamine.app.dispatch import every_operation
from ideamine.base.caller import Caller
from ideamine.client import USER_TEXT_ARGUMENTS
from ideamine.client.calls import OMITTED
from ideamine.client.operations import Operations
from tests.support.sandbox import REPOSITORY


def test_it_is_up_to_date():
    for name, content in write_client.files().items():
        written = (write_client.FOLDER / name).read_text(encoding="utf-8")
        assert written == content, "Run packaging/generate.py."


@pytest.mark.slow
def test_mypy_refuses_a_wrong_operation_argument_value_or_reply_field(sandbox):
    snippet = sandbox.project / "snippet.py"
    snippet.write_text(
        dedent("""\
            from ideamine.client.operations import Operations

            def use(api: Operations) -> None:
                print(api.add(text="right")["inbox"] + 1)
                api.ad(text="x")
                api.add(text="x", tag=["a"])
                api.update(id=1, size="huge")
                api.add(text="x")["outbox"]
        """)
    )
    mypy = [sys.executable, "-m", "mypy", "--cache-dir", REPOSITORY / "build" / "mypy", snippet]
    output = sandbox.execute(mypy, cwd=REPOSITORY).stdout
    assert re.findall(r"snippet\.py:(\d+): error: .*\[([\w-]+)\]", output) == [
        ("5", "attr-defined"),
        ("6", "call-arg"),
        ("7", "arg-type"),
        ("8", "typeddict-item"),
    ], output


def modules_loaded_by(sandbox, code):
    result = sandbox.execute([sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"])
    assert result.returncode == 0, result.stderr
    return set(result.stdout.split())


def test_it_imports_only_the_standard_library_beyond_what_finding_the_owner_takes(sandbox):
    needed_anyway = modules_loaded_by(sandbox, "import ideamine.base.ownership")
    loaded = modules_loaded_by(sandbox, "import ideamine.client.operations")
    assert "pydantic" not in loaded
    added = {
        name
        for name in loaded - needed_anyway
        if name.partition(".")[0] not in sys.stdlib_module_names
        and not name.startswith("ideamine.base.")
    }
    assert added == {"ideamine.client", "ideamine.client.calls", "ideamine.client.operations"}


def test_a_call_with_no_owner_imports_the_module_of_its_operation_and_not_all(sandbox):
    loaded = modules_loaded_by(
        sandbox, "from ideamine.cli.main import program; program(['usage'], standalone_mode=False)"
    )
    operations = every_operation()
    assert operations["usage"].function.__module__ in loaded
    assert operations["discover"].function.__module__ not in loaded


def test_only_the_given_arguments_are_sent_and_each_call_has_its_own_change_id():
    calls = []
    api = Operations(lambda *call: calls.append(call), Caller)
    api.ls(here=False, project=None, tag=OMITTED)
    api.import_(source="codex")
    assert [call[:2] for call in calls] == [
        ("ls", {"here": False, "project": None}),
        ("import", {"source": "codex"}),
    ]
    assert calls[0][2].change_id != calls[1][2].change_id


def test_the_arguments_that_are_named_in_strings_exist():
    operations = every_operation()
    named = [*USER_TEXT_ARGUMENTS.items()]
    named += [(name, operation.only_if) for name, operation in operations.items()]
    for name, arguments in named:
        assert set(arguments) <= operations[name].arguments.model_fields.keys(), name
