/**
 * The URL is the state of navigation: `#/table?tag=ui`, or `#/idea/12?in=table&tag=ui` for a
 * ticket beside that view.
 */

import { Signal } from "./signal.js";

/** @typedef {{view: string, idea: number | null, options: Record<string, string>}} Route */

const HOME = "board";
const FILTERS = ["project", "tag", "q"];

export const route = new Signal(parse());
addEventListener("hashchange", () => route.set(parse()));

/** @returns {Route} */
function parse() {
  const [path, query] = location.hash.replace(/^#\/?/, "").split("?");
  const { in: beside = HOME, ...options } = Object.fromEntries(new URLSearchParams(query));
  const idea = /^idea\/(\d+)$/.exec(path)?.[1];
  return { view: idea ? beside : path || HOME, idea: idea ? Number(idea) : null, options };
}

/** The link to the current route with some parts changed. @param {Partial<Route>} change */
export function linkTo(change) {
  const { view, idea, options } = { ...route.value, ...change };
  const name = view === HOME ? "" : view;
  const given = Object.entries({ in: idea ? name : "", ...options }).filter(([, value]) => value);
  const query = given.length ? `?${new URLSearchParams(given)}` : "";
  return `#/${idea ? `idea/${idea}` : name}${query}`;
}

/** Another view, with the same filters. @param {string} view @returns {Route} */
export function toView(view) {
  const options = Object.fromEntries(FILTERS.map((name) => [name, route.value.options[name]]));
  return { view, idea: null, options };
}

/** @param {Partial<Route>} change */
export function go(change, { replace = false } = {}) {
  const link = linkTo(change);
  if (link === location.hash) return;
  history[replace ? "replaceState" : "pushState"](null, "", link);
  route.set(parse());
}

/** An empty value takes an option away. @param {Record<string, string>} options */
export function setOptions(options, { replace = false } = {}) {
  go({ options: { ...route.value.options, ...options } }, { replace });
}

export function isFiltered() {
  return FILTERS.some((name) => route.value.options[name]);
}

export function clearFilters() {
  setOptions(Object.fromEntries(FILTERS.map((name) => [name, ""])));
}
