/** The ways in which a user hands a page pictures: a paste, a drop, and the file dialog. */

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

/** @param {DragEvent} event */
export const hasFiles = (event) => Boolean(event.dataTransfer?.types.includes("Files"));

/** Keeps a dropped file or link from replacing the page, in a window that has no Back button. */
export function stayOnDrop() {
  for (const type of /** @type {const} */ (["dragover", "drop"])) {
    addEventListener(type, (event) => {
      const isTyping = event.target instanceof Element && event.target.matches("textarea, input");
      if (hasFiles(event) || !isTyping) event.preventDefault();
    });
  }
}

/**
 * Opens the system's dialog for images. On a phone, that offers the gallery and the camera.
 * @param {(files: File[]) => unknown} take
 */
export function chooseFiles(take) {
  const input = h("input", { type: "file", accept: "image/*", multiple: true, hidden: true });
  input.addEventListener("change", () => take([...(input.files ?? [])]));
  for (const type of ["change", "cancel"]) input.addEventListener(type, () => input.remove());
  // iOS sends no event for an input that is outside the document.
  document.body.append(input);
  input.click();
}
