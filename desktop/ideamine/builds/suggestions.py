"""Suggests a project's install and check commands from the files that it has.

A suggestion is made of the strings in this file alone, so a repository cannot put a command of its
own before the user. Each install fetches all that its check needs, since the check has no network.
"""

import re
import sys
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ideamine.base import files
from ideamine.base.errors import Conflict

# A lock file, the install that obeys it, and the check.
_NODE_MANAGERS = (
    ("pnpm-lock.yaml", "pnpm install --frozen-lockfile", "pnpm test"),
    ("bun.lock*", "bun install --frozen-lockfile", "bun run test"),
    (".yarnrc.yml", "yarn install --immutable", "yarn test"),
    ("yarn.lock", "yarn install --frozen-lockfile", "yarn test"),
    ("package-lock.json", "npm ci", "npm test"),
    ("npm-shrinkwrap.json", "npm ci", "npm test"),
    # A new lock file would become part of the build's change.
    ("package.json", "npm install --no-package-lock", "npm test"),
)
# The usual names of the extras, groups and files that hold what Python tests need.
_TEST_GROUPS = ("dev", "test", "tests", "testing")
_REQUIREMENTS = """requirements.txt requirements-dev.txt requirements_dev.txt dev-requirements.txt
    requirements-test.txt requirements_test.txt test-requirements.txt requirements/dev.txt
    requirements/test.txt requirements/tests.txt tests/requirements.txt""".split()
_PYTHON_FILES = ("pyproject.toml", "setup.py", "Pipfile", "pytest.ini", *_REQUIREMENTS)
_PYTHON_TESTS = """test*.py *_test.py tests/*.py test/*.py */test*.py */tests/*.py tests/*/*.py
    src/*/tests/*.py""".split()
# The rule for `test`, and not a variable of that name.
_MAKE_TEST = re.compile(r"^test[ \t]*:(?!:?=)", re.MULTILINE)


@dataclass(frozen=True)
class Suggestion:
    """Shell lines for a project. One that is not needed, or not known, is empty."""

    install: str = ""
    check: str = ""


def suggest_commands(project: Path) -> Suggestion:
    """Returns the commands of the first kind of project that has tests here."""
    kinds: list[Callable[[Path], Suggestion | None]]
    kinds = [_node, _python, _rust, _go, _ruby, _php, _maven, _gradle, _dotnet]
    found = [suggestion for kind in kinds if (suggestion := kind(project))]
    for suggestion in found:
        if suggestion.check:
            return suggestion
    has_target = _MAKE_TEST.search(_read(project / "Makefile"))
    return Suggestion(found[0].install if found else "", "make test" if has_target else "")


def _node(project: Path) -> Suggestion | None:
    if not _has(project, "package.json"):
        return None
    script = _table(_json(project / "package.json"), "scripts").get("test")
    # `npm init` writes a script that only fails.
    has_tests = isinstance(script, str) and script.strip() and "no test specified" not in script
    install, check = next(row[1:] for row in _NODE_MANAGERS if _has(project, row[0]))
    return Suggestion(install, check if has_tests else "")


def _python(project: Path) -> Suggestion | None:
    if not _has(project, *_PYTHON_FILES):
        return None
    settings = _toml(project / "pyproject.toml")
    optional = _table(_table(settings, "project"), "optional-dependencies")
    extras = [name for name in _TEST_GROUPS if name in optional]
    groups = [name for name in _TEST_GROUPS if name in _table(settings, "dependency-groups")]
    if _has(project, "uv.lock"):
        options = [f"--extra {name}" for name in extras] + [f"--group {name}" for name in groups]
        install = " ".join(["uv sync --frozen", *options]) + " && uv pip install pytest"
        python = "uv run --no-sync python"
    elif _has(project, "poetry.lock"):
        install = " ".join(["poetry install", *(f"--extras {name}" for name in extras)])
        install += " && poetry run python -m pip install pytest"
        python = "poetry run python"
    elif _has(project, "Pipfile.lock"):
        install = "pipenv sync --dev && pipenv run python -m pip install pytest"
        python = "pipenv run python"
    else:
        install, python = _pip(project, settings, extras, groups)
    if not _has(project, *_PYTHON_TESTS):
        return Suggestion(install)
    names_pytest = any("pytest" in _read(project / name) for name in _PYTHON_FILES)
    if _has(project, "manage.py") and not names_pytest:
        return Suggestion(install, f"{python} manage.py test")
    # It also runs unittest's tests, and unlike unittest it fails when it finds none.
    return Suggestion(install, f"{python} -m pytest")


def _pip(
    project: Path, settings: dict[str, Any], extras: list[str], groups: list[str]
) -> tuple[str, str]:
    """Returns the install into a new virtual environment, and the Python of that."""
    # Before Python 3.13, a virtual environment does not hide itself from git.
    if sys.platform == "win32":
        steps = ["python -m venv .venv", r"(echo *)> .venv\.gitignore"]
        python = r".venv\Scripts\python"
    else:
        steps = ["python3 -m venv .venv", "echo '*' > .venv/.gitignore"]
        python = ".venv/bin/python"
    wanted = [f"-r {name}" for name in _REQUIREMENTS if _has(project, name)]
    if "project" in settings or "build-system" in settings or _has(project, "setup.py"):
        wanted.append(f'-e ".[{",".join(extras)}]"' if extras else "-e .")
    if groups:
        steps.append(f'{python} -m pip install "pip>=25.1"')  # The first with --group.
        wanted += [f"--group {name}" for name in groups]
    steps.append(" ".join([f"{python} -m pip install", *wanted, "pytest"]))
    return " && ".join(steps), python


def _rust(project: Path) -> Suggestion | None:
    if not _has(project, "Cargo.toml"):
        return None
    return Suggestion("cargo fetch", "cargo test --offline --workspace")


def _go(project: Path) -> Suggestion | None:
    if not _has(project, "go.mod"):
        return None
    return Suggestion("go mod download", "go test ./...")


def _ruby(project: Path) -> Suggestion | None:
    if not _has(project, "Gemfile"):
        return None
    if _has(project, ".rspec", "spec/spec_helper.rb"):
        return Suggestion("bundle install", "bundle exec rspec")
    if _has(project, "Rakefile") and _has(project, "test"):
        return Suggestion("bundle install", "bundle exec rake test")
    return Suggestion("bundle install")


def _php(project: Path) -> Suggestion | None:
    if not _has(project, "composer.json"):
        return None
    install = "composer install --no-interaction"
    if "test" in _table(_json(project / "composer.json"), "scripts"):
        return Suggestion(install, "composer test")
    return Suggestion(install, "composer exec phpunit" if _has(project, "phpunit*.xml*") else "")


def _maven(project: Path) -> Suggestion | None:
    if not _has(project, "pom.xml"):
        return None
    maven = _wrapper(project, "mvnw") or "mvn"
    # Maven fetches its test runner only when it runs tests, so `go-offline` is not enough.
    install = f"{maven} -B test -Dmaven.test.failure.ignore=true"
    return Suggestion(install, f"{maven} -B -o test")


def _gradle(project: Path) -> Suggestion | None:
    if not _has(project, "build.gradle*", "settings.gradle*"):
        return None
    # Gradle writes in its cache even offline, so that has to be in the worktree.
    gradle = f"{_wrapper(project, 'gradlew') or 'gradle'} --no-daemon -g .gradle/home"
    # Only a run of the tests fetches what they need, and it may fail without harm.
    return Suggestion(
        f"{gradle} testClasses && ({gradle} test || exit 0)", f"{gradle} --offline test"
    )


def _dotnet(project: Path) -> Suggestion | None:
    if not _has(project, "*.sln", "*.slnx", "*.csproj", "*.fsproj"):
        return None
    return Suggestion("dotnet restore", "dotnet test --no-restore")


def _wrapper(project: Path, name: str) -> str | None:
    if not _has(project, name):
        return None
    return f".\\{name}" if sys.platform == "win32" else f"./{name}"


def _has(project: Path, *patterns: str) -> bool:
    return any(any(project.glob(pattern)) for pattern in patterns)


def _read(path: Path) -> str:
    return files.read_text(path, errors="replace") if path.is_file() else ""


def _json(path: Path) -> dict[str, Any]:
    try:
        return files.read_json_object(path) if path.is_file() else {}
    except Conflict:
        return {}


def _toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(_read(path))
    except tomllib.TOMLDecodeError:
        return {}


def _table(parent: dict[str, Any], key: str) -> dict[str, Any]:
    value = parent.get(key)
    return value if isinstance(value, dict) else {}
