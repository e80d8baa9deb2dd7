/** The forms for an experiment, an interview and a decision. */

/** @import { Interview } from "../lib/operations.js" */

import { formDialog } from "../components/form-dialog.js";
import { call, submitForm } from "../lib/api.js";
import { asChoices, undoable } from "./parts.js";

/** @typedef {import("../components/form-dialog.js").Subject} Subject */

/** @param {Subject} subject */
export function askForExperiment(subject) {
  formDialog(
    "New experiment",
    [
      { name: "name", label: "Name", hint: "Landing page" },
      { name: "metric", label: "Metric", hint: "The heading of its column in the results" },
      {
        name: "measure",
        label: "Measure",
        choices: [
          ["share", "Percentage of rows that say yes"],
          ["total", "Sum of the rows"],
          ["mean", "Average of the rows"],
        ],
      },
      {
        name: "at_most",
        label: "Passes if it is",
        choices: [
          ["false", "At least"],
          ["true", "At most"],
        ],
      },
      {
        name: "threshold",
        label: "Threshold",
        hint: "Such as 10% or $20. It cannot be changed later",
      },
      { name: "min_rows", label: "Rows needed", value: "1" },
    ],
    (values) =>
      undoable(
        submitForm("add_experiment", { about: subject.key, ...values }),
        ({ experiment }) => `Added “${experiment.name}”. It passes at ${experiment.bar}.`,
      ),
    { subject },
  );
}

/**
 * Opens the form for a new person, or for the notes on an existing interview.
 * @param {Subject} subject
 * @param {Interview} [interview]
 */
export function askForPerson(subject, interview) {
  const about = subject.key;
  const notes = /** @type {const} */ ({
    name: "notes",
    label: "Notes",
    rows: 8,
    value: interview?.notes,
  });
  const load = async () => {
    const { interviews } = await call("validation", { about });
    const latest = interviews.find(({ id }) => id === interview?.id);
    return latest && { notes: latest.notes };
  };
  formDialog(
    interview ? `Notes on ${interview.person}` : "Add a person",
    interview ? [notes] : [{ name: "person", label: "Person" }],
    (values) => {
      const person = interview?.person ?? values.person;
      return undoable(
        call("interview", { about, ...values, person, exists: Boolean(interview) }),
        interview ? `Saved the notes on ${person}` : `Added ${person.trim()}`,
      );
    },
    { subject, editing: interview && { key: interview.id, load } },
  );
}

/** @param {Subject} subject @param {string | null} lane A candidate that is no idea has none. */
export function askForDecision(subject, lane) {
  const effects = effectsOfVerdicts(lane);
  /** @type {[string, string][]} */
  const choices = asChoices(["validated", "promoted", "parked", "killed"]).map(
    ([verdict, label]) => [verdict, effects[verdict] ? `${label}: ${effects[verdict]}` : label],
  );
  formDialog(
    "Decide",
    [
      { name: "verdict", label: "Decision", choices },
      { name: "why", label: "Why", rows: 3, hint: "Later councils and captures are told" },
    ],
    (values) =>
      undoable(
        submitForm("decide", { about: subject.key, ...values }),
        ({ decisions: [decision], outcome }) => `${decision.text}\n${outcome}`.trim(),
      ),
    { subject },
  );
}

/**
 * Returns what each verdict would do besides being recorded.
 * @param {string | null} lane
 * @returns {Record<string, string | false>}
 */
function effectsOfVerdicts(lane) {
  if (!lane) return { promoted: "makes it an idea" };
  if (lane === "done") return {};
  const comesBack = (lane === "skip" || lane === "dropped") && "brings the idea back";
  return {
    validated: comesBack,
    promoted: comesBack,
    parked: lane !== "skip" && "moves the idea to Skip",
    killed: lane !== "dropped" && "drops the idea",
  };
}
