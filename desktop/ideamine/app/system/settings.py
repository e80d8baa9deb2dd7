"""The operations that read and change settings, and that turn start at login on or off."""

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
    """A setting's current value and origin, with what a form needs to show it."""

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
    """The settings that were asked for, or the one that was changed."""

    settings: list[SettingValue]


@operation(uses_archive=False, runs="in_command")
def config(
    app: App, caller: Caller, *, key: str | None = None, value: str | None = None
) -> Configuration:
    """Every setting with its origin, or only `key`. A `value` sets it; an empty one resets it."""
    if key is None:
        return _list_settings(app)
    if value is None:
        setting = _read_setting(app, key)
        return Configuration(settings=[setting], message=setting.value)
    _change_setting(app, key, value)
    if key not in SETTINGS:  # A key that this version does not use can only be deleted.
        return Configuration(settings=[], message=f"Deleted {key}.")
    setting = _read_setting(app, key)
    message = _format_setting(setting)
    if setting.origin == "environment":
        message += f"\nSaved, but {SETTINGS[key].variable} wins while it is set."
    return Configuration(settings=[setting], message=message)


@dataclass(frozen=True, kw_only=True)
class StartAtLogin(Reply):
    """Whether the app starts at login."""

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


def _list_settings(app: App) -> Configuration:
    settings = [_read_setting(app, key) for key in SETTINGS]
    lines = [_format_setting(setting) for setting in settings]
    for key, value in app.settings.unused().items():
        text = addresses.redact_setting(key, str(value))
        lines.append(f"{key:<16} {text:<24} (file; this version does not use it)")
    # Several settings may have the same problem, which is shown once.
    lines += dict.fromkeys(f"! {setting.problem}" for setting in settings if setting.problem)
    return Configuration(settings=settings, message="\n".join(lines))


def _change_setting(app: App, key: str, value: str) -> None:
    """Stores a setting, and updates whatever depends on it."""
    if key == "state_dir" and owner_is_alive(app.home):
        raise Conflict(
            "The databases cannot move while ideamine runs. "
            "Quit it, then run `ideamine config state_dir FOLDER`."
        )
    old_value = app.settings.value(key).text if key in SETTINGS else None
    if key.endswith("_url"):  # A form sends the address back as shown, with its password hidden.
        value = addresses.restore_redacted(value.strip(), old_value or "")
    app.settings.set(key, value)

    if key in ("embed_model", "embed_url") and app.settings.value(key).text != old_value:
        # The thresholds were chosen for the old model's scores.
        for threshold in ("search_threshold", "group_threshold"):
            app.settings.set(threshold, "")
    if key == "state_dir":
        app.close()
        move_archive(app.home, Home.locate(app.home.folder))
    if key == "graduate_rules":
        instruction_files.write_rules(app)
    if key in ("vault_guard", "warn_before_tools", "jot"):  # The plugin's files depend on these.
        claude_plugin.refresh(app.home)


def _read_setting(app: App, key: str) -> SettingValue:
    """Returns the setting as it may be shown, with any password hidden."""
    current = app.settings.value(key)
    definition = SETTINGS[key]
    return SettingValue(
        key=key,
        value=addresses.redact_setting(key, current.text),
        origin=current.origin,
        default=definition.default,
        label=definition.label,
        help=definition.help,
        choices=definition.choices,
        group=definition.group,
        problem=current.problem,
    )


def _format_setting(setting: SettingValue) -> str:
    origin: str = setting.origin
    if setting.origin == "environment":
        origin += f": {SETTINGS[setting.key].variable}"
    return f"{setting.key:<16} {setting.value or '-':<24} ({origin})"
