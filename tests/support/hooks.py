"""Claude Code's other events, through the installed hook."""

import json


def told(sandbox, event, session="chat", folder=None, **more):
    """What the hook adds to the chat."""
    payload = {
        "session_id": session,
        "cwd": str(folder or sandbox.project),
        "hook_event_name": event,
    }
    answer = sandbox.hook(json.dumps(payload | more))
    return "" if answer is None else answer["hookSpecificOutput"]["additionalContext"]


def cued(sandbox, prompt, session="chat", **more):
    return told(sandbox, "UserPromptSubmit", session, prompt=prompt, **more)
