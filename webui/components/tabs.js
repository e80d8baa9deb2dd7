import { h, redraw } from "../lib/dom.js";
import { capitalized } from "../lib/format.js";
import { linkTo, route } from "../lib/route.js";
import { watch } from "../lib/signal.js";

/**
 * Returns the tab that the URL names, or else the first.
 * @template {string} Name
 * @param {readonly Name[]} names
 */
export function currentTab(names, option = "tab") {
  return names.find((name) => name === route.value.options[option]) ?? names[0];
}

/**
 * Builds a row of tab links, which follows an option of the URL.
 * @param {string} label
 * @param {readonly string[]} names
 * @param {AbortSignal} until
 */
export function tabs(label, names, until, option = "tab") {
  const element = h("nav", { class: "tabs", "aria-label": label });
  /** @param {string} name */
  function link(name) {
    // A view's main tabs each have their own options. Other tabs only narrow the same list.
    const kept = option === "tab" ? {} : route.value.options;
    const href = linkTo({ options: { ...kept, [option]: name } });
    const isCurrent = name === currentTab(names, option);
    return h(
      "a",
      { href, "data-key": name, "aria-current": isCurrent ? "page" : null },
      capitalized(name),
    );
  }
  watch([route], () => redraw(element, names.map(link)), until);
  return element;
}
