"""Where the file of a picture goes: into backups and passports, and away with a purge."""

import io
import json
from contextlib import closing
from pathlib import Path

import pytest
from PIL import Image, ImageOps

from ideamine.app import upkeep
from ideamine.app.publishing.data import snapshot
from ideamine.base import images
from tests.support.machine import Machine
from tests.support.pictures import files_with, image, photo_on_its_side, saved, upload

RED, BLUE = image("red"), image("blue")


def stored(machine):
    return [file for file in machine.home.pictures.rglob("*") if file.is_file()]


def after(machine, days):
    """A day at a time, since a clock that jumps is not trusted."""
    for _ in range(days):
        machine.wait(days=1)
        upkeep.daily_chores(machine.app)


def test_a_purge_erases_every_picture_that_the_idea_has_had(machine):
    photo = upload(machine.call, photo_on_its_side(), "payslip.jpg")
    machine.add("one", attachments=[photo, upload(machine.call, RED, "payslip.png")])
    machine.app.pictures.thumbnail(photo["id"])
    machine.call("plan_build", id=1)
    machine.call("update", id=1, detach=["payslip.png"])
    machine.copy()
    assert len(stored(machine)) == 4
    machine.call("rm", ids=[1], purge=True)
    assert stored(machine) == []
    assert files_with(machine.home.folder, b"payslip") == []
    assert files_with(machine.home.folder, photo["id"].encode()) == []


def test_a_picture_stays_until_its_last_idea_is_purged(machine):
    machine.call("add", text="- one\n- two", attachments=[upload(machine.call)])
    machine.call("rm", ids=[2])
    machine.call("rm", ids=[1], purge=True)
    assert len(stored(machine)) == 1
    machine.call("rm", ids=[2], purge=True)
    assert stored(machine) == []


def test_a_picture_that_no_idea_uses_is_deleted_after_30_days(machine):
    kept = upload(machine.call, image("green"))
    machine.add("one", attachments=[kept, upload(machine.call, RED)])
    after(machine, 5)
    machine.call("update", id=1, detach=["2"])
    in_a_draft = upload(machine.call, BLUE)
    after(machine, 29)
    assert len(stored(machine)) == 3
    upload(machine.call, BLUE)
    after(machine, 4)
    assert machine.app.pictures.ids() == {kept["id"], in_a_draft["id"]}


def test_a_model_gets_a_photo_upright_and_without_its_exif_data(machine):
    machine.add("one", attachments=[upload(machine.call, photo_on_its_side())])
    plan = machine.call("plan_build", id=1, caller={"source": "mcp"})
    (file,) = plan["pictures"]
    assert file in plan["message"]
    assert json.dumps(file, ensure_ascii=False) in plan["instructions"]
    with open(file, "rb") as stream:
        data = stream.read()
    assert b"Kodiak" not in data
    assert upload(machine.call, data)["width"] == 40


@pytest.mark.parametrize("format", ["JPEG", "WEBP"])
def test_a_model_does_not_get_a_location_that_is_in_xmp(machine, format):
    photo = image(format=format, xmp=b'<rdf:Description exif:GPSLatitude="48,8N"/>')
    machine.add("one", attachments=[upload(machine.call, photo)])
    (file,) = machine.call("plan_build", id=1)["pictures"]
    assert b"GPSLatitude" in photo
    assert b"GPSLatitude" not in Path(file).read_bytes()


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("format", ["PNG", "TIFF"])
def test_a_photo_is_turned_as_its_camera_was_held(format, orientation):
    exif, file = Image.Exif(), io.BytesIO()
    exif[0x0112] = orientation
    Image.frombytes("L", (3, 2), bytes(range(6))).save(file, format, exif=exif)
    expected = ImageOps.exif_transpose(Image.open(file)).convert("RGB")
    assert images.upright(Image.open(file)).tobytes() == expected.tobytes()


def test_a_photo_with_odd_exif_data_is_kept_quietly_and_shown(sandbox, machine):
    # The camera's name, a text, becomes the resolution, which should be a number.
    odd = photo_on_its_side().replace(b"\x01\x10\x00\x02", b"\x01\x1a\x00\x02")
    picture = upload(machine.call, odd)
    assert Image.open(io.BytesIO(machine.app.pictures.thumbnail(picture["id"]))).size == (40, 60)
    # It claims more entries than it has.
    cut = photo_on_its_side().replace(b"\x00\x02\x01\x10", b"\x00\x09\x01\x10")
    assert sandbox.run("add", "--attach", saved(sandbox.project, data=cut)).stderr == ""


@pytest.mark.parametrize(
    ("write", "read"), [(["backup"], ["restore"]), (["passport"], ["import", "passport"])]
)
def test_pictures_move_to_another_machine(sandbox, write, read):
    large = image(size=(300, 200)) + bytes(1_000_000)
    sandbox.run("add", "one", "--attach", saved(sandbox.project, data=large))
    file = str(sandbox.root / "moving")
    sandbox.run(*write, file)
    other = sandbox.other_account("other")
    other.run(*read, file)
    assert other.ideas()[1]["attachments"] == sandbox.ideas()[1]["attachments"]
    assert [file.read_bytes() for file in (other.home / "pictures").iterdir()] == [large]


def test_a_passport_does_not_bring_back_a_purged_picture(sandbox):
    sandbox.run("add", "one", "--attach", saved(sandbox.project))
    sandbox.run("passport", "p.json")
    sandbox.run("rm", "1", "--purge")
    sandbox.run("import", "passport", "p.json")
    assert files_with(sandbox.home, RED) == []


def test_a_picture_that_is_not_here_is_said_to_be_elsewhere(machine, tmp_path):
    machine.add("one", attachments=[upload(machine.call)])
    daily = machine.app.archive.back_up_before("test", machine.time)
    with closing(Machine(tmp_path / "other")) as other:
        assert "1 picture. Copy that folder" in other.call("restore", path=str(daily))["message"]
        assert "not on this machine yet" in other.call("cat", ids=[1])["message"]
        assert '"file":null' in other.call("plan_build", id=1)["instructions"]


def test_nothing_of_a_picture_is_published(machine):
    picture = upload(machine.call, name="payslip.png")
    machine.add("one", attachments=[picture])
    published = json.dumps(snapshot(machine.app))
    assert '"one"' in published
    assert "payslip" not in published
    assert picture["id"] not in published
