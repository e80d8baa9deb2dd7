import { call, IS_REMOTE, ignoreFailure } from "../../lib/api.js";
import { coalesced } from "../../lib/tasks.js";

const KEY = "ideamine.draft";

/**
 * Returns the stored draft, after replacing it if a text is given. A paired device keeps its own.
 * @param {string} [text] Replaces it.
 */
async function storedDraft(text) {
  if (!IS_REMOTE) return call("draft", { text });
  if (text !== undefined) localStorage.setItem(KEY, text);
  return { text: localStorage.getItem(KEY) ?? "" };
}

/** The unsaved text. The app keeps it, so the box and the dashboard continue the same draft. */
export class Draft {
  /** @type {string | null} What the app has, as far as we know. Null until it has answered. */
  #stored = null;
  #area;
  #read;
  #onLoaded;

  /**
   * @param {HTMLTextAreaElement} area
   * @param {() => string} read The area's text, after any that has left it and is being saved.
   * @param {() => void} onLoaded
   */
  constructor(area, read, onLoaded) {
    this.#area = area;
    this.#read = read;
    this.#onLoaded = onLoaded;
    addEventListener("pagehide", () => this.#store());
  }

  /** Sends our text if it has changed, and otherwise adopts the app's. */
  sync = coalesced(async () => {
    if (this.#stored === null || this.#read() === this.#stored) await this.#load();
    await this.#store();
  });

  /** Adopts the app's draft, unless the user has typed over the last one meanwhile. */
  async #load() {
    const reply = await storedDraft().catch(ignoreFailure);
    if (!reply) return;
    const ours = this.#read();
    const isTypedOver = this.#stored !== null && ours !== this.#stored;
    if (!isTypedOver && reply.text !== ours) {
      const typedMeanwhile = this.#stored === null ? this.#area.value : "";
      this.#area.value = [reply.text, typedMeanwhile].filter(Boolean).join("\n");
      this.#onLoaded();
    }
    this.#stored = reply.text;
  }

  async #store() {
    const text = this.#read();
    if (this.#stored === null || text === this.#stored) return;
    if (await storedDraft(text).catch(ignoreFailure)) this.#stored = text;
  }
}
