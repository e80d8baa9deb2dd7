/** Ideas that are snoozed, or wait on others. */

/** @import { IdeaChange, Target } from "./actions.js" */
/** @typedef {{snoozed_until?: string | null, waits_on?: string[]}} Waiting */

import { icon } from "../components/icons.js";
import { matching, pick } from "../components/picker.js";
import { h } from "../lib/dom.js";
import { dayOf, named } from "../lib/format.js";
import { update } from "./actions.js";
import { cardByUid } from "./archive.js";
import { OPEN_LANES } from "./lanes.js";

const SNOOZES = ["1 week", "2 weeks", "1 month", "3 months"];

/**
 * Returns the day on which an idea's snooze ends, or null if it is not snoozed.
 * @param {Waiting} idea
 */
export function endOfSnooze({ snoozed_until: until }) {
  return until && new Date(until) > new Date() ? dayOf(new Date(until)) : null;
}

/**
 * Returns the cards of the ideas that this one waits on.
 * @param {Waiting} idea
 */
export function awaitedCards({ waits_on: uids }) {
  return (Array.isArray(uids) ? uids : []).flatMap((uid) => cardByUid(uid) ?? []);
}

/**
 * Returns a clock icon for a card that is snoozed or waits on an open idea, and else false.
 * @param {Waiting} card
 */
export function waitingMark(card) {
  const day = endOfSnooze(card);
  const blockers = awaitedCards(card).filter(({ lane }) => OPEN_LANES.includes(lane));
  if (!day && !blockers.length) return false;
  const label = day ? `Snoozed until ${day}` : `Waits on ${named(blockers)}`;
  return h("span", { role: "img", "aria-label": label, title: label }, icon("clock"));
}

/**
 * Asks for how long to snooze. Text that matches no preset is sent for the server to parse.
 * @param {Target[]} ideas
 * @param {(fields: IdeaChange, message: string) => unknown} [save]
 */
export function askToSnooze(ideas, save = (...change) => update(ideas, ...change)) {
  /** @param {string} snooze */
  const option = (snooze) => ({
    label: snooze,
    icon: /** @type {const} */ ("clock"),
    choose: () => save({ snooze }, `Snoozed ${named(ideas)}: ${snooze}`),
  });
  pick("Snooze for, or until", (typed) => {
    const matches = matching(SNOOZES.map(option), typed);
    return matches.length ? matches : [option(typed)];
  });
}
