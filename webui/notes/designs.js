/** Screenshots of designs. One is added by dropping it, pasting it or choosing its file. */

/** @import { Design } from "../lib/operations.js" */

import { act, changes } from "../components/changes.js";
import { blank, button } from "../components/controls.js";
import { keepLive } from "../components/loaded.js";
import { withProgress } from "../components/progress.js";
import { searchField } from "../components/search-field.js";
import { ApiError, call, ignoreFailure } from "../lib/api.js";
import { h, styled } from "../lib/dom.js";
import { base64Of } from "../lib/files.js";
import { startJob } from "../lib/jobs.js";
import { route } from "../lib/route.js";
import { queue } from "../lib/tasks.js";
import { canUse } from "../models/actions.js";
import { noteAddress } from "./links.js";

// Checked here, so that a file that is too large is not uploaded only to be refused.
const MAX_BYTES = 20 * 1024 * 1024;
/**
 * Each design's preview, by its note. Null while it is being fetched.
 * @type {Map<string, string | null>}
 */
const previews = new Map();
const inTurn = queue();

/** @param {AbortSignal} until */
export function designs(until) {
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
    const { q: vibe = "" } = route.value.options;
    const matches = (await call("designs", { vibe })).designs;
    if (matches.length) return matches.map(tile);
    if (vibe) return [blank("search", "No design is like that", "Try a colour, or a mood.")];
    const advice =
      "Drop or paste a screenshot of a look that you like. Claude can then recall it by its vibe.";
    return [blank("image", "No designs yet", advice, choose())];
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
    h("div", { class: "page-scroll" }, tiles),
  );
}

/** @param {FileList | null} [files] */
async function add(files) {
  for (const file of [...(files ?? [])]) await act(upload(file), `Kept ${file.name}`);
}

/**
 * Stores an image as a design, and follows the job that describes it, if there is one.
 * @param {File} file
 */
async function upload(file) {
  if (file.size > MAX_BYTES) throw new ApiError("invalid", `${file.name} is larger than 20 MiB.`);
  const start = await startJob("add_design", { name: file.name, data: await base64Of(file) });
  if (start.job) act(withProgress("Describing it…", start));
}

/** @param {Design} design */
function tile({ note, title, palette, description, is_described }) {
  if (!previews.has(note)) fetchPreview(note);
  const mood = /^- Mood: (.*)/m.exec(description) ?? /^- Tone: (.*)/m.exec(description);
  const describe = () => act(withProgress("Describing it…", startJob("describe_design", { note })));
  const src = previews.get(note);
  return h(
    "section",
    { class: "panel design" },
    h(
      "a",
      { href: noteAddress(note), "data-key": note },
      src ? h("img", { src, alt: "" }) : h("span", { class: "no-image" }),
      h("h2", { class: "clipped", dir: "auto" }, title),
    ),
    h(
      "p",
      { class: "swatches", role: "img", "aria-label": palette.join(", ") },
      palette.map((colour) => styled(h("i", { title: colour }), { background: colour })),
    ),
    h("p", { class: "muted snippet", dir: "auto" }, mood?.[1]),
    !is_described &&
      canUse("memory") &&
      button("Describe", describe, {
        icon: "sparkle",
        class: "ghost",
        "data-key": `describe ${note}`,
      }),
  );
}

/**
 * Fetches a design's preview. They go one at a time, so that the server has a thread left for
 * hooks.
 * @param {string} note
 */
async function fetchPreview(note) {
  previews.set(note, null);
  const preview = await inTurn(() => call("design_preview", { note })).catch(ignoreFailure);
  previews.set(note, preview?.url ?? null);
  changes.set(changes.value + 1);
}
