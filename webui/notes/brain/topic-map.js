/** Each topic as a disc, with a dot for each of its notes or chats. */

/** @import { Topic } from "../../lib/operations.js" */

import { act, changes } from "../../components/changes.js";
import { blank, button, dropdown, iconButton } from "../../components/controls.js";
import { keepLive } from "../../components/loaded.js";
import { moreButton, shownCount } from "../../components/more.js";
import { withProgress } from "../../components/progress.js";
import { projectName } from "../../ideas/archive.js";
import { call } from "../../lib/api.js";
import { h, redraw, styled } from "../../lib/dom.js";
import { count } from "../../lib/format.js";
import { startJob } from "../../lib/jobs.js";
import { linkTo, route, setOptions } from "../../lib/route.js";
import { itemLink } from "../../memory/parts.js";
import { canUse } from "../../models/actions.js";
import { vaultAway } from "../settings.js";
import { hueOf, packed, sunflower } from "./packing.js";

// More discs than this are hard to tell apart on one screen.
const FIRST_TOPICS = 80;
const FIRST_LISTED = 200;

/** @param {AbortSignal} until @param {HTMLElement} controls Gets the filters. */
export function topicMap(until, controls) {
  /** @type {{version: string, topics: Topic[]}} */
  let cached = { version: "", topics: [] };
  const aside = h("aside", { class: "side-pane", "aria-label": "Topic", tabindex: 0 });
  const map = h("div", { class: "page-scroll topic-map" });
  keepLive(map, until, async () => {
    // The server sends the topics only if they differ from the version that we have.
    const { topics, version, is_current } = await call("topics", { known: cached.version });
    cached = { version, topics: topics ?? cached.topics };
    const shown = filtered(cached.topics);
    const open = shown.find(({ members }) =>
      members.some(([key]) => key === route.value.options.topic),
    );
    redraw(controls, filters(cached.topics));
    redraw(aside, open ? members(open) : []);
    if (shown.length) {
      const drawn = shown.slice(0, shownCount("topics", FIRST_TOPICS));
      const more = moreButton("topics", drawn.length, shown.length);
      return [discs(drawn, open, map.getBoundingClientRect()), more];
    }
    if (cached.topics.length)
      return [blank("search", "Nothing fits", "Try other words, or fewer filters.")];
    if ((await call("vault")).is_away) return [vaultAway()];
    return [
      blank(
        "groups",
        is_current ? "No topics yet" : "Finding the topics…",
        "They form from your notes and chats.",
      ),
    ];
  });
  addEventListener("resize", () => changes.set(changes.value + 1), { signal: until });
  return h("div", { class: "panes" }, map, aside);
}

/**
 * Returns the topics with only those members that pass the filters in the URL.
 * @param {Topic[]} topics
 */
function filtered(topics) {
  const { q = "", kind, place, tier } = route.value.options;
  const words = q.toLowerCase().split(/\s+/);
  return topics
    .filter((topic) => !kind || topic.kind === kind)
    .map((topic) => ({
      ...topic,
      members: topic.members.filter(
        ([, title, ownPlace, ownTier]) =>
          (!place || place === ownPlace) &&
          (!tier || tier === ownTier) &&
          words.every((word) => `${title} ${topic.name}`.toLowerCase().includes(word)),
      ),
    }))
    .filter((topic) => topic.members.length);
}

/** @param {Topic[]} topics */
function filters(topics) {
  const places = new Set(topics.flatMap((topic) => topic.members.map((member) => member[2])));
  /** @param {string} label @param {string} option @param {string[][]} choices */
  const filter = (label, option, choices) =>
    dropdown(
      label,
      choices.map(([value, text]) => [value, text]),
      route.value.options[option] ?? "",
      (value) => setOptions({ [option]: value }),
    );
  const label = () =>
    act(withProgress("Labelling…", startJob("label_topics")), (result) => result ?? "");
  return [
    filter("Kind", "kind", [
      ["", "Notes and chats"],
      ["note", "Notes"],
      ["memory", "Chats"],
    ]),
    filter("Folder or project", "place", [
      ["", "Everywhere"],
      ...[...places]
        .filter(Boolean)
        .sort()
        .map((place) => [place, projectName(place)]),
    ]),
    filter("Tier", "tier", [
      ["", "Any tier"],
      ["hot", "Hot"],
      ["warm", "Warm"],
      ["cold", "Cold"],
    ]),
    canUse("memory") &&
      topics.length > 0 &&
      button("Label", label, {
        icon: "sparkle",
        title: "Have a model name the topics, in one call",
      }),
  ];
}

/** @param {Topic} topic */
function nameOf({ name, kind }) {
  return name || (kind === "note" ? "Other notes" : "Other chats");
}

/** @param {Topic} topic */
function sizeOf({ members: { length }, kind }) {
  return count(length, kind === "note" ? "note" : "chat");
}

/** @param {Topic[]} topics @param {Topic | undefined} open @param {DOMRect} room */
function discs(topics, open, room) {
  const { circles, height } = packed(
    topics.map((topic) => topic.members.length),
    room.width - 16,
    room.height - 8,
  );
  const links = topics.map((topic, at) => {
    const { x, y, radius } = circles[at];
    const link = h(
      "a",
      {
        class: `topic ${topic.kind}${topic.name ? "" : " unnamed"}`,
        href: linkTo({
          options: { ...route.value.options, topic: topic === open ? "" : topic.members[0][0] },
        }),
        title: nameOf(topic),
        "data-key": `${topic.kind} ${topic.name}`,
        "aria-current": topic === open,
      },
      sunflower(topic.members.length, radius),
      h("strong", { dir: "auto" }, nameOf(topic)),
      h("span", {}, sizeOf(topic)),
    );
    const [left, top, width] = [x - radius, y - radius, 2 * radius].map(
      (pixels) => `${Math.round(pixels)}px`,
    );
    return styled(link, { left, top, width, height: width, "--hue": hueOf(at) });
  });
  return styled(h("div", { class: "topics" }, links), { height: `${Math.round(height)}px` });
}

/** @param {Topic} topic */
function members(topic) {
  const kind = topic.kind === "note" ? "note" : "memory";
  const list = `topic ${topic.kind} ${topic.name}`;
  const links = topic.members
    .slice(0, shownCount(list, FIRST_LISTED))
    .map(([key, title]) =>
      h("li", { class: "clipped" }, itemLink({ kind, key, name: key, title })),
    );
  return [
    h(
      "div",
      { class: "row" },
      h("h2", { class: "gap" }, nameOf(topic)),
      iconButton("close", "Close the topic", () => setOptions({ topic: "" })),
    ),
    h("p", { class: "muted" }, sizeOf(topic), topic.is_by_a_model && " · labelled by a model"),
    h("ul", { class: "members" }, links),
    moreButton(list, links.length, topic.members.length),
  ];
}
