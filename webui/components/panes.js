/** A list beside a reader, driven by an option of the URL. */

import { fill, h } from "../lib/dom.js";
import { route, setOptions } from "../lib/route.js";
import { watch } from "../lib/signal.js";

/**
 * Fills `element` anew whenever an option of the URL changes.
 * @param {HTMLElement} element
 * @param {string} option
 * @param {AbortSignal} until
 * @param {(value: string, until: AbortSignal) => import("../lib/dom.js").Child} mount
 */
export function mountByOption(element, option, until, mount) {
  let open = { value: /** @type {string | null} */ (null), leaving: new AbortController() };
  function show() {
    const value = route.value.options[option] ?? "";
    if (value === open.value || until.aborted) return;
    open.leaving.abort();
    open = { value, leaving: new AbortController() };
    element.classList.toggle("chosen", Boolean(value));
    fill(element, mount(value, open.leaving.signal));
  }
  watch([route], show, until);
  until.addEventListener("abort", () => open.leaving.abort());
  return element;
}

/**
 * Builds a list, and beside it the item that `option` names. A narrow window shows one of the two.
 * @param {HTMLElement[]} list
 * @param {string} option
 * @param {AbortSignal} until
 * @param {Parameters<typeof mountByOption>[3]} mount
 */
export function panes(list, option, until, mount) {
  const reader = h("section", { class: "page-scroll", "aria-label": "Reader", tabindex: 0 });
  return h(
    "div",
    { class: "panes" },
    h("div", { class: "list-pane", onkeydown: stepThrough }, list),
    mountByOption(reader, option, until, mount),
  );
}

/**
 * Opens an item if none is open and the reader is in sight. A narrow window stays on the list.
 * @param {HTMLElement} element What `panes` has returned.
 * @param {string} option
 * @param {string} value
 */
export function chooseIfWide(element, option, value) {
  // By the next frame the panes are laid out, or gone if the user is leaving them.
  requestAnimationFrame(() => {
    const isInSight = element.querySelector("section")?.offsetParent;
    if (isInSight && !route.value.options[option])
      setOptions({ [option]: value }, { replace: true });
  });
}

/**
 * Builds one link of the list.
 * @param {{href: string, key: string, title: string, isOpen: boolean}} item
 * @param {...import("../lib/dom.js").Child} lines
 */
export function listRow({ href, key, title, isOpen }, ...lines) {
  return h(
    "a",
    { class: "result", href, title, "data-key": key, "aria-current": isOpen },
    h("strong", { class: "clipped", dir: "auto" }, title),
    lines,
  );
}

/**
 * Moves the focus between rows with the arrow keys, and from the first up to the search field.
 * @param {KeyboardEvent} event
 */
function stepThrough(event) {
  const { key, target, currentTarget } = event;
  if (!(currentTarget instanceof Element && ["ArrowDown", "ArrowUp"].includes(key))) return;
  const rows = [...currentTarget.querySelectorAll("a.result")];
  const at = target instanceof Element ? rows.indexOf(target) : -1;
  if (at < 0) return;
  event.preventDefault();
  const next =
    key === "ArrowDown" ? rows[at + 1] : (rows[at - 1] ?? document.getElementById("search"));
  if (next instanceof HTMLElement) next.focus();
}
