/** The row of the settings that shows how semantic search is doing. */

/** @import { Reply } from "../lib/api-types.js" */

import { button, notice } from "../components/controls.js";
import { Row } from "../components/page.js";
import { call, ignoreFailure } from "../lib/api.js";
import { h, redraw } from "../lib/dom.js";
import { count, number } from "../lib/format.js";
import { repeat } from "../lib/tasks.js";

/** @typedef {Reply<"embeddings">} Embeddings */

const POLL_MILLISECONDS = 1000;

/**
 * Builds the row, with the progress of the model's download or of the embedding.
 * @param {AbortSignal} until
 * @param {() => unknown} [onSwitched]
 */
export function embeddingRow(until, onSwitched) {
  const row = new Row("Search by meaning");
  const switchModel = () =>
    row.attempt(async () => {
      await call("config", { key: "embed_model", value: "multilingual" });
      onSwitched?.();
    });

  /** @param {Embeddings} state */
  function draw({ model, problem, downloaded, waiting, total, suggests_multilingual }) {
    let share = downloaded;
    if (share === null && waiting && !problem) share = 1 - waiting / total;
    const done = total
      ? `${number(total - waiting)} of ${count(total, "idea")} embedded with ${model}.`
      : `Ready. ${model} reads each idea as you save it.`;
    row.show(
      problem ? `${problem} Until then, search goes by words.` : done,
      share !== null && h("progress", { value: share, "aria-label": "Progress" }),
      suggests_multilingual && button("Use the multilingual model", switchModel),
    );
    const advice =
      "Many ideas are not in English, which is all that this model knows. The other is 128 MB.";
    redraw(row.outcome, suggests_multilingual && notice("note", advice));
  }

  row.show("Checking…");
  repeat(() => call("embeddings").then(draw, ignoreFailure), POLL_MILLISECONDS, until);
  return row.element;
}
