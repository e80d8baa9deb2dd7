/** The vault: search on the left, and on the right a note or the clusters. */

/** @import { Reply } from "../lib/api-types.js" */

import { blank, button, dropdown, notice, time } from "../components/controls.js";
import { formDialog } from "../components/form-dialog.js";
import { keepLoaded } from "../components/loaded.js";
import { listRow, panes } from "../components/panes.js";
import { searchField } from "../components/search-field.js";
import { call, ignoreFailure } from "../lib/api.js";
import { h, redraw } from "../lib/dom.js";
import { count, number } from "../lib/format.js";
import { route, setOptions } from "../lib/route.js";
import { Signal } from "../lib/signal.js";
import { repeat } from "../lib/tasks.js";
import { noteAddress, noteLink } from "./links.js";
import { reader } from "./reader.js";
import { indexProgress } from "./settings.js";

/** @typedef {Reply<"recall">["notes"][number]} NoteHit */

const POLL_MILLISECONDS = 1000;
const MAX_RESULTS = 20;
const TEXT_FIELD = /** @type {const} */ ({
  name: "text",
  label: "Text",
  rows: 10,
  hint: "Markdown. [[Name]] links a note.",
});

/** @param {AbortSignal} until */
export function notes(until) {
  const version = new Signal("");
  const progress = h("div", { class: "outcome", role: "status" });
  const list = h("div", { class: "results" });
  const folders = h("span");

  async function poll() {
    const vault = await call("vault").catch(ignoreFailure);
    if (!vault) return;
    redraw(progress, indexProgress(vault));
    // A first index changes it all the time, and each change would draw the clusters anew.
    if (!vault.unread || !version.value) version.set(`${vault.version} ${!vault.unembedded}`);
  }

  keepLoaded(list, [route, version], until, async () => {
    const { q = "", folder = "" } = route.value.options;
    const latest = await call("list_notes", { folder });
    /** @type {[string, string][]} */
    const choices = [
      ["", "All folders"],
      ...latest.folders.map((name) => /** @type {[string, string]} */ ([name, name])),
    ];
    redraw(
      folders,
      choices.length > 1 &&
        dropdown("Folder", choices, folder, (chosen) => setOptions({ folder: chosen })),
    );
    if (q.trim()) return searchResults(q, folder);
    if (!latest.notes.length) return [noNotes()];
    return latest.notes.map((note) =>
      row(note, "", h("p", { class: "muted" }, folderOf(note.path), time(note.modified))),
    );
  });
  repeat(poll, POLL_MILLISECONDS, until);
  const toolbar = h(
    "header",
    { class: "toolbar wrapping" },
    h("h1", {}, "Notes"),
    searchField("Search notes", until, () => list.querySelector("a")?.focus()),
    folders,
    h("a", { class: "button", href: "#/reorganize" }, "Reorganize"),
    button("Journal", askForJournalEntry),
    button("New note", askForNote, { icon: "plus", class: "primary" }),
  );
  const both = panes([progress, list], "note", until, (name, leaving) =>
    name ? reader(name, version, leaving) : clusters(version, leaving),
  );
  return h("div", { class: "view" }, toolbar, both);
}

/**
 * Returns a row for each matching note, below any remarks on the search.
 * @param {string} query
 * @param {string} folder
 */
async function searchResults(query, folder) {
  const reply = await call("recall", { query, folder, k: MAX_RESULTS, browsing: true });
  const remarks = [
    reply.weak && "Nothing matches well.",
    reply.unknown_words.length && `No note contains: ${reply.unknown_words.join(", ")}.`,
    ...Object.entries(reply.corrections).map(
      ([typed, correction]) => `Read “${typed}” as “${correction}”.`,
    ),
    reply.notice,
  ].filter(Boolean);
  return [remarks.length > 0 && notice("note", remarks.join(" ")), reply.notes.map(hitRow)];
}

/** @param {NoteHit} hit */
function hitRow(hit) {
  const facts = [
    hit.heading,
    hit.date,
    hit.superseded_by && "superseded",
    hit.via && `connected to ${hit.via}`,
    hit.copies.length && `in ${count(hit.copies.length + 1, "place")}`,
  ];
  return row(
    hit,
    hit.heading,
    h("p", { class: "snippet", dir: "auto" }, stripMarkdown(hit.snippet)),
    h("p", { class: "muted" }, facts.filter(Boolean).join(" · ")),
  );
}

/** @param {{path: string, title: string}} note @param {string} heading @param {...HTMLElement} lines */
function row({ path, title }, heading, ...lines) {
  const isOpen = path === route.value.options.note;
  return listRow({ href: noteAddress(path, heading), key: path, title, isOpen }, ...lines);
}

/** @param {string} path */
function folderOf(path) {
  return path.includes("/") ? `${path.slice(0, path.lastIndexOf("/"))} · ` : "";
}

function noNotes() {
  const choose = h("a", { class: "button", href: "#/settings?tab=notes" }, "Choose a folder");
  const advice = "Write one, or use your Obsidian vault or any folder of Markdown.";
  return blank("page", "No notes yet", advice, choose);
}

/**
 * Shows a tile for each named cluster of notes. It asks again until the server has them all.
 * @param {Signal<string>} version
 * @param {AbortSignal} until
 */
function clusters(version, until) {
  const tiles = h("div", { class: "tiles" });
  /** @type {() => unknown} */
  const load = keepLoaded(tiles, [version], until, async () => {
    const reply = await call("topics", { members: 6 });
    if (!reply.is_current) setTimeout(load, POLL_MILLISECONDS);
    const named = (reply.topics ?? []).filter(({ kind, name }) => kind === "note" && name);
    if (!named.length) {
      const heading = reply.is_current ? "No clusters yet" : "Finding the clusters…";
      return [blank("groups", heading, "They form from links, tags and likeness.")];
    }
    return named.slice(0, 60).map(({ name, size, members }) =>
      h(
        "section",
        { class: "panel tile" },
        h(
          "h2",
          {},
          h("span", { class: "clipped" }, name),
          h("span", { class: "detail" }, number(size)),
        ),
        h(
          "ul",
          { class: "members" },
          members.map(([path, title]) => h("li", { class: "clipped" }, noteLink({ path, title }))),
        ),
      ),
    );
  });
  return tiles;
}

function askForNote() {
  const folder = route.value.options.folder || "Inbox";
  formDialog(
    "New note",
    [TEXT_FIELD, { name: "folder", label: "Folder", value: folder }],
    (values) => call("add_note", values).then(openNote),
  );
}

function askForJournalEntry() {
  formDialog("Add to the journal", [TEXT_FIELD], (values) =>
    call("journal", values).then(openNote),
  );
}

/** @param {{path: string}} note */
function openNote({ path }) {
  setOptions({ note: path, at: "", to: "" });
}

/**
 * Removes link syntax, bold marks and backticks from a snippet.
 * @param {string} markdown
 */
function stripMarkdown(markdown) {
  return markdown.replace(/!?\[([^[\]]*)\]\([^)]*\)/g, "$1").replace(/\*\*|`+|!?\[\[|\]\]/g, "");
}
