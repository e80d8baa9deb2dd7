/** The typed fields of a ticket, which are saved when they are left. */

/** @import { IdeaRecord } from "../../lib/operations.js" */

import { clashBox } from "../../components/clash.js";
import { button } from "../../components/controls.js";
import { toast } from "../../components/toast.js";
import { tracked } from "../../components/undo.js";
import { asApiError, call, IS_READ_ONLY, newChangeId } from "../../lib/api.js";
import { fill, h, redraw, withCode } from "../../lib/dom.js";
import { chordOf, isComposing } from "../../lib/keys.js";
import { queue } from "../../lib/tasks.js";
import { markSaved } from "../../lib/unsaved.js";
import { offerUndo } from "../actions.js";
import { refresh } from "../archive.js";

/** @typedef {"title" | "text" | "note"} Name */
/** @typedef {"title" | "text"} StoredField A field that shows a stored value, and so can clash. */

/** @type {Name[]} */
const ALL_FIELDS = ["title", "text", "note"];
/** @type {StoredField[]} */
const STORED_FIELDS = ["title", "text"];

/**
 * Says what was saved, and passes the reply on.
 * @param {import("../../lib/api-types.js").Reply<"update">} reply
 * @param {boolean} isNote
 */
function report(reply, isNote) {
  const [{ id }] = reply.ideas;
  const saved = isNote ? `Added a note to #${id}` : `Saved #${id}`;
  // The reply's further lines say what became of a `due:` or an `@project` in the text.
  const remarks = reply.message.split("\n").slice(1);
  const message = [saved, ...remarks.map((line) => line.trim())].join("\n");
  if (reply.is_unchanged) toast(message);
  else offerUndo(reply.action, message);
  return reply;
}

/** A ticket's text areas, with the state that is needed to save them without losing an edit. */
export class Edits {
  fields = {
    title: h("textarea", { class: "ticket-title", rows: 1, "aria-label": "Title", dir: "auto" }),
    text: h("textarea", { class: "ticket-text", rows: 2, "aria-label": "Text", dir: "auto" }),
    note: h("textarea", {
      rows: 1,
      "aria-label": "New note",
      placeholder: "Add a note…",
      dir: "auto",
    }),
  };
  /** Under each field, the version that somebody else has saved meanwhile. */
  clashes = { title: h("div"), text: h("div") };
  problem = h("p", { class: "ticket-problem error", role: "alert" });
  /** What each field held before it was typed in. */
  #untouched = { title: "", text: "", note: "" };
  /**
   * What the archive had before each was typed in. It can differ: a text area changes line ends.
   */
  #base = { title: "", text: "" };
  /** @type {IdeaRecord | null} */
  #idea = null;
  #inTurn = queue();
  /** A retry keeps its id, or a note whose reply was lost would be added twice. */
  #attempt = { request: "", changeId: "" };

  constructor() {
    for (const name of ALL_FIELDS) {
      const field = this.fields[name];
      field.addEventListener("input", () => {
        this.fit();
        this.#showClashes();
      });
      if (name !== "note") field.addEventListener("blur", () => this.save([name]));
      field.addEventListener("keydown", (event) => {
        const saveKeys = name === "text" ? ["mod+enter"] : ["enter", "mod+enter"];
        if (isComposing(event) || !saveKeys.includes(chordOf(event))) return;
        event.preventDefault();
        this.save([name]);
      });
    }
  }

  get isUnsaved() {
    return ALL_FIELDS.some((name) => this.#isEdited(name));
  }

  /** Whether something typed cannot be saved until the user acts. */
  get isStuck() {
    const isGone = !this.#idea || this.#idea.lane === "removed";
    return isGone ? this.isUnsaved : STORED_FIELDS.some((name) => this.#isClashing(name));
  }

  /**
   * Shows the server's values, except in a field that has been typed in.
   * @param {IdeaRecord} idea
   */
  show(idea) {
    const wasRemoved = this.#idea?.lane === "removed";
    this.#idea = idea;
    for (const name of STORED_FIELDS) {
      this.fields[name].readOnly = idea.lane === "removed" || IS_READ_ONLY;
      if (!this.#isEdited(name) || this.fields[name].value === idea[name]) this.#reset(name);
    }
    if (idea.lane === "removed" && this.isUnsaved) {
      fill(this.problem, `Not saved. #${idea.id} was removed. Restore it to save what you typed.`);
    } else if (wasRemoved && idea.lane !== "removed") {
      fill(this.problem);
      this.save(STORED_FIELDS);
    }
    this.#showClashes();
    this.fit();
  }

  /** Clears the text of an idea that has been purged. What the user has typed stays. */
  forget() {
    this.#idea = null;
    this.#base = { title: "", text: "" };
    for (const name of STORED_FIELDS) {
      if (!this.#isEdited(name)) this.fields[name].value = "";
      this.#untouched[name] = "";
    }
    if (this.isUnsaved) fill(this.problem, "Not saved. This idea was purged. Copy what you typed.");
    this.#showClashes();
  }

  /** Grows the fields to their text, which WebKit cannot do in CSS. */
  fit() {
    for (const field of Object.values(this.fields)) {
      const holder = field.parentElement;
      if (!holder || !field.offsetParent) continue;
      // Shrinking the field to measure it would otherwise scroll the ticket.
      holder.style.minHeight = `${holder.offsetHeight}px`;
      field.style.height = "auto";
      field.style.height = `${field.scrollHeight + field.offsetHeight - field.clientHeight}px`;
      holder.style.minHeight = "";
    }
  }

  /**
   * Saves those of the named fields that have been edited and do not clash.
   * @param {Name[]} names
   * @param {{isLeaving?: boolean}} [options] With nobody left to choose, a clash becomes a note.
   */
  save(names = ALL_FIELDS, { isLeaving = false } = {}) {
    return this.#inTurn(async () => {
      if (!this.isUnsaved) fill(this.problem);
      if (!this.#idea || this.#idea.lane === "removed") return;
      const edited = names.filter(
        (name) => this.#isEdited(name) && (isLeaving || !this.#isClashing(name)),
      );
      if (!edited.length) return;
      const { uid } = this.#idea;
      /** @type {Partial<Record<Name, string>>} */
      const values = Object.fromEntries(edited.map((name) => [name, this.fields[name].value]));
      const base = this.#baseOf(edited);
      const request = JSON.stringify([values, base]);
      if (request !== this.#attempt.request) this.#attempt = { request, changeId: newChangeId() };
      try {
        const caller = { change_id: this.#attempt.changeId };
        const saving = call("update", {
          id: uid,
          ...values,
          base,
          note_a_clash: isLeaving,
          caller,
        });
        const { ideas } = await tracked(saving.then((reply) => report(reply, "note" in values)));
        this.#attempt.request = "";
        for (const name of edited) this.#markSaved(name, values[name] ?? "", ideas[0]);
        if ("text" in values) await this.#followOwnTitle(ideas[0]);
        this.show(ideas[0]);
        fill(this.problem);
        refresh();
      } catch (error) {
        fill(this.problem, "Not saved. ", withCode(asApiError(error).message));
        await this.#showWhatChanged(uid);
      }
    });
  }

  /** @param {Name[]} names */
  #baseOf(names) {
    const sent = STORED_FIELDS.filter((name) => names.includes(name));
    return Object.fromEntries(sent.map((name) => [name, this.#base[name]]));
  }

  /**
   * Loads the idea after a failed save, which may be the first sign of another's edit or of a
   * removal.
   * @param {string} uid
   */
  async #showWhatChanged(uid) {
    const reply = await call("ticket", { id: uid }).catch(() => null);
    if (!reply) return;
    this.show(reply.idea);
    if (STORED_FIELDS.some((name) => this.#isClashing(name))) fill(this.problem);
  }

  /**
   * Moves the title's base along when saving the text made the server derive a new title. That is
   * no clash with a title that is being typed in this same page.
   * @param {IdeaRecord} saved
   */
  async #followOwnTitle(saved) {
    if (!this.#isEdited("title") || saved.title === this.#base.title) return;
    const { history } = await call("ticket", { id: saved.uid });
    const { title, text } = history.filter((step) => step.fields.title).at(-1)?.fields ?? {};
    if (title?.[0] === this.#base.title && text?.[1] === saved.text)
      this.#base.title = String(title[1]);
  }

  /**
   * Returns whether a field was both edited here and changed to something else in the archive.
   * @param {Name} name
   */
  #isClashing(name) {
    if (name === "note" || !this.#idea || !this.#isEdited(name)) return false;
    return ![this.#base[name], this.fields[name].value].includes(this.#idea[name]);
  }

  #showClashes() {
    for (const name of STORED_FIELDS) {
      const theirs = this.#isClashing(name) ? this.#idea?.[name] : undefined;
      const keepMine = () => {
        this.#base[name] = theirs ?? "";
        this.#showClashes();
        this.save([name]);
      };
      const takeTheirs = () => {
        this.#reset(name);
        this.#showClashes();
        this.fit();
      };
      redraw(
        this.clashes[name],
        theirs !== undefined &&
          clashBox(theirs, button("Save mine", keepMine), button("Take this one", takeTheirs)),
      );
    }
  }

  /**
   * Puts the archive's value back into a field.
   * @param {StoredField} name
   */
  #reset(name) {
    const field = this.fields[name];
    this.#base[name] = this.#idea?.[name] ?? "";
    if (field.value !== this.#base[name]) field.value = this.#base[name];
    this.#untouched[name] = field.value;
    markSaved(field);
  }

  /** @param {Name} name */
  #isEdited(name) {
    const { value } = this.fields[name];
    return name === "note" ? value.trim() !== "" : value !== this.#untouched[name];
  }

  /**
   * Records a save. Anything typed since the request was sent still counts as an edit.
   * @param {Name} name
   * @param {string} sent
   * @param {IdeaRecord} saved
   */
  #markSaved(name, sent, saved) {
    const field = this.fields[name];
    if (name !== "note") {
      this.#untouched[name] = sent;
      this.#base[name] = saved[name];
    } else if (field.value.startsWith(sent)) field.value = field.value.slice(sent.length);
  }
}
