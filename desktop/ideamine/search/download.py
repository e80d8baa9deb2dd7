"""Fetches a built-in model from Hugging Face, once."""

import hashlib
import io
import logging
import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock

from ideamine.base import resources
from ideamine.base.disk import flush_tree
from ideamine.base.errors import Conflict, EmbedderUnavailable
from ideamine.base.files import delete_file, delete_if_possible, move_file, read_text, write_file
from ideamine.base.home import Home
from ideamine.search.catalog import PublishedModel

OnProgress = Callable[[float], None]
"""Is called with the share that has arrived. It may raise Conflict to end the download."""
Convert = Callable[[Path], None]
"""Is called with the folder of the downloaded files, to make them ready for use."""

# After a failed download, no process tries again for this long unless the user asks.
_BACKOFF_SECONDS = 600


class ModelFiles:
    """A built-in model on this machine, and why it is not there if it is not."""

    def __init__(self, published: PublishedModel, home: Home) -> None:
        self._published = published
        self._home = home
        name = published.repository.rpartition("/")[2]
        bundled = resources.MODELS / name
        self.folder = bundled if bundled.is_dir() else home.state / "models" / name
        """The copy that came with the app, or else the place for a download."""
        # In a file, so that short-lived commands know of each other's failures.
        self._failure_file = self.folder.with_name(f"{name}-failed.txt")

    def fetch(
        self, on_progress: OnProgress, *, insist: bool, convert: Convert | None = None
    ) -> None:
        """Downloads the model if it is missing. After a recent failure, only if we `insist`.

        A failure is not raised: `problem` reports it.
        """
        if self.folder.is_dir():
            return
        if not insist and (self._recent_failure() or self._home.is_read_only()):
            return
        try:
            download(self._published, self.folder, on_progress, convert)
            delete_if_possible(self._failure_file)
        except EmbedderUnavailable as failure:
            with suppress(OSError):  # The disk may be full.
                write_file(self._failure_file, str(failure), durable=False)

    def forget_failure(self) -> None:
        """Ends the wait after a failed download."""
        delete_file(self._failure_file)

    def problem(self) -> str | None:
        """Returns why the model is missing, or None if it is there."""
        if self.folder.is_dir():
            return None
        remedy = f"`{self._published.command}` fetches its {self._published.megabytes} MB."
        return self._recent_failure() or f"The model is not here yet. {remedy}"

    def _recent_failure(self) -> str | None:
        with suppress(OSError):
            # Absolute, since the clock may have been set back.
            if abs(time.time() - self._failure_file.stat().st_mtime) < _BACKOFF_SECONDS:
                return read_text(self._failure_file)
        return None


def download(
    published: PublishedModel, folder: Path, on_progress: OnProgress, convert: Convert | None = None
) -> None:
    """Downloads a model into a folder, which appears only once it is whole."""
    # Xet would keep a cache and logs of its own, outside our home.
    os.environ.setdefault("HF_HUB_DISABLE_XET", "1")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    # Slow to load, and it reads those variables as it loads.
    from huggingface_hub import hf_hub_download, set_client_factory, try_to_load_from_cache
    from tqdm import tqdm

    from ideamine.base.http_clients import ProxyFailure

    set_client_factory(_new_client)
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    arrived = 0

    class ProgressBar(tqdm):  # type: ignore[type-arg]
        """Draws nothing. The library reports its progress only to a class like this."""

        def __init__(self, **options: Any) -> None:
            super().__init__(file=io.StringIO(), disable=True)

        def update(self, n: float | None = 1) -> None:
            nonlocal arrived
            arrived += int(n or 0)
            on_progress(min(1.0, arrived / (published.megabytes * 1e6)))

    name, revision = published.repository, published.revision
    partial = folder.with_name(f"{folder.name}.partial")

    def fetch(file: str) -> None:
        cached = try_to_load_from_cache(name, file, revision=revision)
        if isinstance(cached, str):  # Another program has downloaded it.
            write_file(partial / file, Path(cached).read_bytes())
            return
        delete_file(partial / file)
        hf_hub_download(
            name, file, revision=revision, local_dir=partial, token=False, tqdm_class=ProgressBar
        )

    folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(folder.with_name(f"{folder.name}.lock")):
        if folder.is_dir():  # Another process has fetched it while this one waited for the lock.
            return
        weights = partial / published.weights
        if not _has_checksum(weights, published.sha256):  # A power cut may have damaged it.
            delete_if_possible(partial)
        try:
            fetch("tokenizer.json")
            if not weights.exists():
                fetch(published.weights)
            if published.sha256 and not _has_checksum(weights, published.sha256):
                raise EmbedderUnavailable(
                    f"The model {name} arrived damaged. Try again (`{published.command}`)."
                )
            if convert:
                convert(partial)
        except (Conflict, EmbedderUnavailable):
            raise
        except ProxyFailure as error:
            raise EmbedderUnavailable(
                f"The model {name} could not be downloaded. {error}"
            ) from None
        except Exception as error:  # It passes on those of four libraries.
            raise EmbedderUnavailable(
                f"The model {name} could not be downloaded ({type(error).__name__}). Check the "
                f"connection and the room on the disk, and try again (`{published.command}`)."
            ) from None
        delete_if_possible(partial / ".cache")
        flush_tree(partial)
        move_file(partial, folder)


def _has_checksum(file: Path, sha256: str | None) -> bool:
    if not file.is_file():
        return False
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest() == sha256


def _new_client() -> Any:
    """Returns a client like the library's own, but which treats proxies as all of ours do."""
    from huggingface_hub import errors, is_offline_mode
    from huggingface_hub.utils import httpx as fork  # type: ignore[attr-defined]

    from ideamine.base import http_clients

    def refuse_if_offline(request: object) -> None:
        if is_offline_mode():
            raise errors.OfflineModeIsEnabled("HF_HUB_OFFLINE is set.")

    hooks = {"request": [refuse_if_offline]}
    return http_clients.client_of(fork, event_hooks=hooks, follow_redirects=True, timeout=None)
