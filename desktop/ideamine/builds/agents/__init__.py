"""Runs one turn of the user's Claude Code or Codex, unattended and confined to a worktree."""

from ideamine.base.settings import Settings
from ideamine.builds.agents.claude import ClaudeAgent
from ideamine.builds.agents.codex import CodexAgent
from ideamine.builds.agents.turn import Agent


def agent_named(name: str, settings: Settings) -> Agent:
    """Returns an agent. It asks its program for the version and the login only once."""
    if name == "codex":
        return CodexAgent(settings)
    return ClaudeAgent(settings)
