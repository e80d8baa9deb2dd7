/** Changes to anything but ideas. The views that are open draw again after each. */

import { Signal } from "../lib/signal.js";
import { toast, toastFailure } from "./toast.js";

/** Counts the changes made. Views watch it to know when to fetch again. */
export const changes = new Signal(0);

/**
 * Makes the open views draw again once a request has settled, and passes its result on.
 * @template T
 * @param {Promise<T>} request
 */
export function redrawAfter(request) {
  return request.finally(() => changes.set(changes.value + 1));
}

/**
 * Awaits a change and redraws. It shows a failure in a toast, and with `done`, the success too.
 * @param {Promise<unknown>} request
 * @param {string} [done]
 * @param {() => Promise<unknown>} [undo]
 */
export async function act(request, done, undo) {
  const worked = await redrawAfter(request).then(() => true, toastFailure);
  if (worked && done) toast(done, { button: undo && { label: "Undo", run: () => act(undo()) } });
}
