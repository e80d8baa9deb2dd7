/** One memory: its summary, where it came from, when it fades, and its conversation. */

/** @import { Memory, MemoryMatch } from "../lib/operations.js" */

import { act, redrawAfter } from "../components/changes.js";
import { blank, button, iconButton, notice } from "../components/controls.js";
import { formDialog } from "../components/form-dialog.js";
import { keepLive } from "../components/loaded.js";
import { withProgress } from "../components/progress.js";
import { badge } from "../components/rows.js";
import { asApiError, call } from "../lib/api.js";
import { h, withCode } from "../lib/dom.js";
import { count, dayOf } from "../lib/format.js";
import { startJob } from "../lib/jobs.js";
import { linkTo, setOptions } from "../lib/route.js";
import { Signal, watch } from "../lib/signal.js";
import { canUse } from "../models/actions.js";
import { announce, change, newCaller, quoted, save, showFailure, withoutId } from "./changes.js";
import { conversation } from "./conversation.js";
import { askToCollect, forget, memoryAddress, origin, resumeButton } from "./parts.js";
import { anchorsOf, showPassage, unmarkPassage } from "./passage.js";

/**
 * @param {string} id
 * @param {Signal<Record<string, MemoryMatch>>} matches Those of the search beside it.
 * @param {AbortSignal} until
 */
export function memoryDetail(id, matches, until) {
  const turnCount = new Signal(0);
  const isDrawn = new Signal(false);
  const about = keepLive(h("div", { class: "sections" }), until, async () => {
    const details = await call("show_memory", { id }).catch(asApiError);
    if (details instanceof Error) {
      const reason = asApiError(withoutId(details)).message;
      return [
        h("div", { class: "row" }, closeButton()),
        blank("warning", "This cannot be shown", reason),
      ];
    }
    const { memory, linked, collections, cold_from, stale, turn_count } = details;
    turnCount.set(turn_count);
    requestAnimationFrame(() => isDrawn.set(true));
    const properties = {
      From: origin(memory),
      Folder: memory.workspace,
      Branch: memory.branch,
      "Pull request": memory.pull_request && outsideLink(memory.pull_request),
      Fades: decayText(memory, cold_from),
      Resumed: memory.uses > 0 && count(memory.uses, "time"),
      "Kept in": collections.join(", "),
      Tags: memory.tags.map((tag) => `#${tag}`).join(" "),
    };
    const links = linked.map((other) => h("a", { href: memoryAddress(other.id) }, other.title));
    return [
      controls(memory),
      stale && notice("note", stale),
      h(
        "article",
        { class: "prose" },
        h("h2", { dir: "auto" }, memory.title),
        h(
          "p",
          { class: "row" },
          tierBadge(memory),
          memory.promoted && badge("promoted"),
          memory.redacted && badge("secrets masked"),
          memory.written_by === "model" && badge("summed up by a model"),
          memory.kind === "chat" && memory.edited.length > 0 && badge("edited by you"),
        ),
        h(
          "dl",
          { class: "properties-list" },
          Object.entries(properties).flatMap(([name, value]) =>
            value ? [h("dt", {}, name), h("dd", {}, value)] : [],
          ),
        ),
        list("Next steps", memory.next_steps),
        h("h3", {}, "Summary"),
        h("p", { class: "lines", dir: "auto" }, withCode(memory.summary)),
        list("Key points", memory.key_points),
        list("Commits", memory.commits),
        list(
          "Files edited",
          memory.files.map((file) => h("a", { href: searchAddress(file) }, file)),
        ),
        list("Linked", links),
      ),
    ];
  });
  const turns = conversation(id, turnCount, until);
  const page = h("div", { class: "page" }, about, turns.element);
  let wanted = "";
  async function goToPassage() {
    const match = matches.value[id];
    const anchors = match && isDrawn.value ? anchorsOf(match.passage) : [];
    const key = anchors.join();
    if (key === wanted) return;
    wanted = key;
    unmarkPassage();
    for (const anchor of anchors) {
      if (showPassage(page, anchor)) return;
      await turns.loadUpTo(anchor);
      if (key !== wanted || showPassage(page, anchor)) return;
    }
  }
  watch([matches, isDrawn], goToPassage, until);
  return page;
}

/**
 * Links an address only if it is HTTPS, since a transcript could hold anything.
 * @param {string} address
 */
function outsideLink(address) {
  const link = { href: address, target: "_blank", rel: "noreferrer" };
  return address.startsWith("https://") ? h("a", link, address) : address;
}

/**
 * Returns the link to a search of the memories, such as for the chats that edited a file.
 * @param {string} q
 */
function searchAddress(q) {
  return linkTo({ view: "memories", options: { q } });
}

/** @param {Memory} memory */
export function tierBadge({ tier, forgotten }) {
  return forgotten ? badge("forgotten") : badge(tier, tier);
}

/**
 * Says when a memory turns cold, or why it never does.
 * @param {Memory} memory
 * @param {string | null} coldFrom
 */
function decayText({ forgotten, tier }, coldFrom) {
  if (forgotten) return "";
  if (!coldFrom) return "Never, while a pinned collection holds it";
  return `${tier === "cold" ? "Cold since" : "Turns cold on"} ${dayOf(new Date(coldFrom))}`;
}

/** @param {string} title @param {(string | HTMLElement)[]} items */
function list(title, items) {
  const rows = items.map((item) =>
    h("li", { dir: "auto" }, typeof item === "string" ? withCode(item) : item),
  );
  return rows.length ? [h("h3", {}, title), h("ul", {}, rows)] : [];
}

/** @param {Memory} memory */
function controls(memory) {
  const { id, promoted } = memory;
  const name = quoted(memory.title);
  const restore = () =>
    act(
      call("restore_memory", { id }),
      ({ message }) => message,
      () => call("forget", { what: id }),
    );
  const promote = () =>
    change(
      (caller) => call("edit_memory", { id, promoted: !promoted, caller }),
      promoted ? `${name} is no longer promoted` : `Promoted ${name}. It cools half as fast.`,
    );
  async function summarize() {
    const caller = newCaller();
    const work = withProgress("Summing up…", startJob("summarize", { id, caller }));
    if (await redrawAfter(work)) announce(`A model has summed up ${name}`, caller);
  }
  const actions = memory.forgotten
    ? [button("Restore", restore, { icon: "undo" })]
    : [
        iconButton("pencil", "Edit", () => edit(memory)),
        memory.kind === "chat" &&
          canUse("memory") &&
          iconButton("sparkle", "Have a model sum it up", summarize),
        iconButton("star", promoted ? "Take the promotion back" : "Promote", promote),
        iconButton("bookmark", "Add to a collection", () => askToCollect([id])),
        button("Forget", () => forget(id).catch(showFailure), { class: "danger" }),
        resumeButton({ kind: "memory", key: id }, { class: "primary" }),
      ];
  return h("div", { class: "row" }, closeButton(), h("span", { class: "gap" }), actions);
}

function closeButton() {
  return iconButton("back", "Close the memory", () => setOptions({ memory: "" }));
}

/** @param {Memory} memory */
function edit(memory) {
  const { id } = memory;
  const { title, summary, key_points, next_steps } = formValues(memory);
  const fields = /** @type {const} */ ([
    { name: "title", label: "Title", value: title },
    { name: "summary", label: "Summary", value: summary, rows: 6 },
    { name: "next_steps", label: "Next steps, one a line", value: next_steps, rows: 3 },
    { name: "key_points", label: "Key points, one a line", value: key_points, rows: 4 },
  ]);
  let latest = memory;
  const load = async () => {
    latest = (await call("show_memory", { id })).memory;
    return formValues(latest);
  };
  /** @param {ReturnType<typeof formValues>} values */
  function send(values) {
    const typed = {
      ...values,
      next_steps: values.next_steps.split("\n"),
      key_points: values.key_points.split("\n"),
    };
    const { title, summary, key_points, next_steps } = latest;
    const base = { title, summary, key_points, next_steps };
    return save(
      (caller) => call("edit_memory", { id, ...typed, base, caller }),
      `Saved ${quoted(values.title)}`,
    );
  }
  formDialog("Edit the memory", fields, send, {
    editing: { key: id, load },
    subject: { key: id, name: title },
  });
}

/** @param {Memory} memory */
function formValues({ title, summary, key_points, next_steps }) {
  return { title, summary, key_points: key_points.join("\n"), next_steps: next_steps.join("\n") };
}
