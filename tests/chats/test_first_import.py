"""After a large import the words are found at once, and the vectors follow in the background."""

import time
from contextlib import closing

import pytest

from ideamine.app import indexing
from tests.support.sandbox import wait_until
from tests.support.stalling import StallingModel

PROGRESS = "Indexing by meaning: "
# The process that embeds has a low priority, so on a busy machine it takes its time.
PATIENCE_SECONDS = 240


@pytest.fixture
def stalling(sandbox, embedding_server):
    with closing(StallingModel(sandbox, embedding_server)) as model:
        yield model


def embedding_jobs(machine):
    return machine.app.jobs.latest(9, "embedding")


def await_job(machine, is_reached):
    def reached():
        return next(filter(is_reached, embedding_jobs(machine)), None)

    return wait_until(reached, "the job", PATIENCE_SECONDS)


def progress(sandbox):
    return [line for line in sandbox.json("status")["notices"] if line.startswith(PROGRESS)]


@pytest.mark.parametrize("is_running", [True, False])
def test_words_come_first_and_vectors_follow_with_progress(sandbox, machine, stalling, is_running):
    if is_running:
        sandbox.serve()
    assert "Their words can be searched now" in stalling.import_chats()
    await_job(machine, lambda job: job.message.startswith(PROGRESS))

    found = sandbox.json("recall", "zanzibar ferry timetable")
    assert ("Zanzibar" in found["episodes"][0]["text"], found["weak"]) == (True, False)
    assert found["notice"].startswith(PROGRESS)
    (line,) = progress(sandbox)
    assert 0 < int(line.removeprefix(PROGRESS).partition("%")[0]) < 100
    assert "`ideamine index`" not in line

    stalling.go_on()
    await_job(machine, lambda job: job.state == "done")
    assert (progress(sandbox), len(embedding_jobs(machine))) == ([], 1)
    found = sandbox.json("recall", "boats Tanzania")
    assert ("Zanzibar" in found["episodes"][0]["text"], found["notice"]) == (True, None)


def test_after_a_cancel_it_rests_but_a_new_idea_is_embedded(sandbox, machine, stalling):
    server = sandbox.serve()
    stalling.import_chats()
    machine.app.jobs.cancel(await_job(machine, lambda job: job.message).id)
    time.sleep(indexing._REPORT_SECONDS)  # A cancel is noticed at the next report.
    stalling.go_on()
    await_job(machine, lambda job: job.state == "cancelled")

    server.call("add", text="Frost alerts")
    wait_until(lambda: not server.call("embeddings")["waiting"], "the idea's vector")
    sandbox.run("quit")
    sandbox.run("recall", "zanzibar")
    assert progress(sandbox)[0].endswith("`ideamine index` finishes it.")
    assert len(embedding_jobs(machine)) == 1
    sandbox.run("index")
    assert progress(sandbox) == []


def test_a_search_takes_it_up_again_after_the_app_was_killed(sandbox, machine, stalling):
    server = sandbox.serve()
    stalling.import_chats()
    await_job(machine, lambda job: job.message)
    server.kill()
    stalling.go_on()
    assert progress(sandbox)[0].endswith("`ideamine index` finishes it.")
    sandbox.run("recall", "zanzibar")
    await_job(machine, lambda job: job.state == "done")
    assert progress(sandbox) == []


def test_quitting_also_ends_the_process_that_embeds_without_the_app(sandbox, machine, stalling):
    stalling.import_chats()
    await_job(machine, lambda job: job.message)
    sandbox.run("quit")
    stalling.go_on()
    wait_until(lambda: not sandbox.processes(), "that process to end", PATIENCE_SECONDS)
    assert progress(sandbox)[0].endswith("`ideamine index` finishes it.")
