"""Fetches a built-in model from Hugging Face, once."""

import io
import logging
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from filelock import FileLock

from ideamine.base import resources
from ideamine.base.disk import flush_tree
from ideamine.base.errors import EmbedderUnavailable
from ideamine.base.files import delete_if_possible, move_file, write_file
from ideamine.search.catalog import PublishedModel

OnProgress = Callable[[float], None]
"""Is called with the share that has arrived. It may raise to end the download."""


def model_folder(published: PublishedModel, models: Path) -> Path:
    """Returns the copy that came with the app, or else the place for a download."""
    name = published.repository.rpartition("/")[2]
    bundled = resources.MODELS / name
    if bundled.is_dir():
        return bundled
    return models / name


def download(published: PublishedModel, folder: Path, on_progress: OnProgress) -> None:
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

    partial = folder.with_name(f"{folder.name}.partial")
    folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(folder.with_name(f"{folder.name}.lock")):
        if folder.is_dir():  # Another process has fetched it while this one waited for the lock.
            return
        name = published.repository
        revision = published.revision
        try:
            for file in ("tokenizer.json", published.weights):
                cached = try_to_load_from_cache(name, file, revision=revision)
                if isinstance(cached, str):  # Another program has downloaded it.
                    write_file(partial / file, Path(cached).read_bytes())
                else:
                    hf_hub_download(
                        name,
                        file,
                        revision=revision,
                        local_dir=partial,
                        token=False,
                        tqdm_class=ProgressBar,
                    )
        except EmbedderUnavailable:  # From `on_progress`, which ends the download.
            raise
        except ProxyFailure as error:
            raise EmbedderUnavailable(
                f"The model {name} could not be downloaded. {error}"
            ) from None
        except Exception as error:  # It passes on those of three libraries.
            raise EmbedderUnavailable(
                f"The model {published.repository} could not be downloaded "
                f"({type(error).__name__}). Check the connection, and try again (`ideamine embed`)."
            ) from None
        delete_if_possible(partial / ".cache")
        flush_tree(partial)
        move_file(partial, folder)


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
