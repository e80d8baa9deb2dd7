/** Makes a double click, a double tap or a held key count as one press. */

// Safari does not count taps. These are about the limits by which Android tells a double tap.
const TAP_MILLISECONDS = 350;
const TAP_PIXELS = 30;

/** The press before this one. @type {MouseEvent | null} */
let previous = null;
/** What the first press of a series met. @type {EventTarget | null} */
let firstTarget = null;
let isTouch = false;
let isIgnored = false;

/**
 * Ignores the second click of a double click on a button, and on anything that the first click has
 * moved under the pointer. A control that is meant to be clicked quickly has `data-repeats`.
 */
export function ignoreRepeatedPresses() {
  const beforeOthers = { capture: true };
  addEventListener("pointerdown", notePointer, beforeOthers);
  addEventListener("mousedown", judge, beforeOthers);
  for (const type of /** @type {const} */ (["mousedown", "mouseup", "click", "dblclick"])) {
    // A click that a key or a script has made has no detail.
    addEventListener(type, (event) => isIgnored && event.detail > 0 && stop(event), beforeOthers);
  }
  addEventListener("keydown", ignoreHeldEnter, beforeOthers);
}

/** @param {PointerEvent} event */
function notePointer(event) {
  isTouch = event.pointerType === "touch";
}

/** @param {MouseEvent} event */
function judge(event) {
  const { target } = event;
  const isRepeat = event.detail > 1 || isSecondTap(event);
  previous = event;
  if (!isRepeat) firstTarget = target;
  isIgnored =
    isRepeat &&
    target instanceof Element &&
    !target.closest("[data-repeats]") &&
    (target !== firstTarget || target.closest("button") !== null);
}

/** @param {MouseEvent} event */
function isSecondTap({ timeStamp, clientX, clientY }) {
  if (!isTouch || !previous) return false;
  const distance = Math.hypot(clientX - previous.clientX, clientY - previous.clientY);
  return timeStamp - previous.timeStamp < TAP_MILLISECONDS && distance < TAP_PIXELS;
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
 * Keeps the pointer off an area for a moment after a click that may bring up other buttons there. A
 * browser does not count two clicks as a double one if the mouse has slipped by a few pixels.
 * @template {Element} Area
 * @param {Area} area
 * @param {string} [buttons] A selector for those that do so.
 */
export function restingAfterClicks(area, buttons = "button:not([data-repeats])") {
  /** @param {Event} event */
  function rest({ target }) {
    if (!(target instanceof Element && target.closest(buttons))) return;
    area.animate({ pointerEvents: ["none", "none"] }, TAP_MILLISECONDS);
  }
  area.addEventListener("click", rest, { capture: true });
  return area;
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
