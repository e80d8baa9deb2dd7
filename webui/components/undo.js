/**
 * The changes made in this window, of whatever kind, for Ctrl+Z and the Undo buttons. A change made
 * elsewhere, such as a capture in a chat, is never taken back from here.
 */

import { asApiError } from "../lib/api.js";
import { queue } from "../lib/tasks.js";
import { toast, toastFailure } from "./toast.js";

/**
 * @typedef {object} Step
 * @property {string} message What the change did.
 * @property {() => Promise<string>} takeBack Resolves to a message that says what it took back.
 */

const inTurn = queue();
/** @type {Step[]} The oldest first. */
const steps = [];
/** @type {Set<Promise<unknown>>} */
const underWay = new Set();
/** Whether a change that has no undo has come after the last step. */
let isLastFinal = false;

/**
 * Shows what a change did with an Undo button, and remembers it for Ctrl+Z. Returns what that
 * button does.
 * @param {Step["message"]} message
 * @param {Step["takeBack"]} takeBack
 */
export function reportUndoable(message, takeBack, { stays = false } = {}) {
  const run = rememberUndoable(message, takeBack);
  toast(message, { stays, button: { label: "Undo", run } });
  return run;
}

/**
 * Remembers a change for Ctrl+Z, and returns the handler for an Undo button of the caller's own.
 * @param {Step["message"]} message
 * @param {Step["takeBack"]} takeBack
 */
export function rememberUndoable(message, takeBack) {
  const step = { message, takeBack };
  steps.push(step);
  isLastFinal = false;
  return () => inTurn(() => undo(step));
}

/**
 * Passes a change's result on. Ctrl+Z waits for it and, unless it has called `reportUndoable` by
 * then, does not reach past it without a warning. A result of `false` says that nothing changed.
 * @template Result
 * @param {Promise<Result>} change
 */
export async function tracked(change) {
  const before = steps.at(-1);
  underWay.add(change);
  try {
    const result = await change;
    if (result !== false && steps.at(-1) === before) isLastFinal = true;
    return result;
  } finally {
    underWay.delete(change);
  }
}

/** Takes back the last change. */
export function undoLast() {
  return inTurn(async () => {
    await Promise.allSettled(underWay);
    const step = steps.at(-1);
    if (!step) return toast("Nothing to undo on this page.");
    if (!isLastFinal) return undo(step);
    isLastFinal = false;
    const [earlier] = step.message.split("\n");
    toast(`The last change has no undo. The one before it was: ${earlier}`, {
      button: { label: "Undo that", run: () => inTurn(() => undo(step)) },
    });
  });
}

/** @param {Step} step */
async function undo(step) {
  if (!steps.includes(step)) return;
  try {
    toast(await step.takeBack());
  } catch (error) {
    toastFailure(error);
    // A refusal is for good, and must not block the steps before it.
    if (asApiError(error).code === "unreachable") return;
  }
  steps.splice(steps.indexOf(step), 1);
  isLastFinal = false;
}
