/** A plan to move notes into topical folders, to look at before anything moves. */

/** @import { Plan } from "../lib/operations.js" */

import { act } from "../components/changes.js";
import { blank, button, checkbox, notice } from "../components/controls.js";
import { formDialog } from "../components/form-dialog.js";
import { keepLive } from "../components/loaded.js";
import { pageView } from "../components/page.js";
import { withProgress } from "../components/progress.js";
import { badge, facts, itemPanel, itemRow } from "../components/rows.js";
import { call } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, when } from "../lib/format.js";
import { startJob } from "../lib/jobs.js";
import { canUse } from "../models/actions.js";

// For each folder. Its badge has the full count.
const MAX_LISTED = 50;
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
    const { plan, earlier } = await call("reorganization");
    const advice =
      "A plan sorts notes into topical folders. It renames, merges and deletes nothing, and breaks no link.";
    return plan ? preview(plan, earlier) : [blank("folder", "No plan yet", advice)];
  });
  return pageView(
    "Reorganize",
    button("New plan", askForPlan, { icon: "sparkle", class: "toolbar-end" }),
    content,
  );
}

/** @param {string} id */
function undoButton(id) {
  const undo = () => act(withProgress("Moving back…", startJob("undo_reorganization", { id })));
  return button("Undo", undo, { icon: "undo" });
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
  const apply = () => act(withProgress("Moving…", startJob("apply_reorganization", { id })));
  const folders = [...new Set(moves.map(([, path]) => folderOf(path)))].sort().map((folder) => {
    const paths = moves.filter(([, path]) => folderOf(path) === folder).map(([old]) => old);
    const rows = paths
      .slice(0, MAX_LISTED)
      .map((path) =>
        itemRow(
          { key: path, icon: "page", title: path.slice(folderOf(path).length) },
          h("span", { class: "muted" }, `from ${folderOf(path) || "the top"}`),
        ),
      );
    return itemPanel(folder, rows, "", badge(count(paths.length, "note")));
  });
  const staying = refused
    .slice(0, MAX_LISTED)
    .map(([path, why]) => itemRow({ key: path, icon: "lock", title: path, lines: [why] }));
  return [
    h(
      "div",
      { class: "row" },
      h(
        "div",
        { class: "gap", role: "status" },
        notice(state === "applied" ? "ok" : "note", `${STATES[state]}\n${summaryOf(plan)}`),
      ),
      !["planned", "undone"].includes(state) && undoButton(id),
      canApply && button("Apply", apply, { class: "primary" }),
    ),
    itemPanel("Earlier plans", earlier.map(earlierRow)),
    folders,
    itemPanel("Staying where they are", staying, "", badge(count(refused.length, "note"))),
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
