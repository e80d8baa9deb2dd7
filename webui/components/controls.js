/** Small controls and displays that every view shares. */

/** @import { IconName } from "./icons.js" */
/** @import { Child, Property } from "../lib/dom.js" */

import { h, withCode } from "../lib/dom.js";
import { when } from "../lib/format.js";
import { oneAtATime } from "../lib/presses.js";
import { icon } from "./icons.js";

/**
 * Builds a button. Its label is its `data-key`, by which `redraw` keeps the focus on it.
 * @param {string} label
 * @param {() => unknown} onclick Further presses are ignored until its promise has settled.
 * @param {{icon?: IconName} & Record<string, Property>} [properties]
 */
export function button(label, onclick, { icon: name, ...properties } = {}) {
  const all = { type: "button", "data-key": label, onclick: oneAtATime(onclick), ...properties };
  return h("button", all, name && icon(name), h("span", { class: "clipped" }, label));
}

/**
 * Builds a button that shows only an icon. The label is its tooltip and accessible name.
 * @param {IconName} name
 * @param {string} label
 * @param {() => unknown} onclick
 */
export function iconButton(name, label, onclick) {
  const properties = { type: "button", class: "ghost square", title: label, "aria-label": label };
  const all = { ...properties, "data-key": label, onclick: oneAtATime(onclick) };
  return h("button", all, icon(name));
}

/**
 * Builds a chip with a cross, such as a tag or an active filter.
 * @param {IconName} name
 * @param {string} text
 * @param {string} label What a click does.
 * @param {() => unknown} onclick
 */
export function removableChip(name, text, label, onclick) {
  const chip = button(text, onclick, {
    icon: name,
    class: "chip",
    title: label,
    "aria-label": label,
  });
  chip.append(icon("close"));
  return chip;
}

/**
 * Builds a labelled list to choose one value from.
 * @template {string} Value
 * @param {string} label
 * @param {[value: Value, text: string][]} choices
 * @param {string} current
 * @param {(value: Value) => unknown} choose Returns or resolves to false to refuse the value.
 */
export function dropdown(label, choices, current, choose) {
  const options = choices.map(([value, text]) =>
    h("option", { value, selected: value === current }, text),
  );
  const select = h("select", { "aria-label": label, "data-key": label }, options);
  select.addEventListener("change", async () => {
    const [value] = choices[select.selectedIndex];
    if ((await choose(value)) === false) select.value = current;
  });
  return h("span", { class: "dropdown" }, select);
}

/**
 * @param {string} label
 * @param {boolean} isOn
 * @param {(isOn: boolean) => unknown} onToggle
 */
export function toggleSwitch(label, isOn, onToggle) {
  return h("button", {
    type: "button",
    class: "switch",
    role: "switch",
    "aria-label": label,
    "aria-checked": isOn,
    "data-key": label,
    onclick: oneAtATime(() => onToggle(!isOn)),
  });
}

/**
 * Builds a labelled checkbox. Returns the input as `box`, and the whole as `element`.
 * @param {string} label
 * @param {boolean} checked
 */
export function checkbox(label, checked) {
  const box = h("input", { type: "checkbox", checked });
  return { box, element: h("label", { class: "checkbox" }, box, label) };
}

/**
 * Shows a relative time, with the exact one as its tooltip.
 * @param {string} timestamp
 */
export function time(timestamp) {
  const title = new Date(timestamp).toLocaleString();
  return h("time", { datetime: timestamp, title }, when(timestamp));
}

const NOTICE_ICONS = /** @type {const} */ ({ ok: "check", note: "info", problem: "warning" });

/**
 * Shows a message with the icon and colour of its level.
 * @param {keyof typeof NOTICE_ICONS} level
 * @param {string} message
 */
export function notice(level, message) {
  return h(
    "p",
    { class: `notice ${level}` },
    icon(NOTICE_ICONS[level]),
    h("span", {}, withCode(message)),
  );
}

/**
 * Shows an empty state: what is missing, and the next step.
 * @param {IconName} name
 * @param {string} heading
 * @param {string} advice
 * @param {...Child} controls
 */
export function blank(name, heading, advice, ...controls) {
  return h(
    "div",
    { class: "blank" },
    icon(name),
    h("h2", {}, heading),
    h("p", {}, withCode(advice)),
    h("div", { class: "row" }, controls),
  );
}
