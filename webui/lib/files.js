/** Downloads and uploads. */

import { ApiError } from "./api.js";
import { h } from "./dom.js";

// A web view reads the blob only after its save dialog has been answered.
const BLOB_LIFETIME_MILLISECONDS = 600_000;

/**
 * Saves text as a file through the browser's download.
 * @param {string} name
 * @param {string} text
 * @param {string} type Its media type.
 */
export function downloadText(name, text, type) {
  downloadBlob(name, new Blob([text], { type }));
}

/** @param {string} name @param {Blob} blob */
export function downloadBlob(name, blob) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();

  setTimeout(() => URL.revokeObjectURL(href), BLOB_LIFETIME_MILLISECONDS);
}

/**
 * Returns a file's content in Base64.
 * @param {File} file
 * @returns {Promise<string>}
 */
export function base64Of(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(`${reader.result}`.split(",")[1] ?? "");
    reader.onerror = () => reject(new ApiError("invalid", `${file.name} cannot be read.`));
    reader.readAsDataURL(file);
  });
}
