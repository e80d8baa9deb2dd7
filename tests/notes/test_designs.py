import base64
import io
import os
from pathlib import Path

import pytest
from PIL import Image, ImageDraw

from ideamine.base.errors import Conflict, InvalidInput, NotFound
from tests.support.judge import shaped, use_api
from tests.support.mock_model import refusal

PARTS = dict.fromkeys(("spacing", "type", "radii", "shadows", "motion"), "Plain.")


def picture(background, accent, kind="PNG", mode="RGB"):
    image, file = Image.new("RGB", (640, 400), background), io.BytesIO()
    ImageDraw.Draw(image).rectangle((40, 40, 120, 70), accent)
    image.convert(mode).save(file, kind)
    return file.getvalue()


def add(machine, data, **more):
    return machine.call("add_design", data=base64.b64encode(data).decode(), **more)


def test_a_design_is_measured_kept_once_and_found_by_its_look(sandbox):
    sandbox.add_model()
    (sandbox.project / "a.png").write_bytes(picture("#101830", "#ff8800"))
    (sandbox.project / "b.jpg").write_bytes(picture("#ffffff", "#22aa55", "JPEG"))
    (sandbox.project / "c.png").write_text("no image")
    result = sandbox.run("design", "add", "a.png", "c.png", "b.jpg", "a.png", check=False)
    assert (result.returncode, "c.png is no PNG" in result.stderr) == (1, True)
    assert len(sandbox.json("design", "list")["designs"]) == 2
    (night,) = sandbox.json("design", "show", "dark navy with an orange accent")["designs"]
    assert night["palette"] == ["#101830", "#ff8800"]
    assert (sandbox.home / night["image"]).read_bytes() == picture("#101830", "#ff8800")
    assert night["image"] in sandbox.run("recall", "dark blue design").stdout


@pytest.mark.parametrize(
    ("kind", "mode"),
    [("PNG", "RGBA"), ("PNG", "P"), ("GIF", "P"), ("WEBP", "RGB"), ("JPEG", "CMYK")],
)
def test_each_way_to_save_it_gives_the_same_colours(machine, kind, mode):
    words = add(machine, picture("#000066", "#ff0000", kind, mode))["design"]["description"]
    assert ("dark blue" in words, " red " in words) == (True, True)


def test_what_is_cut_off_or_too_large_when_decoded_is_refused(machine):
    Image.new("1", (9_000, 9_000)).save(bomb := io.BytesIO(), "PNG")
    for data, cause in (
        (bomb.getvalue(), "million pixels"),
        (picture("red", "blue")[:200], "cut off"),
    ):
        with pytest.raises(InvalidInput, match=cause):
            add(machine, data)
    assert machine.call("designs")["designs"] == []


def test_a_large_image_passes_the_limit_on_requests(server):
    Image.frombytes("RGB", (1200, 1200), os.urandom(3 * 1200**2)).save(file := io.BytesIO(), "PNG")
    data = base64.b64encode(file.getvalue()).decode()
    assert server.call("add_design", data=data)["design"]["palette"]
    assert server.post("add_note", text=data).status_code == 413


def test_only_when_switched_on_a_model_describes_it(sandbox, machine, model):
    use_api(sandbox, model)
    model.respond = lambda request: shaped(request, **PARTS, mood="Brutalist.")
    add(machine, picture("white", "black"))
    assert model.requests == []
    machine.call("config", key="describe_designs", value="on")
    note = add(machine, picture("grey", "black"), caption="Concrete")["design"]["note"]
    assert machine.call("describe_design", note=note)["message"].count("Mood: Brutalist.") == 1
    model.respond = lambda request: refusal(401, "no")
    assert "with no description" in add(machine, picture("blue", "black"))["message"]


LOOKS = {
    "Terminal": ("#0a0a0a", "#dddddd"),
    "Paper": ("#ffffff", "#222222"),
    "Ocean": ("#0b1f4d", "#cfe3ff"),
    "Sky": ("#bcdcff", "#0b1f4d"),
    "Poster": ("#ff2a1a", "#ffe600"),
    "Linen": ("#f3ead8", "#6b4420"),
    "Slate": ("#808080", "#22aa55"),
}
BEST = {
    "light": "Paper",
    "Light theme": "Paper",
    "not dark": "Paper",
    "white": "Paper",
    "dark": "Terminal",
    "dark mode": "Terminal",
    "black": "Terminal",
    "dark, monochrome": "Terminal",
    "dark blue": "Ocean",
    "navy": "Ocean",
    "light blue": "Sky",
    "pastel": "Sky",
    "red": "Poster",
    "vivid": "Poster",
    "colorful": "Poster",
    "warm": "Poster",
    "warm and light": "Linen",
    "beige": "Linen",
    "brown": "Linen",
    "gray": "Slate",
    "green": "Slate",
    "poster": "Poster",
}


def test_words_for_colours_and_tones_are_judged_by_the_palette(machine):
    for title, (background, accent) in LOOKS.items():
        add(machine, picture(background, accent), name=title)

    def search(vibe):
        reply = machine.call("designs", vibe=vibe)
        return [design["title"] for design in reply["designs"]], reply["matching"]

    assert {vibe: search(vibe)[0][0] for vibe in BEST} == BEST
    titles, matching = search("light")
    assert (set(titles[:matching]), titles[-1]) == ({"Paper", "Linen", "Sky"}, "Terminal")
    assert search("purple")[1] == 0
    for vibe in ("light", "dark", "light blue", "light design"):
        titles, matching = search(vibe)
        recalled = machine.call("recall", query=vibe, k=1, caller={"source": "mcp"})["notes"]
        assert [hit["title"] for hit in recalled] == titles[:1], vibe
        found = [match["title"] for match in machine.call("search", query=vibe)["matches"]]
        assert found == titles[: min(len(found) or 1, matching)], vibe


def test_an_edit_keeps_what_the_user_added_to_the_note(sandbox, machine):
    design = add(machine, picture("white", "black"), name="shot.png")["design"]
    file = sandbox.home / "vault" / design["note"]
    text = file.read_text().replace("tags:", "client: Acme\ntags:") + "\nSeen in May.\n"
    file.write_bytes(text.replace("- Pal", "%%mine%%\n\n- Pal").replace("\n", "\r\n").encode())
    sandbox.run("design", "edit", "shot", "--title", 'A: "b"', "--caption", "Airy, `#123456`")
    (edited,) = machine.call("designs")["designs"]
    assert (edited["title"], edited["caption"]) == ('A: "b"', "Airy, `#123456`")
    assert edited["palette"] == design["palette"]
    for kept in (b"client: Acme\r\n", b"%%mine%%", b"Seen in May."):
        assert kept in file.read_bytes()
    with pytest.raises(Conflict, match="changed meanwhile"):
        machine.call("edit_design", note='A: "b"', title="C", base={"title": "shot"})
    with pytest.raises(InvalidInput, match="Give a title"):
        machine.call("edit_design", note="shot", title=" ")


def test_a_deleted_design_comes_back_beside_one_that_took_its_name(sandbox, machine):
    first = add(machine, picture("white", "black"), name="shot.png")["design"]
    assert 'design restore "shot"' in sandbox.run("design", "rm", "shot").stdout
    add(machine, picture("black", "red"), name="shot.png")
    with pytest.raises(Conflict, match="another image"):
        machine.call("delete_design", note=first["note"], version=first["version"])
    sandbox.run("design", "restore", "shot")
    images = {Path(design["image"]).read_bytes() for design in machine.call("designs")["designs"]}
    assert images == {picture("white", "black"), picture("black", "red")}
    with pytest.raises(NotFound, match="trash has no design"):
        machine.call("restore_design", trashed="shot")


def test_a_folder_that_obsidian_has_trashed_is_no_design_to_restore(sandbox, machine):
    add(machine, picture("white", "black"), name="Pay.png")
    (trashed := sandbox.home / "vault/.trash/Pay").mkdir(parents=True)
    (trashed / "Dana.md").write_text("Dana earns ninety thousand a year.")
    assert machine.call("delete_design", note="Pay")["trashed"] == "Pay 2"
    with pytest.raises(NotFound, match="trash has no design"):
        machine.call("restore_design", trashed="Pay")


def test_an_image_that_another_note_shows_is_not_deleted(machine):
    design = add(machine, picture("white", "black"), name="shot.png")["design"]
    machine.call("add_note", text="Like ![[shot.png|200]]")
    machine.call("delete_design", note="shot")
    assert Path(design["image"]).exists()
