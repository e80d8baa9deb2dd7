/** The collections, each a launcher for what it holds, and what is proposed for them. */

/** @import { Arguments, Reply } from "../lib/api-types.js" */
/** @import { Item } from "../lib/operations.js" */

import { redrawAfter } from "../components/changes.js";
import { blank, button, checkbox, iconButton } from "../components/controls.js";
import { formDialog } from "../components/form-dialog.js";
import { keepLive } from "../components/loaded.js";
import { shownCount } from "../components/more.js";
import { pageView } from "../components/page.js";
import { pick } from "../components/picker.js";
import { withProgress } from "../components/progress.js";
import { facts, itemPanel, itemRow } from "../components/rows.js";
import { toast } from "../components/toast.js";
import { asApiError, call } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, when } from "../lib/format.js";
import { startJob } from "../lib/jobs.js";
import { alsoUnsavedIf } from "../lib/unsaved.js";
import { canUse } from "../models/actions.js";
import { change, quoted, save } from "./changes.js";
import { ITEM_ICONS, itemLink, moreRow, resumeButton } from "./parts.js";

/** @typedef {Reply<"collections">["collections"][number]} Collection */
/** @typedef {Reply<"proposal">["proposed"][number]} Proposed */

const FIRST_ITEMS = 20;

/** The proposed items whose tick was taken away. @type {Set<string>} */
const unticked = new Set();
/** The topic of an attempt that failed or was cancelled, so that it need not be typed again. */
let unfinishedTopic = "";
alsoUnsavedIf(() => unfinishedTopic);

/** @param {AbortSignal} until */
export function collections(until) {
  const content = keepLive(h("div", { class: "sections" }), until, async () => {
    const [{ proposed, max_per_collection: limit }, { collections: existing }] = await Promise.all([
      call("proposal"),
      call("collections"),
    ]);
    const names = [...new Set(proposed.map((entry) => entry.collection))];
    return [
      names.map((name) =>
        proposal(
          name,
          proposed.filter((entry) => entry.collection === name),
          limit,
        ),
      ),
      existing.map(collection),
      !names.length &&
        !existing.length &&
        blank("bookmark", "No collections", "Start one with New."),
    ];
  });
  const controls = h(
    "div",
    { class: "row toolbar-end" },
    button("Auto-organize", organize, { icon: "sparkle" }),
    button("New", askForNew, {
      icon: "plus",
      class: "primary",
    }),
  );
  return pageView("Collections", controls, content);
}

/**
 * Shows a collection with its items and controls.
 * @param {Collection} collection
 */
function collection({ id, name, pinned, items }) {
  /** @param {Item} item */
  function row(item) {
    const place = item.kind === "note" ? item.key : item.workspace;
    const remove = () =>
      edit(name, { remove: [item.key] }, `Took ${quoted(item.title)} out of ${name}`);
    return itemRow(
      {
        key: `${name} ${item.key}`,
        icon: ITEM_ICONS[item.kind],
        title: itemLink(item),
        lines: [item.left_off, facts(place, when(item.updated))],
      },
      !item.is_closed && resumeButton(item),
      iconButton("close", `Take it out of ${name}`, remove),
    );
  }
  const pin = iconButton("pin", `Keep ${name} from fading`, () =>
    edit(
      name,
      { pinned: !pinned },
      `The memories in ${name} ${pinned ? "can" : "never"} turn cold`,
    ),
  );
  pin.setAttribute("aria-pressed", String(pinned));
  const key = `collection ${id}`;
  const shown = items.slice(0, shownCount(key, FIRST_ITEMS));
  return itemPanel(
    name,
    [...shown.map(row), moreRow(key, shown.length, items.length)],
    "Empty. It can hold memories, notes and ideas.",
    iconButton("plus", `Add to ${name}`, () => askForItem(name, items)),
    pin,
    iconButton("pencil", `Rename ${name}`, () => askToRename(name)),
    iconButton("removed", `Delete ${name}`, () =>
      change((caller) => call("delete_collection", { name, caller }), `Deleted ${name}`),
    ),
  );
}

/**
 * Changes a collection, unless it has been deleted or renamed meanwhile.
 * @param {string} name
 * @param {Pick<Arguments<"edit_collection">, "add" | "remove" | "pinned">} fields
 * @param {string} done
 */
function edit(name, fields, done) {
  return change(
    (caller) => call("edit_collection", { name, ...fields, exists: true, caller }),
    done,
  );
}

/**
 * Shows the items proposed for a collection, each with a tick box.
 * @param {string} name
 * @param {Proposed[]} proposed
 * @param {number} limit A proposal has no more items than this.
 */
function proposal(name, proposed, limit) {
  const keyOf = (/** @type {Item} */ item) => `${name}\n${item.key}`;
  const rows = proposed.map(({ item, why }) => {
    const key = keyOf(item);
    const tick = h("input", {
      type: "checkbox",
      checked: !unticked.has(key),
      "aria-label": `File ${item.title}`,
      onchange: () => unticked.delete(key) || unticked.add(key),
    });
    return itemRow({ key, icon: ITEM_ICONS[item.kind], title: itemLink(item), lines: [why] }, tick);
  });
  if (proposed.length >= limit) {
    const advice = `These are the first ${limit}. Accept them, and auto-organize again for more.`;
    rows.push(h("li", { class: "item muted" }, advice));
  }
  function accept() {
    const only = proposed
      .filter(({ item }) => !unticked.has(keyOf(item)))
      .map(({ item }) => item.key);
    if (!only.length) return toast("Tick what you want to add, or dismiss the proposal.");
    return change(
      (caller) => call("proposal", { accept: [name], only, caller }),
      `Added ${count(only.length, "item")} to ${name}`,
    );
  }
  const dismiss = () =>
    change(
      (caller) => call("proposal", { dismiss: [name], caller }),
      `Dismissed the proposal for ${name}`,
    );
  const panel = itemPanel(
    `Proposed for ${name}`,
    rows,
    "",
    button("Dismiss", dismiss, { class: "ghost", "data-key": `dismiss ${name}` }),
    button("Accept", accept, { class: "primary", "data-key": `accept ${name}` }),
  );
  panel?.classList.add("proposed");
  return panel;
}

/** Asks for a topic, and has collections proposed for it. */
function organize() {
  const { box, element } = checkbox("Let a model choose, in one call", false);
  const hint = "Empty for unfinished work, goals, decisions and parked ideas";
  async function propose(/** @type {{topic: string}} */ { topic }) {
    const started = await startJob("organize", { topic, with_model: box.checked });
    // The form closes now, since it would cover the progress and its Cancel button.
    unfinishedTopic = topic;
    redrawAfter(withProgress("Looking…", started)).then((result) => {
      if (!result) return;
      unfinishedTopic = "";
      // A result of several lines lists the proposals, which the view shows anyway.
      toast(result.includes("\n") ? "Nothing is added until you accept a proposal." : result);
    });
  }
  const field = /** @type {const} */ ({
    name: "topic",
    label: "Topic",
    hint,
    value: unfinishedTopic,
  });
  formDialog("Auto-organize", [field], propose, {
    action: "Propose",
    more: canUse("memory") && element,
  });
}

function askForNew() {
  formDialog("New collection", [{ name: "name", label: "Name" }], ({ name }) =>
    save(
      (caller) => call("edit_collection", { name, exists: false, caller }),
      `Added the collection ${name}`,
    ),
  );
}

/** @param {string} name */
function askToRename(name) {
  formDialog(
    "Rename",
    [{ name: "rename", label: "Name", value: name }],
    ({ rename }) =>
      save(
        (caller) => call("edit_collection", { name, rename, caller }),
        `Renamed ${name} to ${rename}`,
      ),
    { subject: { key: name, name } },
  );
}

/**
 * Searches memories, notes and ideas, and adds the chosen one to a collection.
 * @param {string} name
 * @param {Item[]} members
 */
function askForItem(name, members) {
  /** @param {Item} item */
  function option({ kind, key, name: shortName, title }) {
    const isMember = members.some((member) => member.key === key);
    return {
      label: title,
      icon: ITEM_ICONS[kind],
      detail: facts(isMember && "added", kind === "idea" ? `idea ${shortName}` : kind),
      choose: () =>
        isMember
          ? toast(`${name} has it already.`)
          : edit(name, { add: [key] }, `Added ${quoted(title)} to ${name}`),
    };
  }
  pick(
    `Add to ${name}`,
    () => [],
    "Type a few words of a memory, a note or an idea.",
    async (query, say) => {
      const found = await call("find_items", { query }).catch(asApiError);
      if (found instanceof Error) {
        say(found.message);
        return [];
      }
      const { items, left_out: leftOut } = found;
      if (!items.length) say("Nothing matches. Try other words.");
      if (leftOut) say(`Type more to reach the other ${count(leftOut, "title")} with these words.`);
      return items.map(option);
    },
  );
}
