/**
 * The URL is the state of navigation: `#/table?tag=ui`, or `#/idea/12?in=table&tag=ui` for a
 * ticket beside that view. `#/builds/12` is short for `#/builds?build=12`.
 */

import { Signal } from "./signal.js";

/** @typedef {{view: string, idea: number | null, options: Record<string, string>}} Route */

// The view that an empty hash shows.
const HOME = "board";
// The options that carry over from one view to the next.
const FILTERS = ["project", "tag", "q"];

export const route = new Signal(parse());
addEventListener("hashchange", () => route.set(parse()));

/** @returns {Route} */
function parse() {
  const [path, query] = location.hash.replace(/^#\/?/, "").split("?");
  const { in: beside = HOME, ...options } = Object.fromEntries(new URLSearchParams(query));
  const build = /^builds\/(\d+)$/.exec(path)?.[1];
  if (build) return { view: "builds", idea: null, options: { ...options, build } };
  const idea = /^idea\/(\d+)$/.exec(path)?.[1];
  return { view: idea ? beside : path || HOME, idea: idea ? Number(idea) : null, options };
}

/**
 * Returns the link to the current route with some parts changed.
 * @param {Partial<Route>} change
 */
export function linkTo(change) {
  const { view, idea, options } = { ...route.value, ...change };
  const isBuild = view === "builds" && !idea && options.build;
  let name = view === HOME ? "" : view;
  if (isBuild) name += `/${options.build}`;
  const all = { in: idea ? name : "", ...options, ...(isBuild && { build: "" }) };
  const pairs = Object.entries(all).filter(([, value]) => value);
  const query = pairs.length ? `?${new URLSearchParams(pairs)}` : "";
  return `#/${idea ? `idea/${idea}` : name}${query}`;
}

/**
 * Returns the route to another view with the same filters.
 * @param {string} view
 * @returns {Route}
 */
export function toView(view) {
  const options = Object.fromEntries(FILTERS.map((name) => [name, route.value.options[name]]));
  return { view, idea: null, options };
}

/**
 * Navigates to the current route with some parts changed. `replace` adds no history entry.
 * @param {Partial<Route>} change
 */
export function go(change, { replace = false } = {}) {
  // After a click on a link, the URL is ahead of `route` until "hashchange" fires.
  const link = linkTo({ ...parse(), ...change });
  if (link === location.hash) return;
  history[replace ? "replaceState" : "pushState"](null, "", link);
  route.set(parse());
}

/**
 * Changes options in the URL. An empty value removes its option.
 * @param {Record<string, string>} options
 */
export function setOptions(options, { replace = false } = {}) {
  go({ options: { ...parse().options, ...options } }, { replace });
}

export function isFiltered() {
  return FILTERS.some((name) => route.value.options[name]);
}

export function clearFilters() {
  setOptions(Object.fromEntries(FILTERS.map((name) => [name, ""])));
}
