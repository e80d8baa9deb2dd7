"""A Windows Python with the app's libraries: natively, or under Wine. It is made once and kept."""

import shutil
import subprocess
import sys
from pathlib import Path

import platformdirs

import conda_forge
from stamps import Stamp
from wine import Wine, as_windows_path

ROOT = Path(__file__).resolve().parents[1]
# Outside the checkout: a Wine prefix links to the root folder, which tools would walk into.
FOLDER = platformdirs.user_cache_path("ideamine-build", appauthor=False)
PYTHON = FOLDER / "python"
WINE = Wine(FOLDER / "wine")
IS_NATIVE = sys.platform == "win32"

_VERSION = "3.11"
PINS = [
    ROOT / "packaging" / "constraints.txt",
    ROOT / "packaging" / "windows" / "requirements.txt",
]


def executable() -> Path:
    return PYTHON / ("Scripts/python.exe" if IS_NATIVE else "python.exe")


def path_of(path: Path) -> str:
    return str(path) if IS_NATIVE else as_windows_path(path)


def search_path() -> dict[str, str]:
    """conda keeps the libraries that Python needs in a folder of their own."""
    return {"WINEPATH": f"{path_of(PYTHON)};{path_of(PYTHON / 'Library' / 'bin')}"}


def run(*arguments: str, wine: Wine = WINE) -> None:
    if IS_NATIVE:
        status = subprocess.call([executable(), *arguments], cwd=ROOT)
    else:
        status = wine.run(executable(), *arguments, env=search_path(), cwd=ROOT)
    if status:
        sys.exit(f"This failed on Windows Python: {' '.join(arguments)}")


def prepare() -> None:
    stamp = Stamp(FOLDER / ".installed", [ROOT / "pyproject.toml", *PINS])
    if stamp.is_current():
        return
    print(f"Setting up a Windows Python in {FOLDER} …", file=sys.stderr)
    for earlier in (PYTHON, WINE.folder):
        shutil.rmtree(earlier, ignore_errors=True)
    install = [sys.executable, "-m", "uv", "pip", "install", "--quiet", "--extra", "tray"]
    install += ["-r", str(ROOT / "pyproject.toml"), "-c", str(PINS[0]), "-r", str(PINS[1])]
    if IS_NATIVE:
        subprocess.run([sys.executable, "-m", "venv", PYTHON], check=True)
        install += ["--python", str(executable())]
    else:
        _fetch_python()
        WINE.create(PYTHON)
        install += ["--python-platform", "x86_64-pc-windows-msvc", "--python-version", _VERSION]
        install += ["--target", str(PYTHON / "Lib" / "site-packages"), "--link-mode", "copy"]
    subprocess.run(install, check=True)
    stamp.renew()


def _fetch_python() -> None:
    conda_forge.create(PYTHON, f"python={_VERSION}", platform="win-64")
    # It lays some packages out as for Linux, and to Windows `lib` would hide `Lib`.
    for leftover in ("lib", "bin"):
        shutil.rmtree(PYTHON / leftover, ignore_errors=True)
