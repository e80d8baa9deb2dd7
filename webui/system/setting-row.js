/** One entry of `config`, with the control that suits it. */

/** @import { SettingValue } from "../lib/operations.js" */

import { button, dropdown, notice, toggleSwitch } from "../components/controls.js";
import { Row } from "../components/page.js";
import { status } from "../ideas/archive.js";
import { h, redraw } from "../lib/dom.js";
import { capitalized } from "../lib/format.js";
import { watch } from "../lib/signal.js";
import { ValueField } from "./value-field.js";
import { follow, saveValue } from "./values.js";

/** @type {Record<string, string>} */
export const RUNNER_NAMES = {
  claude: "Claude Code",
  codex: "Codex",
  anthropic: "Anthropic API",
  openai: "OpenAI API",
  google: "Google API",
  ollama: "Ollama",
};

// Addresses, paths and lists, which a field beside the help could not show.
const LONG_VALUE = /_(url|dir|bin|hosts|exclude)$|^(threlmark|embed_model)$/;

/**
 * Builds a row that shows a setting and saves each change at once.
 * @param {SettingValue} setting
 * @param {AbortSignal} until
 */
export function settingRow(setting, until) {
  const { key, label, choices, help, origin } = setting;
  if (key === "state_dir") return databaseFolderRow(setting, until);
  const row = new Row(label);
  const field = choices.length ? null : new ValueField(setting, row, until);
  /** @param {string} value */
  const save = (value) => field?.save(value) ?? saveValue(row, key, value);
  const originNote = h("span", { class: "contents" });
  const isLocked = origin === "environment";
  const controls = h(
    "fieldset",
    { class: "row", disabled: isLocked },
    key === "hotkey" && recorder(save),
    field?.element ?? choiceControl(setting, row, until),
  );
  const lock = ` Locked by \`IDEAMINE_${key.toUpperCase()}\`: unset that and restart ideamine to change it here.`;
  row.show(help + (isLocked ? lock : ""), originNote, controls);
  row.element.classList.toggle("long-value", LONG_VALUE.test(key));
  row.element.append(remarks(setting, until));

  /** @param {SettingValue} current */
  function drawOrigin({ origin, default: defaultValue }) {
    const title = `Back to ${defaultValue || "nothing"}`;
    const note = {
      default: h("span", { class: "origin" }, "Default"),
      file: button("Reset", () => save(""), { class: "ghost", title }),
      environment: h("span", { class: "origin" }, "Environment"),
    }[origin];
    redraw(originNote, note);
  }
  follow(setting, drawOrigin, until);
  return row.element;
}

/**
 * Builds the switch or the list of a setting that has choices.
 * @param {SettingValue} setting
 * @param {Row} row
 * @param {AbortSignal} until
 */
export function choiceControl(setting, row, until) {
  const { key, label, choices } = setting;
  const element = h("span", { class: "contents" });
  /** @type {[string, string][]} */
  const named = choices.map((choice) => [choice, RUNNER_NAMES[choice] ?? capitalized(choice)]);
  /** @param {boolean} isOn */
  const turn = (isOn) => saveValue(row, key, isOn ? "on" : "off", `Turned ${isOn ? "on" : "off"}`);

  /** @param {SettingValue} current */
  function draw({ value }) {
    if (choices.join() === "on,off") redraw(element, toggleSwitch(label, value === "on", turn));
    else
      redraw(
        element,
        dropdown(label, named, value, (choice) => saveValue(row, key, choice)),
      );
  }
  follow(setting, draw, until);
  return element;
}

/**
 * Shows what is wrong with the stored value of a setting, for as long as it is.
 * @param {SettingValue} setting
 * @param {AbortSignal} until
 */
export function remarks(setting, until) {
  const element = h("div", { class: "outcome", role: "status" });
  /** @param {SettingValue} current */
  const draw = ({ problem, warning }) =>
    redraw(element, problem && notice("problem", problem), warning && notice("note", warning));
  follow(setting, draw, until);
  return element;
}

/**
 * Builds the row that says where the databases are. They cannot move under the running app, which
 * this page needs.
 * @param {SettingValue} setting
 * @param {AbortSignal} until
 */
function databaseFolderRow({ label, help }, until) {
  const row = new Row(label);
  function draw() {
    const place = status.value ? `They are in \`${status.value.state_dir}\`.\n` : "";
    const how = "To move them, quit ideamine and run `ideamine config state_dir FOLDER`.";
    row.show(`${help}\n${place}${how}`);
  }
  watch([status], draw, until);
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
    event.stopPropagation(); // The page's own keys, such as Ctrl+K, must not act on it.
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
