"""The reranker is the real model, converted as it is on a user's machine."""

from unittest import mock

import numpy as np
import pytest

import write_reranker_graph
from ideamine.search import reranker
from tests.benchmarks import fit
from tests.support.transcripts import write_transcript
from tests.support.vaults import paths_in, write_notes

QUESTION = "how long does the build take"
# Words and vectors put the first ahead, though only the second answers.
TALK = "Take care with long paths in the build."
ANSWER = "A full build needs about twelve minutes."


@pytest.fixture
def notes(sandbox):
    sandbox.add_model()
    return write_notes(sandbox.home / "vault", {"a.md": TALK, "b.md": ANSWER})


@pytest.fixture
def rated(monkeypatch):
    """The passages that the model is given."""
    passages, rate = [], reranker._CrossEncoder.rate

    def spy(model, question, passage):
        if question != "try":
            passages.append(passage)
        return rate(model, question, passage)

    monkeypatch.setattr(reranker._CrossEncoder, "rate", spy)
    return passages


def test_the_graph_is_the_generated_one():
    written = write_reranker_graph.FILE.read_bytes()
    assert written == write_reranker_graph.content(), "Run packaging/generate.py."


def test_the_conversion_rates_as_the_published_model_does(notes, machine):
    judge = machine.app.reranker.start(1).judge
    # The logits of the float32 model in the transformers library.
    expected = {
        ANSWER: 7.88,
        "The build reads a long file of settings.": -3.08,
        "Feed the starter at night.": -11.18,
    }
    assert judge(QUESTION, list(expected)) == pytest.approx(list(expected.values()), abs=0.5)


def test_an_asked_question_gets_the_note_that_answers_first(sandbox, notes):
    assert paths_in(sandbox.json("recall", QUESTION)) == ["b.md", "a.md"]
    assert sandbox.json("search", QUESTION)["matches"][0]["name"] == "b.md"
    sandbox.run("config", "rerank", "off")
    assert paths_in(sandbox.json("recall", QUESTION)) == ["a.md", "b.md"]


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("How much does the server cost", "b.md"),
        ("the server costs how much?", "b.md"),
        ("server cost", "a.md"),
    ],
)
def test_its_rating_decides_a_question_but_only_adds_to_keywords(notes, machine, query, first):
    pages = {
        "a.md": "Server costs are listed by the server team.",
        "b.md": "We pay $40 a month for the server.",
    }
    write_notes(notes, pages)
    assert paths_in(machine.call("recall", query=query, browsing=True))[0] == "a.md"
    assert paths_in(machine.call("recall", query=query))[0] == first


def test_only_for_a_question_does_it_change_how_sure_a_match_is(notes, machine):
    def confidences(query, **options):
        found = machine.call("recall", query=query, **options)["notes"]
        return {note["path"]: note["confidence"] for note in found}

    assert confidences("build duration") == confidences("build duration", browsing=True)
    asked, typed = confidences(QUESTION), confidences(QUESTION, browsing=True)
    assert (asked["a.md"] < typed["a.md"], asked["b.md"] > typed["b.md"]) == (True, True)


def test_it_also_reads_chats(sandbox, machine, rated):
    sandbox.add_model()
    write_transcript(sandbox, "talk", TALK, "Done, in build.py.")
    write_transcript(sandbox, "answer", ANSWER, "Noted in build.py.")
    machine.call("import", source="claude-code")
    assert machine.call("list_memories", query=QUESTION, browsing=True)["memories"]
    assert rated == []
    assert machine.call("list_memories", query=QUESTION)["memories"][0]["session"] == "answer"
    assert all(any(text in passage for passage in rated) for text in (TALK, ANSWER))


def test_a_question_after_a_long_preamble_is_read_and_loses_no_confidence(notes, machine):
    query = f"{'I know that I have asked you this before, and I am sorry. ' * 5}{QUESTION}"
    with mock.patch.object(reranker._CrossEncoder, "rate", return_value=-11) as rate:
        reranked = machine.call("recall", query=query)["notes"]
    assert rate.call_args.args[0].startswith(QUESTION)
    plain = machine.call("recall", query=query, browsing=True)["notes"]
    assert [note["confidence"] for note in reranked] == [note["confidence"] for note in plain] != []


def test_a_cue_and_a_search_at_each_keystroke_never_wait_for_it(notes, machine, rated):
    machine.call("config", key="memory", value="on")
    cue = machine.call("chat_prompted", prompt=QUESTION, caller={"session": "chat"})
    assert "a.md" in cue["for_the_user"]
    assert machine.call("recall", query=QUESTION, browsing=True)["notes"]
    assert machine.call("search", query=QUESTION, browsing=True)["matches"]
    assert rated == []


def test_notes_and_chats_share_its_time_and_one_long_note_cannot_take_it_all(
    sandbox, notes, machine, rated
):
    many = {f"{n}.md": f"Build {n} took {n} minutes." for n in range(25)}
    write_notes(notes, many | {"long.md": "How long does the build take? It varies.\n" * 200})
    machine.call("recall", query=QUESTION)
    assert (len(rated), sum("varies" in passage for passage in rated)) == (20, 3)

    for n in range(12):
        write_transcript(sandbox, f"chat {n}", f"Make the build of part {n} take less long.")
    machine.call("import", source="claude-code")
    rated.clear()
    machine.call("recall", query=QUESTION)
    assert (len(rated), sum("of part" in passage for passage in rated)) == (20, 10)


def test_what_a_model_may_not_have_is_not_rated_for_it(notes, machine, rated):
    write_notes(notes, {"b.md": f"---\nprivate: true\n---\n{ANSWER}"})
    assert paths_in(machine.call("recall", query=QUESTION, caller={"source": "mcp"})) == ["a.md"]
    assert [passage.partition("\n")[2] for passage in rated] == [TALK]


def test_it_is_used_only_with_the_english_embedding_model(notes, machine, embedding_server, rated):
    machine.call("recall", query="сколько длится сборка")
    machine.call("config", key="embed_url", value=embedding_server.url)
    assert machine.call("recall", query=QUESTION)["notes"]
    assert rated == []
    assert "off, since it needs the default embedding model" in machine.call("status")["message"]


def test_a_damaged_model_costs_no_answer_and_the_status_names_it(sandbox, notes, server):
    (folder := sandbox.home / "models" / "ms-marco-MiniLM-L6-v2").unlink()
    folder.mkdir()
    assert sorted(paths_in(server.call("recall", query=QUESTION))) == ["a.md", "b.md"]
    assert f"The model in {folder} does not load" in server.call("status")["message"]
    assert f"not reranked. The model in {folder}" in sandbox.run("doctor", check=False).stdout


def test_it_is_unloaded_after_a_while_and_loads_again(notes, machine, monkeypatch):
    machine.call("recall", query=QUESTION)
    machine.app.reranker.release_memory()
    assert machine.app.reranker._model
    monkeypatch.setattr(reranker, "_KEEP_SECONDS", -1)
    machine.app.reranker.release_memory()
    assert machine.app.reranker._model is None
    assert paths_in(machine.call("recall", query=QUESTION))[0] == "b.md"


def test_the_fit_finds_the_weights_that_made_its_data():
    chance, true = np.random.default_rng(1), np.array([3, -1, 0.5])
    lists = []
    for _ in range(3_000):
        rows = chance.random((8, 3))
        scores = rows @ true + chance.gumbel(size=8)  # This noise makes the choice a softmax.
        lists.append((rows, scores == scores.max()))
    assert fit._most_likely(lists) == pytest.approx(true, abs=0.2)
