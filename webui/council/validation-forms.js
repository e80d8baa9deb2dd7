/** @import { Interview } from "../lib/council-records.js" */

import { formDialog } from "../components/form-dialog.js";
import { call } from "../lib/api.js";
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
    (values) => call("add_experiment", { about, ...values }),
  );
}

/** @param {string} about @param {Interview} [known] */
export function askForPerson(about, known) {
  const notes = { name: "notes", label: "Notes", rows: 8, value: known?.notes };
  const load = async () => {
    const { interviews } = await call("validation", { about });
    const latest = interviews.find(({ id }) => id === known?.id);
    return latest && { notes: latest.notes };
  };
  formDialog(
    known ? `Notes on ${known.person}` : "Add a person",
    known ? [notes] : [{ name: "person", label: "Person" }],
    (values) => call("interview", { about, person: known?.person, ...values }),
    { editing: known && { key: known.id, load } },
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
    (values) => call("decide", { about, ...values }),
  );
}
