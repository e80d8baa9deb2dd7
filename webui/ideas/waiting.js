/** Ideas that are snoozed, or wait on others. */

/** @import { Target } from "./actions.js" */
/** @typedef {{snoozed_until?: string | null, waits_on?: string[]}} Waiting */

import { icon } from "../components/icons.js";
import { matching, pick } from "../components/picker.js";
import { h } from "../lib/dom.js";
import { dayOf, named } from "../lib/format.js";
import { update } from "./actions.js";
import { cardWithUid } from "./archive.js";

const SNOOZES = ["1 week", "2 weeks", "1 month", "3 months"];
const OPEN_LANES = ["inbox", "do", "maybe", "doing"];

/** The day that it ends, if it is snoozed. @param {Waiting} idea */
export function endOfSnooze({ snoozed_until: until }) {
  return until && new Date(until) > new Date() ? dayOf(new Date(until)) : null;
}

/** @param {Waiting} idea */
export function awaited({ waits_on: uids }) {
  return (Array.isArray(uids) ? uids : []).flatMap((uid) => cardWithUid(uid) ?? []);
}

/** @param {Waiting} card */
export function waitingMark(card) {
  const day = endOfSnooze(card);
  const blockers = awaited(card).filter(({ lane }) => OPEN_LANES.includes(lane));
  const label = day ? `Snoozed until ${day}` : blockers.length > 0 && `Waits on ${named(blockers)}`;
  return label && h("span", { role: "img", "aria-label": label, title: label }, icon("clock"));
}

/**
 * @param {Target[]} ideas
 * @param {(fields: object, message: string) => unknown} [save]
 */
export function askToSnooze(ideas, save = (...change) => update(ideas, ...change)) {
  /** @param {string} snooze */
  const option = (snooze) => ({
    label: snooze,
    icon: /** @type {const} */ ("clock"),
    choose: () => save({ snooze }, `Snoozed ${named(ideas)}: ${snooze}`),
  });
  pick("Snooze for, or until", (typed) => {
    const fitting = matching(SNOOZES.map(option), typed);
    return fitting.length ? fitting : [option(typed)];
  });
}
