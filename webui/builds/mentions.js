/** How other views mention builds: on a card, on a ticket, above the board and on Home. */

/** @import { BuildSummary } from "../lib/operations.js" */

import { icon } from "../components/icons.js";
import { badge, facts, itemPanel, itemRow } from "../components/rows.js";
import { projectName } from "../ideas/archive.js";
import { h, redraw } from "../lib/dom.js";
import { count, number } from "../lib/format.js";
import { watch } from "../lib/signal.js";
import { buildAddress, inStage, openBuildOf, openBuilds, STATES } from "./state.js";

// Home leaves the rest to the Builds page.
const MAX_ON_HOME = 5;

/**
 * Shows a build's state. Green is only for one that has passed its check.
 * @param {BuildSummary} build
 */
export function stateBadge({ state, check, has_conflict }) {
  if (state === "ready" && has_conflict) return badge("Conflict", "bad");
  if (state === "ready" && check !== "passed") return badge("Unchecked", "warm");
  return badge(STATES[state].label, STATES[state].tone);
}

/**
 * Returns the state of a card's open build, which leads to the build, or else null.
 * @param {{id: number}} card
 */
export function buildMark(card) {
  const build = openBuildOf(card);
  if (!build) return null;
  // It is no link, since a card is an option of a list, and cannot hold one. V does the same.
  const open = (/** @type {MouseEvent} */ event) => {
    event.stopPropagation();
    location.assign(buildAddress(card.id));
  };
  const properties = { class: "build-mark", title: "Open its build (V)", onclick: open };
  return h("span", properties, stateBadge(build));
}

/**
 * Returns a ticket's link to its open build, or else null.
 * @param {{id: number}} idea
 */
export function buildLink(idea) {
  const build = openBuildOf(idea);
  if (!build) return null;
  return h(
    "a",
    { class: "build-link", href: buildAddress(idea.id), "data-key": "build" },
    h("strong", {}, "Build"),
    stateBadge(build),
    h("span", { class: "clipped gap muted", dir: "auto" }, build.status),
    icon("arrow"),
  );
}

/**
 * Builds the line that says what awaits review. It is empty while nothing does.
 * @param {AbortSignal} until
 */
export function reviewLine(until) {
  const element = h("p", { class: "review-line" });
  function draw() {
    const builds = inStage("To review");
    const tally = /** @type {const} */ (["ready", "question", "failed"]).map((state) => {
      const total = builds.filter((build) => build.state === state).length;
      return total && (state === "question" ? count(total, state) : `${number(total)} ${state}`);
    });
    const link = h(
      "a",
      { href: buildAddress(), "data-key": "review" },
      icon("branch"),
      `${count(builds.length, "build")} to review`,
    );
    redraw(element, builds.length > 0 && [link, h("span", { class: "muted" }, facts(...tally))]);
  }
  watch([openBuilds], draw, until);
  return element;
}

/**
 * Builds Home's list of what awaits review. It is empty while nothing does.
 * @param {AbortSignal} until
 */
export function reviewPanel(until) {
  const element = h("div", { class: "contents" });
  function draw() {
    const builds = inStage("To review");
    const rows = builds.slice(0, MAX_ON_HOME).map((build) => {
      const key = `build ${build.idea}`;
      const href = buildAddress(build.idea);
      const title = h("a", { href, "data-key": key }, `#${build.idea} ${build.title}`);
      const lines = [facts(projectName(build.project), build.status)];
      return itemRow({ key, icon: "branch", title, lines }, stateBadge(build));
    });
    const all = builds.length > MAX_ON_HOME ? `See all ${number(builds.length)}` : "Review";
    const link = h("a", { href: buildAddress(), "data-key": "builds" }, all);
    const panel = itemPanel("Builds to review", rows, "", link);
    panel?.classList.add("across");
    redraw(element, panel);
  }
  watch([openBuilds], draw, until);
  return element;
}
