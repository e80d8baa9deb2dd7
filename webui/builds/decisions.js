/** What the user decides about the build on screen, sent to the app one request at a time. */

/** @import { Review } from "./review.js" */

import { clearErrors, showError } from "../components/field-error.js";
import { toast } from "../components/toast.js";
import { reportUndoable } from "../components/undo.js";
import { refresh } from "../ideas/archive.js";
import { asApiError, call } from "../lib/api.js";
import { followJob, startJob } from "../lib/jobs.js";
import { Signal } from "../lib/signal.js";
import { refreshBuilds } from "./state.js";

/**
 * What is being done, by the idea's number. A merge goes on while other builds are read.
 * @type {Signal<Record<number, string>>}
 */
export const activities = new Signal({});

export class Decisions {
  /** Why the last request failed. */
  problem = new Signal("");
  #review;
  #id;
  #moveOn;

  /** @param {Review} review @param {() => void} moveOn Opens the next build to review. */
  constructor(review, moveOn) {
    this.#review = review;
    this.#id = review.id;
    this.#moveOn = moveOn;
  }

  /** Merges the commit that is on screen, unless that would throw away an unsent review. */
  merge() {
    const tip = this.#review.details?.tip;
    if (this.#review.draft.isEmpty) return this.#merge(tip);
    return toast(`#${this.#id} has a note or comments that you have not sent.`, {
      button: { label: "Merge without them", run: () => this.#merge(tip) },
    });
  }

  check() {
    const tip = this.#review.details?.tip;
    return this.#attempt("Running the check…", async () => {
      await followJob(startJob("check_build", { id: this.#id, tip }));
    });
  }

  openPullRequest() {
    const tip = this.#review.details?.tip;
    return this.#attempt("Opening a pull request…", async () => {
      await followJob(startJob("build_pull_request", { id: this.#id, tip }));
      toast(`Opened a pull request for #${this.#id}.`);
    });
  }

  openChat() {
    return this.#attempt("Opening a terminal…", async () => {
      toast((await call("open_build_chat", { id: this.#id })).message);
    });
  }

  /** Sends the note and the comments as one retry. The draft stays until that has worked. */
  retry() {
    const { draft } = this.#review;
    const words = draft.words.value;
    const comments = words.comments.map(({ path, line, code, isRemoved, text }) => ({
      path,
      line,
      code,
      text: isRemoved ? `(On a line that you removed.) ${text}` : text,
    }));
    const shown = this.#shown();
    return this.#attempt("Sending…", async () => {
      await call("retry_build", { id: this.#id, note: words.note, comments, shown });
      draft.remove(words);
      toast(`Sent #${this.#id} back to its model.`);
    });
  }

  async discard() {
    const id = this.#id;
    const shown = this.#shown();
    const hasWorked = await this.#attempt("Discarding…", async () => {
      const { message } = await call("discard_build", { id, shown });
      if (shown?.state !== "ready") return toast(message);
      reportUndoable(message.split("\n")[0], async () => {
        const restored = await call("restore_build", { id, shown: { queued: shown.queued } });
        await Promise.all([refreshBuilds(), refresh()]);
        return restored.message;
      });
    });
    if (hasWorked) this.#leave();
  }

  restore() {
    const shown = this.#shown();
    return this.#attempt("Bringing it back…", async () => {
      if (shown) toast((await call("restore_build", { id: this.#id, shown })).message);
    });
  }

  /** Does not wait its turn, since it has to reach a check that this page is waiting for. */
  cancel() {
    // A build that is under way goes from one state to the next by itself.
    const queued = this.#shown()?.queued;
    const shown = queued ? { queued } : null;
    return this.#report(async () => {
      const { builds, message } = await call("cancel_build", { id: this.#id, shown });
      toast(
        builds[0].state === "discarded" ? message : `#${this.#id} has stopped, and stays here.`,
      );
    });
  }

  /** Returns what tells the build on screen from a later state of it, and from another. */
  #shown() {
    const { details } = this.#review;
    return (
      details && { queued: details.build.queued, state: details.build.state, tip: details.tip }
    );
  }

  /** @param {string | null | undefined} tip */
  async #merge(tip) {
    const hasWorked = await this.#attempt("Merging…", async () => {
      const start = startJob("merge_build", { id: this.#id, tip });
      toast(await followJob(start, { onProgress: (message) => this.#setActivity(message) }));
    });
    if (hasWorked) this.#leave();
  }

  /** Goes on to the next build, unless the user has gone elsewhere meanwhile. */
  #leave() {
    if (!this.#review.until.aborted) this.#moveOn();
  }

  /**
   * Runs a request unless another is under way, and returns whether it has worked.
   * @param {string} activity
   * @param {() => Promise<unknown>} request
   */
  async #attempt(activity, request) {
    if (activities.value[this.#id]) return false;
    this.#setActivity(activity);
    return this.#report(request).finally(() => this.#setActivity(""));
  }

  /**
   * Runs a request, shows its failure, and fetches what it has changed.
   * @param {() => Promise<unknown>} request
   */
  async #report(request) {
    this.problem.set("");
    clearErrors(this.#review.feedback.element);
    const failure = await request().then(() => null, asApiError);
    await Promise.all([this.#review.load(), refreshBuilds(), refresh()]);
    if (!failure) return true;
    const { message } = failure;
    if (this.#review.until.aborted) toast(`#${this.#id}: ${message}`, { isError: true });
    else if (failure.field === "note") showError(this.#review.feedback.element, failure);
    else this.problem.set(message);
    return false;
  }

  /** @param {string} activity */
  #setActivity(activity) {
    activities.set({ ...activities.value, [this.#id]: activity });
  }
}
