"""The tools for the vault."""

from ideamine.base.errors import InvalidInput
from ideamine.client.calls import OMITTED
from ideamine.client.operations import Operations
from ideamine.mcp.tool import (
    COUNT,
    FLAG,
    READ_ONLY,
    TEXT,
    Arguments,
    Relay,
    Tool,
    described,
    one_of,
)


def _write(api: Operations, arguments: Arguments) -> str:
    text = arguments["text"]
    if arguments.get("journal"):
        return api.journal(text=text, heading=arguments.get("title"))["message"]
    reply = api.add_note(
        text=text, title=arguments.get("title", OMITTED), folder=arguments.get("folder", OMITTED)
    )
    return reply["message"]


def _walk_graph(api: Operations, arguments: Arguments) -> str:
    note = arguments.get("note", OMITTED)
    match arguments["action"]:
        case "path" if "note" in arguments and "to" in arguments:
            return api.path(start=note, end=arguments["to"])["message"]
        case "affected":
            return api.affected(note=note, depth=arguments.get("depth", OMITTED))["message"]
        case "explain":
            return api.explain(note=note)["message"]
        case "map":
            return api.map(note=note)["message"]
    raise InvalidInput("action is explain, affected, map, or path with note and to.")


TOOLS = {
    "search": Tool(
        Relay(Operations.search),
        "One search over ideas, notes, chats, rules and plans, when you do not know where it is.",
        {"query": TEXT, "limit": COUNT},
        required=("query",),
        hints=READ_ONLY,
    ),
    "recall": Tool(
        Relay(Operations.recall),
        "Search the user's notes, designs and past chats by words and meaning. Ask in plain words; "
        'dates such as "last May" work. Gives the lines that answer, or says that none do.',
        {
            "query": TEXT,
            "k": described(COUNT, "How many notes; default 6"),
            "episodes": described(COUNT, "How many past prompts, errors and fixes; default 2"),
            "folder": TEXT,
            "full": described(FLAG, "Whole sections"),
        },
        required=("query",),
        hints=READ_ONLY,
    ),
    "note_read": Tool(
        Relay(Operations.read_note, defaults={"part": 1}),
        "Read a note, by its path or name.",
        {"note": TEXT, "part": described(COUNT, "Of a long one; from 1")},
        required=("note",),
        hints=READ_ONLY,
    ),
    "note_write": Tool(
        _write,
        "Write a new Markdown note, or add to today's journal. Link others with [[name]]; words "
        'before a link, such as "supersedes" or "caused by", give it a type.',
        {"text": TEXT, "title": TEXT, "folder": described(TEXT, "Default: Inbox"), "journal": FLAG},
        required=("text",),
    ),
    "note_graph": Tool(
        _walk_graph,
        "Walk the notes' graph: explain a note's connections, the path from it to another, what "
        "is affected by it, or map the clusters. Name or describe each note.",
        {
            "action": one_of("explain", "path", "affected", "map"),
            "note": TEXT,
            "to": TEXT,
            "depth": COUNT,
        },
        required=("action",),
        hints=READ_ONLY,
    ),
}
