/** The settings of models: which one serves each purpose, their logins, and the watcher. */

/** @import { Purpose } from "./actions.js" */
/** @import { Reply } from "../lib/api-types.js" */
/** @import { Job, SettingValue } from "../lib/operations.js" */

import { button, dropdown, notice, time, toggleSwitch } from "../components/controls.js";
import { icon } from "../components/icons.js";
import { Row } from "../components/page.js";
import { spinner } from "../components/progress.js";
import { call, ignoreFailure } from "../lib/api.js";
import { h, redraw } from "../lib/dom.js";
import { capitalized } from "../lib/format.js";
import { followJob, startJob } from "../lib/jobs.js";
import { repeat } from "../lib/tasks.js";
import { refreshOffered } from "./actions.js";

/** @typedef {Reply<"watch">} Watching */

const WATCHER_POLL_MILLISECONDS = 2000;

/** @type {Record<string, string>} */
const RUNNER_NAMES = {
  claude: "Claude Code",
  codex: "Codex",
  anthropic: "Anthropic API",
  openai: "OpenAI API",
  google: "Google API",
  ollama: "Ollama",
};

/**
 * Builds the row that chooses a purpose's runner and model, and tests them.
 * @param {SettingValue} runner
 * @param {SettingValue} model
 */
export function purposeRow(runner, model) {
  const title = runner.label.replace(/:.*/, "");
  const row = new Row(title);
  /** @type {Promise<unknown>} A click on Test also ends the typing, which has to be saved first. */
  let saving = Promise.resolve();

  /** @param {SettingValue} setting @param {string} value */
  function save({ key }, value) {
    saving = row.attemptInTurn(async () => {
      const [entry] = (await call("config", { key, value })).settings;
      if (key === model.key) field.value = entry.value;
      refreshOffered();
      return notice("ok", "Saved");
    });
    return saving;
  }

  async function test() {
    await saving;
    row.attempt(async () => {
      redraw(row.outcome, h("p", { class: "row muted" }, spinner(), "Making one small call…"));
      const purpose = /** @type {Purpose} */ (runner.key.replace(/_runner$/, ""));
      return notice("ok", await followJob(startJob("try_model", { purpose })));
    });
  }

  /** @type {HTMLInputElement} */
  const field = h("input", {
    value: model.value,
    "aria-label": model.label,
    spellcheck: "false",
    disabled: model.origin === "environment",
    onchange: () => save(model, field.value.trim()),
  });
  const choice = dropdown(
    runner.label,
    runner.choices.map((name) => [name, RUNNER_NAMES[name] ?? name]),
    runner.value,
    (name) => save(runner, name),
  );
  const locks = [runner, model]
    .filter(({ origin }) => origin === "environment")
    .map(({ key }) => ` Locked by \`IDEAMINE_${key.toUpperCase()}\`.`);
  row.show(
    runner.help + locks.join(""),
    h("fieldset", { disabled: runner.origin === "environment" }, choice),
    field,
    button("Test", test),
  );
  return row.element;
}

/** Builds the row that shows which runners have a login or a key. */
export function runnersRow() {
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
  check();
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

  /** @param {Watching} watching */
  function draw({ on, waiting, passes: latest }) {
    row.show(
      "Triages each new idea within seconds, up to the daily cap. With no new idea it costs nothing.",
      toggleSwitch(title, on, (on) => row.attempt(async () => draw(await call("watch", { on })))),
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
