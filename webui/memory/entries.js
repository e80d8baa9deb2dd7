/** The rules, and each project's focus. */

/** @import { Arguments } from "../lib/api-types.js" */
/** @import { Entry, Replacement } from "../lib/operations.js" */

import { button, dropdown, iconButton } from "../components/controls.js";
import { formDialog } from "../components/form-dialog.js";
import { facts, itemPanel, itemRow } from "../components/rows.js";
import { labels, projectName } from "../ideas/archive.js";
import { call, submitForm } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { capitalized, count, when } from "../lib/format.js";
import { route, setOptions } from "../lib/route.js";
import { change, quoted, save } from "./changes.js";
import { notInjectedBadge } from "./parts.js";

const SOURCE_LABELS = { user: "", claude: "by Claude", note: "from its note", import: "imported" };
const KINDS = ["goal", "decision", "rejected", "gotcha", "learning", "problem", "progress"];

/** Returns the panels of the Rules tab. */
export async function rules() {
  const [{ rules: active, proposed, replaced, untold: notInjected }, folders] = await Promise.all([
    call("rules"),
    projects(),
  ]);
  /** @type {[string, string][]} */
  const choices = [["", "All projects"], ...folders];
  const fields = /** @type {const} */ ([
    { name: "text", label: "Rule", hint: "Always run the tests before committing" },
    { name: "folder", label: "Holds in", choices },
  ]);
  const add = () =>
    formDialog("New rule", fields, ({ text, folder }) =>
      save(
        (caller) =>
          call("remember", {
            text,
            kind: "rule",
            everywhere: !folder,
            caller: { ...caller, folder: folder || null },
          }),
        rememberedText,
      ),
    );
  const advice = "None yet. Say one in a chat, such as “always run the tests before committing”.";
  return [
    itemPanel(
      "Standing rules",
      active.map((rule) => row(rule, notInjected.includes(rule.id))),
      advice,
      button("New rule", add, { icon: "plus" }),
    ),
    itemPanel(
      "Proposed, and told to no chat",
      proposed.map((rule) => row(rule)),
      "",
      proposed.length > 1 && button("Drop all", () => drop(proposed), { class: "ghost" }),
    ),
    itemPanel("Replaced", replaced.map(replacedRow)),
  ];
}

/** @param {Entry[]} proposals */
function drop(proposals) {
  const ids = proposals.map(({ id }) => id);
  return change(
    (caller) => call("decide_rules", { drop: ids, expected_state: "proposed", caller }),
    `Dropped ${ids.length > 1 ? count(ids.length, "proposal") : quoted(proposals[0].text)}`,
  );
}

/** @param {{entry: Entry, replaced: Entry[]}} reply */
function rememberedText({ entry: { text, times }, replaced }) {
  return withReplaced(`${times > 1 ? "Confirmed" : "Saved"} ${quoted(text)}`, replaced);
}

/**
 * Adds to a message which entries the change has put out of force.
 * @param {string} done
 * @param {Entry[]} replaced
 */
function withReplaced(done, replaced) {
  if (!replaced.length) return done;
  return `${done}. It replaces ${replaced.map(({ text }) => quoted(text)).join(", ")}`;
}

/** @param {Replacement} replacement */
function replacedRow({ id, text, by, project, at }) {
  const about = facts(project ? projectName(project) : "All projects", when(at));
  const keepBoth = () =>
    change(
      (caller) => call("edit_entry", { id, retracted: false, caller }),
      `${quoted(text)} holds again`,
    );
  return itemRow(
    { key: `replaced ${id}`, title: text, lines: [by && `By “${by}”`, about] },
    button("Keep both", keepBoth, { icon: "undo" }),
  );
}

/** Returns the panels of the Focus tab, for the project that the URL names. */
export async function focus() {
  const folders = await projects();
  const project = route.value.options.folder ?? folders[0]?.[0];
  if (!project)
    return [
      itemPanel("Focus", [], "Claude logs its goals, decisions and dead ends here as it works."),
    ];
  if (!folders.some(([folder]) => folder === project))
    folders.push([project, projectName(project)]);
  const { entries, replaced } = await call("focus", { project });
  const fields = /** @type {const} */ ([
    {
      name: "kind",
      label: "Kind",
      choices: KINDS.map((kind) => /** @type {[string, string]} */ ([kind, label(kind)])),
    },
    { name: "text", label: "Statement" },
    { name: "why", label: "The reason, or the way around" },
  ]);
  const add = () =>
    formDialog(
      "Remember",
      fields,
      (values) =>
        save(
          (caller) => submitForm("remember", { ...values, caller: { ...caller, folder: project } }),
          rememberedText,
        ),
      { subject: { key: project, name: projectName(project) } },
    );
  /** @param {Entry} entry */
  const heading = ({ session, kind }) => (session ? `In chat ${session.slice(0, 8)}` : label(kind));
  const panels = [...new Set(entries.map(heading))].map((title) =>
    itemPanel(
      title,
      entries.filter((entry) => heading(entry) === title).map((entry) => row(entry)),
    ),
  );
  return [
    h(
      "div",
      { class: "row" },
      dropdown("Project", folders, project, (folder) => setOptions({ folder })),
      h("span", { class: "gap" }),
      button("Remember", add, { icon: "plus" }),
    ),
    panels.length ? panels : itemPanel("Focus", [], "Nothing is logged for this project yet."),
    itemPanel("Replaced", replaced.map(replacedRow)),
  ];
}

/**
 * Returns each project's folder and name, those with a memory first.
 * @returns {Promise<[string, string][]>}
 */
async function projects() {
  const all = [...(await call("projects")).projects, ...labels.value.projects];
  return [...new Set(all.map(({ folder }) => folder))].map((folder) => [
    folder,
    projectName(folder),
  ]);
}

/** @param {string} kind */
function label(kind) {
  return capitalized(kind.replace("_", " "));
}

/** @param {Entry} entry */
function lineOf({ text, detail }) {
  return [text, detail].filter(Boolean).join(" — ");
}

/** @param {Entry} entry */
function edit(entry) {
  const { id } = entry;
  const label = "Text, and after a — its reason";
  const load = async () => {
    const latest = (await currentEntries(entry)).find((other) => other.id === id);
    return latest && { text: lineOf(latest) };
  };
  formDialog(
    "Edit",
    [{ name: "text", label, value: lineOf(entry), rows: 3 }],
    ({ text }, base) =>
      save((caller) => call("edit_entry", { id, text, base, caller }), `Saved ${quoted(text)}`),
    { editing: { key: id, load }, subject: { key: id, name: quoted(entry.text) } },
  );
}

/**
 * Fetches anew the list that shows this entry.
 * @param {Entry} entry
 */
async function currentEntries({ kind, project, session }) {
  if (kind !== "rule") return (await call("focus", { project, caller: { session } })).entries;
  const { rules: active, proposed } = await call("rules");
  return [...active, ...proposed];
}

/** @param {Entry} entry */
function row(entry, isNotInjected = false) {
  const { id, kind, text, detail, project, session, source, state, times, updated } = entry;
  /** @param {Omit<Arguments<"edit_entry">, "id">} fields @param {string} done */
  const changing = (fields, done) => () =>
    change(
      (caller) => call("edit_entry", { id, ...fields, expected_state: state, caller }),
      ({ replaced }) => withReplaced(done, replaced),
    );
  const place = project ? kind === "rule" && projectName(project) : "All projects";
  const about = facts(
    session && label(kind),
    place,
    SOURCE_LABELS[source],
    times > 1 && `said ${count(times, "time")}`,
    when(updated),
  );
  const isProposed = state === "proposed";
  return itemRow(
    { key: id, title: text, lines: [detail, about, isNotInjected && notInjectedBadge()] },
    isProposed && button("Accept", changing({ retracted: false }, `Accepted ${quoted(text)}`)),
    kind === "rule" &&
      project &&
      !isProposed &&
      button("For all", changing({ everywhere: true }, `${quoted(text)} holds in all projects`), {
        class: "ghost",
      }),
    iconButton("pencil", "Edit", () => edit(entry)),
    isProposed
      ? iconButton("close", "Drop", () => drop([entry]))
      : iconButton("close", "Retract", changing({ retracted: true }, `Retracted ${quoted(text)}`)),
  );
}
