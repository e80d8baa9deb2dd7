/** The memory's switch, and taking in the chats that this machine has. */

/** @import { MemoryState } from "../lib/memory-records.js" */

import { button, notice, toggleSwitch } from "../components/controls.js";
import { formDialog } from "../components/form-dialog.js";
import { Row } from "../components/page.js";
import { spinner } from "../components/progress.js";
import { call, ignoreFailure } from "../lib/api.js";
import { h, redraw } from "../lib/dom.js";
import { repeat } from "../lib/tasks.js";
import { SOURCE_NAMES } from "./parts.js";

const POLL_MILLISECONDS = 1000;

const EXPORTS = ["chatgpt", "claude-web", "mindmap", "passport"];

/** @param {AbortSignal} until */
export function memorySwitchRow(until) {
  const row = new Row("Remember my chats");
  /** @param {MemoryState} state @returns {void} */
  const draw = ({ on }) =>
    row.show(
      "Each Claude Code chat is kept on this machine as it ends, with secrets masked, and new ones are told what bears on them. No model is called.",
      toggleSwitch("Remember my chats", on, (isOn) =>
        row.attempt(async () => draw(await call("memory", { on: isOn }))),
      ),
    );
  repeat(() => call("memory").then(draw, ignoreFailure), 5 * POLL_MILLISECONDS, until);
  return row.element;
}

/** @param {AbortSignal} until */
export function importRow(until) {
  const row = new Row("Take in your history");
  const progress = h("div", { class: "outcome", role: "status" });
  /** The job before the one that this row has started. @type {string | undefined | null} */
  let before = null;
  /** @type {MemoryState | null} */
  let state = null;

  /** @param {string} source @param {string} [path] */
  async function start(source, path) {
    await call("import", { source, path, wait: false });
    before = state?.last_import?.id;
    draw();
  }

  /** @param {string} source */
  function askForFile(source) {
    const field = { name: "path", label: "File", hint: "~/Downloads/export.zip" };
    const title = `Import from ${SOURCE_NAMES[source]}`;
    formDialog(title, [field], ({ path }) => start(source, path.trim()), { action: "Import" });
  }

  function draw() {
    if (!state) return;
    const { sources, last_import: job } = state;
    const isStarting = before !== null && before === job?.id;
    const isBusy = isStarting || job?.state === "running";
    const choices = [
      ...sources.map((source) =>
        button(SOURCE_NAMES[source], () => row.attempt(() => start(source)), { disabled: isBusy }),
      ),
      ...EXPORTS.map((source) =>
        button(`${SOURCE_NAMES[source]}…`, () => askForFile(source), {
          class: "ghost",
          disabled: isBusy,
        }),
      ),
    ];
    row.show("Doing it again adds only what is new.", ...choices);
    const stopped = "The last import was interrupted. Start it again to go on.";
    redraw(
      progress,
      isBusy
        ? h(
            "p",
            { class: "row muted" },
            spinner(),
            (!isStarting && job?.message) || "Importing…",
            job &&
              !isStarting &&
              button("Cancel", () => call("cancel_job", { id: job.id }), { class: "ghost" }),
          )
        : job &&
            notice(
              job.state === "done" ? "ok" : "problem",
              job.state === "interrupted" ? stopped : job.message,
            ),
    );
  }

  row.element.append(progress);
  repeat(
    async () => {
      state = (await call("memory").catch(ignoreFailure)) ?? state;
      draw();
    },
    POLL_MILLISECONDS,
    until,
  );
  return row.element;
}
