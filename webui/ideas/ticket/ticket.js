import { backstory } from "../../builds/backstory.js";
import { buildLink } from "../../builds/mentions.js";
import { blank, button, iconButton, time } from "../../components/controls.js";
import { icon } from "../../components/icons.js";
import { asApiError, call, IS_READ_ONLY, IS_REMOTE, ignoreFailure } from "../../lib/api.js";
import { h, redraw } from "../../lib/dom.js";
import { go, route } from "../../lib/route.js";
import { coalesced } from "../../lib/tasks.js";
import { gallery } from "../pictures/gallery.js";
import { actionButtons, noteItems, properties, relatedIdeas, triageDetails } from "./details.js";
import { Edits } from "./edits.js";
import { historyItems } from "./history.js";

/** One idea in full. Its typed fields are made once, so that no update can replace them. */
export class Ticket {
  edits = new Edits();
  /** Once it is known, since a sync can give the number to another idea. @type {string | null} */
  #uid = null;
  #heading = h("h2");
  #standIn = h("div", { class: "stand-in" }, h("p", { class: "blank loading" }, "Loading…"));
  #pictures = h("section", { class: "ticket-pictures" });
  #build = h("section");
  #properties = h("div");
  #triage = h("section");
  #backstory = h("div", { class: "contents" });
  #related = h("section");
  #plans = h("section");
  #notes = h("ul", { class: "notes" });
  #history = h("ol", { class: "history" });
  #actions = h("div", { class: "ticket-actions row changing", hidden: true });
  #noteForm = h(
    "div",
    { class: "note-form changing" },
    this.edits.fields.note,
    button("Add note", () => this.edits.save(["note"])),
  );
  #body = h(
    "div",
    { class: "ticket-body", hidden: true },
    h(
      "div",
      {},
      this.edits.fields.title,
      this.edits.clashes.title,
      this.edits.fields.text,
      this.edits.clashes.text,
    ),
    this.#pictures,
    this.#build,
    this.#properties,
    this.#triage,
    this.#backstory,
    h("section", { class: "note-section" }, h("h3", {}, "Notes"), this.#notes, this.#noteForm),
    this.#related,
    this.#plans,
    h("section", { class: "changing" }, h("h3", {}, "History"), this.#history),
  );

  /** @param {number} id */
  constructor(id) {
    this.id = id;
    this.#heading.append(`#${id}`);
    const close = iconButton("close", "Close the ticket", () => go({ idea: null }));
    this.parts = [
      h("div", { class: "toolbar" }, this.#heading, close),
      this.#standIn,
      this.#body,
      this.edits.problem,
      this.#actions,
    ];
  }

  /** Fetches the idea and draws it, and then the sections that take longer. */
  load = coalesced(async () => {
    try {
      const { idea, history } = await call("ticket", { id: this.#uid ?? this.id });
      if (!IS_READ_ONLY) this.#uid = idea.uid;
      if (idea.id !== this.id && route.value.idea === this.id) {
        return go({ idea: idea.id }, { replace: true });
      }
      this.#showStandIn(null);
      const state = idea.lane === "removed" ? "Removed" : "Updated";
      redraw(
        this.#heading,
        icon(idea.lane),
        `#${idea.id}`,
        h("span", { class: "muted" }, `${state} `, time(idea.updated)),
      );
      redraw(this.#pictures, gallery(idea));
      redraw(this.#build, buildLink(idea));
      redraw(this.#properties, properties(idea));
      redraw(this.#triage, triageDetails(idea));
      redraw(this.#notes, noteItems(idea));
      redraw(this.#history, historyItems(history, idea.text));
      redraw(this.#actions, actionButtons(idea));
      this.#noteForm.hidden = idea.lane === "removed" && !this.edits.fields.note.value.trim();
      this.edits.show(idea);
      const { related = [] } = (await call("related", { id: this.id }).catch(ignoreFailure)) ?? {};
      redraw(this.#related, relatedIdeas(idea, related));
      if (IS_READ_ONLY || IS_REMOTE) return;
      redraw(this.#backstory, await backstory(this.id));
      // The board should not wait for the council's modules.
      const council = idea.lane === "removed" ? null : await import("../../council/plans.js");
      redraw(this.#plans, await council?.plans(idea));
    } catch (error) {
      const { code, message } = asApiError(error);
      // It may have been purged, and then its text must leave the page too.
      if (code === "not_found") this.#forget();
      // A ticket that is already shown stays through a passing failure, and while it holds an edit.
      if (!this.#body.hidden && (code !== "not_found" || this.edits.isUnsaved)) return;
      this.#showStandIn(blank("warning", `#${this.id} cannot be shown`, message));
    }
  });

  #forget() {
    const sections = [this.#properties, this.#triage, this.#backstory, this.#related, this.#plans];
    const others = [this.#pictures, this.#build, this.#notes, this.#history, this.#actions];
    for (const part of [...sections, ...others]) redraw(part);
    this.edits.forget();
  }

  /** @param {HTMLElement | null} standIn */
  #showStandIn(standIn) {
    redraw(this.#standIn, standIn);
    this.#body.hidden = this.#actions.hidden = standIn !== null;
  }
}
