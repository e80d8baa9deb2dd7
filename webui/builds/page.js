/** The Builds page: the builds beside the one that is being reviewed, the set-up and the figures. */

/** @import { Reply } from "../lib/api-types.js" */
/** @import { BuildSummary } from "../lib/operations.js" */

import { blank, button, notice } from "../components/controls.js";
import { keepLoaded } from "../components/loaded.js";
import { extensions, moreButton, shownCount } from "../components/more.js";
import { chooseIfWide, listRow, mountByOption, panes } from "../components/panes.js";
import { facts } from "../components/rows.js";
import { currentTab, tabs } from "../components/tabs.js";
import { feedCursor, labels, projectName } from "../ideas/archive.js";
import { asApiError, call } from "../lib/api.js";
import { h, redraw, withCode } from "../lib/dom.js";
import { fileSize, when } from "../lib/format.js";
import { go, route } from "../lib/route.js";
import { Signal, watch } from "../lib/signal.js";
import { coalesced, repeat } from "../lib/tasks.js";
import { buildBest, hasBuilder } from "./actions.js";
import { onScreen } from "./commands.js";
import { dropDraftsExceptOf } from "./drafts.js";
import { stateBadge } from "./mentions.js";
import { buildReport } from "./report.js";
import { Review } from "./review.js";
import { setups } from "./setup.js";
import { buildAddress, inStage, openBuilds } from "./state.js";

const TABS = { review: reviewTab, "set-up": setups, figures: figuresTab };
// The night shift's sentence changes with the hour, which is not on the feed.
const POLL_MILLISECONDS = 15_000;
const CLOSED = "closed builds";
const CLOSED_AT_FIRST = 20;

/** @param {AbortSignal} until */
export function builds(until) {
  const names = /** @type {(keyof typeof TABS)[]} */ (Object.keys(TABS));
  const content = mountByOption(h("div", { class: "contents" }), "tab", until, (_, leaving) =>
    TABS[currentTab(names)](leaving),
  );
  const toolbar = h(
    "header",
    { class: "toolbar" },
    h("h1", {}, "Builds"),
    tabs("Parts of the Builds page", names, until),
  );
  return h("div", { class: "view builds" }, toolbar, content);
}

/** @param {AbortSignal} until */
function reviewTab(until) {
  const listing = new Signal(/** @type {Reply<"builds"> | null} */ (null));
  const problem = new Signal("");
  const rows = h("div", { class: "build-rows" });
  const foot = h("div", { class: "build-totals muted" });
  const standIn = h("div", { class: "stand-in" });
  const content = panes([rows, foot], "build", until, (value, leaving) => {
    if (!value) return blank("branch", "Choose a build", "J and K go through the list.");
    return new Review(Number(value), leaving, () => openNextToReview(Number(value))).element;
  });

  // A decision opens the next build, whose buttons are in the same places.

  const load = coalesced(async () => {
    try {
      const reply = await call("builds");
      dropDraftsExceptOf(reply.builds.filter(({ state }) => state !== "merged"));
      listing.set(reply);
      problem.set("");
    } catch (error) {
      problem.set(asApiError(error).message);
    }
  });

  /** Returns the builds that have a row, in the order of the rows. */
  function listed() {
    const all = listing.value?.builds ?? [];
    const closed = inStage("Closed", all).slice(0, shownCount(CLOSED, CLOSED_AT_FIRST));
    return [...inStage("To review", all), ...inStage("Under way", all), ...closed];
  }

  /** @param {number} idea */
  function open(idea) {
    go({ options: { build: String(idea) } }, { replace: true });
    // The arrows and the space bar then scroll the build.
    content.querySelector("section")?.focus();
    rows.querySelector('[aria-current="true"]')?.scrollIntoView({ block: "nearest" });
  }

  /**
   * Goes on from a build that is dealt with to the next that awaits review, if there is one.
   * @param {number} done
   */
  function openNextToReview(done) {
    const waiting = inStage("To review").filter(({ idea }) => idea !== done);
    const queued = listed().find(({ idea }) => idea === done)?.queued ?? "";
    const next = waiting.find((build) => build.queued >= queued) ?? waiting[0];
    if (next) open(next.idea);
  }

  function draw() {
    const reply = listing.value;
    content.hidden = !reply?.builds.length && !route.value.options.build;
    redraw(standIn, content.hidden && emptyState(reply, problem.value, load));
    if (!reply) {
      redraw(rows, problem.value && notice("problem", problem.value));
      return;
    }
    const shown = listed();
    redraw(
      rows,
      group("To review", shown, "Nothing awaits your review."),
      group("Under way", shown),
      group("Closed", shown),
      moreButton(CLOSED, inStage("Closed", shown).length, inStage("Closed", reply.builds).length),
    );
    redraw(foot, totals(reply));
    if (shown.length) chooseIfWide(content, "build", String(shown[0].idea));
  }

  onScreen.stepThroughList = (step) => {
    const shown = listed();
    const at = shown.findIndex(({ idea }) => String(idea) === route.value.options.build);
    const next = shown[at < 0 ? 0 : at + step];
    if (next) open(next.idea);
  };
  until.addEventListener("abort", () => {
    onScreen.stepThroughList = null;
  });
  watch([listing, problem, extensions, route, labels], draw, until);
  watch([feedCursor, openBuilds], load, until);
  repeat(load, POLL_MILLISECONDS, until);
  return h("div", { class: "contents" }, content, standIn);
}

/**
 * Lists the builds of one stage under its name.
 * @param {import("./state.js").Stage} stage
 * @param {BuildSummary[]} builds
 * @param {string} [whenEmpty] With none, an empty stage is left out.
 */
function group(stage, builds, whenEmpty = "") {
  const rows = inStage(stage, builds).map(row);
  if (!rows.length && !whenEmpty) return null;
  return h(
    "div",
    { role: "group", "aria-label": stage },
    h("h2", {}, stage),
    rows.length ? rows : h("p", { class: "muted" }, whenEmpty),
  );
}

/** @param {BuildSummary} build */
function row(build) {
  const { idea, title, project, state, status, updated } = build;
  const isOpen = route.value.options.build === String(idea);
  const line = facts(projectName(project), state === "running" ? status : when(updated));
  return listRow(
    { href: buildAddress(idea), key: `build ${idea}`, title: `#${idea} ${title}`, isOpen },
    h("p", { class: "row" }, stateBadge(build), h("span", { class: "muted clipped gap" }, line)),
  );
}

/** @param {Reply<"builds">} reply */
function totals({ night_shift, disk_bytes }) {
  const change = h("a", { href: "#/settings?tab=builds", "data-key": "settings" }, "Settings");
  return [
    h("p", {}, withCode(night_shift), " ", change),
    disk_bytes > 0 && h("p", {}, `The worktrees take ${fileSize(disk_bytes)} on disk.`),
  ];
}

/**
 * Returns what to show while there is no build to list.
 * @param {Reply<"builds"> | null} reply
 * @param {string} problem
 * @param {() => unknown} load
 */
function emptyState(reply, problem, load) {
  if (problem) {
    return blank("warning", "The builds cannot be loaded", problem, button("Try again", load));
  }
  if (!reply) return h("p", { class: "blank loading" }, "Loading…");
  const element = blank(
    "branch",
    "No builds yet",
    hasBuilder()
      ? "Select ideas on the board and press B. Each is built on a branch of its own, checked, and listed here for you to review and merge."
      : "Builds need Claude Code, which was not found. Install it, or choose Codex in Settings.",
    hasBuilder() && button("Build the best idea", buildBest, { class: "primary", icon: "play" }),
    h("a", { class: "button", href: "#/builds?tab=set-up" }, "Set up a check"),
  );
  element.append(h("div", { class: "build-totals" }, totals(reply)));
  return element;
}

/** @param {AbortSignal} until */
function figuresTab(until) {
  const page = h("div", { class: "page" });
  const advice = "How often each model succeeds, and what it costs, shows once a build has ended.";
  keepLoaded(page, [feedCursor], until, async () => [
    buildReport(await call("builds")) ?? blank("chart", "No figures yet", advice),
  ]);
  return h("div", { class: "page-scroll" }, page);
}
