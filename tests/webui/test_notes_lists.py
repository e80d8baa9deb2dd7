"""The vault's lists go on to their ends, and its forms and empty states tell the truth."""

from playwright.sync_api import expect

from tests.support.browser import assert_usable, press
from tests.support.sandbox import wait_until
from tests.support.vaults import write_notes


def go(page, view):
    page.evaluate("view => { location.hash = `#/${view}` }", view)


def test_no_list_stops_silently(sandbox, server, visit):
    notes = {f"Rye {number}.md": f"Rye of field {number}, see [[Oat]]" for number in range(60)}
    write_notes(sandbox.home / "vault", notes | {"food/Oat.md": "Oats"})
    sandbox.run("index")
    page = visit("notes")
    press(page, "Show more (50 of 61)")
    expect(page.locator("a.result")).to_have_count(61)
    tile = page.locator(".tile").first
    tile.get_by_role("button", name="Show more (6 of").click()
    expect(tile.get_by_role("link").nth(6)).to_be_visible()
    page.get_by_label("Search notes").fill("rye")
    page.get_by_role("button", name="Show more (20 of").click()
    expect(page.locator("a.result")).to_have_count(40)

    go(page, "notes?note=food/Oat.md&folder=gone")
    press(page, "Show more (50 of 60)")
    expect(page.locator(".steps").first.get_by_role("link")).to_have_count(60)
    press(page, "Show all folders")
    expect(page.locator("a.result")).to_have_count(61)

    moves = server.call("reorganize", offline=True)["plan"]["moves"]
    go(page, "reorganize")
    expect(page.get_by_text("from the top")).to_have_count(len(moves))
    page.get_by_role("button", name="Apply").dblclick()
    expect(page.get_by_text(f"Moved {len(moves)} notes")).to_be_visible()
    assert len(moves) > 50


def test_a_vault_is_checked_and_is_not_empty_while_it_is_away(sandbox, server, visit):
    vault = write_notes(sandbox.user / "notes", {"a.txt": "x"})
    page = visit("settings?tab=notes")
    press(page, "Choose a folder")
    field = page.get_by_label("Folder", exact=True)
    for typed, problem in {
        "": "Give the folder",
        "~/notes/a.txt": "not a folder but a file",
        "  ": "Give the folder",
        "~/nowhere": "nothing at that path",
    }.items():
        field.fill(typed), field.press("Enter")
        expect(page.locator("label + .field-error")).to_contain_text(problem)
    field.fill(f' "{vault}" '), field.press("Enter")
    expect(page.get_by_text(f"The vault is {vault}")).to_be_visible()
    press(page, "Undo"), wait_until(lambda: server.call("vault")["is_ours"])
    press(page, "Set up"), page.keyboard.press("Enter")
    expect(page.locator("label + .field-error")).to_contain_text("Give a remote")
    press(page, "Cancel")

    server.call("vault", path=str(vault))
    vault.rename(sandbox.user / "unplugged")
    wait_until(lambda: server.call("vault")["is_away"])
    for view in ("designs", "notes", "brain?tab=topics", "reorganize"):
        go(page, view)
        expect(page.get_by_text("Plug its drive in").first).to_be_visible()
        expect(page.get_by_text("Loading…")).to_have_count(0)
        for empty in ("designs", "notes", "clusters", "topics"):
            expect(page.get_by_text(f"No {empty} yet")).to_have_count(0)
    assert_usable(page)


def test_what_was_written_is_taken_back(sandbox, server, visit):
    first = server.call("journal", text="Morning")["path"]
    before = (sandbox.home / "vault" / first).read_text()
    page = visit("notes")
    press(page, "Journal"), page.keyboard.type("Oops"), press(page, "Save")
    expect(page.get_by_label("Reader")).to_contain_text("Oops")
    press(page, "Undo")
    wait_until(lambda: (sandbox.home / "vault" / first).read_text() == before)

    press(page, "New note"), page.keyboard.type("%%aside%% Zebras")
    folder = page.get_by_role("dialog").get_by_label("Folder")
    folder.fill("a|b"), press(page, "Save")
    expect(folder).to_have_attribute("aria-invalid", "true")
    folder.fill(""), press(page, "Save")
    expect(page.get_by_text("Saved Inbox/Zebras.md")).to_be_visible()
    press(page, "Undo")
    wait_until((sandbox.home / "vault/.trash/Zebras/Zebras.md").exists)
