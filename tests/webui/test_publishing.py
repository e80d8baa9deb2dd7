import json
from contextlib import closing

import pytest
from playwright.sync_api import expect

from ideamine.app.publishing import publisher
from ideamine.base.errors import Conflict
from tests.support.browser import assert_usable
from tests.support.nginx import free_port, start_nginx
from tests.support.put_server import PutServer
from tests.support.sandbox import wait_until

MARKUP = "</script><img src=x onerror=alert(1)> <!-- monetization"


@pytest.fixture(autouse=True)
def ideas(sandbox, machine):
    sandbox.add_samples(), sandbox.add_model()
    machine.add(MARKUP)
    (sandbox.root / "www").mkdir()


@pytest.fixture
def page(browser):
    """`page.asked` has the addresses that it asked for."""
    with browser.new_context() as context:
        page, faults = context.new_page(), []
        page.asked = []
        page.on("request", lambda sent: sent.url.startswith("data:") or page.asked.append(sent.url))
        page.on("pageerror", lambda error: faults.append(error.message))
        yield page
    assert faults == []


def site(sandbox, port, more=""):
    return f"server {{ listen 127.0.0.1:{port}; root {sandbox.root}/www; {more} }}"


def published_titles(folder):
    path = folder / "data.json"
    return (
        [idea["title"] for idea in json.loads(path.read_text())["ideas"]] if path.exists() else []
    )


def test_the_page_opens_from_a_plain_file_and_changes_nothing(sandbox, page):
    sandbox.run("publish", "--dir", "site")
    page.goto((sandbox.project / "site" / "index.html").as_uri())

    expect(page.locator("#idea-18")).to_contain_text("</script><img")
    page.locator("#idea-4").click()
    expect(page.locator(".related")).to_contain_text("#10")
    expect(page.get_by_label("Lane", exact=True)).to_be_disabled()
    expect(page.get_by_role("button", name="Remove", exact=True)).to_be_hidden()
    assert "Build" not in " ".join(page.locator("a, button").all_text_contents())
    page.keyboard.press("Escape")
    for view, words in [
        ("Groups", "In no group"),
        ("Progress", "bike-log"),
        ("Timeline", "#16"),
        ("Flow", "Captured16"),
    ]:
        page.get_by_role("link", name=view).click()
        expect(page.get_by_role("main")).to_contain_text(words)
    page.get_by_role("link", name="Ideas").click()
    page.get_by_label("Search ideas").fill("creme")
    expect(page.locator(".card")).to_have_count(1)
    assert_usable(page)
    assert len(page.asked) == 1


def test_the_data_has_the_documented_shape_and_follows_a_lone_command(sandbox):
    sandbox.run("publish", "--dir", "site")
    data = json.loads((sandbox.project / "site" / "data.json").read_text())
    assert list(data) == ["version", "generated", "embed", "counts", "ideas", "groups"]
    assert set(data["ideas"][0]) == set(
        """id key title text lane status rank tags project host created updated triaged started
        closed verdict impact size model why brief notes dup_of due group related phases
        finishes vec""".split()
    )
    first = data["ideas"][0]
    assert (first["id"], first["rank"], first["project"]) == (3, 0, "recipe-box")
    assert (data["counts"]["open"], data["embed"]["dim"]) == (12, 384)

    sandbox.run("add", "one more")
    wait_until(lambda: "one more" in published_titles(sandbox.project / "site"))
    sandbox.run("publish", "off")
    assert "A published copy keeps it" in sandbox.run("rm", "--purge", "18").stdout
    assert "Nothing is published" in sandbox.run("publish", check=False).stderr


def test_somebody_elses_page_is_left_alone(sandbox):
    (theirs := sandbox.project / "index.html").write_text("<h1>Shop</h1>")
    assert "is not ours" in sandbox.run("publish", "--dir", ".", check=False).stderr
    assert theirs.read_text() == "<h1>Shop</h1>"
    assert sandbox.run("config", "publish_dir").stdout == ""


def test_a_failing_address_makes_neither_the_folder_nor_its_correction_wait(sandbox, machine):
    with closing(PutServer()) as www:
        for _ in range(4):  # By now, the next try is ten minutes away.
            with pytest.raises(Conflict, match=r"Published to .*site. .*HTTP 404"):
                machine.call("publish", url=f"{www.url}/wrong", dir="site")
        machine.add("one more")
        assert publisher.is_due(machine.app, ["publish_dir"])
        assert not publisher.is_due(machine.app, ["publish_url"])
        machine.call("config", key="publish_url", value=f"{www.url}/ideas")
        assert publisher.is_due(machine.app, ["publish_url"])
        assert machine.call("status")["problems"] == []


@pytest.mark.slow
def test_a_failed_upload_is_shown_and_retried_and_the_page_searches_by_meaning(
    sandbox, page, embedding_server
):
    port, server = free_port(), sandbox.serve()
    url = f"http://127.0.0.1:{port}/ideas/"
    failure = sandbox.run("publish", url.replace("//", "//me:hunter2@"), check=False).stderr
    assert ("cannot be reached" in failure, "hunter2" in failure) == (True, False)
    assert "Publishing failed" in server.call("status")["problems"][0]

    (sandbox.root / "users").write_text("me:{PLAIN}hunter2\n")
    more = f"""
        dav_methods PUT; create_full_put_path on;
        auth_basic_user_file {sandbox.root}/users;
        location / {{ limit_except GET {{ auth_basic ideas; }} }}
        location = /v1/embeddings {{ proxy_pass http://127.0.0.1:{embedding_server.port}; }}
    """
    start_nginx(sandbox, site(sandbox, port, more), port)
    wait_until(lambda: not server.call("status")["problems"], "the retry", seconds=60)
    server.call("add", text="charge a monthly fee")
    wait_until(lambda: "charge a monthly fee" in published_titles(sandbox.root / "www" / "ideas"))

    page.goto(url)
    page.get_by_label("Search ideas").fill("paid subscription")
    expect(page.locator(".card").first).to_contain_text("monthly fee")
    expect(page.locator("#idea-14")).to_be_hidden()
    assert all(asked.startswith(f"http://127.0.0.1:{port}/") for asked in page.asked)


@pytest.mark.slow
def test_a_server_that_takes_no_put_is_told_apart(sandbox):
    start_nginx(sandbox, site(sandbox, port := free_port()), port)
    assert (
        "has to allow PUT" in sandbox.run("publish", f"http://127.0.0.1:{port}", check=False).stderr
    )


def test_an_idea_that_comes_due_moves_up_with_no_change_to_any(sandbox, machine):
    def first_in_do():
        ideas = json.loads((folder / "data.json").read_text())["ideas"]
        return next(idea["id"] for idea in ideas if idea["lane"] == "do")

    folder = sandbox.root / "site"
    machine.call("update", id=18, status="do", due="8 days")
    sandbox.run("embed")  # With a folder set, a command would also publish, in the background.
    machine.call("config", key="publish_dir", value=str(folder))
    publisher.publish_now(machine.app)
    assert (first_in_do() == 18, publisher.is_due(machine.app)) == (False, False)
    machine.wait(days=1)
    assert publisher.is_due(machine.app)
    publisher.publish_now(machine.app)
    assert first_in_do() == 18
