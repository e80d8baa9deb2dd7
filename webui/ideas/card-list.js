/** A lane of the board, or the table: cards that can be walked through, selected and opened. */

/** @import { Card } from "../lib/api-types.js" */

import { buildMark } from "../builds/mentions.js";
import { openBuilds } from "../builds/state.js";
import { VirtualList } from "../components/virtual-list.js";
import { today } from "../lib/days.js";
import { setAttribute } from "../lib/dom.js";
import { chordOf } from "../lib/keys.js";
import { go, route } from "../lib/route.js";
import { watch } from "../lib/signal.js";
import { labels } from "./archive.js";
import { cursor, followed, returnedTo, select, selection, toggle } from "./selection.js";
import { searchResult } from "./shown.js";
import { openTicket } from "./ticket/panel.js";

/**
 * @typedef {object} Look
 * @property {(card: Card) => number} heightOf
 * @property {(card: Card) => HTMLElement} build
 * @property {(row: HTMLElement, index: number, total: number) => void} number Sets the row's ARIA position.
 */

/** @type {Set<CardList>} */
const mounted = new Set();

/** Moves the focus to the cards: to the cursor, or else to the first card in sight. */
export function enterCards() {
  const visible = [...mounted].filter((list) => list.element.offsetParent && list.cards.length);
  (visible.find((list) => list.at >= 0) ?? visible[0])?.enter();
}

/** Scrolls to the cursor's card if it is out of sight, and returns whether it was. */
export function revealCursor() {
  const list = [...mounted].find(({ element, at }) => element.offsetParent && at >= 0);
  if (!list || list.isCursorInSight) return false;
  list.element.scrollIntoView({ block: "nearest", inline: "nearest" });
  list.goTo(list.at);
  return true;
}

watch([returnedTo], () => {
  const isReturning = (/** @type {Card} */ card) => returnedTo.value.has(card.uid);
  const list = [...mounted].find(
    ({ element, cards }) => element.offsetParent && cards.some(isReturning),
  );
  if (!list) return;
  const open = list.cards.find((card) => card.id === route.value.idea && isReturning(card));
  const index = open ? list.cards.indexOf(open) : list.cards.findIndex(isReturning);
  // The user may have gone on to type, or to work in a ticket or a dialog.
  if (document.activeElement?.closest("input, textarea, .ticket, dialog[open]")) {
    cursor.set(list.cards[index].uid);
    list.rows.reveal(index);
  } else list.goTo(index);
});

/**
 * A list of cards. The list itself holds the focus and points at a card, since a card that scrolls
 * away is removed from the document.
 */
export class CardList {
  /** @type {string | null} Where a range starts. */
  #anchor = null;
  #projectNames = "";
  #buildMarks = "";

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
          const isWeak = Boolean(searchResult.value?.weak.has(card.uid));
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
    element.addEventListener("scroll", () => this.#setActiveDescendant(), { passive: true });
    element.addEventListener("keyup", (event) => {
      if (event.key === "Tab" && event.target === element) this.enter();
    });
    watch(
      [selection, cursor, route],
      () => {
        this.rows.draw();
        this.#setActiveDescendant();
      },
      until,
    );
    watch([followed], () => this.#reveal(followed.value.uid), until);
    watch([today], () => this.rows.rebuild(), until);
    watch([labels], () => this.#rebuildIfRenamed(), until);
    watch([openBuilds], () => this.#rebuildIfBuildsChanged(), until);
  }

  get cards() {
    return this.rows.items;
  }

  /** The cursor's index, or -1 when it is in another list. */
  get at() {
    return cursor.value ? this.cards.findIndex((card) => card.uid === cursor.value) : -1;
  }

  /** Whether a part of the cursor's card shows, in a list that shows itself. */
  get isCursorInSight() {
    const row = this.element.querySelector(".current")?.getBoundingClientRect();
    const list = this.element.getBoundingClientRect();
    const view = this.element.closest(".view")?.getBoundingClientRect() ?? list;
    if (!row) return false;
    const isAcross = row.right > view.left && row.left < view.right;
    return isAcross && row.bottom > list.top && row.top < list.bottom;
  }

  /**
   * Replaces the cards. When the cursor's card leaves, the next takes over, so that a lane can be
   * worked through.
   * @param {Card[]} cards
   */
  show(cards) {
    const before = this.at;
    this.rows.show(cards);
    const successor = cards[Math.min(before, cards.length - 1)];
    if (successor && this.at < 0 && !route.value.idea) cursor.set(successor.uid);
    this.#setActiveDescendant();
  }

  /** Takes the focus, and the cursor unless it is here already. */
  enter() {
    this.goTo(this.at < 0 ? this.rows.indexAt(this.element.scrollTop) : this.at);
  }

  /**
   * Moves the cursor to a card, and the open ticket with it.
   * @param {number} index
   */
  goTo(index) {
    this.element.focus();
    const within = Math.max(0, Math.min(index, this.cards.length - 1));
    const card = this.cards[within];
    if (card) this.rows.reveal(within);
    cursor.set(card?.uid ?? null);
    if (card && route.value.idea) go({ idea: card.id }, { replace: true });
  }

  /** @param {string} uid */
  #reveal(uid) {
    const index = this.cards.findIndex((card) => card.uid === uid);
    if (index >= 0) this.rows.reveal(index);
  }

  /** Builds the rows anew when the projects' names change, since cards show them. */
  #rebuildIfRenamed() {
    const names = labels.value.projects
      .map((project) => project.name)
      .sort()
      .join("\n");
    if (names !== this.#projectNames) this.rows.rebuild();
    this.#projectNames = names;
  }

  /** Builds the rows anew when a build's state changes, but not for each of its steps. */
  #rebuildIfBuildsChanged() {
    const marks = openBuilds.value
      .map(({ idea }) => `${idea} ${buildMark({ id: idea })?.textContent}`)
      .join("\n");
    if (marks !== this.#buildMarks) this.rows.rebuild();
    this.#buildMarks = marks;
  }

  #setActiveDescendant() {
    setAttribute(this.element, "aria-activedescendant", this.element.querySelector(".current")?.id);
  }

  /**
   * Selects the cards from the range's anchor to an index.
   * @param {number} from Used when no range has been started here.
   * @param {number} to
   */
  #selectRange(from, to) {
    let start = -1;
    if (selection.value.size) start = this.cards.findIndex((card) => card.uid === this.#anchor);
    if (start < 0) start = from;
    if (start < 0) start = to;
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
    const card = target instanceof Element && this.rows.itemContaining(target);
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
    else if (at >= 0 && (chord === "x" || chord === "space")) {
      if (!event.repeat) this.#toggle(cards[at]);
      this.rows.reveal(at);
    } else return;
    event.preventDefault();
  }
}
