/** The dialogs that ask for a lane, project, tag or other idea, and then make the change. */

/** @import { Option } from "../components/option-list.js" */
/** @import { IdeaChange, Target } from "./actions.js" */

import { matching, pick } from "../components/picker.js";
import { agreesTo } from "../components/question.js";
import { capitalized, named, number } from "../lib/format.js";
import { setOptions } from "../lib/route.js";
import { move, purge, update } from "./actions.js";
import { allCards, labels, projectName } from "./archive.js";
import { mergeIfAgreed } from "./duplicates.js";
import { pickIdea } from "./idea-picker.js";
import { LIVE_LANES } from "./lanes.js";

// Matches the start of `~/shop`, `/srv/shop` or `C:\shop`.
const ABSOLUTE_PATH = /^(~|[\\/]|[a-z]:[\\/])/i;

/** @param {(folder: string) => unknown} choose @returns {Option[]} */
function projectOptions(choose) {
  return labels.value.projects.map(({ name, folder, ideas }) => ({
    label: name,
    icon: "folder",
    detail: number(ideas),
    choose: () => choose(folder),
  }));
}

/** @param {(tag: string) => unknown} choose @returns {Option[]} */
function tagOptions(choose) {
  return labels.value.tags.map(({ name, ideas }) => ({
    label: name,
    icon: "tag",
    detail: number(ideas),
    choose: () => choose(name),
  }));
}

export function askProjectFilter() {
  const options = projectOptions((project) => setOptions({ project }));
  pick("Filter by project", (typed) => matching(options, typed), "No such project has ideas.");
}

/** Counts the ideas under each tag, where `billing/stripe` is also under `billing`. */
function tagTotals() {
  /** @type {Map<string, number>} */
  const totals = new Map();
  for (const { tags, lane } of allCards()) {
    if (lane === "removed") continue;
    const withParents = tags.flatMap((tag) =>
      tag.split("/").map((_, at, parts) => parts.slice(0, at + 1).join("/")),
    );
    for (const tag of new Set(withParents)) totals.set(tag, (totals.get(tag) ?? 0) + 1);
  }
  return [...totals].sort(([a, inA], [b, inB]) => inB - inA || a.localeCompare(b));
}

export function askTagFilter() {
  /** @type {Option[]} */
  const options = tagTotals().map(([tag, ideas]) => ({
    label: tag,
    icon: "tag",
    detail: number(ideas),
    choose: () => setOptions({ tag }),
  }));
  pick("Filter by tag", (typed) => matching(options, typed), "No idea has such a tag.");
}

/** @param {Target[]} ideas */
export function askLane(ideas) {
  const options = LIVE_LANES.map((lane) => ({
    label: capitalized(lane),
    icon: lane,
    choose: () => move(ideas, lane),
  }));
  pick(`Move ${named(ideas)} to`, (typed) => matching(options, typed));
}

/**
 * Asks for a project, and puts the ideas in it.
 * @param {Target[]} ideas
 * @param {(fields: IdeaChange, message: string) => unknown} [save]
 */
export function askProject(ideas, save = (...change) => update(ideas, ...change)) {
  /** @param {string} project */
  const set = (project) =>
    save(
      { project },
      project
        ? `Put ${named(ideas)} in ${projectName(project)}`
        : `Cleared the project of ${named(ideas)}`,
    );
  askForProject(`Project of ${named(ideas)}`, set);
}

/**
 * Asks for a project, by its name or its folder.
 * @param {string} question
 * @param {(folder: string) => unknown} set Gets an empty text for no project.
 */
export function askForProject(question, set) {
  /** @type {Option[]} */
  const existing = [
    ...projectOptions(set),
    { label: "No project", icon: "close", choose: () => set("") },
  ];
  pick(
    question,
    (typed) =>
      ABSOLUTE_PATH.test(typed)
        ? [{ label: typed, icon: "folder", detail: "folder", choose: () => set(typed) }]
        : matching(existing, typed),
    "No project has that name. For a new one, type its folder’s full path.",
  );
}

/**
 * Asks for a tag, existing or new, and adds it.
 * @param {Target[]} ideas
 */
export function askTagToAdd(ideas) {
  /** @param {string} tag */
  const add = (tag) => update(ideas, { add_tags: [tag] }, `Tagged ${named(ideas)} with ${tag}`);
  const existing = tagOptions(add);
  pick(
    `Add a tag to ${named(ideas)}`,
    (typed) => {
      // As the server stores it, so that the option shows what will be saved.
      const tag = typed
        .replace(/^#+\s*/, "")
        .replace(/\s*,\s*#*/g, ",")
        .replace(/\s+/g, "-")
        .toLowerCase();
      const options = matching(existing, tag);
      if (!tag || options[0]?.label === tag) return options;
      return [{ label: tag, icon: "plus", detail: "new tag", choose: () => add(tag) }, ...options];
    },
    "Type the name of a new tag.",
  );
}

/** @param {Target[]} ideas @param {string} tag */
export function removeTag(ideas, tag) {
  return update(ideas, { remove_tags: [tag] }, `Took ${tag} off ${named(ideas)}`);
}

/** @param {(Target & {tags: string[]})[]} ideas */
export function askTagToRemove(ideas) {
  /** @type {Option[]} */
  const options = [...new Set(ideas.flatMap((idea) => idea.tags))].map((tag) => ({
    label: tag,
    icon: "tag",
    choose: () => removeTag(ideas, tag),
  }));
  pick(
    `Remove a tag from ${named(ideas)}`,
    (typed) => matching(options, typed),
    "No such tag to remove.",
  );
}

/**
 * Asks before purging, which cannot be undone.
 * @param {Target[]} ideas
 */
export async function askToPurge(ideas) {
  const consequence = "The text, notes and history are erased. This cannot be undone.";
  const agreement = { label: "Purge for good", kind: /** @type {const} */ ("danger") };
  if (await agreesTo(`Purge ${named(ideas)}?`, consequence, agreement)) await purge(ideas);
}

/**
 * Asks which idea to merge this one into.
 * @param {Target} idea
 */
export function askToMerge(idea) {
  pickIdea(`Merge #${idea.id} into`, (into) => mergeIfAgreed(idea, into), {
    admits: ({ uid, lane }) => uid !== idea.uid && lane !== "removed" && lane !== "dropped",
  });
}
