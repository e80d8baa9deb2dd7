"""The files of pictures follow their ideas through a hub."""

import base64
import random
import ssl

import httpx
import pytest

from ideamine.app import upkeep
from ideamine.app.sync import hub_client
from ideamine.base.errors import InvalidInput, NotFound
from ideamine.sync.picture_parts import PART_BYTES
from tests.support import release
from tests.support.pictures import files_with, image, saved, upload
from tests.support.sandbox import wait_until
from tests.sync.test_hub import behind_nginx

RED = image("red")
LARGE = image("blue") + random.Random(1).randbytes(3 * PART_BYTES)


def content(machine, picture):
    return machine.app.pictures.read(picture["id"])[0]


def failing_from(request, fault):
    requests = iter(range(1, 1000))
    return lambda: fault if next(requests) >= request else None


def test_pictures_travel_both_ways_and_go_with_a_purge(network):
    a, b = network.joined("a"), network.joined("b")
    red, large = upload(a.call, RED), upload(b.call, LARGE)
    number = a.add("one", attachments=[red])["id"]
    network.sync(a, b)
    b.call("update", id=number, attach=[large])
    assert "picture" not in network.sync(b, a)["message"]
    for machine in (a, b, network.hub):
        assert (content(machine, red), content(machine, large)) == (RED, LARGE)

    a.call("rm", ids=[number], purge=True)
    network.sync(a, b)
    for machine in (a, b, network.hub):
        upkeep.scrub(machine.app)
        assert not any(file.is_file() for file in machine.home.pictures.rglob("*"))


def test_an_idea_does_not_wait_for_its_picture(network):
    a, b = network.joined("a"), network.joined("b")
    number = a.add("one", attachments=[upload(a.call, RED)])["id"]
    hub_client.run(a.app)
    assert "1 picture not on this machine yet" in network.sync(b)["message"]
    assert "1 picture not on this machine yet" in b.call("status")["message"]
    assert "not on this machine yet" in b.call("cat", ids=[number])["message"]
    assert "picture" not in network.sync(a, b)["message"]


@pytest.mark.parametrize("fault", ["lost", "unanswered"])
def test_a_transfer_goes_on_where_it_was_cut_off(network, fault):
    a, b = network.joined("a"), network.joined("b")
    large = upload(a.call, LARGE)
    a.add("one", attachments=[large])
    for machine in (a, b):
        hub_client.run(machine.app)
        # After the exchange of ideas, the list of what is missing, and two parts.
        network.fault = failing_from(5, fault)
        assert "1 picture not on" in network.sync(machine)["message"]
        network.fault, network.bytes = lambda: None, 0
        assert "picture" not in network.sync(machine)["message"]
        assert network.bytes < len(LARGE) / 2
    assert content(b, large) == LARGE


def test_a_hub_that_has_lost_a_picture_gets_it_again(network):
    a = network.joined("a")
    red = upload(a.call, RED)
    a.add("one", attachments=[red])
    network.sync(a)
    network.hub.app.pictures.delete(red["id"])
    network.sync(a)
    assert content(network.hub, red) == RED


def test_a_damaged_picture_neither_spreads_nor_holds_up_others(network):
    a, b = network.joined("a"), network.joined("b")
    red, green = upload(a.call, RED), upload(a.call, image("green"))
    a.add("one", attachments=[red, green])
    a.app.pictures.path(red["id"]).write_bytes(image("black"))
    assert "is damaged" in network.sync(a)["message"]
    assert network.hub.app.pictures.ids() == {green["id"]}

    part = {"size": len(RED), "offset": 0, "data": base64.b64encode(RED[::-1]).decode()}
    with pytest.raises(InvalidInput, match="damaged on its way"):
        network.hub.call("put_picture_part", id=red["id"], **part)
    with pytest.raises(NotFound):
        network.hub.call("put_picture_part", id="../archive", **part)
    upload(a.call, RED)
    network.sync(a, b)
    assert content(b, red) == RED


@pytest.mark.slow
@pytest.mark.parametrize("apps_run", [True, False])
def test_pictures_travel_in_the_background(sandbox, apps_run):
    url = release.serve_as_hub(sandbox)
    a, b = sandbox.other_account("a"), sandbox.other_account("b")
    for machine in (a, b):
        release.join(machine, sandbox, url)
    b.serve()
    if apps_run:
        a.serve()
    a.run("add", "one", "--attach", saved(a.project, data=LARGE))
    wait_until(lambda: [*(b.home / "pictures").glob("*.png")], "the picture")
    assert len(files_with(b.home / "pictures", LARGE)) == 1


@pytest.mark.slow
def test_a_large_picture_passes_the_proxy_that_we_ship(sandbox):
    url, certificate = behind_nginx(sandbox, sandbox.serve().port)
    token = sandbox.json("token", "new", "phone")["token"]
    trusting = ssl.create_default_context(cafile=certificate)
    headers = {"Authorization": f"Bearer {token}"}
    photo = RED + bytes(3 * 2**20)
    with httpx.Client(base_url=url, headers=headers, verify=trusting, timeout=60) as phone:

        def call(name, /, **arguments):
            return phone.post(f"/api/{name}", json=arguments).raise_for_status().json()

        picture = upload(call, photo)
        call("add", attachments=[picture])
        assert phone.get(f"/pictures/{picture['id']}").content == photo
    laptop = sandbox.other_account("laptop")
    laptop.env["SSL_CERT_FILE"] = certificate
    release.join(laptop, sandbox, url)
    assert files_with(laptop.home, photo)
