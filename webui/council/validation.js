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
import {
  asChoices,
  askToDelete,
  ideaLink,
  report,
  subpage,
  subpageHead,
  undoable,
  validationAddress,
  verdictBadge,
} from "./parts.js";
import { askForResults, tallyGroups } from "./results-form.js";
import { askForDecision, askForExperiment, askForPerson } from "./validation-forms.js";

/** @typedef {Reply<"validation">["experiments"][number]} Experiment */

const STAGES = /** @type {const} */ (["target", "contacted", "interviewed", "declined"]);

/** Returns the Validation tab: its subjects, or the dossier of the one that the URL names. */
export async function validation() {
  const { about } = route.value.options;
  if (about) return subpage(validationAddress(""), () => dossier(about));
  const { subjects, verdicts } = await call("validations");
  const choose = button("Validate an idea", () =>
    pickIdea("Validate which idea", ({ uid }) => location.assign(validationAddress(uid))),
  );
  const rows = subjects.map(({ key, title, number, lane }) =>
    itemRow(
      {
        key,
        title: h("a", { href: validationAddress(key) }, title),
        lines: [whatItIs(number, lane)],
      },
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
  const { key, name, title, number, lane } = reply.subject;
  const subject = { key, name: number === null ? title : `${name} ${title}` };
  const standing = reply.decisions.find(({ state }) => state === "active");
  return [
    subpageHead(
      validationAddress(""),
      title,
      whatItIs(number, lane),
      standing && verdictBadge(standing),
      button("Decide", () => askForDecision(subject, lane), { class: "primary" }),
    ),
    itemPanel(
      "Insights",
      reply.insights.map((title) => itemRow({ key: title, title })),
    ),
    itemPanel(
      "Experiments",
      reply.experiments.map(experimentRow),
      "None yet. The metric and its threshold are set before any result.",
      button("Add experiment", () => askForExperiment(subject), { icon: "plus", class: "ghost" }),
    ),
    itemPanel(
      "Interviews",
      reply.interviews.map((interview) => interviewRow(subject, interview)),
      "Nobody is on the list yet.",
      button("Add person", () => askForPerson(subject), { icon: "plus", class: "ghost" }),
    ),
    itemPanel("Decisions", reply.decisions.map(decisionRow)),
    reply.tree.length > 0 && h("section", {}, h("h2", {}, "From the sources"), report(reply.tree)),
  ];
}

/** @param {number | null} number @param {string | null} lane */
function whatItIs(number, lane) {
  return number === null ? h("span", { class: "muted" }, "Candidate") : ideaLink(number, lane);
}

/** @param {Experiment} experiment */
function experimentRow({ id, name, bar, result, outcome, tallies }) {
  const counted = tallies.map((tally) => h("div", { class: "tally" }, tallyGroups(tally)));
  return itemRow(
    { key: id, icon: "flask", title: name, lines: [`Passes at ${bar}`, result, ...counted] },
    badge(outcome, outcome === "passed" ? "hot" : ""),
    button("Results", () => askForResults(id, name)),
    deleteButton("experiment", id, name, "Its results go too."),
  );
}

/** @param {import("../components/form-dialog.js").Subject} subject @param {Interview} interview */
function interviewRow(subject, interview) {
  const { id, person, status, notes } = interview;
  return itemRow(
    { key: id, title: person, lines: [notes && h("span", { class: "lines" }, notes)] },
    dropdown(`Status of ${person}`, asChoices(STAGES), status, (status) =>
      act(
        undoable(
          call("interview", { about: subject.key, person, status, exists: true }),
          `${person}: ${status}`,
        ),
      ),
    ),
    iconButton("pencil", `Notes on ${person}`, () => askForPerson(subject, interview)),
    deleteButton("interview", id, person, "Your notes go too."),
  );
}

/** @param {Entry} decision */
function decisionRow({ id, text, detail, state, created, replaced_by: successor }) {
  const isFaint = state !== "active";
  const end = successor ? "replaced" : "the idea has moved since";
  const lines = [detail, facts(when(created), isFaint && end)];
  return itemRow({ key: id, title: text, lines, isFaint });
}

/** @param {string} kind @param {string} id @param {string} name @param {string} consequence */
function deleteButton(kind, id, name, consequence) {
  const remove = () => undoable(call("delete_evidence", { id }), `Deleted “${name}”`);
  return iconButton("removed", `Delete ${name}`, () =>
    askToDelete(kind, name, consequence, remove),
  );
}
