/** Changes to anything but ideas. The views that are open draw again after each. */

import { Signal } from "../lib/signal.js";
import { toast, toastFailure } from "./toast.js";
import { reportUndoable, tracked } from "./undo.js";

/** Counts the changes made. Views watch it to know when to fetch again. */
export const changes = new Signal(0);

/**
 * Makes the open views draw again once a request has settled, and passes its result on.
 * @template T
 * @param {Promise<T>} request
 */
export function redrawAfter(request) {
  return tracked(request).finally(() => changes.set(changes.value + 1));
}

/**
 * Awaits a change and redraws. It shows a failure in a toast, and with `done`, the success too.
 * @template Reply
 * @param {Promise<Reply>} request
 * @param {string | ((reply: Reply) => string)} [done]
 * @param {(reply: Reply) => Promise<unknown>} [undo]
 * @returns {Promise<boolean>} Whether it worked.
 */
export async function act(request, done, undo) {
  /** @param {Reply} reply */
  function report(reply) {
    const message = typeof done === "function" ? done(reply) : done;
    if (!message) return;
    if (!undo) return toast(message);
    reportUndoable(message, async () => {
      await redrawAfter(undo(reply));
      return `Undone: ${message}`;
    });
  }
  try {
    await redrawAfter(request.then(report));
    return true;
  } catch (error) {
    toastFailure(error);
    return false;
  }
}
