/** The one search, as options of a list. */

import { call, IS_READ_ONLY, IS_REMOTE, ignoreFailure } from "../lib/api.js";

const ICONS = /** @type {const} */ ({
  idea: "bulb",
  note: "page",
  plan: "council",
  chat: "note",
  rule: "rule",
  entry: "bookmark",
});

/** @param {string} query @param {(view: string) => unknown} open */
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
