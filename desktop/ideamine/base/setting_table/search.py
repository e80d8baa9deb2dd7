"""Settings of search by meaning, and of the vault."""

from ideamine.base import setting_values as values
from ideamine.base.setting_table.setting import SWITCH, Setting

SETTINGS = (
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
        normalize=values.web_address,
        group="search",
    ),
    Setting(
        "search_threshold",
        "",
        "Search threshold",
        "The least similarity that is shown. Empty for the model's own.",
        normalize=values.cosine,
        group="search",
    ),
    Setting(
        "group_threshold",
        "",
        "Group threshold",
        "Higher gives smaller, tighter groups. Empty for the model's own.",
        normalize=values.cosine,
        group="search",
    ),
    Setting(
        "vault",
        "",
        "Vault",
        "Any folder of Markdown notes. Empty for our own.",
        normalize=values.folder,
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
        normalize=values.remote,
        group="notes",
    ),
    Setting("rclone_bin", "rclone", "rclone program", "Its name or full path.", group="notes"),
)
