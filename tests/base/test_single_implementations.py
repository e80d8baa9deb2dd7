"""Library calls that are easy to get wrong are each made in one module only."""

import ast

from tests.support.sandbox import REPOSITORY

SOURCE = REPOSITORY / "desktop" / "ideamine"


def modules_using(attribute):
    """Returns the source files that use `something.attribute`.

    `files.read_text` is left out, since that is our own function of the same name.
    """
    return {
        file.relative_to(SOURCE).as_posix()
        for file in SOURCE.rglob("*.py")
        for node in ast.walk(ast.parse(file.read_bytes()))
        if isinstance(node, ast.Attribute)
        and node.attr == attribute
        and ast.unparse(node) != "files.read_text"
    }


def test_files_are_deleted_only_by_the_function_that_waits_for_readers():
    assert modules_using("unlink") == {"base/files.py"}


def test_utf8_files_are_read_only_by_the_function_that_drops_a_byte_order_mark():
    assert modules_using("read_text") == {"base/files.py"}


def test_iso_times_are_parsed_only_by_the_clock():
    assert modules_using("fromisoformat") == {"base/clock.py"}
