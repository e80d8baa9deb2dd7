/** A dialog with a form, which keeps drafts and guards against overwriting another's edit. */

/** @import { Child } from "../lib/dom.js" */

import { ApiError } from "../lib/api-error.js";
import { fill, h } from "../lib/dom.js";
import { isComposing } from "../lib/keys.js";
import { alsoUnsavedIf } from "../lib/unsaved.js";
import { redrawAfter } from "./changes.js";
import { clashBox } from "./clash.js";
import { button } from "./controls.js";
import { openDialog } from "./dialog.js";
import { clearErrors, showError } from "./field-error.js";
import { toastFailure } from "./toast.js";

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
 * @typedef {object} Subject What a form is about.
 * @property {string} key Its draft belongs to this.
 * @property {string} name The dialog shows this under its title.
 */

/**
 * What was typed and not saved, by dialog and subject.
 * @type {Map<string, {typed: Values, base: Values, isCancelled: boolean}>}
 */
const drafts = new Map();
alsoUnsavedIf(() => [...drafts.values()].some(({ isCancelled }) => !isCancelled));

/**
 * Opens a form. It stays open, showing the error, until `save` succeeds. Enter saves, and in a text
 * area Ctrl+Enter does.
 *
 * A new text that Esc or a stray click has closed is there again the next time. After Cancel, or in
 * place of a saved text, it could be saved unawares, so it is only offered.
 * @template {string} [Name=never]
 * @param {string} title
 * @param {readonly Field<Name>[] & (string extends Name ? never : unknown)} fields A list in a
 *   variable needs a const cast, or its names would not be checked as arguments.
 * @param {(values: Record<Name, string>, base: Record<Name, string>) => Promise<unknown>} save
 *   `base` is what they started from. It resolves to false if the user has cancelled a later step.
 * @param {{action?: string, more?: Child, editing?: Editing, subject?: Subject}} [options]
 */
export function formDialog(title, fields, save, { action = "Save", more, editing, subject } = {}) {
  // The title alone is no key, since the forms for two things of one kind share it.
  const owner = editing?.key ?? fields.map(({ value }) => value);
  const draftKey = JSON.stringify([title, subject?.key, owner]);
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
  const base = values();
  const draft = drafts.get(draftKey);
  const offer = h("div", { class: "contents" });
  /** By field, the other version that the user has been shown. @type {Values} */
  const shownClashes = {};
  const clashes = inputs.map(() => h("div", { class: "contents" }));
  const submit = button(action, send, { class: "primary" });
  const body = h(
    "div",
    { class: "form", oninput: keepDraft },
    h("h2", {}, title),
    subject && h("p", { class: "subject", dir: "auto" }, subject.name),
    fields.flatMap(({ label, choices }, at) => [
      h("label", {}, label, choices ? h("span", { class: "dropdown" }, inputs[at]) : inputs[at]),
      clashes[at],
    ]),
    more,
    offer,
    h("div", { class: "outcome contents" }),
    h("div", { class: "row" }, h("span", { class: "gap" }), button("Cancel", cancel), submit),
  );
  const dialog = openDialog(title, "", body);
  dialog.addEventListener("keydown", (event) => {
    const { target } = event;
    const isOneLine = target instanceof Element && target.matches("input:not([type=file]), select");
    const saves = event.ctrlKey || event.metaKey || isOneLine;
    if (event.key !== "Enter" || !saves || isComposing(event)) return;
    event.preventDefault();
    send();
  });
  if (draft && inputs.some(({ name, value }) => draft.typed[name] !== value)) offerDraft(draft);

  /** @param {{typed: Values, base: Values, isCancelled: boolean}} draft */
  function offerDraft(draft) {
    const bringBack = () => {
      for (const input of inputs) input.value = draft.typed[input.name] ?? input.value;
      Object.assign(base, draft.base);
      keepDraft();
      fill(offer);
      inputs[0].focus();
    };
    const replacesText = fields.some(({ value, choices }) => value && !choices);
    if (!draft.isCancelled && !editing && !replacesText) return bringBack();
    const words = h("span", { class: "muted" }, "You left this form without saving.");
    fill(offer, h("div", { class: "row" }, words, button("Bring back what I typed", bringBack)));
  }

  function cancel() {
    const kept = drafts.get(draftKey);
    if (kept) kept.isCancelled = true;
    dialog.close();
  }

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
    drafts.set(draftKey, { typed: values(), base, isCancelled: false });
  }

  async function send() {
    if (submit.disabled) return;
    submit.disabled = true;
    clearErrors(body);
    try {
      if (await isSafeToSave()) {
        const [typed, started] = /** @type {Record<Name, string>[]} */ ([values(), base]);
        if ((await redrawAfter(save(typed, started))) === false) return;
        drafts.delete(draftKey);
        dialog.close();
      }
    } catch (error) {
      // The user may have closed the dialog while the request was on its way.
      if (dialog.open) showError(body, error);
      else toastFailure(error);
    } finally {
      submit.disabled = false;
      // A button loses the focus when it is disabled, and the keys would then miss the form.
      if (dialog.open && !dialog.contains(document.activeElement)) submit.focus();
    }
  }
}
