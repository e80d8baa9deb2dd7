/** What a review says above the diff: the facts, the verdict, the report and the logs. */

/** @import { Details } from "./review.js" */

import { notice, time } from "../components/controls.js";
import { icon } from "../components/icons.js";
import { spinner } from "../components/progress.js";
import { badge } from "../components/rows.js";
import { projectName } from "../ideas/archive.js";
import { h, withCode } from "../lib/dom.js";
import { capitalized, dollars, fileSize } from "../lib/format.js";
import { linkTo } from "../lib/route.js";
import { stateBadge } from "./mentions.js";
import { Log, visiblePath } from "./parts.js";
import { buildAddress, setupAddress } from "./state.js";

/** @param {Details} details */
export function heading({ build, target, budget }) {
  const { idea, title, model, runner, cost, is_cost_estimated: isEstimated } = build;
  const spent = `${isEstimated ? "~" : ""}${dollars(cost)} of ${dollars(budget)}`;
  const setUp = { href: setupAddress(build.project), "data-key": "project", title: "Its set-up" };
  /** @type {[string, import("../lib/dom.js").Child][]} */
  const facts = [
    ["Project", h("a", setUp, projectName(build.project))],
    ["Model", model && (runner === "codex" ? `Codex, for ${model}` : capitalized(model))],
    [isEstimated ? "Cost, estimated" : "Cost", cost > 0 && spent],
    ["On disk", build.disk_bytes > 0 && fileSize(build.disk_bytes)],
    ["Updated", time(build.updated)],
    ["Branch", `${build.branch} → ${target}`],
    ["Pull request", build.pull_request && pullRequest(build.pull_request)],
  ];
  const ticket = { href: linkTo({ idea }), "data-key": "ticket", title: "Open the ticket" };
  return [
    h("a", { class: "to-list", href: buildAddress() }, icon("back"), "All builds"),
    h("h2", { dir: "auto" }, h("a", ticket, `#${idea}`), ` ${title} `, stateBadge(build)),
    h(
      "dl",
      {},
      facts.map(([name, value]) => value && h("div", {}, h("dt", {}, name), h("dd", {}, value))),
    ),
  ];
}

/**
 * Shows what `gh` has printed, as a link only if it is a web address.
 * @param {string} address
 */
function pullRequest(address) {
  if (!/^https?:\/\//i.test(address)) return address;
  return h("a", { href: address, target: "_blank", rel: "noopener noreferrer" }, address);
}

/**
 * Says where the build stands, and what to do about it.
 * @param {Details} details
 */
export function verdict(details) {
  const { build, conflicts, target } = details;
  if (build.state === "question") return [];
  if (build.state === "running") return [h("p", { class: "notice" }, spinner(), build.status)];
  if (build.state === "failed") return [notice("problem", build.status)];
  if (build.state === "merged") return [notice("ok", build.status)];
  if (build.state !== "ready") return [notice("note", build.status)];
  const paths = conflicts.map(visiblePath).join(", ");
  const conflict = `${target} has moved, and conflicts with this build in ${paths}. Nothing was changed. A retry has the model resolve that on the new base.`;
  return [conflicts.length > 0 && notice("problem", conflict), checkVerdict(details)];
}

/** @param {Details} details */
function checkVerdict({ build, no_sandbox }) {
  if (build.check === "passed") return notice("ok", "The check has passed.");
  let advice = "The check has not run on this commit. T runs it.";
  if (!build.has_check) advice = "The project has no check, so nothing has tested this. ";
  else if (no_sandbox) advice = "There is no sandbox here. Read the diff, and start it below.";
  const setUp = h("a", { href: setupAddress(build.project), "data-key": "set-up" }, "Set one up");
  return h(
    "p",
    { class: "notice note unchecked" },
    icon("warning"),
    h("span", {}, h("strong", {}, "Unchecked. "), advice, !build.has_check && setUp),
  );
}

/** @param {Details} details */
export function question({ report }) {
  return [h("h3", {}, "The model asks"), words(report.question)];
}

/** @param {Details} details */
export function report({ report: { summary, learned, notices, refused } }) {
  const refusals = refused.map((refusal) => h("li", {}, refusal));
  return [
    (summary || notices.length > 0) &&
      h(
        "div",
        { class: "review-part" },
        h("h3", {}, "Report"),
        summary && words(summary),
        learned && h("p", { class: "muted model-words", dir: "auto" }, `Learned: ${learned}`),
        notices.map((text) => notice("note", text)),
      ),
    refusals.length > 0 &&
      h(
        "div",
        { class: "review-part" },
        h("h3", {}, "Refused by the sandbox"),
        h("ul", { class: "refusals" }, refusals),
      ),
  ];
}

/** @param {string} text */
function words(text) {
  return h("p", { class: "model-words", dir: "auto" }, withCode(text));
}

/** The model's progress, and the output of the install and the check. What matters now is open. */
export class Logs {
  #progress = new Log("Progress");
  #install = new Log("Output of the install");
  #check = new Log("Output of the check");
  element = h(
    "div",
    { class: "logs" },
    this.#progress.element,
    this.#install.element,
    this.#check.element,
  );

  /** @param {Details} details */
  show({ build, step, worktree, progress, install_output, check_command, check_output }) {
    const isRunning = build.state === "running";
    const title = isRunning ? "Progress" : "What the model did";
    this.#progress.show(progress.join("\n"), isRunning && step !== "check", title);
    // A worktree is complete only once its install has succeeded.
    const isInstallRelevant = !worktree && (isRunning || build.state === "failed");
    this.#install.show(isInstallRelevant ? install_output : "", true, "Install");
    const isChecking = isRunning && step === "check";
    const hasResult = !isChecking && build.check !== "unchecked";
    const hasPassed = build.check === "passed";
    // Otherwise the output is of an earlier commit.
    const output = isChecking || hasResult ? check_output || "No output." : "";
    this.#check.show(
      output,
      isChecking || (build.state === "failed" && !hasPassed),
      "Check ",
      h("code", {}, check_command),
      " ",
      hasResult && badge(capitalized(build.check), hasPassed ? "good" : "bad"),
    );
  }
}
