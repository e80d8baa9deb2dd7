/** The stretch of time that the timeline and the flow show, and each idea's phases in it. */

/** @import { Card, Phase } from "../../lib/records.js" */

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

/** @type {[string, string][]} */
const PERIODS = [
  ["", "All time"],
  ...["7", "30", "90", "365"].map(
    (days) => /** @type {[string, string]} */ ([days, `Last ${days} days`]),
  ),
];

export function periodChoice() {
  return dropdown("Period", PERIODS, route.value.options.days ?? "", (days) =>
    setOptions({ days }),
  );
}

/** @returns {Card[]} */
export function liveCards() {
  return LIVE_LANES.flatMap((lane) => shown.value?.[lane] ?? []);
}

/** In milliseconds, up to now. @param {Card[]} cards */
export function period(cards) {
  const end = Date.now();
  const days = Number(route.value.options.days);
  const oldest = cards.reduce((time, card) => Math.min(time, Date.parse(card.created)), end - HOUR);
  return { start: days > 0 ? end - days * DAY : oldest, end };
}

/** @param {Phase[] | undefined} phases @param {number} now */
export function spans(phases = [], now = Date.now()) {
  return phases.map(([key, start, end, isEstimated]) => ({
    key,
    start: Date.parse(start),
    end: end ? Date.parse(end) : now,
    isOver: Boolean(end),
    isEstimated,
  }));
}
