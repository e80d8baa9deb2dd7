/** Captures that wait on this device until the hub answers. */

import { asApiError, call } from "../lib/api.js";
import { Signal } from "../lib/signal.js";
import { coalesced } from "../lib/tasks.js";

/** @typedef {{text: string, project?: string, caller: {change_id: string}}} Capture Arguments of `add`. */

const KEY = "ideamine.kept";

export const queuedCount = new Signal(0);

/**
 * Returns the queue. It is read anew each time, since another tab may have changed it.
 * @returns {Capture[]}
 */
const read = () => JSON.parse(localStorage.getItem(KEY) ?? "[]");

/** @param {Capture[]} captures */
function write(captures) {
  localStorage.setItem(KEY, JSON.stringify(captures));
  queuedCount.set(captures.length);
}

/**
 * Adds a capture to the queue. Returns false if the device's storage is full.
 * @param {Capture} capture
 */
export function enqueue(capture) {
  try {
    write([...read(), capture]);
    return true;
  } catch {
    return false;
  }
}

/**
 * Returns a function that sends the queued captures in order. Each keeps its id, so one whose reply
 * was lost is saved once.
 * @param {(text: string, reason: string) => void} onRefused Gets back a text that the hub refuses.
 */
export function queueSender(onRefused) {
  return coalesced(async () => {
    queuedCount.set(read().length);
    for (const capture of read()) {
      try {
        await call("add", capture);
      } catch (error) {
        const { code, message } = asApiError(error);
        // A refused text goes back to the user. After most other failures, the rest waits for the
        // next try.
        if (code === "invalid") onRefused(capture.text, message);
        else if (!["kept", "not_found"].includes(code)) return;
      }
      write(read().filter(({ caller }) => caller.change_id !== capture.caller.change_id));
    }
  });
}
