/** Keeps elements filled with content that has to be fetched. */

/** @import { Child } from "../lib/dom.js" */

import { labels } from "../ideas/archive.js";
import { asApiError } from "../lib/api.js";
import { h, redraw } from "../lib/dom.js";
import { returns } from "../lib/outage.js";
import { route } from "../lib/route.js";
import { watch } from "../lib/signal.js";
import { coalesced, pause, repeat } from "../lib/tasks.js";
import { offered } from "../models/actions.js";
import { changes } from "./changes.js";
import { blank } from "./controls.js";
import { extensions } from "./more.js";

// Chats and commands change things without telling the page, so it asks again this often.
const POLL_MILLISECONDS = 2000;

/**
 * Keeps an element filled with what `draw` fetches, again whenever one of `signals` changes.
 * @param {HTMLElement} element
 * @param {Parameters<typeof watch>[0]} signals
 * @param {AbortSignal} until
 * @param {() => Promise<(Child | Child[])[]>} draw
 * @returns {() => Promise<unknown>} Draws it again.
 */
export function keepLoaded(element, signals, until, draw) {
  element.append(h("p", { class: "blank loading" }, "Loading…"));
  const load = coalesced(async () => {
    try {
      if (!until.aborted) redraw(element, ...(await draw()));
    } catch (error) {
      redraw(element, blank("warning", "This cannot be shown", asApiError(error).message));
    }
  });
  watch([...signals, extensions, returns], load, until);
  return load;
}

/**
 * Works like `keepLoaded`, and draws again whenever the URL changes, after each `act`, and every
 * few seconds.
 * @param {HTMLElement} element
 * @param {AbortSignal} until
 * @param {() => Promise<(Child | Child[])[]>} draw
 */
export function keepLive(element, until, draw, intervalMilliseconds = POLL_MILLISECONDS) {
  const load = keepLoaded(element, [route, changes, offered, labels], until, draw);
  pause(intervalMilliseconds).then(() => repeat(load, intervalMilliseconds, until));
  return element;
}
