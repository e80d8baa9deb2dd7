import { asApiError, call, IS_REMOTE, newChangeId } from "../../lib/api.js";
import { enqueue } from "../../sync/offline-queue.js";

/** @typedef {{text: string, changeId: string, isFollowed?: boolean}} Capture */

/**
 * Texts on their way to the archive. A text leaves the text area as it is sent, so that typing
 * can go on and a second Enter finds nothing to send, and comes back if the archive lacks it.
 */
export class Outbox {
  /** @type {Capture[]} */
  #sending = [];
  /**
   * Captures whose request failed. They keep their ids, since only the reply may have been lost.
   * @type {Capture[]} They enqueue their ids, since only the reply may have been lost.
   */
  #failed = [];
  #area;
  #source;

  /** @param {HTMLTextAreaElement} area @param {string} source */
  constructor(area, source) {
    this.#area = area;
    this.#source = source;
  }

  get isSending() {
    return this.#sending.length > 0;
  }

  /** All the text that is not known to be saved. */
  get unsaved() {
    const texts = [...this.#sending.map((capture) => capture.text), this.#area.value];
    return texts.filter(Boolean).join("\n");
  }

  /** Moves the text area's content into the queue. Call `flush` next. */
  take() {
    let rest = this.#area.value;
    // A failed capture that still starts the text is sent again under its old id.
    for (const capture of this.#failed.splice(0)) {
      if (rest !== capture.text && !(capture.isFollowed && rest.startsWith(`${capture.text}\n`))) {
        break;
      }
      this.#sending.push(capture);
      rest = rest.slice(capture.text.length + 1);
    }
    if (rest.trim()) this.#sending.push({ text: rest, changeId: newChangeId() });
    this.#area.value = "";
  }

  /**
   * Sends the queued captures in order, and stops at the first that fails.
   * @param {{chosen?: string, suggested?: string}} project Triage may change a suggested one.
   * @returns {Promise<{message: string, action?: string, isError?: boolean} | null>} The last reply.
   */
  async flush(project) {
    let outcome = null;
    while (this.isSending) {
      const { text, changeId } = this.#sending[0];
      const caller = { source: this.#source, change_id: changeId, folder: project.suggested };
      // A hub takes no folder from a device, only the name of a project.
      const capture = {
        text,
        project: project.chosen ?? (IS_REMOTE ? project.suggested : undefined),
        caller,
      };
      try {
        outcome = await call("add", capture);
      } catch (error) {
        const { code, message } = asApiError(error);
        if (IS_REMOTE && code === "unreachable" && enqueue(capture)) {
          outcome = { message: "Kept on this device, and sent when the hub answers." };
        } else if (code === "kept") outcome = { message };
        else {
          this.#returnToArea();
          return { message, isError: true };
        }
      }
      this.#sending.shift();
    }
    return outcome;
  }

  /** Puts all unsent text back into the text area. */
  #returnToArea() {
    const text = this.unsaved;
    this.#failed = this.#sending.splice(0).map((capture) => ({
      ...capture,
      isFollowed: capture.text !== text,
    }));
    this.#area.value = text;
  }
}
