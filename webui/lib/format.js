/** Formats numbers, amounts and times for display. */

const DAY = dateFormat({ dateStyle: "medium" });
const SHORT_DAY = dateFormat({ month: "short", day: "numeric" });
/** @type {Intl.RelativeTimeFormat | undefined} Made at its first use, like a date format. */
let relative;

/**
 * Returns a format for dates that is made at its first use. A page's first takes some 40 ms.
 * @param {Intl.DateTimeFormatOptions} options
 */
export function dateFormat(options) {
  /** @type {Intl.DateTimeFormat | undefined} */
  let made;
  return {
    /** @param {Date | number} date */
    format(date) {
      made ??= new Intl.DateTimeFormat("en", options);
      return made.format(date);
    },
  };
}

/** @param {string} word */
export function capitalized(word) {
  return word.charAt(0).toUpperCase() + word.slice(1);
}

/** @param {number} amount */
export function number(amount) {
  // The board shows only whole numbers, and a page's first use of `Intl` takes some 20 ms.
  if (Number.isSafeInteger(amount)) return String(amount).replace(/\B(?=(\d{3})+$)/g, ",");
  return amount.toLocaleString("en");
}

/**
 * Returns an amount with its noun, such as `1 idea` or `2 ideas`.
 * @param {number} amount
 * @param {string} noun
 */
export function count(amount, noun) {
  return `${number(amount)} ${noun}${amount === 1 ? "" : "s"}`;
}

/**
 * Names ideas in a message: `#12` for one, and `3 ideas` for several.
 * @param {{id: number}[]} ideas
 */
export function named(ideas) {
  return ideas.length === 1 ? `#${ideas[0].id}` : count(ideas.length, "idea");
}

/**
 * Returns the last part of a path of any system.
 * @param {string} folder
 */
export function folderName(folder) {
  return folder.split(/[\\/]/).findLast(Boolean) ?? folder;
}

/**
 * Formats a time as relative within a week, and as a date after that.
 * @param {string} timestamp
 */
export function when(timestamp) {
  relative ??= new Intl.RelativeTimeFormat("en", { numeric: "auto", style: "short" });
  const minutes = Math.floor((Date.now() - Date.parse(timestamp)) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return relative.format(-minutes, "minute");
  const hours = Math.floor(minutes / 60);
  if (hours < 24) return relative.format(-hours, "hour");
  const days = Math.floor(hours / 24);
  return days < 7 ? relative.format(-days, "day") : DAY.format(new Date(timestamp));
}

/**
 * Formats a cost. Under ten cents it has four decimals, so that it does not read as zero.
 * @param {number} amount
 */
export function dollars(amount) {
  const size = Math.abs(amount);
  // A difference of two sums may be below zero only by their rounding.
  const isNegative = Number(amount.toFixed(4)) < 0;
  return `${isNegative ? "−" : ""}$${size.toFixed(size > 0 && size < 0.1 ? 4 : 2)}`;
}

/**
 * Formats a size on disk as the commands do, such as `12 MB`.
 * @param {number} bytes
 */
export function fileSize(bytes) {
  if (bytes >= 1e9) return `${(bytes / 1e9).toFixed(1)} GB`;
  return `${Math.max(1, Math.round(bytes / 1e6))} MB`;
}

/**
 * Formats a date, without the year if that is the current one.
 * @param {Date} date
 */
export function dayOf(date) {
  return (date.getFullYear() === new Date().getFullYear() ? SHORT_DAY : DAY).format(date);
}

/**
 * Formats a length of time in minutes, hours or days.
 * @param {number} milliseconds
 */
export function duration(milliseconds) {
  const minutes = Math.round(milliseconds / 60_000);
  if (minutes < 90) return `${minutes} min`;
  if (minutes < 48 * 60) return `${Math.round(minutes / 60)} h`;
  return count(Math.round(minutes / (24 * 60)), "day");
}
