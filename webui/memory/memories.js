/** Past chats and saved contexts: by tier or as a tree, and one of them in full. */

/** @import { Memory, MemoryMatch } from "../lib/operations.js" */

import { blank, button, iconButton, notice, removableChip } from "../components/controls.js";
import { openDialog } from "../components/dialog.js";
import { keepLive } from "../components/loaded.js";
import { moreButton, shownCount } from "../components/more.js";
import { listRow, panes } from "../components/panes.js";
import { facts, itemPanel } from "../components/rows.js";
import { searchField } from "../components/search-field.js";
import { currentTab, tabs } from "../components/tabs.js";
import { projectName } from "../ideas/archive.js";
import { call } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { linkTo, route, setOptions } from "../lib/route.js";
import { Signal } from "../lib/signal.js";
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
  const found = new Signal(/** @type {Record<string, MemoryMatch>} */ ({}));
  const list = keepLive(h("div", { class: "results" }), until, () => rows(found));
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
      ? memoryDetail(id, found, leaving)
      : keepLive(h("div", { class: "page" }), leaving, tree),
  );
  return h("div", { class: "view" }, toolbar, both);
}

/** @param {Signal<Record<string, MemoryMatch>>} found Is given the matches of the listed. */
async function rows(found) {
  const { q = "", source, folder, theme, ids } = route.value.options;
  const tier = currentTab(TIERS, "tier");
  const project = folder === NO_PROJECT ? "" : folder;
  const filters = {
    query: q,
    tier: tier === "all" ? null : tier,
    source,
    project,
    ids: ids?.split(","),
  };
  const key = `memories ${JSON.stringify(filters)}`;
  const limit = shownCount(key, PAGE_SIZE);
  const reply = await call("list_memories", { ...filters, limit, browsing: true });
  const { memories: listed, total, matches, weak, corrections, counts } = reply;
  found.set(matches);
  if (!Object.values(counts).some(Boolean)) {
    const advice = "Take in the chats that this machine has, and keep each new one as it ends.";
    return [blank("note", "Nothing is remembered yet", advice, button("Import", openImport))];
  }
  const place =
    source && [sourceName(source), folder && projectLabel(project)].filter(Boolean).join(" › ");
  const remarks = Object.entries(corrections).map(
    ([typed, word]) => `Read “${typed}” as “${word}”.`,
  );
  if (weak) remarks.push("Nothing matches well. These are the nearest.");
  return [
    place &&
      removableChip("folder", place, `Show more than ${place}`, () =>
        setOptions({ source: "", folder: "" }),
      ),
    ids &&
      removableChip("groups", theme || "Theme", "Show more than this theme", () =>
        setOptions({ theme: "", ids: "" }),
      ),
    total > 0 && remarks.length > 0 && notice("note", remarks.join(" ")),
    total ? listed.map((memory) => row(memory, matches[memory.id])) : nothingHere(q, tier),
    moreButton(key, listed.length, total),
  ];
}

/** @param {string} query @param {string} tier */
function nothingHere(query, tier) {
  if (!query.trim()) return blank("search", "None here", "Try another tier.");
  const elsewhere = tier === "all" ? "Forgotten" : "another tier";
  return blank("search", "Nothing matches", `Try other words, or ${elsewhere}.`);
}

/** @param {Memory} memory @param {MemoryMatch} [match] */
function row(memory, match) {
  const { id, title, summary, gist, tier } = memory;
  const isOpen = id === route.value.options.memory;
  const passage = match?.passage.parts.map((part, at) => (at % 2 ? h("mark", {}, part) : part));
  const about = facts(match?.weak && "weak match", origin(memory), memory.branch);
  return listRow(
    { href: memoryAddress(id), key: id, title, isOpen },
    passage && h("p", { class: "snippet passage", dir: "auto" }, passage),
    !passage && tier !== "cold" && h("p", { class: "snippet short", dir: "auto" }, gist || summary),
    h("p", { class: "muted" }, tierBadge(memory), ` ${about}`),
  );
}

/** Shows how many memories each source has, by project. */
async function tree() {
  const { branches } = await call("memory_tree");
  const largest = Math.max(...branches.map((branch) => branch.memories));
  const panels = [...new Set(branches.map(({ source }) => source))].map((source) => {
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
  // In a narrow window, this pane covers the list.
  const back = iconButton("back", "Back to the list", () => setOptions({ memory: "" }));
  return [route.value.options.memory === TREE && h("div", { class: "row" }, back), panels];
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
