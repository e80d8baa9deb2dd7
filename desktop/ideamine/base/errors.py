"""Failures that a user can act on. Each message names the cause and the remedy."""

import errno


class IdeamineError(Exception):
    """`code` and `http_status` carry the kind of failure across HTTP."""

    code = "failed"
    http_status = 500


class InvalidInput(IdeamineError):
    code = "invalid"
    http_status = 400


class Forbidden(IdeamineError):
    code = "refused"
    http_status = 403


class NotFound(IdeamineError):
    code = "not_found"
    http_status = 404


class Conflict(IdeamineError):
    """The request is sound, but something else has to change first."""

    code = "conflict"
    http_status = 409


class NotRunning(IdeamineError):
    """The request needs the tray app or the server."""

    code = "not_running"
    http_status = 409


class Unreachable(IdeamineError):
    """Another server does not answer, or refuses."""

    code = "upstream"
    http_status = 502


class EmbedderUnavailable(IdeamineError):
    """Search by meaning is not to be had, and why."""

    code = "no_meaning"
    http_status = 409


class StorageFailure(IdeamineError):
    """A database is damaged, newer, locked or unwritable."""

    code = "storage"
    http_status = 503


class DamagedFile(StorageFailure):
    pass


class MissingArchive(StorageFailure):
    """The archive of a home that has been used is gone or empty."""


class BrokenSettings(StorageFailure):
    """The settings cannot be told, and so neither where the archive is nor what is private."""

    @classmethod
    def because(cls, cause: str) -> "BrokenSettings":
        return cls(f"{cause} Until that is mended, ideamine only keeps new ideas for later.")


class KeptForLater(IdeamineError):
    """A capture missed the archive but is safe on disk. It must not be sent again."""

    code = "kept"
    http_status = 503


def error_from(code: str, message: str) -> IdeamineError:
    kinds = {kind.code: kind for kind in IdeamineError.__subclasses__()}
    return kinds.get(code, IdeamineError)(message)


def describe_os_error(error: OSError) -> str:
    cause = error.strerror or str(error)
    return f"{error.filename}: {cause}." if error.filename else f"{cause}."


def error_for(error: OSError) -> IdeamineError:
    """A path that cannot be is the caller's mistake. All else is the disk's."""
    said = describe_os_error(error)
    if isinstance(error, FileNotFoundError):
        return NotFound(f"{said} Check the path.")
    if error.errno in (errno.ENAMETOOLONG, errno.EISDIR, errno.ENOTDIR, errno.EEXIST, errno.EINVAL):
        return InvalidInput(f"{said} Check the path.")
    return StorageFailure(f"{said} Check the path, its permissions and the room on the disk.")
