/** Turns the files and folders that a user hands over into the arguments of an import. */

import { ApiError } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { base64Of } from "../../lib/files.js";

/**
 * A file, or a folder's files by paths that start with its name.
 * @typedef {{name: string, file: File} | {name: string, files: Map<string, File>}} Backlog
 */

// The server's limit.
const MAX_BYTES = 20 * 1024 * 1024;
// The folders of beads and Backlog.md. Anything else in a repository is not even listed.
const BACKLOG_FOLDERS = ["backlog", ".backlog", ".beads"];
const INNER_FOLDERS = [
  "tasks",
  "drafts",
  "completed",
  "archive",
  "milestones",
  "decisions",
  "docs",
];
const WANTED_FILE = /\.md$|^config\.ya?ml$|^(issues|beads)\.jsonl$/;
// As in `shop/backlog/archive/tasks`.
const MAX_DEPTH = 4;

/** @param {string[]} parts The path of a folder, from the one that was handed over. */
function isWantedFolder(parts) {
  const [first, ...rest] = parts.slice(1);
  const inner = BACKLOG_FOLDERS.includes(first) ? rest : parts.slice(1);
  return parts.length <= MAX_DEPTH && inner.every((part) => INNER_FOLDERS.includes(part));
}

/** @param {string[]} parts */
function isWantedFile(parts) {
  return WANTED_FILE.test(parts.at(-1) ?? "") && isWantedFolder(parts.slice(0, -1));
}

/**
 * Returns what a drop holds. Call it during the event, after which the browser empties the drop.
 * @param {DataTransfer} dropped
 * @returns {Promise<Backlog[]>}
 */
export function backlogsIn(dropped) {
  const items = [...dropped.items].filter(({ kind }) => kind === "file");
  const handed = items.map((item) => ({ entry: item.webkitGetAsEntry(), file: item.getAsFile() }));
  return Promise.all(
    handed.map(async ({ entry, file }) => {
      if (entry?.isDirectory) return { name: entry.name, files: new Map(await filesBelow(entry)) };
      if (!file) throw new ApiError("invalid", "What was dropped cannot be read.");
      return { name: file.name, file };
    }),
  );
}

/** @param {FileSystemEntry} entry @returns {Promise<[string, File][]>} */
async function filesBelow(entry) {
  const parts = entry.fullPath.split("/").filter(Boolean);
  /** @template Value @param {(resolve: (value: Value) => void, fail: () => void) => void} ask */
  const asked = (ask) =>
    /** @type {Promise<Value>} */ (
      new Promise((resolve, reject) =>
        ask(resolve, () => reject(new ApiError("invalid", `${entry.name} cannot be read.`))),
      )
    );
  if (entry.isFile) {
    if (!isWantedFile(parts)) return [];
    const source = /** @type {FileSystemFileEntry} */ (entry);
    return [[parts.join("/"), await asked(source.file.bind(source))]];
  }
  if (!isWantedFolder(parts)) return [];
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  const found = [];
  // Each call gives only the next hundred.
  for (;;) {
    const entries = await asked(reader.readEntries.bind(reader));
    if (!entries.length) return found;
    found.push(...(await Promise.all(entries.map(filesBelow))).flat());
  }
}

/**
 * Opens the system's dialog for a file or a folder.
 * @param {"file" | "folder"} kind
 * @param {(backlog: Backlog) => unknown} take
 */
export function chooseBacklog(kind, take) {
  const input = h("input", { type: "file", hidden: true });
  input.webkitdirectory = kind === "folder";
  input.addEventListener("change", () => {
    const chosen = [...(input.files ?? [])];
    if (!chosen.length) return;
    if (kind === "file") return take({ name: chosen[0].name, file: chosen[0] });
    const wanted = chosen.filter((file) => isWantedFile(file.webkitRelativePath.split("/")));
    take({
      name: chosen[0].webkitRelativePath.split("/")[0],
      files: new Map(wanted.map((file) => [file.webkitRelativePath, file])),
    });
  });
  for (const type of ["change", "cancel"]) input.addEventListener(type, () => input.remove());
  document.body.append(input);
  input.click();
}

/**
 * Reads a backlog once, so that what is imported is what the preview showed.
 * @param {Backlog} backlog
 * @returns {Promise<{path: string, content?: string, files?: Record<string, string>}>}
 */
export async function argumentsFor(backlog) {
  const all = "file" in backlog ? [backlog.file] : [...backlog.files.values()];
  if (all.reduce((bytes, { size }) => bytes + size, 0) > MAX_BYTES) {
    const remedy = "`ideamine import ideas` takes any size.";
    throw new ApiError("invalid", `${backlog.name} is larger than 20 MiB. ${remedy}`);
  }
  if ("file" in backlog) return { path: backlog.name, content: await base64Of(backlog.file) };
  const encoded = [...backlog.files].map(async ([path, file]) => [path, await base64Of(file)]);
  return { path: backlog.name, files: Object.fromEntries(await Promise.all(encoded)) };
}
