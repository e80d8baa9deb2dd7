"""Downloads the default embedding model and the reranker, for the tests and the installer."""

import sys
from pathlib import Path
from shutil import copytree

from ideamine.search import reranker
from ideamine.search.catalog import DEFAULT, RERANKER
from ideamine.search.download import download

if __name__ == "__main__":
    models = Path(sys.argv[1])
    assert DEFAULT.published
    download(DEFAULT.published, models / DEFAULT.name, lambda share: None)
    name = RERANKER.repository.rpartition("/")[2]
    # The tests serve the published files from a stand-in for the hub, so those are kept too.
    download(RERANKER, published := models / "published" / name, lambda share: None)
    if not (models / name).is_dir():
        reranker.convert(copytree(published, unfinished := models / "new", dirs_exist_ok=True))
        unfinished.rename(models / name)
