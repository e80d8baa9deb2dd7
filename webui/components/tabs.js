import { h, redraw } from "../lib/dom.js";
import { capitalized } from "../lib/format.js";
import { linkTo, route } from "../lib/route.js";
import { watch } from "../lib/signal.js";

/** The one that the URL names, or else the first. @param {string[]} names */
export function openTab(names, option = "tab") {
  return names.find((name) => name === route.value.options[option]) ?? names[0];
}

/** @param {string} label @param {string[]} names @param {AbortSignal} until */
export function tabs(label, names, until, option = "tab") {
  const element = h("nav", { class: "tabs", "aria-label": label });
  /** @param {string} name */
  const link = (name) =>
    h(
      "a",
      {
        href: linkTo({
          options: { ...(option === "tab" ? {} : route.value.options), [option]: name },
        }),
        "data-key": name,
        "aria-current": name === openTab(names, option) ? "page" : null,
      },
      capitalized(name),
    );
  watch([route], () => redraw(element, names.map(link)), until);
  return element;
}
