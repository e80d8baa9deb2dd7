/** The forms for an experiment, an interview and a decision. */

/** @import { Interview } from "../lib/operations.js" */

import { formDialog } from "../components/form-dialog.js";
import { call, submitForm } from "../lib/api.js";
import { asChoices } from "./parts.js";

/** @param {string} about */
export function askForExperiment(about) {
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
      { name: "threshold", label: "Threshold", hint: "It cannot be changed afterwards" },
      { name: "min_rows", label: "Rows needed", value: "1" },
    ],
    (values) => submitForm("add_experiment", { about, ...values }),
  );
}

/**
 * Opens the form for a new person, or for the notes on an existing interview.
 * @param {string} about
 * @param {Interview} [interview]
 */
export function askForPerson(about, interview) {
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
    (values) => call("interview", { about, ...values, person: interview?.person ?? values.person }),
    { editing: interview && { key: interview.id, load } },
  );
}

/** @param {string} about */
export function askForDecision(about) {
  const choices = asChoices(["validated", "promoted", "parked", "killed"]);
  formDialog(
    "Decide",
    [
      { name: "verdict", label: "Decision", choices },
      { name: "why", label: "Why", rows: 3, hint: "Later councils and captures are told" },
    ],
    (values) => submitForm("decide", { about, ...values }),
  );
}
