import { h } from "../lib/dom.js";
import { isComposing, keycaps } from "../lib/keys.js";
import { route, setOptions } from "../lib/route.js";
import { watch } from "../lib/signal.js";
import { icon } from "./icons.js";

/**
 * Builds a search field that is bound to the option `q` of the URL.
 * @param {string} label
 * @param {AbortSignal} until
 * @param {() => unknown} [toResults] Moves the focus to the results.
 */
export function searchField(label, until, toResults) {
  const field = h("input", {
    id: "search",
    type: "search",
    placeholder: "Search",
    "aria-label": label,
    autocomplete: "off",
  });
  /** @param {string} q */
  const search = (q) => setOptions({ q }, { replace: true });
  field.addEventListener("input", () => search(field.value));
  field.addEventListener("keydown", (event) => {
    if (isComposing(event) || !["Escape", "Enter", "ArrowDown"].includes(event.key)) return;
    event.preventDefault();
    if (event.key === "Escape") search("");
    toResults?.();
  });
  watch(
    [route],
    () => {
      const { q = "" } = route.value.options;
      if (field.value !== q) field.value = q;
    },
    until,
  );
  return h("div", { class: "search" }, icon("search"), field, keycaps("/"));
}
