/** The parts of a view that is one column: its frame, sections and rows of settings. */

/** @import { Child } from "../lib/dom.js" */

import { asApiError } from "../lib/api.js";
import { h, redraw, withCode } from "../lib/dom.js";
import { notice } from "./controls.js";

/**
 * Builds a heading above a panel of rows.
 * @param {string} title
 * @param {...(Child | Child[])} rows
 */
export function section(title, ...rows) {
  return h("section", {}, h("h2", {}, title), h("div", { class: "panel" }, ...rows));
}

/**
 * Builds a view that is one scrolling column.
 * @param {string} title
 * @param {Child} controls Beside the title.
 * @param {...Child} content
 */
export function pageView(title, controls, ...content) {
  return h(
    "div",
    { class: "view" },
    h("header", { class: "toolbar" }, h("h1", {}, title), controls),
    h("div", { class: "page-scroll" }, h("div", { class: "page" }, content)),
  );
}

/** @typedef {() => Promise<Child | Child[] | void>} RowRequest Returns what to show when it works. */

/** A row of settings: a title and its help, controls beside them, and the last outcome below. */
export class Row {
  #help = h("p", { class: "muted" });
  #controls = h("div", { class: "row" });
  outcome = h("div", { class: "outcome", role: "status" });
  /** @type {Promise<boolean> | null} */
  #running = null;

  /** @param {string} title */
  constructor(title) {
    const words = h("div", { class: "setting-words" }, h("h3", {}, title), this.#help);
    this.element = h(
      "div",
      { class: "setting", role: "group", "aria-label": title },
      words,
      this.#controls,
      this.outcome,
    );
  }

  /** @param {string} help @param {...Child} controls */
  show(help, ...controls) {
    redraw(this.#help, withCode(help));
    redraw(this.#controls, controls);
  }

  /**
   * Runs a request and shows its outcome in the row. While one runs, a second is dropped, so a
   * double click does nothing. Returns whether it worked.
   * @param {RowRequest} request
   */
  async attempt(request) {
    if (this.#running) return false;
    this.#running = this.#run(request).finally(() => {
      this.#running = null;
    });
    return this.#running;
  }

  /**
   * Works like `attempt`, but waits its turn: a changed value has to be stored even if the row is
   * busy.
   * @param {RowRequest} request
   */
  async attemptInTurn(request) {
    while (this.#running) await this.#running;
    return this.attempt(request);
  }

  /** @param {RowRequest} request */
  async #run(request) {
    this.element.setAttribute("aria-busy", "true");
    try {
      redraw(this.outcome, (await request()) ?? null);
      return true;
    } catch (error) {
      redraw(this.outcome, notice("problem", asApiError(error).message));
      return false;
    } finally {
      this.element.removeAttribute("aria-busy");
    }
  }
}
