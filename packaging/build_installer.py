"""Builds dist/ideamine-VERSION-setup.exe: a wheel, then PyInstaller, then NSIS."""

import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

from filelock import FileLock

import windows_python
from ideamine import __version__
from stamps import Stamp
from windows_python import ROOT, path_of

BUILD = ROOT / "build" / "windows"
APP = BUILD / "dist" / "ideamine"
INSTALLER = ROOT / "dist" / f"ideamine-{__version__}-setup.exe"
_SOURCES = ROOT / "packaging" / "windows"


def build_wheel(folder: Path, env: Mapping[str, str] | None = None) -> Path:
    command = [sys.executable, "-m", "uv", "build", "--quiet", "--wheel", "--out-dir", str(folder)]
    subprocess.run([*command, str(ROOT)], env=env, check=True)
    (wheel,) = folder.glob(f"ideamine-{__version__}-*.whl")
    return wheel


def install_on_windows_python() -> Path:
    """From the wheel, which it returns, so that the installer holds what pip would install."""
    # The package tests ask for this side by side, and must not replace it under each other.
    with FileLock(windows_python.FOLDER / "lock"):
        windows_python.prepare()
        wheel = build_wheel(INSTALLER.parent)
        if not (stamp := Stamp(windows_python.PYTHON / ".app", [wheel])).is_current():
            options = ["-qqq", "--no-index", "--no-deps", "--force-reinstall"]
            windows_python.run("-m", "pip", "install", *options, path_of(wheel))
            stamp.renew()
    return wheel


def freeze() -> None:
    folders = ["--workpath", path_of(BUILD / "work"), "--distpath", path_of(APP.parent)]
    spec = path_of(_SOURCES / "ideamine.spec")
    windows_python.run("-m", "PyInstaller", "--noconfirm", "--log-level", "WARN", *folders, spec)


def pack() -> None:
    usual_places = ["C:/Program Files (x86)/NSIS/makensis.exe"]
    if not (makensis := next(filter(None, map(shutil.which, ["makensis", *usual_places])), None)):
        sys.exit("Install NSIS 3, as with `winget install NSIS.NSIS`.")
    size = sum(path.stat().st_size for path in APP.rglob("*")) // 1024
    values = {
        "VERSION": __version__,
        "APP": APP,
        "KILOBYTES": size,
        "ROOT": ROOT,
        "OUTPUT": INSTALLER,
    }
    defines = [f"-D{name}={value}" for name, value in values.items()]
    options = ["-V2", "-WX", "-INPUTCHARSET", "UTF8"]
    subprocess.run([makensis, *options, *defines, _SOURCES / "installer.nsi"], check=True)


def build() -> None:
    """Does nothing if the installer that is there was made from the same files."""
    sources = [install_on_windows_python(), *windows_python.PINS, Path(__file__)]
    with FileLock(BUILD / "lock"):
        stamp = Stamp(BUILD / ".built", [*sources, *sorted(_SOURCES.glob("*.*"))])
        if not (stamp.is_current() and INSTALLER.exists()):
            INSTALLER.unlink(missing_ok=True)
            freeze()
            pack()
            stamp.renew()


if __name__ == "__main__":
    build()
    print(f"{INSTALLER.relative_to(ROOT)}: {INSTALLER.stat().st_size / 1e6:.0f} MB")
