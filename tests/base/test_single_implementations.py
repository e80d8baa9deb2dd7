"""Library calls that are easy to get wrong are each made in one module only."""

import ast
import re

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


def test_only_these_modules_open_connections_so_that_loopback_never_meets_a_proxy():
    openers = re.compile(
        r"httpx2?\.(\w*Client|\w*Transport|get|head|options|post|put|patch|delete|request|stream)"
        r"|(urllib\.request|http\.client|httpcore2?|urllib3|requests|aiohttp|websockets)(\..*)?"
        r"|mcp\.client.*|huggingface_hub.*|trafilatura\.(fetch_\w+|downloads.*)"
    )
    users = {
        file.relative_to(SOURCE).as_posix()
        for file in SOURCE.rglob("*.py")
        if any(map(openers.fullmatch, imported_names(ast.parse(file.read_bytes()))))
    }
    assert users == {
        "base/http_clients.py",
        "base/proxies.py",
        "search/download.py",  # It hands the library one of our clients.
    }


def imported_names(tree):
    """Returns in full what a module imports, and the attributes of those that it uses."""
    names, bound = set(), {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names |= {prefix + each.name for each in node.names}
            bound |= {each.asname or each.name: prefix + each.name for each in node.names}
    attributes = (node for node in ast.walk(tree) if isinstance(node, ast.Attribute))
    owned = ((ast.unparse(node.value), node.attr) for node in attributes)
    return names | {f"{bound[owner]}.{name}" for owner, name in owned if owner in bound}


def test_temporary_folders_come_only_from_the_module_whose_clean_up_cannot_fail():
    assert modules_using("TemporaryDirectory") == set()
    assert modules_using("mkdtemp") == modules_using("rmtree") == {"base/files.py"}
