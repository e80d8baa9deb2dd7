"""The tool for the council."""

from ideamine.base.errors import InvalidInput
from ideamine.client.calls import OMITTED
from ideamine.client.operations import Operations
from ideamine.mcp.tool import (
    FLAG,
    TEXT,
    TEXTS,
    Arguments,
    Relay,
    Tool,
    described,
    one_of,
)

start_run = Relay(Operations.council)


def _council(api: Operations, arguments: Arguments) -> str:
    if "run" not in arguments:
        if "action" in arguments or "document" in arguments:
            raise InvalidInput("run is required with action or document.")
        return start_run(api, arguments)
    run = arguments["run"]
    match arguments.get("action"):
        case "resume" if arguments.get("estimate") or arguments.get("offline"):
            raise InvalidInput("A run resumes as it began, without estimate or offline.")
        case "resume":
            return api.resume_run(run=run)["message"]
        case "again":
            offline, estimate = arguments.get("offline"), arguments.get("estimate", False)
            return api.run_again(run=run, offline=offline, estimate=estimate)["message"]
        case "accept":
            return api.accept_backlog(run=run)["message"]
        case _:
            return api.show_run(run=run, document=arguments.get("document", OMITTED))["message"]


TOOLS = {
    "council": Tool(
        _council,
        "Have two models argue over idea id, or a title and idea, and write a plan. It takes "
        "minutes and costs money: only when the user asks, and with estimate first. With run, "
        "read that run's document, or take an action on it.",
        {
            "id": {"type": ["integer", "string"]},
            "title": TEXT,
            "idea": TEXT,
            "goal": one_of("validate", "plan", "build", "pitch", "refine"),
            "customer": TEXT,
            "constraints": TEXT,
            "stack": TEXT,
            "competitors": described(TEXTS, "Links"),
            "research": described(FLAG, "Search the web first"),
            "offline": FLAG,
            "estimate": described(FLAG, "Only tell the cost"),
            "run": TEXT,
            "document": TEXT,
            "action": described(one_of("resume", "again", "accept"), "accept: backlog to ideas"),
        },
    ),
}
