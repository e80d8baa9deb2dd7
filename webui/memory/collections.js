/** The collections, each a launcher for what it holds, and what is proposed for them. */

/** @import { Arguments, Reply } from "../lib/api-types.js" */
/** @import { Item } from "../lib/operations.js" */

import { act, redrawAfter } from "../components/changes.js";
import { button, checkbox, iconButton } from "../components/controls.js";
import { formDialog } from "../components/form-dialog.js";
import { keepLive } from "../components/loaded.js";
import { pageView } from "../components/page.js";
import { pick } from "../components/picker.js";
import { withProgress } from "../components/progress.js";
import { facts, itemPanel, itemRow } from "../components/rows.js";
import { toast } from "../components/toast.js";
import { call, ignoreFailure } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { when } from "../lib/format.js";
import { startJob } from "../lib/jobs.js";
import { canUse } from "../models/actions.js";
import { ITEM_ICONS, itemLink, resumeButton } from "./parts.js";

/** @typedef {Reply<"collections">["collections"][number]} Collection */
/** @typedef {Reply<"proposal">["proposed"][number]} Proposed */

/** The proposed items whose tick was taken away. @type {Set<string>} */
const unticked = new Set();

/** @param {AbortSignal} until */
export function collections(until) {
  const content = keepLive(h("div", { class: "sections" }), until, async () => {
    const [{ proposed }, { collections: existing }] = await Promise.all([
      call("proposal"),
      call("collections"),
    ]);
    const names = [...new Set(proposed.map((entry) => entry.collection))];
    return [
      names.map((name) =>
        proposal(
          name,
          proposed.filter((entry) => entry.collection === name),
        ),
      ),
      existing.map(collection),
    ];
  });
  const controls = h(
    "div",
    { class: "row toolbar-end" },
    button("Auto-organize", organize, { icon: "sparkle" }),
    button("New", () => askName("New collection", "", (name) => ({ name })), {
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
function collection({ name, pinned, items }) {
  /** @param {Item} item */
  function row(item) {
    const names = [item.name];
    const remove = () =>
      act(call("edit_collection", { name, remove: names }), `Taken out of ${name}`, () =>
        call("edit_collection", { name, add: names }),
      );
    const place = item.kind === "note" ? item.key : item.workspace;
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
    act(call("edit_collection", { name, pinned: !pinned })),
  );
  pin.setAttribute("aria-pressed", String(pinned));
  const recreate = () =>
    call("edit_collection", { name, pinned, add: items.map((item) => item.name) });
  return itemPanel(
    name,
    items.map(row),
    "Empty. It can hold memories, notes and ideas.",
    iconButton("plus", `Add to ${name}`, () => askForItem(name)),
    pin,
    iconButton("pencil", `Rename ${name}`, () =>
      askName("Rename", name, (rename) => ({ name, rename })),
    ),
    iconButton("removed", `Delete ${name}`, () =>
      act(call("delete_collection", { name }), `Deleted ${name}`, recreate),
    ),
  );
}

/**
 * Shows the items proposed for a collection, each with a tick box.
 * @param {string} name
 * @param {Proposed[]} proposed
 */
function proposal(name, proposed) {
  const rows = proposed.map(({ item, why }) => {
    const key = `${name}\n${item.name}`;
    const tick = h("input", {
      type: "checkbox",
      checked: !unticked.has(key),
      "aria-label": `File ${item.title}`,
      onchange: () => unticked.delete(key) || unticked.add(key),
    });
    return itemRow({ key, icon: ITEM_ICONS[item.kind], title: itemLink(item), lines: [why] }, tick);
  });
  function accept() {
    const without = proposed
      .map(({ item }) => item.name)
      .filter((itemName) => unticked.has(`${name}\n${itemName}`));
    return act(call("proposal", { accept: [name], without }));
  }
  const panel = itemPanel(
    `Proposed for ${name}`,
    rows,
    "",
    button("Dismiss", () => act(call("proposal", { dismiss: [name] })), { class: "ghost" }),
    button("Accept", accept, { class: "primary" }),
  );
  panel?.classList.add("proposed");
  return panel;
}

/** Asks for a topic, and has collections proposed for it. */
function organize() {
  const { box, element } = checkbox("Let a model choose, in one call", false);
  const hint = "Empty for unfinished work, goals, decisions and parked ideas";
  async function propose(/** @type {{topic: string}} */ { topic }) {
    const work = withProgress("Looking…", startJob("organize", { topic, with_model: box.checked }));
    // A result of several lines lists the proposals, which the view shows anyway.
    redrawAfter(work).then((result) => result && !result.includes("\n") && toast(result));
  }
  formDialog("Auto-organize", [{ name: "topic", label: "Topic", hint }], propose, {
    action: "Propose",
    more: canUse("memory") && element,
  });
}

/** @param {string} title @param {string} value @param {(name: string) => Arguments<"edit_collection">} change */
function askName(title, value, change) {
  formDialog(title, [{ name: "name", label: "Name", value }], ({ name }) =>
    call("edit_collection", change(name)),
  );
}

/**
 * Searches memories, notes and ideas, and adds the chosen one to a collection.
 * @param {string} name
 */
function askForItem(name) {
  /** @param {keyof typeof ITEM_ICONS} kind @param {string} item @param {string} label */
  const option = (kind, item, label) => ({
    label,
    icon: ITEM_ICONS[kind],
    detail: kind,
    choose: () => act(call("edit_collection", { name, add: [item] })),
  });
  pick(
    `Add to ${name}`,
    () => [],
    "Type a few words of a memory, a note or an idea.",
    async (query) => {
      const [recalled, ideaMatches] = await Promise.all([
        call("recall", { query, browsing: true, episodes: 4, k: 4 }).catch(ignoreFailure),
        call("find", { query, limit: 4 }).catch(ignoreFailure),
      ]);
      return [
        ...(recalled?.episodes ?? []).map(({ memory, title }) => option("memory", memory, title)),
        ...(recalled?.notes ?? []).map(({ path, title }) => option("note", path, title)),
        ...(ideaMatches?.ideas ?? []).map(({ id, title }) => option("idea", `#${id}`, title)),
      ];
    },
  );
}
