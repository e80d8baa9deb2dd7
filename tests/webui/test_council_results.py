from playwright.sync_api import expect

from ideamine.base.limits import REQUEST_BYTES
from tests.support.browser import assert_usable, press


def results_form(server, visit):
    bar = {"metric": "paid", "threshold": 50, "measure": "total"}
    server.call("add_experiment", about=1, name="Orders", **bar)
    page = visit("workspace?tab=validation&about=1")
    press(page, "Results")
    return page


def test_an_unclear_row_is_asked_about_and_every_row_is_shown(server, visit):
    page = results_form(server, visit)
    page.locator("dialog [name=text]").fill("name,paid\n<b>Ann,10\nBob,20\nDee,\nCy,30")
    press(page, "Save")
    expect(page.locator("dialog [role=alert]")).to_contain_text("whether it counts")
    assert_usable(page)
    page.get_by_label("Line 5").select_option("keep")
    press(page, "Save")
    panel = page.get_by_role("region", name="Experiments")
    for words in ("60 in 3 rows", "passed", "<b>Ann,10", "Left out: 1 row (no answer)"):
        expect(panel).to_contain_text(words)
    assert_usable(page)


def test_a_file_can_have_two_mebibytes(server, visit, tmp_path):
    page = results_form(server, visit)
    rows = b"name,paid\n" + (b"x" * 1021 + b",1\n") * 2047 + b"Total,2047"
    for name, size in (("large.csv", REQUEST_BYTES + 1), ("full.csv", REQUEST_BYTES)):
        (tmp_path / name).write_bytes(rows.ljust(size, b"\n"))
    page.get_by_label("CSV file").set_input_files(tmp_path / "large.csv")
    press(page, "Save")
    expect(page.locator("dialog [role=alert]")).to_contain_text("can have 2 MiB")
    page.get_by_label("CSV file").set_input_files(tmp_path / "full.csv")
    press(page, "Save")
    panel = page.get_by_role("region", name="Experiments")
    expect(panel).to_contain_text("2,047 in 2,047 rows")
    expect(panel.get_by_text("Total,2047")).to_be_visible()
