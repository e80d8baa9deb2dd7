/** The pictures of an idea that is being typed. */

/** @import { StoredPicture } from "../pictures/upload.js" */

import { iconButton } from "../../components/controls.js";
import { asApiError, IS_REMOTE } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { thumbnail } from "../pictures/thumbnail.js";
import { isFinal, MAX_PICTURES, objectionTo, Upload } from "../pictures/upload.js";

/** A row of removable thumbnails. Each picture is sent at once, so that saving need not wait. */
export class Attachments {
  element = h("ul", { class: "pictures", "aria-label": "Pictures" });
  /** @type {Upload[]} */
  uploads = [];
  /** @type {Map<string, Upload | null>} What has gone wrong, with a picture that may yet mend it. */
  #problems = new Map();
  /** @type {WeakMap<Upload, HTMLElement>} */
  #previews = new WeakMap();
  #onChange;

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.#onChange = onChange;
  }

  /** A line for each failure. Only new files or a save clear those of files that were refused. */
  get problems() {
    const lasting = [...this.#problems].filter(
      ([, upload]) => !upload || (!upload.id && this.uploads.includes(upload)),
    );
    return lasting.map(([message]) => message);
  }

  /**
   * Adds files after the pictures that are there.
   * @param {File[]} files
   * @param {{waits?: boolean}} [options] With `waits`, none is sent before the user saves.
   */
  add(files, { waits = false } = {}) {
    this.#problems.clear();
    for (const file of files) {
      const isFull = this.uploads.length >= MAX_PICTURES;
      const problem = isFull
        ? `An idea holds ${MAX_PICTURES} pictures at most.`
        : objectionTo(file);
      if (problem) {
        this.#problems.set(problem, null);
        continue;
      }
      const upload = Upload.of(file);
      this.uploads.push(upload);
      upload.keep().then(this.#onChange);
      if (!waits) this.#send(upload);
    }
    this.#changed();
  }

  /** Hands the pictures over to be saved. */
  take() {
    const taken = this.uploads;
    this.#problems.clear();
    this.show([]);
    return taken;
  }

  /**
   * Replaces the pictures by those of a draft. Any that no draft can hold yet stay.
   * @param {StoredPicture[]} pictures
   */
  adopt(pictures) {
    const adopted = pictures.map((picture) => new Upload(picture));
    this.show([...adopted, ...this.uploads.filter(({ stored }) => !stored)]);
  }

  /** @param {Upload[]} uploads */
  show(uploads) {
    // The same picture twice is one picture to the server.
    this.uploads = uploads.filter(
      ({ id }, at) => !id || uploads.findIndex((other) => other.id === id) === at,
    );
    fill(
      this.element,
      this.uploads.map((upload) =>
        h(
          "li",
          { class: upload.id || upload.key ? null : "unsent", title: upload.name },
          this.#preview(upload),
          iconButton("close", `Remove ${upload.name}`, () => this.#remove(upload)),
        ),
      ),
    );
  }

  /** @param {Upload} upload */
  async #send(upload) {
    try {
      await upload.send();
    } catch (error) {
      const failure = asApiError(error);
      if (!this.uploads.includes(upload)) return; // It was removed, or the outbox reports it.
      if (isFinal(failure)) {
        this.#problems.set(failure.message, null);
        return this.#remove(upload);
      }
      // A paired device has kept it, and that is no failure.
      const message = `A picture is not uploaded yet. ${failure.message}`;
      if (!(IS_REMOTE && failure.code === "unreachable")) this.#problems.set(message, upload);
    }
    this.#changed();
  }

  /** @param {Upload} upload */
  #remove(upload) {
    this.uploads = this.uploads.filter((other) => other !== upload);
    this.#changed();
  }

  #changed() {
    this.show(this.uploads);
    this.#onChange();
  }

  /**
   * Returns a picture's box, drawn from the file itself if that is at hand.
   * @param {Upload} upload
   */
  #preview(upload) {
    const { id, name } = upload;
    if (id && !upload.file) return thumbnail(id, name);
    const drawn = this.#previews.get(upload);
    if (drawn) return drawn;
    const box = h("span", { class: "thumbnail" });
    this.#previews.set(upload, box);
    upload.content().then((file) => {
      if (!file) return;
      const src = URL.createObjectURL(file);
      const release = () => URL.revokeObjectURL(src);
      fill(
        box,
        h("img", { src, alt: name, draggable: "false", onload: release, onerror: release }),
      );
    });
    return box;
  }
}
