/** The Settings view. Each feature supplies its own rows. */

/** @import { SettingValue } from "../lib/operations.js" */

import { blank, button } from "../components/controls.js";
import { pageView, Row, section } from "../components/page.js";
import { mountByOption } from "../components/panes.js";
import { currentTab, tabs } from "../components/tabs.js";
import { sourceLanes } from "../council/settings.js";
import { asApiError, call } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { importRow, memorySwitchRow } from "../memory/settings.js";
import { purposeRow, runnersRow, watcherRow } from "../models/settings.js";
import { mirrorRow, vaultRow } from "../notes/settings.js";
import { publicationRow } from "../publishing/settings.js";
import { embeddingRow } from "../recall/settings.js";
import { devicesRow, hubRow } from "../sync/settings.js";
import { doctorRow, exportRow, startAtLoginRow, statusRow } from "./app-rows.js";
import { connectionRows } from "./connection-rows.js";
import { settingRow } from "./setting-row.js";

/**
 * A tab for each group of settings. Each shows all that it is given, so none can go missing.
 * @type {Record<string, (entries: SettingValue[], until: AbortSignal, reload: () => unknown) => HTMLElement[]>}
 */
const TABS = {
  general: (entries, until) => [
    section("Connections", connectionRows({ offersDisconnect: true })),
    section("General", entries.map(settingRow), startAtLoginRow()),
    section("Your archive", statusRow(until), exportRow(), doctorRow()),
  ],
  models(entries, until) {
    // A purpose has two settings, such as `triage_runner` and `triage_model`, which share a row.
    const pairs = entries.flatMap((runner) =>
      entries
        .filter(({ key }) => key !== runner.key && key === runner.key.replace(/_runner$/, "_model"))
        .map((model) => ({ runner, model })),
    );
    const paired = new Set(pairs.flatMap(({ runner, model }) => [runner.key, model.key]));
    const rest = entries.filter(({ key }) => !paired.has(key) && key !== "watch");
    return [
      section(
        "Who does what",
        pairs.map(({ runner, model }) => purposeRow(runner, model)),
        runnersRow(),
      ),
      section("Background work", watcherRow(until)),
      section("Limits and programs", rest.map(settingRow)),
    ];
  },
  builds(entries) {
    const night = entries.filter(({ key }) => key.startsWith("night_"));
    const projects = new Row("Projects");
    projects.show(
      "Each has its own install and check, and is chosen for the night shift by itself.",
      h("a", { class: "button", href: "#/builds?tab=set-up" }, "Set up projects"),
    );
    return [
      section("Builds", entries.filter((entry) => !night.includes(entry)).map(settingRow)),
      section("At night", night.map(settingRow), projects.element),
    ];
  },
  search: (entries, until, reload) => [
    section("Search", embeddingRow(until, reload), entries.map(settingRow)),
  ],
  sync: (entries, until) => [
    section("This machine", hubRow(until)),
    section(
      "As a hub",
      entries.filter(({ key }) => key !== "sync_url").map(settingRow),
      devicesRow(until),
    ),
  ],
  notes: (entries, until) => [
    section("Vault", vaultRow(until), mirrorRow(until)),
    section(
      "How it behaves",
      entries.filter(({ key }) => !["vault", "mirror"].includes(key)).map(settingRow),
    ),
  ],
  memory: (entries, until) => [
    section("Memory", memorySwitchRow(until), importRow(until)),
    section("How it behaves", entries.filter(({ key }) => key !== "memory").map(settingRow)),
  ],
  loop: (entries) => [
    section("What ideas, memory and plans tell each other", entries.map(settingRow)),
  ],
  council: (entries, until) => [sourceLanes(until), section("Services", entries.map(settingRow))],
  sharing: (entries, until) => [section("Publish", publicationRow(until), entries.map(settingRow))],
  advanced: (entries) => [section("Advanced", entries.map(settingRow))],
};

/** @param {AbortSignal} until */
export function settings(until) {
  const names = Object.keys(TABS);
  const content = mountByOption(h("div"), "tab", until, (_, leaving) =>
    tab(currentTab(names), leaving),
  );
  return pageView("Settings", tabs("Groups of settings", names, until), content);
}

/**
 * Loads the settings, and shows those of one group.
 * @param {string} name
 * @param {AbortSignal} until
 */
function tab(name, until) {
  const content = h("div", { class: "sections" }, h("p", { class: "blank loading" }, "Loading…"));
  async function load() {
    try {
      const entries = (await call("config")).settings.filter(({ group }) => group === name);
      if (!until.aborted) fill(content, TABS[name](entries, until, load));
    } catch (error) {
      const { message } = asApiError(error);
      fill(
        content,
        blank("warning", "The settings cannot be loaded", message, button("Try again", load)),
      );
    }
  }
  load();
  return content;
}
