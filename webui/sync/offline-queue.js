/** Captures that wait on this device until the hub answers. */

/** @import { StoredPicture } from "../ideas/pictures/upload.js" */
/** @import { Reply } from "../lib/api-types.js" */

import { isFinal, Upload } from "../ideas/pictures/upload.js";
import { asApiError, call } from "../lib/api.js";
import { Signal } from "../lib/signal.js";
import { coalesced } from "../lib/tasks.js";

/** @typedef {{text: string, project?: string, caller: {change_id: string}}} Request Arguments of `add`. */
/** @typedef {Request & {pictures?: StoredPicture[]}} Capture */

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
 * @param {Request} request
 * @param {Upload[]} uploads
 */
export async function enqueue(request, uploads) {
  await Promise.all(uploads.map((upload) => upload.keep()));
  const pictures = uploads.flatMap(({ stored }) => stored ?? []);
  if (pictures.length < uploads.length) return false;
  try {
    write([...read(), { ...request, pictures }]);
    return true;
  } catch {
    return false;
  }
}

export function queuedPictures() {
  return read().flatMap(({ pictures = [] }) => pictures);
}

/**
 * Returns a function that sends the queued captures in order. Each keeps its id, so one whose reply
 * was lost is saved once.
 * @param {(reply: Reply<"add">) => void} onSaved
 * @param {(capture: Capture, reason: string) => unknown} onRefused Gets back what the hub refuses.
 */
export function queueSender(onSaved, onRefused) {
  return coalesced(async () => {
    queuedCount.set(read().length);
    for (const capture of read()) {
      try {
        const { pictures = [], ...request } = capture;
        const attachments = await Promise.all(pictures.map((each) => new Upload(each).send()));
        onSaved(await call("add", { ...request, attachments }));
      } catch (error) {
        const failure = asApiError(error);
        // A refused text goes back to the user. After most other failures, the rest waits for the
        // next try.
        if (isFinal(failure)) await onRefused(capture, failure.message);
        else if (!["kept", "not_found"].includes(failure.code)) return;
      }
      write(read().filter(({ caller }) => caller.change_id !== capture.caller.change_id));
    }
  });
}
