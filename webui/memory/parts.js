/** What several views show of a memory, and do with one. */

/** @import { Item, Memory, Reminder } from "../lib/operations.js" */

import { buildInTerminal, canOpenTerminal } from "../builds/actions.js";
import { redrawAfter } from "../components/changes.js";
import { button } from "../components/controls.js";
import { moreButton } from "../components/more.js";
import { matching, pick } from "../components/picker.js";
import { badge, facts } from "../components/rows.js";
import { toast, toastFailure } from "../components/toast.js";
import { reportUndoable } from "../components/undo.js";
import { projectName } from "../ideas/archive.js";
import { call } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { when } from "../lib/format.js";
import { linkTo, route } from "../lib/route.js";
import { noteAddress } from "../notes/links.js";
import { change, quoted, showFailure } from "./changes.js";

/** @type {Record<string, string>} */
export const SOURCE_NAMES = {
  "claude-code": "Claude Code",
  codex: "Codex",
  cowork: "Cowork",
  cursor: "Cursor",
  copilot: "Copilot",
  chatgpt: "ChatGPT",
  "claude-web": "claude.ai",
  mindmap: "Mind Map",
  passport: "Passport",
  chat: "Saved in a chat",
  cli: "Saved in a terminal",
};
export const ITEM_ICONS = /** @type {const} */ ({ memory: "note", note: "page", idea: "bulb" });

/** @param {string} source */
export const sourceName = (source) => SOURCE_NAMES[source] ?? source;

/**
 * Returns a memory's source, project and age as one line.
 * @param {Memory} memory
 */
export function origin({ source, project, updated }) {
  return facts(sourceName(source), project && projectName(project), when(updated));
}

/** Marks a rule or a fact that is left out of the context that starts a chat. */
export function notInjectedBadge() {
  return badge("Does not fit into the 2,000 characters that start a chat", "hot");
}

/**
 * Returns the link to a memory. Within the Memories view it keeps the filters.
 * @param {string} id
 */
export function memoryAddress(id) {
  const kept = route.value.view === "memories" ? route.value.options : {};
  return linkTo({ view: "memories", idea: null, options: { ...kept, memory: id } });
}

/**
 * Builds the link to a memory, a note or an idea.
 * @param {Pick<Item, "kind" | "key" | "name" | "title">} item
 */
export function itemLink({ kind, key, name, title }) {
  const href = {
    memory: () => memoryAddress(key),
    note: () => noteAddress(key),
    idea: () => linkTo({ idea: Number(name.slice(1)) }),
  }[kind]();
  return h("a", { href, "data-key": key }, kind === "idea" ? `${name} ${title}` : title);
}

/**
 * Builds the button that opens Claude Code on an idea or a memory, or returns null if it cannot.
 * @param {Pick<Item, "kind" | "key">} item
 */
export function resumeButton({ kind, key }, properties = {}) {
  const resume = () =>
    call("open_memory", { id: key }).then(({ message }) => toast(message), showFailure);
  const all = { icon: /** @type {const} */ ("play"), ...properties };
  if (!canOpenTerminal() || kind === "note") return null;
  if (kind !== "idea") return button("Resume", resume, all);
  // The whole name would leave the row's title little room.
  const name = "Build in a terminal";
  const look = { ...all, icon: /** @type {const} */ ("terminal"), title: name, "aria-label": name };
  return button("In a terminal", () => buildInTerminal({ uid: key }), look);
}

/**
 * Forgets a memory, and offers to bring it back. Resolves to that undo.
 * @param {string} id
 */
export function forget(id) {
  const restore = async () => (await redrawAfter(call("restore_memory", { id }))).message;
  // The message names the entries that went too.
  const report = (/** @type {{message: string}} */ { message }) => reportUndoable(message, restore);
  return redrawAfter(call("forget", { what: id }).then(report));
}

/**
 * Builds the button that marks a reminder as done.
 * @param {Pick<Reminder, "id" | "text">} reminder
 */
export function doneButton({ id, text }) {
  return button("Done", () =>
    change((caller) => call("reminders", { done: id, caller }), `Done: ${quoted(text)}`),
  );
}

/**
 * Builds the last row of a panel whose list goes on. Returns null if the list is whole.
 * @param {Parameters<typeof moreButton>} list
 */
export function moreRow(...list) {
  const more = moreButton(...list);
  return more && h("li", { class: "item more-row" }, more);
}

/**
 * Asks for a collection, existing or new, and adds items to it.
 * @param {string[]} add Items, as `edit_collection` takes them.
 */
export async function askToCollect(add) {
  const existing = (await call("collections").catch(toastFailure))?.collections;
  if (!existing) return;
  /** @param {string} name */
  const option = (name, label = name) => ({
    label,
    icon: /** @type {const} */ ("bookmark"),
    choose: () =>
      change((caller) => call("edit_collection", { name, add, caller }), `Added to ${name}`),
  });
  const options = existing.map(({ name, items }) => {
    const members = items.flatMap((item) => [item.key, item.name]);
    if (!add.every((item) => members.includes(item))) return option(name);
    const choose = () => toast(`${name} has it already.`);
    return { ...option(name), detail: "has it", choose };
  });
  pick("Add to a collection", (typed) => {
    const isNew = typed && !existing.some(({ name }) => name.toLowerCase() === typed.toLowerCase());
    const matches = matching(options, typed);
    return isNew ? [...matches, option(typed, `New collection “${typed}”`)] : matches;
  });
}
