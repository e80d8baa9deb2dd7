"""Claude Code's configuration folder."""

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ideamine.base.errors import Conflict
from ideamine.base.files import read_json_object
from ideamine.integrations import foreign_files


@dataclass(frozen=True)
class ClaudeConfig:
    """Reads and edits Claude Code's configuration. Each call reads the files anew."""

    folder: Path

    @classmethod
    def locate(cls) -> "ClaudeConfig":
        """Finds the folder as Claude Code does: CLAUDE_CONFIG_DIR, or else ~/.claude."""
        path = os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude"
        return cls(Path(path).expanduser().absolute())

    @property
    def plugin_folder(self) -> Path:
        """Where our plugin is installed."""
        # Claude Code loads a plugin from here with no edit to its settings.
        return self.folder / "skills" / "ideamine"

    @property
    def settings_path(self) -> Path:
        return self.folder / "settings.json"

    def settings(self) -> dict[str, Any]:
        """Returns the content of settings.json. Raises Conflict if it is not a JSON object."""
        return read_json_object(self.settings_path)

    def known_projects(self) -> list[str]:
        """Returns the folders that Claude Code has worked in, the latest additions first."""
        if os.environ.get("CLAUDE_CONFIG_DIR"):
            state_file = self.folder / ".claude.json"
        else:
            state_file = self.folder.parent / ".claude.json"
        try:
            projects = read_json_object(state_file).get("projects") or ()
        except (Conflict, OSError):  # It may be writing the file right now.
            return []
        return list(projects)[::-1]

    def plugins(self) -> dict[str, Any]:
        """Returns the entries of `enabledPlugins`."""
        return plugins_in(self.settings())

    def allowed_tools(self) -> list[Any]:
        """Returns the rules in `permissions.allow`."""
        return list(self._permissions().get("allow") or ())

    def change(self, *, unlist: Collection[str], allow: Collection[str], backups: Path) -> None:
        """Removes the plugins `unlist` from the settings and adds the rules `allow`."""
        settings = self.settings()
        if unlist:
            settings["enabledPlugins"] = {
                name: enabled for name, enabled in self.plugins().items() if name not in unlist
            }
        if allow:
            settings["permissions"] = self._permissions_allowing([*self.allowed_tools(), *allow])
        foreign_files.change_json(self.settings_path, settings, backups)

    def disallow(self, rules: Collection[str], *, backups: Path) -> None:
        """Removes rules from `permissions.allow`."""
        # A list, since a stored rule may be any JSON value, which a set could not look up.
        unwanted = list(rules)
        remaining = [rule for rule in self.allowed_tools() if rule not in unwanted]
        if remaining != self.allowed_tools():
            settings = self.settings()
            settings["permissions"] = self._permissions_allowing(remaining)
            foreign_files.change_json(self.settings_path, settings, backups)

    def revert_changes(
        self, *, relist: Mapping[str, Any], disallow: Collection[str], backups: Path
    ) -> None:
        """Undoes an install: restores the plugins `relist` and removes the rules `disallow`."""
        settings = self.settings()
        if relist:
            # An entry that the user has made since wins.
            settings["enabledPlugins"] = {**relist, **self.plugins()}
        remaining = [rule for rule in self.allowed_tools() if rule not in disallow]
        if remaining != self.allowed_tools():
            settings["permissions"] = self._permissions_allowing(remaining)
        foreign_files.revert_json(self.settings_path, settings, backups)

    def _permissions(self) -> dict[str, Any]:
        return _object_at(self.settings(), "permissions")

    def _permissions_allowing(self, rules: list[Any]) -> dict[str, Any]:
        return self._permissions() | {"allow": rules}


def plugins_in(settings: dict[str, Any]) -> dict[str, Any]:
    """Returns the `enabledPlugins` in the content of any settings file."""
    return _object_at(settings, "enabledPlugins")


def _object_at(settings: dict[str, Any], key: str) -> dict[str, Any]:
    value = settings.get(key)
    if not isinstance(value, dict):
        return {}
    return value
