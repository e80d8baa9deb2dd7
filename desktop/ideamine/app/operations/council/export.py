"""All that has been discovered, tested and decided, as one document."""

from ideamine.app.context import App
from ideamine.app.operation import Reply, operation
from ideamine.app.operations.council import discovery, radar, roadmaps, validation
from ideamine.base.caller import Caller
from ideamine.base.inert_markdown import inert
from ideamine.council.writing import blocks, plain


@operation()
def export_validation(app: App, caller: Caller) -> Reply:
    """As Markdown. The council's packets are Markdown in the vault already."""
    parts = []
    for each in discovery.discoveries(app, caller).discoveries:
        parts += [f"# Discovery: {plain(each.quest.domain)}"]
        parts += [discovery.discoveries(app, caller, id=each.id).message]
        for candidate in discovery.candidates(app, caller, discovery=each.id).candidates:
            parts += [discovery.candidate_report(app, caller, ids=[candidate.id]).message]
    for subject in validation.validations(app, caller).subjects:
        parts += [validation.validation(app, caller, about=subject.key).message]
    parts += ["# Decisions", validation.decisions(app, caller).message]
    parts += ["# Radar", radar.monitors(app, caller).message]
    return Reply(message=blocks(*map(inert, [*parts, *roadmaps.as_markdown(app)])))
