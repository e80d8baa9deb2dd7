"""Fetches a built-in model from Hugging Face, once."""

import io
import logging
import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock

from ideamine.base import resources
from ideamine.base.errors import EmbedderUnavailable
from ideamine.base.files import move_file, write_file
from ideamine.search.catalog import Published

OnProgress = Callable[[float], None]
"""Is told the share that has arrived. It may raise to end the download."""


def folder_of(published: Published, models: Path) -> Path:
    """The copy that came with the app, or else the place for a download."""
    name = published.repository.rpartition("/")[2]
    return resources.MODELS / name if (resources.MODELS / name).is_dir() else models / name


def download(published: Published, folder: Path, on_progress: OnProgress) -> None:
    """The folder appears only once it is whole."""
    # Xet would keep a cache and logs of its own, outside our home.
    os.environ.setdefault("HF_HUB_DISABLE_XET", "1")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from tqdm import tqdm

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    arrived = 0

    class Bar(tqdm):  # type: ignore[type-arg]
        def __init__(self, **options: Any) -> None:
            super().__init__(file=io.StringIO(), disable=True)

        def update(self, n: float | None = 1) -> None:
            nonlocal arrived
            arrived += int(n or 0)
            on_progress(min(1.0, arrived / (published.megabytes * 1e6)))

    draft = folder.with_name(f"{folder.name}.partial")
    folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(folder.with_name(f"{folder.name}.lock")):
        if folder.is_dir():
            return
        try:
            for file in ("tokenizer.json", published.weights):
                name, revision = published.repository, published.revision
                if isinstance(cached := try_to_load_from_cache(name, file, revision=revision), str):
                    write_file(draft / file, Path(cached).read_bytes())  # Another program's copy.
                else:
                    hf_hub_download(
                        name, file, revision=revision, local_dir=draft, token=False, tqdm_class=Bar
                    )
        except EmbedderUnavailable:
            raise
        except Exception as error:  # It passes on those of three libraries.
            raise EmbedderUnavailable(
                f"The model {published.repository} could not be downloaded "
                f"({type(error).__name__}). Check the connection, then run `ideamine embed`."
            ) from None
        with suppress(OSError):
            shutil.rmtree(draft / ".cache")
        move_file(draft, folder)
