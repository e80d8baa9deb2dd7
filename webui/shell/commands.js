/** Everything that a key or the palette can run. */

import { buildBest, buildInTerminal, canOpenTerminal, hasBuilder } from "../builds/actions.js";
import { buildCommands } from "../builds/commands.js";
import { HAS_BUILDS } from "../builds/state.js";
import { undoLast } from "../components/undo.js";
import { IDEA_COMMANDS } from "../ideas/commands.js";
import { newIdea } from "../ideas/composer/new-idea.js";
import { askProjectFilter, askTagFilter } from "../ideas/dialogs.js";
import { CAN_IMPORT, importFile, importFolder } from "../ideas/importing/start.js";
import { targets } from "../ideas/selection.js";
import { toggleParked } from "../ideas/views/board.js";
import { IS_READ_ONLY, IS_REMOTE } from "../lib/api.js";
import { named } from "../lib/format.js";
import { clearFilters, go, isFiltered, route, toView } from "../lib/route.js";
import { canAsk, canTriage, toggleWatcher, triage } from "../models/actions.js";
import { openAsk } from "../models/ask.js";
import { showsIdeas, VIEWS } from "./views.js";

/**
 * @typedef {object} Command
 * @property {string} label
 * @property {import("../components/icons.js").IconName} icon
 * @property {string[]} chords A space separates the keys of a sequence.
 * @property {() => unknown} run
 * @property {() => boolean} [when]
 * @property {() => boolean} [takesKey] Whether its key works now. The palette offers it regardless.
 * @property {boolean} [repeats] Whether holding its key runs it again, although it has a subject.
 * @property {string} [subject] The ideas or the build that it would change.
 */

const searchField = () => document.getElementById("search");
const canSearch = () => searchField() !== null;
const canFilter = () => canSearch() && showsIdeas();

/** @type {Command} */
const BUILD_BEST = {
  label: "Build the best idea",
  icon: "play",
  chords: ["b"],
  when: hasBuilder,
  // A build costs money, so the key works only among ideas, and not in place of a chosen one.
  takesKey: () => canFilter() && !targets().length,
  run: buildBest,
};

/** @type {Command[]} */
const CHANGES = [
  { label: "New idea", icon: "plus", chords: ["n", "c"], run: newIdea },
  { label: "Undo", icon: "undo", chords: ["mod+z"], run: undoLast },
  { label: "Triage the inbox", icon: "sparkle", chords: [], when: canTriage, run: triage },
  ...(HAS_BUILDS ? [BUILD_BEST] : []),
  {
    label: "Build the best idea in a terminal",
    icon: "terminal",
    chords: [],
    when: canOpenTerminal,
    run: () => buildInTerminal(),
  },
  { label: "Ask about your ideas", icon: "question", chords: ["a"], when: canAsk, run: openAsk },
  {
    label: "Turn the watcher on or off",
    icon: "eye",
    chords: [],
    when: () => !IS_REMOTE,
    run: toggleWatcher,
  },
  {
    label: "Import a file of ideas",
    icon: "download",
    chords: [],
    when: () => CAN_IMPORT,
    run: importFile,
  },
  {
    label: "Import a Backlog.md or beads folder",
    icon: "download",
    chords: [],
    when: () => CAN_IMPORT,
    run: importFolder,
  },
  {
    label: "Show removed ideas",
    icon: "removed",
    chords: [],
    run: () => go({ view: "table", idea: null, options: { lane: "removed" } }),
  },
];

/** @type {Command[]} */
export const APP_COMMANDS = [
  ...(IS_READ_ONLY ? [] : CHANGES),
  {
    label: "Search",
    icon: "search",
    chords: ["/"],
    when: canSearch,
    run: () => searchField()?.focus(),
  },
  ...VIEWS.map(({ name, title, icon, chord, exists }) => ({
    label: `Go to ${title}`,
    icon,
    chords: chord ? [chord] : [],
    when: exists,
    run: () => go(toView(name)),
  })),
  {
    label: "Filter by project",
    icon: "folder",
    chords: ["f p"],
    when: canFilter,
    run: askProjectFilter,
  },
  { label: "Filter by tag", icon: "tag", chords: ["f t"], when: canFilter, run: askTagFilter },
  { label: "Clear filters", icon: "close", chords: ["f c"], when: isFiltered, run: clearFilters },
  {
    label: "Show or hide parked lanes",
    icon: "skip",
    chords: [],
    when: () => route.value.view === "board",
    run: toggleParked,
  },
];

/**
 * Returns the commands that can run now, the ones about ideas or a build first.
 * @returns {Command[]}
 */
export function availableCommands() {
  const cards = targets();
  const aboutIdeas = IDEA_COMMANDS.flatMap((command) => {
    const applicable = cards.filter(command.fits);
    if (!applicable.length || (command.isForOne && cards.length > 1)) return [];
    return { ...command, subject: named(applicable), run: () => command.run(applicable) };
  });
  const general = APP_COMMANDS.filter((command) => command.when?.() ?? true);
  return [...aboutIdeas, ...buildCommands(), ...general];
}
