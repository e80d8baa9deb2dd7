/** One changed file: its highlighted lines, and the comments on them. */

/** @import { ChangedFile, FileDiff, Line } from "../lib/operations.js" */
/** @import { Draft, Place } from "./drafts.js" */

import { button, notice } from "../components/controls.js";
import { badge } from "../components/rows.js";
import { asApiError, call } from "../lib/api.js";
import { fill, h, styled } from "../lib/dom.js";
import { capitalized, number } from "../lib/format.js";
import { chordOf, isComposing } from "../lib/keys.js";
import { isSamePlace } from "./drafts.js";
import { growingField, visiblePath } from "./parts.js";

// The browser lays out only the blocks that are in sight, which keeps a long file quick.
const LINES_PER_BLOCK = 100;
// A file that is not loaded takes the room of at most this many lines.
const MAX_RESERVED_LINES = 40;
const CUT = "The rest of this file's changes are too long to show. Read them on the branch.";

/** @param {{added: number, removed: number}} change */
export function lineCounts({ added, removed }) {
  return h(
    "span",
    { class: "line-counts number" },
    added > 0 && h("span", { class: "plus" }, `+${number(added)}`),
    removed > 0 && h("span", { class: "minus" }, `−${number(removed)}`),
  );
}

export class DiffFile {
  isNear = false;
  isShown = false;
  /** @type {Map<HTMLElement, Place>} */
  #places = new Map();
  /** @type {Map<HTMLElement, ReturnType<typeof growingField>>} By the line that they are below. */
  #fields = new Map();
  #name;
  #body;
  #id;
  #draft;
  #onShown;

  /**
   * @param {number} id
   * @param {ChangedFile} change
   * @param {Draft} draft
   * @param {() => void} onShown
   */
  constructor(id, change, draft, onShown) {
    this.change = change;
    this.#id = id;
    this.#draft = draft;
    this.#onShown = onShown;
    const { path, old_path, status, note, added, removed } = change;
    const from = old_path ? `${visiblePath(old_path)} → ` : "";
    this.#name = h(
      "h4",
      { tabindex: 0 },
      h("span", { class: "diff-path" }, from + visiblePath(path)),
      status !== "modified" && badge(capitalized(status)),
      note && h("span", { class: "diff-note" }, note),
      lineCounts(change),
    );
    const reserved = { "--lines": Math.min(added + removed + 1, MAX_RESERVED_LINES) };
    this.#body = h(
      "div",
      { onmousedown: (event) => this.#onPress(event), onkeydown: (event) => this.#onKey(event) },
      styled(h("p", { class: "diff-remark reserved" }, "Loading…"), reserved),
    );
    this.element = h("div", { class: "diff-file" }, this.#name, this.#body);
  }

  /** Returns what the arrow keys stop at. */
  stops() {
    return [this.#name, ...this.#places.keys()];
  }

  goTo() {
    this.#name.focus({ preventScroll: true });
    this.element.scrollIntoView({ block: "start" });
  }

  async load() {
    if (this.isShown) return;
    try {
      const { diff } = await call("build_diff", { id: this.#id, path: this.change.path });
      if (!this.isShown) this.#draw(diff);
    } catch (error) {
      const problem = notice("problem", asApiError(error).message);
      const again = button("Try again", () => this.load());
      fill(this.#body, h("div", { class: "diff-remark row" }, problem, again));
    }
  }

  /** Brings the fields below the lines in step with the draft. */
  showComments() {
    const comments = this.#draft.words.value.comments.filter(
      ({ path }) => path === this.change.path,
    );
    if (!comments.length && !this.#fields.size) return;
    for (const [row, place] of this.#places) {
      const comment = comments.find((other) => isSamePlace(other, place));
      const field = this.#fields.get(row);
      if (comment) (field ?? this.#addField(row, place)).show(comment.text);
      else if (field !== document.activeElement) this.#removeField(row);
    }
  }

  /** @param {FileDiff} diff */
  #draw({ file, hunks, is_cut }) {
    const parts = hunks.flatMap(({ heading, lines = [] }, at) => {
      const isAtTop = at === 0 && (lines[0].new ?? lines[0].old) === 1;
      const blocks = isAtTop ? [] : [h("div", { class: "diff-gap" }, `⋯ ${heading}`)];
      for (let start = 0; start < lines.length; start += LINES_PER_BLOCK) {
        const rows = lines.slice(start, start + LINES_PER_BLOCK).map((line) => this.#row(line));
        blocks.push(styled(h("div", { class: "diff-block" }, rows), { "--lines": rows.length }));
      }
      return blocks;
    });
    const empty = file.is_binary ? "A binary file, which cannot be shown." : "No line has changed.";
    fill(
      this.#body,
      parts,
      is_cut && h("div", { class: "diff-remark" }, notice("problem", CUT)),
      !is_cut && !parts.length && h("p", { class: "diff-remark" }, empty),
    );
    this.isShown = true;
    this.showComments();
    this.#onShown();
  }

  /** @param {Line} line */
  #row({ kind, old, new: current, tokens }) {
    const code = tokens.map(([type, text]) => (type ? h("span", { class: type }, text) : text));
    const row = h(
      "div",
      { class: `diff-line ${kind}`, tabindex: -1 },
      h("span", { class: "gutter", "data-old": old, "data-new": current }),
      h("span", { class: "source" }, code),
    );
    this.#places.set(row, {
      path: this.change.path,
      line: current ?? old ?? 0,
      isRemoved: kind === "removed",
      code: tokens.map(([, text]) => text).join(""),
    });
    return row;
  }

  /**
   * Does not wait for the click, by which time an empty comment has closed and the lines have moved.
   * @param {MouseEvent} event
   */
  #onPress(event) {
    const { target, button: mouseButton } = event;
    if (mouseButton !== 0 || !(target instanceof Element && target.matches(".gutter"))) return;
    event.preventDefault();
    this.#comment(target.parentElement);
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const { target } = event;
    if (!(target instanceof HTMLElement && this.#places.has(target))) return;
    // C would otherwise start a new idea.
    if (!["enter", "c"].includes(chordOf(event))) return;
    event.preventDefault();
    this.#comment(target);
  }

  /**
   * Moves the focus to the comment on a line, which it adds if there is none.
   * @param {HTMLElement | null} row
   */
  #comment(row) {
    const place = row && this.#places.get(row);
    if (!(row && place && row.closest(".takes-comments"))) return;
    (this.#fields.get(row) ?? this.#addField(row, place)).focus();
  }

  /** @param {HTMLElement} row @param {Place} place */
  #addField(row, place) {
    const field = growingField();
    field.placeholder = "Your comment. Esc keeps it, and goes back to the line.";
    field.setAttribute("aria-label", `Comment on ${visiblePath(place.path)}:${place.line}`);
    field.addEventListener("input", () => this.#draft.setComment(place, field.value));
    field.addEventListener("blur", () => {
      // If the window has lost the focus, the user will come back to this field.
      if (!field.value.trim() && document.activeElement !== field) this.#removeField(row);
    });
    field.addEventListener("keydown", (event) => {
      if (isComposing(event) || !["escape", "mod+enter"].includes(chordOf(event))) return;
      event.preventDefault();
      row.focus();
    });
    row.after(h("div", { class: "diff-comment" }, field));
    this.#fields.set(row, field);
    return field;
  }

  /** @param {HTMLElement} row */
  #removeField(row) {
    const field = this.#fields.get(row);
    this.#fields.delete(row);
    field?.parentElement?.remove();
  }
}
