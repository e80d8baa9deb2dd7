"""Adding, editing and deleting designs on their page."""

from playwright.sync_api import expect

from tests.notes.test_designs import picture
from tests.support.browser import assert_usable, press
from tests.support.vaults import write_notes


def upload(page, files):
    chosen = [
        {"name": name, "mimeType": "image/png", "buffer": data} for name, data in files.items()
    ]
    page.locator(".view input[type=file]").set_input_files(chosen)


def test_designs_are_added_found_edited_and_deleted(sandbox, visit):
    page = visit("designs")
    titles = page.locator(".design h2")
    day, night = picture("white", "#111111"), picture("#0a0a0a", "#dddddd")
    upload(page, {"bad.png": b"text", "day.png": day, "night.png": night})
    expect(page.get_by_text("Kept 2 of 3 images.")).to_be_visible()
    expect(page.get_by_text("bad.png is no PNG")).to_be_visible()
    upload(page, {"again.png": day})
    expect(page.get_by_text("again.png is kept already, as “day”.")).to_be_visible()
    page.get_by_label("Search by vibe").fill("light")
    expect(titles).to_have_text(["day", "night"])
    expect(page.get_by_text("Less alike")).to_be_visible()

    press(page, "Edit"), page.get_by_label("Title").fill(" "), page.keyboard.press("Enter")
    expect(page.get_by_label("Title")).to_have_attribute("aria-invalid", "true")
    page.get_by_label("Title").fill("<b>Noon"), page.get_by_label("Caption").fill("Airy")
    press(page, "Save")
    expect(page.locator(".design").first).to_contain_text("<b>NoonAiry")
    press(page, "Undo")
    expect(titles).to_have_text(["day", "night"])
    expect(page.get_by_text("Airy")).to_have_count(0)

    page.get_by_role("button", name="Delete").first.dblclick()
    expect(titles).to_have_text(["night"])
    assert (sandbox.home / "vault/.trash/day/day.png").read_bytes() == day
    press(page, "Undo")
    expect(titles).to_have_text(["day", "night"])

    image = page.locator(".design", has_text="day").locator("img")
    before = image.get_attribute("src")
    write_notes(sandbox.home / "vault", {"ideamine/Designs/day.png": picture("#ff0000", "white")})
    expect(page.get_by_title("#ff0000")).to_be_visible()
    expect(image).not_to_have_attribute("src", before)
    assert_usable(page)
