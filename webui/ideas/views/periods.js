/** The stretch of time that the timeline and the flow show, and each idea's phases in it. */

/** @import { Card, Phase } from "../../lib/operations.js" */

import { dropdown } from "../../components/controls.js";
import { route, setOptions } from "../../lib/route.js";
import { LIVE_LANES } from "../lanes.js";
import { shown } from "../shown.js";

export const DAY = 86_400_000;
const HOUR = DAY / 24;

export const PHASES = [
  { key: "inbox", name: "In the inbox", tone: "tone-quiet" },
  { key: "queued", name: "Queued", tone: "tone-soft" },
  { key: "doing", name: "Doing", tone: "tone-strong" },
];

/**
 * The choices of period, by their number of days.
 * @type {[string, string][]}
 */
const PERIODS = [
  ["", "All time"],
  ...["7", "30", "90", "365"].map(
    (days) => /** @type {[string, string]} */ ([days, `Last ${days} days`]),
  ),
];

/** Builds the list that sets the option `days` of the URL. */
export function periodChoice() {
  return dropdown("Period", PERIODS, route.value.options.days ?? "", (days) =>
    setOptions({ days }),
  );
}

/** @returns {Card[]} */
export function liveCards() {
  return LIVE_LANES.flatMap((lane) => shown.value?.[lane] ?? []);
}

/**
 * Returns the chosen period's start and end in milliseconds. "All time" starts at the oldest card,
 * and at least an hour ago.
 * @param {Card[]} cards
 */
export function period(cards) {
  const end = Date.now();
  const days = Number(route.value.options.days);
  const oldest = cards.reduce((time, card) => Math.min(time, Date.parse(card.created)), end - HOUR);
  return { start: days > 0 ? end - days * DAY : oldest, end };
}

/**
 * Converts an idea's phases to milliseconds. One that is not over ends now.
 * @param {Phase[] | undefined} phases
 * @param {number} now
 */
export function spans(phases = [], now = Date.now()) {
  return phases.map(([key, start, end, isEstimated]) => ({
    key,
    start: Date.parse(start),
    end: end ? Date.parse(end) : now,
    isOver: Boolean(end),
    isEstimated,
  }));
}
