"""The examples in the manual: the `sh` blocks of a page, which run in order."""

import re
import shlex

from tests.support.sandbox import REPOSITORY
from tests.support.transcripts import add_sample_history
from tests.support.vaults import write_notes

PAGES = [*sorted(REPOSITORY.glob("*.md")), *sorted((REPOSITORY / "docs").rglob("*.md"))]


def examples(page):
    text = page.read_text(encoding="utf-8")
    return "".join(re.findall(r"^```sh\n(.*?)^```", text, re.MULTILINE | re.DOTALL))


def run_examples(sandbox, script):
    """In an account that has what the manual assumes: chats, a vault and a running app."""
    sandbox.add_model(), add_sample_history(sandbox)
    write_notes(sandbox.user / "Obsidian" / "Work", {"Deploys.md": "We deploy on Tuesdays."})
    env = {"PORT": str(sandbox.serve().port)}
    script = f'ideamine() {{ {shlex.join(sandbox.command())} "$@"; }}\n{script}'
    return sandbox.execute(["bash", "-ex", "-c", script], env=env)
