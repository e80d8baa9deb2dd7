/** Shows a refusal beside the field that it is about. */

import { asApiError } from "../lib/api.js";
import { h, uniqueId } from "../lib/dom.js";
import { notice } from "./controls.js";

/**
 * Shows an error after the input whose `name` is the error's field, and moves the focus there. Any
 * other error goes to the form's `.outcome`, or else to its end. Typing in the field removes it.
 * @param {HTMLElement} form
 * @param {unknown} error
 */
export function showError(form, error) {
  const { message, field } = asApiError(error);
  clearErrors(form);
  const input = field && form.querySelector(`[name="${CSS.escape(field)}"]`);
  if (!(input instanceof HTMLElement)) {
    (form.querySelector(".outcome") ?? form).append(errorBox(message));
    return;
  }
  // A message that opens with the argument's name is worded for a program, which sees no labels.
  const box = errorBox(message.replace(new RegExp(`^${field} `), "This "));
  (input.closest("label, .row") ?? input).after(box);
  input.setAttribute("aria-invalid", "true");
  input.setAttribute("aria-describedby", box.id);
  input.addEventListener("input", () => clearErrors(form), { once: true });
  input.focus();
}

/** @param {HTMLElement} form */
export function clearErrors(form) {
  for (const box of form.querySelectorAll(".field-error")) box.remove();
  for (const input of form.querySelectorAll("[aria-invalid]")) {
    input.removeAttribute("aria-invalid");
    input.removeAttribute("aria-describedby");
  }
}

/** @param {string} message */
function errorBox(message) {
  const properties = { class: "field-error", role: "alert", id: uniqueId() };
  return h("div", properties, notice("problem", message));
}
