/** The council's runs, and one of them as its packet assembles. */

/** @import { Reply } from "../lib/api-types.js" */

import { act } from "../components/changes.js";
import { blank, button, iconButton, notice } from "../components/controls.js";
import { icon } from "../components/icons.js";
import { moreButton, shownCount } from "../components/more.js";
import { spinner } from "../components/progress.js";
import { badge, facts, itemPanel, itemRow } from "../components/rows.js";
import { toast, toastFailure } from "../components/toast.js";
import { offerUndo } from "../ideas/actions.js";
import { call } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { when } from "../lib/format.js";
import { linkTo, route } from "../lib/route.js";
import { askForBrief, confirmCost } from "./brief.js";
import { address, askToDelete, report, subpage, subpageHead } from "./parts.js";

/** @typedef {Reply<"list_runs">["runs"][number]} RunSummary */
/** @typedef {Reply<"show_run">} ShownRun */

/** @type {Record<string, string>} */
const MODES = {
  council: "two models",
  "one-model": "one model in both seats",
  offline: "worksheet, no model",
  imported: "from IdeaClyst",
};

// The list is fetched every second, and each run in it is loaded whole.
const FIRST_RUNS = 50;

/** Returns the Councils tab: the list of runs, or the one that the URL names. */
export async function councils() {
  const { run, document } = route.value.options;
  if (run) return subpage(address("workspace", {}), () => runPage(run, document));
  const { runs, total } = await call("list_runs", { limit: shownCount("runs", FIRST_RUNS) });
  if (runs.length) {
    return [itemPanel("Runs", runs.map(runRow)), moreButton("runs", runs.length, total)];
  }
  const advice = "A sceptical founder and a pragmatic CTO argue over an idea, and write its plan.";
  return [
    blank(
      "council",
      "No council yet",
      advice,
      button("Write a brief", () => askForBrief()),
    ),
  ];
}

/** @param {RunSummary} run */
function runRow({ id, title, status, mode, created }) {
  const link = h("a", { href: address("workspace", { run: id }) }, title);
  return itemRow(
    { key: id, icon: "council", title: link, lines: [facts(MODES[mode], when(created))] },
    status !== "completed" && badge(status, "warm"),
  );
}

/**
 * Shows a run's progress, one of its documents, and its backlog.
 * @param {string} run
 * @param {string | undefined} document
 */
async function runPage(run, document) {
  const details = await call("show_run", { run, document, formatted: true });
  const { summary, error, job, idea, folder, documents } = details;
  const isRunning = summary.status === "running";
  const progress = isRunning && (await call("jobs", { id: job })).jobs[0].message;
  /** @param {string} name */
  const documentLink = (name) =>
    h(
      "a",
      {
        href: address("workspace", { run, document: name }),
        "data-key": name,
        "aria-current": name === (document ?? documents[0]) ? "page" : null,
      },
      name,
    );
  return [
    h(
      "div",
      { class: "run-head", "data-job": job },
      subpageHead(address("workspace", {}), summary.title, ...controls(summary)),
      h(
        "p",
        { class: "muted", title: folder },
        facts(summary.status, MODES[summary.mode], when(summary.created)),
        idea !== null && [" · ", h("a", { href: linkTo({ idea }) }, `#${idea}`)],
      ),
      details.steps.length > 0 && h("ol", { class: "run-steps" }, details.steps.map(step)),
      h(
        "div",
        { role: "status" },
        progress && notice("note", progress),
        error && notice("problem", error),
      ),
    ),
    h(
      "div",
      {},
      h("nav", { class: "tabs wrapping", "aria-label": "Documents" }, documents.map(documentLink)),
      report(details.tree),
    ),
    !isRunning && backlog(run, details.backlog),
  ];
}

/** @param {RunSummary} summary */
function controls({ id: run, title, status, mode }) {
  if (status === "running") {
    const cancel = () => act(call("cancel_run", { run }), ({ message }) => message);
    return [button("Cancel", cancel)];
  }
  const resume = () => act(call("resume_run", { run, wait: false }), "Resumed");
  /** @param {boolean} offline */
  const repeat = (offline) =>
    confirmCost(title, (how) => call("run_again", { run, offline, ...how })).catch(toastFailure);
  async function remove() {
    toast((await call("delete_run", { run })).message);
    location.hash = address("workspace", {});
  }
  return [
    status !== "completed" && mode !== "imported" && button("Resume", resume, { class: "primary" }),
    button("Run again", () => repeat(mode === "offline")),
    mode === "offline" && button("Run with models", () => repeat(false)),
    iconButton("removed", "Delete the run", () =>
      askToDelete(
        "run",
        title,
        "Its packet goes too, but for documents that you have edited. This has no undo.",
        remove,
      ),
    ),
  ];
}

/** @param {ShownRun["steps"][number]} step */
function step({ title, model, is_under_way: isUnderWay }) {
  const state = model ?? (isUnderWay ? "Under way" : "Not taken yet");
  return h(
    "li",
    {},
    isUnderWay ? spinner() : icon(model ? "done" : "maybe"),
    h("div", {}, h("p", {}, title), h("p", { class: "muted" }, state)),
  );
}

/**
 * Lists a plan's tasks, to accept as ideas.
 * @param {string} run
 * @param {ShownRun["backlog"]} tasks
 */
function backlog(run, tasks) {
  /** @param {number[]} items Tasks count from 1, and an empty list means all of them. */
  const accept = (items) =>
    act(
      call("accept_backlog", { run, items }).then(({ action, ideas, message }) =>
        ideas.length ? offerUndo(action, message) : toast(message),
      ),
    );
  const rows = tasks.map(({ title, idea }, at) =>
    itemRow(
      { key: `task ${at}`, title },
      idea
        ? h("a", { href: linkTo({ idea }) }, `#${idea}`)
        : button("Accept", () => accept([at + 1])),
    ),
  );
  const all = button("Accept all as ideas", () => accept([]), { class: "primary" });
  return itemPanel("Backlog", rows, "", tasks.some(({ idea }) => !idea) && all);
}
