import base64

from playwright.sync_api import expect

from tests.support.browser import assert_usable, press
from tests.support.sandbox import REPOSITORY, wait_until
from tests.support.vaults import ENGINEERING, write_notes

HOSTILE = """<script>document.title = 'run'</script> <img src="https://example.com/a.png">
![far](https://example.com/b.png) [run](javascript:alert(1)) ![[bulb.png]] [[Releases]]"""


def test_notes_are_searched_read_and_walked(sandbox, visit):
    page = visit("notes")
    expect(page.get_by_text("No notes yet")).to_be_visible()
    vault = write_notes(sandbox.home / "vault", ENGINEERING)
    expect(page.locator(".tile")).to_have_count(2, timeout=20_000)
    page.get_by_label("Search notes").fill("ECONNRESET zebra")
    expect(page.get_by_text("No note contains: zebra")).to_be_visible()
    page.keyboard.press("Enter"), page.keyboard.press("Enter")
    reader = page.get_by_label("Reader")
    expect(reader.locator(".steps").first).to_contain_text("It was caused by Connection pool")
    reader.get_by_role("link", name="Checkout outage").click()
    reader.get_by_role("button", name="Path to").click()
    page.keyboard.type("pgbouncer")
    page.get_by_role("option", name="Pool sizing").click()
    expect(page.get_by_label("Path", exact=True)).to_have_text("fixed by Pool sizing")
    assert_usable(page)

    image = (REPOSITORY / "icons" / "ideamine.png").read_bytes()
    write_notes(vault, {"incidents/Checkout outage.md": HOSTILE, "files/bulb.png": image})
    expect(reader.locator("img")).to_have_count(1, timeout=20_000)
    expect(reader).to_contain_text("<script>")
    assert reader.locator("article a").all_inner_texts() == ["far", "Releases"]


def test_a_vault_is_chosen_and_written_to(sandbox, visit):
    vault = write_notes(sandbox.user / "notes", {"bad.md": b"\xff"})
    page = visit("settings?tab=notes")
    page.get_by_role("button", name="Choose a folder").click()
    page.keyboard.type("~/nowhere\n")
    expect(page.get_by_text("is not a folder")).to_be_visible()
    page.get_by_label("Folder", exact=True).fill("~/notes")
    page.keyboard.press("Enter")
    expect(page.get_by_text("bad.md is not UTF-8").first).to_be_visible()

    page.locator(".sidebar").get_by_role("link", name="Notes").click()
    page.get_by_role("button", name="New note").click()
    page.keyboard.type("Zebra facts"), page.keyboard.press("Escape")
    page.get_by_role("button", name="New note").click()
    assert_usable(page)
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("heading", name="Zebra facts")).to_be_visible()
    assert (vault / "Inbox" / "Zebra facts.md").exists()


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


def test_a_design_is_pasted_or_dropped(visit):
    page = visit("designs")
    expect(page.get_by_text("No designs yet")).to_be_visible()
    send = """([kind, data]) => {
        const files = new DataTransfer();
        files.items.add(new File([Uint8Array.from(atob(data), c => c.charCodeAt())], 'shot.png'));
        dispatchEvent(kind === 'drop' ? new DragEvent(kind, {dataTransfer: files})
            : new ClipboardEvent(kind, {clipboardData: files}));
    }"""
    page.evaluate(send, ["drop", "AAAA"])
    expect(page.get_by_text("shot.png is no PNG")).to_be_visible()
    image = (REPOSITORY / "icons" / "ideamine.png").read_bytes()
    page.evaluate(send, ["paste", base64.b64encode(image).decode()])
    expect(page.locator(".design img")).to_have_count(1)
    assert_usable(page)


def test_a_plan_is_previewed_applied_and_undone(sandbox, visit):
    notes = {"Rye.md": "[[Oat]] [[Spelt]]", "food/Oat.md": "[[Spelt]]", "food/Spelt.md": "x"}
    vault = write_notes(sandbox.home / "vault", notes)
    page = visit("reorganize")
    press(page, "New plan"), page.get_by_label("Ask a model").uncheck(), press(page, "Plan")
    expect(page.get_by_role("region", name="food/")).to_contain_text("Rye.md")
    assert_usable(page)
    press(page, "Apply"), wait_until((vault / "food" / "Rye.md").exists)
    press(page, "Undo"), wait_until((vault / "Rye.md").exists)
