/** The dialog that shows what an import would do, and then does it. */

/** @import { Backlog } from "./backlog.js" */
/** @import { Lane } from "../lanes.js" */
/** @import { ColumnChoice, IdeaImport, ImportedRow } from "../../lib/operations.js" */

import { button, dropdown, notice } from "../../components/controls.js";
import { openDialog } from "../../components/dialog.js";
import { icon } from "../../components/icons.js";
import { spinner } from "../../components/progress.js";
import { toastFailure } from "../../components/toast.js";
import { asApiError, call } from "../../lib/api.js";
import { fill, h, redraw, withCode } from "../../lib/dom.js";
import { capitalized, count, number } from "../../lib/format.js";
import { route } from "../../lib/route.js";
import { offerUndo } from "../actions.js";
import { labels, projectName, refresh } from "../archive.js";
import { askForProject } from "../dialogs.js";
import { impactBars, tagList } from "../parts.js";
import { argumentsFor } from "./backlog.js";
import { sampleTable, startsWithNames } from "./samples.js";

// Enough to recognize a column by.
const SAMPLE_CHARACTERS = 24;
const MAX_TAGS = 2;
/** @type {Record<string, string>} */
const LABELS = { header: "First row is a header", dates: "Order of dates" };

/**
 * Previews a backlog, and imports it if the user agrees.
 * @param {Backlog} backlog
 * @returns {Promise<unknown>} Settles when the dialog has closed.
 */
export function previewImport(backlog) {
  const source = argumentsFor(backlog);
  let project = likelyProject();
  /** The columns that the user has chosen, by field. @type {Record<string, string>} */
  const columns = {};
  /** It outlasts an error, which another choice may mend. @type {IdeaImport | null} */
  let preview = null;
  let problem = "";
  let work = "";
  let latestRequest = 0;

  const facts = h("div", { class: "import-facts" });
  const state = h("div", { class: "import-state", role: "status" });
  const submit = button("Import", save, { class: "primary" });
  const cancel = button("Cancel", () => dialog.close());
  const dialog = openDialog(
    `Import ${backlog.name}`,
    "import",
    h("h2", { class: "clipped", dir: "auto" }, `Import ${backlog.name}`),
    facts,
    h("div", { class: "row import-end" }, state, cancel, submit),
  );

  function draw() {
    const { added = 0, changed = 0, removed = 0 } = preview?.result ?? {};
    submit.disabled = Boolean(work || problem) || added + changed + removed === 0;
    fill(submit, added ? `Import ${count(added, "idea")}` : "Import");
    fill(state, work && [spinner(), work]);
    redraw(
      facts,
      problem && h("div", { role: "alert" }, notice("problem", problem)),
      preview && [
        ...(problem ? [] : summary(preview)),
        preview.takes_project && projectChoice(project, (folder) => change({ folder })),
        preview.choice && sampleTable(preview.choice),
        preview.choice &&
          columnChoice(preview.choice, shownColumns(preview), (field, column) =>
            change({ chosen: { [field]: column } }),
          ),
        ...(problem ? [] : details(preview)),
      ],
    );
  }

  /**
   * Returns the choices as the server has understood them, or as they were made while it has not.
   * @param {IdeaImport} reply
   */
  function shownColumns({ columns: understood }) {
    return work || problem ? { ...understood, ...columns } : { ...columns, ...understood };
  }

  /** @param {{folder?: string, chosen?: Record<string, string>}} choice */
  function change({ folder = project, chosen = {} }) {
    project = folder;
    Object.assign(columns, chosen);
    load();
  }

  async function load() {
    const request = ++latestRequest;
    work = "Reading…";
    draw();
    try {
      const reply = await call("import_ideas", {
        ...(await source),
        project,
        columns,
        dry_run: true,
      });
      if (request !== latestRequest) return;
      if (!("header" in columns) && reply.choice && startsWithNames(reply.choice)) {
        return change({ chosen: { header: "yes" } });
      }
      [preview, problem] = [reply, ""];
    } catch (error) {
      if (request !== latestRequest) return;
      problem = asApiError(error).message;
    }
    work = "";
    draw();
    if (request === 1 && !submit.disabled) submit.focus();
  }

  async function save() {
    work = "Importing…";
    fill(cancel, "Close"); // The import goes on, and its toast offers the undo.
    facts.inert = true;
    draw();
    try {
      const chosen = preview?.takes_project ? project : undefined;
      const reply = await call("import_ideas", { ...(await source), project: chosen, columns });
      dialog.close();
      offerUndo(reply.action, outcome(reply, backlog.name));
    } catch (error) {
      if (!dialog.open) toastFailure(error);
      [work, facts.inert] = ["", false];
      draw();
      facts.prepend(h("div", { role: "alert" }, notice("problem", asApiError(error).message)));
    }
    await refresh();
  }

  load();
  return new Promise((resolve) => dialog.addEventListener("close", resolve));
}

/** Returns the project that the board is filtered by, or else the only one that there is. */
function likelyProject() {
  const { projects } = labels.value;
  return route.value.options.project || (projects.length === 1 ? projects[0].folder : "");
}

/** @param {IdeaImport} preview */
function summary({ kind, result, lanes, choice }) {
  const unclear = Object.keys(choice?.unclear ?? {});
  if (unclear.includes("dates")) {
    return [notice("note", "The dates can be read in two ways. Choose their order below.")];
  }
  if (unclear.length) return [notice("note", `Choose the ${unclear.join(" and ")} below.`)];
  const parts = [
    result.added ? count(result.added, "new idea") : "nothing new",
    result.changed && `${number(result.changed)} changed`,
    result.removed && `${number(result.removed)} to remove`,
    result.unchanged && `${number(result.unchanged)} here already`,
  ];
  return [
    h("p", {}, `Read as ${kind}: ${parts.filter(Boolean).join(", ")}.`),
    result.added > 0 &&
      h(
        "ul",
        { class: "import-lanes", "aria-label": "New ideas by lane" },
        Object.entries(lanes).map(([lane, ideas]) =>
          h("li", {}, icon(/** @type {Lane} */ (lane)), `${capitalized(lane)} ${number(ideas)}`),
        ),
      ),
  ];
}

/** @param {string} project @param {(folder: string) => unknown} choose */
function projectChoice(project, choose) {
  const name = project ? projectName(project) : "No project";
  return h(
    "div",
    { class: "row" },
    h("span", { class: "muted" }, "Project"),
    button(name, () => askForProject("Import into", choose), {
      icon: "folder",
      "data-key": "project",
      "aria-label": `Project: ${name}`,
    }),
  );
}

/**
 * Builds a list of the columns for each field. Those that need a choice are not folded away.
 * @param {ColumnChoice} choice
 * @param {Record<string, string>} current
 * @param {(field: string, column: string) => unknown} choose
 */
function columnChoice({ header, samples, fields, unclear = {}, options = {} }, current, choose) {
  /** @type {[string, string][]} */
  const columns = header.map((column, at) => {
    const sample = samples.map((row) => row[at]?.trim()).find(Boolean) ?? "";
    const cut =
      sample.length > SAMPLE_CHARACTERS ? `${sample.slice(0, SAMPLE_CHARACTERS)}…` : sample;
    return [column, cut ? `${column} (${cut})` : column];
  });
  /** @param {string} field */
  const select = (field) => {
    const label = LABELS[field] ?? capitalized(field.replaceAll("_", " "));
    const none = field in unclear ? "Choose…" : "None";
    /** @type {[string, string][]} */
    const values = options[field]?.map((value) => [value, capitalized(value)]) ?? [
      ...possibleHeaders(unclear[field] ?? [], header),
      ...columns,
    ];
    return h(
      "label",
      { class: field in unclear ? "unclear" : null },
      label,
      dropdown(label, [["", none], ...values], current[field] ?? "", (column) =>
        choose(field, column),
      ),
    );
  };
  const isOpen =
    Object.keys(unclear).length > 0 || Boolean(document.querySelector(".import-columns[open]"));
  return h(
    "details",
    { class: "import-columns", open: isOpen },
    h("summary", { "data-key": "columns" }, "Columns"),
    h("div", {}, [...Object.keys(options), ...fields].map(select)),
  );
}

/**
 * Offers the cells of a first row that may be a header. To choose one says that it is.
 * @param {string[]} likely
 * @param {string[]} header
 * @returns {[string, string][]}
 */
function possibleHeaders(likely, header) {
  return likely.filter((name) => !header.includes(name)).map((name) => [name, name]);
}

/** @param {IdeaImport} preview */
function details({ rows, result, left_out, remarks }) {
  const more = result.added - rows.length;
  return [
    rows.length > 0 &&
      h(
        "ul",
        { class: "import-rows", "aria-label": "The first new ideas" },
        rows.map(previewRow),
        more > 0 && h("li", { class: "muted" }, `and ${number(more)} more`),
      ),
    left_out.length > 0 && h("p", { class: "muted" }, `Left out: ${left_out.join(", ")}.`),
    ...remarks.map((remark) => h("p", { class: "muted" }, withCode(remark))),
  ];
}

/** @param {ImportedRow} row */
function previewRow({ title, lane, tags, impact, due, notes }) {
  return h(
    "li",
    {},
    h("span", { role: "img", "aria-label": lane, title: capitalized(lane) }, icon(lane)),
    h("span", { class: "clipped import-title", dir: "auto" }, title),
    h(
      "span",
      { class: "import-marks muted" },
      tagList(tags, MAX_TAGS),
      due && h("span", {}, `due ${due}`),
      notes > 0 && h("span", {}, count(notes, "note")),
      impactBars(impact),
    ),
  );
}

/** @param {IdeaImport} reply @param {string} name */
function outcome({ result: { added, changed } }, name) {
  if (!added) return `Updated ${count(changed, "idea")} from ${name}`;
  const updated = changed ? `, and updated ${number(changed)}` : "";
  return `Imported ${count(added, "idea")} from ${name}${updated}`;
}
