from playwright.sync_api import expect

from tests.support.browser import assert_usable
from tests.support.sandbox import wait_until
from tests.support.vaults import write_notes


def test_folders_are_shared_by_their_tick_boxes(sandbox, server, visit):
    notes = {"Work/a.md": "x", "People/b.md": "y", "<b>Diary/c.md": "z"}
    write_notes(sandbox.user / "notes", notes)
    page = visit("settings?tab=notes")
    page.get_by_role("button", name="Choose a folder").click()
    page.keyboard.type("~/notes\n")
    page.get_by_label("Work", exact=True).check()
    wait_until(lambda: server.call("vault")["shared"] == ["Work"])
    server.call("memory", exclude="People")
    expect(page.get_by_label("People (excluded)")).to_be_disabled()
    expect(page.get_by_label("<b>Diary")).not_to_be_checked()
    assert_usable(page)

    page.get_by_label("The whole vault").check()
    expect(page.get_by_label("<b>Diary")).to_be_checked()
    page.get_by_label("The whole vault").uncheck()
    wait_until(lambda: server.call("vault")["shared"] == [])
    expect(page.get_by_label("Work", exact=True)).not_to_be_checked()


def test_a_new_plan_leaves_the_applied_one_its_undo(sandbox, server, visit):
    notes = {"Rye.md": "[[Oat]] [[Spelt]]", "food/Oat.md": "[[Spelt]]", "food/Spelt.md": "x"}
    vault = write_notes(sandbox.home / "vault", notes)
    server.call("reorganize", offline=True), server.call("apply_reorganization")
    server.call("reorganize", offline=True)
    page = visit("reorganize")
    earlier = page.get_by_role("region", name="Earlier plans")
    expect(earlier).to_contain_text("The notes have been moved.")
    assert_usable(page)
    earlier.get_by_role("button", name="Undo").click()
    wait_until((vault / "Rye.md").exists)
    expect(earlier).to_have_count(0)
