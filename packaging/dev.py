"""Sets a checkout up, then runs or tests it. Needs nothing but Python 3.11 or later.

python packaging/dev.py run [ARGUMENTS]    start the tray app, or run an ideamine command
python packaging/dev.py test [ARGUMENTS]   linters and everyday tests, or pytest with the arguments
python packaging/dev.py test-slow          the stories that are slow by nature
python packaging/dev.py coverage [TESTS]   branch coverage of both, child processes included
python packaging/dev.py bench [PARTS]      measure the figures in docs/performance.md
python packaging/dev.py installer          build the Windows installer into dist/
python packaging/dev.py test-packages      build and test it, the wheel and installs from git
python packaging/dev.py test-upgrade       have the installer upgrade a running release 1.0.0
python packaging/dev.py smoke-test         install the app, and use it on this desktop
python packaging/dev.py set-up             install what all of these need; each does so by itself
"""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import conda_forge
import system_packages
from stamps import Stamp

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if sys.platform == "win32" else "bin")
TOOLS = ROOT / ".tools"
COVERAGE = ROOT / "build" / "coverage"
CONSTRAINTS = ROOT / "packaging" / "constraints.txt"
TOOL_PINS = [ROOT / "packaging" / "tools" / name for name in ("package.json", "package-lock.json")]
# More workers than cores, since many tests spend part of their time waiting for the app's timers.
IN_PARALLEL = ["-n", str(min((os.cpu_count() or 1) + 1, 12)), "--dist", "worksteal"]


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036  (This file runs before anything checks that.)
        sys.exit("ideamine needs Python 3.11 or later.")
    command, *rest = arguments or [""]
    match command:
        case "run":
            set_up(["tray"])
            return run_ideamine(rest)
        case "set-up":
            set_up(["tray", "tests", "installer"])
            return 0
        case "test":
            set_up(["tray", "tests"])
            failed = [] if rest else lint()
            if call(BIN / "pytest", *(rest or [*IN_PARALLEL, "-m", "not slow"])):
                failed.append("pytest")
            if failed:
                print(f"Failed: {', '.join(failed)}", file=sys.stderr)
            return int(bool(failed))
        case "test-slow":
            set_up(["tray", "tests"])
            return call(BIN / "pytest", *IN_PARALLEL, "-m", "slow", *rest)
        case "coverage":
            set_up(["tray", "tests"])
            return measure_coverage(rest)
        case "bench":
            set_up(["tray", "tests"])
            return call(BIN / "python", "-m", "tests.benchmarks", *rest)
        case "installer":
            set_up(["tray", "installer"])
            return call(BIN / "python", ROOT / "packaging" / "build_installer.py")
        case "test-packages":
            conda_forge.micromamba()  # One clear line, in place of an error in each test.
            set_up(["tray", "tests", "installer"])
            # By file, since the installer's tests build it once and run in order.
            side_by_side = ["-n", "3", "--dist", "loadfile", "tests/packages"]
            return call(BIN / "pytest", *(rest or side_by_side))
        case "test-upgrade":
            return main(["test-packages", "tests/packages/upgrade_of_the_release.py", *rest])
        case "smoke-test":
            if sys.platform == "win32" and (status := main(["installer"])):
                return status
            set_up(["tray"])
            return call(BIN / "python", ROOT / "packaging" / "smoke_test.py", *rest)
    print(__doc__, file=sys.stderr)
    return 2


def run_ideamine(arguments: Sequence[str]) -> int:
    command = [str(BIN / "ideamine"), *arguments]
    if sys.platform != "win32":
        os.execv(command[0], command)  # So that signals reach the app, and not this script.
    return subprocess.call(command)


def lint() -> list[str]:
    """The checks that failed."""
    checks: dict[str, list[str | Path]] = {
        "ruff check": [BIN / "ruff", "check", "."],
        "ruff format": [BIN / "ruff", "format", "--check", "."],
        "mypy": [BIN / "mypy"],
        "mypy for Windows": [
            BIN / "mypy",
            "--platform",
            "win32",
            "--cache-dir",
            ".mypy_cache/win32",
        ],
        "import-linter": [BIN / "lint-imports"],
        "biome": [node_tool("biome"), "check"],
        "tsc": [node_tool("tsc"), "-p", "."],
    }
    with ThreadPoolExecutor() as pool:
        faults = dict(zip(checks, pool.map(faults_found_by, checks.values()), strict=True))
    for name, fault in faults.items():
        print(f"{name}: passed" if fault is None else f"{name}: failed\n{fault}", flush=True)
    return [name for name, fault in faults.items() if fault is not None]


def faults_found_by(command: Sequence[str | Path]) -> str | None:
    """What a linter prints if it fails. They run side by side, so their lines would mix."""
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as output:
        status = call(*command, stdout=output, stderr=output)
        output.seek(0)
        return output.read() if status else None


def measure_coverage(tests: Sequence[str]) -> int:
    shutil.rmtree(COVERAGE, ignore_errors=True)
    COVERAGE.mkdir(parents=True)
    env = os.environ | {"COVERAGE_FILE": str(COVERAGE / "data")}
    # With this, every Python of .venv measures itself from its start.
    measuring = env | {"COVERAGE_PROCESS_START": str(ROOT / "pyproject.toml")}
    status = call(BIN / "pytest", *IN_PARALLEL, *tests, env=measuring)
    require(BIN / "coverage", "combine", "--quiet", env=env)
    for torn in COVERAGE.glob("data.*"):  # Of a process that was killed while it saved.
        torn.unlink()
    require(BIN / "coverage", "html", "--quiet", "-d", COVERAGE / "html", env=env)
    require(BIN / "coverage", "report", env=env)
    return status


def set_up(purposes: Sequence[system_packages.Purpose]) -> None:
    system_packages.install_missing(purposes)
    extras = "tray" if list(purposes) == ["tray"] else "tray,dev"
    stamp = Stamp(VENV / f".installed-{extras}", [ROOT / "pyproject.toml", CONSTRAINTS])
    if not stamp.is_current():
        print("Installing Python packages into .venv …", file=sys.stderr)
        if not (VENV / "pyvenv.cfg").exists():
            require(sys.executable, "-m", "venv", VENV)
        install_packages(extras)
        stamp.renew()
    stamp = Stamp(TOOLS / ".installed", TOOL_PINS)
    if "tests" in purposes and not stamp.is_current():
        print("Installing the pinned Claude Code and linters into .tools …", file=sys.stderr)
        TOOLS.mkdir(exist_ok=True)
        for pins in TOOL_PINS:
            shutil.copy(pins, TOOLS)
        require(shutil.which("npm") or "npm", "ci", "--prefix", TOOLS, "--loglevel=error")
        stamp.renew()
    if "dev" in extras and not (TOOLS / "models" / "ms-marco-MiniLM-L6-v2").is_dir():
        print("Downloading the search models into .tools …", file=sys.stderr)
        require(BIN / "python", ROOT / "packaging" / "fetch_model.py", TOOLS / "models")


def install_packages(extras: str) -> None:
    """With uv where that is among them anyway, since it takes a fraction of pip's time."""
    python, pinned = BIN / "python", ["--quiet", "-c", str(CONSTRAINTS)]
    install: list[str | Path] = [python, "-m", "pip", "--disable-pip-version-check", "install"]
    if "dev" in extras:
        require(*install, *pinned, "uv")
        install = [python, "-m", "uv", "pip", "install", "--compile-bytecode", "--python", python]
    require(*install, *pinned, "-e", f".[{extras}]")


def node_tool(name: str) -> str:
    return shutil.which(name, path=TOOLS / "node_modules" / ".bin") or name


def call(*command: str | Path, **options: Any) -> int:
    try:
        return subprocess.call(command, cwd=ROOT, **options)
    except FileNotFoundError:
        sys.exit(f"{command[0]} is missing. Install it, or delete .venv and .tools to start anew.")


def require(*command: str | Path, **options: Any) -> None:
    if call(*command, **options):
        sys.exit(f"Stopped, because this failed: {' '.join(map(str, command))}")


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
