"""Claude Code's configuration folder."""

import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ideamine.base.errors import Conflict
from ideamine.base.files import read_json_object
from ideamine.integrations import foreign_files


@dataclass(frozen=True)
class ClaudeConfig:
    folder: Path

    @classmethod
    def locate(cls) -> "ClaudeConfig":
        named = os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude"
        return cls(Path(named).expanduser().absolute())

    @property
    def plugin_folder(self) -> Path:
        # Claude Code loads a plugin from here with no edit to its settings.
        return self.folder / "skills" / "ideamine"

    @property
    def settings_path(self) -> Path:
        return self.folder / "settings.json"

    def settings(self) -> dict[str, Any]:
        return read_json_object(self.settings_path)

    def known_projects(self) -> list[str]:
        """The folders that Claude Code has worked in, the latest additions first."""
        beside = self.folder if os.environ.get("CLAUDE_CONFIG_DIR") else self.folder.parent
        with suppress(Conflict, OSError):  # It may be writing the file right now.
            return list(read_json_object(beside / ".claude.json").get("projects") or ())[::-1]
        return []

    def plugins(self) -> dict[str, Any]:
        return plugins_in(self.settings())

    def allowed_tools(self) -> list[Any]:
        return list(self._permissions().get("allow") or ())

    def change(self, *, unlist: Collection[str], allow: Collection[str], backups: Path) -> None:
        settings = self.settings()
        if unlist:
            settings["enabledPlugins"] = {
                k: v for k, v in self.plugins().items() if k not in unlist
            }
        if allow:
            settings["permissions"] = self._permissions() | {
                "allow": [*self.allowed_tools(), *allow]
            }
        foreign_files.change_json(self.settings_path, settings, backups)

    def disallow(self, rules: Collection[str], *, backups: Path) -> None:
        others = [rule for rule in self.allowed_tools() if rule not in list(rules)]
        if others != self.allowed_tools():
            settings = self.settings() | {"permissions": self._permissions() | {"allow": others}}
            foreign_files.change_json(self.settings_path, settings, backups)

    def change_back(
        self, *, relist: Mapping[str, Any], disallow: Collection[str], backups: Path
    ) -> None:
        settings = self.settings()
        if relist:
            settings["enabledPlugins"] = {**relist, **self.plugins()}
        if (
            others := [t for t in self.allowed_tools() if t not in disallow]
        ) != self.allowed_tools():
            settings["permissions"] = self._permissions() | {"allow": others}
        foreign_files.change_json_back(self.settings_path, settings, backups)

    def _permissions(self) -> dict[str, Any]:
        permissions = self.settings().get("permissions")
        return permissions if isinstance(permissions, dict) else {}


def plugins_in(settings: dict[str, Any]) -> dict[str, Any]:
    plugins = settings.get("enabledPlugins")
    return plugins if isinstance(plugins, dict) else {}
