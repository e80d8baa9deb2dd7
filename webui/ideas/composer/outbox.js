/** @import { Upload } from "../pictures/upload.js" */
/** @import { Attachments } from "./attachments.js" */

import { asApiError, call, IS_REMOTE, newChangeId } from "../../lib/api.js";
import { enqueue } from "../../sync/offline-queue.js";
import { isFinal } from "../pictures/upload.js";

/**
 * What the composer holds.
 * @typedef {object} Contents
 * @property {HTMLTextAreaElement} area
 * @property {string | null} project The picked folder. Empty is none, and null follows the suggestion.
 * @property {Attachments} attachments
 */

/** @typedef {{text: string, project: string | null, uploads: Upload[]}} Unsaved */
/** @typedef {Unsaved & {changeId: string, suggested?: string, isFollowed?: boolean}} Capture */
/** @typedef {{message: string, action?: string, hasWarnings?: boolean, isError?: boolean}} Outcome */

/**
 * Ideas on their way to the archive. One leaves the composer as it is sent, so that typing can go
 * on and a second Enter finds nothing to send, and comes back if the archive lacks it.
 */
export class Outbox {
  /** @type {Capture[]} */
  #sending = [];
  /**
   * Captures whose request failed. They keep their ids, since only the reply may have been lost.
   * @type {Capture[]}
   */
  #failed = [];
  /** @type {string | null} The project that was shown when those came back. */
  #returnedProject = null;
  #contents;
  #source;

  /** @param {Contents} contents @param {string} source */
  constructor(contents, source) {
    this.#contents = contents;
    this.#source = source;
  }

  get isSending() {
    return this.#sending.length > 0;
  }

  /** Whether a capture has to wait for a picture. */
  get isUploading() {
    return this.#sending.some(({ uploads }) => uploads.some(({ id }) => !id));
  }

  /** @returns {Unsaved} All that is not known to be saved. */
  get unsaved() {
    const { area, project, attachments } = this.#contents;
    const all = [...this.#sending, { text: area.value, project, uploads: attachments.uploads }];
    return {
      text: all.flatMap(({ text }) => text || []).join("\n"),
      project: project ?? this.#sending.at(-1)?.project ?? null,
      uploads: all.flatMap(({ uploads }) => uploads),
    };
  }

  /**
   * Moves the composer's contents into the queue. Call `flush` next.
   * @param {string} [suggested] The project if none is picked. Triage may change it.
   */
  take(suggested) {
    const { area, project, attachments } = this.#contents;
    let text = area.value;
    let uploads = attachments.take();
    // A failed capture that still starts the contents is sent again under its old id.
    for (const capture of this.#failed.splice(0)) {
      const others = uploads.filter((upload) => !capture.uploads.includes(upload));
      const hasItsPictures = uploads.length - others.length === capture.uploads.length;
      const isAll = text === capture.text && !others.length;
      const isStart = !capture.text || `${text}\n`.startsWith(`${capture.text}\n`);
      if (!hasItsPictures || !(isAll || (capture.isFollowed && isStart))) break;
      this.#sending.push(project === this.#returnedProject ? capture : { ...capture, project });
      if (capture.text) text = text.slice(capture.text.length + 1);
      uploads = others;
    }
    if (text.trim() || uploads.length) {
      this.#sending.push({ text, project, uploads, suggested, changeId: newChangeId() });
    }
    area.value = "";
    this.#contents.project = null;
  }

  /**
   * Sends the queued captures in order, and stops at the first that fails.
   * @returns {Promise<Outcome | null>} The last reply, after any earlier one that has a warning.
   */
  async flush() {
    /** @type {Outcome | null} */
    let outcome = null;
    while (this.isSending) {
      const latest = await this.#send(this.#sending[0]);
      if (outcome?.hasWarnings) {
        latest.message = `${outcome.message}\n${latest.message}`;
        latest.hasWarnings = true;
      }
      outcome = latest;
      if (latest.isError) this.#giveBack();
      else this.#sending.shift();
    }
    return outcome;
  }

  /** @param {Capture} capture @returns {Promise<Outcome>} */
  async #send(capture) {
    const { text, project, suggested, changeId } = capture;
    const caller = { source: this.#source, change_id: changeId, folder: suggested };
    // A hub takes no folder from a device, only the name of a project.
    const request = { text, project: project ?? (IS_REMOTE ? suggested : undefined), caller };
    try {
      const attachments = await Promise.all(capture.uploads.map((each) => upload(each, capture)));
      const { message, action, warnings } = await call("add", { ...request, attachments });
      return { message, action, hasWarnings: warnings.length > 0 };
    } catch (error) {
      const { code, message } = asApiError(error);
      if (IS_REMOTE && code === "unreachable" && (await enqueue(request, capture.uploads))) {
        return { message: "Kept on this device, and sent when the hub answers." };
      }
      return { message, isError: code !== "kept" };
    }
  }

  /** Puts all that is unsent back into the composer. */
  #giveBack() {
    const { text, project, uploads } = this.unsaved;
    this.#failed = this.#sending.splice(0).map((capture) => ({
      ...capture,
      isFollowed: capture.text !== text || capture.uploads.length !== uploads.length,
    }));
    this.#returnedProject = project;
    this.#contents.area.value = text;
    this.#contents.project = project;
    this.#contents.attachments.show(uploads);
  }
}

/**
 * Sends a capture's picture. One that is refused for good leaves it, so that the rest can be saved.
 * @param {Upload} picture
 * @param {Capture} capture
 */
async function upload(picture, capture) {
  try {
    return await picture.send();
  } catch (error) {
    if (isFinal(asApiError(error))) {
      capture.uploads = capture.uploads.filter((other) => other !== picture);
    }
    throw error;
  }
}
