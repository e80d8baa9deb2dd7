/** The Settings view. Each feature supplies its own rows. */

/** @import { SettingValue } from "../lib/operations.js" */

import { blank, button } from "../components/controls.js";
import { pageView, Row, section } from "../components/page.js";
import { mountByOption } from "../components/panes.js";
import { currentTab, tabs } from "../components/tabs.js";
import { sourceLanes } from "../council/settings.js";
import { asApiError } from "../lib/api.js";
import { fill, h, redraw } from "../lib/dom.js";
import { coalesced, repeat } from "../lib/tasks.js";
import { importRow, memorySwitchRow } from "../memory/settings.js";
import { purposeRow, runnersRow, watcherRow } from "../models/settings.js";
import { mirrorRow, vaultRow } from "../notes/settings.js";
import { publicationRow } from "../publishing/settings.js";
import { embeddingRow } from "../recall/settings.js";
import { devicesRow, hubRow } from "../sync/settings.js";
import { doctorRow, exportRow, startAtLoginRow, statusRow } from "./app-rows.js";
import { connectionRows } from "./connection-rows.js";
import { settingRow } from "./setting-row.js";
import { loadValues, values } from "./values.js";

// Commands and other windows change settings too.
const POLL_MILLISECONDS = 2000;

/** @param {SettingValue[]} entries @param {AbortSignal} until */
const rows = (entries, until) => entries.map((entry) => settingRow(entry, until));

/**
 * A tab for each group of settings. Each shows all that it is given, so none can go missing.
 * @type {Record<string, (entries: SettingValue[], until: AbortSignal) => HTMLElement[]>}
 */
const TABS = {
  general: (entries, until) => [
    section("Connections", connectionRows({ offersDisconnect: true }, until)),
    section("General", rows(entries, until), startAtLoginRow(until)),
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
        pairs.map(({ runner, model }) => purposeRow(runner, model, until)),
        runnersRow(until),
      ),
      section("Background work", watcherRow(until)),
      section("Limits and programs", rows(rest, until)),
    ];
  },
  builds(entries, until) {
    const night = entries.filter(({ key }) => key.startsWith("night_"));
    const projects = new Row("Projects");
    projects.show(
      "Each has its own install and check, and is chosen for the night shift by itself.",
      h("a", { class: "button", href: "#/builds?tab=set-up" }, "Set up projects"),
    );
    return [
      section(
        "Builds",
        rows(
          entries.filter((entry) => !night.includes(entry)),
          until,
        ),
      ),
      section("At night", rows(night, until), projects.element),
    ];
  },
  search: (entries, until) => [section("Search", embeddingRow(until), rows(entries, until))],
  sync: (entries, until) => [
    section("This machine", hubRow(until)),
    section(
      "As a hub",
      rows(
        entries.filter(({ key }) => key !== "sync_url"),
        until,
      ),
      devicesRow(until),
    ),
  ],
  notes: (entries, until) => [
    section("Vault", vaultRow(until), mirrorRow(until)),
    section(
      "How it behaves",
      rows(
        entries.filter(({ key }) => !["vault", "mirror"].includes(key)),
        until,
      ),
    ),
  ],
  memory: (entries, until) => [
    section("Memory", memorySwitchRow(until), importRow(until)),
    section(
      "How it behaves",
      rows(
        entries.filter(({ key }) => key !== "memory"),
        until,
      ),
    ),
  ],
  loop: (entries, until) => [
    section("What ideas, memory and plans tell each other", rows(entries, until)),
  ],
  council: (entries, until) => [sourceLanes(until), section("Services", rows(entries, until))],
  sharing: (entries, until) => [section("Publish", publicationRow(until), rows(entries, until))],
  advanced: (entries, until) => [section("Advanced", rows(entries, until))],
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
  let isBuilt = false;
  const load = coalesced(async () => {
    try {
      await loadValues();
      if (isBuilt || until.aborted) return;
      const entries = values.value.filter(({ group }) => group === name);
      fill(content, TABS[name](entries, until));
      isBuilt = true;
    } catch (error) {
      const { message } = asApiError(error);
      // The rows stay, with what is typed in them. The banner tells of the failure.
      if (isBuilt) return;
      const again = button("Try again", load);
      redraw(content, blank("warning", "The settings cannot be loaded", message, again));
    }
  });
  repeat(load, POLL_MILLISECONDS, until);
  load(); // In a hidden tab, `repeat` does nothing.
  return content;
}
