/** The stretch of time that the timeline and the flow show, and each idea's phases in it. */

/** @import { Card } from "../../lib/api-types.js" */
/** @import { Phase } from "../../lib/operations.js" */

import { dropdown } from "../../components/controls.js";
import { count } from "../../lib/format.js";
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

const USUAL_DAYS = [7, 30, 90, 365];

/** Returns the number of days that the URL names, or 0 for all time. */
function chosenDays() {
  const { days = "" } = route.value.options;
  return /^\d{1,4}$/.test(days) ? Number(days) : 0;
}

/** Builds the list that sets the option `days` of the URL. */
export function periodChoice() {
  const chosen = chosenDays();
  /** @type {[string, string][]} */
  const choices = [...new Set([0, ...USUAL_DAYS, chosen])].map((days) =>
    days ? [String(days), `Last ${count(days, "day")}`] : ["", "All time"],
  );
  return dropdown("Period", choices, chosen ? String(chosen) : "", (days) => setOptions({ days }));
}

/**
 * Returns the midnight that starts the day of a time, or a day before or after. It goes by the
 * calendar, since a day on which the clocks change is not 24 hours long.
 * @param {number} time
 * @param {number} [daysLater]
 */
export function midnight(time, daysLater = 0) {
  const date = new Date(time);
  return new Date(date.getFullYear(), date.getMonth(), date.getDate() + daysLater).getTime();
}

/** @returns {Card[]} */
export function liveCards() {
  return LIVE_LANES.flatMap((lane) => shown.value?.[lane] ?? []);
}

/**
 * Returns the chosen period's start and end in milliseconds. "Last 7 days" is today and the six days
 * before it. "All time" starts at the oldest card, and at least an hour ago.
 * @param {Card[]} cards
 */
export function period(cards) {
  const end = Date.now();
  const days = chosenDays();
  const oldest = cards.reduce((time, card) => Math.min(time, Date.parse(card.created)), end - HOUR);
  return { start: days ? midnight(end, 1 - days) : oldest, end, isAllTime: !days };
}

/**
 * Converts an idea's phases to milliseconds. One that is not over ends now, and so does any that a
 * clock that was ahead has dated later.
 * @param {Phase[] | undefined} phases
 * @param {number} now
 */
export function spans(phases = [], now = Date.now()) {
  return phases.map(([key, start, end, isEstimated]) => ({
    key,
    start: Math.min(Date.parse(start), now),
    end: end ? Math.min(Date.parse(end), now) : now,
    isOver: Boolean(end),
    isEstimated,
  }));
}
