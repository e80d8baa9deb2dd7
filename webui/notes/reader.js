/** One note, with its backlinks and its other connections. */

/** @import { Node as NoteNode, PathStep } from "../lib/operations.js" */
/** @import { Child } from "../lib/dom.js" */
/** @import { Signal } from "../lib/signal.js" */

import { button, iconButton, notice } from "../components/controls.js";
import { keepLoaded } from "../components/loaded.js";
import { moreButton, shownCount } from "../components/more.js";
import { pick } from "../components/picker.js";
import { facts } from "../components/rows.js";
import { call, ignoreFailure } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { route, setOptions } from "../lib/route.js";
import { watch } from "../lib/signal.js";
import { askToCollect } from "../memory/parts.js";
import { isCanvas } from "./attachments.js";
import { noteLink } from "./links.js";
import { stripMarkdown } from "./plain.js";
import { prose, scrollToHeading } from "./prose.js";

// For each list of connections.
const FIRST_LISTED = 50;

/**
 * Shows a note, and draws it again whenever `version` changes.
 * @param {string} name
 * @param {Signal<string>} version
 * @param {AbortSignal} until
 */
export function reader(name, version, until) {
  const article = h("article", { class: "prose" });
  const connectionLists = h("div", { class: "sections" });
  const showPlace = () => scrollToHeading(article, route.value.options.at ?? "");
  /** @type {{source: string, elements: Child[]}} */
  let drawn = { source: "", elements: [] };
  const load = keepLoaded(article, [version], until, async () => {
    const content = await (isCanvas(name) ? readCanvas(name) : readNote(name));
    // An edit to another note must not fold the callouts that the user has opened.
    const source = JSON.stringify(content);
    if (source !== drawn.source) drawn = { source, elements: noteElements(content) };
    return drawn.elements;
  });
  load().then(() => watch([route], showPlace, until));
  const close = iconButton("back", "Close the note", () =>
    setOptions({ note: "", at: "", to: "" }),
  );
  if (isCanvas(name))
    return h("div", { class: "page" }, h("div", { class: "row" }, close), article);
  keepLoaded(connectionLists, [version], until, () => connections(name));
  const pathPanel = h("div", { role: "status" });
  keepLoaded(pathPanel, [route], until, () => pathFrom(name));
  const controls = h(
    "div",
    { class: "row" },
    close,
    h("span", { class: "gap" }),
    button("Collect", () => askToCollect([name]), { icon: "bookmark", class: "ghost" }),
    button("Path to…", askForPath, { icon: "route", class: "ghost" }),
  );
  return h("div", { class: "page" }, controls, pathPanel, article, connectionLists);
}

/** @param {string} note */
function readNote(note) {
  return call("read_note", { note, formatted: true });
}

/** @param {string} path */
async function readCanvas(path) {
  const { title, tree } = await call("read_canvas", { path });
  return { path, title, tree, date: "", superseded_by: null, properties: [] };
}

/** @param {Omit<Awaited<ReturnType<typeof readNote>>, "text" | "message">} note */
function noteElements({ path, title, date, superseded_by, properties, tree }) {
  const [first, ...rest] = prose(tree, path);
  const repeatsTitle = first instanceof HTMLElement && first.textContent === title;
  const successor = superseded_by && noteLink({ path: superseded_by, title: superseded_by });
  return [
    h("h2", { dir: "auto" }, title),
    h("p", { class: "muted" }, facts(path, date)),
    successor && h("p", { class: "superseded" }, "Superseded by ", successor),
    properties.length > 0 && propertyList(properties, path),
    !repeatsTitle && first,
    ...rest,
  ];
}

/** @param {NoteNode[]} properties @param {string} path */
function propertyList(properties, path) {
  const rows = properties.flatMap(({ label, children }) => [
    h("dt", { dir: "auto" }, label),
    h("dd", { dir: "auto" }, prose(children, path)),
  ]);
  return h("dl", { class: "note-properties" }, rows);
}

/**
 * Lists a note's backlinks, its other connections, and the notes that a change to it affects.
 * @param {string} note
 */
async function connections(note) {
  const replies = await Promise.all([call("explain", { note }), call("affected", { note })]);
  const [{ connections: steps, recalls, path }, { notes: affected }] = replies;
  const backlinks = steps.filter((step) => step.is_backlink);
  const indirect = affected.filter((step) => step.start !== path);
  return [
    stepList(path, "Backlinks", backlinks, ({ kind, relation, detail }) => [
      kind === "references" ? "" : relation,
      stripMarkdown(detail),
    ]) || h("p", { class: "muted" }, "No note links here."),
    stepList(
      path,
      "Connected",
      steps.filter((step) => !step.is_backlink),
      ({ relation }) => [relation],
    ),
    stepList(path, "Also affected by a change here", indirect, ({ start }) => [`through ${start}`]),
    recalls > 0 && h("p", { class: "muted" }, `Recalled ${count(recalls, "time")}.`),
  ];
}

/**
 * @param {string} note
 * @param {string} title
 * @param {PathStep[]} steps
 * @param {(step: PathStep) => string[]} describe
 */
function stepList(note, title, steps, describe) {
  const key = `${title} ${note}`;
  const items = steps.slice(0, shownCount(key, FIRST_LISTED)).map((step) => {
    const [relation, context] = describe(step);
    return h(
      "li",
      {},
      noteLink(step),
      h("span", { class: "detail" }, relation),
      context && h("p", { class: "muted", dir: "auto" }, context),
    );
  });
  const more = moreButton(key, items.length, steps.length);
  return (
    items.length > 0 &&
    h("section", {}, h("h2", {}, title), h("ul", { class: "panel steps" }, items), more)
  );
}

/**
 * Shows the chain of links to the note that the option `to` names.
 * @param {string} start
 */
async function pathFrom(start) {
  const { to: end } = route.value.options;
  if (!end) return [];
  const { steps, message } = await call("path", { start, end });
  if (!steps?.length) return [notice("note", steps ? "That is this note." : message)];
  const items = steps.map((step) =>
    h("li", {}, h("span", { class: "muted" }, `${step.relation} `), noteLink(step)),
  );
  return [h("ol", { class: "panel steps way", "aria-label": "Path" }, items)];
}

function askForPath() {
  pick(
    "Describe the other note",
    () => [],
    "Type a few words of it.",
    async (query) => {
      const reply = await call("recall", { query, browsing: true }).catch(ignoreFailure);
      return (reply?.notes ?? []).map(({ path, title }) => ({
        label: title,
        icon: /** @type {const} */ ("page"),
        detail: path,
        choose: () => setOptions({ to: path }),
      }));
    },
  );
}
