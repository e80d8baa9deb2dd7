"""Records a used memory with the release that is installed: `record_memory.py FOLDER`."""

import os
import shutil
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.support.machine import Machine
from tests.support.transcripts import Recording

SHOP = Path("/home/dev/shop")
TYPED = [
    "Always run tsc before committing",
    "use port 3001, 3000 is taken",
    "From now on keep your answers short",
    "Implement the following plan:\n\n# Refunds\n\nNever refund a gift card.",
    "Never force push to main",
]
ANSWER = "The staging database listens on port 5433, behind the pooler that the platform team runs."


def write_chats(claude_folder):
    chat = Recording(claude_folder, SHOP, "one")
    for prompt in TYPED:
        chat.exchange(prompt, "Understood.")
    for session in ("plain", "renamed", "corrected", "cleared"):
        chat = Recording(claude_folder, SHOP / ".worktrees" / "2", session, branch="fix/staging")
        chat.user("Point the seeds at the staging database").refuse("ask before you deploy")
        chat.edit("seeds.py").claude(f"{ANSWER}\n\nNext: load the orders")
        chat.run("make check").exchange("thanks", "You're welcome!")


def record(machine):
    machine.call("memory", on=True)
    for session in ("one", "two"):
        for prompt in TYPED:
            machine.call("chat_prompted", prompt=prompt, caller={"session": session})
    widened = "Always answer in German"
    machine.call("chat_prompted", prompt=widened, caller={"session": "one"})
    rules = {each["text"]: each["id"] for each in machine.call("rules")["rules"]}
    machine.call("edit_entry", id=rules[widened], everywhere=True)
    machine.call("chat_prompted", prompt=widened, caller={"session": "two"})
    machine.call("remember", kind="rule", text="Tabs in makefiles")
    claude = {"source": "mcp", "session": "one"}
    proposed = machine.call("remember", kind="rule", text="Small diffs", caller=claude)["entry"]
    machine.call("edit_entry", id=proposed["id"], retracted=False)
    for text in ("Keep order logs for 30 days", "Keep audit logs for 365 days"):
        machine.call("remember", text=text)
    machine.call("import", source="claude-code")
    chats = {each["session"]: each for each in machine.call("list_memories")["memories"]}
    machine.call("edit_memory", id=chats["renamed"]["id"], title="My own title")
    corrected = f"Staging is on 6543.\n\n{chats['corrected']['summary']}"
    machine.call("edit_memory", id=chats["corrected"]["id"], summary=corrected)
    machine.call("edit_memory", id=chats["cleared"]["id"], key_points=[])
    machine.app.flush()


if __name__ == "__main__":
    (target := Path(sys.argv[1]).resolve()).mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as user:
        os.environ.clear()
        os.environ.update(HOME=user, IDEAMINE_EMBED_MODEL="off")
        write_chats(Path(user, ".claude"))
        with closing(Machine(Path(user, "home"), SHOP)) as machine:
            record(machine)
            machine.call("passport", path=str(target / "passport.json"))
        shutil.copy(Path(user, "home", "archive.db"), target)
