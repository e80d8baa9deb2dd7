/** The entries of the sidebar. Each has one or more views, which are its tabs. */

/** @import { IconName } from "../components/icons.js" */
/** @import { PartsInUse } from "../lib/operations.js" */

import { inStage } from "../builds/state.js";
import { icon } from "../components/icons.js";
import { extras, pollError } from "../ideas/archive.js";
import { call, IS_READ_ONLY, IS_REMOTE, ignoreFailure } from "../lib/api.js";
import { h, redraw } from "../lib/dom.js";
import { linkTo, route, toView } from "../lib/route.js";
import { Signal, watch } from "../lib/signal.js";
import { readStored, writeStored } from "../lib/storage.js";
import { repeat } from "../lib/tasks.js";
import { VIEWS } from "./views.js";

/**
 * @typedef {object} Place
 * @property {string} title
 * @property {IconName} icon
 * @property {string[]} views Their names. The entry leads to the first.
 * @property {PartsInUse["parts"][number]} [part] The entry is folded away until this is in use.
 * @property {() => number} [toReview] How many things in it await the user.
 */

const STORED_PARTS = "ideamine.parts";
const POLL_MILLISECONDS = 3000;

/** @type {Place[]} */
export const WORK_PLACES = [
  { title: "Home", icon: "home", views: ["home", "review"] },
  { title: "Ideas", icon: "board", views: ["board", "table", "groups", "matrix"] },
  { title: "Progress", icon: "flow", views: ["projects", "timeline", "flow"] },
  {
    title: "Builds",
    icon: "branch",
    views: ["builds"],
    part: "builds",
    toReview: () => inStage("To review").length,
  },
  {
    title: "Notes",
    icon: "page",
    views: ["notes", "brain", "designs", "reorganize"],
    part: "notes",
  },
  {
    title: "Memory",
    icon: "note",
    views: ["memories", "collections", "guidance", "activity", "prompts", "memstate"],
    part: "memory",
  },
  {
    title: "Council",
    icon: "council",
    views: ["explore", "workspace", "roadmap"],
    part: "council",
  },
];

/** @type {Place[]} */
export const APP_PLACES = [
  { title: "Usage", icon: "chart", views: ["usage"] },
  { title: "Settings", icon: "settings", views: ["settings"] },
];

/** The parts in use, joined by spaces. The last answer is kept, so a reload moves nothing. */
export const partsInUse = new Signal(readStored(STORED_PARTS));

/** Keeps `partsInUse` current while the app answers. A chat or a command can begin a part too. */
export function followParts() {
  if (IS_READ_ONLY || IS_REMOTE) return;
  async function refresh() {
    const reply = !pollError.value && (await call("parts_in_use").catch(ignoreFailure));
    if (!reply) return;
    partsInUse.set(reply.parts.join(" "));
    writeStored(STORED_PARTS, partsInUse.value);
  }
  repeat(refresh, POLL_MILLISECONDS, new AbortController().signal);
}

/**
 * Returns the views of a place that this page has, and that have something to show.
 * @param {Place} place
 */
export function viewsOf({ views }) {
  return views
    .flatMap((name) => VIEWS.find((view) => view.name === name) ?? [])
    .filter(({ name, exists }) => name === route.value.view || (exists?.() ?? true));
}

/** @param {Place} place */
export function isCurrent({ views }) {
  return views.includes(route.value.view);
}

/** @param {Place} place */
export function isInUse({ part, views }) {
  if (!part || partsInUse.value.split(" ").includes(part)) return true;
  // A view that exists only when it has content is proof enough.
  return VIEWS.some(({ name, exists }) => views.includes(name) && exists?.());
}

/** Builds the row of tabs above a view, which leads to the other views of its place. */
export function placeTabs() {
  const element = h("nav", { class: "place-tabs" });
  watch([route, extras], () => {
    const place = WORK_PLACES.find(isCurrent);
    const views = place ? viewsOf(place) : [];
    element.hidden = views.length < 2;
    element.setAttribute("aria-label", `Pages of ${place?.title}`);
    const links = views.map(({ name, title, icon: iconName }) => {
      const current = name === route.value.view ? "page" : null;
      const properties = { href: linkTo(toView(name)), "data-key": name, "aria-current": current };
      return h("a", properties, icon(iconName), title);
    });
    redraw(element, links);
  });
  return element;
}
