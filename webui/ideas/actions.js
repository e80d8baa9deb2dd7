/** Changes to ideas. Each says what it did in a toast that offers to take it back. */

/** @import { Lane } from "./lanes.js" */
/** @import { IdeaRecord } from "../lib/operations.js" */
/** @import { Arguments } from "../lib/api-types.js" */
/** @typedef {{uid: string, id: number, lane: Lane}} Target */
/** @typedef {Omit<Arguments<"update">, "id" | "ids" | "base">} IdeaChange */
/** @typedef {string | ((saved: IdeaRecord) => string)} Message */

import { changes } from "../components/changes.js";
import { toast, toastFailure } from "../components/toast.js";
import { reportUndoable, tracked } from "../components/undo.js";
import { asApiError, call } from "../lib/api.js";
import { capitalized, named } from "../lib/format.js";
import { queue } from "../lib/tasks.js";
import { moveOptimistically, placeOptimistically, refresh } from "./archive.js";
import { returnedTo } from "./selection.js";

// More uids than this would not fit in a request. Numbers do.
const MAX_UIDS = 40_000;

const inTurn = queue();
/**
 * The idea as this page's last change left it.
 * @type {IdeaRecord | null}
 */
let lastSaved = null;

/** @param {Target[]} ideas */
function idsOf(ideas) {
  return ideas.map((idea) => (ideas.length > MAX_UIDS ? idea.id : idea.uid));
}

/**
 * Shows a message with an Undo button, and remembers the action for Ctrl+Z.
 * @param {string} action
 * @param {string} message
 * @param {{stays?: boolean, subjects?: {uid: string}[]}} [options] `subjects` is as for `takeBack`.
 */
export function offerUndo(action, message, { stays = false, subjects = [] } = {}) {
  return reportUndoable(message, () => takeBack(action, subjects), { stays });
}

/**
 * Runs a change after the earlier ones, and then refreshes the cards.
 * @param {() => Promise<unknown>} request
 * @returns {Promise<boolean>} Whether it worked. If not, a toast says why.
 */
async function attempt(request) {
  const worked = await tracked(inTurn(request)).then(() => true, toastFailure);
  await refresh();
  return Boolean(worked);
}

/** @param {{action: string, ideas: IdeaRecord[], on_github: string}} reply @param {Message} message */
function report({ action, ideas: [saved], on_github }, message) {
  lastSaved = saved;
  const words = typeof message === "string" ? message : message(saved);
  offerUndo(action, on_github ? `${words}. ${on_github}` : words);
}

/**
 * Sets fields of some ideas.
 * @param {Target[]} ideas
 * @param {IdeaChange} fields
 * @param {Message} message
 */
export function update(ideas, fields, message) {
  return attempt(async () => {
    const reply = await call("update", { ids: idsOf(ideas), ...fields });
    report(reply, message);
  });
}

/**
 * Changes an idea that is shown in full, unless somebody else has changed those fields since.
 * @param {IdeaRecord} shown @param {IdeaChange} fields @param {Message} message
 */
export function edit(shown, fields, message) {
  return attempt(async () => {
    // Two quick changes start from one drawing, and must not clash with each other.
    const latest =
      lastSaved?.uid === shown.uid && lastSaved.updated > shown.updated ? lastSaved : shown;
    lastSaved = null;
    const reply = await call("update", { id: shown.uid, ...fields, base: baseOf(latest) });
    report(reply, message);
  });
}

/**
 * Returns the values that an edit starts from, by the names of the arguments of `update`.
 * @param {IdeaRecord} idea
 */
function baseOf({ lane, project, triage, snoozed_until, waits_on, due }) {
  return {
    status: lane,
    project: project ?? null,
    impact: triage?.impact ?? null,
    size: triage?.size ?? null,
    model: triage?.model ?? null,
    snooze: snoozed_until ?? null,
    waits_on: waits_on ?? [],
    due,
  };
}

/**
 * Moves ideas to a lane. The board shows the move before the server confirms it.
 * @param {Target[]} ideas
 * @param {Lane} lane
 */
export async function move(ideas, lane) {
  const moving = ideas.filter((idea) => idea.lane !== lane);
  if (!moving.length) return;
  const message = `Moved ${named(moving)} to ${capitalized(lane)}`;
  await update(moving, { status: lane }, message).finally(moveOptimistically(moving, lane));
}

/**
 * Puts ideas beside another, in its lane. The board shows that before the server confirms it.
 * @param {Target[]} ideas
 * @param {Target} neighbour
 * @param {boolean} isAfter
 */
export function placeBeside(ideas, neighbour, isAfter) {
  const { uid, id, lane } = neighbour;
  const arriving = ideas.filter((idea) => idea.lane !== lane);
  const where = `${isAfter ? "after" : "before"} #${id}`;
  const message = arriving.length
    ? `Moved ${named(ideas)} to ${capitalized(lane)}, ${where}`
    : `Moved ${named(ideas)} ${where}`;
  /** @type {IdeaChange} */
  const fields = isAfter ? { after: uid } : { before: uid };
  if (arriving.length) fields.status = lane;
  return update(ideas, fields, message)
    .finally(moveOptimistically(arriving, lane))
    .finally(placeOptimistically(ideas, { neighbour: uid, isAfter }));
}

/** @param {Target[]} ideas */
export function placeOnTop(ideas) {
  const onTop = { neighbour: null, isAfter: false };
  return update(ideas, { top: true }, `Moved ${named(ideas)} to the top`).finally(
    placeOptimistically(ideas, onTop),
  );
}

/** @param {Target[]} ideas */
export function reopen(ideas) {
  return update(ideas, { status: "reopen" }, `Reopened ${named(ideas)}`);
}

/** @param {Target[]} ideas */
export function remove(ideas) {
  return attempt(async () => {
    const { action } = await call("rm", { ids: idsOf(ideas) });
    offerUndo(action, `Removed ${named(ideas)}`);
  }).finally(moveOptimistically(ideas, "removed"));
}

/** @param {{id: number}} idea @param {{id: number}} into */
export function merge(idea, into) {
  return attempt(async () => {
    const { action } = await call("merge", { id: idea.id, into: into.id });
    offerUndo(action, `Merged #${idea.id} into #${into.id}`);
  });
}

/**
 * Brings removed ideas back.
 * @param {Target[]} ideas
 */
export function restore(ideas) {
  return attempt(async () => {
    for (const { uid } of ideas) await call("undo", { id: uid });
    toast(`Restored ${named(ideas)}`);
  });
}

/**
 * Erases ideas for good.
 * @param {Target[]} ideas
 */
export function purge(ideas) {
  return attempt(async () => {
    const { message } = await call("rm", { ids: idsOf(ideas), purge: true });
    toast(message, { stays: true });
  });
}

/**
 * Takes back an action, and returns the cursor to its card.
 * @param {string} action
 * @param {{uid: string}[]} subjects The cards to return to. By default, all that it changed.
 */
async function takeBack(action, subjects) {
  try {
    const { message, ideas } = await inTurn(() => call("undo", { action }));
    // Views such as the weekly review show ideas too, and follow only this.
    changes.set(changes.value + 1);
    await refresh();
    returnedTo.set(new Set((subjects.length ? subjects : ideas).map(({ uid }) => uid)));
    return message;
  } catch (error) {
    if (asApiError(error).code !== "not_found") throw error;
    return "That has been undone already.";
  }
}
