/** The cards that pass the filters in the URL. */

/** @import { Card } from "../lib/records.js" */

import { asApiError, call } from "../lib/api.js";
import { route } from "../lib/route.js";
import { Signal, watch } from "../lib/signal.js";
import { coalesced } from "../lib/tasks.js";
import { lanes } from "./archive.js";
import { perLane } from "./lanes.js";

export const shown = new Signal(lanes.value);

/** @typedef {{ranks: Map<string, number>, weak: Set<string>, remark: string}} Found */

/** The last search's result stands until the next has come. */
export const found = new Signal(/** @type {Found | null} */ (null));

/** Best first while there is a search. What only its title or number matches comes last. @param {Card[]} cards */
export function byRelevance(cards) {
  const ranks = found.value?.ranks;
  /** @param {Card} card */
  const rank = (card) => ranks?.get(card.uid) ?? Number.MAX_SAFE_INTEGER;
  return ranks ? cards.sort((a, b) => rank(a) - rank(b)) : cards;
}

/**
 * What can be told without the index, which knows neither numbers nor removed ideas.
 * @param {string} query
 * @returns {(card: Card) => boolean}
 */
export function titleMatcher(query) {
  const words = query.toLowerCase().split(/\s+/);
  const id = Number(query.trim().replace(/^#/, ""));
  return (card) => card.id === id || words.every((word) => card.title.toLowerCase().includes(word));
}

function publish() {
  const all = lanes.value;
  const { project, tag, q } = route.value.options;
  if (!all || (q?.trim() && !found.value && !shown.value)) return;
  const hasTitle = titleMatcher(q ?? "");
  /** @param {Card} card */
  const passes = (card) =>
    (!project || card.project === project) &&
    (!tag || card.tags.includes(tag)) &&
    (!found.value || found.value.ranks.has(card.uid) || hasTitle(card));
  shown.set(perLane((lane) => byRelevance(all[lane].filter(passes))));
}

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
  found.set({ ranks, weak: new Set(weak), remark: message });
  publish();
});

let lastFilters = "";
let lastLanes = lanes.value;

watch([lanes, route], () => {
  const { project, tag, q } = route.value.options;
  const filters = JSON.stringify([project, tag, q]);
  if (filters === lastFilters && lanes.value === lastLanes) return;
  [lastFilters, lastLanes] = [filters, lanes.value];
  if (!q?.trim()) found.set(null);
  else if (lanes.value) search();
  publish();
});
