/** What the rows of the Settings page share. */

/** @import { Row } from "../components/page.js" */

import { button, notice } from "../components/controls.js";
import { rememberUndoable, tracked } from "../components/undo.js";
import { call } from "../lib/api.js";
import { h, redraw } from "../lib/dom.js";
import { isComposing } from "../lib/keys.js";

/**
 * Builds a row's message about a change, with the button that undoes it. So does Ctrl+Z.
 * @param {Row} row
 * @param {string} message
 * @param {(() => Promise<unknown>) | null} undo
 */
export function changed(row, message, undo) {
  const element = h("div", { class: "row changed" }, notice("ok", message));
  if (!undo) {
    tracked(Promise.resolve()); // Ctrl+Z must not take an earlier change for this one.
    return element;
  }
  const subject = row.element.getAttribute("aria-label");
  const run = rememberUndoable(`${subject}: ${message}`, async () => {
    await undo();
    redraw(row.outcome, notice("ok", "Undone"));
    return `Undid the change to ${subject}`;
  });
  element.append(button("Undo", run, { class: "ghost" }));
  return element;
}

/**
 * Returns the undo that a reply offers, if it does.
 * @param {{undo?: string | null}} reply
 * @param {() => unknown} reload Shows the state after it.
 */
export function undoOf({ undo }, reload) {
  return undo ? () => call("reverse", { undo }).finally(reload) : null;
}

/**
 * Sorts the lines of a reply that follow its first, which is a heading for terminals.
 * @param {string} message
 */
export function furtherLines(message) {
  const lines = message.split("\n").slice(1);
  const isWarning = (/** @type {string} */ line) => line.startsWith("! ");
  return {
    report: lines.filter((line) => !isWarning(line)).join(" "),
    warnings: lines.filter(isWarning).map((line) => line.slice("! ".length)),
  };
}

/** @param {HTMLElement} field @param {() => unknown} submit */
export function onEnter(field, submit) {
  field.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || isComposing(event)) return;
    event.preventDefault();
    submit();
  });
}
