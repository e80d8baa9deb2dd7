/** What can be done to ideas. The keys, the palette and the selection's bar all read this list. */

/** @import { Card } from "../lib/api-types.js" */

import { build, buildInTerminal, canBuild, canOpenTerminal } from "../builds/actions.js";
import { buildAddress, HAS_BUILDS, openBuildOf } from "../builds/state.js";
import { IS_READ_ONLY, IS_REMOTE } from "../lib/api.js";
import { capitalized } from "../lib/format.js";
import { move, remove, reopen, restore } from "./actions.js";
import {
  askLane,
  askProject,
  askTagToAdd,
  askTagToRemove,
  askToMerge,
  askToPurge,
} from "./dialogs.js";
import { askDue } from "./due.js";
import { canMerge, denyDuplicate, mergeIntoOriginal, originalOf } from "./duplicates.js";
import { LIVE_LANES } from "./lanes.js";
import { isArranged, isPlaced, moveOnePlace, moveToTop, unplace } from "./order.js";
import { askToSnooze } from "./waiting.js";

/**
 * @typedef {object} IdeaCommand
 * @property {string} label
 * @property {import("../components/icons.js").IconName} icon
 * @property {string[]} chords
 * @property {(card: Card) => boolean} fits
 * @property {(cards: Card[]) => unknown} run
 * @property {boolean} [isInBar]
 * @property {boolean} [isForOne] Whether it is offered only for a single idea.
 * @property {boolean} [repeats] Whether holding its key runs it again.
 */

/** @param {Card} card */
const isLive = (card) => card.lane !== "removed";

/** @param {{lane: string}} idea */
export const isClosed = (idea) => ["done", "skip", "dropped"].includes(idea.lane);

/** @param {{lane: string}} idea */
export const canBePosted = ({ lane }) =>
  !IS_REMOTE && !IS_READ_ONLY && !["done", "dropped", "removed"].includes(lane);

/** @param {{id: number, uid: string}} idea */
export const askToPost = async (idea) => (await import("./github.js")).askToPost(idea);

/** @type {IdeaCommand[]} */
const BUILDING = [
  { label: "Build", icon: "play", chords: ["b"], fits: canBuild, run: build, isInBar: true },
  {
    label: "Open its build",
    icon: "branch",
    chords: ["v"],
    fits: (card) => Boolean(openBuildOf(card)),
    run: ([card]) => location.assign(buildAddress(card.id)),
  },
];

/** @type {IdeaCommand[]} */
const ARRANGING = [
  .../** @type {const} */ (["up", "down"]).map((direction) => ({
    label: `Move ${direction}`,
    icon: direction,
    chords: [`alt+arrow${direction}`],
    fits: isArranged,
    run: (/** @type {Card[]} */ cards) => moveOnePlace(cards, direction),
    repeats: true,
  })),
  {
    label: "Move to the top",
    icon: "top",
    chords: ["alt+shift+arrowup"],
    fits: isArranged,
    run: moveToTop,
  },
  {
    label: "Back to the automatic order",
    icon: "pin",
    chords: ["0"],
    fits: isPlaced,
    run: unplace,
  },
];

/** @type {IdeaCommand[]} */
const CHANGES = [
  { label: "Move", icon: "arrow", chords: ["m"], fits: isLive, run: askLane, isInBar: true },
  { label: "Add tag", icon: "tag", chords: ["t"], fits: isLive, run: askTagToAdd, isInBar: true },
  {
    label: "Remove tag",
    icon: "tag",
    chords: ["shift+t"],
    fits: (card) => isLive(card) && card.tags.length > 0,
    run: askTagToRemove,
    isInBar: true,
  },
  {
    label: "Set project",
    icon: "folder",
    chords: ["p"],
    fits: isLive,
    run: askProject,
    isInBar: true,
  },
  {
    label: "Set due date",
    icon: "calendar",
    chords: ["d"],
    fits: isArranged,
    run: askDue,
    isInBar: true,
  },
  ...ARRANGING,
  ...LIVE_LANES.map((lane, index) => ({
    label: `Move to ${capitalized(lane)}`,
    icon: lane,
    chords: [String(index + 1)],
    fits: isLive,
    run: (/** @type {Card[]} */ cards) => move(cards, lane),
  })),
  ...(HAS_BUILDS ? BUILDING : []),
  {
    label: "Build in a terminal",
    icon: "terminal",
    chords: [],
    fits: (card) => canOpenTerminal() && isLive(card) && !isClosed(card),
    isForOne: true,
    run: ([card]) => buildInTerminal(card),
  },
  {
    label: "Merge into the idea it repeats",
    icon: "merge",
    chords: ["="],
    fits: canMerge,
    isForOne: true,
    run: ([card]) => mergeIntoOriginal(card),
  },
  {
    label: "Not a duplicate",
    icon: "close",
    chords: [],
    fits: (card) => Boolean(originalOf(card)),
    run: denyDuplicate,
  },
  {
    label: "Merge into another idea",
    icon: "merge",
    chords: [],
    fits: isLive,
    isForOne: true,
    run: ([card]) => askToMerge(card),
  },
  {
    label: "Post as a GitHub issue",
    icon: "issue",
    chords: [],
    fits: canBePosted,
    isForOne: true,
    run: ([card]) => askToPost(card),
  },
  {
    label: "Add to a collection",
    icon: "bookmark",
    chords: [],
    fits: (card) => isLive(card) && !IS_REMOTE,
    run: async (cards) =>
      (await import("../memory/parts.js")).askToCollect(cards.map(({ id }) => `#${id}`)),
  },
  {
    label: "Snooze",
    icon: "clock",
    chords: ["z"],
    fits: (card) => isLive(card) && !isClosed(card),
    run: askToSnooze,
    isInBar: true,
  },
  { label: "Reopen", icon: "undo", chords: ["o"], fits: isClosed, run: reopen },
  {
    label: "Remove",
    icon: "removed",
    chords: ["delete", "backspace"],
    fits: isLive,
    run: remove,
    isInBar: true,
  },
  {
    label: "Restore",
    icon: "undo",
    chords: ["r"],
    fits: (card) => !isLive(card),
    run: restore,
    isInBar: true,
  },
  {
    label: "Purge",
    icon: "warning",
    chords: [],
    fits: (card) => !isLive(card),
    run: askToPurge,
    isInBar: true,
  },
];

export const IDEA_COMMANDS = IS_READ_ONLY ? [] : CHANGES;
