/** A picture on its way to the server. */

import { ApiError, call, IS_REMOTE } from "../../lib/api.js";
import { base64Of } from "../../lib/files.js";
import { queue } from "../../lib/tasks.js";
import { keepFile, keptFile } from "../../sync/kept-files.js";

/**
 * How a draft or the offline queue names a picture: by the server's id, or until there is one, by
 * the key under which the device keeps the file.
 * @typedef {{name: string, id?: string, key?: string}} StoredPicture
 */

// As in base/limits.py.
const MAX_BYTES = 20 * 1024 * 1024;
export const MAX_PICTURES = 20;

// One at a time, which leaves the server free for captures.
const inTurn = queue();

/** @param {{type: string}} file */
export const isImage = (file) => file.type.startsWith("image/");

/**
 * Returns whether the server will never take what it has refused with this error.
 * @param {ApiError} error
 */
export const isFinal = (error) => error.code === "invalid";

/**
 * Returns why a file is not worth sending, or null. The server judges its content.
 * @param {File} file
 */
export function objectionTo(file) {
  if (file.type && !isImage(file)) return `${file.name} is no picture.`;
  return file.size > MAX_BYTES ? `${file.name} is larger than 20 MiB. Scale it down.` : null;
}

export class Upload {
  /** @type {Promise<{id: string, name: string}> | null} */
  #sending = null;

  /** @param {StoredPicture} picture @param {File | null} file */
  constructor({ name, id, key }, file = null) {
    this.name = name;
    this.id = id;
    this.key = key;
    this.file = file;
  }

  /** @param {File} file */
  static of(file) {
    return new Upload({ name: file.name }, file);
  }

  /** @returns {StoredPicture | null} Null while nothing but this page has the picture. */
  get stored() {
    const { name, id, key } = this;
    if (id) return { id, name };
    return key ? { key, name } : null;
  }

  /** Has a paired device keep the file, for as long as the hub lacks it. */
  async keep() {
    if (IS_REMOTE && this.file && !this.stored) this.key = (await keepFile(this.file)) ?? undefined;
  }

  /** Returns the file, if this page or the device has it. */
  async content() {
    if (this.key) this.file ??= await keptFile(this.key);
    return this.file;
  }

  /** Sends the picture unless that is done or under way, and returns what `add` takes. */
  send() {
    const { id, name } = this;
    if (id) return Promise.resolve({ id, name });
    this.#sending ??= inTurn(() => this.#post()).finally(() => {
      this.#sending = null;
    });
    return this.#sending;
  }

  async #post() {
    const { name } = this;
    const file = await this.content();
    if (!file) throw new ApiError("invalid", `This device no longer has ${name}. Add it again.`);
    const { picture } = await call("add_picture", { data: await base64Of(file), name });
    this.id = picture.id;
    return { id: picture.id, name };
  }
}
