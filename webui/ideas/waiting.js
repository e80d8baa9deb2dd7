/** Ideas that are snoozed, or wait on others. */

/** @import { Refuse } from "../components/picker.js" */
/** @import { Card } from "../lib/api-types.js" */
/** @import { Save, Target } from "./actions.js" */
/** @typedef {{uid: string, lane: import("./lanes.js").Lane, snoozed_until?: string | null, waits_on?: string[]}} Waiting */

import { icon } from "../components/icons.js";
import { pick } from "../components/picker.js";
import { h } from "../lib/dom.js";
import { dayOf, named } from "../lib/format.js";
import { update } from "./actions.js";
import { cardByUid } from "./archive.js";
import { ARRANGED_LANES, OPEN_LANES, PARKED_LANES } from "./lanes.js";

const SNOOZES = ["1 week", "2 weeks", "1 month", "3 months", "1 year"];

/**
 * Returns the day on which an idea's snooze ends, or null if it is not snoozed.
 * @param {Waiting} idea
 */
export function endOfSnooze({ snoozed_until: until }) {
  return until && new Date(until) > new Date() ? dayOf(new Date(until)) : null;
}

/**
 * Returns the cards of the ideas that this one waits on, unless they are removed.
 * @param {Waiting} idea
 */
export function awaitedCards({ waits_on: uids }) {
  return (Array.isArray(uids) ? uids : [])
    .flatMap((uid) => cardByUid(uid) ?? [])
    .filter(({ lane }) => lane !== "removed");
}

/**
 * Returns the cards that have the work which an idea waits on. A duplicate that was set aside has
 * left its work to its original.
 * @param {Waiting} idea
 */
function standIns(idea) {
  const cards = new Set(awaitedCards(idea));
  // A set's loop also visits what is added meanwhile, each card once.
  for (const { lane, dup_of } of cards) {
    const original = dup_of && PARKED_LANES.includes(lane) && cardByUid(dup_of);
    if (original) cards.add(original);
  }
  return [...cards];
}

/**
 * Returns the open cards that hold an idea up, as `blockers` in ideas/waiting.py does.
 * @param {Waiting} idea
 */
function blockersOf(idea) {
  /** @param {Card} start */
  function leadsBack(start) {
    const reached = new Set([start]);
    for (const card of reached) for (const next of standIns(card)) reached.add(next);
    return [...reached].some(({ uid }) => uid === idea.uid);
  }
  return standIns(idea)
    .filter(({ lane }) => OPEN_LANES.includes(lane))
    .filter((card) => idea.waits_on?.includes(card.uid) || !leadsBack(card));
}

/**
 * Says why an idea is postponed, in full and briefly. Returns null if it is not, or is closed.
 * @param {Waiting} idea
 */
function postponement(idea) {
  if (!ARRANGED_LANES.includes(idea.lane)) return null;
  const day = endOfSnooze(idea);
  if (day) return { label: `Snoozed until ${day}`, brief: `until ${day}` };
  const blockers = blockersOf(idea);
  if (!blockers.length) return null;
  return { label: `Waits on ${named(blockers)}`, brief: `after ${named(blockers)}` };
}

/**
 * Returns a clock icon for a card that is snoozed or waits on an open idea, and else null.
 * @param {Waiting} card
 * @param {{withWords?: boolean}} [options] For a row that has room for them.
 */
export function waitingMark(card, { withWords = false } = {}) {
  const why = postponement(card);
  if (!why) return null;
  return h(
    "span",
    { class: "postponed", role: "img", "aria-label": why.label, title: why.label },
    icon("clock"),
    withWords && h("span", { class: "clipped" }, why.brief),
  );
}

/**
 * Asks for how long to snooze. Text that starts no preset is sent for the server to parse.
 * @param {(Target & Waiting)[]} ideas
 * @param {Save} [save]
 */
export function askToSnooze(ideas, save = (...change) => update(ideas, ...change)) {
  /** @param {Waiting} saved */
  function message(saved) {
    const day = endOfSnooze(saved);
    if (day) return `Snoozed ${named(ideas)} until ${day}`;
    return `Ended the snooze of ${named(ideas)}`;
  }
  /** @param {string} snooze @param {Refuse} [refuse] */
  const option = (snooze, refuse) => ({
    label: snooze,
    icon: /** @type {const} */ ("clock"),
    choose: () => save({ snooze }, message, refuse),
  });
  const presets = SNOOZES.map((snooze) => option(snooze));
  if (ideas.some(endOfSnooze)) presets.push({ ...option("off"), label: "End the snooze" });
  pick(`Snooze ${named(ideas)} for, or until`, (typed, refuse) => {
    // Only from the start, or "mon" would pass for "1 month".
    const matches = presets.filter(({ label }) =>
      label.toLowerCase().startsWith(typed.toLowerCase()),
    );
    return matches.length ? matches : [option(typed, refuse)];
  });
}
