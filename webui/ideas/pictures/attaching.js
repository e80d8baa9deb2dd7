/** Gives pasted and dropped pictures to the idea that they are aimed at, or to a new one. */

/** @import { Target } from "../actions.js" */

import { toast } from "../../components/toast.js";
import { undoLast } from "../../components/undo.js";
import { asApiError } from "../../lib/api.js";
import { count } from "../../lib/format.js";
import { route } from "../../lib/route.js";
import { hasFiles } from "../../lib/window-files.js";
import { update } from "../actions.js";
import { cardById, cardByUid } from "../archive.js";
import { newIdeaWith } from "../composer/new-idea.js";
import { isAmongIdeas } from "../selection.js";
import { pastedFiles } from "./sources.js";
import { isFinal, isImage, objectionTo, Upload } from "./upload.js";

/**
 * Adds files to an idea as one change. Those that fail are named, and can be tried again.
 * @param {Target} idea
 * @param {File[]} files
 */
export async function attach(idea, files) {
  toast(`Adding ${count(files.length, "picture")} to #${idea.id}…`, { stays: true });
  const sent = [];
  const problems = new Set(files.flatMap((file) => objectionTo(file) ?? []));
  /** @type {File[]} */
  const unsent = [];
  for (const file of files.filter((each) => !objectionTo(each))) {
    try {
      sent.push(await Upload.of(file).send());
    } catch (error) {
      const failure = asApiError(error);
      problems.add(isFinal(failure) ? failure.message : `Not added. ${failure.message}`);
      if (!isFinal(failure)) unsent.push(file);
    }
  }
  const lines = [...problems];
  const present = cardByUid(idea.uid)?.pictures ?? [];
  const fresh = new Set(sent.map(({ id }) => id).filter((id) => !present.includes(id)));
  if (sent.length && !fresh.size) {
    const known = `#${idea.id} has ${sent.length === 1 ? "that picture" : "those pictures"} already.`;
    if (!problems.size) return toast(known);
    lines.unshift(known);
  }
  if (fresh.size) {
    const added = `Added ${count(fresh.size, "picture")} to #${idea.id}`;
    const isAdded = await update([idea], { attach: sent }, added);
    if (!isAdded || !problems.size) return;
    lines.unshift(added);
  }
  const retry = { label: "Try again", run: () => attach(idea, unsent) };
  // Any later change replaces this toast, so the last change is this one.
  const undo = fresh.size ? { label: "Undo", run: undoLast } : undefined;
  toast(lines.join("\n"), { isError: true, button: unsent.length ? retry : undo });
}

/** @param {number | null} id */
function liveCard(id) {
  const card = cardById(id);
  return card?.lane === "removed" ? undefined : card;
}

/**
 * Returns the ticket, card or table row under a drag, and its idea.
 * @param {DragEvent} event
 */
function aimOf({ target }) {
  const element = target instanceof Element && target.closest(".ticket, .virtual > [id^=idea-]");
  if (!element) return null;
  const isTicket = element.matches(".ticket");
  const card = liveCard(isTicket ? route.value.idea : Number(element.id.slice("idea-".length)));
  return card ? { element, card } : null;
}

/** Listens for pictures anywhere in the dashboard. A dialog takes its own. */
export function acceptPictures() {
  const isBehindDialog = () => Boolean(document.querySelector("dialog[open]"));
  /** @param {Element} [element] */
  function highlight(element) {
    document.querySelector(".takes-picture")?.classList.remove("takes-picture");
    element?.classList.add("takes-picture");
  }

  addEventListener("paste", (event) => {
    const files = pastedFiles(event);
    const card = liveCard(route.value.idea);
    if (event.defaultPrevented || isBehindDialog() || !files.some(isImage)) return;
    // Other pages, such as the designs, have uses of their own for an image.
    if (!card && !isAmongIdeas()) return;
    event.preventDefault();
    if (card) attach(card, files);
    else newIdeaWith({ files });
  });
  addEventListener("dragover", (event) => {
    const hasImage = hasFiles(event) && [...(event.dataTransfer?.items ?? [])].some(isImage);
    highlight(hasImage ? aimOf(event)?.element : undefined);
  });
  addEventListener("dragleave", () => highlight());
  addEventListener("drop", (event) => {
    highlight();
    const files = [...(event.dataTransfer?.files ?? [])];
    const aim = aimOf(event);
    // Other files are backlogs to import.
    if (isBehindDialog() || !files.some(isImage)) return;
    if (aim) attach(aim.card, files);
    else if (isAmongIdeas()) newIdeaWith({ files });
  });
}
