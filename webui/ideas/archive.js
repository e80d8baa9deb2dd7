/** The page's copy of every idea in brief, kept current by polling the feed. */

/** @import { ApiError } from "../lib/api.js" */
/** @import { Card, Hub, Lane, Status, Suggestions } from "../lib/records.js" */

import { asApiError, call, IS_REMOTE, ignoreFailure } from "../lib/api.js";
import { Signal, watch } from "../lib/signal.js";
import { coalesced } from "../lib/tasks.js";
import { refreshTheme } from "../lib/theme.js";
import { perLane } from "./lanes.js";

const POLL_MILLISECONDS = 1000;
const POLLS_PER_STATUS = 5;

/** Each lane's cards in queue order, or null until they have loaded. */
export const lanes = new Signal(/** @type {Record<Lane, Card[]> | null} */ (null));
/** Why the last poll failed. */
export const trouble = new Signal(/** @type {ApiError | null} */ (null));
export const status = new Signal(/** @type {Status | null} */ (null));
/** What there is to show besides ideas. */
export const extras = new Signal(/** @type {Hub} */ ({ has_prompts: false, has_memstate: false }));
export const labels = new Signal(
  /** @type {Suggestions} */ ({ tags: [], projects: [], names: {}, chat_project: null }),
);

/** @type {Map<string, Card>} */
const cards = new Map();
/** @type {Map<string, {lane: Lane}>} Moves that are shown before the server confirms them. */
const presumed = new Map();
/** @type {string | null} */
let cursor = null;

export function allCards() {
  return Object.values(lanes.value ?? {}).flat();
}

/** @param {string} uid */
export function cardWithUid(uid) {
  return cards.get(uid);
}

/** @param {number | null} id */
export function cardNumbered(id) {
  return id === null ? undefined : allCards().find((card) => card.id === id);
}

/** @param {string} folder */
export function projectName(folder) {
  const { projects, names } = labels.value;
  const known = projects.find((project) => project.folder === folder);
  return known?.name ?? names[folder] ?? folder.split(/[\\/]/).findLast(Boolean) ?? folder;
}

/**
 * Shows cards in a lane at once, so that the next key press meets the next card.
 * @param {{uid: string}[]} ideas
 * @param {Lane} lane
 * @returns {() => void} Goes back to what the server says.
 */
export function presume(ideas, lane) {
  const move = { lane };
  for (const { uid } of ideas) presumed.set(uid, move);
  publish();
  return () => {
    for (const { uid } of ideas) if (presumed.get(uid) === move) presumed.delete(uid);
    publish();
  };
}

function publish() {
  const sorted = perLane(() => /** @type {Card[]} */ ([]));
  for (const card of cards.values()) {
    const lane = presumed.get(card.uid)?.lane ?? card.lane;
    sorted[lane].push(lane === card.lane ? card : { ...card, lane });
  }
  for (const members of Object.values(sorted)) {
    members.sort((a, b) => a.place[0] - b.place[0] || a.place[1] - b.place[1]);
  }
  lanes.set(sorted);
}

export const refresh = coalesced(async () => {
  try {
    const reply = await call("cards", { cursor });
    cursor = reply.cursor;
    if (reply.complete) cards.clear();
    for (const card of reply.cards) cards.set(card.uid, card);
    for (const uid of reply.purged) cards.delete(uid);
    trouble.set(null);
    if (reply.complete || reply.cards.length || reply.purged.length) {
      publish();
      refreshLabels();
    }
  } catch (error) {
    const failure = asApiError(error);
    if (failure.message !== trouble.value?.message) trouble.set(failure);
  }
});

const refreshLabels = coalesced(async () => {
  const reply = await call("suggestions").catch(ignoreFailure);
  if (reply && JSON.stringify(reply) !== JSON.stringify(labels.value)) labels.set(reply);
});

export const refreshStatus = coalesced(async () => {
  const offers = await call("hub").catch(ignoreFailure);
  if (offers && JSON.stringify(offers) !== JSON.stringify(extras.value)) extras.set(offers);
  if (IS_REMOTE) return;
  refreshLabels(); // A chat may have brought a project that no idea has.
  const [reply] = await Promise.all([call("status").catch(ignoreFailure), refreshTheme()]);
  if (reply && JSON.stringify(reply) !== JSON.stringify(status.value)) status.set(reply);
});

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
  addEventListener("hashchange", () => trouble.value && catchUp());
  catchUp();
  setTimeout(poll, POLL_MILLISECONDS);
}

/**
 * Something that the server works out from the ideas, fetched anew whenever they change.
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
  watch([lanes], load, until);
  return { reply, problem, load };
}
