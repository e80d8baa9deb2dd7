/** Every view. The router, the tabs, the palette and the keys all follow from this list. */

import { blank } from "../components/controls.js";
import { extras } from "../ideas/archive.js";
import { board } from "../ideas/views/board.js";
import { flow } from "../ideas/views/flow.js";
import { groups } from "../ideas/views/groups.js";
import { matrix } from "../ideas/views/matrix.js";
import { projects } from "../ideas/views/projects.js";
import { table } from "../ideas/views/table.js";
import { timeline } from "../ideas/views/timeline.js";
import { IS_READ_ONLY, IS_REMOTE } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { route } from "../lib/route.js";
import { refreshOffered } from "../models/actions.js";

/**
 * @typedef {object} View
 * @property {string} name Its place in the URL.
 * @property {string} title
 * @property {import("../components/icons.js").IconName} icon
 * @property {() => boolean} [exists] Whether it has anything to show.
 * @property {string} [chord]
 * @property {(until: AbortSignal) => HTMLElement} mount `until` aborts when the view is left.
 */

/**
 * Loads a view's modules when it is first opened, so that the board does not wait for them. It also
 * fetches which models are offered, since the view may ask.
 * @param {() => Promise<View["mount"]>} load
 * @returns {View["mount"]}
 */
function lazy(load) {
  return (until) => {
    const place = h("div", { class: "stand-in" }, h("p", { class: "blank loading" }, "Loading…"));
    Promise.all([load(), refreshOffered()]).then(
      ([mount]) => until.aborted || place.replaceWith(mount(until)),
      () => place.replaceChildren(blank("warning", "This page cannot be loaded", "Reload it.")),
    );
    return place;
  };
}

/** @type {View[]} */
const IDEA_VIEWS = [
  { name: "board", title: "Board", icon: "board", chord: "g b", mount: board },
  { name: "table", title: "Table", icon: "table", chord: "g t", mount: table },
  { name: "groups", title: "Groups", icon: "groups", chord: "g g", mount: groups },
  { name: "matrix", title: "Matrix", icon: "matrix", chord: "g m", mount: matrix },
  { name: "timeline", title: "Timeline", icon: "timeline", chord: "g i", mount: timeline },
  { name: "flow", title: "Flow", icon: "flow", chord: "g f", mount: flow },
  { name: "projects", title: "Projects", icon: "folder", chord: "g p", mount: projects },
];

/**
 * These show this machine's data, which neither a hub nor a published page offers.
 * @type {View[]}
 */
const LOCAL_VIEWS = [
  {
    name: "home",
    title: "Home",
    icon: "home",
    chord: "g h",
    mount: lazy(async () => (await import("../memory/home.js")).home),
  },
  {
    name: "builds",
    title: "Builds",
    icon: "branch",
    chord: "g q",
    mount: lazy(async () => (await import("../builds/page.js")).builds),
  },
  {
    name: "notes",
    title: "Notes",
    icon: "page",
    chord: "g n",
    mount: lazy(async () => (await import("../notes/notes.js")).notes),
  },
  {
    name: "memories",
    title: "Memories",
    icon: "note",
    chord: "g e",
    mount: lazy(async () => (await import("../memory/memories.js")).memories),
  },
  {
    name: "collections",
    title: "Collections",
    icon: "bookmark",
    chord: "g c",
    mount: lazy(async () => (await import("../memory/collections.js")).collections),
  },
  {
    name: "guidance",
    title: "Guidance",
    icon: "rule",
    chord: "g r",
    mount: lazy(async () => (await import("../memory/guidance.js")).guidance),
  },
  {
    name: "brain",
    title: "Brain",
    icon: "brain",
    chord: "g o",
    mount: lazy(async () => (await import("../notes/brain/brain.js")).brain),
  },
  {
    name: "designs",
    title: "Designs",
    icon: "image",
    chord: "g d",
    mount: lazy(async () => (await import("../notes/designs.js")).designs),
  },
  {
    name: "activity",
    title: "Activity",
    icon: "pulse",
    chord: "g a",
    mount: lazy(async () => (await import("../memory/activity.js")).activity),
  },
  {
    name: "explore",
    title: "Explore",
    icon: "compass",
    chord: "g x",
    mount: lazy(async () => (await import("../council/explore.js")).explore),
  },
  {
    name: "workspace",
    title: "Workspace",
    icon: "council",
    chord: "g w",
    mount: lazy(async () => (await import("../council/workspace.js")).workspace),
  },
  {
    name: "roadmap",
    title: "Roadmap",
    icon: "route",
    chord: "g l",
    mount: lazy(async () => (await import("../council/roadmap.js")).roadmap),
  },
  {
    name: "review",
    title: "Weekly review",
    icon: "check",
    chord: "g v",
    mount: lazy(async () => (await import("../memory/review.js")).review),
  },
  {
    name: "reorganize",
    title: "Reorganize",
    icon: "folder",
    mount: lazy(async () => (await import("../notes/reorganize.js")).reorganize),
  },
];

/**
 * A hub offers these to its devices too.
 * @type {View[]}
 */
const HUB_VIEWS = [
  {
    name: "prompts",
    title: "Prompts",
    icon: "note",
    exists: () => extras.value.has_prompts,
    mount: lazy(async () => (await import("../sync/prompts.js")).prompts),
  },
  {
    name: "memstate",
    title: "memstate",
    icon: "layers",
    exists: () => extras.value.has_memstate,
    mount: lazy(async () => (await import("../sync/memstate.js")).memstate),
  },
];

/** @type {View[]} */
const APP_VIEWS = [
  {
    name: "usage",
    title: "Usage",
    icon: "chart",
    chord: "g u",
    mount: lazy(async () => (await import("../models/usage.js")).usage),
  },
  {
    name: "settings",
    title: "Settings",
    icon: "settings",
    chord: "g s",
    mount: lazy(async () => (await import("../system/settings.js")).settings),
  },
  {
    name: "welcome",
    title: "Welcome",
    icon: "bulb",
    mount: lazy(async () => (await import("../system/welcome.js")).welcome),
  },
];

/** @type {View[]} */
export const VIEWS = [
  ...IDEA_VIEWS,
  ...(IS_READ_ONLY || IS_REMOTE ? [] : LOCAL_VIEWS),
  ...(IS_READ_ONLY ? [] : HUB_VIEWS),
  ...(IS_READ_ONLY || IS_REMOTE ? [] : APP_VIEWS),
];

/** Returns whether the current view shows ideas, and so obeys the project and tag filters. */
export function showsIdeas() {
  return IDEA_VIEWS.some(({ name }) => name === route.value.view);
}
