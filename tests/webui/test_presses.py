"""The shared parts that keep one press to one action, and a form's text with its subject."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import press, stop_timers

# A list whose first row goes when it is clicked, so that the next moves under the pointer.
LIST = """async () => {
    const { button } = await import("/static/joined/components/controls.js");
    const { openDialog } = await import("/static/joined/components/dialog.js");
    const { h } = await import("/static/joined/lib/dom.js");
    window.pressed = [];
    const row = (name) => h("p", { onclick: (e) => (pressed.push(name), e.target.remove()) }, name);
    const note = (name) => () => void pressed.push(name);
    const slow = () => new Promise((resolve) => (pressed.push("slow"), window.finish = resolve));
    openDialog("List", "", h("div", { class: "form" },
        button("Once", note("once")),
        button("Zoom", note("zoom"), { "data-repeats": true }),
        button("Slow", slow),
        button("Open", () => openDialog("Second", "", h("p", {}, "Second"))),
        ["first", "second", "third"].map(row)));
}"""
FORM = """async ([key, value]) => {
    const { formDialog } = await import("/static/joined/components/form-dialog.js");
    const { call } = await import("/static/joined/lib/api.js");
    const fields = [{ name: "text", label: "Words", value }, { name: "why", label: "Reason" }];
    const save = async ({ text, why }) => text !== "later" && call("remember", { text, why });
    formDialog("Keep", fields, save, { subject: { key, name: `Subject ${key}` } });
}"""


@pytest.fixture
def page(visit):
    page = visit("usage")
    expect(page.get_by_role("heading", name="Usage")).to_be_visible()
    return page


def test_a_double_click_or_a_held_enter_is_one_press(page):
    page.evaluate(LIST)
    dialog = page.get_by_role("dialog")
    dialog.get_by_role("button", name="Zoom").dblclick()
    dialog.get_by_text("first").dblclick()
    dialog.get_by_role("button", name="Once").dblclick()
    for _ in range(3):
        page.keyboard.down("Enter")
    page.keyboard.up("Enter")
    assert page.evaluate("pressed.splice(0)") == ["zoom", "zoom", "first", "once", "once"]

    # The browser takes these for two single clicks, since the mouse slips.
    spot = dialog.get_by_role("button", name="Once").bounding_box()
    expect(page.locator(".click-cover")).to_have_count(0)
    stop_timers(page)
    for slip in (0, 6):
        page.mouse.click(spot["x"] + 5 + slip, spot["y"] + 5)
    assert page.evaluate("pressed.splice(0)") == ["once"]
    page.clock.resume()

    press(page, "Slow")
    press(page, "Slow")
    page.evaluate("finish()")
    press(page, "Slow")
    assert page.evaluate("pressed") == ["slow", "slow"]

    # The second click falls beside the dialog that the first has opened.
    dialog.get_by_role("button", name="Open").dblclick()
    expect(page.get_by_role("dialog", name="Second")).to_be_visible()


def test_a_draft_stays_with_its_subject_and_never_replaces_saved_text(page):
    words = page.get_by_label("Words")

    def leave(subject, saved, typed, how):
        page.evaluate(FORM, [subject, saved])
        words.fill(typed)
        press(page, how) if how == "Cancel" else page.keyboard.press(how)
        expect(words).to_have_count(0)

    def reopened(subject, saved):
        page.evaluate(FORM, [subject, saved])
        expect(page.get_by_role("dialog")).to_contain_text(f"Subject {subject}")
        value = words.input_value()
        offers = page.get_by_role("button", name="Bring back what I typed").count()
        page.keyboard.press("Escape")
        expect(words).to_have_count(0)
        return value, offers

    leave("a", "", "for a", "Escape")
    assert (reopened("b", ""), reopened("a", "")) == (("", 0), ("for a", 0))
    leave("a", "", "cancelled", "Cancel")
    assert reopened("a", "") == ("", 1)
    leave("c", "saved", "changed", "Escape")
    assert reopened("c", "saved") == ("saved", 1)
    page.evaluate(FORM, ["c", "saved"])
    press(page, "Bring back what I typed")
    expect(words).to_have_value("changed")


def test_an_error_stands_beside_its_field_and_a_cancelled_step_keeps_the_text(page):
    page.evaluate(FORM, ["a", ""])
    words, reason = page.get_by_label("Words"), page.get_by_label("Reason")
    words.fill("later")
    words.press("Enter")
    expect(page.get_by_role("button", name="Save")).to_be_enabled()
    expect(words).to_have_value("later")

    reason.fill("x" * 30_000)
    words.fill("Always run tsc")
    words.press("Enter")
    expect(reason).to_be_focused()
    expect(reason).to_have_accessible_description("This can have at most 10,000 characters.")
    reason.fill("short")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_have_count(0)
    reason.press("Enter")
    expect(words).to_have_count(0)
