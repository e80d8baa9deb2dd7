/** A lane of the board, or the table: cards that can be walked through, selected and opened. */

/** @import { Card } from "../lib/records.js" */

import { VirtualList } from "../components/virtual-list.js";
import { setAttribute } from "../lib/dom.js";
import { chordOf } from "../lib/keys.js";
import { go, route } from "../lib/route.js";
import { watch } from "../lib/signal.js";
import { labels } from "./archive.js";
import { cursor, select, selection, toggle } from "./selection.js";
import { found } from "./shown.js";
import { openTicket } from "./ticket/panel.js";

/**
 * @typedef {object} Look
 * @property {(card: Card) => number} heightOf
 * @property {(card: Card) => HTMLElement} build
 * @property {(row: HTMLElement, index: number, total: number) => void} number Tells ARIA its place.
 */

/** @type {Set<CardList>} */
const mounted = new Set();

/** Puts the keyboard on the cards: where the cursor is, else on the first one in sight. */
export function enterCards() {
  const visible = [...mounted].filter((list) => list.element.offsetParent && list.cards.length);
  (visible.find((list) => list.at >= 0) ?? visible[0])?.enter();
}

/** The list keeps the focus and points at a card, as a card that scrolls away leaves the page. */
export class CardList {
  /** @type {string | null} Where a range starts. */
  #anchor = null;
  #projectNames = "";

  /** @param {HTMLElement} element @param {Look} look @param {AbortSignal} until */
  constructor(element, look, until) {
    this.element = element;
    mounted.add(this);
    until.addEventListener("abort", () => mounted.delete(this));
    element.tabIndex = 0;
    element.classList.add("card-list");
    element.setAttribute("aria-multiselectable", "true");
    /** @type {VirtualList<Card>} */
    this.rows = new VirtualList(
      element,
      {
        ...look,
        mark: (row, card, index) => {
          row.id = `idea-${card.id}`;
          row.classList.toggle("current", card.uid === cursor.value);
          row.classList.toggle("open", card.id === route.value.idea);
          const isWeak = Boolean(found.value?.weak.has(card.uid));
          row.classList.toggle("weak", isWeak);
          setAttribute(row, "title", isWeak ? "Weak match" : null);
          setAttribute(row, "aria-selected", selection.value.has(card.uid));
          look.number(row, index, this.cards.length);
        },
      },
      until,
    );
    element.addEventListener("click", (event) => this.#onClick(event));
    element.addEventListener("keydown", (event) => this.#onKey(event));
    element.addEventListener("scroll", () => this.#point(), { passive: true });
    element.addEventListener("keyup", (event) => {
      if (event.key === "Tab" && event.target === element) this.enter();
    });
    watch(
      [selection, cursor, route],
      () => {
        this.rows.draw();
        this.#point();
      },
      until,
    );
    watch([labels], () => this.#rebuildIfRenamed(), until);
  }

  get cards() {
    return this.rows.items;
  }

  /** The cursor's index, or -1 when it is in another list. */
  get at() {
    return cursor.value ? this.cards.findIndex((card) => card.uid === cursor.value) : -1;
  }

  /** When the cursor's card leaves, the next takes over, so a lane can be worked through. @param {Card[]} cards */
  show(cards) {
    const before = this.at;
    this.rows.show(cards);
    const heir = cards[Math.min(before, cards.length - 1)];
    if (heir && this.at < 0 && !route.value.idea) cursor.set(heir.uid);
    this.#point();
  }

  /** Takes the focus, and the cursor unless it is here already. */
  enter() {
    this.goTo(this.at < 0 ? this.rows.indexAt(this.element.scrollTop) : this.at);
  }

  /** @param {number} index */
  goTo(index) {
    this.element.focus();
    const within = Math.max(0, Math.min(index, this.cards.length - 1));
    const card = this.cards[within];
    if (card) this.rows.reveal(within);
    cursor.set(card?.uid ?? null);
    if (card && route.value.idea) go({ idea: card.id }, { replace: true });
  }

  #rebuildIfRenamed() {
    const names = labels.value.projects
      .map((project) => project.name)
      .sort()
      .join("\n");
    if (names !== this.#projectNames) this.rows.rebuild();
    this.#projectNames = names;
  }

  #point() {
    setAttribute(this.element, "aria-activedescendant", this.element.querySelector(".current")?.id);
  }

  /** @param {number} from Used when no range has been started here. @param {number} to */
  #selectRange(from, to) {
    const anchored = selection.value.size
      ? this.cards.findIndex((card) => card.uid === this.#anchor)
      : -1;
    const start = anchored >= 0 ? anchored : from >= 0 ? from : to;
    this.#anchor = this.cards[start]?.uid ?? null;
    select(this.cards.slice(Math.min(start, to), Math.max(start, to) + 1));
  }

  /** @param {Card} card */
  #toggle(card) {
    this.#anchor = card.uid;
    toggle(card);
  }

  /** @param {MouseEvent} event */
  #onClick({ target, shiftKey, ctrlKey, metaKey }) {
    const card = target instanceof Element && this.rows.itemHolding(target);
    if (!card) return;
    if (shiftKey) this.#selectRange(this.at, this.cards.indexOf(card));
    else if (ctrlKey || metaKey || target.closest(".tick")) this.#toggle(card);
    else {
      select([]);
      go({ idea: card.id });
    }
    cursor.set(card.uid);
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    if (event.target !== this.element || !this.cards.length) return;
    const chord = chordOf(event);
    const { at, cards } = this;
    const page = this.rows.indexAt(this.element.clientHeight) || 1;
    const destination = {
      arrowdown: at + 1,
      j: at + 1,
      arrowup: at - 1,
      k: at - 1,
      pagedown: at + page,
      pageup: at - page,
      home: 0,
      end: cards.length - 1,
    }[chord.replace(/^shift\+/, "")];
    if (destination !== undefined) {
      this.goTo(destination);
      if (event.shiftKey) this.#selectRange(at, this.at);
    } else if (chord === "mod+a") select(cards);
    else if (at >= 0 && chord === "enter") openTicket(cards[at].id);
    else if (at >= 0 && (chord === "x" || chord === "space")) this.#toggle(cards[at]);
    else return;
    event.preventDefault();
  }
}
