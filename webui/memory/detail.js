/** One memory: its summary, where it came from, when it fades, and its conversation. */

/** @import { Memory, Turn } from "../lib/operations.js" */

import { act } from "../components/changes.js";
import { button, iconButton, notice, time } from "../components/controls.js";
import { formDialog } from "../components/form-dialog.js";
import { keepLive } from "../components/loaded.js";
import { withProgress } from "../components/progress.js";
import { badge } from "../components/rows.js";
import { toastFailure } from "../components/toast.js";
import { call } from "../lib/api.js";
import { h, withCode } from "../lib/dom.js";
import { count, dayOf } from "../lib/format.js";
import { startJob } from "../lib/jobs.js";
import { linkTo, setOptions } from "../lib/route.js";
import { canUse } from "../models/actions.js";
import { askToCollect, forget, memoryAddress, origin, resumeButton } from "./parts.js";

/** @param {string} id @param {AbortSignal} until */
export function memoryDetail(id, until) {
  const about = keepLive(h("div", { class: "sections" }), until, async () => {
    const { memory, linked, collections, cold_from, stale } = await call("show_memory", { id });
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
  return h("div", { class: "page" }, about, conversation(id));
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
  const actions = memory.forgotten
    ? [button("Restore", () => act(call("restore_memory", { id })), { icon: "undo" })]
    : [
        iconButton("pencil", "Edit", () => edit(memory)),
        memory.kind === "chat" &&
          canUse("memory") &&
          iconButton("sparkle", "Have a model sum it up", () =>
            act(withProgress("Summing up…", startJob("summarize", { id }))),
          ),
        iconButton("star", promoted ? "Take the promotion back" : "Promote", () =>
          act(call("edit_memory", { id, promoted: !promoted })),
        ),
        iconButton("bookmark", "Add to a collection", () => askToCollect([id])),
        button("Forget", () => forget(memory), { class: "danger" }),
        resumeButton({ kind: "memory", key: id }, { class: "primary" }),
      ];
  const back = iconButton("back", "Close the memory", () => setOptions({ memory: "" }));
  return h("div", { class: "row" }, back, h("span", { class: "gap" }), actions);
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
  function save(values) {
    const typed = {
      ...values,
      next_steps: values.next_steps.split("\n"),
      key_points: values.key_points.split("\n"),
    };
    const { title, summary, key_points, next_steps } = latest;
    return call("edit_memory", { id, ...typed, base: { title, summary, key_points, next_steps } });
  }
  formDialog("Edit the memory", fields, save, { editing: { key: id, load } });
}

/** @param {Memory} memory */
function formValues({ title, summary, key_points, next_steps }) {
  return { title, summary, key_points: key_points.join("\n"), next_steps: next_steps.join("\n") };
}

/**
 * Shows a memory's conversation. It is fetched in parts, since one may have megabytes.
 * @param {string} id
 */
function conversation(id) {
  const turns = h("ol", { class: "turns" });
  const element = h("section", { hidden: true }, h("h2", {}, "Conversation"), turns);
  /** @param {number} from_turn */
  async function load(from_turn) {
    const part = await call("show_memory", { id, from_turn }).catch(
      from_turn ? toastFailure : () => null,
    );
    if (!part?.turns.length) return;
    element.hidden = false;
    element.querySelector("button")?.remove();
    turns.append(...part.turns.map(turn));
    const { next_turn: next, turn_count: all } = part;
    if (next) element.append(button(`${count(all - next, "more turn")}`, () => load(next)));
  }
  load(0);
  return element;
}

/** @param {Turn} turn */
function turn({ role, at, text }) {
  // Splitting at the fences leaves the code blocks at the odd indexes.
  const parts = text.split(/^```.*\n?/m);
  return h(
    "li",
    { class: role },
    h("p", { class: "muted" }, role === "user" ? "You" : "Assistant", at && " · ", at && time(at)),
    parts.map((part, index) =>
      index % 2
        ? h("pre", { tabindex: 0 }, part)
        : part.trim() && h("p", { class: "lines", dir: "auto" }, withCode(part.trim())),
    ),
  );
}
