/** The sidebar: links to the places, and to the commonest projects and tags as filters. */

/** @import { IconName } from "../components/icons.js" */
/** @import { Child } from "../lib/dom.js" */
/** @import { Place } from "./places.js" */

import { openBuilds } from "../builds/state.js";
import { button, time } from "../components/controls.js";
import { icon, logo } from "../components/icons.js";
import { extras, labels, status } from "../ideas/archive.js";
import { newIdea } from "../ideas/composer/new-idea.js";
import { askProjectFilter, askTagFilter } from "../ideas/dialogs.js";
import { IS_READ_ONLY } from "../lib/api.js";
import { h, redraw } from "../lib/dom.js";
import { count, number } from "../lib/format.js";
import { keycaps } from "../lib/keys.js";
import { go, linkTo, route, toView } from "../lib/route.js";
import { Signal, watch } from "../lib/signal.js";
import { readStored, writeStored } from "../lib/storage.js";
import { showKeys } from "./key-help.js";
import { openPalette } from "./palette.js";
import { APP_PLACES, isCurrent, isInUse, partsInUse, viewsOf, WORK_PLACES } from "./places.js";
import { showsIdeas } from "./views.js";

const STORED_TOGGLES = "ideamine.sidebar";
// The group of the parts that are not in use. It alone starts folded.
const MORE = "More";
// What the sidebar takes besides its entries: the name, two buttons, three titles and the foot.
const FIXED_PIXELS = 330;
const ROW_PIXELS = 29;
const MOST_FILTER_ROWS = 8;

const FILTERS = /** @type {const} */ ({
  project: { option: "project", title: "Projects", icon: "folder", ask: askProjectFilter },
  tag: { option: "tag", title: "Tags", icon: "tag", ask: askTagFilter },
});

/** The titles of the groups that the user has folded or unfolded. */
const toggled = new Signal(readStored(STORED_TOGGLES).split(" "));
const height = new Signal(innerHeight);

export function sidebar() {
  const links = h("div", { class: "sidebar-links" });
  addEventListener("resize", () => height.set(innerHeight));
  watch([route, labels, status, extras, toggled, height, openBuilds, partsInUse], () => {
    const places = WORK_PLACES.filter((place) => viewsOf(place).length > 0);
    const unused = places.filter((place) => !isInUse(place));
    const hidden = isFolded(MORE) ? unused.filter((place) => !isCurrent(place)) : [];
    const placeRows = places.length - hidden.length;
    const freeRows = Math.floor((height.value - FIXED_PIXELS) / ROW_PIXELS) - placeRows;
    redraw(
      links,
      h("div", { class: "sidebar-group" }, places.filter(isInUse).map(placeLink)),
      unused.length > 0 && group(MORE, unused.map(placeLink)),
      filterGroups(freeRows),
      h(
        "div",
        { class: "sidebar-group sidebar-end" },
        APP_PLACES.map(placeLink),
        action("keyboard", "Shortcuts", "?", showKeys),
        status.value?.published &&
          h("p", { class: "sidebar-title" }, "Published ", time(status.value.published)),
      ),
    );
  });
  return h(
    "nav",
    { class: "sidebar", "aria-label": "ideamine" },
    h("p", { class: "brand" }, logo(), label("ideamine")),
    h(
      "div",
      { class: "sidebar-group" },
      !IS_READ_ONLY && action("plus", "New idea", "n", newIdea),
      action("search", "Commands", "mod+k", openPalette),
    ),
    links,
  );
}

/** @param {string} text */
function label(text) {
  return h("span", { class: "clipped sidebar-label" }, text);
}

/**
 * Builds a button that shows its shortcut.
 * @param {IconName} name
 * @param {string} text
 * @param {string} chord
 * @param {() => void} onclick
 */
function action(name, text, chord, onclick) {
  const keys = h("span", { class: "detail", "aria-hidden": true }, keycaps(chord));
  return h(
    "button",
    { type: "button", class: "sidebar-item", "data-key": text, onclick },
    icon(name),
    label(text),
    keys,
  );
}

/** @param {string} title */
function isFolded(title) {
  return toggled.value.includes(title) !== (title === MORE);
}

/**
 * Builds a group of links that its title folds away.
 * @param {string} title
 * @param {Child[]} items
 */
function group(title, items, kind = "") {
  function toggle() {
    const others = toggled.value.filter((other) => other !== title);
    toggled.set(toggled.value.includes(title) ? others : [...others, title]);
    writeStored(STORED_TOGGLES, toggled.value.join(" "));
  }
  return h(
    "div",
    {
      class: `sidebar-group ${kind}${isFolded(title) ? " folded" : ""}`,
      role: "group",
      "aria-label": title,
    },
    h(
      "button",
      {
        type: "button",
        class: "sidebar-title",
        "aria-expanded": !isFolded(title),
        "data-key": `fold ${title}`,
        onclick: toggle,
      },
      title,
    ),
    items,
  );
}

/** @param {Place} place */
function placeLink(place) {
  const views = viewsOf(place);
  if (!views.length) return null;
  return h(
    "a",
    {
      class: "sidebar-item",
      href: linkTo(toView(views[0].name)),
      title: views.map(({ title }) => title).join(", "),
      "data-key": place.title,
      "aria-current": isCurrent(place) ? "page" : null,
    },
    icon(place.icon),
    label(views.length > 1 ? place.title : views[0].title),
    reviewCount(place.toReview?.()),
  );
}

/** @param {number} [total] */
function reviewCount(total) {
  if (!total) return null;
  const words = h("span", { class: "visually-hidden" }, " to review");
  return h("span", { class: "badge hot" }, number(total), words);
}

/**
 * Builds the groups of projects and of tags, which share the rows that are left.
 * @param {number} freeRows
 */
function filterGroups(freeRows) {
  const projects = labels.value.projects
    .filter(({ ideas }) => ideas > 0)
    .map((project) => ({ ...project, value: project.folder }));
  const tags = labels.value.tags
    .filter(({ ideas }) => ideas > 0)
    .map((tag) => ({ ...tag, value: tag.name }));
  const wantedByTags = isFolded("Tags") ? 0 : tags.length;
  const share = Math.max(Math.ceil(freeRows / 2), freeRows - wantedByTags);
  const forProjects = Math.min(share, projects.length, MOST_FILTER_ROWS);
  const left = isFolded("Projects") ? freeRows : freeRows - forProjects;
  return [
    filterGroup(FILTERS.project, projects, forProjects),
    filterGroup(FILTERS.tag, tags, Math.min(left, MOST_FILTER_ROWS)),
  ];
}

/**
 * Builds links that turn a filter on or off. From a view without ideas, they lead to the board. If
 * they do not all fit, the last row offers the whole list.
 * @param {(typeof FILTERS)[keyof typeof FILTERS]} filter
 * @param {{name: string, value: string, ideas: number}[]} entries
 * @param {number} rows
 */
function filterGroup({ option, title, icon: iconName, ask }, entries, rows) {
  if (!entries.length) return null;
  const { options } = route.value;
  const view = showsIdeas() ? route.value.view : "board";
  const listed = entries.length <= rows ? entries : entries.slice(0, Math.max(rows - 1, 0));
  const items = listed.map(({ name, value, ideas }) => {
    const isOn = showsIdeas() && options[option] === value;
    const href = linkTo({ view, options: { ...options, [option]: isOn ? "" : value } });
    return h(
      "a",
      { class: "sidebar-item", href, "data-key": `${option} ${value}`, "aria-current": isOn },
      icon(iconName),
      label(name),
      h("span", { class: "detail number" }, number(ideas)),
    );
  });
  function askForAny() {
    if (!showsIdeas()) go(toView(view));
    ask();
  }
  const all = button(`All ${count(entries.length, option)}…`, askForAny, {
    icon: "search",
    class: "sidebar-item",
  });
  return group(title, [...items, listed.length < entries.length && all], "sidebar-filters");
}
