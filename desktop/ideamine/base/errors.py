"""Failures that a user can act on. Each message names the cause and the remedy."""

import errno

# These mean that the path itself is impossible, and not that the disk has a problem.
_BAD_PATH_ERRNOS = (errno.ENAMETOOLONG, errno.EISDIR, errno.ENOTDIR, errno.EEXIST, errno.EINVAL)


class IdeamineError(Exception):
    """The base of all expected failures. `code` and `http_status` carry the kind across HTTP."""

    code = "failed"
    http_status = 500

    def __init__(self, message: str = "", *, field: str | None = None, on_page: str = "") -> None:
        """`field` is the argument that is at fault, beside which a page shows the message.

        `on_page` is what a page is told instead, if the message has a command or an id.
        """
        super().__init__(message)
        self.field = field
        self.on_page = on_page


class InvalidInput(IdeamineError):
    """An argument or a file is not acceptable."""

    code = "invalid"
    http_status = 400


class Forbidden(IdeamineError):
    """The caller may not do this."""

    code = "refused"
    http_status = 403


class NotFound(IdeamineError):
    """What the request names does not exist."""

    code = "not_found"
    http_status = 404


class Conflict(IdeamineError):
    """The request is valid, but something else has to change first."""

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
    """Semantic search is unavailable. The message says why."""

    code = "no_meaning"
    http_status = 409


class StorageFailure(IdeamineError):
    """A database is damaged, newer, locked or unwritable."""

    code = "storage"
    http_status = 503


class DamagedFile(StorageFailure):
    """SQLite reports that the file is corrupt, or is no database."""


class MissingArchive(StorageFailure):
    """The archive of a home that has been used is gone or empty."""


class BrokenSettings(StorageFailure):
    """The settings are invalid, so it is unknown where the archive is and what is private."""

    @classmethod
    def because(cls, cause: str) -> "BrokenSettings":
        """Builds the error from its cause, and adds what still works meanwhile."""
        return cls(f"{cause} Until that is fixed, ideamine only keeps new ideas for later.")


class KeptForLater(IdeamineError):
    """A capture missed the archive but is safe on disk. It must not be sent again."""

    code = "kept"
    http_status = 503


def error_from_code(code: str, message: str, field: str | None) -> IdeamineError:
    """Rebuilds an error from the parts of an HTTP reply."""
    kinds = {kind.code: kind for kind in IdeamineError.__subclasses__()}
    return kinds.get(code, IdeamineError)(message, field=field)


def words_for_a_page(error: BaseException) -> str:
    """Returns an error's message as a page shows it."""
    if isinstance(error, IdeamineError) and error.on_page:
        return error.on_page
    return str(error)


def describe_os_error(error: OSError) -> str:
    """Returns the path and the cause as a sentence, without the error number."""
    cause = error.strerror or str(error)
    if error.filename:
        return f"{error.filename}: {cause}."
    return f"{cause}."


def error_from_os_error(error: OSError) -> IdeamineError:
    """Converts an OSError: a bad path is the caller's mistake, all else a storage failure."""
    message = describe_os_error(error)
    if isinstance(error, FileNotFoundError):
        return NotFound(f"{message} Check the path.")
    if error.errno in _BAD_PATH_ERRNOS:
        return InvalidInput(f"{message} Check the path.")
    return StorageFailure(f"{message} Check the path, its permissions and the room on the disk.")
