import re

from ideamine.base import processes
from tests.support.sandbox import IS_WINDOWS, REPOSITORY


def test_only_one_module_starts_children_that_the_user_is_not_meant_to_see():
    """Elsewhere, each would flash a console on Windows."""
    source = REPOSITORY / "desktop" / "ideamine"
    starting = re.compile(r"subprocess\.(run|call|check_\w+|Popen)\(|os\.(system|popen|spawn)")
    found = {
        file.relative_to(source).as_posix()
        for file in source.rglob("*.py")
        if starting.search(file.read_text(encoding="utf-8"))
    }
    in_a_terminal = {"cli/terminal.py"}
    hidden = {"base/processes.py", "claude_code/hook_script.py"}
    assert found == {*hidden, *in_a_terminal, "integrations/terminals.py"}


def test_a_shim_from_npm_is_found_and_run_though_it_is_not_on_the_path(sandbox):
    name, script = (
        ("AppData/Roaming/npm/agent.cmd", "@echo 2.1.358")
        if IS_WINDOWS
        else (".npm-global/bin/agent", "#!/bin/sh\necho 2.1.358")
    )
    (shim := sandbox.user / name).parent.mkdir(parents=True)
    shim.write_text(script), shim.chmod(0o755)
    assert processes.program_version(processes.find_program("agent")) == (2, 1, 358)


def test_a_program_in_the_current_folder_is_not_taken_for_an_installed_one(sandbox, monkeypatch):
    name = "agent.cmd" if IS_WINDOWS else "agent"
    installed = sandbox.user / ".local" / "bin" / name
    installed.parent.mkdir(parents=True, exist_ok=True)
    (sandbox.project / name).touch(0o755)
    monkeypatch.chdir(sandbox.project)
    assert processes.find_program("agent") is None
    installed.touch(0o755)
    assert installed.samefile(processes.find_program("agent"))
    assert installed.samefile(processes.find_program(name))
