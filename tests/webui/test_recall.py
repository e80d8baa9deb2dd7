from datetime import date

from playwright.sync_api import expect

from tests.support.browser import assert_usable, press
from tests.support.sandbox import wait_until
from tests.support.transcripts import write_transcript
from tests.support.vaults import write_notes


def test_the_palette_and_the_box_search_everything_and_home_offers_loose_ends(
    sandbox, server, visit
):
    write_notes(sandbox.home / "vault", {"Pool sizing.md": "Pgbouncer has twenty slots."})
    turns = (
        "Make the shipping rates load from the table",
        "Done. Customs fees are out of scope here.",
    )
    write_transcript(sandbox, "a", *turns, day=str(date.today()))
    server.call("import", source="claude-code")
    wait_until(lambda: server.call("search", query="pgbouncer")["matches"])
    ideas = server.call("ls")["total"]

    box = visit(window="capture")
    box.get_by_label("Idea", exact=True).fill("?pgbouncer")
    expect(box.get_by_role("option", name="Pool sizing")).to_be_visible()
    assert_usable(box)
    box.keyboard.press("Enter")
    expect(box.get_by_role("article")).to_contain_text("twenty slots")

    page = visit("home")
    press(page, "Accept")
    wait_until(lambda: server.call("ls")["total"] == ideas + 1)
    page.keyboard.press("Control+k"), page.keyboard.type("shipping rates")
    page.get_by_role("option", name="Make the shipping rates").click()
    expect(page.get_by_label("Reader")).to_contain_text("Customs fees")
