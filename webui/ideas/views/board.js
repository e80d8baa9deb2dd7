/** The board: a column of cards for each lane. */

/** @import { Lane } from "../lanes.js" */
/** @import { Card } from "../../lib/api-types.js" */

import { buildMark, reviewLine } from "../../builds/mentions.js";
import { button } from "../../components/controls.js";
import { icon } from "../../components/icons.js";
import { IS_READ_ONLY } from "../../lib/api.js";
import { h, redraw, setAttribute } from "../../lib/dom.js";
import { capitalized, count, number } from "../../lib/format.js";
import { chordOf } from "../../lib/keys.js";
import { go, isFiltered, route, setOptions } from "../../lib/route.js";
import { watch } from "../../lib/signal.js";
import { move } from "../actions.js";
import { projectName } from "../archive.js";
import { CardList } from "../card-list.js";
import { dragFrom } from "../drag.js";
import { dueMark, openDue } from "../due.js";
import { canMerge, duplicateMark, originalOf } from "../duplicates.js";
import { frame } from "../frame.js";
import { BOARD_LANES, LIVE_LANES, PARKED_LANES } from "../lanes.js";
import { placedMark } from "../order.js";
import { impactBars, sizeBadge, tagList, tick } from "../parts.js";
import { pictureStrip } from "../pictures/gallery.js";
import { cursor, dropHiddenFromSelection, targets } from "../selection.js";
import { searchResult, shown } from "../shown.js";
import { waitingMark } from "../waiting.js";

// In pixels. The virtual list does not measure cards, so these have to suit board.css.
const CARD_HEIGHT = 82;
const LINE_HEIGHT = 22;
const PICTURES_HEIGHT = 62;
const MAX_TAGS = 3;

/** @type {Record<string, string>} */
const WHEN_EMPTY = {
  inbox: "New ideas land here. Press N to write one.",
  do: "Drag here what is worth building.",
  maybe: "Drag here what can wait.",
  doing: "Drag an idea here when you start on it.",
  done: "Finished ideas collect here.",
  skip: "Drag here what is not worth the effort.",
  dropped: "Drag here what you have given up.",
};

/** @param {Card} card */
const hasFooter = (card) => card.tags.length > 0 || card.notes > 0 || Boolean(openDue(card));

/**
 * Returns whether a due date needs a line of its own, since the footer has no room beside tags.
 * @param {Card} card
 */
const hasDueLine = (card) => card.tags.length > 0 && Boolean(openDue(card));

/** @param {Card} card */
function heightOf(card) {
  const lines = [hasDueLine(card), hasFooter(card), originalOf(card)].filter(Boolean).length;
  return CARD_HEIGHT + lines * LINE_HEIGHT + (card.pictures.length ? PICTURES_HEIGHT : 0);
}

/**
 * Builds the lines at a card's foot. `heightOf` has to count the same ones.
 * @param {Card} card
 */
function footer(card) {
  const line = { class: "card-line card-footer" };
  const notes = { class: "card-notes", title: count(card.notes, "note") };
  return [
    hasDueLine(card) && h("div", line, dueMark(card)),
    hasFooter(card) &&
      h(
        "div",
        line,
        card.tags.length ? tagList(card.tags, MAX_TAGS) : dueMark(card),
        card.notes > 0 && h("span", notes, icon("note"), number(card.notes)),
      ),
    originalOf(card) && h("div", line, duplicateMark(card)),
  ];
}

/** @type {import("../card-list.js").Look} */
const LOOK = {
  heightOf,
  number(row, index, total) {
    setAttribute(row, "aria-posinset", index + 1);
    setAttribute(row, "aria-setsize", total);
  },
  build: (card) =>
    h(
      "div",
      { class: "card", role: "option" },
      h(
        "div",
        { class: "card-line" },
        h("span", { class: "number" }, `#${card.id}`),
        placedMark(card),
        h("span", { class: "clipped card-project" }, card.project && projectName(card.project)),
        waitingMark(card),
        // The line has no room for both, and the build's state matters more.
        buildMark(card) ?? [
          card.model && h("span", { title: "Model" }, card.model),
          impactBars(card.impact),
        ],
        sizeBadge(card.size),
      ),
      h("div", { class: "card-title", dir: "auto" }, card.title),
      card.pictures.length > 0 && pictureStrip(card),
      footer(card),
      tick(),
    ),
};

/** Shows or hides the lanes Skip and Dropped. */
export function toggleParked() {
  setOptions({ parked: route.value.options.parked ? "" : "1" });
}

/**
 * Returns whether a lane shows. A parked one does so unasked if it has hits of a search, or all that
 * passes a filter.
 * @param {Lane} lane
 */
function isOnTheBoard(lane) {
  if (!PARKED_LANES.includes(lane) || route.value.options.parked) return true;
  const hasCards = (/** @type {Lane} */ name) => Boolean(shown.value?.[name].length);
  if (!isFiltered() || !hasCards(lane)) return false;
  return searchResult.value !== null || !BOARD_LANES.some(hasCards);
}

/** @param {AbortSignal} until */
export function board(until) {
  const content = h("div", { class: "board" });
  const columns = LIVE_LANES.map((lane) => column(lane, until));
  const visible = () => columns.filter(({ element }) => !element.hidden);
  content.append(...columns.map(({ element }) => element));
  content.addEventListener("keydown", (event) => crossLanes(event, visible()));
  for (const { list } of columns) {
    list.element.addEventListener("pointerdown", (event) => {
      const card = event.target instanceof Node && list.rows.itemContaining(event.target);
      if (card) dragFrom(event, card, content, columns);
    });
  }
  watch(
    [shown, route],
    () => {
      for (const { update } of columns) update();
      dropHiddenFromSelection(visible().flatMap(({ list }) => list.cards));
      // After a frame, since a board that has just been opened is not in the document yet.
      if (isFiltered() && !route.value.idea) requestAnimationFrame(() => scrollToHits(visible()));
    },
    until,
  );
  const lines = [reviewLine(until), duplicatesLine(columns, until), removedLine(until)];
  const lead = h("div", { class: "contents" }, lines);
  return frame(
    { title: "Board", lead, content, controls: parkedToggle, whenEmpty: () => null },
    until,
  );
}

/**
 * Builds the line that leads to the duplicates, which triage puts in Skip, while that is hidden.
 * @param {ReturnType<typeof column>[]} columns
 * @param {AbortSignal} until
 */
function duplicatesLine(columns, until) {
  const element = h("p", { class: "review-line" });
  function show() {
    setOptions({ parked: "1" });
    const list = columns.find(({ lane }) => lane === "skip")?.list;
    list?.goTo(list.cards.findIndex(canMerge));
  }
  function draw() {
    const total = isOnTheBoard("skip") ? 0 : (shown.value?.skip.filter(canMerge).length ?? 0);
    const label = `${count(total, "duplicate")} to merge`;
    redraw(element, total > 0 && button(label, show, { icon: "merge", class: "ghost" }));
  }
  watch([shown, route], draw, until);
  return element;
}

/**
 * Builds the line that leads to the removed ideas whose titles match a search.
 * @param {AbortSignal} until
 */
function removedLine(until) {
  const element = h("p", { class: "review-line" });
  const show = () => go({ view: "table", options: { ...route.value.options, lane: "removed" } });
  function draw() {
    const total = searchResult.value ? (shown.value?.removed.length ?? 0) : 0;
    const label = `Also found: ${count(total, "removed idea")}`;
    redraw(element, total > 0 && button(label, show, { icon: "removed", class: "ghost" }));
  }
  watch([shown], draw, until);
  return element;
}

/**
 * Scrolls to the first lane that has cards, unless one that has some is in sight already.
 * @param {ReturnType<typeof column>[]} columns
 */
function scrollToHits(columns) {
  const filled = columns.filter(({ list }) => list.cards.length).map(({ element }) => element);
  /** @param {HTMLElement} lane */
  function isInSight(lane) {
    const { left, right } = lane.getBoundingClientRect();
    const board = lane.parentElement?.getBoundingClientRect();
    const middle = (left + right) / 2;
    return board && middle > board.left && middle < board.right;
  }
  if (!filled.some(isInSight)) filled[0]?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

function parkedToggle() {
  const total = PARKED_LANES.reduce((sum, lane) => sum + (shown.value?.[lane].length ?? 0), 0);
  return button(`Parked · ${number(total)}`, toggleParked, {
    icon: "skip",
    class: "ghost",
    title: "Show the lanes Skip and Dropped",
    "data-key": "parked",
    "aria-pressed": Boolean(route.value.options.parked),
  });
}

/** @param {Lane} lane @param {AbortSignal} until */
function column(lane, until) {
  const name = capitalized(lane);
  const total = h("span", { class: "number" });
  const advice = h("p", { class: "lane-empty" });
  const scroller = h("div", { class: "lane-scroll", role: "listbox", "aria-label": name });
  const list = new CardList(scroller, LOOK, until);
  const element = h(
    "section",
    { class: "lane", "data-lane": lane },
    h("h2", {}, icon(lane), name, total),
    advice,
    scroller,
  );
  function update() {
    const cards = shown.value?.[lane] ?? [];
    element.hidden = !isOnTheBoard(lane);
    // They give way, so that the lanes with hits fit the window.
    element.classList.toggle("no-hits", searchResult.value !== null && !cards.length);
    total.textContent = number(cards.length);
    advice.textContent = isFiltered() ? "Nothing here matches." : WHEN_EMPTY[lane];
    advice.hidden = cards.length > 0 || IS_READ_ONLY;
    if (cards !== list.cards) list.show(cards);
  }
  return { lane, element, list, update };
}

/**
 * Handles left and right, which go to the next lane that has cards. With Shift they carry the cards
 * one lane on.
 * @param {KeyboardEvent} event
 * @param {ReturnType<typeof column>[]} columns
 */
function crossLanes(event, columns) {
  const step = { arrowleft: -1, h: -1, arrowright: 1, l: 1 }[
    chordOf(event).replace(/^shift\+/, "")
  ];
  const from = columns.findIndex(({ list }) => list.element === event.target);
  if (!step || from < 0) return;
  event.preventDefault();
  const ahead = step > 0 ? columns.slice(from + 1) : columns.slice(0, from).reverse();
  if (!event.shiftKey) {
    ahead.find(({ list }) => list.cards.length)?.list.goTo(columns[from].list.at);
  } else if (ahead.length && !event.repeat) {
    const { lane, list } = ahead[0];
    const carried = cursor.value;
    const follow = () => cursor.value === carried && list.at >= 0 && list.rows.reveal(list.at);
    // Its place in the new lane is known only once the server has answered.
    move(targets(), lane).then(follow);
    cursor.set(carried);
    if (list.at >= 0) list.goTo(list.at);
  }
}
