"""The Linux packages that the tray and the tests need. Windows and macOS bring their own."""

import os
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

Purpose = Literal["tray", "tests", "installer"]


@dataclass(frozen=True)
class Manager:
    is_installed: str
    """A command that succeeds, and prints `proof`, for a package that is there."""
    proof: str
    install: tuple[str, ...]
    """Commands to run as root. The packages go at the end of the last."""
    packages: dict[Purpose, str]


_MANAGERS = {
    "apt-get": Manager(
        "dpkg-query --show --showformat=${Status}",
        "ok installed",
        (
            "apt-get update -qq",
            "env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends",
        ),
        {
            "tray": """gcc libc6-dev pkg-config libgirepository1.0-dev libcairo2-dev gir1.2-gtk-3.0
                gir1.2-webkit2-4.1 gir1.2-ayatanaappindicator3-0.1 bubblewrap socat""",
            "tests": """curl git tmux xterm chromium chromium-headless-shell xvfb dbus openbox
                trayer xdotool x11-xkb-utils xkb-data locales nginx-light openssl desktop-file-utils
                fonts-dejavu-core fonts-noto-color-emoji rclone gh""",
            "installer": "wine wine64 nsis xvfb xauth gcc-mingw-w64-x86-64-win32",
        },
    ),
    "dnf": Manager(
        "rpm --query",
        "",
        ("dnf install -y",),
        {
            "tray": """gcc pkgconf-pkg-config python3-devel gobject-introspection-devel
            cairo-gobject-devel gtk3 webkit2gtk4.1 libayatana-appindicator-gtk3 bubblewrap socat"""
        },
    ),
    "pacman": Manager(
        "pacman --query",
        "",
        ("pacman --sync --needed --noconfirm",),
        {
            "tray": """gcc pkgconf gobject-introspection cairo gtk3 webkit2gtk-4.1
            libayatana-appindicator bubblewrap socat"""
        },
    ),
}


def install_missing(purposes: Sequence[Purpose]) -> None:
    name = next(filter(shutil.which, _MANAGERS), None)
    if sys.platform != "linux" or name is None:
        return
    manager = _MANAGERS[name]
    wanted = [name for purpose in purposes for name in manager.packages.get(purpose, "").split()]
    missing = [package for package in wanted if not _is_installed(manager, package)]
    if name == "apt-get":
        missing += _split_off_by_debian(for_tests="tests" in purposes)
    if not missing:
        return
    is_root = os.geteuid() == 0
    commands = [([] if is_root else ["sudo"]) + command.split() for command in manager.install]
    commands[-1] += missing
    by_hand = " ".join(commands[-1])
    print(f"These system packages are needed: {' '.join(missing)}", file=sys.stderr)
    if not (is_root or os.environ.get("CI") or _user_agrees()):
        sys.exit(f"Nothing was installed. To do it yourself: {by_hand}")
    for command in commands:
        status = subprocess.call(command, stdout=subprocess.DEVNULL)
    if status:  # Of the last one: a refresh fails over any broken source, also one we do not need.
        sys.exit(f"Set-up stopped, because this failed: {by_hand}")


def _is_installed(manager: Manager, package: str) -> bool:
    query = [*manager.is_installed.split(), package]
    result = subprocess.run(query, capture_output=True, text=True, check=False)
    return result.returncode == 0 and manager.proof in result.stdout


def _split_off_by_debian(*, for_tests: bool) -> list[str]:
    """Only if they are really absent: Python and Node often come from elsewhere."""
    python = f"python{sys.version_info.major}.{sys.version_info.minor}"
    is_there = {
        f"{python}-venv": bool(find_spec("ensurepip")),
        f"{python}-dev": Path(sysconfig.get_path("include"), "Python.h").exists(),
        "npm": not for_tests or bool(shutil.which("npm")),
    }
    return [package for package, there in is_there.items() if not there]


def _user_agrees() -> bool:
    return sys.stdin.isatty() and input("Install them with sudo? [Y/n] ").lower() in (
        "",
        "y",
        "yes",
    )
