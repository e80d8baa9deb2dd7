/** Changes to anything but ideas. The views that are open draw again after each. */

import { Signal } from "../lib/signal.js";
import { toast, toastFailure } from "./toast.js";

export const changes = new Signal(0);

/** @template T @param {Promise<T>} request */
export function thenRedraw(request) {
  return request.finally(() => changes.set(changes.value + 1));
}

/**
 * Shows a failure in a toast, and with `done`, the success too.
 * @param {Promise<unknown>} request
 * @param {string} [done]
 * @param {() => Promise<unknown>} [undo]
 */
export async function act(request, done, undo) {
  const worked = await thenRedraw(request).then(() => true, toastFailure);
  if (worked && done) toast(done, { button: undo && { label: "Undo", run: () => act(undo()) } });
}
