"""What forked commands cannot show, since their server has imported every module before."""

import ast
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from graphlib import TopologicalSorter

import pytest

from ideamine.app.startup import create_app
from ideamine.base import on_demand
from ideamine.client.calls import ROUTES
from ideamine.store import meta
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


def loaded_by(sandbox, *arguments):
    """The modules of a real run of the command, by the time that it exits."""
    code = (
        "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr)); "
        "from ideamine.__main__ import main; main()"
    )
    result = sandbox.execute([sys.executable, "-c", code, *arguments])
    assert result.returncode == 0, result.stderr
    return set(result.stderr.split())


def within(modules, *packages):
    return {name for name in modules for package in packages if f"{name}.".startswith(package)}


@pytest.mark.real_starts
def test_with_the_app_stopped_a_command_loads_only_the_features_that_it_uses(sandbox):
    sandbox.run("add", "the first, which creates the archive")
    adding, listing = loaded_by(sandbox, "add", "cache the rates"), loaded_by(sandbox, "ls")

    others = "chats.chat council. models.gateway notes.vault search.long app.chat.cues app.upgrade."
    unused = ["numpy.", "httpx.", "yaml.", *(f"ideamine.{name}" for name in others.split())]
    assert within(adding | listing, *unused) == {"ideamine.app.upgrade"}
    assert "ideamine.search.index" in adding
    assert within(listing, "regex.", "ideamine.search.", "ideamine.app.ideas.capture") == {
        "ideamine.search"
    }
    # One more import of a name from another feature can bring in dozens.
    assert len(within(adding, "ideamine.")) < 160
    assert len(within(listing, "ideamine.")) < 130


def test_a_command_that_reaches_the_app_loads_little_besides_its_parser(sandbox, server):
    loaded = loaded_by(sandbox, "add", "one")
    assert server.idea(1)["text"] == "one"
    slow = ["pydantic.", "filelock.", "http.", "logging.", "sqlite3.", "ideamine.app."]
    assert not within(loaded, *slow, *(["psutil."] if sys.platform != "darwin" else []))


def test_every_operation_can_be_prepared_with_modules_that_load_on_demand(sandbox):
    code = """if True:
        from ideamine.base.home import Home
        from ideamine.client import Client
        app = Client(Home.locate()).app
        from ideamine.app.dispatch import every_operation
        operations = every_operation()
        print(sum(bool(each.arguments and each.reply) for each in operations.values()))
    """
    result = sandbox.execute([sys.executable, "-c", code])
    assert result.stdout == f"{len(ROUTES)}\n", result.stderr


def test_a_module_loads_at_its_first_use_and_once_for_all_threads(tmp_path, monkeypatch, request):
    (package := tmp_path / "shelf").mkdir()
    (package / "__init__.py").write_text("loads = []")
    (package / "slow.py").write_text(
        "import time, shelf; shelf.loads.append(1); time.sleep(0.05); value = 7"
    )
    monkeypatch.syspath_prepend(tmp_path)
    request.addfinalizer(lambda: [sys.modules.pop(name) for name in ("shelf", "shelf.slow")])
    on_demand.load_modules_of("shelf")

    from shelf import loads, slow

    assert loads == []
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(lambda _: slow.value, range(4))) == [7] * 4
    assert loads == [1]
    sys.modules["shelf.slow"].value = 8
    assert slow.value == 8
    with pytest.raises(ImportError, match="missing"):
        from shelf import missing  # noqa: F401


@pytest.mark.parametrize("first", ["recall_index", "notes", "memories", "entries"])
def test_the_recall_index_is_kept_whichever_service_a_process_uses_first(machine, first):
    with machine.app.recall_index.write() as db:
        meta.write(db, "mark", 1)
    machine.close()

    with closing(create_app(machine.home)) as app:
        service = getattr(app, first)
        index = service if first == "recall_index" else service.searcher.collection.index
        with index.read() as db:
            assert meta.read(db, "mark") == 1
