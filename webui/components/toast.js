/** Short messages at the edge of the window. */

import { asApiError } from "../lib/api.js";
import { h, withCode } from "../lib/dom.js";
import { asOfNow, onReturn, tellsOfOutage } from "../lib/outage.js";
import { button, iconButton } from "./controls.js";

// Leaves time to read the message and reach its Undo button.
const SHOWN_MILLISECONDS = 8000;

export const toasts = h("div", { class: "toasts", role: "status" });

/** @type {{element: HTMLElement, message: string} | null} */
let outageToast = null;

/**
 * Shows a message in place of the last one. An error stays until it is replaced or dismissed.
 * @param {string} message
 * @param {{isError?: boolean, stays?: boolean, button?: {label: string, run: () => unknown}}} [options]
 */
export function toast(message, { isError = false, stays = isError, button: offer } = {}) {
  const dismiss = () => element.remove();
  const accept = () => {
    dismiss();
    offer?.run();
  };
  /** @type {HTMLElement} */
  const element = h(
    "div",
    { class: isError ? "toast error" : "toast" },
    h("p", {}, withCode(message)),
    offer && button(offer.label, accept),
    iconButton("close", "Dismiss", dismiss),
  );

  /** Dismisses the toast, unless the pointer or the focus is on it. */
  function expire() {
    if (element.matches(":hover, :focus-within")) setTimeout(expire, SHOWN_MILLISECONDS);
    else dismiss();
  }
  toasts.querySelector(".toast:not(.working, .kept)")?.remove();
  toasts.append(element);
  if (!stays) setTimeout(expire, SHOWN_MILLISECONDS);
  outageToast = tellsOfOutage(message) ? { element, message } : null;
}

// It is no error any more, and so goes by itself.
onReturn(() => {
  if (outageToast?.element.isConnected) toast(asOfNow(outageToast.message));
});

/**
 * Shows a failed request's message, and returns null in place of its reply.
 * @param {unknown} error
 */
export function toastFailure(error) {
  toast(asApiError(error).message, { isError: true });
  return null;
}
