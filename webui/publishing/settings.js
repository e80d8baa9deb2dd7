/** The row of the settings that shows how publishing is doing. */

import { notice } from "../components/controls.js";
import { Row } from "../components/page.js";
import { call, ignoreFailure } from "../lib/api.js";
import { redraw } from "../lib/dom.js";
import { when } from "../lib/format.js";
import { repeat } from "../lib/tasks.js";

const POLL_MILLISECONDS = 1000;

/** @param {AbortSignal} until */
export function publicationRow(until) {
  const row = new Row("Read-only copy");
  async function draw() {
    const reply = await call("publication").catch(ignoreFailure);
    if (!reply) return;
    const { targets, published, problem } = reply;
    const state = targets.length && published ? ` Last published ${when(published)}.` : "";
    row.show(
      `The board and its views as one page. Whoever can open it can read every idea and note.${state}`,
    );
    redraw(row.outcome, problem && notice("problem", problem));
  }
  repeat(draw, POLL_MILLISECONDS, until);
  return row.element;
}
