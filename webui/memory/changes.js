/** Changes to memory. Each says what it did, in a toast that offers to take it back. */

import { redrawAfter } from "../components/changes.js";
import { toastFailure } from "../components/toast.js";
import { reportUndoable } from "../components/undo.js";
import { ApiError, call, newChangeId } from "../lib/api.js";

/** @typedef {{change_id: string}} Caller The server keeps the way back under this id. */

// A toast quotes this much of a rule or a title.
const MAX_QUOTED_CHARACTERS = 60;

/**
 * Makes a change for a form, which shows a failure itself. Resolves to its undo.
 * @template Reply
 * @param {(caller: Caller) => Promise<Reply>} request
 * @param {string | ((reply: Reply) => string)} done
 */
export function save(request, done) {
  const caller = newCaller();
  /** @param {Reply} reply */
  const report = (reply) => announce(typeof done === "string" ? done : done(reply), caller);
  return redrawAfter(request(caller).then(report));
}

/**
 * Makes a change for a button.
 * @template Reply
 * @param {(caller: Caller) => Promise<Reply>} request
 * @param {string | ((reply: Reply) => string)} done
 */
export function change(request, done) {
  return save(request, done).catch(showFailure);
}

/** @returns {Caller} */
export function newCaller() {
  return { change_id: newChangeId() };
}

/**
 * Says what the caller's change has done, and offers its undo, which it also returns.
 * @param {string} message
 * @param {Caller} caller
 */
export function announce(message, { change_id: undo }) {
  return reportUndoable(message, async () => {
    await redrawAfter(call("reverse", { undo }));
    return `Undone: ${message}`;
  });
}

/** @param {unknown} error */
export function showFailure(error) {
  return toastFailure(withoutId(error));
}

/**
 * Rewords the error for something that is gone. The server names it by an id, which no page shows.
 * @param {unknown} error
 */
export function withoutId(error) {
  if (!(error instanceof ApiError && error.code === "not_found")) return error;
  return new ApiError(error.code, "That is no longer there. It was removed or changed elsewhere.");
}

/**
 * Returns the start of a text in quotation marks.
 * @param {string} text
 */
export function quoted(text) {
  const letters = [...text];
  if (letters.length <= MAX_QUOTED_CHARACTERS) return `“${text}”`;
  return `“${letters.slice(0, MAX_QUOTED_CHARACTERS).join("").trimEnd()}…”`;
}
