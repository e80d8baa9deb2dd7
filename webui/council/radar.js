/** Topics and pages that are fetched again on a schedule. */

/** @import { Reply } from "../lib/api-types.js" */
/** @import { Reading } from "../lib/operations.js" */

import { barChart } from "../components/bar-chart.js";
import { act, changes, redrawAfter } from "../components/changes.js";
import { blank, button, dropdown, iconButton, notice } from "../components/controls.js";
import { formDialog } from "../components/form-dialog.js";
import { withProgress } from "../components/progress.js";
import { facts, itemPanel, itemRow } from "../components/rows.js";
import { reportUndoable } from "../components/undo.js";
import { call, submitForm } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { dayOf, number, when } from "../lib/format.js";
import { startJob } from "../lib/jobs.js";
import { askToDelete, sourceLink, undoable } from "./parts.js";

/** @typedef {Reply<"monitors">["monitors"][number]} Monitor */

/** By the days between two readings. @type {Record<string, string>} */
const INTERVALS = { 0: "On request", 1: "Daily", 7: "Weekly", 30: "Monthly" };
const TONES = ["tone-accent", "tone-soft"];

/** Returns the Radar tab: a panel for each monitor. */
export async function radar() {
  const { monitors } = await call("monitors");
  const add = button("Watch a topic or a page", askForSubject, { icon: "plus" });
  if (monitors.length) return [monitors.map(panel), h("div", { class: "row" }, add)];
  const advice = "A topic is counted on Hacker News and GitHub. A page is compared with itself.";
  return [blank("eye", "Nothing is watched yet", advice, add)];
}

/** Takes a reading, which the panel then shows. It is nothing for Ctrl+Z. @param {string} id */
async function check(id) {
  await withProgress("Checking…", startJob("check_monitors", { id }));
  changes.set(changes.value + 1);
}

function askForSubject() {
  formDialog(
    "Watch",
    [
      { name: "subject", label: "Topic or address", hint: "local-first, or https://…/pricing" },
      { name: "every_days", label: "How often", choices: Object.entries(INTERVALS), value: "7" },
    ],
    async (values) => {
      const { monitors } = await submitForm("monitor", { ...values, exists: false });
      // The list ends with the newest.
      const [{ id, subject }] = monitors.slice(-1);
      // Its first reading changes it, which `reverse` would take for another's edit.
      reportUndoable(`Watching ${subject}`, async () => {
        await redrawAfter(call("delete_monitor", { id }));
        return `No longer watching ${subject}`;
      });
      check(id);
    },
    { action: "Watch" },
  );
}

/** @param {Monitor} monitor */
function panel({ id, subject, every_days: days, change, problem, readings }) {
  const last = readings.at(-1);
  const intervals = Object.entries({ [days]: `Every ${days} days`, ...INTERVALS });
  /** @param {string} every_days */
  function reschedule(every_days) {
    const request = submitForm("monitor", { subject: id, every_days, exists: true });
    const interval = INTERVALS[every_days] ?? `every ${every_days} days`;
    return act(undoable(request, `${subject} is checked ${interval.toLowerCase()}`));
  }
  const remove = () => undoable(call("delete_monitor", { id }), `No longer watching ${subject}`);
  const rows = [
    itemRow({ key: id, title: change, lines: [last && facts(`Read ${when(last.at)}`)] }),
    problem && h("li", { class: "item" }, notice("problem", `The last check failed. ${problem}`)),
    readings.length > 1 && h("li", {}, chart(subject, readings)),
    ...(last?.news ?? []).map(({ text, url }) =>
      h("li", { class: "item news" }, url ? sourceLink(url, text) : text),
    ),
  ];
  return itemPanel(
    subject,
    rows,
    "",
    dropdown(`How often to check ${subject}`, intervals, `${days}`, reschedule),
    button("Check now", () => check(id), { class: "ghost", "data-key": `check ${id}` }),
    iconButton("removed", `Stop watching ${subject}`, () =>
      askToDelete("monitor", subject, "Its readings go too.", remove),
    ),
  );
}

/** @param {string} subject @param {Reading[]} readings */
function chart(subject, readings) {
  const names = [...new Set(readings.flatMap(({ counts }) => Object.keys(counts)))];
  return barChart({
    title: `Readings of ${subject}`,
    series: names.map((name, at) => ({ name, tone: TONES[at] })),
    bars: readings.map(({ at, counts }) => ({
      label: dayOf(new Date(at)),
      values: names.map((name) => counts[name] ?? 0),
    })),
    format: number,
  });
}
