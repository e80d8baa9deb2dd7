import { asApiError } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { followJob } from "../lib/jobs.js";
import { button } from "./controls.js";
import { toast, toasts } from "./toast.js";

export function spinner() {
  return h("span", { class: "spinner", "aria-hidden": true });
}

/**
 * Shows a job's progress with a way to cancel it, and then how it ended.
 * @param {string} label Stands until the job reports something.
 * @param {Parameters<typeof followJob>[0]} start
 * @returns {Promise<string | null>} Its result, unless it failed.
 */
export async function withProgress(label, start) {
  const cancelling = new AbortController();
  const words = h("p", {}, label);
  const cancel = button("Cancel", () => cancelling.abort());
  const element = h("div", { class: "toast working" }, spinner(), words, cancel);
  toasts.prepend(element);
  try {
    return await followJob(start, {
      onProgress: (message) => message === words.textContent || words.replaceChildren(message),
      cancel: cancelling.signal,
    });
  } catch (error) {
    const { code, message } = asApiError(error);
    toast(code === "cancelled" ? "Cancelled." : message, { isError: code !== "cancelled" });
    return null;
  } finally {
    element.remove();
  }
}
