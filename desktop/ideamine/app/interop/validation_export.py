"""Exports discoveries, validations, decisions, the radar and roadmaps as one document."""

from ideamine.app.context import App
from ideamine.app.council import discovery, radar, roadmaps, validation
from ideamine.app.operation import Reply, operation
from ideamine.base.caller import Caller
from ideamine.base.inert_markdown import inert
from ideamine.council.writing import blocks, escape


@operation(tag="council", runs="in_command")
def export_validation(app: App, caller: Caller) -> Reply:
    """Export the council's findings as Markdown, except packets, which are in the vault already."""
    parts = []
    for search in discovery.discoveries(app, caller).discoveries:
        parts.append(f"# Discovery: {escape(search.quest.domain)}")
        parts.append(discovery.discoveries(app, caller, id=search.id).message)
        for candidate in discovery.candidates(app, caller, discovery=search.id).candidates:
            parts.append(discovery.candidate_report(app, caller, ids=[candidate.id]).message)
    for subject in validation.validations(app, caller).subjects:
        parts.append(validation.validation(app, caller, about=subject.key).message)
    parts += ["# Decisions", validation.decisions(app, caller).message]
    parts += ["# Radar", radar.monitors(app, caller).message]
    parts += roadmaps.render_roadmaps(app)
    # The text comes from models and the web, so nothing in it may act when it is opened.
    return Reply(message=blocks(*map(inert, parts)))
