/** A bar for each idea: how long it waited, and how long it was worked on. */

/** @import { Card } from "../../lib/api-types.js" */

import { legend } from "../../components/bar-chart.js";
import { blank } from "../../components/controls.js";
import { icon } from "../../components/icons.js";
import { call } from "../../lib/api.js";
import { fill, h, setAttribute, styled } from "../../lib/dom.js";
import { dayOf, duration } from "../../lib/format.js";
import { route } from "../../lib/route.js";
import { watch } from "../../lib/signal.js";
import { followIdeas } from "../archive.js";
import { CardList } from "../card-list.js";
import { frame } from "../frame.js";
import { dropHiddenFromSelection } from "../selection.js";
import { shown } from "../shown.js";
import { DAY, liveCards, PHASES, period, periodChoice, spans } from "./periods.js";

// In pixels.
const ROW_HEIGHT = 30;
const STACKED_ROW_HEIGHT = 44;
// In less width, a title and its bars each get a line of their own.
const MIN_WIDTH_SIDE_BY_SIDE = 720;
const AXIS_LABELS = 4;

/** @param {AbortSignal} until */
export function timeline(until) {
  const { reply, problem } = followIdeas(() => call("timeline"), until);
  const axis = h("div", { class: "timeline-track" });
  const scroller = h("div", { role: "listbox", "aria-label": "Ideas over time" });
  const head = h(
    "div",
    { class: "timeline-row timeline-head" },
    legend([...PHASES, { name: "Estimated", tone: "tone-quiet estimated" }]),
    axis,
  );
  const element = h("div", { class: "timeline" }, head, scroller);
  let range = period([]);
  /** @param {Card} card */
  const spansOf = (card) => spans(reply.value?.phases[card.uid], range.end);
  const list = new CardList(
    scroller,
    {
      heightOf: () => (element.matches(".stacked") ? STACKED_ROW_HEIGHT : ROW_HEIGHT),
      build: (card) => row(card, spansOf(card), range),
      number(element, index, total) {
        setAttribute(element, "aria-posinset", index + 1);
        setAttribute(element, "aria-setsize", total);
      },
    },
    until,
  );
  let drawn = { cards: shown.value, reply: reply.value, days: "-" };

  function update() {
    const { days = "" } = route.value.options;
    if (drawn.cards === shown.value && drawn.reply === reply.value && drawn.days === days) return;
    drawn = { cards: shown.value, reply: reply.value, days };
    range = period(liveCards());
    const cards = liveCards().filter((card) => spansOf(card).some(({ end }) => end >= range.start));
    list.show(cards.sort((a, b) => Date.parse(b.created) - Date.parse(a.created) || b.id - a.id));
    list.rows.rebuild();
    dropHiddenFromSelection(list.cards);
    fill(axis, axisLabels(range));
  }

  watch([shown, route, reply], update, until);
  const sizes = new ResizeObserver(() => {
    const isNarrow = element.clientWidth < MIN_WIDTH_SIDE_BY_SIDE;
    if (isNarrow === element.matches(".stacked")) return;
    element.classList.toggle("stacked", isNarrow);
    list.show(list.cards);
    list.rows.rebuild();
  });
  sizes.observe(element);
  until.addEventListener("abort", () => sizes.disconnect());
  return frame(
    {
      title: "Timeline",
      content: element,
      controls: periodChoice,
      awaits: { reply, problem },
      whenEmpty: () =>
        !list.cards.length && blank("timeline", "Nothing in this period", "Choose a longer one."),
    },
    until,
  );
}

/**
 * Builds an idea's row, with a bar for each phase that reaches into the period.
 * @param {Card} card
 * @param {ReturnType<typeof spans>} phases
 * @param {{start: number, end: number}} range
 */
function row(card, phases, { start, end }) {
  /** @param {number} time */
  const share = (time) => Math.max(0, (time - start) / (end - start));
  const bars = phases
    .filter((span) => span.end >= start)
    .map((span) => {
      const { name, tone } = PHASES.find(({ key }) => key === span.key) ?? PHASES[0];
      const words = `${name}: ${duration(span.end - span.start)}${span.isEstimated ? ", estimated" : ""}`;
      const look = `${tone} ${span.isEstimated ? "estimated" : ""}`;
      const bar = h("i", { class: look, role: "img", "aria-label": words, title: words });
      return styled(bar, { "--from": share(span.start), "--to": share(span.end) });
    });
  return h(
    "div",
    { class: "timeline-row", role: "option" },
    h(
      "div",
      { class: "timeline-idea" },
      icon(card.lane),
      h("span", { class: "number" }, `#${card.id}`),
      h("span", { class: "clipped", dir: "auto", title: card.title }, card.title),
    ),
    h("div", { class: "timeline-track" }, bars),
  );
}

/**
 * Returns evenly spaced dates for the axis, or times of day if the period is short.
 * @param {{start: number, end: number}} range
 */
function axisLabels({ start, end }) {
  return Array.from({ length: AXIS_LABELS }, (_, at) => {
    const date = new Date(start + ((end - start) * at) / AXIS_LABELS);
    const isShort = end - start < AXIS_LABELS * DAY;
    return h(
      "span",
      {},
      isShort
        ? date.toLocaleString("en", { weekday: "short", hour: "numeric", minute: "2-digit" })
        : dayOf(date),
    );
  });
}
