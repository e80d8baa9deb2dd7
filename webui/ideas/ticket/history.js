/** An idea's changes in words. */

/** @import { Step } from "../../lib/records.js" */

import { time } from "../../components/controls.js";
import { h } from "../../lib/dom.js";
import { capitalized } from "../../lib/format.js";
import { projectName } from "../archive.js";

/** @type {Record<string, string>} */
const SOURCES = {
  hook: "in Claude Code",
  mcp: "by Claude",
  box: "in the capture box",
  web: "in the dashboard",
  cli: "on the command line",
};

/** @type {Record<string, (before: any, after: any) => string | string[]>} */
const PHRASES = {
  title: (_, title) => `titled “${title}”`,
  text: () => "edited the text",
  number: (before) => `renumbered from #${before}`,
  project: (_, folder) => (folder ? `put in ${projectName(folder)}` : "cleared the project"),
  removed: (_, at) => (at ? "removed" : "restored"),
  dup_of: (_, other) => (other ? "marked as a duplicate" : "no longer a duplicate"),
  note: (_, note) => (note ? "added a note" : "took back a note"),
  tags: (before, after) => [
    ...missingFrom(before, after).map((tag) => `tagged ${tag}`),
    ...missingFrom(after, before).map((tag) => `untagged ${tag}`),
  ],
  triage: (before, after) =>
    ["impact", "size", "model"]
      .filter((key) => before && after && before[key] !== after[key])
      .map((key) => `set ${key} to ${key === "size" ? after.size.toUpperCase() : after[key]}`),
};

/** @param {string[] | null} present @param {string[] | null} wanted */
function missingFrom(present, wanted) {
  return (wanted ?? []).filter((tag) => !present?.includes(tag));
}

/**
 * Returns a list item for each change, the newest first.
 * @param {Step[]} steps
 * @param {string} currentText
 */
export function historyItems(steps, currentText) {
  // A lane is a status and a verdict, and a step names only the one that it changed.
  let status = "inbox";
  let verdict = "";
  let lane = "inbox";
  const items = steps.map((step) => {
    const { fields } = step;
    if (fields.status) status = fields.status[1];
    if (fields.triage) verdict = fields.triage[1]?.verdict;
    const before = lane;
    lane = status === "triaged" ? verdict || "inbox" : status;
    const words = describe(step, lane === before ? [] : [`moved to ${capitalized(lane)}`]);
    return h(
      "li",
      {},
      withEarlierText(words, step, currentText),
      time(fields.created?.[1] ?? step.at),
    );
  });
  return items.reverse();
}

/**
 * Shows a step's description. If the idea's text has changed since, it unfolds to the text that the
 * step wrote.
 * @param {string} words
 * @param {Step} step
 * @param {string} currentText
 */
function withEarlierText(words, step, currentText) {
  const text = step.fields.text?.[1];
  if (!text || text === currentText) return h("span", {}, words);
  const quote = h("blockquote", { dir: "auto", tabindex: 0 }, text);
  return h("details", {}, h("summary", {}, words), quote);
}

/**
 * Returns a step in words, with who made it unless that was the user.
 * @param {Step} step
 * @param {string[]} move
 */
function describe({ is_creation, fields, verb, actor }, move) {
  if (is_creation) return `Captured ${SOURCES[fields.source?.[1]] ?? ""}`;
  if (verb === "mask") return "Masked secrets";
  const phrases = Object.entries(fields).flatMap(
    ([name, [before, after]]) => PHRASES[name.split(":")[0]]?.(before, after) ?? [],
  );
  const words = [...move, ...phrases].join(", ") || "changed details";
  if (verb === "undo") return `${capitalized(words)} (undo)`;
  if (actor && actor !== "user") return `${capitalized(words)} (${actor})`;
  return capitalized(words);
}
