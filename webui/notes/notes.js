/** The vault: search on the left, and on the right a note or the clusters. */

/** @import { Reply } from "../lib/api-types.js" */

import { act } from "../components/changes.js";
import { blank, button, dropdown, notice, time } from "../components/controls.js";
import { formDialog } from "../components/form-dialog.js";
import { keepLoaded } from "../components/loaded.js";
import { moreButton, shownCount } from "../components/more.js";
import { listRow, panes } from "../components/panes.js";
import { searchField } from "../components/search-field.js";
import { asApiError, call, ignoreFailure } from "../lib/api.js";
import { h, redraw } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { route, setOptions } from "../lib/route.js";
import { Signal } from "../lib/signal.js";
import { repeat } from "../lib/tasks.js";
import { clusters } from "./clusters.js";
import { noteAddress } from "./links.js";
import { matchingNotes } from "./matching.js";
import { stripMarkdown } from "./plain.js";
import { reader } from "./reader.js";
import { indexProgress } from "./settings.js";

/** @typedef {Reply<"recall">["notes"][number]} NoteHit */

const POLL_MILLISECONDS = 1000;
const FIRST_LISTED = 50;
const FIRST_RESULTS = 20;
const TEXT_FIELD = /** @type {const} */ ({
  name: "text",
  label: "Text",
  rows: 10,
  hint: "Markdown. [[Name]] links a note.",
});

/** @param {AbortSignal} until */
export function notes(until) {
  const version = new Signal("");
  const isAway = new Signal(false);
  const progress = h("div", { class: "outcome", role: "status" });
  const list = h("div", { class: "results" });
  const folders = h("span");

  async function poll() {
    const vault = await call("vault").catch(ignoreFailure);
    if (!vault) return;
    redraw(progress, indexProgress(vault));
    if (vault.is_away !== isAway.value) isAway.set(vault.is_away);
    // A first index changes it all the time, and each change would draw the clusters anew.
    if (!vault.unread || !version.value)
      version.set(`${vault.version} ${!vault.unembedded} ${vault.is_away}`);
  }

  keepLoaded(list, [route, version], until, async () => {
    const { q = "", folder = "" } = route.value.options;
    const key = `notes ${folder}`;
    const limit = shownCount(key, FIRST_LISTED);
    const latest = await call("list_notes", { folder, limit }).catch((error) => {
      if (!folder || asApiError(error).code !== "not_found") throw error;
      return null;
    });
    if (!latest) return [goneFolder(folder)];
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
    if (!latest.notes.length) return [await noNotes()];
    const rows = latest.notes.map((note) =>
      row(note, "", h("p", { class: "muted" }, folderOf(note.path), time(note.modified))),
    );
    return [rows, moreButton(key, rows.length, latest.total)];
  });
  repeat(poll, POLL_MILLISECONDS, until);
  const toolbar = h(
    "header",
    { class: "toolbar wrapping" },
    h("h1", {}, "Notes"),
    searchField("Search notes", until, () => list.querySelector("a")?.focus()),
    folders,
    button("Journal", askForJournalEntry),
    button("New note", askForNote, { icon: "plus", class: "primary" }),
  );
  const both = panes([progress, list], "note", until, (name, leaving) =>
    name ? reader(name, version, leaving) : clusters(version, isAway, leaving),
  );
  return h("div", { class: "view" }, toolbar, both);
}

/**
 * Returns a row for each matching note, below any remarks on the search.
 * @param {string} query
 * @param {string} folder
 */
async function searchResults(query, folder) {
  const { reply, hits, more } = await matchingNotes(query, folder, FIRST_RESULTS);
  const remarks = [
    hits.every(({ weak }) => weak) && (hits.length ? "Nothing matches well." : "No note matches."),
    reply.unknown_words.length && `No note contains: ${reply.unknown_words.join(", ")}.`,
    ...Object.entries(reply.corrections).map(
      ([typed, correction]) => `Read “${typed}” as “${correction}”.`,
    ),
    reply.notice,
  ].filter(Boolean);
  return [remarks.length > 0 && notice("note", remarks.join(" ")), hits.map(hitRow), more];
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

/** Explains an empty list. A vault that is away or still unread has its own line above it. */
async function noNotes() {
  const { is_away, unread } = await call("vault");
  if (is_away || unread) return null;
  const choose = h("a", { class: "button", href: "#/settings?tab=notes" }, "Choose a folder");
  const advice = "Write one, or use your Obsidian vault or any folder of Markdown.";
  return blank("page", "No notes yet", advice, choose);
}

/** @param {string} folder */
function goneFolder(folder) {
  const showAll = button("Show all folders", () => setOptions({ folder: "" }));
  return blank("folder", `No notes in ${folder}`, "It may have been renamed or emptied.", showAll);
}

function askForNote() {
  const folder = route.value.options.folder || "Inbox";
  formDialog(
    "New note",
    [TEXT_FIELD, { name: "folder", label: "Folder", hint: folder }],
    (values) =>
      call("add_note", { ...values, folder: values.folder.trim() || folder }).then(openNote),
  );
}

function askForJournalEntry() {
  formDialog("Add to the journal", [TEXT_FIELD], (values) =>
    call("journal", values).then(openNote),
  );
}

/** @param {Reply<"add_note">} saved */
function openNote({ path, added, message }) {
  setOptions({ note: path, at: "", to: "" });
  const undo = async () => {
    await call("take_back_note", { path, added });
    if (route.value.options.note === path) setOptions({ note: "" });
  };
  act(Promise.resolve(), message, added ? undo : undefined);
}
