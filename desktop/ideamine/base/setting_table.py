"""The definition of every setting: its key, default, label, help and parser."""

from collections.abc import Iterator

from ideamine.base import hotkeys, setting_types
from ideamine.base.setting_types import RUNNERS, SWITCH, Setting


def _runner_and_model(
    purpose: str, label: str, help: str, model: str, runner: str = "claude"
) -> Iterator[Setting]:
    """Yields the two settings that choose the model for a purpose, with their defaults."""
    yield Setting(f"{purpose}_runner", runner, f"{label}: runner", help, RUNNERS, group="models")
    yield Setting(
        f"{purpose}_model",
        model,
        f"{label}: model",
        "A model of that runner.",
        normalize=setting_types.model_name,
        group="models",
    )


def _research_api(key: str, name: str, url: str) -> Setting:
    return Setting(
        key,
        url,
        f"{name} API",
        "Where research asks it.",
        normalize=setting_types.web_address,
        group="council",
    )


def _loop_switch(key: str, label: str, help: str) -> Setting:
    return Setting(key, "on", label, help, SWITCH, group="loop")


_GENERAL = (
    Setting(
        "hotkey",
        hotkeys.DEFAULT,
        "Capture hotkey",
        "Opens the capture box over any app. Set it to off for none.",
        normalize=setting_types.hotkey,
    ),
    Setting(
        "notify_captures",
        "on",
        "Confirm each capture",
        "Shows a notification when an idea is saved.",
        SWITCH,
    ),
    Setting(
        "notify_replies",
        "off",
        "Show replies to slash commands",
        "Repeats each reply as a notification, for Claude Code clients that hide it.",
        SWITCH,
    ),
    Setting(
        "theme",
        "system",
        "Theme",
        "The colours of the dashboard and the capture box.",
        ("system", "light", "dark"),
    ),
    Setting(
        "serve_port",
        "4332",
        "Port",
        "Used from the next start. If it is taken, or 0, a free port is used.",
        normalize=setting_types.port,
        group="advanced",
    ),
    Setting(
        "state_dir",
        "",
        "Database folder",
        "Keeps the databases out of a home that is synced or on the network.",
        normalize=setting_types.folder,
        group="advanced",
    ),
)

_SEARCH = (
    Setting(
        "embed_model",
        "",
        "Embedding model",
        "Empty for the built-in English one; multilingual, a folder, a server's model or off.",
        group="search",
    ),
    Setting(
        "embed_url",
        "",
        "Embedding server",
        "Any that speaks OpenAI's API, with its /v1. It is sent ideas, chats and notes.",
        normalize=setting_types.web_address,
        group="search",
    ),
    Setting(
        "rerank",
        "on",
        "Rerank answers",
        "A second model rereads the best notes and chats. It is downloaded once (92 MB).",
        SWITCH,
        group="search",
    ),
    Setting(
        "search_threshold",
        "",
        "Search threshold",
        "The least similarity that is shown. Empty for the model's own.",
        normalize=setting_types.cosine,
        group="search",
    ),
    Setting(
        "group_threshold",
        "",
        "Group threshold",
        "Higher gives smaller, tighter groups. Empty for the model's own.",
        normalize=setting_types.cosine,
        group="search",
    ),
    Setting(
        "vault",
        "",
        "Vault",
        "Any folder of Markdown notes. Empty for our own.",
        normalize=setting_types.folder,
        group="notes",
    ),
    Setting(
        "vault_guard",
        "off",
        "Turn grep toward recall",
        "When Claude greps or lists the vault, it is told to recall first. For new chats.",
        SWITCH,
        group="notes",
    ),
    Setting(
        "describe_designs",
        "off",
        "Describe each design",
        "Sends each screenshot that you add to the memory's model, in one call.",
        SWITCH,
        group="notes",
    ),
    Setting(
        "mirror",
        "",
        "Mirror",
        "The rclone remote that the vault is copied to. `ideamine mirror setup` sets it.",
        normalize=setting_types.remote,
        group="notes",
    ),
    Setting("rclone_bin", "rclone", "rclone program", "Its name or full path.", group="notes"),
)

_SHARING = (
    Setting(
        "publish_url",
        "",
        "Publish to a server",
        "A folder's address that takes HTTP PUT. It may hold user:password@.",
        normalize=setting_types.web_address,
        group="sharing",
    ),
    Setting(
        "publish_dir",
        "",
        "Publish to a folder",
        "Gets index.html and data.json, again after each change.",
        normalize=setting_types.folder,
        group="sharing",
    ),
    Setting(
        "sync_url",
        "",
        "Hub",
        "The hub that this machine has joined. `ideamine sync` sets it.",
        normalize=setting_types.web_address,
        group="sync",
    ),
    Setting(
        "hub",
        "off",
        "Be a hub",
        "Lets your other devices reach the tray app's ideas. `ideamine serve` always does.",
        SWITCH,
        group="sync",
    ),
    Setting(
        "serve_hosts",
        "",
        "Host names",
        "Comma-separated names under which other devices reach this one.",
        group="sync",
    ),
    Setting(
        "serve_address",
        "127.0.0.1",
        "Listen on",
        "Used from the next start. Any other address serves plain HTTP to the network.",
        normalize=setting_types.ip_address,
        group="sync",
    ),
    Setting(
        "node_clients",
        "off",
        "Admit the Node plugin",
        "Its clients send no token, so anyone on your private network can then change ideas.",
        SWITCH,
        group="sync",
    ),
)

_MEMORY = (
    Setting(
        "memory",
        "off",
        "Remember my chats",
        "Stores each Claude Code chat as it ends, and gives new ones the relevant context.",
        SWITCH,
        group="memory",
    ),
    Setting(
        "memory_exclude",
        "",
        "Excluded folders",
        "Projects and folders of notes that are kept from memory and models, with | between them.",
        normalize=setting_types.folders,
        group="memory",
    ),
    Setting(
        "hot_days",
        "7",
        "Hot for",
        "Days after its last use. Twice as many for a promoted memory.",
        normalize=setting_types.days,
        group="memory",
    ),
    Setting(
        "warm_days",
        "30",
        "Cold after",
        "Days after its last use. It can still be found and read.",
        normalize=setting_types.days,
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
        normalize=setting_types.web_address,
        group="memory",
    ),
)

_COUNCIL = (
    Setting(
        "searxng_url",
        "",
        "SearXNG server",
        "Searches the web for research. It has to allow the format json.",
        normalize=setting_types.web_address,
        group="council",
    ),
    Setting(
        "claude_search",
        "on",
        "Search through Claude Code",
        "With no SearXNG server, each web query is one small call to Claude.",
        SWITCH,
        group="council",
    ),
    Setting(
        "research_hosts",
        "",
        "Private hosts",
        "Comma-separated names, or name:port, on your own network whose pages may be read.",
        group="council",
    ),
    _research_api("hackernews_url", "Hacker News", "https://hn.algolia.com/api/v1"),
    _research_api("github_url", "GitHub", "https://api.github.com"),
    _research_api("reddit_url", "Reddit", "https://oauth.reddit.com"),
    Setting(
        "threlmark",
        "",
        "Threlmark",
        "Its data folder or its address. Empty for THRELMARK_DATA_DIR, or ~/.threlmark.",
        group="council",
    ),
)


_MODELS = (
    Setting(
        "claude_bin",
        "claude",
        "Claude Code program",
        "Its name, or its full path if it is not found by itself.",
        group="models",
    ),
    Setting("codex_bin", "codex", "Codex program", "Its name or full path.", group="models"),
    *_runner_and_model("triage", "Triage", "Judges the inbox when you ask.", "sonnet"),
    *_runner_and_model("watch", "Watcher", "Judges new ideas in the background.", "haiku"),
    *_runner_and_model("ask", "Ask", "Answers questions in the dashboard.", "sonnet"),
    *_runner_and_model(
        "memory", "Memory", "Sums up, sorts, labels and describes, if you ask.", "haiku"
    ),
    *_runner_and_model(
        "founder", "Founder", "The council's sceptic. Also discovers and suggests.", "sonnet"
    ),
    *_runner_and_model("cto", "CTO", "The council's engineer.", "default", runner="codex"),
    Setting(
        "watch",
        "off",
        "Watcher",
        "Triages each new idea in the background.",
        SWITCH,
        group="models",
    ),
    Setting(
        "daily_cap",
        "1",
        "Daily cap",
        "US dollars a day for background work. What you ask for is never held back.",
        normalize=setting_types.dollars,
        group="models",
    ),
    Setting(
        "assumed_price",
        "3/15",
        "Assumed price",
        "Dollars for a million tokens in/out, for a model whose price is not known. "
        "If you set it, it counts for every call that reports no cost.",
        normalize=setting_types.prices,
        group="models",
    ),
    Setting(
        "model_timeout",
        "300",
        "Time limit",
        "Seconds after which a model call is ended.",
        normalize=setting_types.seconds,
        group="models",
    ),
    Setting(
        "use_api_key",
        "off",
        "Bill an API key",
        "Lets claude and codex use an API key from the environment in place of your login.",
        SWITCH,
        group="models",
    ),
    Setting(
        "setting_sources",
        "",
        "Claude Code settings to load",
        "Set it to user if your login needs settings.json. Hooks stay off.",
        normalize=setting_types.sources,
        group="models",
    ),
)


# Each of these links one feature to another, such as memory to triage.
_BUILDS = (
    Setting(
        "build_runner",
        "claude",
        "Builder",
        "Which of your own programs builds an idea unattended.",
        ("claude", "codex"),
        group="builds",
    ),
    Setting(
        "build_budget",
        "5.00",
        "Budget of one build",
        "In US dollars at API prices, its repairs included. Each retry gets as much again.",
        normalize=setting_types.dollars,
        group="builds",
    ),
    Setting(
        "build_timeout",
        "60",
        "Time limit of one step",
        "In minutes, for the install, each run of the model and each check.",
        normalize=setting_types.minutes,
        group="builds",
    ),
    Setting(
        "build_parallel",
        "1",
        "Builds at a time",
        "How many builds may run side by side.",
        normalize=setting_types.small_count,
        group="builds",
    ),
    Setting(
        "night_shift",
        "off",
        "Night shift",
        "Builds the Do lane of the projects that you choose, while the app is running.",
        SWITCH,
        group="builds",
    ),
    Setting(
        "night_hours",
        "22:00-07:00",
        "Night shift: hours",
        "When it starts builds, in local time. The same time twice means all day.",
        normalize=setting_types.hours,
        group="builds",
    ),
    Setting(
        "night_budget",
        "10.00",
        "Night shift: budget",
        "In US dollars at API prices, for one night.",
        normalize=setting_types.dollars,
        group="builds",
    ),
    Setting(
        "night_max_review",
        "5",
        "Night shift: most to review",
        "It stops when this many builds await your review.",
        normalize=setting_types.small_count,
        group="builds",
    ),
)

_LOOP = (
    _loop_switch(
        "capture_context",
        "Keep an idea's context",
        "The branch, the commit, the files at hand and the chat's last exchange. Triage reads it.",
    ),
    _loop_switch(
        "capture_history",
        "Tell the past at a capture",
        "The reply says if this was already built, dropped or decided against, and why.",
    ),
    _loop_switch(
        "memory_for_ideas",
        "Judge and build with memory",
        "Relevant rules, decisions and gotchas go to an idea's triage, build and council.",
    ),
    _loop_switch(
        "build_reports",
        "Let builds report back",
        "Model, tokens, time and commits go on the ticket. An abandoned build is queued again.",
    ),
    _loop_switch(
        "close_by_commit",
        "Close ideas by commit",
        "A commit of yours that says `Closes IDEA-12` closes that idea.",
    ),
    _loop_switch(
        "learn_routing",
        "Learn which model to recommend",
        "From how earlier builds of that size went in that project.",
    ),
    _loop_switch(
        "resurface",
        "Bring waiting ideas up",
        "One line, at most once a chat, when you work near one. The model does not see it.",
    ),
    _loop_switch(
        "loose_ends",
        "Offer loose ends",
        "Work that a remembered chat put off is suggested as an idea, and never filed unasked.",
    ),
    _loop_switch(
        "mark_stale",
        "Mark stale memories",
        "A memory says so when the files that it is about are gone or much changed.",
    ),
    _loop_switch("jot", "Offer /jot", "It saves an idea while Claude is working. For new chats."),
    _loop_switch(
        "search_everything",
        "Search everything at once",
        "The palette, and the capture box after a ?, also find notes, chats, rules and plans.",
    ),
)


# By key, in the order in which they are listed.
SETTINGS = {
    setting.key: setting
    for setting in (
        *_GENERAL,
        *_MODELS,
        *_BUILDS,
        *_SEARCH,
        *_SHARING,
        *_MEMORY,
        *_LOOP,
        *_COUNCIL,
    )
}
