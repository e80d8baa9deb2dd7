"""What forked commands cannot show, since their server has imported every module before."""

import ast
from graphlib import TopologicalSorter

import pytest

from tests.support.sandbox import REPOSITORY

SOURCE = REPOSITORY / "desktop"


def imported_on_load(statements):
    """For each name that is imported at once: the modules that it may stand for, or come from."""
    for each in statements:
        match each:
            case ast.Import(names=names):
                yield from ([name.name] for name in names)
            case ast.ImportFrom(module=module, names=names):
                yield from ([f"{module}.{name.name}", module] for name in names)
            case ast.FunctionDef() | ast.If(test=ast.Name(id="TYPE_CHECKING")):
                pass
            case _:
                yield from imported_on_load(ast.iter_child_nodes(each))


def test_modules_load_in_any_order_because_none_imports_itself_by_way_of_others():
    files = {
        ".".join(file.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__"): file
        for file in SOURCE.rglob("*.py")
    }
    needs = {
        name: {
            next((each for each in meanings if each in files), None)
            for meanings in imported_on_load(ast.parse(file.read_bytes()).body)
        }
        for name, file in files.items()
    }
    assert {"ideamine.store.backups", "ideamine.base.home"} <= needs["ideamine.store.archive"]
    assert set(TopologicalSorter(needs).static_order()) >= files.keys()


@pytest.mark.real_starts
def test_a_new_process_finds_the_commands_and_operations_that_it_loads_on_demand(sandbox):
    assert "Connected" in sandbox.run("install").stdout
    assert "Saved #1" in sandbox.prompt("/idea with the app stopped")
    assert "discoveries" in sandbox.run("help", "all").stdout
    assert sandbox.json("council", "1", "--offline")["mode"] == "offline"
