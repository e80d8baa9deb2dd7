/** The page's copy of every idea in brief, kept current by polling the feed. */

/** @import { ApiError } from "../lib/api.js" */
/** @import { Lane } from "./lanes.js" */
/** @import { Card, Reply } from "../lib/api-types.js" */
/** @import { CardColumns } from "../lib/operations.js" */

import { asApiError, call, IS_REMOTE, ignoreFailure } from "../lib/api.js";
import { noticeMidnight } from "../lib/days.js";
import { folderName } from "../lib/format.js";
import { onReturn, returns } from "../lib/outage.js";
import { Signal, watch } from "../lib/signal.js";
import { coalesced } from "../lib/tasks.js";
import { refreshTheme } from "../lib/theme.js";
import { perLane } from "./lanes.js";

/** @typedef {Omit<Reply<"hub">, "message">} Hub */
/** @typedef {Reply<"status"> & {published?: string}} Status */
/** @typedef {Omit<Reply<"suggestions">, "message">} Suggestions */
/** @typedef {{neighbour: string | null, isAfter: boolean}} Position Beside a uid, or else on top. */

const POLL_MILLISECONDS = 1000;
// The status changes rarely, so only every fifth poll fetches it.
const POLLS_PER_STATUS = 5;

/** Each lane's cards in queue order, or null until they have loaded. */
export const lanes = new Signal(/** @type {Record<Lane, Card[]> | null} */ (null));
/** Why the last poll failed. */
export const pollError = new Signal(/** @type {ApiError | null} */ (null));
export const status = new Signal(/** @type {Status | null} */ (null));
/** What there is to show besides ideas. */
export const extras = new Signal(/** @type {Hub} */ ({ has_prompts: false, has_memstate: false }));
export const labels = new Signal(
  /** @type {Suggestions} */ ({ tags: [], projects: [], names: {}, chat_project: null }),
);

/** Where the last poll ended in the feed. Null asks for every card. */
export const feedCursor = new Signal(/** @type {string | null} */ (null));

/** @type {Map<string, Card>} */
const cards = new Map();
/** @type {Map<string, {lane: Lane}>} Moves that are shown before the server confirms them. */
const pendingMoves = new Map();
/** @type {Set<Position & {uids: string[]}>} The same for positions within a lane, oldest first. */
const pendingPositions = new Set();
/** @type {string | null} The server's day, for which it has ordered the cards. */
let orderedFor = null;

export function allCards() {
  return Object.values(lanes.value ?? {}).flat();
}

/** @param {string} uid */
export function cardByUid(uid) {
  return cards.get(uid);
}

/** @param {number | null} id */
export function cardById(id) {
  return id === null ? undefined : allCards().find((card) => card.id === id);
}

/**
 * Returns the server's name for a project, or else the last part of its folder.
 * @param {string} folder
 */
export function projectName(folder) {
  const { projects, names } = labels.value;
  const listed = projects.find((project) => project.folder === folder);
  return listed?.name ?? names[folder] ?? folderName(folder);
}

/**
 * Shows cards in a lane before the server confirms it, so that the next key press meets the next
 * card.
 * @param {{uid: string}[]} ideas
 * @param {Lane} lane
 * @returns {() => void} Goes back to what the server says.
 */
export function moveOptimistically(ideas, lane) {
  if (!ideas.length) return () => {};
  const move = { lane };
  for (const { uid } of ideas) pendingMoves.set(uid, move);
  updateLanes();
  return () => {
    for (const { uid } of ideas) if (pendingMoves.get(uid) === move) pendingMoves.delete(uid);
    updateLanes();
  };
}

/**
 * Shows cards at a position before the server confirms it, so that the next key press starts there.
 * @param {{uid: string}[]} ideas
 * @param {Position} position
 * @returns {() => void} Goes back to what the server says.
 */
export function placeOptimistically(ideas, position) {
  const pending = { ...position, uids: ideas.map(({ uid }) => uid) };
  // A held key would otherwise have each of its presses applied anew at every further one.
  const previous = [...pendingPositions].at(-1);
  if (previous?.uids.join() === pending.uids.join()) pendingPositions.delete(previous);
  pendingPositions.add(pending);
  updateLanes();
  return () => {
    if (pendingPositions.delete(pending)) updateLanes();
  };
}

/**
 * Returns a lane with those of some cards that it has at a position, in the order of `uids`.
 * @param {Card[]} members
 * @param {Position & {uids: string[]}} pending
 */
function rearranged(members, { uids, neighbour, isAfter }) {
  const order = new Map(uids.map((uid, index) => [uid, index]));
  const moving = members.filter((card) => order.has(card.uid));
  if (!moving.length) return members;
  moving.sort((a, b) => Number(order.get(a.uid)) - Number(order.get(b.uid)));
  const others = members.filter((card) => !order.has(card.uid));
  const beside = neighbour ? others.findIndex((card) => card.uid === neighbour) : 0;
  if (beside < 0) return members;
  const at = beside + Number(isAfter);
  return [...others.slice(0, at), ...moving, ...others.slice(at)];
}

/** Sorts the cards into their lanes, with the pending moves applied. */
function updateLanes() {
  const byLane = perLane(() => /** @type {Card[]} */ ([]));
  for (const card of cards.values()) {
    const lane = pendingMoves.get(card.uid)?.lane ?? card.lane;
    // A copy is drawn anew, which a duplicate needs, since it shows the state of its original.
    byLane[lane].push(lane === card.lane && !card.dup_of ? card : { ...card, lane });
  }
  for (const members of Object.values(byLane)) {
    members.sort(
      (a, b) => a.place[0] - b.place[0] || a.place[1] - b.place[1] || a.place[2] - b.place[2],
    );
  }
  lanes.set(perLane((lane) => [...pendingPositions].reduce(rearranged, byLane[lane])));
}

/**
 * Returns one card of a reply. A loop over the fields' names would take several times as long.
 * @param {CardColumns} columns
 * @param {number} at
 * @returns {Card}
 */
function cardAt(columns, at) {
  return {
    uid: columns.uid[at],
    id: columns.id[at],
    title: columns.title[at],
    lane: columns.lane[at],
    place: columns.place[at],
    tags: columns.tags[at],
    project: columns.project[at],
    created: columns.created[at],
    updated: columns.updated[at],
    notes: columns.notes[at],
    impact: columns.impact[at],
    size: columns.size[at],
    model: columns.model[at],
    snoozed_until: columns.snoozed_until[at],
    waits_on: columns.waits_on[at],
    due: columns.due[at],
    dup_of: columns.dup_of[at],
    pictures: columns.pictures[at],
    awaits_triage: columns.awaits_triage[at],
  };
}

/** Fetches the cards that have changed since the last poll. */
export const refresh = coalesced(async () => {
  noticeMidnight();
  try {
    const reply = await call("cards", { cursor: feedCursor.value, day: orderedFor });
    orderedFor = reply.day;
    feedCursor.set(reply.cursor);
    if (reply.complete) cards.clear();
    for (const [at, uid] of reply.cards.uid.entries()) cards.set(uid, cardAt(reply.cards, at));
    for (const uid of reply.purged) cards.delete(uid);
    pollError.set(null);
    if (reply.complete || reply.cards.uid.length || reply.purged.length) {
      updateLanes();
      refreshLabels();
    }
  } catch (error) {
    const failure = asApiError(error);
    if (failure.message !== pollError.value?.message) pollError.set(failure);
  }
});

/** Fetches the tags and projects. */
const refreshLabels = coalesced(async () => {
  const reply = await call("suggestions").catch(ignoreFailure);
  if (reply && JSON.stringify(reply) !== JSON.stringify(labels.value)) labels.set(reply);
});

/** Fetches what the hub offers and, on this machine, the status and the theme. */
export const refreshStatus = coalesced(async () => {
  const hub = await call("hub").catch(ignoreFailure);
  if (hub && JSON.stringify(hub) !== JSON.stringify(extras.value)) extras.set(hub);
  if (IS_REMOTE) return;
  refreshLabels(); // A chat may have brought a project that no idea has.
  const [reply] = await Promise.all([call("status").catch(ignoreFailure), refreshTheme()]);
  if (reply && JSON.stringify(reply) !== JSON.stringify(status.value)) status.set(reply);
});

/** Polls for as long as the page is open, pausing while it is hidden. */
export function startPolling() {
  let polls = 0;
  const catchUp = () => Promise.all([refresh(), refreshStatus()]);
  function poll() {
    setTimeout(poll, POLL_MILLISECONDS);
    if (document.hidden) return;
    polls += 1;
    if (polls % POLLS_PER_STATUS) refresh();
    else catchUp();
  }
  document.addEventListener("visibilitychange", () => document.hidden || catchUp());
  // A login link may have been opened in this tab.
  addEventListener("hashchange", () => pollError.value && catchUp());
  onReturn(catchUp);
  // The app would work on the status and on the first cards in turns, and so delay the cards.
  refresh().then(refreshStatus);
  setTimeout(poll, POLL_MILLISECONDS);
}

/**
 * Fetches something that the server derives from the ideas, and again whenever they change.
 * @template T
 * @param {() => Promise<T>} request
 * @param {AbortSignal} until
 */
export function followIdeas(request, until) {
  const reply = new Signal(/** @type {T | null} */ (null));
  const problem = new Signal("");
  const load = coalesced(async () => {
    try {
      reply.set(await request());
      problem.set("");
    } catch (error) {
      problem.set(asApiError(error).message);
    }
  });
  watch([lanes, returns], load, until);
  return { reply, problem, load };
}
