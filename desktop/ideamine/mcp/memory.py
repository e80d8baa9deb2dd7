"""The tools for past chats, saved contexts, collections, rules, the persona and reminders."""

from typing import Any, get_args

from ideamine.base.errors import InvalidInput
from ideamine.client.calls import OMITTED
from ideamine.client.operations import Operations
from ideamine.mcp.tool import (
    COUNT,
    FLAG,
    READ_ONLY,
    TEXT,
    TEXTS,
    Arguments,
    Relay,
    Tool,
    described,
    one_of,
)
from ideamine.memory.entries import Kind
from ideamine.memory.persona import CATEGORIES

_VIEWS = ("list", "audit", "tidy", "themes")


def _browse(api: Operations, arguments: Arguments) -> str:
    if "id" in arguments:
        page = api.show_memory(id=arguments["id"], from_turn=arguments.get("from_turn", OMITTED))
        if page["next_turn"]:
            return f"{page['message']}\n\n[It goes on with from_turn {page['next_turn']}]"
        return page["message"]
    match arguments.get("view", "list"):
        case "list":
            reply = api.list_memories(
                query=arguments.get("query", OMITTED),
                tier=arguments.get("tier", OMITTED),
                here=arguments.get("here", OMITTED),
            )
            return reply["message"]
        case "audit":
            return api.audit()["message"]
        case "tidy":
            return api.tidy()["message"]
        case "themes":
            return api.consolidate()["message"]
    raise InvalidInput(f"view is one of {', '.join(_VIEWS)}.")


def _collections(api: Operations, arguments: Arguments) -> str:
    if "resume" in arguments:
        return api.pick_up(item=arguments["resume"])["message"]
    if arguments.get("organize"):
        return api.organize(topic=arguments.get("name", ""))["message"]
    name = arguments.get("name", OMITTED)
    if not arguments.keys() & {"add", "remove", "pinned"}:
        return api.collections(name=name)["message"]
    reply = api.edit_collection(
        name=name,
        add=arguments.get("add", OMITTED),
        remove=arguments.get("remove", OMITTED),
        pinned=arguments.get("pinned", OMITTED),
    )
    return reply["message"]


def _focus(api: Operations, arguments: Arguments) -> str:
    if "retract" in arguments:
        return api.edit_entry(id=arguments["retract"], retracted=True)["message"]
    if "restore" in arguments:
        return api.edit_entry(id=arguments["restore"], retracted=False)["message"]
    if "reinforce" in arguments:
        return api.edit_entry(id=arguments["reinforce"], reinforce=True)["message"]
    if arguments.get("rules"):
        return api.rules()["message"]
    return api.focus(checkpoint=arguments.get("checkpoint", OMITTED))["message"]


def _reminders(api: Operations, arguments: Arguments) -> str:
    if "text" in arguments:
        return api.remind(text=arguments["text"], when=arguments.get("when", OMITTED))["message"]
    return api.reminders(done=arguments.get("done", OMITTED))["message"]


# The properties that memory_save and memory_edit share.
_CONTENT: dict[str, Any] = {
    "title": TEXT,
    "summary": TEXT,
    "key_points": TEXTS,
    "next_steps": TEXTS,
    "tags": TEXTS,
}

TOOLS = {
    "memory_save": Tool(
        Relay(Operations.save),
        "Save where this chat stands, so that a later one can resume it.",
        {
            **_CONTENT,
            "links": described(TEXTS, "Ids of memories"),
            "kind": one_of("context", "brainstorm"),
            "workspace": TEXT,
        },
        required=("summary",),
    ),
    "memory_resume": Tool(
        Relay(Operations.resume),
        "Pick up a saved context or earlier chat: its folder, summary and next step. With no "
        "argument, this project's latest.",
        {"topic": TEXT, "id": TEXT},
    ),
    "memory_browse": Tool(
        _browse,
        "List or search memories, or show one; from_turn 0 adds its conversation. Other views: "
        "audit (origin, reuse, fading), tidy (the stalest), themes (what recurs across chats).",
        {
            "id": TEXT,
            "from_turn": COUNT,
            "view": one_of(*_VIEWS),
            "query": TEXT,
            "tier": one_of("hot", "warm", "cold", "forgotten"),
            "here": FLAG,
        },
        hints=READ_ONLY,
    ),
    "memory_edit": Tool(
        Relay(Operations.edit_memory),
        "Change, promote or link a memory.",
        {"id": TEXT, **_CONTENT, "promoted": FLAG, "link": TEXT, "unlink": TEXT},
        required=("id",),
    ),
    "collections": Tool(
        _collections,
        "List collections such as Goals, show or change the one named, or resume an item. An item "
        "is #12, a memory's id or a note. organize only proposes, also for name as a topic.",
        {
            "name": TEXT,
            "add": TEXTS,
            "remove": TEXTS,
            "pinned": FLAG,
            "resume": TEXT,
            "organize": FLAG,
        },
    ),
    "memory_forget": Tool(
        Relay(Operations.forget),
        "Forget a memory, by id or description. Only when the user asks for it.",
        {"what": TEXT, "purge": described(FLAG, "Erase it; needs the id")},
        required=("what",),
        hints={"destructiveHint": True},
    ),
    "remember": Tool(
        Relay(Operations.remember),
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
        Relay(Operations.persona),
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
