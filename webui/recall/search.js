/** Searches ideas, notes, plans and memories at once. */

/** @import { Option } from "../components/option-list.js" */

import { toastFailure } from "../components/toast.js";
import { asApiError, call, IS_READ_ONLY, IS_REMOTE } from "../lib/api.js";
import { capitalized } from "../lib/format.js";

const ICONS = /** @type {const} */ ({
  idea: "bulb",
  note: "page",
  plan: "council",
  chat: "note",
  rule: "rule",
  entry: "bookmark",
});

/**
 * The page that lists all matches of a kind.
 * @type {Record<keyof typeof ICONS, string>}
 */
const WHOLE_LISTS = {
  idea: "table",
  note: "notes",
  plan: "notes",
  chat: "memories",
  rule: "guidance",
  entry: "guidance",
};

/**
 * Returns the matches as options of a list, and then the ways to the rest. There are none in a
 * published page or on a device.
 * @param {string} query
 * @param {(view: string) => unknown} open
 * @returns {Promise<(Option & {kind: string})[]>}
 */
export async function searchEverything(query, open) {
  if (IS_READ_ONLY || IS_REMOTE || !query) return [];
  const reply = await call("search", { query, browsing: true }).catch(asApiError);
  if (reply instanceof Error) {
    const choose = () => toastFailure(reply);
    return [{ kind: "failure", label: `Not searched. ${reply.message}`, icon: "warning", choose }];
  }
  const matches = reply.matches.map(({ kind, title, view, weak }) => ({
    kind,
    label: title,
    icon: ICONS[kind],
    detail: weak ? `weak match · ${kind}` : kind,
    choose: () => open(view),
  }));
  const kindsByView = new Map(reply.more.map((kind) => [WHOLE_LISTS[kind], kind]));
  const rest = [...kindsByView].map(([view, kind]) => ({
    kind,
    label: `More matches in ${capitalized(view)}`,
    icon: /** @type {const} */ ("search"),
    choose: () => open(view === "guidance" ? view : `${view}?${new URLSearchParams({ q: query })}`),
  }));
  return [...matches, ...rest];
}
