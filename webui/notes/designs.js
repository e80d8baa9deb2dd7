/** Screenshots of designs. One is added by dropping it, pasting it or choosing its file. */

/** @import { Design } from "../lib/operations.js" */

import { act, changes, redrawAfter } from "../components/changes.js";
import { blank, button, iconButton, notice } from "../components/controls.js";
import { formDialog } from "../components/form-dialog.js";
import { keepLive } from "../components/loaded.js";
import { moreButton, shownCount } from "../components/more.js";
import { withProgress } from "../components/progress.js";
import { searchField } from "../components/search-field.js";
import { ApiError, asApiError, call } from "../lib/api.js";
import { fill, h, styled } from "../lib/dom.js";
import { base64Of } from "../lib/files.js";
import { count } from "../lib/format.js";
import { startJob } from "../lib/jobs.js";
import { route } from "../lib/route.js";
import { queue } from "../lib/tasks.js";
import { canUse } from "../models/actions.js";
import { noteAddress } from "./links.js";

// Checked here, so that a file that is too large is not uploaded only to be refused.
const MAX_BYTES = 20 * 1024 * 1024;
const FIRST_SHOWN = 60;
/**
 * Each design's preview, by its note, with the version of the image that it shows.
 * @type {Map<string, {version: string, url?: string, problem?: string}>}
 */
const previews = new Map();
const inTurn = queue();

/** @param {AbortSignal} until */
export function designs(until) {
  const refusals = h("div", { class: "refusals", role: "alert" });
  /** @param {FileList | null} [files] */
  const add = (files) => addAll([...(files ?? [])], refusals);
  /** @type {HTMLInputElement} */
  const chooser = h("input", {
    type: "file",
    accept: "image/png,image/jpeg,image/webp,image/gif",
    multiple: true,
    hidden: true,
    onchange: () => add(chooser.files).then(() => (chooser.value = "")),
  });
  const choose = () => button("Add", () => chooser.click(), { icon: "plus", class: "primary" });
  const tiles = keepLive(h("div", { class: "tiles" }), until, async () => {
    const vibe = (route.value.options.q ?? "").trim();
    const key = `designs ${vibe}`;
    const limit = shownCount(key, FIRST_SHOWN);
    const { designs: listed, total, matching } = await call("designs", { vibe, limit });
    if (!listed.length) {
      if (vibe) return [blank("search", "No design is like that", "Try a colour, or a mood.")];
      const advice =
        "Drop or paste a screenshot of a look that you like. Claude can then recall it by its vibe.";
      return [blank("image", "No designs yet", advice, choose())];
    }
    const others = listed.slice(matching);
    const remark = matching ? "Less alike:" : "No design matches well. These are the nearest:";
    return [
      listed.slice(0, matching).map(tile),
      others.length > 0 && h("p", { class: "muted across" }, remark),
      others.map(tile),
      moreButton(key, listed.length, total),
    ];
  });
  const options = { signal: until };
  addEventListener(
    "paste",
    (event) => add(/** @type {ClipboardEvent} */ (event).clipboardData?.files),
    options,
  );
  addEventListener("dragover", (event) => event.preventDefault(), options);
  addEventListener(
    "drop",
    (event) => {
      event.preventDefault();
      add(event.dataTransfer?.files);
    },
    options,
  );
  return h(
    "div",
    { class: "view" },
    h(
      "header",
      { class: "toolbar wrapping" },
      h("h1", {}, "Designs"),
      searchField("Search by vibe", until),
      choose(),
      chooser,
    ),
    h("div", { class: "page-scroll" }, refusals, tiles),
  );
}

/**
 * Adds images one by one. Those that are refused are listed, since a toast gives way to the next.
 * @param {File[]} files
 * @param {HTMLElement} refusals
 */
async function addAll(files, refusals) {
  if (!files.length) return;
  fill(refusals);
  /** @type {Design[]} */
  const added = [];
  const known = [];
  for (const file of files) {
    try {
      const { design, is_new } = await redrawAfter(upload(file));
      if (design && is_new) added.push(design);
      else known.push(`${file.name} is kept already, as “${design?.title}”.`);
    } catch (error) {
      const { message } = asApiError(error);
      const named = message.includes(file.name) ? message : `${file.name}: ${message}`;
      const row = h("div", { class: "row" }, notice("problem", named));
      row.append(iconButton("close", `Dismiss the error of ${file.name}`, () => row.remove()));
      refusals.append(row);
    }
  }
  const kept =
    files.length === 1 ? files[0].name : `${added.length} of ${count(files.length, "image")}`;
  const message = [added.length > 0 && `Kept ${kept}.`, ...known].filter(Boolean).join(" ");
  const undo = async () => {
    for (const { note, version } of added) await call("delete_design", { note, version });
  };
  act(Promise.resolve(), message, added.length ? undo : undefined);
}

/**
 * Stores an image as a design, and follows the job that describes it, if there is one.
 * @param {File} file
 */
async function upload(file) {
  if (file.size > MAX_BYTES) throw new ApiError("invalid", `${file.name} is larger than 20 MiB.`);
  const data = await base64Of(file);
  const start = await call("add_design", { name: file.name, data, wait: false });
  if (start.job) act(withProgress("Describing it…", start));
  return start;
}

/** @param {Design} design */
function tile(design) {
  const { note, title, caption, version, palette, description, is_described } = design;
  if (previews.get(note)?.version !== version) fetchPreview(design);
  const { url, problem } = previews.get(note) ?? {};
  const mood = /^- Mood: (.*)/m.exec(description) ?? /^- Tone: (.*)/m.exec(description);
  const describe = () =>
    act(withProgress("Describing it…", startJob("describe_design", { note })), (result) =>
      result === null ? "" : `Described “${title}”`,
    );
  const remove = () =>
    act(
      call("delete_design", { note, version }),
      `Moved “${title}” to the vault's trash`,
      ({ trashed }) => call("restore_design", { trashed }),
    );
  const controls = [
    button("Edit", () => askToEdit(design), { icon: "pencil", class: "ghost" }),
    !is_described &&
      canUse("memory") &&
      button("Describe", describe, { icon: "sparkle", class: "ghost" }),
    button("Delete", remove, { icon: "removed", class: "ghost" }),
  ];
  // With the version in each key, a control is never left acting on the design that it replaced.
  for (const control of controls) if (control) control.dataset.key += ` ${note} ${version}`;
  return h(
    "section",
    { class: "panel design" },
    h(
      "a",
      { href: noteAddress(note), "data-key": note, title },
      url ? h("img", { src: url, alt: "" }) : h("span", { class: "no-image muted" }, problem),
      h("h2", { class: "clipped", dir: "auto" }, title),
    ),
    caption !== title && caption && h("p", { class: "snippet", dir: "auto" }, caption),
    palette.length > 0 &&
      h(
        "p",
        { class: "swatches", role: "img", "aria-label": palette.join(", ") },
        palette.map((colour) => styled(h("i", { title: colour }), { background: colour })),
      ),
    h("p", { class: "muted snippet", dir: "auto" }, mood?.[1]),
    h("div", { class: "row" }, controls),
  );
}

/** @param {Design} design */
function askToEdit({ note, title, caption }) {
  const load = async () => {
    const now = (await call("designs", { limit: 0 })).designs.find((other) => other.note === note);
    return now && { title: now.title, caption: now.caption };
  };
  formDialog(
    "Edit the design",
    [
      { name: "title", label: "Title", value: title },
      {
        name: "caption",
        label: "Caption",
        value: caption,
        rows: 4,
        hint: "What you like about it",
      },
    ],
    async (values, base) => {
      const before = { ...base };
      const { design, message } = await call("edit_design", { note, ...values, base });
      const saved = { title: design.title, caption: design.caption };
      act(Promise.resolve(), message, () => call("edit_design", { note, ...before, base: saved }));
    },
    { subject: { key: note, name: title }, editing: { key: note, load } },
  );
}

/**
 * Fetches a design's preview. They go one at a time, so that the server has a thread left for
 * hooks.
 * @param {Design} design
 */
async function fetchPreview({ note, version }) {
  /** @type {{version: string, url?: string, problem?: string}} */
  const preview = { version };
  previews.set(note, preview);
  try {
    preview.url = (await inTurn(() => call("design_preview", { note }))).url;
  } catch (error) {
    const { code, message } = asApiError(error);
    // The next poll tries again, unless the image itself is at fault.
    if (!["invalid", "not_found"].includes(code)) return void previews.delete(note);
    preview.problem = message;
  }
  changes.set(changes.value + 1);
}
