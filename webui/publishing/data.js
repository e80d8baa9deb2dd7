/** The published data: the copy inside the page and, on a server, the newer one beside it. */

/** @import { Card } from "../lib/api-types.js" */
/** @import { IdeaGroup, Phase, TriageRecord } from "../lib/operations.js" */

/**
 * @typedef {object} PublishedIdea
 * @property {number} id
 * @property {Card["lane"]} lane
 * @property {string} key
 * @property {number} rank
 * @property {string} title
 * @property {string} text
 * @property {string[]} tags
 * @property {string | null} project
 * @property {TriageRecord["verdict"] | null} verdict
 * @property {string | null} triaged
 * @property {string} created
 * @property {string} updated
 * @property {Card["impact"]} impact
 * @property {Card["size"]} size
 * @property {Card["model"]} model
 * @property {string | null} due
 * @property {number} [dup_of]
 * @property {{text: string}[]} notes
 * @property {{id: number, score: number}[]} related
 * @property {{phase: Phase[0], from: string, to: string | null, estimated?: boolean}[]} phases
 * @property {{from: string, to: string | null}[]} finishes
 * @property {string | null} vec
 */

/**
 * @typedef {object} Published
 * @property {string} generated
 * @property {PublishedIdea[]} ideas
 * @property {IdeaGroup[]} groups
 * @property {{model: string, dim: number, query_prefix: string, search_threshold: number,
 *   weak_threshold: number, available: boolean}} embed
 */

const REFETCH_MILLISECONDS = 30_000;

/** False when the page was opened from a file, where nothing can be fetched. */
export const IS_SERVED = location.protocol.startsWith("http");

/** @type {Published} */
let current = JSON.parse(document.getElementById("data")?.textContent ?? "");
let last = { at: 0, done: Promise.resolve() };

export const data = () => current;

/** Fetches `data.json` again, at most twice a minute. If that fails, the current data stays. */
export function refetch() {
  if (IS_SERVED && Date.now() - last.at > REFETCH_MILLISECONDS) {
    const done = fetch(new URL("data.json", location.origin + location.pathname), {
      cache: "no-cache",
    })
      .then((response) => response.json())
      .then((fetched) => {
        // A cache may hold a copy that is older than the page.
        if (fetched.generated >= current.generated) current = fetched;
      })
      .catch(() => {});
    last = { at: Date.now(), done };
  }
  return last.done;
}
