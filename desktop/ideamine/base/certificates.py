"""The certificate authorities that requests trust."""

import os
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ssl import SSLContext


def trusted(*, by_environment: bool = True) -> "SSLContext":
    """httpx's default for `verify`. Loading it takes longer than many a request, so it is kept."""
    names = ("SSL_CERT_FILE", "SSL_CERT_DIR") if by_environment else ()
    return _loaded(tuple(filter(None, map(os.environ.get, names))))


@cache
def _loaded(chosen: tuple[str, ...]) -> "SSLContext":
    import httpx

    return httpx.create_ssl_context(trust_env=bool(chosen))
