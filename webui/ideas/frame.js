/** What surrounds every view of ideas: the filters, the blank states and the selection's bar. */

/** @import { Child } from "../lib/dom.js" */
/** @import { Signal } from "../lib/signal.js" */

import { blank, button, iconButton, removableChip } from "../components/controls.js";
import { searchField } from "../components/search-field.js";
import { IS_READ_ONLY, IS_REMOTE } from "../lib/api.js";
import { h, redraw, withCode } from "../lib/dom.js";
import { named, number } from "../lib/format.js";
import { clearFilters, isFiltered, route, setOptions } from "../lib/route.js";
import { watch } from "../lib/signal.js";
import { modelButtons } from "../models/buttons.js";
import { allCards, labels, pollError, projectName, status } from "./archive.js";
import { enterCards } from "./card-list.js";
import { IDEA_COMMANDS } from "./commands.js";
import { newIdea } from "./composer/new-idea.js";
import { askProjectFilter, askTagFilter } from "./dialogs.js";
import { acceptBacklogs, CAN_IMPORT, importFile } from "./importing/start.js";
import { dropHiddenFromSelection, select, selectedCards, selection, targets } from "./selection.js";
import { searchResult, shown } from "./shown.js";

/**
 * Wraps a view's content in the toolbar, the empty states and the selection's bar.
 * @param {object} view
 * @param {string} view.title
 * @param {HTMLElement} [view.lead] Shown first, below the toolbar.
 * @param {HTMLElement} view.content
 * @param {() => Child} view.controls Drawn after the filters.
 * @param {() => Child} view.whenEmpty What to show in place of the content, if anything.
 * @param {{reply: Signal<unknown>, problem: Signal<string>}} [view.awaits] What else the content needs.
 * @param {AbortSignal} until
 */
export function frame({ title, lead, content, controls, whenEmpty, awaits }, until) {
  const filters = h("div", { class: "row filters" });
  const standIn = h("div", { class: "stand-in" });
  watch([route, labels, shown], () => redraw(filters, filterButtons(), controls()), until);
  watch(
    [shown, route, status, pollError, ...(awaits ? [awaits.reply, awaits.problem] : [])],
    () => {
      const substitute = emptyState() || (awaits && loadingState(awaits)) || whenEmpty();
      content.hidden = Boolean(substitute);
      redraw(standIn, substitute);
    },
    until,
  );
  const remark = h("p", { class: "remark", "aria-live": "polite" });
  watch([searchResult], () => redraw(remark, withCode(searchRemark())), until);
  until.addEventListener("abort", () => dropHiddenFromSelection([]));
  const toolbar = h(
    "header",
    { class: "toolbar" },
    h("h1", {}, title),
    filters,
    searchField("Search ideas", until, enterCards),
    modelButtons(until),
  );
  const view = h(
    "div",
    { class: "view" },
    toolbar,
    lead,
    remark,
    content,
    standIn,
    selectionBar(until),
  );
  acceptBacklogs(view, until);
  return view;
}

/**
 * Returns what to show until the view's own request has answered, and null after that.
 * @param {{reply: Signal<unknown>, problem: Signal<string>}} awaitedCards
 */
function loadingState({ reply, problem }) {
  if (reply.value) return null;
  return problem.value
    ? blank("warning", "This view cannot be loaded", problem.value)
    : h("p", { class: "blank loading" }, "Working it out…");
}

function searchRemark() {
  const { weak, remark } = searchResult.value ?? {};
  return [weak?.size && "A ? marks a weak match.", remark].filter(Boolean).join(" ");
}

/** Returns what to show while there are no cards, and null if there are some. */
function emptyState() {
  if (!shown.value) {
    if (!pollError.value) return h("p", { class: "blank loading" }, "Loading your ideas…");
    const advice = IS_REMOTE
      ? "This page keeps trying."
      : "This page keeps trying. `ideamine doctor` names the remedy.";
    return blank(
      "warning",
      "Your ideas cannot be loaded",
      advice,
      button("Write an idea", newIdea, { class: "primary" }),
    );
  }
  if (Object.values(shown.value).some((cards) => cards.length)) return null;
  if (isFiltered() && allCards().length) {
    return blank(
      "search",
      "No idea matches",
      "Try fewer words, or another project or tag.",
      button("Clear filters", clearFilters),
    );
  }
  if (IS_READ_ONLY) return blank("bulb", "No ideas yet", "They show here once they are published.");
  const isConnected = (status.value?.claude_code ?? "connected") === "connected";
  return blank(
    "bulb",
    "No ideas yet",
    isConnected
      ? "Type `/idea` and your thought in any Claude Code chat, or write the first one here."
      : "Write the first one here, or connect Claude Code to catch them with `/idea` as you work.",
    button("Write an idea", newIdea, { class: "primary" }),
    CAN_IMPORT && button("Import a backlog", importFile),
    !isConnected && h("a", { class: "button", href: "#/welcome" }, "Connect Claude Code"),
  );
}

function filterButtons() {
  const { project, tag } = route.value.options;
  return [
    project
      ? removableChip(
          "folder",
          projectName(project),
          `Clear the filter ${projectName(project)}`,
          () => setOptions({ project: "" }),
        )
      : button("Project", askProjectFilter, { icon: "folder", class: "ghost" }),
    tag
      ? removableChip("tag", tag, `Clear the filter ${tag}`, () => setOptions({ tag: "" }))
      : button("Tag", askTagFilter, { icon: "tag", class: "ghost" }),
  ];
}

/**
 * Builds the bar of commands that shows while cards are selected.
 * @param {AbortSignal} until
 */
function selectionBar(until) {
  const bar = h("div", { class: "selection-bar", role: "group", "aria-label": "Selection" });
  watch(
    [selection, route],
    () => {
      const cards = selectedCards();
      bar.hidden = cards.length === 0 || IS_READ_ONLY;
      const buttons = IDEA_COMMANDS.filter(({ isInBar, fits }) => isInBar && cards.some(fits)).map(
        ({ label, icon, fits, run }) =>
          button(label, () => run(selectedCards().filter(fits)), { icon, class: "ghost" }),
      );
      const total = h("strong", {}, `${number(cards.length)} selected`);
      // With a ticket open beside them, it would be unclear which ideas a key is for.
      const ofKeys = cards.length && route.value.idea ? targets() : cards;
      const isForTicket = ofKeys.some(({ uid }) => !selection.value.has(uid));
      redraw(
        bar,
        total,
        isForTicket && h("span", { class: "muted" }, `Keys act on ${named(ofKeys)}`),
        buttons,
        iconButton("close", "Clear the selection", () => select([])),
      );
    },
    until,
  );
  return bar;
}
