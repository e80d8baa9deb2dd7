"""Settings of what is remembered."""

from ideamine.base import setting_values as values
from ideamine.base.setting_table.setting import SWITCH, Setting

SETTINGS = (
    Setting(
        "memory",
        "off",
        "Remember my chats",
        "Takes in each Claude Code chat as it ends, and tells new ones what bears on them.",
        SWITCH,
        group="memory",
    ),
    Setting(
        "memory_exclude",
        "",
        "Excluded folders",
        "Projects and folders of notes that are kept from memory and models, with | between them.",
        normalize=values.folders,
        group="memory",
    ),
    Setting(
        "hot_days",
        "7",
        "Hot for",
        "Days after its last use. Twice as many for a promoted memory.",
        normalize=values.days,
        group="memory",
    ),
    Setting(
        "warm_days",
        "30",
        "Cold after",
        "Days after its last use. It can still be found and read.",
        normalize=values.days,
        group="memory",
    ),
    Setting(
        "graduate_rules",
        "off",
        "Put repeated rules in CLAUDE.md",
        "A rule that you have said in two chats goes into a marked block there.",
        SWITCH,
        group="memory",
    ),
    Setting(
        "warn_before_tools",
        "off",
        "Check before tool calls",
        "Warns of rejected approaches and gotchas at each command and edit. For new chats.",
        SWITCH,
        group="memory",
    ),
    Setting(
        "summaries",
        "off",
        "Let a model sum chats up",
        "One background call for each chat that ends, with secrets masked.",
        SWITCH,
        group="memory",
    ),
    Setting(
        "prompt_log",
        "off",
        "Keep my prompts",
        "What you type in Claude Code, with secrets masked. They go to the hub too.",
        SWITCH,
        group="memory",
    ),
    Setting(
        "memstate_url",
        "",
        "memstate server",
        "Shows its memories, and never changes them.",
        normalize=values.web_address,
        group="memory",
    ),
)
