import json
import sqlite3
from contextlib import closing

import pytest

from tests.support.archives import THEMED_LIST, THEMES
from tests.support.sandbox import EMBEDDING_MODEL, wait_until


@pytest.fixture(autouse=True)
def themes(sandbox, machine):
    sandbox.add_model()
    machine.call("add", text=THEMED_LIST)


def found(machine, query):
    return [(idea["id"], idea["weak"]) for idea in machine.call("find", query=query)["ideas"]]


def vectors_in(sandbox):
    with closing(sqlite3.connect(sandbox.home / "index.db")) as db:
        return db.execute("SELECT count(*) FROM ideas_vectors").fetchone()[0]


def test_make_money_finds_monetization_by_every_way_in(sandbox, machine):
    machine.add("make the save button blue")
    machine.call("update", id=1, status="done")
    sandbox.run("install")
    assert sandbox.json("find", "make money")["ideas"][0]["id"] == 1
    assert "done    #1   monetization" in sandbox.prompt("/ideas-find make money").splitlines()[1]


def test_the_very_words_lead_weak_matches_are_marked_and_nonsense_finds_nothing(machine):
    slow = found(machine, "slow")
    assert slow[0] == (11, False)
    assert {number for number, _ in slow} <= set(range(7, 13))
    assert slow[-1][1]
    assert "? marks a weak match" in machine.call("find", query="slow")["message"]
    assert found(machine, "medieval xylophone") == []


@pytest.mark.parametrize(
    ("typed", "meant", "number"),
    [("pasword reset", "password", 15), ("vegtables", "vegetables", 21), ("nvoices", None, 2)],
)
def test_a_typo_is_forgiven(machine, typed, meant, number):
    reply = machine.call("find", query=typed)
    assert (reply["ideas"][0]["id"], next(iter(reply["corrections"].values()), None)) == (
        number,
        meant,
    )


def test_a_real_word_is_not_taken_for_a_typo(machine):
    machine.add("a monkey mascot")
    assert machine.call("find", query="money")["corrections"] == {}


def test_the_end_of_a_long_idea_is_found(machine):
    filler = " ".join(THEMES["speed"] * 12)
    machine.add(
        f"Notes from the meeting\n{filler}\n" + "The puppy needs its vaccination at the vet. " * 8
    )
    assert found(machine, "dog health")[0][0] == 35


def test_a_removed_idea_loses_its_vector_and_undo_brings_it_back(sandbox, machine):
    assert found(machine, "monetization")[0][0] == 1
    machine.call("rm", ids=[1])
    assert 1 not in dict(found(machine, "monetization"))
    assert vectors_in(sandbox) == 33
    machine.call("undo")
    assert found(machine, "make money")[0][0] == 1


def test_a_capture_names_a_duplicate_in_other_words(sandbox):
    server = sandbox.serve()
    wait_until(lambda: not server.call("embeddings")["waiting"])
    reply = server.call("add", text="adjust a recipe's amounts for more or fewer people")
    assert 25 in [each["id"] for each in reply["similar"]]
    server.call("add", text="the app starts too slowly")
    assert "similar to #36" in server.call("add", text="speed up application startup")["message"]
    assert server.call("add", text="adopt a parrot")["similar"] == []


def test_the_english_model_is_not_asked_about_other_scripts(machine):
    machine.call("groups")
    for text in ("给应用添加深色模式", "修复登录页面崩溃的问题", "每周发送销售报表邮件"):
        assert machine.call("add", text=text)["similar"] == []
    reply = machine.call("find", query="深色")
    assert ([idea["id"] for idea in reply["ideas"]], "multilingual" in reply["notice"]) == (
        [35],
        True,
    )


def test_groups_follow_the_themes_and_are_named_for_them(sandbox):
    groups = sandbox.json("groups")["groups"]
    themed = [
        {(number - 1) // 6 for number in group["ids"]} for group in groups if len(group["ids"]) > 3
    ]
    assert sorted(map(sorted, themed)) == [[0], [1], [2], [3], [4]]
    assert "recipe" in next(group["label"] for group in groups if 25 in group["ids"])

    sandbox.run("done", *map(str, range(25, 31)))
    assert "recipe" not in sandbox.run("groups").stdout
    assert "recipe" in sandbox.run("groups", "-a").stdout
    assert sandbox.json("groups", env={"IDEAMINE_GROUP_THRESHOLD": "0.9"})["groups"] == []


def test_a_purged_word_leaves_the_labels_too(sandbox, machine):
    machine.call("add", text="- feed the axolotls\n- clean the tank of the axolotls")
    assert "axolotls" in machine.call("groups")["message"]
    machine.call("rm", ids=[35, 36], purge=True)
    assert not any(b"axolotl" in path.read_bytes() for path in sandbox.home.glob("index.db*"))


def test_embed_shows_each_ideas_nearest_neighbour(sandbox):
    reply = sandbox.json("embed")
    assert (reply["waiting"], len(reply["neighbours"]), vectors_in(sandbox)) == (0, 34, 34)
    nearest = reply["neighbours"][0]
    assert (nearest["id"] - 1) // 6 == (nearest["nearest"] - 1) // 6
    assert not reply["suggests_multilingual"]


def test_an_archive_in_other_languages_is_offered_the_multilingual_model(sandbox, machine):
    foreign = [
        "Rechnungen automatisch per Post verschicken",
        "给设置页面添加深色模式",
        "avisar antes de una helada",
    ]
    machine.call("add", text="\n".join(f"- {text}" for text in foreign * 6))
    assert "embed_model multilingual" in sandbox.run("embed").stdout


def test_a_model_is_read_from_a_folder_and_a_broken_one_is_named(sandbox, machine):
    machine.call("config", key="embed_model", value=str(EMBEDDING_MODEL))
    assert found(machine, "make money")[0][0] == 1

    (broken := sandbox.root / "broken").mkdir()
    (broken / "tokenizer.json").write_text("{"), (broken / "model.onnx").touch()
    machine.call("config", key="embed_model", value=str(broken))
    reply = machine.call("find", query="invoices")
    assert (reply["ideas"][0]["id"], f"{broken} does not load" in reply["notice"]) == (2, True)
    assert vectors_in(sandbox) == 34


def test_a_threshold_overrides_the_models_but_never_carries_over(sandbox, machine):
    machine.call("config", key="search_threshold", value="0.5")
    assert found(machine, "make money") == []
    machine.call("config", key="embed_model", value="all-MiniLM-L6-v2")
    assert found(machine, "make money")

    (sandbox.home / "config.json").write_text(json.dumps({"search_threshold": 0.55}))
    (sandbox.home / "vectors.json").write_text(
        json.dumps({"model": "nomic-embed-text", "items": {}})
    )
    assert found(machine, "make money")


@pytest.mark.parametrize("harm", [b"not a database" * 999, None], ids=["junk", "gone"])
def test_a_running_app_outlives_its_index(sandbox, harm):
    server = sandbox.serve()
    wait_until(lambda: server.call("find", query="make money")["ideas"])
    for file in sandbox.home.glob("index.db*"):
        file.unlink()
    if harm:
        (sandbox.home / "index.db").write_bytes(harm)
    server.call("add", text="still saved")
    (idea,) = wait_until(lambda: server.call("find", query="make money", limit=1)["ideas"])
    assert idea["id"] == 1


def test_the_model_writes_nothing_outside_our_home(sandbox):
    sandbox.run("embed")
    assert {path.name for path in sandbox.user.iterdir()} == {"shop", sandbox.home.name}
