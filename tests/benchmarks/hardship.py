"""The long runs of what the everyday tests try only briefly."""

import os
import time
import traceback
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, contextmanager
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

from tests.benchmarks.harness import account, report
from tests.hardship import api_fuzz, kills, parser_fuzz
from tests.hardship.power import mains
from tests.support.forking import ForkServer
from tests.support.internet import Internet
from tests.support.machine import Machine
from tests.support.mock_model import MockModel
from tests.support.sandbox import COMMON_ENVIRONMENT

# The slowest first, so that the cores end together.
_KILLS = {
    "build": 80,
    "merge": 120,
    "sync": 100,
    "reorganize": 80,
    "backup": 80,
    "chat_import": 160,
    "backlog_import": 160,
    "migration": 100,
    "pictures": 200,
    "capture": 200,
    "served": 120,
    "hook": 200,
    "notes": 140,
    "memories": 140,
    "settings": 60,
    "tokens": 60,
}


@contextmanager
def own_account():
    """Also for the code that runs in this process."""
    with account() as sandbox, mock.patch.dict(os.environ, sandbox.env, clear=True):
        yield sandbox


def measure_kills():
    yield _interrupt("kills", _kill, _KILLS, 2_000)


def measure_power():
    yield _interrupt("power cuts", _cut, {kind: n // 2 for kind, n in _KILLS.items()}, 1_000)


def _interrupt(name, how, times, target):
    """One kind on each core. A kind ends at its first loss."""
    assert times.keys() == kills.KINDS.keys()
    start, survived = time.monotonic(), 0
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        runs = {kind: pool.submit(how, kind, n) for kind, n in times.items()}
        for kind, run in runs.items():
            if error := run.exception():
                print(f"  {kind} FAILED", *traceback.format_exception(error), sep="\n", flush=True)
                continue
            print(f"  {kind:<16}{times[kind]:>4} {name}, {run.result()}", flush=True)
            survived += times[kind]
    minutes = f"{(time.monotonic() - start) / 60:.0f} minutes"
    title = f"{name.capitalize()} that lost nothing"
    return report(title, f"{survived:,}", f"{target:,}", survived >= target, minutes)


def _kill(kind, times):
    with TemporaryDirectory() as folder, closing(ForkServer(COMMON_ENVIRONMENT)) as forks:
        return f"in {kills.kill_repeatedly(Path(folder), forks, kills.KINDS[kind], times)} rounds"


def _cut(kind, times):
    with TemporaryDirectory() as folder, mains() as power:
        early = kills.cut_repeatedly(Path(folder), power, kills.KINDS[kind], times)
    return f"{early} of them before the command's end"


def measure_fuzz():
    with own_account() as sandbox, closing(MockModel()) as model, closing(Internet()) as internet:
        internet.stand_in(sandbox)
        yield _faults("HTTP API, 100 rounds", api_fuzz.fuzz(sandbox, model, internet, 100, seed=1))
    texts = [fault for name in parser_fuzz.OF_TEXT for fault in parser_fuzz.fuzz_text(name, 20_000)]
    yield _faults("Parsers, 20,000 texts each", texts)
    files = []
    for name in parser_fuzz.OF_FILES:
        with own_account() as sandbox, closing(Machine(sandbox.home, sandbox.project)) as machine:
            files += parser_fuzz.fuzz_files(sandbox, machine, name, 300)
    yield _faults("Readers, 300 harmed files each", files)


def _faults(name, found):
    return report(name, f"{len(found)} faults", "0", not found, "\n".join(found[:20]))
