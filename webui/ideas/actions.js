/** Changes to ideas. Each says what it did in a toast that offers to take it back. */

/** @import { Lane } from "./lanes.js" */
/** @import { IdeaRecord } from "../lib/operations.js" */
/** @import { Arguments, Reply } from "../lib/api-types.js" */
/** @import { Refuse } from "../components/picker.js" */
/** @typedef {{uid: string, id: number, lane: Lane, updated: string}} Target As it is shown. */
/** @typedef {Omit<Arguments<"update">, "id" | "ids" | "base" | "lanes">} IdeaChange */
/** @typedef {string | ((saved: IdeaRecord) => string)} Message */
/** @typedef {(fields: IdeaChange, message: Message, refuse?: Refuse) => unknown} Save */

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
/**
 * By uid, the lane in which this page's own changes have left an idea.
 * @type {Map<string, Pick<Target, "lane" | "updated">>}
 */
const ownLanes = new Map();

/** @param {Target[]} ideas */
function idsOf(ideas) {
  return ideas.map((idea) => (ideas.length > MAX_UIDS ? idea.id : idea.uid));
}

/**
 * Returns the lanes that the user takes some ideas to be in. A quick second key press meets a card
 * that is not drawn anew yet, and must not clash with the first.
 * @param {Target[]} ideas
 */
function lanesOf(ideas) {
  return ideas.map(({ uid, lane, updated }) => {
    const own = ownLanes.get(uid);
    return own && own.updated > updated ? own.lane : lane;
  });
}

/** @param {Target[]} saved */
function noteLanes(saved) {
  for (const { uid, lane, updated } of saved) ownLanes.set(uid, { lane, updated });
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
 * @param {Refuse} [refuse] Shows a failure where the value was typed, in place of a toast.
 * @returns {Promise<boolean>} Whether it worked.
 */
async function attempt(request, refuse) {
  const worked = await tracked(inTurn(request)).then(() => true, refuse ?? toastFailure);
  await refresh();
  return Boolean(worked);
}

/**
 * Says what an update did, and returns whether it changed anything.
 * @param {Reply<"update">} reply
 * @param {Message} message
 */
function report({ action, ideas, on_github, is_unchanged }, message) {
  [lastSaved] = ideas;
  noteLanes(ideas);
  if (is_unchanged) {
    toast(`That changed nothing in ${named(ideas)}`);
    return false;
  }
  const words = typeof message === "string" ? message : message(lastSaved);
  offerUndo(action, on_github ? `${words}. ${on_github}` : words);
  return true;
}

/**
 * Sets fields of some ideas. A move is refused if one of them has left the lane that it is shown in.
 * @param {Target[]} ideas
 * @param {IdeaChange} fields
 * @param {Message} message
 * @param {Refuse} [refuse]
 */
export function update(ideas, fields, message, refuse) {
  const isMove = ["status", "top", "before", "after"].some((name) => name in fields);
  return attempt(async () => {
    const lanes = isMove ? lanesOf(ideas) : [];
    return report(await call("update", { ids: idsOf(ideas), ...fields, lanes }), message);
  }, refuse);
}

/**
 * Changes an idea that is shown in full, unless somebody else has changed those fields since.
 * @param {IdeaRecord} shown
 * @param {IdeaChange} fields
 * @param {Message} message
 * @param {Refuse} [refuse]
 */
export function edit(shown, fields, message, refuse) {
  return attempt(async () => {
    // Two quick changes start from one drawing, and must not clash with each other.
    const latest =
      lastSaved?.uid === shown.uid && lastSaved.updated > shown.updated ? lastSaved : shown;
    lastSaved = null;
    const reply = await call("update", { id: shown.uid, ...fields, base: baseOf(latest) });
    return report(reply, message);
  }, refuse);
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
  return update(ideas, { status: "reopen" }, ({ id, lane }) =>
    ideas.length > 1 ? `Reopened ${named(ideas)}` : `Reopened #${id} in ${capitalized(lane)}`,
  );
}

/** @param {Target[]} ideas */
export function remove(ideas) {
  return attempt(async () => {
    const reply = await call("rm", { ids: idsOf(ideas), lanes: lanesOf(ideas) });
    noteLanes(reply.ideas);
    offerUndo(reply.action, `Removed ${named(ideas)}`);
  }).finally(moveOptimistically(ideas, "removed"));
}

/** @param {Target} idea @param {Target} into */
export function merge(idea, into) {
  return attempt(async () => {
    const lanes = lanesOf([idea, into]);
    const { action, ideas, remarks } = await call("merge", { id: idea.uid, into: into.uid, lanes });
    noteLanes(ideas);
    const message = [`Merged #${idea.id} into #${into.id}`, ...remarks].join("\n");
    offerUndo(action, message, { subjects: [idea] });
  }).finally(moveOptimistically([idea], "dropped"));
}

/**
 * Brings removed ideas back.
 * @param {Target[]} ideas
 */
export function restore(ideas) {
  return attempt(async () => {
    const { action, ideas: restored } = await call("restore_ideas", { ids: idsOf(ideas) });
    noteLanes(restored);
    const where = restored.length === 1 ? ` to ${capitalized(restored[0].lane)}` : "";
    offerUndo(action, `Restored ${named(restored)}${where}`);
  });
}

/**
 * Erases ideas for good.
 * @param {Target[]} ideas
 */
export function purge(ideas) {
  return attempt(async () => {
    const { message } = await call("rm", { ids: idsOf(ideas), lanes: lanesOf(ideas), purge: true });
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
    noteLanes(ideas);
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
