/** A plan to move notes into topical folders, to look at before anything moves. */

/** @import { Plan } from "../lib/operations.js" */

import { act } from "../components/changes.js";
import { blank, button, checkbox, notice } from "../components/controls.js";
import { formDialog } from "../components/form-dialog.js";
import { keepLive } from "../components/loaded.js";
import { moreButton, shownCount } from "../components/more.js";
import { pageView } from "../components/page.js";
import { withProgress } from "../components/progress.js";
import { badge, facts, itemPanel, itemRow } from "../components/rows.js";
import { toastFailure } from "../components/toast.js";
import { call } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, when } from "../lib/format.js";
import { followJob, startJob } from "../lib/jobs.js";
import { canUse } from "../models/actions.js";
import { indexProgress } from "./settings.js";

// For each folder. It only keeps a plan of many thousand moves from making the page slow.
const FIRST_LISTED = 500;
const STATES = {
  planned: "This plan has not been applied.",
  applying: "Moving was interrupted. Apply goes on with it, and Undo takes it back.",
  applied: "The notes have been moved.",
  undoing: "Moving back was interrupted. Undo goes on with it.",
  undone: "The notes are back where they were.",
};

/** @param {AbortSignal} until */
export function reorganize(until) {
  const content = keepLive(h("div", { class: "sections" }), until, async () => {
    const [{ plan, earlier }, vault] = await Promise.all([call("reorganization"), call("vault")]);
    const advice =
      "A plan sorts notes into topical folders. It renames, merges and deletes nothing, and breaks no link.";
    const shown = plan ? preview(plan, earlier) : [blank("folder", "No plan yet", advice)];
    return [vault.is_away && indexProgress(vault), ...shown];
  });
  return pageView(
    "Reorganize",
    button("New plan", () => askForPlan().catch(toastFailure), {
      icon: "sparkle",
      class: "toolbar-end",
    }),
    content,
  );
}

/** @param {string} id */
function moveBack(id) {
  const job = withProgress("Moving back…", startJob("undo_reorganization", { id }));
  return act(job, (result) => (result === null ? "" : "Moved the notes back"));
}

/** @param {string} id */
function undoButton(id) {
  return button("Undo", () => moveBack(id), { icon: "undo", "data-key": `undo ${id}` });
}

/** @param {string} id */
async function apply(id) {
  const job = withProgress("Moving…", startJob("apply_reorganization", { id }));
  // A note that could not be moved has left the plan, so its moves are counted afterwards.
  const applied = job.then((result) => (result === null ? null : call("reorganization")));
  await act(
    applied,
    (reply) => (reply?.plan ? `Moved ${count(reply.plan.moves.length, "note")}` : ""),
    () => followJob(startJob("undo_reorganization", { id })),
  );
}

/**
 * Builds a panel of notes, with how many there are and a way to see them all.
 * @template Note
 * @param {string} title
 * @param {Note[]} notes
 * @param {(note: Note) => HTMLElement} row
 */
function notePanel(title, notes, row) {
  const key = `plan ${title}`;
  const rows = notes.slice(0, shownCount(key, FIRST_LISTED)).map(row);
  const panel = itemPanel(title, rows, "", badge(count(notes.length, "note")));
  panel?.append(moreButton(key, rows.length, notes.length) ?? "");
  return panel;
}

/** @param {Plan} plan */
function summaryOf({ moves, planned_by, created }) {
  return facts(count(moves.length, "move"), `planned by ${planned_by} ${when(created)}`);
}

/** @param {Plan} plan */
function earlierRow(plan) {
  const lines = [STATES[plan.state], summaryOf(plan)];
  return itemRow(
    { key: plan.id, icon: "folder", title: `Plan ${plan.id}`, lines },
    undoButton(plan.id),
  );
}

/**
 * Shows a plan's moves by folder, with Apply or Undo as its state allows.
 * @param {Plan} plan
 * @param {Plan[]} earlier Those that can still be undone.
 */
function preview(plan, earlier) {
  const { id, state, moves, refused } = plan;
  /** @param {string} path */
  const folderOf = (path) => path.slice(0, path.lastIndexOf("/") + 1);
  const canApply = moves.length > 0 && ["planned", "applying"].includes(state);
  const folders = [...new Set(moves.map(([, path]) => folderOf(path)))].sort().map((folder) => {
    const paths = moves.filter(([, path]) => folderOf(path) === folder).map(([old]) => old);
    return notePanel(folder, paths, (path) => {
      const lines = [`from ${folderOf(path) || "the top"}`];
      return itemRow({ key: path, icon: "page", title: path.slice(folderOf(path).length), lines });
    });
  });
  const status = moves.length ? STATES[state] : "This plan found no note to move.";
  return [
    h(
      "div",
      { class: "row" },
      h(
        "div",
        { class: "gap", role: "status" },
        notice(state === "applied" ? "ok" : "note", `${status}\n${summaryOf(plan)}`),
      ),
      moves.length > 0 && !["planned", "undone"].includes(state) && undoButton(id),
      canApply && button("Apply", () => apply(id), { class: "primary", "data-key": `apply ${id}` }),
    ),
    itemPanel("Earlier plans", earlier.map(earlierRow)),
    folders,
    notePanel("Staying where they are", refused, ([path, why]) =>
      itemRow({ key: path, icon: "lock", title: path, lines: [why] }),
    ),
  ];
}

async function askForPlan() {
  const { folders } = await call("list_notes", { limit: 1 });
  /** @type {[string, string][]} */
  const choices = [
    ["", "The whole vault"],
    ...folders.map((folder) => /** @type {[string, string]} */ ([folder, folder])),
  ];
  const { box, element } = checkbox(
    "Ask a model. It is sent the paths and titles of all but private and excluded notes.",
    canUse("memory"),
  );
  formDialog(
    "New plan",
    [{ name: "scope", label: "For", choices }],
    async ({ scope }) =>
      void act(withProgress("Planning…", startJob("reorganize", { scope, offline: !box.checked }))),
    { action: "Plan", more: canUse("memory") && element },
  );
}
