/** Due dates: how near one is, and the dialog that sets one. */

/** @import { Option } from "../components/option-list.js" */
/** @import { Save, Target } from "./actions.js" */
/** @import { Refuse } from "../components/picker.js" */
/** @import { Card } from "../lib/api-types.js" */

import { icon } from "../components/icons.js";
import { matching, pick } from "../components/picker.js";
import { dayAhead, daysUntil, noonOf, today } from "../lib/days.js";
import { h } from "../lib/dom.js";
import { capitalized, dateFormat, dayOf, named } from "../lib/format.js";
import { update } from "./actions.js";
import { lanes } from "./archive.js";
import { ARRANGED_LANES } from "./lanes.js";

// An idea counts as due from this many days before its date, as `LEAD_TIME` in ideas/due.py says.
const LEAD_DAYS = 7;
const WEEK_DAYS = 7;
const WEEKDAY = dateFormat({ weekday: "long" });
const SHORT_WEEKDAY = dateFormat({ weekday: "short" });

/**
 * Returns an idea's due date, or null if it has none or is closed.
 * @param {Pick<Card, "due" | "lane">} card
 */
export function openDue({ due, lane }) {
  return due && ARRANGED_LANES.includes(lane) ? due : null;
}

/** Returns the cards whose due date is near or past, the soonest first. */
export function dueCards() {
  return ARRANGED_LANES.flatMap((lane) => lanes.value?.[lane] ?? [])
    .filter(({ due }) => due && daysUntil(due) <= LEAD_DAYS)
    .sort((a, b) => String(a.due).localeCompare(String(b.due)) || a.id - b.id);
}

/**
 * Writes a day out, as in "Fri, Mar 5".
 * @param {string} day
 */
export function fullDay(day) {
  return `${SHORT_WEEKDAY.format(noonOf(day))}, ${dayOf(noonOf(day))}`;
}

/**
 * Says briefly when a day is, as in "Tomorrow", "Friday" or "3 days overdue".
 * @param {string} day
 */
function nearness(day) {
  const days = daysUntil(day);
  if (days < -1) return `${-days} days overdue`;
  if (days <= 1) return capitalized(["yesterday", "today", "tomorrow"][days + 1]);
  return days < WEEK_DAYS ? WEEKDAY.format(noonOf(day)) : dayOf(noonOf(day));
}

/** @param {string} day */
export function urgency(day) {
  const days = daysUntil(day);
  if (days < 0) return "overdue";
  if (days === 0) return "today";
  return days <= LEAD_DAYS ? "soon" : "later";
}

/**
 * Shows an open idea's due date in the colour of its urgency, or returns null.
 * @param {Pick<Card, "due" | "lane">} card
 */
export function dueMark(card) {
  const day = openDue(card);
  if (!day) return null;
  return h(
    "span",
    { class: `due ${urgency(day)}`, title: `Due ${fullDay(day)}` },
    icon("calendar"),
    h("span", { class: "visually-hidden" }, "Due: "),
    h("span", { class: "clipped" }, nearness(day)),
  );
}

/** Returns the days to choose from by name. They go by this device's calendar, not a hub's. */
function presets() {
  const weekdays = [2, 3, 4, 5, 6].map(dayAhead);
  return [
    ["Today", today.value],
    ["Tomorrow", dayAhead(1)],
    ...weekdays.map((day) => [WEEKDAY.format(noonOf(day)), day]),
    ["In 1 week", dayAhead(WEEK_DAYS)],
    ["In 2 weeks", dayAhead(2 * WEEK_DAYS)],
  ];
}

/**
 * Asks for a due date. Text that starts no word of a preset is sent for the server to parse.
 * @param {(Target & Pick<Card, "due">)[]} ideas
 * @param {Save} [save]
 */
export function askDue(ideas, save = (...change) => update(ideas, ...change)) {
  /** @param {{due: string | null}} saved */
  const message = ({ due }) =>
    due
      ? `${named(ideas)} ${ideas.length > 1 ? "are" : "is"} due ${fullDay(due)}`
      : `Cleared the due date of ${named(ideas)}`;
  /** @param {string} due @param {Refuse} [refuse] */
  const set = (due, refuse) => save({ due }, message, refuse);
  /** @type {Option[]} */
  const options = presets().map(([label, day]) => ({
    label,
    icon: "calendar",
    detail: fullDay(day),
    choose: () => set(day),
  }));
  if (ideas.some(({ due }) => due)) {
    options.push({ label: "No due date", icon: "close", choose: () => set("off") });
  }
  pick(`Due date of ${named(ideas)}, such as March 1`, (typed, refuse) => {
    // Only from the start of a word, or "2 e" would pass for "In 2 weeks".
    const start = ` ${typed.toLowerCase()}`;
    const matches = matching(options, typed).filter(({ label }) =>
      ` ${label.toLowerCase()}`.includes(start),
    );
    if (matches.length) return matches;
    return [{ label: typed, icon: "calendar", choose: () => set(typed, refuse) }];
  });
}
