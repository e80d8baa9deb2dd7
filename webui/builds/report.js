/** What the builds have cost, and how often each model got it right at the first pass. */

import { figureTable, headlineFigures } from "../components/figures.js";
import { section } from "../components/page.js";
import { h } from "../lib/dom.js";
import { capitalized, dollars, number } from "../lib/format.js";

/**
 * Returns the section with the figures, or null if there have been none.
 * @param {import("../lib/api-types.js").Reply<"builds">} built
 */
export function buildReport({ models, dearest, saving }) {
  if (!models.length) return null;
  const rows = models.map((stats) => [
    capitalized(stats.model),
    ...[stats.built, stats.failed, stats.abandoned].map(number),
    stats.first_passes ? `${stats.succeeded} of ${stats.first_passes}` : "–",
    number(stats.tokens),
    `~${dollars(stats.cost)}`,
  ]);
  const method = `Of all time, at API prices. The saving assumes that ${capitalized(dearest)} would take the same tokens, and never fail.`;
  return section(
    "Builds",
    headlineFigures([
      ["Cost, estimated", dollars(models.reduce((sum, { cost }) => sum + cost, 0))],
      [`Saved against ${capitalized(dearest)}, estimated`, dollars(saving)],
    ]),
    figureTable(
      "Builds by model",
      ["Model", "Built", "Failed", "Abandoned", "Done at first pass", "Tokens", "Cost"],
      rows,
    ),
    h("p", { class: "muted footnote" }, method),
  );
}
