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

const MOST_BARS = 60;
const FEWEST_BARS = 7;

/** @typedef {{created: number, finished: number | null, phases: ReturnType<typeof spans>}} Life */

/** @param {AbortSignal} until */
export function flow(until) {
  const { reply, problem } = followIdeas(() => call("timeline"), until);
  const page = h("div", { class: "page wide" });
  function draw() {
    const range = period(liveCards());
    const lives = liveCards().map((card) => {
      const phases = spans(reply.value?.phases[card.uid], range.end);
      const finished = card.lane === "done" ? (phases.at(-1)?.end ?? null) : null;
      return { created: Date.parse(card.created), finished, phases };
    });
    redraw(page, sections(lives, range));
  }
  watch([shown, route, reply], draw, until);
  const content = h("div", { class: "page-scroll", tabindex: 0 }, page);
  const awaits = { reply, problem };
  return frame(
    { title: "Flow", content, controls: periodChoice, awaits, whenEmpty: () => null },
    until,
  );
}

/** @param {Life[]} lives @param {{start: number, end: number}} range */
function sections(lives, range) {
  const steps = stepsOf(range);
  const phases = lives.flatMap((life) => life.phases);
  const finished = lives.filter((life) => life.finished && life.finished >= range.start);
  const worked = finished.flatMap((life) =>
    life.phases.filter((span) => span.key === "doing" && !span.isEstimated),
  );
  const figures = headlineFigures([
    ["Captured", number(lives.filter((life) => life.created >= range.start).length)],
    ["Finished", number(finished.length)],
    [
      "Capture to done, median",
      median(finished.map((life) => Number(life.finished) - life.created)),
    ],
    ["In Doing, median", median(worked.map(({ start, end }) => end - start))],
  ]);
  const open = barChart({
    title: "Open ideas",
    series: [...PHASES].reverse(),
    bars: steps.map(({ label, end }) => {
      const lasting = phases.filter(
        (span) => span.start <= end && (end < span.end || !span.isOver),
      );
      const values = PHASES.map(({ key }) => lasting.filter((span) => span.key === key).length);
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
        lives.map((life) => life.created),
      ),
      perStep(
        "Finished",
        "tone-good",
        lives.map((life) => life.finished),
      ),
    ),
  ];
}

/** Whole days, or as many to a step as it takes. The last step ends tonight. @param {{start: number, end: number}} range */
function stepsOf({ start, end }) {
  const days = Math.max(FEWEST_BARS, Math.floor((end - start) / DAY) + 1);
  const length = Math.ceil(days / MOST_BARS) * DAY;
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
