import gc
import os
import signal
import time
from contextlib import closing
from unittest import mock

import pytest

from tests.support import forking
from tests.support.claude import Claude
from tests.support.embedding_server import EmbeddingServer
from tests.support.internet import Internet
from tests.support.machine import Machine
from tests.support.mock_model import MockModel
from tests.support.sandbox import COMMON_ENVIRONMENT, IS_WINDOWS, Sandbox

# A shell starts a background job with Ctrl+C ignored, which the tested programs would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)
# By default a worker spends a quarter of its start on searching fresh imports for garbage.
gc.set_threshold(50_000)


@pytest.fixture(scope="session")
def forks():
    with closing(forking.ForkServer(COMMON_ENVIRONMENT)) as forks:
        yield forks


@pytest.fixture(autouse=True)
def sandbox(request, tmp_path, forks):
    """Every test runs in a throwaway account, also the code that it calls in this process."""
    may_fork = forking.IS_POSSIBLE and not request.node.get_closest_marker("real_starts")
    sandbox = Sandbox(tmp_path, forks if may_fork else None)
    with mock.patch.dict(os.environ, sandbox.env, clear=True):
        if not IS_WINDOWS:
            time.tzset()
        yield sandbox
    sandbox.close()


@pytest.fixture
def server(sandbox):
    return sandbox.serve()


@pytest.fixture
def model():
    with closing(MockModel()) as model:
        yield model


@pytest.fixture
def embedding_server():
    with closing(EmbeddingServer()) as server:
        yield server


@pytest.fixture
def internet(sandbox):
    with closing(Internet()) as internet:
        internet.stand_in(sandbox)
        yield internet


@pytest.fixture
def github(sandbox):
    from tests.support.github import serving  # It needs Unix sockets, which Windows lacks.

    with serving(sandbox) as server:
        yield server


@pytest.fixture
def claude(sandbox, model):
    return Claude(sandbox, model)


@pytest.fixture
def machine(sandbox):
    """The sandbox's archive, used in this process."""
    with closing(Machine(sandbox.home, sandbox.project)) as machine:
        yield machine
