/** What is being validated: its experiments, interviews and decisions. */

/** @import { Reply } from "../lib/api-types.js" */
/** @import { Interview, Entry } from "../lib/operations.js" */

import { act } from "../components/changes.js";
import { blank, button, dropdown, iconButton } from "../components/controls.js";
import { badge, facts, itemPanel, itemRow } from "../components/rows.js";
import { pickIdea } from "../ideas/idea-picker.js";
import { call } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { when } from "../lib/format.js";
import { route } from "../lib/route.js";
import { asChoices, askToDelete, report, subpageHead, validationAddress } from "./parts.js";
import { askForResults, tallyGroups } from "./results-form.js";
import { askForDecision, askForExperiment, askForPerson } from "./validation-forms.js";

/** @typedef {Reply<"validation">["experiments"][number]} Experiment */

const STAGES = /** @type {const} */ (["target", "contacted", "interviewed", "declined"]);

/** Returns the Validation tab: its subjects, or the dossier of the one that the URL names. */
export async function validation() {
  const { about } = route.value.options;
  if (about) return dossier(about);
  const { subjects, verdicts } = await call("validations");
  const choose = button("Validate an idea", () =>
    pickIdea("Validate which idea", ({ id }) => location.assign(validationAddress(`${id}`))),
  );
  const rows = subjects.map(({ key, name, title }) =>
    itemRow(
      { key, title: h("a", { href: validationAddress(key) }, title), lines: [name] },
      verdicts[key] && badge(verdicts[key]),
    ),
  );
  const advice = "Say beforehand what would count as success, then add what you find.";
  return [
    itemPanel("Being validated", rows, "", choose) ??
      blank("flask", "Nothing is being validated", advice, choose),
  ];
}

export async function decisions() {
  const rows = (await call("decisions")).decisions.map(decisionRow);
  const advice = "What you promote, park, kill or validate is listed here. Later councils see it.";
  return [itemPanel("Decisions", rows) ?? blank("rule", "No decisions yet", advice)];
}

/**
 * Shows a subject's insights, experiments, interviews and decisions.
 * @param {string} about
 */
async function dossier(about) {
  const reply = await call("validation", { about, formatted: true });
  const { key, name, title } = reply.subject;
  return [
    subpageHead(
      validationAddress(""),
      `${title} (${name})`,
      button("Decide", () => askForDecision(key), { class: "primary" }),
    ),
    itemPanel(
      "Insights",
      reply.insights.map((title) => itemRow({ key: title, title })),
    ),
    itemPanel(
      "Experiments",
      reply.experiments.map(experimentRow),
      "None yet. The metric and its threshold are set before any result.",
      button("Add experiment", () => askForExperiment(key), { icon: "plus", class: "ghost" }),
    ),
    itemPanel(
      "Interviews",
      reply.interviews.map((interview) => interviewRow(key, interview)),
      "Nobody is on the list yet.",
      button("Add person", () => askForPerson(key), { icon: "plus", class: "ghost" }),
    ),
    itemPanel("Decisions", reply.decisions.map(decisionRow)),
    reply.tree.length > 0 && h("section", {}, h("h2", {}, "From the sources"), report(reply.tree)),
  ];
}

/** @param {Experiment} experiment */
function experimentRow({ id, name, bar, result, outcome, tallies }) {
  const counted = tallies.map((tally) => h("div", { class: "tally" }, tallyGroups(tally)));
  return itemRow(
    { key: id, icon: "flask", title: name, lines: [`Passes at ${bar}`, result, ...counted] },
    badge(outcome, outcome === "passed" ? "hot" : ""),
    button("Results", () => askForResults(id, name)),
    deleteButton(id, name, "Its results go too."),
  );
}

/** @param {string} about @param {Interview} interview */
function interviewRow(about, interview) {
  const { id, person, status, notes } = interview;
  return itemRow(
    { key: id, title: person, lines: [notes && h("span", { class: "lines" }, notes)] },
    dropdown(`Status of ${person}`, asChoices(STAGES), status, (status) =>
      act(call("interview", { about, person, status })),
    ),
    iconButton("pencil", `Notes on ${person}`, () => askForPerson(about, interview)),
    deleteButton(id, person, "Your notes go too."),
  );
}

/** @param {Entry} decision */
function decisionRow({ id, text, detail, state, updated }) {
  const isFaint = state !== "active";
  const lines = [detail, facts(when(updated), isFaint && "replaced")];
  return itemRow({ key: id, title: text, lines, isFaint });
}

/** @param {string} id @param {string} name @param {string} consequence */
function deleteButton(id, name, consequence) {
  return iconButton("removed", `Delete ${name}`, () =>
    askToDelete(name, consequence, () => call("delete_evidence", { id })),
  );
}
