/** Convening the council. Nothing starts before its cost has been shown. */

import { checkbox, notice } from "../components/controls.js";
import { formDialog } from "../components/form-dialog.js";
import { submitForm } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { address, asChoices, confirm } from "./parts.js";

const GOALS = ["plan", "validate", "build", "pitch", "refine"];

/**
 * Opens the form for a council's brief.
 * @param {{name: string, uid?: string, candidate?: string}} [about] An idea or a candidate.
 *   Without one, the brief is new.
 */
export function askForBrief(about) {
  const research = checkbox("Research it on the web first", false);
  const offline = checkbox("Only a worksheet, with no model", false);
  const newIdea = /** @type {const} */ ([
    { name: "title", label: "Title" },
    { name: "idea", label: "Idea", rows: 4, hint: "What it is and for whom" },
  ]);
  const fields = /** @type {const} */ ([
    ...(about ? [] : newIdea),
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
    about ? "Convene the council" : "New council",
    fields,
    async ({ competitors, ...words }) => {
      const brief = {
        ...words,
        id: about?.uid,
        candidate: about?.candidate,
        competitors: competitors.split(/[\s,]+/).filter(Boolean),
        research: research.box.checked,
        offline: offline.box.checked,
      };
      const warning = about?.candidate && !about.uid ? "Starting makes it an idea." : "";
      const name = about?.name ?? words.title;
      return confirmCost(name, (mode) => submitForm("council", { ...brief, ...mode }), warning);
    },
    {
      action: "Estimate",
      subject: about && { key: about.candidate ?? about.uid ?? "", name: about.name },
      more: h("div", { class: "choices brief" }, research.element, offline.element),
    },
  );
  // A worksheet is made without the network.
  for (const [one, other] of [
    [research, offline],
    [offline, research],
  ]) {
    one.box.addEventListener("change", () => {
      if (one.box.checked) other.box.checked = false;
    });
  }
}

/**
 * Shows what a run is estimated to cost, and starts it if the user agrees. Resolves to whether it
 * has started.
 * @param {string} name
 * @param {(mode: {estimate?: boolean, wait?: boolean}) => Promise<{run: string, message: string}>} convene
 */
export async function confirmCost(name, convene, warning = "") {
  const { message } = await convene({ estimate: true });
  async function start() {
    const { run } = await convene({ wait: false });
    location.hash = address("workspace", { run });
  }
  const more = notice("note", `${message} ${warning}`.trim());
  const subject = { key: name, name };
  return confirm("Start the council?", start, { action: "Start", subject, more });
}
