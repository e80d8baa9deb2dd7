/** Small pieces of a review. */

/** @import { Child } from "../lib/dom.js" */

import { h, redraw } from "../lib/dom.js";

// Controls, and what is drawn as nothing or reverses the text after it.
const INVISIBLE = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;
// A log that is scrolled to within this many pixels of its end follows what is added.
const FOLLOW_PIXELS = 24;

/**
 * Writes each invisible character of a path as its code, so that no file passes for another.
 * @param {string} path
 */
export function visiblePath(path) {
  return path.replace(INVISIBLE, (character) => {
    const code = character.codePointAt(0)?.toString(16).toUpperCase();
    return `<U+${code?.padStart(4, "0")}>`;
  });
}

/** Builds a text area that is as high as its text. `show` sets the text, and keeps the caret. */
export function growingField() {
  const field = h("textarea", { rows: 1, dir: "auto", oninput: fit });
  function fit() {
    field.style.height = "auto";
    if (field.scrollHeight) field.style.height = `${field.scrollHeight + 2}px`; // With its border.
  }
  /** @param {string} text */
  function show(text) {
    if (field.value === text) return;
    field.value = text;
    fit();
  }
  return Object.assign(field, { fit, show });
}

/** Output that folds away. It is made once, so that no update undoes a fold or a scroll. */
export class Log {
  #summary = h("summary");
  #text;
  #wantsOpen = false;

  /** @param {string} label */
  constructor(label) {
    this.#text = h("pre", { tabindex: 0, role: "group", "aria-label": label });
    const properties = { class: "log", hidden: true, ontoggle: () => this.#scrollToEnd() };
    this.element = h("details", properties, this.#summary, this.#text);
  }

  /**
   * @param {string} text With none, the log is hidden.
   * @param {boolean} wantsOpen Opens or folds it whenever this changes.
   * @param {...Child} heading
   */
  show(text, wantsOpen, ...heading) {
    const { scrollTop, clientHeight, scrollHeight } = this.#text;
    const isAtEnd = scrollTop + clientHeight > scrollHeight - FOLLOW_PIXELS;
    this.element.hidden = !text;
    if (wantsOpen !== this.#wantsOpen) this.element.open = wantsOpen;
    this.#wantsOpen = wantsOpen;
    redraw(this.#summary, heading);
    redraw(this.#text, text);
    if (isAtEnd) this.#scrollToEnd();
  }

  /** The end is where a failure shows, and what the model is doing now. */
  #scrollToEnd() {
    this.#text.scrollTop = this.#text.scrollHeight;
  }
}
