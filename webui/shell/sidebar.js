/** The sidebar: links to the views, and to the commonest projects and tags as filters. */

/** @import { IconName } from "../components/icons.js" */

import { openBuilds } from "../builds/state.js";
import { time } from "../components/controls.js";
import { icon, logo } from "../components/icons.js";
import { extras, labels, status } from "../ideas/archive.js";
import { newIdea } from "../ideas/composer/new-idea.js";
import { IS_READ_ONLY } from "../lib/api.js";
import { h, redraw } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { keycaps } from "../lib/keys.js";
import { linkTo, route, toView } from "../lib/route.js";
import { Signal, watch } from "../lib/signal.js";
import { showKeys } from "./key-help.js";
import { openPalette } from "./palette.js";
import { VIEWS } from "./views.js";

// The rest are in the toolbar's filters.
const MAX_LISTED = 8;

/** The titles of the groups that are folded away. */
const folded = new Signal(/** @type {string[]} */ ([]));

export function sidebar() {
  const links = h("div", { class: "sidebar-links" });
  watch([route, labels, status, extras, folded, openBuilds], () => {
    const { projects, tags } = labels.value;
    redraw(
      links,
      viewLinks("top").length > 0 && h("div", { class: "sidebar-group" }, viewLinks("top")),
      group("Ideas", viewLinks("ideas")),
      viewLinks("memory").length > 0 && group("Memory", viewLinks("memory")),
      viewLinks("council").length > 0 && group("Council", viewLinks("council")),
      filterGroup(
        "Projects",
        "project",
        "folder",
        projects.map((project) => ({ ...project, value: project.folder })),
      ),
      filterGroup(
        "Tags",
        "tag",
        "tag",
        tags.map((tag) => ({ ...tag, value: tag.name })),
      ),
      h(
        "div",
        { class: "sidebar-group sidebar-end" },
        viewLinks("app"),
        action("keyboard", "Shortcuts", "?", showKeys),
        status.value?.published &&
          h("p", { class: "sidebar-title" }, "Published ", time(status.value.published)),
      ),
    );
  });
  // Keeps the current view's link in sight where the links scroll.
  watch([route], () =>
    requestAnimationFrame(() =>
      links
        .querySelector(':not(.sidebar-end) > [aria-current="page"]')
        ?.scrollIntoView({ block: "nearest" }),
    ),
  );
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

/**
 * Builds a group of links that its title folds away.
 * @param {string} title
 * @param {HTMLElement[]} items
 */
function group(title, items, kind = "") {
  const isFolded = folded.value.includes(title);
  const toggle = () =>
    folded.set(
      isFolded ? folded.value.filter((other) => other !== title) : [...folded.value, title],
    );
  return h(
    "div",
    {
      class: `sidebar-group ${kind}${isFolded ? " folded" : ""}`,
      role: "group",
      "aria-label": title,
    },
    h(
      "button",
      {
        type: "button",
        class: "sidebar-title",
        "aria-expanded": !isFolded,
        "data-key": `fold ${title}`,
        onclick: toggle,
      },
      title,
    ),
    items,
  );
}

/** @param {string} section */
function viewLinks(section) {
  return VIEWS.filter((view) => view.section === section && (view.exists?.() ?? true)).map((view) =>
    h(
      "a",
      {
        class: "sidebar-item",
        href: linkTo(toView(view.name)),
        "data-key": view.name,
        "aria-current": view.name === route.value.view ? "page" : null,
      },
      icon(view.icon),
      label(view.title),
      reviewCount(view.toReview?.()),
    ),
  );
}

/** @param {number} [total] */
function reviewCount(total) {
  if (!total) return null;
  const words = h("span", { class: "visually-hidden" }, " to review");
  return h("span", { class: "badge hot" }, number(total), words);
}

/**
 * Builds links that turn a filter on or off. From a view without ideas, they lead to the board.
 * @param {string} title
 * @param {string} filter
 * @param {IconName} iconName
 * @param {{name: string, value: string, ideas: number}[]} entries
 */
function filterGroup(title, filter, iconName, entries) {
  const { view, options } = route.value;
  const showsIdeas = VIEWS.some(({ name, section }) => name === view && section === "ideas");
  const items = entries
    .filter(({ ideas }) => ideas > 0)
    .slice(0, MAX_LISTED)
    .map(({ name, value, ideas }) => {
      const isOn = showsIdeas && options[filter] === value;
      const href = linkTo({
        view: showsIdeas ? view : "board",
        options: { ...options, [filter]: isOn ? "" : value },
      });
      return h(
        "a",
        { class: "sidebar-item", href, "data-key": `${filter} ${value}`, "aria-current": isOn },
        icon(iconName),
        label(name),
        h("span", { class: "detail number" }, number(ideas)),
      );
    });
  return items.length > 0 && group(title, items, "sidebar-filters");
}
