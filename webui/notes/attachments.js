/** The files that a note shows or links to. */

import { toast, toastFailure } from "../components/toast.js";
import { ApiError, call, fetchFile, ignoreFailure } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { downloadBlob } from "../lib/files.js";
import { noteAddress } from "./links.js";

/** @param {string} path */
export function isCanvas(path) {
  return path.toLowerCase().endsWith(".canvas");
}

/**
 * Builds a link to a file. A canvas opens in the reader.
 * @param {string} path
 * @param {(HTMLElement | string)[]} words
 */
export function fileLink(path, words) {
  if (isCanvas(path)) return h("a", { href: noteAddress(path), title: path }, words);
  const link = h("a", { href: location.hash, title: `Open ${path}` }, words);
  link.addEventListener("click", (event) => {
    event.preventDefault();
    if (event.detail < 2) open(path).catch(toastFailure);
  });
  return link;
}

/**
 * Has the system open a file, or else downloads it.
 * @param {string} path
 */
async function open(path) {
  const { is_opened, message } = await call("open_attachment", { path });
  if (is_opened) return toast(message);
  const blob = await fetchFile(`/attachment?${new URLSearchParams({ path })}`);
  if (!blob) throw new ApiError("not_found", `${path} is no longer in the vault.`);
  downloadBlob(path.slice(path.lastIndexOf("/") + 1), blob);
}

/**
 * Shows a link to an image, and replaces it with the image once that has been fetched.
 * @param {string} path
 * @param {string | null} width
 * @param {(HTMLElement | string)[]} words
 */
export function image(path, width, words) {
  const link = fileLink(path, words);
  call("note_image", { note: "", image: path }).then(
    ({ url }) => link.replaceWith(h("img", { src: url, alt: link.textContent, width })),
    // One that is too large to show can still be opened.
    ignoreFailure,
  );
  return link;
}
