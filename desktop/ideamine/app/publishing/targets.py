"""Delivers the published files to a folder, or to a web server by HTTP PUT."""

from pathlib import Path

from ideamine.base import addresses, certificates
from ideamine.base.errors import Conflict, describe_os_error
from ideamine.base.files import write_file
from ideamine.publishing.page import MARK

_UPLOAD_SECONDS = 60
_CONTENT_TYPES = {"data.json": "application/json", "index.html": "text/html; charset=utf-8"}
# Our page has its mark near the top. Further down, another page may only be quoting it.
_MARK_WITHIN_BYTES = 500


def check_folder(folder: Path) -> None:
    """Raises Conflict if publishing to the folder would overwrite a file that is not ours."""
    page = folder / "index.html"
    if page.is_file() and MARK.encode() in page.read_bytes()[:_MARK_WITHIN_BYTES]:
        return
    for name in _CONTENT_TYPES:
        if (folder / name).exists():
            raise Conflict(f"{folder / name} is not ours. Name another folder.")


def write_to_folder(folder: Path, files: dict[str, bytes]) -> None:
    """Writes the files into the folder, which is made if need be. Raises Conflict on failure."""
    try:
        check_folder(folder)
        folder.mkdir(parents=True, exist_ok=True)
        for name in sorted(files, reverse=True):  # The page first, as it marks both as ours.
            (folder / name).touch()  # With the usual permissions, so that a web server can read it.
            write_file(folder / name, files[name], durable=False)
    except OSError as error:
        raise Conflict(f"{describe_os_error(error)} Check the folder.") from None


def upload(url: str, files: dict[str, bytes]) -> None:
    """Uploads the files to the address of a folder, or of its page. Raises Conflict on failure."""
    import httpx

    base = url.removesuffix("index.html").rstrip("/")
    for name, content in files.items():
        # The address may have a password in it. So may httpx's message, which is left out.
        shown_url = addresses.redact_url(f"{base}/{name}")
        try:
            reply = httpx.put(
                f"{base}/{name}",
                content=content,
                headers={"Content-Type": _CONTENT_TYPES[name]},
                timeout=_UPLOAD_SECONDS,
                verify=certificates.ssl_context(),
            )
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise Conflict(f"{shown_url} cannot be reached ({type(error).__name__}).") from None
        if not reply.is_success:
            remedies = {
                401: "Put user:password@ in the address.",
                405: "The server has to allow PUT there.",
                413: f"The server has to take {len(content) / 1e6:.1f} MB.",
            }
            remedy = remedies.get(reply.status_code, "")
            raise Conflict(f"{shown_url} answered HTTP {reply.status_code}. {remedy}".strip())
