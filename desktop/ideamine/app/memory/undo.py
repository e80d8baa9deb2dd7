"""The operation behind the Undo button of the memory's pages."""

from ideamine.app.context import App
from ideamine.app.operation import Reply, operation
from ideamine.base.caller import Caller


@operation(internal=True)
def undo_in_memory(app: App, caller: Caller, *, action: str) -> Reply:
    """Take back the change to a memory, an entry, a fact, a reminder or a collection.

    `action` is the change id of the request that made it.
    """
    app.memory_undo.undo(action)
    return Reply(message="Undone.")
