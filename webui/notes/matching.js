/** The notes that match a search, as a list that can be extended. */

import { moreButton, shownCount } from "../components/more.js";
import { call } from "../lib/api.js";
import { h } from "../lib/dom.js";

// As many as a recall gives.
const MAX_RESULTS = 200;

/**
 * Returns the hits to show, and what goes at their end: a button for more, or that they were cut.
 * @param {string} query
 * @param {string} folder
 * @param {number} first How many to start with.
 * @param {{onlyGood?: boolean}} [narrowing] Leaves out the weak hits, unless all are weak.
 */
export async function matchingNotes(query, folder, first, { onlyGood = false } = {}) {
  const key = `notes ${folder} matching ${query}`;
  const options = { query, folder, k: MAX_RESULTS, episodes: 0, browsing: true };
  const reply = await call("recall", options);
  const good = reply.notes.filter(({ weak }) => !weak);
  const all = onlyGood && good.length ? good : reply.notes;
  const hits = all.slice(0, shownCount(key, first));
  const cut = `These are the best ${MAX_RESULTS}. More words, or a folder, find others.`;
  const more =
    hits.length === MAX_RESULTS
      ? h("p", { class: "muted" }, cut)
      : moreButton(key, hits.length, all.length);
  return { reply, good, hits, more };
}
