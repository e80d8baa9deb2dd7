"""The slash commands as Claude Code's skills, and as the prompts of other MCP clients."""

import hashlib
import json
import shlex
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from string import Template

from ideamine.base import resources
from ideamine.base.files import read_text

TOOL_PREFIX = "mcp__plugin_ideamine_ideamine__"

# None of these erases anything or calls a model. Triage calls one, also by way of `idea_next`, and
# `persona` erases facts. The slash commands that need such a tool allow it for their own turn.
_BY_PURPOSE = {
    "list, add and change ideas": ("idea_list", "idea_add", "idea_update"),
    "search, read and add notes": ("search", "recall", "note_read", "note_graph", "note_write"),
    "read past chats, and save and edit memories": (
        "memory_browse",
        "memory_resume",
        "memory_save",
        "memory_edit",
    ),
    "keep decisions, reminders and collections": ("remember", "focus", "reminders", "collections"),
}
IDEA_TOOLS = tuple(
    TOOL_PREFIX + name
    for name in ("idea_add", "idea_list", "idea_next", "idea_triage", "idea_update")
)


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    hint: str
    body: str | None = None
    """The file with the model's instructions. A command that the hook answers has none."""
    tools: Sequence[str] = ()
    """Those that it may use unasked, if not the idea tools."""
    by_model: bool = False
    """Claude may also use it by itself."""
    prompt: str = ""
    """What stands in for the hook where there is none."""

    def as_prompt(self, arguments: str) -> str:
        text = _source(self.body) if self.body else self.prompt
        return text.replace("$ARGUMENTS", arguments)

    def as_file(self, ideamine: list[str]) -> str:
        """Claude Code runs no hook for a command that has no skill. The body of such a skill only
        counts if the hook missed the prompt."""
        if self.body:
            allowed, body = (
                [TOOL_PREFIX + tool for tool in self.tools] or list(IDEA_TOOLS),
                _source(self.body),
            )
        else:
            command = shlex.join([Path(ideamine[0]).as_posix(), *ideamine[1:], "slash"])
            # No text that is pasted from elsewhere holds this line, so none ends the heredoc.
            end = "END_" + hashlib.sha256(command.encode()).hexdigest()[:16].upper()
            allowed = [f"Bash({command}:*)"]
            body = Template(_source("missed.md")).substitute(
                name=self.name, command=command, end=end
            )
        front_matter = {
            "name": self.name,
            "description": self.description,
            "argument-hint": self.hint,
            # Disabling that also keeps it out of every request.
            "disable-model-invocation": not self.by_model,
            "allowed-tools": allowed,
        }
        lines = [f"{k}: {json.dumps(v, ensure_ascii=False)}\n" for k, v in front_matter.items()]
        return f"---\n{''.join(lines)}---\n\n{body}"


def all_skills() -> list[Skill]:
    return [Skill(name, **skill) for name, skill in tomllib.loads(_source("skills.toml")).items()]


def _source(name: str) -> str:
    return read_text(resources.PLUGIN / name)


ALLOWED_TOOLS = tuple(name for names in _BY_PURPOSE.values() for name in names)
ALLOW_RULES = tuple(TOOL_PREFIX + name for name in ALLOWED_TOOLS)
"""As `permissions.allow` in Claude Code's settings has them."""

ALLOWED_TOOLS_DESCRIPTION = (
    f"Claude can then use {len(ALLOWED_TOOLS)} tools without asking, to {'; '.join(_BY_PURPOSE)}. "
    "It still asks before it removes an idea, erases a memory or starts a model call."
)
