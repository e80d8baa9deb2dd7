/** The row of the settings that shows how semantic search is doing. */

/** @import { Reply } from "../lib/api-types.js" */

import { button, notice } from "../components/controls.js";
import { Row } from "../components/page.js";
import { toast, toastFailure } from "../components/toast.js";
import { call, ignoreFailure } from "../lib/api.js";
import { h, redraw } from "../lib/dom.js";
import { count, number } from "../lib/format.js";
import { repeat } from "../lib/tasks.js";
import { saveValue } from "../system/values.js";

/** @typedef {Reply<"embeddings">} Embeddings */

const POLL_MILLISECONDS = 1000;

/**
 * Builds the row, with the progress of the model's download or of the embedding.
 * @param {AbortSignal} until
 */
export function embeddingRow(until) {
  const row = new Row("Search by meaning");
  const remark = h("div", { class: "outcome" });
  const switchModel = () =>
    saveValue(row, "embed_model", "multilingual", "Switched to the multilingual model");

  const retry = () => call("retry_embedding").then(({ message }) => toast(message), toastFailure);

  /** @param {Embeddings} state */
  function draw({ model, problem, downloaded, waiting, total, suggests_multilingual }) {
    let share = downloaded;
    if (share === null && waiting && !problem) share = 1 - waiting / total;
    const done = total
      ? `${number(total - waiting)} of ${count(total, "idea")} embedded with ${model}.`
      : `Ready. ${model} reads each idea as you save it.`;
    row.show(
      problem ? `${problem} Meanwhile, search goes by words.` : done,
      Boolean(problem && model) && downloaded === null && button("Try again", retry),
      share !== null && h("progress", { value: share, "aria-label": "Progress" }),
      suggests_multilingual && button("Use the multilingual model", switchModel),
    );
    const advice =
      "Many ideas are not in English, which is all that this model knows. The other is 128 MB.";
    redraw(remark, suggests_multilingual && notice("note", advice));
  }

  row.element.append(remark);
  row.show("Checking…");
  repeat(() => call("embeddings").then(draw, ignoreFailure), POLL_MILLISECONDS, until);
  return row.element;
}
