/** @import { StoredPicture } from "../pictures/upload.js" */
/** @import { Contents, Unsaved } from "./outbox.js" */

import { call, IS_REMOTE, ignoreFailure } from "../../lib/api.js";
import { coalesced } from "../../lib/tasks.js";
import { alsoUnsavedIf } from "../../lib/unsaved.js";

/** @typedef {{text: string, project: string | null, pictures: StoredPicture[]}} StoredDraft */

const TEXT_KEY = "ideamine.draft";
const DETAILS_KEY = "ideamine.draft.details";

/** @returns {StoredDraft} The draft that a paired device keeps for itself. */
export function deviceDraft() {
  const { project = null, pictures = [] } = JSON.parse(localStorage.getItem(DETAILS_KEY) ?? "{}");
  return { text: localStorage.getItem(TEXT_KEY) ?? "", project, pictures };
}

/** @returns {Promise<StoredDraft>} */
async function readDraft() {
  if (IS_REMOTE) return deviceDraft();
  const { text, details } = await call("draft");
  return { text, project: details.project ?? null, pictures: details.pictures ?? [] };
}

/** @param {StoredDraft} draft */
async function writeDraft({ text, project, pictures }) {
  if (IS_REMOTE) {
    localStorage.setItem(TEXT_KEY, text);
    localStorage.setItem(DETAILS_KEY, JSON.stringify({ project, pictures }));
    return true;
  }
  const uploaded = pictures.flatMap(({ id, name }) => (id ? { id, name } : []));
  return call("draft", { text, details: { project, pictures: uploaded } });
}

/** @param {StoredDraft | null} a @param {StoredDraft | null} b */
const isSame = (a, b) => JSON.stringify(a) === JSON.stringify(b);

/** The unsaved idea. The app keeps it, so the box and the dashboard continue the same draft. */
export class Draft {
  /** @type {StoredDraft | null} What the app has, as far as we know. Null until it has answered. */
  #stored = null;
  #contents;
  #unsaved;
  #onLoaded;

  /**
   * @param {Contents} contents
   * @param {() => Unsaved} unsaved The contents, after any that have left and are being saved.
   * @param {() => void} onLoaded
   */
  constructor(contents, unsaved, onLoaded) {
    this.#contents = contents;
    this.#unsaved = unsaved;
    this.#onLoaded = onLoaded;
    addEventListener("pagehide", () => this.#store());
    alsoUnsavedIf(() => !this.#isStoredWhole());
  }

  /** Sends our draft if it has changed, and otherwise adopts the app's. */
  sync = coalesced(async () => {
    if (this.#stored === null || isSame(this.#ours(), this.#stored)) await this.#load();
    await this.#store();
  });

  /** A picture that has not been uploaded is in no draft. */
  #isStoredWhole() {
    const { uploads } = this.#unsaved();
    return isSame(this.#ours(), this.#stored) && uploads.every(({ stored }) => stored);
  }

  /** @returns {StoredDraft} */
  #ours() {
    const { text, project, uploads } = this.#unsaved();
    return { text, project, pictures: uploads.flatMap(({ stored }) => stored ?? []) };
  }

  /** Adopts the app's draft, unless the user has typed over the last one meanwhile. */
  async #load() {
    const theirs = await readDraft().catch(ignoreFailure);
    if (!theirs) return;
    const ours = this.#ours();
    const isFirst = this.#stored === null;
    if (!isSame(theirs, ours) && (isFirst || isSame(ours, this.#stored))) {
      const contents = this.#contents;
      const { area, attachments } = contents;
      // What was entered before the first answer joins the draft.
      const added = isFirst ? attachments.uploads.flatMap(({ stored }) => stored ?? []) : [];
      if (theirs.text !== ours.text) {
        area.value = [theirs.text, isFirst && area.value].filter(Boolean).join("\n");
      }
      contents.project = (isFirst ? contents.project : null) ?? theirs.project;
      attachments.adopt([...theirs.pictures, ...added]);
      this.#onLoaded();
    }
    this.#stored = theirs;
  }

  async #store() {
    const ours = this.#ours();
    if (this.#stored === null || isSame(ours, this.#stored)) return;
    if (await writeDraft(ours).catch(ignoreFailure)) this.#stored = ours;
  }
}
