/** The cards that pass the filters in the URL. */

/** @import { Card } from "../lib/api-types.js" */

import { asApiError, call } from "../lib/api.js";
import { onReturn } from "../lib/outage.js";
import { route } from "../lib/route.js";
import { Signal, watch } from "../lib/signal.js";
import { coalesced } from "../lib/tasks.js";
import { lanes } from "./archive.js";
import { perLane } from "./lanes.js";

/** Each lane's cards that pass the filters, or null until they have loaded. */
export const shown = new Signal(lanes.value);

/** @typedef {{ranks: Map<string, number>, weak: Set<string>, remark: string}} SearchResult */

/** The last search's result. It stays until the next one has come. */
export const searchResult = new Signal(/** @type {SearchResult | null} */ (null));

/**
 * Sorts cards in place by search rank, if there is a search. Those that match only by title or
 * number come last.
 * @param {Card[]} cards
 */
export function byRelevance(cards) {
  const ranks = searchResult.value?.ranks;
  /** @param {Card} card */
  const rank = (card) => ranks?.get(card.uid) ?? Number.MAX_SAFE_INTEGER;
  return ranks ? cards.sort((a, b) => rank(a) - rank(b)) : cards;
}

/**
 * Returns a test for a card's title or number. It needs no index, which knows neither numbers nor
 * removed ideas.
 * @param {string} query
 * @returns {(card: Card) => boolean}
 */
export function titleMatcher(query) {
  const words = query.toLowerCase().split(/\s+/);
  const id = Number(query.trim().replace(/^#/, ""));
  return (card) => card.id === id || words.every((word) => card.title.toLowerCase().includes(word));
}

function applyFilters() {
  const all = lanes.value;
  const { project, tag, q } = route.value.options;
  // A page that opens on a search waits for the result, or it would flash the wrong cards.
  if (!all || (q?.trim() && !searchResult.value && !shown.value)) return;
  const hasTitle = titleMatcher(q ?? "");
  /** @param {Card} card */
  const passes = (card) =>
    (!project || card.project === project) &&
    (!tag || card.tags.some((name) => name === tag || name.startsWith(`${tag}/`))) &&
    (!searchResult.value || searchResult.value.ranks.has(card.uid) || hasTitle(card));
  shown.set(perLane((lane) => byRelevance(all[lane].filter(passes))));
}

/** Asks the server which ideas match the query in the URL. */
const search = coalesced(async () => {
  const query = route.value.options.q?.trim();
  if (!query) return;
  const { uids, weak, message } = await call("matches", { query }).catch((error) => ({
    uids: [],
    weak: [],
    message: `Only titles were searched. ${asApiError(error).message}`,
  }));
  if (!route.value.options.q?.trim()) return;
  const ranks = new Map(uids.map((uid, rank) => [uid, rank]));
  searchResult.set({ ranks, weak: new Set(weak), remark: message });
  applyFilters();
});

onReturn(search);

let lastFilters = "";
let lastLanes = lanes.value;

watch([lanes, route], () => {
  const { project, tag, q } = route.value.options;
  const filters = JSON.stringify([project, tag, q]);
  if (filters === lastFilters && lanes.value === lastLanes) return;
  lastFilters = filters;
  lastLanes = lanes.value;
  if (!q?.trim()) searchResult.set(null);
  else if (lanes.value) search();
  applyFilters();
});
