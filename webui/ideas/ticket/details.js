/** The parts of a ticket that are drawn anew from the idea, and hold no typing. */

/** @import { IdeaChange } from "../actions.js" */
/** @import { Child } from "../../lib/dom.js" */
/** @import { Lane } from "../lanes.js" */
/** @import { IdeaRecord } from "../../lib/operations.js" */

import { build, buildInTerminal, canBuild, canOpenTerminal } from "../../builds/actions.js";
import { button, dropdown, iconButton, removableChip, time } from "../../components/controls.js";
import { IS_READ_ONLY } from "../../lib/api.js";
import { isDay } from "../../lib/days.js";
import { h } from "../../lib/dom.js";
import { capitalized } from "../../lib/format.js";
import { linkTo } from "../../lib/route.js";
import { edit, move, remove, reopen, restore } from "../actions.js";
import { allCards, cardById, projectName } from "../archive.js";
import { askToPost, canBePosted, isClosed } from "../commands.js";
import { askProject, askTagToAdd, askToPurge, removeTag } from "../dialogs.js";
import { askDue, fullDay, openDue, urgency } from "../due.js";
import {
  canMerge,
  denyDuplicate,
  mergeIfAgreed,
  mergeIntoOriginal,
  originalOf,
} from "../duplicates.js";
import { pickIdea } from "../idea-picker.js";
import { IMPACTS, LIVE_LANES, MODELS, SIZES } from "../lanes.js";
import { isArranged, isPlaced, moveOnePlace, moveToTop, positionOf, unplace } from "../order.js";
import { ideaLink, repeatableButton } from "../parts.js";
import { askToSnooze, awaitedCards, endOfSnooze } from "../waiting.js";

/**
 * Builds a term and its description for a `<dl>`.
 * @param {string} term
 * @param {...(Child | Child[])} description
 */
function entry(term, ...description) {
  return [h("dt", {}, term), h("dd", {}, ...description)];
}

/**
 * Builds the controls for an idea's lane, order, project, ratings, tags and dates.
 * @param {IdeaRecord} idea
 */
export function properties(idea) {
  const { id, triage, project } = idea;
  const ideas = [idea];
  const consequence = idea.lane === "inbox" ? ", which queues it" : "";

  /**
   * @template {string} Value
   * @param {"impact" | "size" | "model"} name
   * @param {[Value, string][]} choices
   * @param {(value: Value) => IdeaChange} toChange
   */
  function rating(name, choices, toChange) {
    /** @param {Value | ""} value */
    function choose(value) {
      if (value === "") return false;
      const shown = name === "size" ? value.toUpperCase() : value;
      return edit(idea, toChange(value), `Set the ${name} of #${id} to ${shown}${consequence}`);
    }
    /** @type {[Value | "", string][]} */
    const options = triage ? choices : [["", "Not rated"], ...choices];
    const label = capitalized(name);
    return entry(label, dropdown(label, options, String(triage?.[name] ?? ""), choose));
  }

  /** @type {[string, string][]} */
  const lanes = (idea.lane === "removed" ? [idea.lane] : LIVE_LANES).map((lane) => [
    lane,
    capitalized(lane),
  ]);
  /** @param {string} status */
  const chooseLane = (status) => edit(idea, { status }, `Moved #${id} to ${capitalized(status)}`);
  const list = h(
    "dl",
    { class: "properties" },
    entry("Lane", dropdown("Lane", lanes, idea.lane, chooseLane)),
    orderEntry(idea),
    dueEntry(idea),
    entry(
      "Project",
      button(
        project ? projectName(project) : "No project",
        () => askProject(ideas, (...change) => edit(idea, ...change)),
        {
          class: "ghost value",
          title: project,
          "data-key": "project",
        },
      ),
    ),
    rating(
      "impact",
      IMPACTS.map((word, index) => [String(index + 1), `${index + 1} · ${word}`]),
      (impact) => ({ impact: Number(impact) }),
    ),
    rating(
      "size",
      SIZES.map((size) => [size, size.toUpperCase()]),
      (size) => ({ size }),
    ),
    rating(
      "model",
      MODELS.map((model) => [model, capitalized(model)]),
      (model) => ({ model }),
    ),
    entry(
      "Tags",
      idea.tags.map((tag) =>
        removableChip("tag", tag, `Remove tag ${tag}`, () => removeTag(ideas, tag)),
      ),
      button("Add tag", () => askTagToAdd(ideas), { icon: "plus", class: "ghost changing" }),
    ),
    IS_READ_ONLY || isClosed(idea) ? [] : entry("Waits", waits(idea)),
    duplicateEntry(idea),
    sourceEntry(idea),
    canBePosted(idea) && !(idea.github && idea.source_link)
      ? entry(
          "GitHub",
          button("Post as an issue", () => askToPost(idea), { icon: "issue", class: "ghost" }),
        )
      : [],
  );
  return h(
    "fieldset",
    {
      disabled: idea.lane === "removed" || IS_READ_ONLY,
      "aria-label": "Properties",
      // So that a redraw replaces controls that look the same, but would start from old values.
      "data-waits": JSON.stringify([idea.snoozed_until, idea.waits_on]),
    },
    list,
  );
}

/**
 * Returns an idea's card as the board shows it now, which may be ahead of the server.
 * @param {IdeaRecord} idea
 */
function cardOf({ uid }) {
  return allCards().find((card) => card.uid === uid);
}

/**
 * Builds the controls for the position in the lane, which need neither keys nor a mouse.
 * @param {IdeaRecord} idea
 */
function orderEntry(idea) {
  const card = cardOf(idea);
  if (!card || !isArranged(card) || IS_READ_ONLY) return [];
  // A redraw keeps the buttons that look the same, so they must not hold on to the card.
  const cards = () => [cardOf(idea) ?? card];
  const label = "Placed by hand: back to the automatic order";
  return entry(
    "Order",
    h("span", { class: "position" }, positionOf(card)),
    iconButton("top", "Move to the top", () => moveToTop(cards())),
    repeatableButton("up", "Move up", () => moveOnePlace(cards(), "up")),
    repeatableButton("down", "Move down", () => moveOnePlace(cards(), "down")),
    isPlaced(card) && removableChip("pin", "By hand", label, () => unplace(cards())),
  );
}

/** @param {IdeaRecord} idea */
function dueEntry(idea) {
  const ask = () => askDue([idea], (...change) => edit(idea, ...change));
  const properties = { icon: /** @type {const} */ ("calendar"), "data-key": "due" };
  if (!isDay(idea.due)) {
    if (!isArranged(idea) || IS_READ_ONLY) return [];
    return entry("Due", button("Set a date", ask, { ...properties, class: "ghost" }));
  }
  const clear = () => edit(idea, { due: "off" }, `Cleared the due date of #${idea.id}`);
  const level = openDue(idea) ? urgency(idea.due) : "later";
  const label = fullDay(idea.due) + (level === "overdue" || level === "today" ? `, ${level}` : "");
  return entry(
    "Due",
    button(label, ask, { ...properties, class: `ghost value ${level}` }),
    !IS_READ_ONLY && iconButton("close", "Clear the due date", clear),
  );
}

/**
 * Builds the link to the idea that this one repeats, and the two answers to that.
 * @param {IdeaRecord} idea
 */
function duplicateEntry(idea) {
  if (!idea.dup_of) return [];
  const card = cardOf(idea);
  const original = (card && originalOf(card)?.id) ?? idea.dup_of;
  return entry(
    "Duplicate of",
    h("a", { href: linkTo({ idea: original }) }, `#${original}`),
    card && canMerge(card) && button("Merge", () => mergeIntoOriginal(card), { icon: "merge" }),
    isArranged(idea) &&
      button("Not a duplicate", () => denyDuplicate([idea]), { class: "ghost changing" }),
  );
}

/**
 * Names the item in another tool that an idea came from or went to. Only a web address is a link.
 * @param {IdeaRecord} idea
 */
function sourceEntry({ source_link: source }) {
  if (typeof source?.label !== "string") return [];
  const { label, url } = source;
  const link = { href: url, title: url, target: "_blank", rel: "noopener noreferrer" };
  const isOnTheWeb = /^https?:\/\//.test(String(url));
  return entry("Source", isOnTheWeb ? h("a", link, label) : h("span", { class: "plain" }, label));
}

/**
 * Builds the controls for the snooze, and for the ideas that this one waits on.
 * @param {IdeaRecord} idea
 */
function waits(idea) {
  const day = endOfSnooze(idea);
  const others = awaitedCards(idea);
  /** @param {{uid: string}[]} cards @param {string} message */
  const waitOn = (cards, message) => edit(idea, { waits_on: cards.map(({ uid }) => uid) }, message);
  const wake = () => edit(idea, { snooze: "off" }, `Ended the snooze of #${idea.id}`);
  const taken = new Set([idea, ...others].map(({ uid }) => uid));
  const add = () =>
    pickIdea(
      `Have #${idea.id} wait on which idea`,
      (card) => waitOn([...others, card], `#${idea.id} now waits on #${card.id}`),
      { admits: ({ uid, lane }) => !taken.has(uid) && lane !== "removed" },
    );
  return [
    day
      ? removableChip("clock", `Until ${day}`, `Until ${day}: end the snooze`, wake)
      : button("Snooze", () => askToSnooze([idea], (...change) => edit(idea, ...change)), {
          icon: "clock",
          class: "ghost changing",
        }),
    ...others.map((other) =>
      removableChip(other.lane, `#${other.id}`, `Stop waiting on #${other.id}`, () =>
        waitOn(
          others.filter((card) => card !== other),
          `#${idea.id} no longer waits on #${other.id}`,
        ),
      ),
    ),
    button("On another", add, { icon: "plus", class: "ghost changing" }),
  ];
}

/**
 * Shows what a model or an import said of the idea. The defaults that placing it by hand fills in
 * are left out.
 * @param {IdeaRecord} idea
 */
export function triageDetails({ triage }) {
  if (!triage || !(triage.at || triage.why || triage.brief)) return [];
  return [
    h(
      "h3",
      {},
      "Triage",
      triage.at && h("span", { class: "detail" }, triage.by && `${triage.by}, `, time(triage.at)),
    ),
    h(
      "dl",
      { class: "triage" },
      triage.why && entry("Why", triage.why),
      triage.brief && entry("Brief", triage.brief),
    ),
  ];
}

/** @param {IdeaRecord} idea @param {{id: number, title: string, lane: Lane}[]} related */
export function relatedIdeas(idea, related) {
  const canTakeOthers = !IS_READ_ONLY && idea.lane !== "dropped" && idea.lane !== "removed";
  /** @param {number} id */
  function take(id) {
    const card = cardById(id);
    return card && mergeIfAgreed(card, cardOf(idea) ?? idea);
  }
  const rows = related.map((other) =>
    h(
      "li",
      {},
      ideaLink(other),
      canTakeOthers &&
        other.lane !== "dropped" &&
        iconButton("merge", `Merge #${other.id} into this idea`, () => take(other.id)),
    ),
  );
  return rows.length ? [h("h3", {}, "Related"), h("ul", { class: "related" }, rows)] : [];
}

/** @param {IdeaRecord} idea */
export function noteItems({ notes }) {
  return notes.map((note) => h("li", {}, h("p", { dir: "auto" }, note.text), time(note.at)));
}

/**
 * Builds the buttons at the ticket's foot, the likeliest next step first.
 * @param {IdeaRecord} idea
 */
export function actionButtons(idea) {
  const ideas = [idea];
  const purge = iconButton("warning", "Purge…", () => askToPurge(ideas));
  // One key for all, so that the focus stays here as Start turns into Done.
  const primary = { class: "primary", "data-key": "next step" };
  // With the lane, so that a redraw replaces buttons that would expect the idea in its old one.
  const gap = h("span", { class: "gap", "data-from": idea.lane });
  if (idea.lane === "removed")
    return [button("Restore", () => restore(ideas), primary), gap, purge];
  /** @param {string} label @param {Lane} lane */
  const mover = (label, lane, look = {}) => button(label, () => move(ideas, lane), look);
  const removal = [gap, iconButton("removed", "Remove", () => remove(ideas)), purge];
  if (isClosed(idea)) return [button("Reopen", () => reopen(ideas), primary), ...removal];
  const steps =
    idea.lane === "doing"
      ? [mover("Done", "done", primary)]
      : [mover("Start", "doing", primary), mover("Done", "done")];
  const title = "Build it by itself, on a branch for you to review";
  const building = [
    canBuild(idea) && button("Build", () => build(ideas), { icon: "play", title }),
    canBuild(idea) &&
      canOpenTerminal() &&
      iconButton("terminal", "Build in a terminal", () => buildInTerminal(idea)),
  ];
  return [...steps, ...building, mover("Drop", "dropped"), ...removal];
}
