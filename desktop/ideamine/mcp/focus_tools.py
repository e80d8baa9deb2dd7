"""The tools for rules, focus, the persona and reminders."""

from typing import Any, get_args

from ideamine.mcp.tool import FLAG, TEXT, Ask, Tool, described, one_of, only, relayed
from ideamine.memory.entries import Kind
from ideamine.memory.persona import CATEGORIES


def _focus(ask: Ask, given: dict[str, Any]) -> str:
    if "retract" in given:
        return str(ask("edit_entry", id=given["retract"], retracted=True)["message"])
    if "restore" in given:
        return str(ask("edit_entry", id=given["restore"], retracted=False)["message"])
    if "reinforce" in given:
        return str(ask("edit_entry", id=given["reinforce"], reinforce=True)["message"])
    if given.get("rules"):
        return str(ask("rules")["message"])
    return str(ask("focus", **only(given, "checkpoint"))["message"])


def _reminders(ask: Ask, given: dict[str, Any]) -> str:
    if "text" in given:
        return str(ask("remind", **only(given, "text", "when"))["message"])
    return str(ask("reminders", **only(given, "done"))["message"])


TOOLS = {
    "remember": Tool(
        relayed("remember"),
        "Log one short statement as you work; the reply warns of what was tried before and gives "
        "past fixes. For this chat: goal, experience, blocker, assumption, rejected (an approach "
        "that failed). For the project: decision, learning, problem, progress, outcome, gotcha. "
        "About yourself: feedback, preference, blind_spot, skill. A rule is only proposed.",
        {
            "kind": one_of(*get_args(Kind)),
            "text": TEXT,
            "why": described(TEXT, "The reason, why it failed, or the way around"),
            "everywhere": described(FLAG, "For all projects"),
            "replaces": described(TEXT, "An entry's id"),
        },
        required=("kind", "text"),
    ),
    "focus": Tool(
        _focus,
        "Show what is logged for this chat and project, or the user's standing rules. Retract, "
        "restore or reinforce an entry by its id. "
        "A checkpoint keeps this chat's lessons for the project.",
        {"rules": FLAG, "checkpoint": FLAG, "retract": TEXT, "restore": TEXT, "reinforce": TEXT},
    ),
    "persona": Tool(
        relayed("persona"),
        "Show the facts about how the user works. Add one they state, or mute or forget one.",
        {
            "add": TEXT,
            "category": one_of(*CATEGORIES),
            "here": FLAG,
            "mute": TEXT,
            "unmute": TEXT,
            "forget": TEXT,
        },
    ),
    "reminders": Tool(
        _reminders,
        "Set a reminder, mark one done by its id, or list them.",
        {
            "text": TEXT,
            "when": described(TEXT, "tomorrow, in 3 days, next session, a date, when we work on X"),
            "done": TEXT,
        },
    ),
}
