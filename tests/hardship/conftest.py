"""Ways to run a command that may not write to its home."""

import pytest

from tests.support.sandbox import IDEAMINE, tool

_MOUNT = 'mount --bind -o ro "$IDEAMINE_HOME" "$IDEAMINE_HOME" && exec "$@"'


@pytest.fixture
def by_permissions(sandbox):
    def run(*words, **options):
        sandbox.execute(["chmod", "-R", "a-w", sandbox.home])
        # In a user namespace of its own, permissions also hold for root.
        return sandbox.execute([tool("unshare"), "-U", IDEAMINE, *words], **options)

    yield run
    sandbox.execute(["chmod", "-R", "u+w", sandbox.home])


@pytest.fixture
def by_mount(sandbox):
    mounting = [tool("unshare"), "-rm", "sh", "-c", _MOUNT, "sh"]
    return lambda *words, **options: sandbox.execute([*mounting, IDEAMINE, *words], **options)
