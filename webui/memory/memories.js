/** Past chats and saved contexts: by tier or as a tree, and one of them in full. */

/** @import { Memory } from "../lib/operations.js" */

import { blank, button, removableChip } from "../components/controls.js";
import { openDialog } from "../components/dialog.js";
import { keepLive } from "../components/loaded.js";
import { listRow, panes } from "../components/panes.js";
import { facts, itemPanel } from "../components/rows.js";
import { searchField } from "../components/search-field.js";
import { currentTab, tabs } from "../components/tabs.js";
import { projectName } from "../ideas/archive.js";
import { call } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { linkTo, route, setOptions } from "../lib/route.js";
import { memoryDetail, tierBadge } from "./detail.js";
import { memoryAddress, origin, sourceName } from "./parts.js";
import { importRow, memorySwitchRow } from "./settings.js";

const TIERS = /** @type {const} */ (["all", "hot", "warm", "cold", "forgotten"]);
const PAGE_SIZE = 100;
// Stands in the URL in place of an id, so that a narrow window, with its one pane, shows the tree.
const TREE = "tree";
// Stands in the URL for memories without a project, since an empty option is dropped.
const NO_PROJECT = "-";

/** @param {AbortSignal} until */
export function memories(until) {
  const list = keepLive(h("div", { class: "results" }), until, rows);
  const toolbar = h(
    "header",
    { class: "toolbar wrapping" },
    h("h1", {}, "Memories"),
    searchField("Search memories", until, () => list.querySelector("a")?.focus()),
    button("By source", () => setOptions({ memory: TREE }), { icon: "folder" }),
    button("Import", openImport, { icon: "download" }),
  );
  const both = panes([tabs("Tiers", TIERS, until, "tier"), list], "memory", until, (id, leaving) =>
    id && id !== TREE
      ? memoryDetail(id, leaving)
      : keepLive(h("div", { class: "page" }), leaving, tree),
  );
  return h("div", { class: "view" }, toolbar, both);
}

async function rows() {
  const { q = "", source, folder, shown } = route.value.options;
  const tier = currentTab(TIERS, "tier");
  const limit = Number(shown) || PAGE_SIZE;
  const project = folder === NO_PROJECT ? "" : folder;
  const filters = { query: q, tier: tier === "all" ? null : tier, source, project, limit };
  const { memories: listed, counts } = await call("list_memories", filters);
  if (!Object.values(counts).some(Boolean)) {
    const advice = "Take in the chats that this machine has, and keep each new one as it ends.";
    return [blank("note", "Nothing is remembered yet", advice, button("Import", openImport))];
  }
  const place =
    source && [sourceName(source), folder && projectLabel(project)].filter(Boolean).join(" › ");
  const more = () => setOptions({ shown: `${limit + PAGE_SIZE}` }, { replace: true });
  return [
    place &&
      removableChip("folder", place, `Show more than ${place}`, () =>
        setOptions({ source: "", folder: "" }),
      ),
    listed.length
      ? listed.map(row)
      : blank("search", "None here", "Try another tier, or other words."),
    listed.length === limit && button("Show more", more, { class: "ghost" }),
  ];
}

/** @param {Memory} memory */
function row(memory) {
  const { id, title, summary, gist, tier } = memory;
  const isOpen = id === route.value.options.memory;
  return listRow(
    { href: memoryAddress(id), key: id, title, isOpen },
    tier !== "cold" && h("p", { class: "snippet short", dir: "auto" }, gist || summary),
    h("p", { class: "muted" }, tierBadge(memory), ` ${facts(origin(memory), memory.branch)}`),
  );
}

/** Shows how many memories each source has, by project. */
async function tree() {
  const { branches } = await call("memory_tree");
  const largest = Math.max(...branches.map((branch) => branch.memories));
  return [...new Set(branches.map(({ source }) => source))].map((source) => {
    const own = branches.filter((branch) => branch.source === source);
    const total = own.reduce((sum, branch) => sum + branch.memories, 0);
    const projectRows = own.map(({ project, memories: size }) =>
      h(
        "li",
        { class: "item twig" },
        h(
          "a",
          {
            class: "clipped",
            href: linkTo({ options: { source, folder: project ?? NO_PROJECT } }),
            title: project,
          },
          projectLabel(project),
        ),
        h("meter", { value: size / largest, "aria-hidden": true }),
        h("span", { class: "number" }, number(size)),
      ),
    );
    const all = h("a", { href: linkTo({ options: { source } }) }, `All ${number(total)}`);
    return itemPanel(sourceName(source), projectRows, "", all);
  });
}

/** @param {string | null} project */
function projectLabel(project) {
  return project ? projectName(project) : "No project";
}

function openImport() {
  const closed = new AbortController();
  const rows = [importRow(closed.signal), memorySwitchRow(closed.signal)];
  openDialog("Import", "", ...rows).addEventListener("close", () => closed.abort());
}
