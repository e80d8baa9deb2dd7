"""Keeps other users' programs and other sites out, and other devices to what a hub offers."""

import ipaddress
import threading
import time

from flask import Flask, Response, abort, g, request
from werkzeug.exceptions import Unauthorized

from ideamine.app.context import App
from ideamine.base.ownership import PROOF_HEADER
from ideamine.base.settings import named
from ideamine.sync.devices import DEVICE_TOKEN_PREFIX
from ideamine.web.logins import Logins

# Endpoints are the names of the functions in `routes.py`. None is a path that has no route.
_PUBLIC_ENDPOINTS = {
    None,
    "static",
    "dashboard",
    "styles",
    "script",
    "capture_box",
    "icon",
    "service_worker",
    "ping",
}
_LOGIN_ENDPOINTS = {"login", "finish_pairing"}
_DEVICE_ENDPOINTS = {
    "run_operation",
    "data",
    "whole_archive",
    "prompt_list",
    "memory",
    "picture",
    "thumbnail",
}
_NODE_CLIENT_PATHS = ("/api/db", "/api/ops", "/api/prompts", "/api/memory/")

# The rate limit of each device, so that one cannot crowd out the others.
_BURST_REQUESTS = 200
_REQUESTS_PER_SECOND = 50
# A request that may be guessing a token or a login code counts as this many.
_COST_OF_A_GUESS = 10
# All who are not known as a device share one limit.
_STRANGERS = ""

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data: blob:; object-src 'none'; base-uri 'none'; "
        "form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    # A browser's cache would hold on to text that has been purged.
    "Cache-Control": "no-store",
}


def guard(flask: Flask, app: App, logins: Logins) -> None:
    """Checks every request before its route runs.

    Leaves in `g.device` the name of the other device that asks, or None for this machine.
    """
    checks = _Guard(app, logins)
    flask.before_request(checks.check_request)
    flask.after_request(checks.add_headers)


class _Guard:
    """The checks of one server, with its rate limits."""

    def __init__(self, app: App, logins: Logins) -> None:
        self._app = app
        self._logins = logins
        self._owner = app.running_host()
        self._limiter = RateLimiter()
        port = self._owner.address.port
        self._own_hosts = {f"127.0.0.1:{port}", f"localhost:{port}"}

    def check_request(self) -> None:
        """Refuses the request unless its sender may use its route."""
        host = request.headers.get("Host", "").lower()
        self._refuse_other_sites(host)

        # From anywhere else, or through a proxy, not even this machine's own tokens count.
        is_direct = request.remote_addr == "127.0.0.1" and "X-Real-IP" not in request.headers
        is_local = is_direct and host in self._own_hosts
        g.device = None
        if request.endpoint in _PUBLIC_ENDPOINTS:
            return
        if request.endpoint in _LOGIN_ENDPOINTS:
            if not is_local:
                self._limit(_STRANGERS, _COST_OF_A_GUESS)
            return
        if is_local and self._logins.is_valid(_bearer_token()):
            return

        g.device = self._identify_device()
        self._limit(g.device)
        if request.endpoint not in _DEVICE_ENDPOINTS:
            abort(403, "A hub offers ideas, prompts and memstate only.")

    def add_headers(self, response: Response) -> Response:
        response.headers.update(_HEADERS)
        # By the proof, a client knows that the answer is not from another program on our port.
        if self._logins.is_owner(_bearer_token()):
            response.headers[PROOF_HEADER] = self._owner.address.proof
        return response

    def _refuse_other_sites(self, host: str) -> None:
        # DNS rebinding: a site that points its own name at 127.0.0.1 still sends that name.
        if not self._is_allowed_host(host):
            abort(403, f"This host name is not allowed. Add it to {named('serve_hosts')}.")
        if request.origin not in (None, f"http://{host}", f"https://{host}"):
            abort(403, "Requests from other sites are not allowed.")
        # A form on another site can post without asking first, but not as JSON.
        if request.method == "POST" and request.mimetype != "application/json":
            abort(403, "Send JSON, with Content-Type: application/json.")

    def _is_allowed_host(self, host: str) -> bool:
        if host in self._own_hosts:
            return True
        allowed = self._app.settings.get("serve_hosts").lower().replace(",", " ").split()
        without_port = host.rpartition(":")[0]
        return host in allowed or without_port in allowed

    def _identify_device(self) -> str:
        """Returns the name of the device that sent the request, or refuses the request."""
        token = _bearer_token()
        if self._owner.is_hub:
            name = self._app.devices.name_of(token, self._app.clock())
            if name:
                return name
            if not token and request.path.startswith(_NODE_CLIENT_PATHS):
                if self._app.settings.is_on("node_clients") and _is_from_private_network():
                    return "a client of the Node plugin"
                remedy = f"On the hub, turn on {named('node_clients')}."
                abort(401, f"The Node plugin sends no token. {remedy}")

        self._limit(_STRANGERS, _COST_OF_A_GUESS)
        if not self._owner.is_hub and token.startswith(DEVICE_TOKEN_PREFIX):
            abort(403, f"This app is not a hub. There, turn on {named('hub')}.")
        problem = "The token is wrong or revoked" if token else "A token is needed"
        raise Unauthorized(
            f"{problem}. `ideamine token new NAME` makes one for another device. A script on this "
            "machine sends that of `ideamine token` as `Authorization: Bearer TOKEN`."
        )

    def _limit(self, name: str, cost: int = 1) -> None:
        if not self._limiter.take(name, cost):
            abort(429, "Too many requests. Wait a few seconds.")


class RateLimiter:
    """A token bucket for each name, which requests take from and time refills."""

    def __init__(self) -> None:
        # What was left in each bucket, and when.
        self._buckets: dict[str, tuple[float, float]] = {}
        self._lock = threading.Lock()

    def take(self, name: str, cost: float = 1) -> bool:
        """Takes `cost` from the bucket if it has that much, and returns whether it had."""
        with self._lock:
            now = time.monotonic()
            level, updated = self._buckets.get(name, (_BURST_REQUESTS, now))
            level = min(_BURST_REQUESTS, level + (now - updated) * _REQUESTS_PER_SECOND)
            is_allowed = level >= cost
            if is_allowed:
                level -= cost
            self._buckets[name] = (level, now)
            return is_allowed


def _bearer_token() -> str:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        return ""
    return token.strip()


def _is_from_private_network() -> bool:
    """Checks the peer, and the address that a proxy passes on. Tailscale's count as private."""
    peers = (request.remote_addr or "", request.headers.get("X-Real-IP") or "127.0.0.1")
    try:
        return not any(ipaddress.ip_address(peer).is_global for peer in peers)
    except ValueError:
        return False
