import pytest
from playwright.sync_api import expect

from tests.support.browser import axe_violations
from tests.support.github import log_in_and_clone

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def server(sandbox, github):
    log_in_and_clone(sandbox)
    sandbox.run("add", f"Cache the prices\n{MARKUP}")
    return sandbox.serve()


def test_an_idea_is_posted_only_as_and_where_the_dialog_said(visit, server, github):
    plans = github.add_repository("example/plans")
    plans.is_private = True
    page = visit("idea/1")
    page.get_by_role("button", name="Post as an issue").click()
    dialog = page.get_by_role("dialog", name="Post #1")
    expect(dialog).to_contain_text("example/shop is public")
    expect(dialog.locator("blockquote")).to_contain_text(MARKUP)
    assert axe_violations(page) == []

    for repository, answer in [("example/plnas", "no repository"), ("example/plans", "is private")]:
        dialog.get_by_label("Repository").fill(repository)
        dialog.get_by_role("button", name="Preview").click()
        expect(dialog).to_contain_text(answer)
    server.call("update", id=1, text="Cache the prices\nUnseen so far")
    dialog.get_by_role("button", name="Post").click()
    expect(dialog).to_contain_text("Nothing was posted")
    assert "Change" not in github.requests
    dialog.get_by_role("button", name="Preview").click()
    expect(dialog.locator("blockquote")).to_contain_text("Unseen so far")
    dialog.get_by_role("button", name="Post").dblclick()
    expect(page.get_by_role("button", name="Post as an issue")).to_have_count(0)
    assert (len(github.shop.issues), len(plans.issues)) == (0, 1)

    page.get_by_role("button", name="Done", exact=True).click()
    expect(page.get_by_text("example/plans#1 will be closed as completed")).to_be_visible()
