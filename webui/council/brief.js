/** Convening the council. Nothing starts before its cost has been shown. */

import { checkbox, notice } from "../components/controls.js";
import { formDialog } from "../components/form-dialog.js";
import { submitForm } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { address, asChoices } from "./parts.js";

const GOALS = ["plan", "validate", "build", "pitch", "refine"];

/**
 * Opens the form for a council's brief.
 * @param {{id: number}} [idea] Without one, the brief is new.
 */
export function askForBrief(idea) {
  const research = checkbox("Research it on the web first", false);
  const offline = checkbox("Only a worksheet, with no model", false);
  const subject = /** @type {const} */ ([
    { name: "title", label: "Title" },
    { name: "idea", label: "Idea", rows: 4, hint: "What it is and for whom" },
  ]);
  const fields = /** @type {const} */ ([
    ...(idea ? [] : subject),
    { name: "goal", label: "Goal", choices: asChoices(GOALS) },
    { name: "customer", label: "Customer", hint: "Optional" },
    { name: "constraints", label: "Constraints", hint: "Optional" },
    { name: "stack", label: "Stack", hint: "Optional" },
    {
      name: "competitors",
      label: "Competitors",
      hint: "Optional links, read if you ask for research",
    },
  ]);
  formDialog(
    idea ? `Plan #${idea.id}` : "New council",
    fields,
    ({ competitors, ...words }) => {
      const brief = {
        ...words,
        id: idea?.id,
        competitors: competitors.split(/[\s,]+/).filter(Boolean),
        research: research.box.checked,
        offline: offline.box.checked,
      };
      return confirmCost((mode) => submitForm("council", { ...brief, ...mode }));
    },
    { action: "Estimate", more: h("div", { class: "choices" }, research.element, offline.element) },
  );
}

/**
 * Shows what a run is estimated to cost, and starts it if the user agrees.
 * @param {(mode: {estimate?: boolean, wait?: boolean}) => Promise<{run: string, message: string}>} convene
 */
export async function confirmCost(convene) {
  const { message } = await convene({ estimate: true });
  async function start() {
    const { run } = await convene({ wait: false });
    location.hash = address("workspace", { run });
  }
  formDialog("Start the council?", [], start, { action: "Start", more: notice("note", message) });
}
