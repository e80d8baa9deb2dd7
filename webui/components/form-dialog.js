/** A dialog with a form, which keeps drafts and guards against overwriting another's edit. */

/** @import { Child } from "../lib/dom.js" */

import { asApiError } from "../lib/api.js";
import { ApiError } from "../lib/api-error.js";
import { fill, h } from "../lib/dom.js";
import { isComposing } from "../lib/keys.js";
import { redrawAfter } from "./changes.js";
import { clashBox } from "./clash.js";
import { button, notice } from "./controls.js";
import { openDialog } from "./dialog.js";

/**
 * @template {string} [Name=string]
 * @typedef {object} Field
 * @property {Name} name
 * @property {string} label
 * @property {string} [value]
 * @property {number} [rows] Makes it a text area.
 * @property {string} [hint]
 * @property {readonly (readonly [value: string, text: string])[]} [choices] Makes it a list to choose from.
 */

const GONE = "Not saved. It was reworded or removed meanwhile. What you typed is still here.";

/** @typedef {Record<string, string>} Values */

/**
 * @typedef {object} Editing Something that exists already, and so may change while the form is open.
 * @property {string} key Distinguishes it from the others of its kind.
 * @property {() => Promise<Values | undefined>} load Its values now, or nothing if it is gone.
 */

/**
 * What was typed and not saved, by dialog. It is restored when the dialog opens again.
 * @type {Map<string, {typed: Values, base: Values}>}
 */
const drafts = new Map();

/**
 * Opens a form. It stays open, showing the error, until `save` succeeds. Ctrl+Enter saves.
 * @template {string} [Name=never]
 * @param {string} title
 * @param {readonly Field<Name>[] & (string extends Name ? never : unknown)} fields A list in a
 *   variable needs a const cast, or its names would not be checked as arguments.
 * @param {(values: Record<Name, string>, base: Record<Name, string>) => Promise<unknown>} save `base` is what they started from.
 * @param {{action?: string, more?: Child, editing?: Editing}} [options]
 */
export function formDialog(title, fields, save, { action = "Save", more, editing } = {}) {
  // The title alone is no key, since the forms for two things of one kind share it.
  const draftKey = JSON.stringify([title, editing?.key ?? fields.map(({ value }) => value)]);
  const inputs = fields.map(({ name, value, rows, hint, choices }) => {
    const options = choices?.map(([value, text]) => h("option", { value }, text));
    const tag = rows ? "textarea" : "input";
    const input = options
      ? h("select", { name }, options)
      : h(tag, { name, rows, placeholder: hint, dir: "auto" });
    input.value = value ?? input.value;
    return input;
  });
  const values = () => Object.fromEntries(inputs.map(({ name, value }) => [name, value]));
  const base = { ...(drafts.get(draftKey)?.base ?? values()) };
  for (const input of inputs) input.value = drafts.get(draftKey)?.typed[input.name] ?? input.value;
  /** By field, the other version that the user has been shown. @type {Values} */
  const shownClashes = {};
  const clashes = inputs.map(() => h("div", { class: "contents" }));
  const outcome = h("div", { role: "alert" });
  const submit = button(action, send, { class: "primary" });
  const body = h(
    "div",
    { class: "form", oninput: keepDraft },
    h("h2", {}, title),
    fields.flatMap(({ label, choices }, at) => [
      h("label", {}, label, choices ? h("span", { class: "dropdown" }, inputs[at]) : inputs[at]),
      clashes[at],
    ]),
    more,
    outcome,
    h(
      "div",
      { class: "row" },
      h("span", { class: "gap" }),
      button("Cancel", () => dialog.close()),
      submit,
    ),
  );
  const dialog = openDialog(title, "", body);
  dialog.addEventListener("keydown", (event) => {
    const saves = event.ctrlKey || event.metaKey || event.target instanceof HTMLInputElement;
    if (event.key !== "Enter" || !saves || isComposing(event)) return;
    event.preventDefault();
    send();
  });

  /**
   * Loads the current values and adopts those that the user has not edited. Returns false if an
   * edited field was also changed elsewhere, so that the user sees both versions first.
   */
  async function isSafeToSave() {
    if (!editing) return true;
    const current = await editing.load();
    if (!current) throw new ApiError("not_found", GONE);
    let isSafe = true;
    for (const [at, input] of inputs.entries()) {
      const { name } = input;
      const theirs = current[name] ?? base[name];
      if (input.value === base[name]) input.value = theirs;
      else if (![base[name], input.value, shownClashes[name]].includes(theirs)) {
        shownClashes[name] = theirs;
        fill(clashes[at], clashBox(theirs));
        fill(submit, "Save mine");
        isSafe = false;
        continue;
      }
      if (!(name in shownClashes)) base[name] = theirs;
    }
    if (isSafe) Object.assign(base, current);
    keepDraft();
    return isSafe;
  }

  function keepDraft() {
    drafts.set(draftKey, { typed: values(), base });
  }

  async function send() {
    if (submit.disabled) return;
    submit.disabled = true;
    try {
      if (await isSafeToSave()) {
        const [typed, started] = /** @type {Record<Name, string>[]} */ ([values(), base]);
        await redrawAfter(save(typed, started));
        drafts.delete(draftKey);
        dialog.close();
      }
    } catch (error) {
      fill(outcome, notice("problem", asApiError(error).message));
    }
    submit.disabled = false;
  }
}
