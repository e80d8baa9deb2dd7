"""Pictures on ideas: attaching, detaching, showing and serving them."""

import hashlib
import io
import json
from pathlib import Path

import httpx
import pytest
from PIL import Image

from ideamine.base.errors import Forbidden, InvalidInput, NotFound
from tests.support.cards import cards_of
from tests.support.pictures import image, photo_on_its_side, saved, upload

RED, BLUE = image("red"), image("blue")


def names(idea):
    return [picture["name"] for picture in idea["attachments"]]


def test_a_command_attaches_files_and_cat_says_where_they_are(sandbox):
    saved(sandbox.project, "before.png", RED)
    saved(sandbox.project, "après ça.png", BLUE)
    reply = sandbox.run("add", "fix it", "--attach", "before.png", "--attach", "après ça.png")
    assert "It has 2 pictures." in reply.stdout
    idea = sandbox.ideas()[1]
    assert idea["text"] == "fix it"
    assert idea["attachments"][0] == {
        "id": hashlib.sha256(RED).hexdigest(),
        "name": "before.png",
        "type": "image/png",
        "bytes": len(RED),
        "width": 60,
        "height": 40,
    }
    (sandbox.project / "before.png").unlink()
    shown = sandbox.run("cat", "1").stdout.partition("1  before.png (60 × 40)\n")[2]
    assert Path(shown.splitlines()[0].strip()).read_bytes() == RED

    sandbox.run("edit", "1", "--detach", "before.png")
    assert names(sandbox.ideas()[1]) == ["après ça.png"]
    sandbox.run("undo")
    assert sorted(names(sandbox.ideas()[1])) == ["après ça.png", "before.png"]


def test_the_files_of_a_wildcard_are_all_attached_and_are_no_text(sandbox):
    # As macOS names a screenshot.
    files = ["a.png", "10.15\u202fAM.png", "c.png"]
    for name, colour in zip(files, ["red", "green", "blue"], strict=True):
        saved(sandbox.project, name, image(colour))
    sandbox.run("add", "one", "--attach", *files)
    sandbox.run("add", "two")
    sandbox.run("edit", "2", "--attach", *files)
    sandbox.run("edit", "2", "--detach", files[1])
    sandbox.run("add", "replace", "c.png", "soon", "--attach", "a.png")
    assert {idea["text"]: len(names(idea)) for idea in sandbox.ideas().values()} == {
        "one": 3,
        "two": 2,
        "replace c.png soon": 1,
    }


@pytest.mark.parametrize(("text", "tags"), [("", []), (" #ui", ["ui"])])
def test_a_picture_without_words_is_called_by_its_name(machine, tmp_path, text, tags):
    machine.call("add", text=text, attachments=[saved(tmp_path, "login_error #2.png")])
    assert (machine.idea(1)["title"], machine.idea(1)["tags"]) == ("login error 2", tags)


def test_each_bullet_gets_the_picture(machine):
    machine.call("add", text="- wider\n- darker", attachments=[upload(machine.call)])
    assert [names(idea) for idea in machine.ideas().values()] == [["shot.png"], ["shot.png"]]


@pytest.mark.parametrize(
    ("data", "type", "size"),
    [
        (image(mode="I;16"), "png", (60, 40)),
        (image(mode="P", transparency=0), "png", (60, 40)),
        (image(format="JPEG", mode="CMYK"), "jpeg", (60, 40)),
        (photo_on_its_side(), "jpeg", (40, 60)),
        (image(format="GIF"), "gif", (60, 40)),
        (image(format="WEBP"), "webp", (60, 40)),
        (image(format="BMP"), "png", (60, 40)),
        (image(format="TIFF", mode="I;16B"), "png", (60, 40)),
        (image(format="DIB"), "png", (60, 40)),
        (image(format="TIFF", compression="tiff_lzw"), "png", (60, 40)),
    ],
    ids=["16-bit", "palette", "cmyk", "turned", "gif", "webp", "bmp", "16-bit tiff", "dib", "tiff"],
)
def test_the_formats_that_people_have_are_read_by_their_content(machine, data, type, size):
    picture = upload(machine.call, data, "misnamed.txt")
    assert (picture["type"], picture["width"], picture["height"]) == (f"image/{type}", *size)
    assert Image.open(io.BytesIO(machine.app.pictures.thumbnail(picture["id"]))).size == size


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (b"<html><script>1</script>", "is no PNG"),
        (b'<?xml version="1.0"?><svg onload="1"/>', "is an SVG"),
        (b"\0\0\0\x18ftypheic\0\0\0\0mif1heic", "is a HEIC photo"),
        (RED[:-30], "cut off"),
        (image(size=(600, 400), format="JPEG")[:-900], "cut off"),
        (image(size=(600, 400), format="WEBP")[:-100], "cut off"),
        (image(size=(8000, 7000), mode="1"), "50 million pixels"),
        (RED + bytes(20 * 2**20), "larger than 20 MiB"),
    ],
    ids=["empty", "html", "svg", "heic", "cut png", "cut jpeg", "cut webp", "huge", "heavy"],
)
def test_a_file_that_is_no_picture_is_refused_with_its_cause(machine, tmp_path, data, cause):
    with pytest.raises(InvalidInput, match=f"x.png .*{cause}"):
        machine.add("an idea", attachments=[saved(tmp_path, "x.png", data)])
    assert not machine.ideas()


def test_the_text_is_not_lost_with_a_missing_file(sandbox):
    result = sandbox.run("add", "-", "--attach", "gone.png", stdin="piped words", check=False)
    assert result.returncode
    assert "There is no file" in result.stderr
    assert [file.read_text() for file in (sandbox.home / "refused").iterdir()] == ["piped words"]


def test_a_picture_is_attached_once_and_detached_by_any_of_its_names(machine):
    red, blue = upload(machine.call, RED, "image.png"), upload(machine.call, BLUE, "image.png")
    machine.add("one", attachments=[red, red["id"]])
    machine.call("update", id=1, attach=[red, blue])
    assert machine.idea(1)["attachments"] == [red, blue]
    assert cards_of(machine)[0]["pictures"] == [red["id"], blue["id"]]
    with pytest.raises(InvalidInput, match="fits several"):
        machine.call("update", id=1, detach=["image.png"])
    with pytest.raises(NotFound, match=r"It has: 1 image\.png, 2 image\.png"):
        machine.call("update", id=1, detach=["3"])
    for reference, left in [("2", [red]), (red["id"], [blue]), ("all", [])]:
        machine.call("update", id=1, detach=[reference])
        assert machine.idea(1)["attachments"] == left
        machine.call("undo")


def test_a_merge_carries_pictures_over(machine):
    red, blue = upload(machine.call, RED), upload(machine.call, BLUE)
    machine.add("one", attachments=[red])
    machine.add("two due:2099-01-01", attachments=[red, blue])
    machine.call("merge", id=2, into=1)
    assert (machine.idea(1)["attachments"], machine.idea(1)["due"]) == ([red, blue], "2099-01-01")


def test_another_device_cannot_attach_a_file_of_this_machine(machine, tmp_path):
    with pytest.raises(Forbidden):
        machine.add("x", attachments=[saved(tmp_path)], caller={"device": "phone"})


@pytest.mark.parametrize(
    "stored", ["[", 7, {"id": 1}, [None, "x", {"id": "../archive.db"}, {"id": ["a"]}]]
)
def test_anything_in_an_edited_file_is_no_picture(machine, tmp_path, stored):
    (tmp_path / "in.json").write_text(json.dumps({"ideas": [{"text": "x", "attachments": stored}]}))
    machine.app.home.create()
    (tmp_path / "in.json").replace(machine.app.home.ideas_json)
    assert machine.idea(1)["attachments"] == cards_of(machine)[0]["pictures"] == []
    machine.call("update", id=1, attach=[upload(machine.call)])
    assert names(machine.idea(1)) == ["shot.png"]


def test_a_spooled_capture_keeps_its_picture(sandbox):
    sandbox.run("add", "first")
    (sandbox.home / "config.json").write_text("{")
    result = sandbox.run("add", "--attach", saved(sandbox.project), check=False)
    assert "will be added later" in result.stdout + result.stderr
    (sandbox.project / "shot.png").unlink()
    (sandbox.home / "config.json").unlink()
    assert names(sandbox.ideas()[2]) == ["shot.png"]
    assert "not on this machine" not in sandbox.run("cat", "2").stdout


def test_pictures_are_served_behind_the_login(server):
    large = image(size=(1280, 720)) + bytes(3 * 2**20)
    url = f"{server.url}/pictures/{upload(server.call, large)['id']}"
    server.http.headers["Authorization"] = f"Bearer {server.token}"
    whole = server.http.get(url)
    assert (whole.content, whole.headers["Content-Type"]) == (large, "image/png")
    assert whole.headers["X-Content-Type-Options"] == "nosniff"
    assert Image.open(io.BytesIO(server.http.get(f"{url}/thumbnail").content)).size == (640, 360)
    assert httpx.get(url).status_code == httpx.get(f"{url}/thumbnail").status_code == 401
    for unknown in ("0" * 64, "..%5Carchive.db", f"{'0' * 64}/thumbnail"):
        assert server.http.get(f"{server.url}/pictures/{unknown}").status_code == 404
