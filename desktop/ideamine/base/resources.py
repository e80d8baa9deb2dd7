"""The paths of the files that ship with the code: pages, icons, prompts and the plugin."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
_BUNDLED = _PACKAGE / "bundled"
# A built package has them in `bundled`. In a checkout they are at the top of the repository.
_ROOT = _BUNDLED if _BUNDLED.is_dir() else _PACKAGE.parents[1]

WEBUI = _ROOT / "webui"
ICONS = _ROOT / "icons"
PLUGIN = _ROOT / "packaging" / "plugin"
PROMPTS = _PACKAGE / "app" / "prompts"
HOOK_SCRIPT = _PACKAGE / "claude_code" / "hook_script.py"
MODELS = _BUNDLED / "models"
