/** The form that sends a build back: a note or an answer, with the comments on its lines. */

/** @import { Comment, Draft } from "./drafts.js" */
/** @import { Details } from "./review.js" */

import { button, iconButton } from "../components/controls.js";
import { h, redraw } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { chordOf, isComposing } from "../lib/keys.js";
import { watch } from "../lib/signal.js";
import { canRetry } from "./commands.js";
import { growingField, visiblePath } from "./parts.js";

export class Feedback {
  #note = growingField();
  #send = h("span", { class: "contents" });
  #total = h("summary");
  #list = h("ul");
  #comments = h("details", { class: "comment-list" }, this.#total, this.#list);
  element = h(
    "div",
    { class: "feedback" },
    this.#comments,
    h("div", { class: "row feedback-note" }, this.#note, this.#send),
  );
  #draft;
  #onSend;

  /** @param {Draft} draft @param {() => unknown} onSend @param {AbortSignal} until */
  constructor(draft, onSend, until) {
    this.#draft = draft;
    this.#onSend = onSend;
    this.#note.name = "note";
    this.#note.addEventListener("input", () => draft.setNote(this.#note.value));
    this.#note.addEventListener("keydown", (event) => this.#onKey(event));
    /** @param {Comment} comment */
    const item = (comment) => {
      const place = `${visiblePath(comment.path)}:${comment.line}`;
      return h(
        "li",
        {},
        h("code", {}, place),
        h("span", { class: "gap", dir: "auto" }, comment.text),
        iconButton("close", `Remove the comment on ${place}`, () => draft.setComment(comment, "")),
      );
    };
    const draw = () => {
      const { note, comments } = draft.words.value;
      this.#note.show(note);
      this.#comments.hidden = comments.length === 0;
      redraw(this.#total, `${count(comments.length, "comment")} will go with the retry`);
      redraw(this.#list, comments.map(item));
    };
    watch([draft.words], draw, until);
  }

  /** @param {Details} details */
  show(details) {
    const { field, action, isMain } = wording(details);
    this.element.hidden = !canRetry(details);
    // The placeholder changes with the state, and a hidden field had no height to measure.
    if (this.#note.placeholder !== field) requestAnimationFrame(this.#note.fit);
    this.#note.placeholder = field;
    this.#note.setAttribute("aria-label", details.build.state === "question" ? "Answer" : "Note");
    const look = { class: isMain || !this.#draft.isEmpty ? "primary" : null, "data-key": "send" };
    redraw(this.#send, button(action, this.#onSend, look));
  }

  focus() {
    this.#note.focus();
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const chord = isComposing(event) ? "" : chordOf(event);
    if (chord === "mod+enter") this.#onSend();
    else if (chord === "escape") this.element.closest("section")?.focus({ preventScroll: true });
    else return;
    event.preventDefault();
  }
}

/**
 * Returns the form's words for a build's state, and whether sending it is the likeliest step.
 * @param {Details} details
 */
function wording({ build, conflicts }) {
  const optional = "A note, if you like";
  if (build.state === "question") {
    return { field: "Your answer", action: "Send the answer", isMain: true };
  }
  if (build.state === "waiting") return { field: optional, action: "Try now", isMain: false };
  if (conflicts.length) return { field: optional, action: "Retry on the new base", isMain: true };
  if (build.state === "ready") {
    return { field: "What should change?", action: "Retry", isMain: false };
  }
  return { field: optional, action: "Retry", isMain: build.state === "failed" };
}
