"""The accounts that benchmarks run in, and how a figure is held against its target."""

import subprocess
import tempfile
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from statistics import median, quantiles

from tests.support.archives import write_ideas_json
from tests.support.release import released
from tests.support.sandbox import IDEAMINE, Sandbox

ACCOUNTS = ExitStack()


@contextmanager
def account():
    with tempfile.TemporaryDirectory() as folder, closing(Sandbox(folder)) as sandbox:
        sandbox.add_model()
        yield sandbox


@cache
def archive_of(how_many):
    """A connected account whose archive, index, vectors, copy and backup are all current."""
    return _with_ideas(ACCOUNTS.enter_context(account()), how_many)


@cache
def released_archive_of(how_many):
    """The same, in an account that runs release 1.0.0."""
    return _with_ideas(released_account(), how_many)


def released_account():
    return ACCOUNTS.enter_context(released(ACCOUNTS.enter_context(account())))


def _with_ideas(sandbox, how_many):
    write_ideas_json(sandbox.home / "ideas.json", how_many)
    sandbox.run("install")
    embed(sandbox)
    return sandbox


def embed(sandbox):
    assert sandbox.start([IDEAMINE, "embed"], stdout=subprocess.DEVNULL).wait() == 0


@contextmanager
def serving(sandbox):
    """Once its model and vectors are loaded."""
    server = sandbox.await_owner(sandbox.start([IDEAMINE, "serve"], stdout=subprocess.DEVNULL))
    server.call("find", query="anything")
    assert not any(map(server.call("embeddings").get, ("problem", "waiting")))
    yield server
    sandbox.run("quit")


def spread(times):
    return f"median {median(times):.1f} ms, p95 {quantiles(times, n=20)[-1]:.1f} ms"


def ratio(name, times, baseline, target):
    figure = median(times) / median(baseline)
    detail = f"{spread(times)}; against {spread(baseline)}"
    return report(name, f"{figure:.2f} ×", f"{target} ×", figure <= target, detail)


def duration(name, times, target, pick=median):
    figure = pick(times)
    return report(name, f"{figure:.0f} ms", f"{target} ms", figure < target, spread(times))


def report(name, figure, target, is_met, detail):
    print(
        f"{name:<46}{figure:>8}  {'met' if is_met else 'MISSED'} ({target})  [{detail}]", flush=True
    )
    return is_met


def at_most(name, figure, target, unit):
    return report(name, f"{figure:.0f} {unit}", f"{target} {unit}", figure <= target, "one run")


def p95(times):
    return quantiles(times, n=20)[-1]


def at_least(name, figure, target, detail):
    return report(name, f"{figure:.3f}", f"{target:g}", figure >= target, detail)
