"""Puts the published files into a folder, or onto a server."""

import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from pathlib import Path

from ideamine.base import addresses
from ideamine.base.errors import Conflict, describe_os_error
from ideamine.base.files import write_file
from ideamine.publishing.page import MARK

_UPLOAD_SECONDS = 60
# A server that is there at all accepts a connection in far less.
_CONNECT_SECONDS = 10
# How often an upload asks whether it is still wanted.
_CHECK_SECONDS = 0.25
_CONTENT_TYPES = {"data.json": "application/json", "index.html": "text/html; charset=utf-8"}
# Our page has its mark near the top. Further down, another page may only be quoting it.
_MARK_WITHIN_BYTES = 500


def check_folder(folder: Path) -> None:
    """Raises Conflict if publishing to the folder would overwrite a file that is not ours."""
    page = folder / "index.html"
    if page.is_file():
        with page.open("rb") as file:
            if MARK.encode() in file.read(_MARK_WITHIN_BYTES):
                return
    for name in _CONTENT_TYPES:
        if (folder / name).exists():
            raise Conflict(f"{folder / name} is not ours. Name another folder.")


def write_to_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    """Writes the files into the folder, which is made if need be. Raises Conflict on failure."""
    try:
        check_folder(folder)
        folder.mkdir(parents=True, exist_ok=True)
        for name in sorted(files, reverse=True):  # The page first, as it marks both as ours.
            (folder / name).touch()  # With the usual permissions, so that a web server can read it.
            write_file(folder / name, files[name])
    except OSError as error:
        raise Conflict(f"{describe_os_error(error)} Check the folder.") from None


def upload(url: str, files: Mapping[str, bytes], is_wanted: Callable[[], bool]) -> None:
    """Uploads the files to the address of a folder, or of its page. Raises Conflict on failure.

    It gives up as soon as it is no longer wanted, so that a server which hangs does not hold up
    the corrected address.
    """
    base = url.removesuffix("index.html").rstrip("/")
    for name, content in files.items():
        outcome = _start_put(base, name, content)
        while not wait([outcome], _CHECK_SECONDS).done:
            if not is_wanted():
                raise Conflict("The address was changed during the upload.")
        outcome.result()


def _start_put(base: str, name: str, content: bytes) -> Future[None]:
    """Starts one upload on a thread that, unlike a pool's, does not keep the app from quitting."""
    outcome = Future[None]()

    def run() -> None:
        try:
            _put(base, name, content)
        except Exception as error:
            outcome.set_exception(error)
        else:
            outcome.set_result(None)

    threading.Thread(target=run, name="upload", daemon=True).start()
    return outcome


def _put(base: str, name: str, content: bytes) -> None:
    import httpx  # Slow to load, and every command asks whether publishing is due.

    from ideamine.base import http_clients

    # The address may have a password in it. So may httpx's message, which is left out.
    shown_url = addresses.redact_url(f"{base}/{name}")
    try:
        with http_clients.client() as client:
            reply = client.put(
                f"{base}/{name}",
                content=content,
                headers={"Content-Type": _CONTENT_TYPES[name]},
                timeout=httpx.Timeout(_UPLOAD_SECONDS, connect=_CONNECT_SECONDS),
            )
    except http_clients.ProxyFailure as error:
        raise Conflict(f"{shown_url} cannot be reached. {error}") from None
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            raise Conflict(f"{shown_url} has a certificate that is not trusted.") from None
        raise Conflict(f"{shown_url} cannot be reached. Check the address.") from None
    if reply.is_success:
        return
    remedies = {
        401: "Put user:password@ in the address.",
        403: "The server does not let you write there.",
        404: "Check the folder in the address.",
        405: "The server has to allow PUT there.",
        409: "Make that folder on the server first.",
        413: f"The server has to take {len(content) / 1e6:.1f} MB.",
        501: "The server has to allow PUT there.",
    }
    if reply.url.userinfo:
        remedies[401] = "The user or the password in the address is wrong."
    remedy = remedies.get(reply.status_code, "")
    if reply.is_redirect:
        remedy = "It has moved, perhaps to https://. Give its new address."
    raise Conflict(f"{shown_url} answered HTTP {reply.status_code}. {remedy}".strip())
