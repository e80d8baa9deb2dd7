/** Searches ideas, notes, plans and memories at once. */

import { call, IS_READ_ONLY, IS_REMOTE, ignoreFailure } from "../lib/api.js";

const ICONS = /** @type {const} */ ({
  idea: "bulb",
  note: "page",
  plan: "council",
  chat: "note",
  rule: "rule",
  entry: "bookmark",
});

/**
 * Returns the matches as options of a list. There are none in a published page or on a device.
 * @param {string} query
 * @param {(view: string) => unknown} open
 */
export async function searchEverything(query, open) {
  if (IS_READ_ONLY || IS_REMOTE || !query) return [];
  const { matches = [] } = (await call("search", { query }).catch(ignoreFailure)) ?? {};
  return matches.map(({ kind, title, view, weak }) => ({
    kind,
    label: title,
    icon: ICONS[kind],
    detail: weak ? `weak match · ${kind}` : kind,
    choose: () => open(view),
  }));
}
