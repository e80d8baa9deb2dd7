/** The settings of models: which one serves each purpose, their logins, and the watcher. */

/** @import { Purpose } from "./actions.js" */
/** @import { Reply } from "../lib/api-types.js" */
/** @import { Job, SettingValue } from "../lib/operations.js" */

import { button, notice, time, toggleSwitch } from "../components/controls.js";
import { icon } from "../components/icons.js";
import { Row } from "../components/page.js";
import { spinner } from "../components/progress.js";
import { call, ignoreFailure } from "../lib/api.js";
import { h, redraw } from "../lib/dom.js";
import { capitalized } from "../lib/format.js";
import { followJob, startJob } from "../lib/jobs.js";
import { returns } from "../lib/outage.js";
import { watch } from "../lib/signal.js";
import { repeat } from "../lib/tasks.js";
import { changed } from "../system/parts.js";
import { choiceControl, RUNNER_NAMES, remarks } from "../system/setting-row.js";
import { ValueField } from "../system/value-field.js";
import { refreshOffered } from "./actions.js";

/** @typedef {Reply<"watch">} Watching */

const WATCHER_POLL_MILLISECONDS = 2000;

/**
 * Builds the row that chooses a purpose's runner and model, and tests them.
 * @param {SettingValue} runner
 * @param {SettingValue} model
 * @param {AbortSignal} until
 */
export function purposeRow(runner, model, until) {
  const title = runner.label.replace(/:.*/, "");
  const row = new Row(title);
  const field = new ValueField(model, row, until);

  async function test() {
    // The click has also ended the typing. A model that was refused must not seem to be tested.
    await field.saving;
    if (field.element.hasAttribute("aria-invalid")) return;
    await row.attemptInTurn(async () => {
      redraw(row.outcome, h("p", { class: "row muted" }, spinner(), "Making one small call…"));
      const purpose = /** @type {Purpose} */ (runner.key.replace(/_runner$/, ""));
      return notice("ok", await followJob(startJob("try_model", { purpose })));
    });
  }

  const locks = [runner, model]
    .filter(({ origin }) => origin === "environment")
    .map(({ key }) => ` Locked by \`IDEAMINE_${key.toUpperCase()}\`.`);
  row.show(
    runner.help + locks.join(""),
    h("fieldset", { disabled: runner.origin === "environment" }, choiceControl(runner, row, until)),
    field.element,
    button("Test", test),
  );
  row.element.append(remarks(model, until));
  return row.element;
}

/**
 * Builds the row that shows which runners have a login or a key.
 * @param {AbortSignal} until
 */
export function runnersRow(until) {
  const row = new Row("Logins and keys");
  const check = () =>
    row.attempt(async () => {
      redraw(row.outcome, h("p", { class: "row muted" }, spinner(), "Looking…"));
      refreshOffered();
      return (await call("runners")).runners.map(({ name, found, detail }) =>
        notice(found ? "ok" : "note", `${RUNNER_NAMES[name] ?? name}: ${detail}`),
      );
    });
  row.show(
    "Keys are read from the environment that ideamine was started in, and are never stored.",
    button("Look again", check),
  );
  watch([returns], check, until);
  return row.element;
}

/**
 * Builds the row with the watcher's switch and its last passes.
 * @param {AbortSignal} until
 */
export function watcherRow(until) {
  const title = "Watcher";
  const row = new Row(title);
  const passes = h("div", { class: "passes" });
  row.element.append(passes);

  /** @param {boolean} on */
  const set = async (on) => draw(await call("watch", { on }));
  /** @param {boolean} on */
  const turn = (on) =>
    row.attempt(async () => {
      await set(on);
      return changed(row, `Turned ${on ? "on" : "off"}`, () => set(!on));
    });

  /** @param {Watching} watching @returns {void} */
  function draw({ on, waiting, passes: latest }) {
    row.show(
      "Triages each new idea within seconds, up to the daily cap. With no new idea it costs nothing.",
      toggleSwitch(title, on, turn),
    );
    redraw(passes, waiting && notice("note", waiting), latest.map(passLine));
  }

  repeat(() => call("watch").then(draw, ignoreFailure), WATCHER_POLL_MILLISECONDS, until);
  return row.element;
}

/** @param {Job} job */
function passLine({ state, message, started }) {
  const endMark = icon(state === "done" ? "check" : "warning");
  const mark = state === "running" ? spinner() : endMark;
  const words = ["done", "failed", "running"].includes(state) ? message : capitalized(state);
  const kind = { done: "ok", failed: "problem" }[String(state)] ?? "note";
  return h(
    "p",
    { class: `notice ${kind}` },
    mark,
    h("span", { class: "gap" }, words),
    time(started),
  );
}
