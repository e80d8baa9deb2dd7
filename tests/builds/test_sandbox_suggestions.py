"""The commands that are suggested for a project."""

import json

import pytest

from ideamine.builds.suggestions import Suggestion, suggest_commands

PACKAGE = json.dumps({"scripts": {"test": "vitest"}})
UNTESTED = json.dumps({"scripts": {"test": 'echo "Error: no test specified" && exit 1'}})
VENV = "python3 -m venv .venv && echo '*' > .venv/.gitignore && .venv/bin/python -m pip install"
PYTEST = ".venv/bin/python -m pytest"
NPM = "npm install --no-package-lock"


@pytest.mark.parametrize(
    ("contents", "install", "check"),
    [
        ({"README.md": ""}, "", ""),
        ({"package.json": PACKAGE}, NPM, "npm test"),
        ({"package.json": f"\ufeff{PACKAGE}", "package-lock.json": ""}, "npm ci", "npm test"),
        (
            {"package.json": PACKAGE, "pnpm-lock.yaml": ""},
            "pnpm install --frozen-lockfile",
            "pnpm test",
        ),
        ({"package.json": UNTESTED}, NPM, ""),
        ({"package.json": "{broken", "Makefile": "test: all\r\n"}, NPM, "make test"),
        ({"package.json": '{"scripts": []}', "go.mod": ""}, "go mod download", "go test ./..."),
        ({"Makefile": "test := 1\ntests-all:\n"}, "", ""),
        ({"Cargo.toml": ""}, "cargo fetch", "cargo test --offline --workspace"),
        ({"requirements.txt": ""}, f"{VENV} -r requirements.txt pytest", ""),
        ({"pyproject.toml": "[broken", "test_shop.py": ""}, f"{VENV} pytest", PYTEST),
        (
            {"requirements.txt": "django", "manage.py": "", "shop/tests.py": ""},
            f"{VENV} -r requirements.txt pytest",
            ".venv/bin/python manage.py test",
        ),
        (
            {
                "pyproject.toml": '[project.optional-dependencies]\ndev = []\n"$(reboot)" = []',
                "requirements;reboot.txt": "",
                "tests/test_shop.py": "",
            },
            f'{VENV} -e ".[dev]" pytest',
            PYTEST,
        ),
        (
            {"pyproject.toml": "[dependency-groups]\ntest = []", "uv.lock": "", "test_a.py": ""},
            "uv sync --frozen --group test && uv pip install pytest",
            "uv run --no-sync python -m pytest",
        ),
        ({"Gemfile": "", ".rspec": ""}, "bundle install", "bundle exec rspec"),
        ({"composer.json": PACKAGE}, "composer install --no-interaction", "composer test"),
        ({"$(reboot).csproj": ""}, "dotnet restore", "dotnet test --no-restore"),
    ],
)
def test_commands_are_chosen_by_the_projects_files(sandbox, contents, install, check):
    for name, text in contents.items():
        (sandbox.project / name).parent.mkdir(exist_ok=True)
        (sandbox.project / name).write_text(text)
    assert suggest_commands(sandbox.project) == Suggestion(install, check)


def test_a_project_whose_folder_is_gone_gets_no_suggestion(sandbox):
    assert suggest_commands(sandbox.user / "gone") == Suggestion()
