"""A note in Obsidian's syntax, as the reader shows it."""

import json

from playwright.sync_api import expect

from tests.support.browser import assert_usable
from tests.support.vaults import write_notes

NOTE = """
    ---
    owner: "[[Dana]]"
    tags: [farm]
    ---
    Sow the ==rye== early%%a private aside%%.[^1] See https://example.com/rye, [[Plan.pdf]] and
    [[Fields.canvas]].

    > [!warning]- Frost
    > It comes in November.
    > > [!tip] Cover it
    > > With straw.

    - [x] Plough

    ![[Dana#Duties]]

    [^1]: Before October.
    """
CANVAS = {"nodes": [{"id": "a", "type": "text", "text": "North field", "x": 0, "y": 0}]}


def test_the_reader_shows_obsidians_syntax_and_opens_files(sandbox, visit):
    notes = {"Rye.md": NOTE, "Dana.md": "## Duties\nDrives.\n## Pay\nFair."}
    files = {"files/Plan.pdf": b"%PDF-1.4", "Fields.canvas": json.dumps(CANVAS)}
    vault = write_notes(sandbox.home / "vault", notes | files)
    sandbox.run("index")
    page = visit("notes?note=Rye.md&q=sow")
    article = page.locator("article")
    expect(article.locator("mark")).to_have_text("rye")
    expect(article.locator("dd").first.get_by_role("link")).to_have_text("Dana")
    expect(article.get_by_role("link", name="https://example.com/rye", exact=True)).to_be_visible()
    expect(article.locator(".note-embed")).to_have_text("Dana › DutiesDutiesDrives.")
    expect(page.locator("a.result").first).to_contain_text("Sow the rye early.")
    for hidden in ("aside", "==", "[!", "[^"):
        expect(page.locator(".panes")).not_to_contain_text(hidden)

    expect(article.get_by_text("With straw.")).to_be_hidden()
    article.get_by_text("Frost").click()
    write_notes(vault, {"Oats.md": "Sow them after [[Rye]]."})
    expect(page.locator(".steps").first).to_contain_text("Oats")
    expect(article.get_by_text("With straw.")).to_be_visible()
    article.get_by_label("Footnote 1", exact=True).click()
    expect(article.get_by_role("listitem").last).to_be_focused()

    with page.expect_download() as download:
        article.get_by_role("link", name="Plan.pdf").click()
    assert download.value.path().read_bytes() == b"%PDF-1.4"
    assert_usable(page)
    article.get_by_role("link", name="Fields.canvas").click()
    expect(article).to_contain_text("North field")
