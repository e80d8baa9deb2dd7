"""Reading and changing settings, and start at login."""

from dataclasses import dataclass

from ideamine.app.context import App
from ideamine.app.memory import instruction_files
from ideamine.app.operation import Reply, operation
from ideamine.base import addresses
from ideamine.base.caller import Caller
from ideamine.base.errors import Conflict
from ideamine.base.home import Home
from ideamine.base.ownership import owner_is_alive
from ideamine.base.setting_table import SETTINGS
from ideamine.base.settings import Origin
from ideamine.integrations import autostart, claude_plugin
from ideamine.store.relocation import move_archive


@dataclass(frozen=True)
class SettingValue:
    key: str
    value: str
    origin: Origin
    default: str
    label: str
    help: str
    choices: tuple[str, ...]
    group: str
    problem: str | None


@dataclass(frozen=True, kw_only=True)
class Configuration(Reply):
    settings: list[SettingValue]


@operation(uses_archive=False, runs="in_command")
def config(
    app: App, caller: Caller, *, key: str | None = None, value: str | None = None
) -> Configuration:
    """Every setting with its origin, or only `key`. A `value` sets it; an empty one resets it."""
    if key is None:
        entries = [_entry(app, name) for name in SETTINGS]
        lines = [_line(entry) for entry in entries]
        lines += [
            f"{name:<16} {addresses.shown_setting(name, str(kept)):<24} "
            "(file; this version does not use it)"
            for name, kept in app.settings.unused().items()
        ]
        lines += dict.fromkeys(f"! {entry.problem}" for entry in entries if entry.problem)
        return Configuration(settings=entries, message="\n".join(lines))
    if value is None:
        entry = _entry(app, key)
        return Configuration(settings=[entry], message=entry.value)
    if key == "state_dir" and owner_is_alive(app.home):
        raise Conflict(
            "The databases cannot move while ideamine runs. "
            "Quit it, then run `ideamine config state_dir FOLDER`."
        )
    before = app.settings.value(key).text if key in SETTINGS else None
    if key.endswith("_url"):  # A form sends the address back as it was shown.
        value = addresses.as_meant(value.strip(), before or "")
    app.settings.set(key, value)
    if key in ("embed_model", "embed_url") and app.settings.value(key).text != before:
        for threshold in ("search_threshold", "group_threshold"):  # They were the old model's.
            app.settings.set(threshold, "")
    if key == "state_dir":
        app.close()
        move_archive(app.home, Home.locate(app.home.folder))
    if key == "graduate_rules":
        instruction_files.write_rules(app)
    if key in ("vault_guard", "warn_before_tools", "jot"):
        claude_plugin.refresh(app.home)
    if key not in SETTINGS:
        return Configuration(settings=[], message=f"Deleted {key}.")
    entry = _entry(app, key)
    overruled = f"\nSaved, but {SETTINGS[key].variable} wins while it is set."
    message = _line(entry) + (overruled if entry.origin == "environment" else "")
    return Configuration(settings=[entry], message=message)


def _entry(app: App, key: str) -> SettingValue:
    value, setting = app.settings.value(key), SETTINGS[key]
    return SettingValue(
        key,
        addresses.shown_setting(key, value.text),
        value.origin,
        setting.default,
        setting.label,
        setting.help,
        setting.choices,
        setting.group,
        value.problem,
    )


def _line(entry: SettingValue) -> str:
    variable = f": {SETTINGS[entry.key].variable}" if entry.origin == "environment" else ""
    return f"{entry.key:<16} {entry.value or '-':<24} ({entry.origin}{variable})"


@dataclass(frozen=True, kw_only=True)
class StartAtLogin(Reply):
    on: bool


@operation(name="autostart", uses_archive=False, runs="in_command")
def start_at_login(
    app: App, caller: Caller, *, on: bool | None = None, serve: bool = False
) -> StartAtLogin:
    """Whether the tray app, or with `serve` the server, starts at login. Giving `on` changes it."""
    if on:
        autostart.enable(app.home, serve=serve)
    elif on is not None:
        autostart.disable()
    is_on = autostart.is_enabled()
    return StartAtLogin(on=is_on, message=f"Start at login is {'on' if is_on else 'off'}.")
