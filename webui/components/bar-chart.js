import { h, styled } from "../lib/dom.js";

/**
 * @typedef {object} Bar
 * @property {string} label
 * @property {number[]} values One for each series, stacked from the bottom.
 */

/**
 * Draws stacked bars, scaled to the highest one.
 * @param {object} chart
 * @param {string} chart.title
 * @param {{name: string, tone: string}[]} chart.series `tone` is a class that gives the colour.
 * @param {Bar[]} chart.bars
 * @param {(value: number) => string} chart.format
 */
export function barChart({ title, series, bars, format }) {
  const highest = Math.max(...bars.map(({ values }) => sum(values)));
  /** @param {Bar} bar */
  function column({ label, values }) {
    const parts = values.map((value, at) => `${series[at].name} ${format(value)}`);
    const words = `${label}: ${parts.join(", ")}`;
    const segments = values.map(
      (value, at) =>
        value > 0 && styled(h("i", { class: series[at].tone }), { "--share": value / highest }),
    );
    return h("div", { role: "img", "aria-label": words, title: words }, segments);
  }
  // The axis names only the first, middle and last bar, so that the labels fit.
  const labelled = [bars[0], bars[Math.floor(bars.length / 2)], bars.at(-1)];
  return h(
    "figure",
    { class: "chart", "aria-label": title },
    h("div", { class: "chart-top" }, h("span", {}, format(highest)), legend(series)),
    h("div", { class: "chart-bars" }, bars.map(column)),
    h(
      "div",
      { class: "chart-axis", "aria-hidden": true },
      [...new Set(labelled)].map((bar) => h("span", {}, bar?.label)),
    ),
  );
}

/**
 * Draws the colour and name of each series.
 * @param {{name: string, tone: string}[]} series
 */
export function legend(series) {
  const entries = series.map(({ name, tone }) => h("li", {}, h("i", { class: tone }), name));
  return h("ul", { class: "legend" }, entries);
}

/** @param {number[]} values */
function sum(values) {
  return values.reduce((total, value) => total + value, 0);
}
