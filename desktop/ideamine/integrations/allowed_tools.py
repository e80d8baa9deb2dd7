"""The tools that connecting lets Claude use unasked, and the words that tell the user so."""

from ideamine.integrations.skills import TOOL_PREFIX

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

NAMES = tuple(name for names in _BY_PURPOSE.values() for name in names)
RULES = tuple(TOOL_PREFIX + name for name in NAMES)
"""As `permissions.allow` in Claude Code's settings has them."""

DESCRIPTION = (
    f"Claude can then use {len(NAMES)} tools without asking, to {'; '.join(_BY_PURPOSE)}. "
    "It still asks before it removes an idea, erases a memory or starts a model call."
)
