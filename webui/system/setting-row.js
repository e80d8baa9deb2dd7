/** One entry of `config`, with the control that suits it. */

/** @import { SettingValue } from "../lib/operations.js" */

import { button, dropdown, notice, toggleSwitch } from "../components/controls.js";
import { Row } from "../components/page.js";
import { refreshStatus } from "../ideas/archive.js";
import { call } from "../lib/api.js";
import { h, redraw } from "../lib/dom.js";
import { capitalized } from "../lib/format.js";
import { applyTheme } from "../lib/theme.js";
import { refreshOffered } from "../models/actions.js";

/**
 * Builds a row that shows a setting and saves each change at once.
 * @param {SettingValue} initial
 */
export function settingRow(initial) {
  const { key, label, choices, help } = initial;
  const row = new Row(label);

  /**
   * Stores a value. An empty one restores the default.
   * @param {string} value
   */
  const save = (value) =>
    row.attemptInTurn(async () => {
      const [entry] = (await call("config", { key, value })).settings;
      draw(entry);
      if (key === "theme") applyTheme(entry.value);
      refreshStatus();
      refreshOffered();
      if (entry.problem) return notice("problem", entry.problem);
      // A switch or a list shows by itself that it has changed.
      return choices.length ? null : notice("ok", "Saved");
    });

  /**
   * Returns a switch, a list or a text field, as the setting's choices call for.
   * @param {string} value
   */
  function control(value) {
    if (choices.join() === "on,off")
      return toggleSwitch(label, value === "on", (isOn) => save(isOn ? "on" : "off"));
    if (choices.length)
      return dropdown(
        label,
        choices.map((choice) => [choice, capitalized(choice)]),
        value,
        save,
      );
    /** @type {HTMLInputElement} */
    const field = h("input", {
      value,
      placeholder: "Not set",
      "aria-label": label,
      "data-key": label,
      spellcheck: "false",
      onchange: () => save(field.value.trim()),
    });
    return field;
  }

  /** @param {SettingValue} entry */
  function draw({ value, origin, default: defaultValue }) {
    const isLocked = origin === "environment";
    const note = {
      default: h("span", { class: "origin" }, "Default"),
      file: button("Reset", () => save(""), {
        class: "ghost",
        title: `Back to ${defaultValue || "nothing"}`,
      }),
      environment: h("span", { class: "origin" }, "Environment"),
    }[origin];
    const lock = ` Locked by \`IDEAMINE_${key.toUpperCase()}\`: unset that and restart ideamine to change it here.`;
    const controls = h(
      "fieldset",
      { class: "row", disabled: isLocked },
      key === "hotkey" && recorder(save),
      control(value),
    );
    row.show(help + (isLocked ? lock : ""), note, controls);
    // What was typed may differ from what was stored, even when that has not changed.
    const field = row.element.querySelector("input");
    if (field) field.value = value;
  }

  draw(initial);
  if (initial.problem) redraw(row.outcome, notice("problem", initial.problem));
  return row.element;
}

/**
 * Builds a button that takes the next key press as the hotkey.
 * @param {(hotkey: string) => unknown} save
 */
function recorder(save) {
  const element = button("Record", () => listen(true), { icon: "keyboard", "aria-pressed": false });
  const caption = element.lastElementChild;

  /** @param {boolean} isOn */
  function listen(isOn) {
    element.setAttribute("aria-pressed", String(isOn));
    caption?.replaceChildren(isOn ? "Press the keys…" : "Record");
    // Safari does not focus a button that is clicked.
    if (isOn) element.focus();
  }

  element.addEventListener("blur", () => listen(false));
  element.addEventListener("keydown", (event) => {
    if (element.getAttribute("aria-pressed") !== "true" || event.key === "Tab") return;
    event.preventDefault();
    if (["Control", "Alt", "Shift", "Meta", "Super"].includes(event.key)) return;
    listen(false);
    if (event.key !== "Escape") save(hotkeyOf(event));
  });
  return element;
}

/**
 * Returns a key press as the `hotkey` setting writes it, such as `ctrl+alt+i`.
 * @param {KeyboardEvent} event
 */
function hotkeyOf({ key, code, ctrlKey, altKey, shiftKey, metaKey }) {
  // Shift and Alt turn many keys into other characters, and then only the code names them.
  const name = /^[a-z0-9]$/i.test(key) ? key : code.replace(/^(Key|Digit)/, "");
  const modifiers = [ctrlKey && "ctrl", altKey && "alt", shiftKey && "shift", metaKey && "super"];
  return [...modifiers.filter(Boolean), name.toLowerCase()].join("+");
}
