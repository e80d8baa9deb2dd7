"""The paths of the files that ship with the code: pages, icons, prompts and the plugin."""

import re
from pathlib import Path

from ideamine.base.files import read_text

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


def dashboard_styles() -> str:
    """Returns the style sheets that dashboard.css imports, as one. Each request costs some 4 ms."""
    names = re.findall(r'@import "(.+)";', read_text(WEBUI / "dashboard.css"))
    return "".join(read_text(WEBUI / name) for name in names)
