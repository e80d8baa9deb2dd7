/** Days of the user's calendar, written as `2027-03-01`. They have no time and no zone. */

import { Signal } from "./signal.js";

const DAY_MILLISECONDS = 86_400_000;

/** The day on this device. `noticeMidnight` keeps it current. */
export const today = new Signal(dayFrom(new Date()));

export function noticeMidnight() {
  today.set(dayFrom(new Date()));
}

/** @param {Date} date */
function dayFrom(date) {
  const parts = [date.getFullYear(), date.getMonth() + 1, date.getDate()];
  return parts.map((part) => String(part).padStart(2, "0")).join("-");
}

/**
 * Returns a day's local noon. Without a time, `Date` would read the day as UTC.
 * @param {string} day
 */
export function noonOf(day) {
  return new Date(`${day}T12:00`);
}

/**
 * Returns how many days a day is ahead, which is negative for one in the past.
 * @param {string} day
 */
export function daysUntil(day) {
  // Rounded, since a day on which the clocks change is longer or shorter.
  return Math.round((noonOf(day).getTime() - noonOf(today.value).getTime()) / DAY_MILLISECONDS);
}

/** @param {number} days */
export function dayAhead(days) {
  const date = noonOf(today.value);
  date.setDate(date.getDate() + days);
  return dayFrom(date);
}

/**
 * Returns whether a value is a day that exists. An edited ideas.json can hold anything.
 * @param {unknown} value
 * @returns {value is string}
 */
export function isDay(value) {
  return typeof value === "string" && dayFrom(noonOf(value)) === value;
}
