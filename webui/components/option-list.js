import { fill, h, setAttribute, uniqueId } from "../lib/dom.js";
import { icon } from "./icons.js";

/**
 * @typedef {object} Option
 * @property {string} label
 * @property {import("./icons.js").IconName} icon
 * @property {import("../lib/dom.js").Child} [detail]
 * @property {() => unknown} choose
 * @property {boolean} [extendsList] Whether choosing it only brings more options.
 */

/** A list of options that is steered from a text field, which keeps the focus. */
export class OptionList {
  /** @type {Option[]} */
  options = [];
  #index = -1;
  #field;

  /** @param {HTMLElement} field @param {string} label */
  constructor(field, label) {
    this.#field = field;
    this.element = h("div", {
      class: "options",
      role: "listbox",
      id: uniqueId(),
      "aria-label": label,
      hidden: true,
      // A click on an option must leave the focus in the field.
      onmousedown: (event) => event.preventDefault(),
    });
    field.setAttribute("aria-controls", this.element.id);
    field.setAttribute("aria-autocomplete", "list");
  }

  /** The index of the highlighted option, or -1. */
  get at() {
    return this.#index;
  }

  /** @returns {Option | undefined} */
  get highlighted() {
    return this.options[this.#index];
  }

  /**
   * Replaces the options. With none, the list is hidden.
   * @param {Option[]} options
   * @param {number} at The one to highlight, or -1.
   */
  show(options, at = 0) {
    this.options = options;
    this.element.hidden = options.length === 0;
    const rows = options.map((option, index) =>
      h(
        "div",
        {
          class: "option",
          role: "option",
          id: `${this.element.id}-${index}`,
          onclick: option.choose,
        },
        icon(option.icon),
        h("span", { class: "clipped", dir: "auto" }, option.label),
        h("span", { class: "detail" }, option.detail),
      ),
    );
    fill(this.element, rows);
    this.element.scrollTop = 0;
    this.#highlight(at);
  }

  /**
   * Moves the highlight for an up or down arrow. Returns whether the key was used.
   * @param {KeyboardEvent} event
   */
  steer(event) {
    const total = this.options.length;
    if (!total || !["ArrowDown", "ArrowUp"].includes(event.key)) return false;
    event.preventDefault();
    const next = event.key === "ArrowDown" ? this.#index + 1 : Math.max(this.#index, 0) - 1;
    this.#highlight((next + total) % total);
    return true;
  }

  /** @param {number} at */
  #highlight(at) {
    this.#index = at;
    const rows = [...this.element.children];
    for (const row of rows) setAttribute(row, "aria-selected", row === rows[at]);
    setAttribute(this.#field, "aria-activedescendant", rows[at]?.id);
    rows[at]?.scrollIntoView({ block: "nearest" });
  }
}
