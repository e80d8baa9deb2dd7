/** Takes an experiment's results, and shows which of their rows count. */

/** @import { RowGroup, Tally } from "../lib/operations.js" */

import { button, checkbox, dropdown } from "../components/controls.js";
import { formDialog } from "../components/form-dialog.js";
import { ApiError, call, ignoreFailure } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { base64Of } from "../lib/files.js";
import { undoable } from "./parts.js";

// Checked here, so that results that are too large are not uploaded only to be refused.
const MAX_BYTES = 2 * 1024 * 1024;
// The preview is fetched after this pause in the typing.
const TYPING_PAUSE_MILLISECONDS = 400;

/** @param {string} experiment @param {string} name */
export function askForResults(experiment, name) {
  const chooser = h("input", { type: "file", name: "file", accept: ".csv,.tsv,.txt" });
  const unchoose = button(
    "Take the file away",
    () => {
      chooser.value = "";
      chooser.dispatchEvent(new Event("input", { bubbles: true }));
    },
    { hidden: true },
  );
  const append = checkbox("Add to the earlier results, in place of replacing them", false);
  const preview = h("div", { class: "tally" });
  /** By line, "keep" or "leave_out". @type {Map<number, string>} */
  const answers = new Map();
  // Counts the edits, so that a preview of earlier text is dropped.
  let edits = 0;

  formDialog(
    "Results",
    [
      { name: "text", label: "Rows", rows: 6, hint: "Paste a column or a sheet" },
      { name: "column", label: "Column", hint: "Only if its heading is not the metric" },
    ],
    save,
    {
      subject: { key: experiment, name },
      more: h(
        "div",
        { class: "choices" },
        h("label", {}, "Or a CSV file", chooser),
        unchoose,
        append.element,
        preview,
      ),
    },
  );
  const form = /** @type {HTMLElement} */ (chooser.closest(".form"));
  /** @param {string} field */
  const typed = (field) =>
    /** @type {HTMLInputElement} */ (form.querySelector(`[name=${field}]`)).value;
  form.addEventListener("input", ({ target }) => {
    if (target === append.box || target instanceof HTMLSelectElement) return;
    unchoose.hidden = !chooser.files?.length;
    // The answers were about other rows.
    answers.clear();
    fill(preview);
    const edit = ++edits;
    setTimeout(() => {
      if (edit === edits && form.isConnected) showPreview().catch(ignoreFailure);
    }, TYPING_PAUSE_MILLISECONDS);
  });

  async function request() {
    const [file] = chooser.files ?? [];
    if (file && typed("text").trim()) {
      const problem = "There are both rows and a file. Delete the rows, or take the file away.";
      throw new ApiError("invalid", problem, "text");
    }
    if ((file ?? new Blob([typed("text")])).size > MAX_BYTES) {
      const remedy = "Leave out the columns that are not measured.";
      throw new ApiError("invalid", `Results can have 2 MiB. ${remedy}`);
    }
    const rows = file ? { file: await base64Of(file) } : { text: typed("text") };
    return { experiment, column: typed("column"), ...rows };
  }

  /**
   * Shows how the rows would count. It is asked for without the answers, so that a row that has
   * been answered keeps its control.
   */
  async function showPreview() {
    const edit = edits;
    const { tally } = await call("add_results", { ...(await request()), dry_run: true });
    if (edit === edits) fill(preview, tallyGroups(tally, answers));
    return tally;
  }

  async function save() {
    const { unclear } = await showPreview();
    if (unclear.some(({ rows }) => rows.some(({ line }) => !answers.has(line)))) {
      throw new ApiError("invalid", "Say of each unclear row whether it counts.");
    }
    /** @param {string} answer */
    const linesTo = (answer) => [...answers.keys()].filter((line) => answers.get(line) === answer);
    const answered = { keep: linesTo("keep"), leave_out: linesTo("leave_out") };
    return undoable(
      call("add_results", { ...(await request()), ...answered, append: append.box.checked }),
      ({ experiment: { result, outcome } }) => `${name}: ${result}, ${outcome}`,
    );
  }
}

/**
 * Shows the unclear, used and left-out rows of a result.
 * @param {Tally} tally
 * @param {Map<number, string>} [answers] With them, the user can overrule each row.
 */
export function tallyGroups({ used, left_out, unclear }, answers) {
  return [
    ...unclear.map((group) => rowGroup("Unclear", group, answers)),
    rowGroup("Used", used, answers),
    ...left_out.map((group) =>
      rowGroup("Left out", group, group.is_a_summary ? answers : undefined),
    ),
  ];
}

/**
 * @param {"Used" | "Left out" | "Unclear"} verdict
 * @param {RowGroup} group
 * @param {Map<number, string>} [answers]
 */
function rowGroup(verdict, { reason, count, lines, rows, is_a_summary }, answers) {
  const title = `${verdict}: ${count.toLocaleString("en")} ${count === 1 ? "row" : "rows"}`;
  const items = rows.map(({ line, text }) =>
    h(
      "li",
      { class: "row" },
      h("span", { class: "muted" }, `Line ${line}`),
      h("span", { class: "gap", dir: "auto" }, text),
      answers && answerControl(line, verdict, answers),
    ),
  );
  return h(
    "details",
    { open: is_a_summary || rows.some(({ line }) => answers?.has(line)) },
    h("summary", {}, reason ? `${title} (${reason})` : title),
    h("ul", {}, items, count > rows.length && h("li", { class: "muted" }, `All lines: ${lines}`)),
  );
}

/** @param {number} line @param {string} verdict @param {Map<number, string>} answers */
function answerControl(line, verdict, answers) {
  /** @type {[string, string][]} */
  const choices = [
    ["keep", "Count it"],
    ["leave_out", "Leave it out"],
  ];
  if (verdict === "Unclear" && !answers.has(line)) choices.unshift(["", "Choose…"]);
  const current = answers.get(line) ?? { Used: "keep", "Left out": "leave_out" }[verdict] ?? "";
  return dropdown(`Line ${line}`, choices, current, (answer) => {
    if (answer) answers.set(line, answer);
    else answers.delete(line);
  });
}
