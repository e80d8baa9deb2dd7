/** How many ideas waited, came in and were finished, over time. */

import { barChart } from "../../components/bar-chart.js";
import { headlineFigures } from "../../components/figures.js";
import { section } from "../../components/page.js";
import { call } from "../../lib/api.js";
import { h, redraw } from "../../lib/dom.js";
import { dayOf, duration, number } from "../../lib/format.js";
import { route } from "../../lib/route.js";
import { watch } from "../../lib/signal.js";
import { followIdeas } from "../archive.js";
import { frame } from "../frame.js";
import { shown } from "../shown.js";
import { DAY, liveCards, PHASES, period, periodChoice, spans } from "./periods.js";

// Past this many days, a bar covers several.
const MAX_BARS = 60;
// A new archive still shows a week.
const MIN_BARS = 7;

/** @typedef {{created: number, finished: number | null, phases: ReturnType<typeof spans>}} Lifetime */

/** @param {AbortSignal} until */
export function flow(until) {
  const { reply, problem } = followIdeas(() => call("timeline"), until);
  const page = h("div", { class: "page wide" });
  function draw() {
    const range = period(liveCards());
    const lifetimes = liveCards().map((card) => {
      const phases = spans(reply.value?.phases[card.uid], range.end);
      const finished = card.lane === "done" ? (phases.at(-1)?.end ?? null) : null;
      return { created: Date.parse(card.created), finished, phases };
    });
    redraw(page, sections(lifetimes, range));
  }
  watch([shown, route, reply], draw, until);
  const content = h("div", { class: "page-scroll", tabindex: 0 }, page);
  const awaits = { reply, problem };
  return frame(
    { title: "Flow", content, controls: periodChoice, awaits, whenEmpty: () => null },
    until,
  );
}

/** @param {Lifetime[]} lifetimes @param {{start: number, end: number}} range */
function sections(lifetimes, range) {
  const steps = barRanges(range);
  const phases = lifetimes.flatMap((idea) => idea.phases);
  const finished = lifetimes.filter((idea) => idea.finished && idea.finished >= range.start);
  const worked = finished.flatMap((idea) =>
    idea.phases.filter((span) => span.key === "doing" && !span.isEstimated),
  );
  const figures = headlineFigures([
    ["Captured", number(lifetimes.filter((idea) => idea.created >= range.start).length)],
    ["Finished", number(finished.length)],
    [
      "Capture to done, median",
      median(finished.map((idea) => Number(idea.finished) - idea.created)),
    ],
    ["In Doing, median", median(worked.map(({ start, end }) => end - start))],
  ]);
  const open = barChart({
    title: "Open ideas",
    series: [...PHASES].reverse(),
    bars: steps.map(({ label, end }) => {
      const current = phases.filter(
        (span) => span.start <= end && (end < span.end || !span.isOver),
      );
      const values = PHASES.map(({ key }) => current.filter((span) => span.key === key).length);
      return { label, values: values.reverse() };
    }),
    format: number,
  });
  /** @param {string} name @param {string} tone @param {(number | null)[]} times */
  const perStep = (name, tone, times) =>
    barChart({
      title: name,
      series: [{ name, tone }],
      bars: steps.map(({ label, start, end }) => ({
        label,
        values: [times.filter((time) => time && start < time && time <= end).length],
      })),
      format: number,
    });
  return [
    section("In this period", figures),
    section("Open ideas", open),
    section(
      "In and out",
      perStep(
        "Captured",
        "tone-accent",
        lifetimes.map((idea) => idea.created),
      ),
      perStep(
        "Finished",
        "tone-good",
        lifetimes.map((idea) => idea.finished),
      ),
    ),
  ];
}

/**
 * Divides a period into bars of one or more whole days. The last bar ends tonight.
 * @param {{start: number, end: number}} range
 */
function barRanges({ start, end }) {
  const days = Math.max(MIN_BARS, Math.floor((end - start) / DAY) + 1);
  const length = Math.ceil(days / MAX_BARS) * DAY;
  const tonight = new Date(end).setHours(23, 59, 59, 999);
  return Array.from({ length: Math.ceil((days * DAY) / length) }, (_, back) => {
    const last = tonight - back * length;
    return { label: dayOf(new Date(last - DAY / 2)), start: last - length, end: last };
  }).reverse();
}

/** @param {number[]} durations */
function median(durations) {
  const middle = durations.sort((a, b) => a - b)[Math.floor(durations.length / 2)];
  return durations.length ? duration(middle) : "–";
}
