/** One build, kept current: what it has done, and the buttons that decide what becomes of it. */

/** @import { BuildCommand } from "./commands.js" */

import { blank, button, notice } from "../components/controls.js";
import { spinner } from "../components/progress.js";
import { feedCursor, pollError } from "../ideas/archive.js";
import { asApiError, call } from "../lib/api.js";
import { h, redraw } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { keycaps } from "../lib/keys.js";
import { Signal, watch } from "../lib/signal.js";
import { coalesced, repeat } from "../lib/tasks.js";
import { CANCEL, CHECK, canCheck, MERGE, onScreen, REVIEW_COMMANDS } from "./commands.js";
import { activities, Decisions } from "./decisions.js";
import { Diff } from "./diff.js";
import { Draft } from "./drafts.js";
import { Feedback } from "./feedback.js";
import { heading, Logs, question, report, verdict } from "./sections.js";

/** @typedef {import("../lib/api-types.js").Reply<"show_build">} Details */

// The model's progress and a command's output are in files, and so not on the feed.
const POLL_MILLISECONDS = 1000;
// A key or a click that comes sooner after a build has appeared was meant for the one before it.
const SETTLE_MILLISECONDS = 1000;

export class Review {
  /** What is on screen. @type {Details | null} */
  details = null;
  #isSettled = new Signal(false);
  #settling = 0;
  #heading = h("header", { class: "review-heading" });
  #verdict = h("div", { class: "review-verdict" });
  #question = h("div", { class: "contents" });
  #asking = h("div", { class: "panel review-question" }, this.#question);
  #report = h("div", { class: "contents" });
  #logs = new Logs();
  #unconfined = h("div", { class: "panel review-unconfined", tabindex: -1 });
  #outcome = h("div", { role: "alert" });
  #buttons = h("div", { class: "row review-actions" });
  #foot = h("div", { class: "review-foot" }, this.#outcome, this.#buttons);
  #standIn = h("div", { class: "stand-in" }, h("p", { class: "blank loading" }, "Loading…"));

  /**
   * @param {number} id The idea's number.
   * @param {AbortSignal} until
   * @param {() => void} moveOn Opens the next build to review.
   */
  constructor(id, until, moveOn) {
    this.id = id;
    this.until = until;
    this.draft = new Draft(until);
    this.decisions = new Decisions(this, moveOn);
    this.feedback = new Feedback(this.draft, () => this.decisions.retry(), until);
    this.diff = new Diff(id, this.draft, until);
    this.body = h(
      "div",
      { class: "review-body", hidden: true },
      this.#heading,
      this.#verdict,
      this.#asking,
      this.#report,
      this.#logs.element,
      this.diff.element,
      this.#unconfined,
    );
    this.element = h("div", { class: "review" }, this.body, this.#standIn, this.#foot);

    onScreen.review = this;
    until.addEventListener("abort", () => {
      if (onScreen.review === this) onScreen.review = null;
    });
    const parts = [this.decisions.problem, this.diff.unread, this.draft.words];
    watch([activities, this.#isSettled, ...parts], () => this.#drawControls(), until);
    watch([feedCursor, pollError], this.load, until);
    const isLive = () => !this.details || this.details.build.state === "running";
    repeat(async () => isLive() && this.load(), POLL_MILLISECONDS, until);
  }

  load = coalesced(async () => {
    if (this.until.aborted) return;
    try {
      this.#show(await call("show_build", { id: this.id }));
    } catch (error) {
      const { code, message } = asApiError(error);
      // A build that is shown stays through a passing failure, of which the banner tells.
      if (this.details && code !== "not_found") return;
      this.details = null;
      this.body.hidden = true;
      this.#drawControls();
      const list = h("a", { class: "button", href: "#/builds" }, "See all builds");
      redraw(this.#standIn, blank("warning", `#${this.id} cannot be shown`, message, list));
    }
  });

  /**
   * Runs a command, if the build that it was chosen for is still on screen and has settled.
   * @param {BuildCommand} command
   * @param {Details} chosenFor
   */
  run(command, chosenFor) {
    if (this.until.aborted || !this.details || !isSameWork(this.details, chosenFor)) return;
    // Each early press starts the wait again, so that hammering on a key decides nothing.
    if (command.isOnButton && !this.#isSettled.value) this.#settle();
    else command.run(this);
  }

  /** Runs the check. One that has no sandbox is started only by its button, below the diff. */
  check() {
    if (!this.details?.no_sandbox) this.decisions.check();
    else (this.#unconfined.querySelector("button") ?? this.#unconfined).focus();
  }

  /** @param {Details} details */
  #show(details) {
    // So that the arrows and the space bar scroll the build.
    if (!this.details && document.activeElement === document.body) {
      this.element.closest("section")?.focus();
    }
    const isNew = !this.details || !isSameWork(this.details, details);
    this.details = details;
    this.body.hidden = false;
    redraw(this.#standIn);
    this.draft.open(details.build);
    redraw(this.#heading, heading(details));
    redraw(this.#verdict, verdict(details));
    redraw(this.#question, question(details));
    redraw(this.#report, report(details));
    this.#logs.show(details);
    this.diff.show(details);
    if (isNew) this.#settle();
    this.#placeFeedback(details);
    this.#drawControls();
  }

  /**
   * Puts the form below the question that it answers, or else above the buttons.
   * @param {Details} details
   */
  #placeFeedback(details) {
    const form = this.feedback.element;
    const isAsking = details.build.state === "question";
    this.#asking.hidden = !isAsking;
    if (isAsking && form.parentNode !== this.#asking) this.#asking.append(form);
    if (!isAsking && form.parentNode !== this.#foot) this.#buttons.before(form);
  }

  #settle() {
    clearTimeout(this.#settling);
    this.#isSettled.set(false);
    this.#settling = setTimeout(() => {
      if (this.until.aborted) return;
      const isInSight = !document.hidden && this.body.offsetParent !== null;
      if (isInSight) this.#isSettled.set(true);
      else this.#settle();
    }, SETTLE_MILLISECONDS);
  }

  #drawControls() {
    const { details } = this;
    this.#foot.hidden = !details || details.build.state === "merged";
    if (!details) return;
    this.feedback.show(details);
    const activity = activities.value[this.id];
    const commands = REVIEW_COMMANDS.filter(({ isOnButton, fits }) => isOnButton && fits(details))
      // Its key still runs a check that has passed.
      .filter((command) => command !== CHECK || details.build.check !== "passed");
    redraw(
      this.#buttons,
      commands.map((command) => this.#button(command, details)),
      activity && h("span", { class: "row muted", role: "status" }, spinner(), activity),
    );
    // The verdict tells of a conflict, and names this page's remedy and not the command line's.
    const problem = this.decisions.problem.value;
    const isTold = details.conflicts.length > 0 && problem.includes(details.conflicts[0]);
    const shown = isTold ? "Nothing was merged, because of the conflict." : problem;
    redraw(this.#outcome, shown && notice("problem", shown));
    this.#unconfined.hidden = !(details.no_sandbox && canCheck(details));
    redraw(this.#unconfined, !this.#unconfined.hidden && this.#unconfinedCheck(details));
  }

  /** @param {BuildCommand} command @param {Details} details */
  #button(command, details) {
    const isChecked = details.build.check === "passed";
    let { label } = command;
    if (command === MERGE && !isChecked) label = "Merge unchecked";
    if (command === CHECK && details.no_sandbox) label = "Check…";
    const isBusy = Boolean(activities.value[this.id]) && command !== CANCEL;
    const isMain =
      command === MERGE && isChecked && !details.conflicts.length && this.draft.isEmpty;
    const element = button(label, () => this.details && this.run(command, this.details), {
      icon: command.icon,
      class: isMain ? "primary" : null,
      // Not `disabled`, which would drop the focus.
      "aria-disabled": isBusy || !this.#isSettled.value,
    });
    const keys = keycaps(command.chords[0]);
    element.title = `${label} (${Array.from(keys.children, (key) => key.textContent).join("+")})`;
    keys.setAttribute("aria-hidden", "true");
    element.append(keys);
    return element;
  }

  /**
   * Offers the check where it would have no sandbox, once every file has been shown.
   * @param {Details} details
   */
  #unconfinedCheck({ check_command, no_sandbox }) {
    const unread = this.diff.unread.value;
    const next = () => this.diff.goToUnread();
    const run = () => this.decisions.check();
    return [
      h("h3", {}, "The check runs unconfined"),
      h(
        "p",
        {},
        h("code", {}, check_command),
        " would run the code above with all your rights: your files and the network. Start it only if you trust what you have read.",
      ),
      notice("note", no_sandbox ?? ""),
      unread > 0
        ? button(`Read the ${count(unread, "file")} not yet shown`, next, { "data-key": "read" })
        : button("Run the check unconfined", run, { icon: "flask", class: "danger" }),
    ];
  }
}

/**
 * Returns whether two replies show the same commit in the same state.
 * @param {Details} a
 * @param {Details} b
 */
function isSameWork(a, b) {
  return a.tip === b.tip && a.build.state === b.build.state && a.build.queued === b.build.queued;
}
