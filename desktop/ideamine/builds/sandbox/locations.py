"""Where systems, version managers and package managers keep their files."""

import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

if sys.platform == "darwin":
    _SYSTEM = """/Applications /Library /System /bin /dev /nix /opt /sbin /usr
        /private/etc /private/var/db /private/var/select"""
elif sys.platform == "win32":
    _SYSTEM = ""
else:
    _SYSTEM = "/bin /dev /etc /gnu /lib /lib32 /lib64 /libx32 /nix /opt /proc /sbin /snap /sys /usr"
SYSTEM_FOLDERS = tuple(map(Path, _SYSTEM.split()))
"""What every build may read. Users keep files in all other folders, such as /mnt, /srv and /tmp."""

# Data, not programs, although they lie in the system's folders.
_SYSTEM_DATA = """/Library/Keychains /System/Volumes/Data /nix/var/nix/daemon-socket
    /opt/homebrew/var /usr/local/var /home/linuxbrew/.linuxbrew/var""".split()
# Closed even if PATH leads there, or if a folder around them is granted.
_CREDENTIALS = """.aws .azure .cargo/credentials .cargo/credentials.toml .claude .claude.json .codex
    .config/gcloud .config/gh .docker .git-credentials .gnupg .gradle/gradle.properties .kube
    .local/share/keyrings .m2/settings.xml .netrc .npmrc .password-store .pypirc .ssh
    Library/Keychains""".split()

# A tool's folder: the variable that moves it, its usual places, and the parts of it that are open.
# No parts means all of it. Places are in the home, or in {data}, {cache} or {config}.
_TOOLS = (
    ("NVM_DIR", ".nvm {config}/nvm", "versions alias nvm.sh nvm-exec"),
    ("FNM_DIR", "{data}/fnm .fnm", "fnm node-versions aliases"),
    ("VOLTA_HOME", ".volta", "bin tools layout.v*"),
    ("NODENV_ROOT", ".nodenv", "bin libexec plugins shims version versions"),
    ("PNPM_HOME", "{data}/pnpm Library/pnpm", "pnpm pnpx bin global nodejs .tools"),
    ("YARN_GLOBAL_FOLDER", ".yarn/berry {data}/yarn/berry", "cache"),
    ("BUN_INSTALL", ".bun", "bin install/global"),
    ("PYENV_ROOT", ".pyenv", "bin libexec plugins pyenv.d shims version versions"),
    ("PYTHONUSERBASE", ".local", "lib/python3*"),
    ("UV_PYTHON_INSTALL_DIR", "{data}/uv/python", ""),
    ("CONDA_ROOT", "miniconda3 anaconda3 miniforge3 mambaforge .conda", "envs"),
    ("MAMBA_ROOT_PREFIX", "micromamba {data}/mamba", "envs"),
    ("RUSTUP_HOME", ".rustup", "downloads settings.toml tmp toolchains update-hashes"),
    ("CARGO_HOME", ".cargo", "bin env git registry config config.toml"),
    ("GOPATH", "go", "pkg/mod"),
    ("GOMODCACHE", "", ""),
    ("MISE_DATA_DIR", "{data}/mise", "installs plugins shims"),
    ("MISE_CONFIG_DIR", "{config}/mise", "config.toml"),
    ("ASDF_DATA_DIR", ".asdf", "asdf.sh bin installs lib libexec plugins shims version.txt"),
    ("SDKMAN_DIR", ".sdkman", "candidates"),
    ("RBENV_ROOT", ".rbenv", "bin libexec plugins rbenv.d shims version versions"),
    ("GEM_HOME", ".gem {data}/gem", "ruby bin extensions gems specifications"),
    ("NUGET_PACKAGES", ".nuget/packages", ""),
    ("DOTNET_ROOT", ".dotnet", "dotnet host packs sdk sdk-manifests shared templates tools"),
    ("HOMEBREW_PREFIX", "/home/linuxbrew/.linuxbrew .linuxbrew", "Cellar bin etc lib opt share"),
    ("", ".", ".m2/repository .m2/wrapper .tool-versions .rvm/gems .rvm/rubies"),
    ("", "Library/Python", ""),
)
# Programs that an install downloads into the user's cache. A build has a cache of its own, so it
# is told where they are.
_DOWNLOADS = {
    "PLAYWRIGHT_BROWSERS_PATH": "{cache}/ms-playwright",
    "PUPPETEER_CACHE_DIR": ".cache/puppeteer",
    "CYPRESS_CACHE_FOLDER": "{cache}/Cypress",
    "COREPACK_HOME": "{cache}/node/corepack .cache/node/corepack",
}
TOOL_VARIABLES = frozenset(variable for variable, _, _ in _TOOLS if variable) | set(_DOWNLOADS)
"""The variables that say where a tool is."""

# What a shell's start-up files add to PATH. An app that is started at login has none of them.
_USUAL_PROGRAMS = """.local/bin .cargo/bin .volta/bin .bun/bin {data}/mise/shims .asdf/shims
    .pyenv/shims .rbenv/shims {data}/fnm/aliases/default/bin go/bin /usr/local/go/bin
    /opt/homebrew/bin /home/linuxbrew/.linuxbrew/bin""".split()


def tool_paths() -> Iterator[Path]:
    """Yields the files and folders of the known tools that this user has."""
    for variable, places, parts in _TOOLS:
        for folder in _folders(variable, places):
            if not parts:
                yield folder
            for part in parts.split():
                yield from folder.glob(part)
    yield from downloads().values()


def downloads() -> dict[str, Path]:
    """Returns the folders of downloaded programs, by the variable that names each."""
    return {
        variable: folder
        for variable, places in _DOWNLOADS.items()
        for folder in _folders(variable, places)[:1]
    }


def closed_paths() -> list[Path]:
    """Returns the usual places of credentials, and of data among the system's programs."""
    return [Path.home() / place for place in _CREDENTIALS + _SYSTEM_DATA]


def search_path(path: Sequence[str], checkout: Path) -> list[Path]:
    """Returns PATH, then the usual folders of programs that it lacks.

    Left out are relative entries and those in the checkout, such as an activated `.venv`.
    """
    usual = [folder for place in _USUAL_PROGRAMS for folder in _expand(place)]
    usual += _newest_of_nvm()
    folders = [*map(Path, path), *filter(os.path.isdir, usual)]
    return [
        folder
        for folder in dict.fromkeys(folders)
        if folder.is_absolute() and not real(folder).is_relative_to(checkout)
    ]


def real(path: Path | str) -> Path:
    """Returns a path without symlinks. Unlike `Path.resolve`, it accepts a loop."""
    return Path(os.path.realpath(path))


def _newest_of_nvm() -> list[Path]:
    folders = Path.home().glob(".nvm/versions/node/v*/bin")
    # Of two major versions, the one with more digits is the newer: v9 comes before v10.
    return sorted(folders, key=lambda path: (path.parent.name.find("."), path))[-1:]


def _folders(variable: str, places: str) -> list[Path]:
    if os.path.isabs(os.environ.get(variable, "")):
        folders = [Path(os.environ[variable].split(os.pathsep)[0])]
    else:
        folders = [folder for place in places.split() for folder in _expand(place)]
    return [folder for folder in folders if os.path.isdir(folder)]


def _expand(place: str) -> list[Path]:
    """Returns what a place may stand for. On macOS, some tools follow XDG and some do not."""
    bases = {
        "{data}": [os.environ.get("XDG_DATA_HOME", ".local/share"), "Library/Application Support"],
        "{cache}": [os.environ.get("XDG_CACHE_HOME", ".cache"), "Library/Caches"],
        "{config}": [os.environ.get("XDG_CONFIG_HOME", ".config")],
    }
    first, _, rest = place.partition("/")
    if first in bases:
        return [Path.home() / base / rest for base in bases[first]]
    return [Path.home() / place]
