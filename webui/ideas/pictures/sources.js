/** Two ways in which a user hands a page pictures: a paste and the file dialog. */

import { iconButton } from "../../components/controls.js";
import { h } from "../../lib/dom.js";

/**
 * Returns the files of a paste, or none if it is meant as text. Word and Excel put a picture of the
 * copied text beside it, whereas a file manager puts the names of the copied files, and a browser
 * the address of the copied image.
 * @param {ClipboardEvent} event
 */
export function pastedFiles({ clipboardData: clipboard }) {
  if (!clipboard) return [];
  const files = [...clipboard.files];
  const lines = clipboard.getData("text/plain").match(/\S.*/g) ?? [];
  const isName = (/** @type {string} */ line) =>
    files.some(({ name }) => [name, encodeURI(name)].some((end) => line.trim().endsWith(end)));
  const isAddress =
    /^https?:\S+$/.test(lines.join("\n")) && /<img\b/i.test(clipboard.getData("text/html"));
  return lines.every(isName) || isAddress ? files.map(withTellingName) : [];
}

/**
 * Browsers call every image from the clipboard "image.png", which would make a poor title.
 * @param {File} file
 */
function withTellingName(file) {
  const suffix = /^image(\.\w+)$/.exec(file.name)?.[1];
  return suffix ? new File([file], `Pasted picture${suffix}`, { type: file.type }) : file;
}

/**
 * Opens the system's dialog for images. On a phone, that is the gallery.
 * @param {(files: File[]) => unknown} take
 */
export function chooseFiles(take, { usesCamera = false } = {}) {
  const input = h("input", {
    type: "file",
    accept: "image/*",
    multiple: !usesCamera,
    capture: usesCamera ? "environment" : null,
    hidden: true,
  });
  input.addEventListener("change", () => take([...(input.files ?? [])]));
  for (const type of ["change", "cancel"]) input.addEventListener(type, () => input.remove());
  // iOS sends no event for an input that is outside the document.
  document.body.append(input);
  input.click();
}

/**
 * Builds a button for the camera on a touch screen, since Android's gallery does not offer that.
 * @param {(files: File[]) => unknown} take
 */
export function cameraButton(take) {
  const shoot = () => chooseFiles(take, { usesCamera: true });
  return matchMedia("(pointer: coarse)").matches && iconButton("camera", "Take a photo", shoot);
}
