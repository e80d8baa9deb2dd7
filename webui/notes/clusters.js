/** The clusters of notes, which fill the reader's place while no note is open. */

/** @import { Topic } from "../lib/operations.js" */
/** @import { Signal } from "../lib/signal.js" */

import { blank } from "../components/controls.js";
import { keepLoaded } from "../components/loaded.js";
import { moreButton, shownCount } from "../components/more.js";
import { call } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { noteLink } from "./links.js";
import { vaultAway } from "./settings.js";

const POLL_MILLISECONDS = 1000;
const FIRST_CLUSTERS = 60;
const FIRST_MEMBERS = 6;

/**
 * Shows a tile for each named cluster of notes. It asks again until the server has them all.
 * @param {Signal<string>} version
 * @param {Signal<boolean>} isAway
 * @param {AbortSignal} until
 */
export function clusters(version, isAway, until) {
  const tiles = h("div", { class: "tiles" });
  /** @type {{version: string, topics: Topic[]}} */
  let cached = { version: "", topics: [] };
  /** @type {() => unknown} */
  const load = keepLoaded(tiles, [version, isAway], until, async () => {
    const reply = await call("topics", { known: cached.version });
    cached = { version: reply.version, topics: reply.topics ?? cached.topics };
    if (!reply.is_current) setTimeout(load, POLL_MILLISECONDS);
    const named = cached.topics.filter(({ kind, name }) => kind === "note" && name);
    if (!named.length) {
      if (isAway.value) return [vaultAway()];
      const heading = reply.is_current ? "No clusters yet" : "Finding the clusters…";
      return [blank("groups", heading, "They form from links, tags and likeness.")];
    }
    const shown = named.slice(0, shownCount("clusters", FIRST_CLUSTERS));
    return [shown.map(tile), moreButton("clusters", shown.length, named.length)];
  });
  return tiles;
}

/** @param {Topic} topic */
function tile({ name, size, members }) {
  const key = `cluster ${name}`;
  const shown = members.slice(0, shownCount(key, FIRST_MEMBERS));
  return h(
    "section",
    { class: "panel tile" },
    h(
      "h2",
      {},
      h("span", { class: "clipped", title: name }, name),
      h("span", { class: "detail" }, number(size)),
    ),
    h(
      "ul",
      { class: "members" },
      shown.map(([path, title]) => h("li", { class: "clipped" }, noteLink({ path, title }))),
    ),
    moreButton(key, shown.length, size),
  );
}
