/** The row of the settings that shows how publishing is doing. */

/** @import { PublishedCopy } from "../lib/operations.js" */

import { button, notice } from "../components/controls.js";
import { Row } from "../components/page.js";
import { spinner } from "../components/progress.js";
import { refreshStatus } from "../ideas/archive.js";
import { asApiError, call, ignoreFailure } from "../lib/api.js";
import { h, redraw } from "../lib/dom.js";
import { when } from "../lib/format.js";
import { coalesced, repeat } from "../lib/tasks.js";

const POLL_MILLISECONDS = 1000;
const HELP =
  "The board and its views as one page. Whoever can open it can read every idea and note.";

/** @param {AbortSignal} until */
export function publicationRow(until) {
  const row = new Row("Read-only copy");
  const lines = h("div", { class: "outcome", role: "status" });
  /** @type {string | null} */
  let shownProblem = null;

  const load = coalesced(async () => {
    const reply = await call("publication").catch(ignoreFailure);
    if (!reply) return;
    const { copies, problem } = reply;
    if (copies.length) row.show(HELP, button("Publish now", publish));
    else row.show(`${HELP} Give a server or a folder below to start.`);
    redraw(lines, copies.map(copyLine));
    if (problem === shownProblem) return;
    shownProblem = problem;
    if (!row.element.hasAttribute("aria-busy")) redraw(row.outcome);
    refreshStatus(); // The banner says the same, and must not lag behind.
  });

  /** @returns {Promise<boolean>} */
  const publish = () =>
    row.attempt(async () => {
      redraw(row.outcome, working("Publishing…"));
      const failure = await call("publish").then(() => null, asApiError);
      await load();
      if (!failure) return notice("ok", "Published");
      // The cause then stands beside the place that has failed.
      if (failure.code === "conflict")
        return notice("note", "Tried just now, and not all of it worked.");
      throw failure;
    });

  row.element.append(lines);
  row.show(HELP);
  repeat(load, POLL_MILLISECONDS, until);
  return row.element;
}

/** @param {PublishedCopy} copy */
function copyLine({ place, published, problem }) {
  if (problem) return notice("problem", `${problem} This will be tried again.`);
  if (published) return notice("ok", `Last published ${when(published)} to \`${place}\``);
  return working(`Publishing to ${place}…`);
}

/** @param {string} message */
function working(message) {
  return h("p", { class: "notice muted" }, spinner(), message);
}
