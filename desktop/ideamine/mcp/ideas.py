"""The tools for ideas, with the Node plugin's names and arguments."""

from ideamine.base.errors import IdeamineError, NotFound
from ideamine.client.calls import OMITTED
from ideamine.client.operations import Operations
from ideamine.ideas.verdicts import VERDICT_SCHEMA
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

# How many ideas a reply lists unless the model asks for more, since each row costs tokens.
_DEFAULT_ROWS_PER_LANE = 30
_DEFAULT_SEARCH_RESULTS = 10

_ID = {"type": ["integer", "string"]}
_IDS = {"type": "array", "items": _ID}
_IMAGE_FILES = described(TEXTS, "Image files")


def _list(api: Operations, arguments: Arguments) -> str:
    if "id" in arguments:
        return api.cat(ids=[arguments["id"]])["message"]
    if arguments.get("semantic") and "query" in arguments:
        limit = arguments.get("limit", _DEFAULT_SEARCH_RESULTS)
        return api.find(query=arguments["query"], limit=limit)["message"]
    if arguments.get("groups"):
        return api.groups(filter=arguments.get("filter", OMITTED))["message"]

    board = api.ls(
        filter=arguments.get("filter", OMITTED),
        query=arguments.get("query", OMITTED),
        here=arguments.get("here", OMITTED),
        limit=arguments.get("limit", _DEFAULT_ROWS_PER_LANE),
    )
    if not (arguments.get("full") and board["ideas"]):
        return board["message"]
    text = api.cat(ids=[idea["uid"] for idea in board["ideas"]])["message"]
    left_out = board["total"] - len(board["ideas"])
    if left_out:
        text += f"\n\n… and {left_out} more."
    return text


def _triage(api: Operations, arguments: Arguments) -> str:
    ids = arguments.get("ids", OMITTED)
    limit = arguments.get("limit", OMITTED)
    if arguments.get("headless"):
        try:
            return api.sort(model=arguments.get("model", OMITTED), ids=ids, limit=limit)["message"]
        except IdeamineError as error:
            return _hand_triage_to_chat(api, error, ids, limit)
    if "verdicts" in arguments:
        reply = api.save_verdicts(verdicts=arguments["verdicts"], by=arguments.get("by", OMITTED))
        return reply["message"]
    return _rubric(api, ids, limit)


def _rubric(api: Operations, ids: list[int | str], limit: int) -> str:
    reply = api.rubric(ids=ids, limit=limit)
    if reply["pending"]:
        return f"{reply['message']}\n\nJudge these, then call idea_triage with `verdicts`."
    return reply["message"]


def _hand_triage_to_chat(
    api: Operations, error: IdeamineError, ids: list[int | str], limit: int = OMITTED
) -> str:
    """Asks the chat's own model to triage if ours could not be called. Raises any other error."""
    if error.code != "model":
        raise error
    return f"{error}\nSo triage these yourself.\n\n{_rubric(api, ids, limit)}"


def _next(api: Operations, arguments: Arguments) -> str:
    has_id = "id" in arguments
    idea_id = arguments.get("id", OMITTED)
    parts = []
    if arguments.get("triage"):
        try:
            parts.append(api.triage_for_build(id=idea_id)["message"])
        except IdeamineError as error:
            return _hand_triage_to_chat(api, error, [idea_id] if has_id else OMITTED)
    try:
        parts.append(api.plan_build(id=idea_id, here=arguments.get("here", OMITTED))["message"])
    except NotFound as error:
        if has_id:
            raise
        parts.append(str(error))  # An empty queue is an answer, not a failure.
    if not has_id:
        parts.append(api.ls(limit=_DEFAULT_ROWS_PER_LANE)["message"])
    return "\n\n".join(part for part in parts if part)


def _remove(api: Operations, arguments: Arguments) -> str:
    # The reply repeats the ideas in full, so that the chat shows what was removed.
    details = api.cat(ids=arguments["ids"])["message"]
    confirmation = api.rm(ids=arguments["ids"])["message"]
    return f"{confirmation}\n\n{details}"


TOOLS = {
    "idea_add": Tool(
        # `once`, since the model may be repeating a capture that the hook has made.
        Relay(Operations.add, defaults={"once": True}),
        "Save an idea for later, in the user's words. A bulleted list saves one for each bullet.",
        {
            "text": TEXT,
            "tags": TEXTS,
            "project": described(TEXT, "Folder; default: this one"),
            "attachments": _IMAGE_FILES,
        },
        required=("text",),
    ),
    "idea_list": Tool(
        _list,
        "Show the queue of ideas, search it, or show one idea in full.",
        {
            "id": _ID,
            "filter": described(TEXT, "open (default), all, or a lane such as inbox or done"),
            "query": TEXT,
            "semantic": described(FLAG, "Search every lane for query, also by meaning"),
            "groups": described(FLAG, "Group the ideas by meaning"),
            "here": described(FLAG, "Only this project"),
            "limit": COUNT,
            "full": described(FLAG, "With text, brief and notes"),
        },
        hints=READ_ONLY,
    ),
    "idea_triage": Tool(
        _triage,
        "Triage the inbox. With headless, a separate model call does it. With no arguments you get "
        "the rubric and the ideas; pass your verdicts back to save them.",
        {
            "headless": FLAG,
            "model": TEXT,
            "verdicts": {"type": "array", "items": VERDICT_SCHEMA},
            "ids": _IDS,
            "limit": COUNT,
            "by": described(TEXT, "Your model's name"),
        },
    ),
    "idea_update": Tool(
        Relay(Operations.update),
        "Move an idea, add a note, or change it.",
        {
            "id": _ID,
            "status": described(TEXT, "doing, done, dropped, reopen, or another lane"),
            "note": TEXT,
            "title": TEXT,
            "text": TEXT,
            "tags": TEXTS,
            "model": one_of("haiku", "sonnet", "opus", "fable"),
            "project": TEXT,
            "snooze": described(TEXT, "Such as 2 weeks, or off"),
            "waits_on": _IDS,
            "due": described(TEXT, "A day, or off"),
            "top": described(FLAG, "Put it first in its lane"),
            "before": _ID,
            "attach": _IMAGE_FILES,
        },
        required=("id",),
    ),
    "idea_next": Tool(
        _next,
        "The idea to build next, or idea id, with its recommended model and its folder.",
        {"id": _ID, "here": FLAG, "triage": described(FLAG, "Triage new ideas first")},
    ),
    "idea_remove": Tool(
        _remove,
        "Remove ideas, all of them or none. Only when the user asks for it.",
        {"ids": _IDS},
        required=("ids",),
        hints={"destructiveHint": True},
    ),
}
