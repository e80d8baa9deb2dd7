/** A build's changed files, one below the other. Each is fetched when it is scrolled near. */

/** @import { Draft } from "./drafts.js" */
/** @import { Details } from "./review.js" */

import { notice } from "../components/controls.js";
import { matching, pick } from "../components/picker.js";
import { fill, h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { chordOf, keyHint } from "../lib/keys.js";
import { Signal, watch } from "../lib/signal.js";
import { queue } from "../lib/tasks.js";
import { canRetry } from "./commands.js";
import { DiffFile, lineCounts } from "./diff-file.js";
import { visiblePath } from "./parts.js";

// A file is fetched when it is this near to the visible part of the review.
const LOAD_MARGIN = "600px";

export class Diff {
  element = h("div", { class: "diff", onkeydown: (event) => this.#onKey(event) });
  /** How many of the files have not been shown yet. */
  unread = new Signal(0);
  /** @type {DiffFile[]} */
  #files = [];
  #shown = "";
  /** @type {IntersectionObserver | null} */
  #observer = null;
  // One request at a time leaves the server's other threads to the hook.
  #inTurn = queue();
  #id;
  #draft;

  /** @param {number} id @param {Draft} draft @param {AbortSignal} until */
  constructor(id, draft, until) {
    this.#id = id;
    this.#draft = draft;
    const showComments = () => {
      for (const file of this.#files) file.showComments();
    };
    watch([draft.words], showComments, until);
    until.addEventListener("abort", () => this.#clear());
  }

  /**
   * Lists the files of a commit. While that stays the same, so does all that is drawn.
   * @param {Details} details
   */
  show(details) {
    const { tip, files, build } = details;
    this.element.classList.toggle("takes-comments", canRetry(details));
    const isMissing = build.state === "ready" && !files.length;
    const shown = JSON.stringify([tip, files, isMissing]);
    if (shown === this.#shown) return;
    this.#shown = shown;
    this.#clear();
    const countUnread = () => this.unread.set(this.#files.filter((file) => !file.isShown).length);
    this.#files = files.map((file) => new DiffFile(this.#id, file, this.#draft, countUnread));
    countUnread();
    fill(
      this.element,
      isMissing && notice("problem", `The diff cannot be read. Is ${build.project} still there?`),
      files.length > 0 && heading(files),
      this.#files.map((file) => file.element),
    );
    this.#loadWhenNear();
  }

  /**
   * Moves the focus to the next or the previous file.
   * @param {number} step
   */
  stepThroughFiles(step) {
    const at = this.#files.findIndex((file) => file.element.contains(document.activeElement));
    this.#files[at < 0 ? 0 : at + step]?.goTo();
  }

  pickFile() {
    const options = this.#files.map((file) => ({
      label: visiblePath(file.change.path),
      icon: /** @type {const} */ ("page"),
      detail: lineCounts(file.change),
      choose: () => file.goTo(),
    }));
    pick("Go to a file", (typed) => matching(options, typed));
  }

  goToUnread() {
    this.#files.find((file) => !file.isShown)?.goTo();
  }

  #clear() {
    this.#observer?.disconnect();
    for (const file of this.#files) file.isNear = false;
  }

  #loadWhenNear() {
    const byElement = new Map(
      this.#files.map((file) => [/** @type {Element} */ (file.element), file]),
    );
    /** @param {IntersectionObserverEntry[]} entries */
    const onChange = (entries) => {
      for (const { target, isIntersecting } of entries) {
        const file = byElement.get(target);
        if (!file) continue;
        file.isNear = isIntersecting;
        // By its turn it may have been scrolled past.
        if (isIntersecting) this.#inTurn(async () => file.isNear && file.load());
      }
    };
    const root = this.element.closest(".page-scroll");
    this.#observer = new IntersectionObserver(onChange, { root, rootMargin: LOAD_MARGIN });
    for (const element of byElement.keys()) this.#observer.observe(element);
  }

  /**
   * Moves the focus up and down through the files' names and lines.
   * @param {KeyboardEvent} event
   */
  #onKey(event) {
    const { target } = event;
    const step = { arrowdown: 1, arrowup: -1 }[chordOf(event)];
    if (!step || !(target instanceof HTMLElement) || target.matches("textarea")) return;
    const at = this.#files.findIndex((file) => file.element.contains(target));
    const stops = this.#files[at]?.stops() ?? [];
    if (!stops.includes(target)) return;
    const beyond = this.#files[at + step]?.stops().at(step > 0 ? 0 : -1);
    const next = stops[stops.indexOf(target) + step] ?? beyond;
    if (!next) return; // At either end the key scrolls, as it does elsewhere.
    event.preventDefault();
    next.focus({ preventScroll: true });
    next.scrollIntoView({ block: "nearest" });
  }
}

/** @param {Details["files"]} files */
function heading(files) {
  const added = files.reduce((sum, file) => sum + file.added, 0);
  const removed = files.reduce((sum, file) => sum + file.removed, 0);
  return h(
    "div",
    { class: "row diff-heading" },
    h("h3", {}, `${count(files.length, "file")} changed`),
    lineCounts({ added, removed }),
    h(
      "span",
      { class: "row detail" },
      keyHint("h l", "files"),
      keyHint("arrowup arrowdown", "lines"),
      keyHint("enter", "comment"),
    ),
  );
}
