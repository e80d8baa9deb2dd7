/** The watcher, and what our model calls have cost. */

/** @import { Reply } from "../lib/api-types.js" */
/** @import { ModelCall, Total } from "../lib/operations.js" */

import { buildReport } from "../builds/report.js";
import { barChart } from "../components/bar-chart.js";
import { blank, dropdown, time } from "../components/controls.js";
import { figureTable, headlineFigures } from "../components/figures.js";
import { extensions, moreButton, shownCount } from "../components/more.js";
import { pageView, section } from "../components/page.js";
import { asApiError, call } from "../lib/api.js";
import { h, redraw } from "../lib/dom.js";
import { capitalized, dayOf, dollars, number } from "../lib/format.js";
import { route, setOptions } from "../lib/route.js";
import { watch } from "../lib/signal.js";
import { coalesced, repeat } from "../lib/tasks.js";
import { watcherRow } from "./settings.js";

/** @typedef {Reply<"usage">} Usage */

const POLL_MILLISECONDS = 3000;
const PERIODS = ["7", "30", "90", "365"];
const CALLS = "model calls";
const CALLS_AT_FIRST = 100;
const AMOUNTS = ["Tokens in", "Tokens out", "Cost"];

const period = () => PERIODS.find((days) => days === route.value.options.days) ?? "30";

/** @param {AbortSignal} until */
export function usage(until) {
  const ledger = h("div", { class: "sections" }, h("p", { class: "blank loading" }, "Loading…"));
  const load = coalesced(async () => {
    try {
      const [calls, built] = await Promise.all([
        call("usage", { days: Number(period()), limit: shownCount(CALLS, CALLS_AT_FIRST) }),
        call("builds"),
      ]);
      redraw(ledger, buildReport(built), sections(calls));
    } catch (error) {
      redraw(ledger, blank("warning", "The ledger cannot be loaded", asApiError(error).message));
    }
  });
  watch([route, extensions], load, until);
  repeat(load, POLL_MILLISECONDS, until);
  const choice = dropdown(
    "Period",
    PERIODS.map((days) => [days, `Last ${days} days`]),
    period(),
    (days) => setOptions({ days }),
  );
  return pageView("Usage", choice, section("Background work", watcherRow(until)), ledger);
}

/** @param {Usage} usage */
function sections({ total, days, purposes, models, calls, background_today, daily_cap }) {
  if (!total.calls) {
    const advice =
      "Capturing and searching use no model. Triage, Ask and the watcher show up here.";
    return [blank("chart", "No model calls in this period", advice)];
  }
  const figures = headlineFigures([
    [total.estimated ? "Cost, partly estimated" : "Cost", dollars(total.cost)],
    ["Calls", number(total.calls)],
    ["Tokens", number(total.input_tokens + total.output_tokens)],
    [`Background today, of ${dollars(daily_cap)}`, dollars(background_today)],
  ]);
  const chart = barChart({
    title: "Cost by day",
    series: [
      { name: "Asked for", tone: "tone-accent" },
      { name: "Background", tone: "tone-quiet" },
    ],
    bars: days.map(({ name, cost, background_cost }) => ({
      label: dayOf(new Date(`${name}T12:00`)),
      values: [cost - background_cost, background_cost],
    })),
    format: dollars,
  });
  const caveat =
    "Costs are at API prices, also on a subscription; ~ marks an estimate. What is built in your own chats is not counted here.";
  return [
    section("Cost", figures, chart, h("p", { class: "muted footnote" }, caveat)),
    section("By purpose", totals("Purpose", purposes)),
    section("By model", totals("Model", models)),
    section(
      "Latest calls",
      figureTable(
        "Calls",
        ["When", "Purpose", "Model", "Outcome", ...AMOUNTS],
        calls.map(callRow),
        4,
      ),
      moreButton(CALLS, calls.length, total.calls),
    ),
  ];
}

/** @param {string} heading @param {Total[]} groups */
function totals(heading, groups) {
  const rows = groups.map((total) => [total.name, number(total.calls), ...amounts(total)]);
  return figureTable(`Totals by ${heading}`, [heading, "Calls", ...AMOUNTS], rows);
}

/** @param {ModelCall} modelCall */
function callRow(modelCall) {
  const outcome =
    modelCall.outcome === "ok" ? "OK" : capitalized(modelCall.outcome.replaceAll("_", " "));
  return [time(modelCall.at), modelCall.purpose, modelCall.model, outcome, ...amounts(modelCall)];
}

/**
 * Returns the cells for tokens and cost. A `~` marks an estimate.
 * @param {Total | ModelCall} spending
 */
function amounts({ input_tokens, output_tokens, cost, estimated }) {
  return [number(input_tokens), number(output_tokens), `${estimated ? "~" : ""}${dollars(cost)}`];
}
