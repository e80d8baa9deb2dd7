/** How many ideas waited, came in and were finished, over time. */

/** @import { Finish } from "../../lib/operations.js" */

import { barChart } from "../../components/bar-chart.js";
import { headlineFigures } from "../../components/figures.js";
import { section } from "../../components/page.js";
import { call } from "../../lib/api.js";
import { today } from "../../lib/days.js";
import { h, redraw } from "../../lib/dom.js";
import { dayOf, duration, number } from "../../lib/format.js";
import { route } from "../../lib/route.js";
import { watch } from "../../lib/signal.js";
import { followIdeas } from "../archive.js";
import { frame } from "../frame.js";
import { shown } from "../shown.js";
import { DAY, liveCards, midnight, PHASES, period, periodChoice, spans } from "./periods.js";

// Past this many days, a bar covers several.
const MAX_BARS = 60;
// A new archive still shows a week.
const MIN_BARS = 7;

/** @typedef {ReturnType<typeof spans>} Spans */
/** @typedef {{created: number, finishes: number[], phases: Spans}} Lifetime */

/** @param {AbortSignal} until */
export function flow(until) {
  const { reply, problem } = followIdeas(() => call("timeline"), until);
  const page = h("div", { class: "page wide" });
  function draw() {
    const range = period(liveCards());
    const lifetimes = liveCards().map((card) => ({
      created: Math.min(Date.parse(card.created), range.end),
      finishes: finishTimes(reply.value?.finishes[card.uid] ?? [], range.end),
      phases: spans(reply.value?.phases[card.uid], range.end),
    }));
    redraw(page, sections(lifetimes, barRanges(range)));
  }
  watch([shown, route, reply, today], draw, until);
  const content = h("div", { class: "page-scroll", tabindex: 0 }, page);
  const awaits = { reply, problem };
  return frame(
    { title: "Flow", content, controls: periodChoice, awaits, whenEmpty: () => null },
    until,
  );
}

/**
 * Returns when an idea was finished. That counts if it was still done at the end of that day, so a
 * reopening changes no day but its own.
 * @param {Finish[]} finishes
 * @param {number} now
 */
function finishTimes(finishes, now) {
  return finishes.flatMap(([start, end]) => {
    const time = Math.min(Date.parse(start), now);
    return end && Date.parse(end) < midnight(time, 1) ? [] : [time];
  });
}

/** @param {Lifetime[]} lifetimes @param {ReturnType<typeof barRanges>} steps */
function sections(lifetimes, steps) {
  /** @param {number} time */
  const isInPeriod = (time) => time >= steps[0].start;
  const captures = lifetimes.map((idea) => idea.created).filter(isInPeriod);
  const finishes = lifetimes.flatMap((idea) =>
    idea.finishes.filter(isInPeriod).map((time) => ({ idea, time })),
  );
  const figures = headlineFigures([
    ["Captured", number(captures.length)],
    ["Finished", number(finishes.length)],
    ["Capture to done, median", median(finishes.map(({ idea, time }) => time - idea.created))],
    ["In Doing, median", median(finishes.flatMap(({ idea, time }) => timeInDoing(idea, time)))],
  ]);
  const open = barChart({
    title: "Open ideas",
    series: [...PHASES].reverse(),
    bars: steps.map(({ label, end }) => {
      const current = lifetimes.map(({ phases }) => phaseJustBefore(phases, end));
      const values = PHASES.map(({ key }) => current.filter((phase) => phase === key).length);
      return { label, values: values.reverse() };
    }),
    format: number,
  });
  /** @param {string} name @param {string} tone @param {number[]} times */
  const perStep = (name, tone, times) =>
    barChart({
      title: name,
      series: [{ name, tone }],
      bars: steps.map(({ label, start, end }) => ({
        label,
        values: [times.filter((time) => start <= time && time < end).length],
      })),
      format: number,
    });
  const finishTimesInPeriod = finishes.map(({ time }) => time);
  return [
    section("In this period", figures),
    section("Open ideas", open),
    section(
      "In and out",
      perStep("Captured", "tone-accent", captures),
      perStep("Finished", "tone-good", finishTimesInPeriod),
    ),
  ];
}

/**
 * Returns the phase that an idea was in. An estimate of its work comes after the wait that it lies
 * over, and so does not count.
 * @param {Spans} phases
 * @param {number} time
 */
function phaseJustBefore(phases, time) {
  return phases.find(({ start, end, isOver }) => start < time && (time <= end || !isOver))?.key;
}

/**
 * Returns how long an idea had been in Doing in all when it was finished, or an empty list if that
 * is not known.
 * @param {Lifetime} idea
 * @param {number} finished
 */
function timeInDoing({ phases }, finished) {
  const stints = phases.filter(
    ({ key, end, isEstimated, isOver }) =>
      key === "doing" && !isEstimated && isOver && end <= finished,
  );
  return stints.length ? stints.reduce((total, { start, end }) => total + end - start, 0) : [];
}

/**
 * Divides a period into bars of one or more whole days. The last bar ends tonight, and the first
 * has the days that are left over.
 * @param {ReturnType<typeof period>} range
 */
function barRanges({ start, end, isAllTime }) {
  let days = Math.round((midnight(end) - midnight(start)) / DAY) + 1;
  if (isAllTime) days = Math.max(MIN_BARS, days);
  const daysPerBar = Math.ceil(days / MAX_BARS);
  return Array.from({ length: Math.ceil(days / daysPerBar) }, (_, back) => {
    const lastDay = -back * daysPerBar;
    const firstDay = Math.max(lastDay - daysPerBar + 1, 1 - days);
    const names = [firstDay, lastDay].map((day) => dayOf(new Date(midnight(end, day))));
    return {
      label: [...new Set(names)].join(" – "),
      start: midnight(end, firstDay),
      end: midnight(end, lastDay + 1),
    };
  }).reverse();
}

/** @param {number[]} durations */
function median(durations) {
  if (!durations.length) return "–";
  const sorted = [...durations].sort((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return duration((sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2);
}
