/** Makes a double click, a double tap or a held key count as one press. */

import { h, styled } from "./dom.js";

// About as long as the two taps of a double tap can be apart.
const COVER_MILLISECONDS = 350;

/** What the first click of a double click met. @type {EventTarget | null} */
let firstTarget = null;
let isIgnored = false;

/**
 * Ignores the second click of a double click on a button, and on anything that the first click has
 * moved under the pointer. A control that is meant to be clicked quickly has `data-repeats`.
 */
export function ignoreRepeatedPresses() {
  const beforeOthers = { capture: true };
  addEventListener("mousedown", judge, beforeOthers);
  for (const type of /** @type {const} */ (["mousedown", "mouseup", "click", "dblclick"])) {
    // A click that a key or a script has made has no detail.
    addEventListener(type, (event) => isIgnored && event.detail > 0 && stop(event), beforeOthers);
  }
  addEventListener("click", coverSpot, beforeOthers);
  addEventListener("keydown", ignoreHeldEnter, beforeOthers);
}

/** @param {MouseEvent} event */
function judge({ target, detail }) {
  if (!(target instanceof Element)) return;
  if (detail < 2) firstTarget = target;
  const isSecond =
    detail > 1 &&
    !target.closest("[data-repeats]") &&
    (target !== firstTarget || target.closest("button") !== null);
  isIgnored = isSecond || target.matches(".click-cover");
}

/**
 * Covers the spot where a button was clicked, for a moment. Safari counts no double tap, and no
 * browser counts a double click if the mouse has slipped by a few pixels.
 * @param {MouseEvent} event
 */
function coverSpot({ target, detail, clientX, clientY }) {
  if (!(detail && target instanceof Element && target.closest("button:not([data-repeats])")))
    return;
  // A modal dialog lies above the page, and the click may close it.
  for (const layer of document.querySelectorAll("body, dialog[open]")) {
    const spot = { left: `${clientX}px`, top: `${clientY}px` };
    const cover = styled(h("div", { class: "click-cover" }), spot);
    layer.append(cover);
    setTimeout(() => cover.remove(), COVER_MILLISECONDS);
  }
}

/**
 * A browser presses a button again for as long as Enter is held, and then the next that gets the
 * focus.
 * @param {KeyboardEvent} event
 */
function ignoreHeldEnter(event) {
  const { key, repeat, target } = event;
  if (key !== "Enter" || !repeat || !(target instanceof Element)) return;
  if (target.matches(":is(button, input):not([data-repeats])")) stop(event);
}

/** @param {Event} event */
function stop(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

/**
 * Wraps a control's handler, so that it does not run again before its promise has settled.
 * @param {() => unknown} handler
 */
export function oneAtATime(handler) {
  let isBusy = false;
  return async () => {
    if (isBusy) return;
    isBusy = true;
    try {
      await handler();
    } finally {
      isBusy = false;
    }
  };
}
