/** Where an idea is typed: the whole of the capture box, and the dashboard's New idea dialog. */

/** @import { ProjectSuggestion } from "../../lib/operations.js" */

import { removableChip } from "../../components/controls.js";
import { icon } from "../../components/icons.js";
import { asApiError, call, IS_REMOTE, ignoreFailure } from "../../lib/api.js";
import { fill, h, redraw, withCode } from "../../lib/dom.js";
import { isComposing, keyHint } from "../../lib/keys.js";
import { coalesced, debounced } from "../../lib/tasks.js";
import { Completion } from "./completion.js";
import { Draft } from "./draft.js";
import { Outbox } from "./outbox.js";
import { SearchMode } from "./search.js";

// Similar ideas are looked up after this pause in the typing.
const SIMILAR_DELAY_MILLISECONDS = 150;
// Only the start of a long text is compared.
const MAX_SIMILAR_CHARACTERS = 500;

/**
 * @typedef {object} Owner
 * @property {"box" | "web"} source
 * @property {(saved: {message: string, action: string}) => void} [onSaved]
 * @property {() => void} onClose After Esc, and after a save unless typing has gone on.
 */

export class Composer {
  #area = h("textarea", { "aria-label": "Idea", placeholder: "What’s the idea?", dir: "auto" });
  #similar = h("div", { class: "similar" });
  #message = h("p", { class: "composer-message", role: "status" });
  #chip = h("span", { class: "composer-project" });
  #hints = h("span", { class: "hints" });
  #submit = h("button", {
    type: "button",
    class: "ghost",
    onclick: () => (this.#search.isOn ? this.#search.list.highlighted?.choose() : this.#save()),
  });
  #search = new SearchMode(
    this.#area,
    (view) => this.#open(view),
    () => this.#showMessage("Nothing matches. Without the ? it is saved as an idea."),
  );
  #completion = new Completion(this.#area, (project) => this.#pick(project));
  /** @type {ProjectSuggestion | null | undefined} Undefined follows the suggestion, and null is none. */
  #picked;
  /** @type {string | null} */
  #preferredFolder = null;
  #owner;
  #outbox;
  #draft;

  /** @param {Owner} owner */
  constructor(owner) {
    this.#owner = owner;
    this.#outbox = new Outbox(this.#area, owner.source);
    this.#draft = new Draft(
      this.#area,
      () => this.#outbox.unsaved,
      () => this.#findSimilarSoon(),
    );
    this.element = h(
      "div",
      { class: "composer", onkeydown: (event) => this.#onKey(event) },
      h("div", { class: "composer-text" }, icon("bulb"), this.#area),
      this.#completion.list.element,
      this.#search.list.element,
      this.#similar,
      this.#message,
      h("div", { class: "composer-footer" }, this.#chip, this.#hints, this.#submit),
    );
    this.#area.addEventListener("input", () => {
      this.#showMessage("");
      this.#onEdit();
    });
    this.#area.addEventListener("click", () => this.#complete());
    this.#area.addEventListener("keyup", ({ key }) => {
      if (["ArrowLeft", "ArrowRight", "Home", "End"].includes(key)) this.#complete();
    });
    this.#drawFooter();
  }

  /**
   * Takes the focus and catches up with the app.
   * @param {string | null} [folder] A project to suggest in place of the last chat's.
   */
  async activate(folder = null) {
    this.#area.focus();
    this.#preferredFolder = folder;
    if (!this.#message.classList.contains("error")) this.#showMessage("");
    this.#draft.sync();
    try {
      this.#completion.suggestions = await call("suggestions");
      this.#complete();
    } catch (error) {
      // With a damaged archive there are no suggestions, but a capture is still kept.
      const { code, message } = asApiError(error);
      if (code === "login") this.#showMessage(message, true);
    }
  }

  /**
   * Adds text below whatever the draft holds.
   * @param {string} text
   */
  async append(text) {
    await this.#draft.sync();
    this.#area.value = [this.#area.value, text].filter(Boolean).join("\n");
    this.#onEdit();
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    if (isComposing(event)) return;
    const isInText = event.target === this.#area;
    if (isInText && (this.#completion.handleKey(event) || this.#search.handleKey(event)))
      this.#drawFooter();
    else if (event.key === "Escape") {
      event.preventDefault();
      this.#owner.onClose();
    } else if (isInText && event.key === "Enter" && !event.shiftKey) {
      event.preventDefault();
      this.#save();
    }
  }

  #onEdit() {
    this.#complete();
    this.#draft.sync();
    if (!this.#area.value) fill(this.#similar);
    this.#findSimilarSoon();
  }

  /**
   * Opens a search result. The capture box has the app show it in the dashboard.
   * @param {string} view
   */
  async #open(view) {
    this.#area.value = "";
    this.#onEdit();
    this.#owner.onClose();
    if (this.#owner.source === "web") return location.assign(`#/${view}`);
    const { url } = (await call("show", { view }).catch(ignoreFailure)) ?? {};
    if (url) location.assign(url);
  }

  #complete() {
    this.#completion.update();
    this.#drawFooter();
  }

  /** Sends the text. If a save is under way, the text joins its queue. */
  async #save() {
    this.#area.focus();
    if (!this.#area.value.trim()) return;
    const isFlushing = this.#outbox.isSending;
    this.#outbox.take();
    this.#onEdit();
    if (isFlushing) return;
    this.#showMessage("Saving…");
    const folder = this.#project()?.folder;
    const outcome = await this.#outbox.flush(
      this.#picked === undefined ? { suggested: folder } : { chosen: folder ?? "" },
    );
    if (!outcome) return;
    const { message, action, isError } = outcome;
    const isFinished = !this.#area.value;
    if (isFinished) this.#picked = undefined;
    this.#showMessage(message, isError);
    this.#onEdit();
    if (!action) return;
    this.#owner.onSaved?.({ message, action });
    if (isFinished) this.#owner.onClose();
  }

  #findSimilar = coalesced(async () => {
    this.#search.update();
    const text = this.#search.isOn ? "" : this.#area.value.slice(0, MAX_SIMILAR_CHARACTERS).trim();
    const reply = text ? await call("similar", { text }).catch(ignoreFailure) : null;
    // The text may have been saved or cleared while the reply was on its way.
    const ideas = this.#area.value && reply ? reply.ideas : [];
    const rows = ideas.map((idea) =>
      h(
        "li",
        {},
        icon(idea.lane),
        h("span", { class: "number" }, `#${idea.id}`),
        h("span", { class: "clipped", dir: "auto" }, idea.title),
        h("span", { class: "detail" }, idea.lane),
      ),
    );
    fill(this.#similar, rows.length > 0 && [h("p", {}, "Similar ideas"), h("ul", {}, rows)]);
  });

  #findSimilarSoon = debounced(this.#findSimilar, SIMILAR_DELAY_MILLISECONDS);

  /** Returns the project that was picked, or else the suggested one. */
  #project() {
    if (this.#picked !== undefined) return this.#picked;
    const { projects, chat_project } = this.#completion.suggestions;
    return projects.find((project) => project.folder === (this.#preferredFolder ?? chat_project));
  }

  /** @param {ProjectSuggestion | null} project */
  #pick(project) {
    this.#picked = project;
    this.#area.focus();
    this.#drawFooter();
  }

  #drawFooter() {
    const project = this.#project();
    const chip =
      project &&
      removableChip("folder", project.name, `Remove project ${project.name}`, () =>
        this.#pick(null),
      );
    redraw(this.#chip, chip);
    const isSearch = this.#search.isOn;
    const choose = keyHint("arrowup arrowdown", "Choose");
    const canSearch = !(this.#area.value || IS_REMOTE);
    const lastHint = canSearch ? keyHint("?", "Search") : keyHint("shift+enter", "New line");
    const typing = isSearch ? [choose] : [keyHint("#", "Tag"), keyHint("@", "Project"), lastHint];
    const hints = this.#completion.isOpen ? [choose, keyHint("tab", "Complete")] : typing;
    redraw(this.#submit, keyHint("enter", isSearch ? "Open" : "Save"));
    fill(this.#hints, hints, keyHint("escape", "Close"));
  }

  /** @param {string} message */
  #showMessage(message, isError = false) {
    fill(this.#message, withCode(message));
    this.#message.classList.toggle("error", isError);
  }
}
