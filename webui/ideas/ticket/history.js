/** An idea's changes in words. */

/** @import { HistoryStep, IdeaRecord, TriageRecord } from "../../lib/operations.js" */

import { time } from "../../components/controls.js";
import { isDay } from "../../lib/days.js";
import { h } from "../../lib/dom.js";
import { capitalized, count, dayOf } from "../../lib/format.js";
import { projectName } from "../archive.js";
import { fullDay } from "../due.js";

/** @type {Record<string, string>} */
const SOURCES = {
  hook: "in Claude Code",
  mcp: "by Claude",
  box: "in the capture box",
  web: "in the dashboard",
  cli: "on the command line",
};

/**
 * The fields of a step that are read here, each as its value before and after. The server
 * describes them only as pairs.
 * @typedef {object} Fields
 * @property {[string | null, string]} [status]
 * @property {[string | null, string]} [text]
 * @property {[string | null, string]} [created]
 * @property {[string | null, string]} [source]
 * @property {[string | null, string | null]} [project]
 * @property {[string[] | null, string[] | null]} [tags]
 * @property {[TriageRecord | null, TriageRecord | null]} [triage]
 * @property {[Extra | null, Extra | null]} [extra]
 */

/** @typedef {Partial<IdeaRecord>} Extra An idea's record has these keys under the same names. */

const RATINGS = /** @type {const} */ (["impact", "size", "model"]);

/** @param {HistoryStep} step */
const fieldsOf = (step) => /** @type {Fields} */ (step.fields);

/**
 * Returns a list item for each change, the newest first.
 * @param {HistoryStep[]} steps
 * @param {string} currentText
 */
export function historyItems(steps, currentText) {
  // A lane is a status and a verdict, and a step names only the one that it changed.
  let status = "inbox";
  let verdict = "";
  let lane = "inbox";
  const items = withoutPins(steps).map((step) => {
    const fields = fieldsOf(step);
    if (fields.status) status = fields.status[1];
    if (fields.triage) verdict = fields.triage[1]?.verdict ?? "";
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
 * Leaves out the steps that only kept the idea in its place as another moved, and their undoing.
 * @param {HistoryStep[]} steps
 */
function withoutPins(steps) {
  /** @param {HistoryStep} step */
  const placements = (step) => fieldsOf(step).extra?.map((extra) => extra?.placed ?? null) ?? [];
  const pins = steps.filter(({ verb }) => verb === "pin");
  const inverses = new Set(pins.map((pin) => JSON.stringify(placements(pin).reverse())));
  return steps.filter(
    (step) =>
      step.verb !== "pin" &&
      !(step.verb === "undo" && inverses.has(JSON.stringify(placements(step)))),
  );
}

/**
 * Shows a step's description. If the idea's text has changed since, it unfolds to the text that the
 * step wrote.
 * @param {string} words
 * @param {HistoryStep} step
 * @param {string} currentText
 */
function withEarlierText(words, step, currentText) {
  const text = fieldsOf(step).text?.[1];
  if (!text || text === currentText) return h("span", {}, words);
  const quote = h("blockquote", { dir: "auto", tabindex: 0 }, text);
  return h("details", {}, h("summary", {}, words), quote);
}

/**
 * Returns a step in words, with who made it unless that was the user.
 * @param {HistoryStep} step
 * @param {string[]} move
 */
function describe(step, move) {
  const { is_creation, verb, actor } = step;
  if (is_creation) return `Captured ${SOURCES[fieldsOf(step).source?.[1] ?? ""] ?? ""}`;
  if (verb === "mask") return "Masked secrets";
  if (verb === "redirect") return "Changed what it waits on, after a merge";
  if (verb === "link") return "Linked to a GitHub issue";
  if (verb === "unlink") return "Stopped following its GitHub issue";
  if (verb === "github") return `${capitalized(move[0] ?? "kept in step")} with its GitHub issue`;
  const phrases = Object.keys(step.fields).flatMap((name) => describeField(step, name));
  const words = [...move, ...phrases].join(", ") || "changed details";
  if (verb === "undo" || verb === "merge") return `${capitalized(words)} (${verb})`;
  if (actor && actor !== "user") return `${capitalized(words)} (${actor})`;
  return capitalized(words);
}

/**
 * Returns the phrases for one changed field, or none if it is not worth a mention.
 * @param {HistoryStep} step
 * @param {string} name A note's field is `note:` and its uid.
 */
function describeField(step, name) {
  const [before, after] = step.fields[name];
  const { project, tags, triage, extra } = fieldsOf(step);
  switch (name.split(":")[0]) {
    case "title":
      return `titled “${after}”`;
    case "text":
      return "edited the text";
    case "number":
      return `renumbered from #${before}`;
    case "project":
      return project?.[1] ? `put in ${projectName(project[1])}` : "cleared the project";
    case "removed":
      return after ? "removed" : "restored";
    case "dup_of":
      return after ? "marked as a duplicate" : "no longer a duplicate";
    case "note":
      return after ? "added a note" : "took back a note";
    case "tags":
      return describeTags(tags?.[0] ?? [], tags?.[1] ?? []);
    case "triage":
      return triage ? describeRatings(...triage) : [];
    case "extra":
      return describeExtra(extra?.[0] ?? {}, extra?.[1] ?? {});
    default:
      return [];
  }
}

/** @param {Extra} before @param {Extra} after */
function describeExtra(before, after) {
  /** @param {keyof Extra} key */
  const changed = (key) => JSON.stringify(before[key]) !== JSON.stringify(after[key]);
  const { due, placed, snoozed_until: until, source_link: source } = after;
  const phrases = [
    changed("due") && (isDay(due) ? `set the due date to ${fullDay(due)}` : "cleared the due date"),
    changed("placed") && (placed ? "placed by hand" : "put back in the automatic order"),
    changed("snoozed_until") &&
      (Date.parse(until ?? "")
        ? `snoozed until ${dayOf(new Date(until ?? ""))}`
        : "ended the snooze"),
    changed("waits_on") && "changed what it waits on",
    changed("source_link") && (source ? `linked to ${source.label}` : "removed the source link"),
    ...describePictures(before.attachments, after.attachments),
  ];
  return phrases.filter((phrase) => phrase !== false);
}

/** @param {unknown} before @param {unknown} after */
function describePictures(before, after) {
  const [had, has] = [before, after].map((list) =>
    (Array.isArray(list) ? list : []).map((picture) => JSON.stringify(picture)),
  );
  const added = has.filter((picture) => !had.includes(picture)).length;
  const removed = had.filter((picture) => !has.includes(picture)).length;
  return [
    added > 0 && `added ${count(added, "picture")}`,
    removed > 0 && `removed ${count(removed, "picture")}`,
  ];
}

/** @param {string[]} before @param {string[]} after */
function describeTags(before, after) {
  const added = after.filter((tag) => !before.includes(tag));
  const removed = before.filter((tag) => !after.includes(tag));
  return [...added.map((tag) => `tagged ${tag}`), ...removed.map((tag) => `untagged ${tag}`)];
}

/** @param {TriageRecord | null} before @param {TriageRecord | null} after */
function describeRatings(before, after) {
  if (!before || !after) return [];
  return RATINGS.filter((key) => before[key] !== after[key]).map(
    (key) => `set ${key} to ${key === "size" ? after.size.toUpperCase() : after[key]}`,
  );
}
