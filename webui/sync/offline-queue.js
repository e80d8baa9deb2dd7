/** Captures that wait on this device until the hub answers. */

import { asApiError, call } from "../lib/api.js";
import { Signal } from "../lib/signal.js";
import { coalesced } from "../lib/tasks.js";

/** @typedef {{text: string, project?: string, caller: {change_id: string}}} Capture Arguments of `add`. */

const KEY = "ideamine.kept";

export const keptCount = new Signal(0);

/** Read anew each time, since another tab may have changed it. @returns {Capture[]} */
const read = () => JSON.parse(localStorage.getItem(KEY) ?? "[]");

/** @param {Capture[]} captures */
function write(captures) {
  localStorage.setItem(KEY, JSON.stringify(captures));
  keptCount.set(captures.length);
}

/** Whether it is kept. The device's storage may be full. @param {Capture} capture */
export function keep(capture) {
  try {
    write([...read(), capture]);
    return true;
  } catch {
    return false;
  }
}

/**
 * Each keeps its id, so one whose reply was lost is saved once.
 * @param {(text: string, reason: string) => void} onRefused Is given the text back.
 */
export function sender(onRefused) {
  return coalesced(async () => {
    keptCount.set(read().length);
    for (const capture of read()) {
      try {
        await call("add", capture);
      } catch (error) {
        const { code, message } = asApiError(error);
        if (code === "invalid") onRefused(capture.text, message);
        else if (!["kept", "not_found"].includes(code)) return;
      }
      write(read().filter(({ caller }) => caller.change_id !== capture.caller.change_id));
    }
  });
}
