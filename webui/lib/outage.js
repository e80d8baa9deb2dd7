/** Follows whether the server answers, so that no part of a page goes on saying that it does not. */

import { Signal } from "./signal.js";
import { pause } from "./tasks.js";

// A failure that passes at once still stays long enough to be read.
const PROBE_MILLISECONDS = 2000;

const WORDS = {
  app: {
    away: "ideamine is not answering. Start it with `ideamine`.",
    back: "ideamine is back. Try again.",
  },
  hub: {
    away: "The hub is not answering. You can still capture ideas.",
    back: "The hub is back. Try again.",
  },
};

/** Counts the times that the server has come back. Whatever has failed to load watches it. */
export const returns = new Signal(0);

let isAway = false;

/**
 * Notes that a request got no answer, and returns what to tell the user.
 * @param {keyof typeof WORDS} server
 */
export function reportOutage(server) {
  if (!isAway) awaitReturn();
  return WORDS[server].away;
}

async function awaitReturn() {
  isAway = true;
  while (isAway) {
    await pause(PROBE_MILLISECONDS);
    isAway = document.hidden || !(await answers());
  }
  returns.set(returns.value + 1);
}

async function answers() {
  try {
    const reply = await fetch("/api/ping", { signal: AbortSignal.timeout(PROBE_MILLISECONDS) });
    // A proxy answers for a hub that is down, but not in JSON.
    await reply.json();
    return true;
  } catch {
    return false;
  }
}

/** @param {string} message */
export function tellsOfOutage(message) {
  return Object.values(WORDS).some(({ away }) => message.includes(away));
}

/**
 * Returns a message about an outage as it should read now. What failed is still not done, so the
 * message changes rather than goes.
 * @param {string} message
 */
export function asOfNow(message) {
  if (isAway) return message;
  return Object.values(WORDS).reduce((text, { away, back }) => text.replace(away, back), message);
}

/**
 * Runs `effect` each time that the server comes back.
 * @param {() => unknown} effect
 * @param {AbortSignal} [until]
 */
export function onReturn(effect, until) {
  returns.watchers.add(effect);
  until?.addEventListener("abort", () => returns.watchers.delete(effect));
}
