/** Shows stored pictures. They need the login, so they are fetched and shown from blobs. */

import { icon } from "../../components/icons.js";
import { fetchFile, ignoreFailure } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { pause, queue } from "../../lib/tasks.js";

export const NOT_HERE = "Not on this machine yet";

const MAX_CACHED = 300;
// A card that has scrolled by within this time costs no request.
const SETTLE_MILLISECONDS = 40;
// Sync may bring a picture at any time, with no change to its idea.
const RETRY_MILLISECONDS = 5000;

/** @type {Map<string, string>} The blob URL of each thumbnail by its id, the last used last. */
const cached = new Map();
/** @type {Set<string>} */
const missing = new Set();
// One at a time, which leaves the server's threads to captures and polls.
const inTurn = queue();

/**
 * Builds a box that shows a picture's thumbnail once that has come. CSS gives it its size.
 * @param {string} id
 * @param {string} name
 */
export function thumbnail(id, name) {
  const box = h("span", { class: "thumbnail" });
  if (!draw(box, id, name)) load(box, id, name);
  return box;
}

/**
 * Draws what is known of a picture, and returns whether that is the picture itself.
 * @param {HTMLElement} box @param {string} id @param {string} name
 */
function draw(box, id, name) {
  const src = cached.get(id);
  if (src) {
    cached.delete(id);
    cached.set(id, src);
    fill(box, h("img", { src, alt: name, draggable: "false", decoding: "async" }));
  } else if (missing.has(id)) {
    const note = h("span", {}, NOT_HERE);
    fill(box, h("span", { class: "absent", title: NOT_HERE }, icon("image"), note));
  }
  return Boolean(src);
}

/** @param {HTMLElement} box @param {string} id @param {string} name */
async function load(box, id, name) {
  await pause(SETTLE_MILLISECONDS);
  while (box.isConnected) {
    await inTurn(async () => {
      if (box.isConnected && !cached.has(id)) await fetchThumbnail(id).catch(ignoreFailure);
    });
    if (draw(box, id, name)) return;
    await pause(RETRY_MILLISECONDS);
  }
}

/** @param {string} id */
async function fetchThumbnail(id) {
  const blob = await fetchFile(`/pictures/${encodeURIComponent(id)}/thumbnail`);
  if (!blob) return missing.add(id);
  missing.delete(id);
  cached.set(id, URL.createObjectURL(blob));
  for (const [oldest, url] of [...cached].slice(0, -MAX_CACHED)) {
    cached.delete(oldest);
    URL.revokeObjectURL(url);
  }
}
