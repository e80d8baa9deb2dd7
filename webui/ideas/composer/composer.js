/** Where an idea is typed: the whole of the capture box, and the dashboard's New idea dialog. */

/** @import { StoredPicture } from "../pictures/upload.js" */
/** @import { Contents, Outcome } from "./outbox.js" */

import { iconButton, removableChip } from "../../components/controls.js";
import { icon } from "../../components/icons.js";
import {
  asApiError,
  call,
  IS_REMOTE,
  ignoreFailure,
  LOGIN_HELP,
  linkProblem,
} from "../../lib/api.js";
import { fill, h, redraw, withCode } from "../../lib/dom.js";
import { folderName } from "../../lib/format.js";
import { isComposing, keyHint } from "../../lib/keys.js";
import { coalesced, debounced } from "../../lib/tasks.js";
import { hasFiles } from "../../lib/window-files.js";
import { cameraButton, chooseFiles, pastedFiles } from "../pictures/sources.js";
import { isImage, Upload } from "../pictures/upload.js";
import { Attachments } from "./attachments.js";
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
 * @property {(saved: Outcome) => void} [onSaved]
 * @property {() => void} onClose After Esc, and after a save unless typing has gone on.
 * @property {(message: string) => void} onLateFailure For a save that fails after `onClose`.
 */

/**
 * What the composer can be given from outside.
 * @typedef {object} Addition
 * @property {string} [text]
 * @property {string} [project]
 * @property {File[]} [files]
 * @property {StoredPicture[]} [pictures]
 * @property {boolean} [waits] Whether its files stay on this device until the user saves.
 */

/** Draws `due:` as it is typed, where a key's label would be capitalized. */
function dueHint() {
  return h(
    "span",
    { class: "hint due-hint", title: "Such as due:friday" },
    h("kbd", {}, "due:"),
    "Date",
  );
}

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
  #completion = new Completion(this.#area, ({ folder }) => this.#pick(folder));
  #attachments = new Attachments(() => this.#onPicturesChanged());
  /** @type {Contents} */
  #contents = { area: this.#area, project: null, attachments: this.#attachments };
  #notice = { message: "", isError: false };
  /** @type {string | null} */
  #preferredFolder = null;
  /** Whether it has closed for a save that is still under way. */
  #hasClosedEarly = false;
  #owner;
  #outbox;
  #draft;

  /** @param {Owner} owner */
  constructor(owner) {
    this.#owner = owner;
    this.#outbox = new Outbox(this.#contents, owner.source);
    this.#draft = new Draft(
      this.#contents,
      () => this.#outbox.unsaved,
      () => {
        this.#drawFooter();
        this.#findSimilarSoon();
      },
    );
    const take = (/** @type {File[]} */ files) => this.#addFiles(files);
    this.element = h(
      "div",
      {
        class: "composer",
        onkeydown: (event) => this.#onKey(event),
        onpaste: (event) => this.#onPaste(event),
        ondrop: (event) => this.#onDrop(event),
      },
      h("div", { class: "composer-text" }, icon("bulb"), this.#area),
      this.#attachments.element,
      this.#completion.list.element,
      this.#search.list.element,
      this.#similar,
      this.#message,
      h(
        "div",
        { class: "composer-footer" },
        iconButton("image", "Add a picture", () => chooseFiles(take)),
        cameraButton(take),
        this.#chip,
        this.#hints,
        this.#submit,
      ),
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
    if (!this.#notice.isError) this.#showMessage("");
    this.#draft.sync();
    try {
      this.#completion.suggestions = await call("suggestions", { to_type: true });
      this.#complete();
      if (this.#notice.message.includes(LOGIN_HELP)) this.#showMessage("");
    } catch (error) {
      // With a damaged archive there are no suggestions, but a capture is still kept.
      const { code, message } = asApiError(error);
      if (code === "login") this.#showMessage(`${linkProblem.value} ${message}`.trim(), true);
    }
  }

  /**
   * Adds to whatever the draft holds.
   * @param {Addition} addition
   */
  async append({ text, project, files = [], pictures = [], waits }) {
    await this.#draft.sync();
    this.#area.value = [this.#area.value, text].filter(Boolean).join("\n");
    this.#contents.project ??= project ?? null;
    const returned = pictures.map((picture) => new Upload(picture));
    this.#attachments.show([...this.#attachments.uploads, ...returned]);
    this.#attachments.add(files, { waits });
    this.#onEdit();
    await this.#draft.sync();
  }

  /** @param {ClipboardEvent} event */
  #onPaste(event) {
    const files = pastedFiles(event);
    // For any other copied file, its name is pasted.
    if (!files.some(isImage)) return;
    event.preventDefault();
    this.#addFiles(files);
  }

  /** @param {DragEvent} event */
  #onDrop(event) {
    if (!hasFiles(event)) return;
    event.preventDefault();
    event.stopPropagation();
    this.#addFiles([...(event.dataTransfer?.files ?? [])]);
  }

  /** @param {File[]} files */
  #addFiles(files) {
    this.#area.focus();
    this.#showMessage("");
    this.#attachments.add(files);
  }

  #onPicturesChanged() {
    // The button that removed a picture has gone with it.
    if (document.activeElement === document.body) this.#area.focus();
    this.#drawMessage();
    this.#draft.sync();
  }

  get #isEmpty() {
    return !this.#area.value && !this.#attachments.uploads.length;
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

  /** Sends the idea. If a save is under way, the idea joins its queue. */
  async #save() {
    this.#area.focus();
    if (!this.#area.value.trim() && !this.#attachments.uploads.length) return;
    const isFlushing = this.#outbox.isSending;
    this.#outbox.take(this.#suggestedFolder());
    this.#onEdit();
    this.#showMessage("Saving…");
    // An upload can take long, so the user does not wait for it.
    if (this.#outbox.isUploading || this.#hasClosedEarly) {
      this.#hasClosedEarly = true;
      this.#owner.onClose();
    }
    if (isFlushing) return;
    const outcome = await this.#outbox.flush();
    if (!outcome) return;
    this.#showMessage(outcome.message, outcome.isError);
    this.#onEdit();
    if (outcome.isError) {
      if (this.#hasClosedEarly) this.#owner.onLateFailure(outcome.message);
    } else if (outcome.action || this.#hasClosedEarly) {
      this.#owner.onSaved?.(outcome);
      if (this.#isEmpty && !this.#hasClosedEarly) this.#owner.onClose();
    }
    this.#hasClosedEarly = false;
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

  #suggestedFolder() {
    const { projects, chat_project: chatProject } = this.#completion.suggestions;
    return projects.find(({ folder }) => folder === (this.#preferredFolder ?? chatProject))?.folder;
  }

  /** @param {string} folder Empty for no project. */
  #pick(folder) {
    this.#contents.project = folder;
    this.#area.focus();
    this.#drawFooter();
    this.#draft.sync();
  }

  #drawFooter() {
    const folder = this.#contents.project ?? this.#suggestedFolder();
    // A draft's project can be here before the names are, as on a phone with no network.
    const name = folder && (this.#completion.suggestions.names[folder] ?? folderName(folder));
    const chip =
      name && removableChip("folder", name, `Remove project ${name}`, () => this.#pick(""));
    redraw(this.#chip, chip);
    const isSearch = this.#search.isOn;
    const choose = keyHint("arrowup arrowdown", "Choose");
    const canSearch = !(this.#area.value || IS_REMOTE);
    const lastHint = canSearch ? keyHint("?", "Search") : keyHint("shift+enter", "New line");
    // Beside a project there is no room for all.
    const projectHint = !(chip && this.#area.value) && keyHint("@", "Project");
    const marks = [keyHint("#", "Tag"), projectHint, dueHint()];
    const typing = isSearch ? [choose] : [...marks, lastHint];
    const hints = this.#completion.isOpen ? [choose, keyHint("tab", "Complete")] : typing;
    redraw(this.#submit, keyHint("enter", isSearch ? "Open" : "Save"));
    fill(this.#hints, hints, keyHint("escape", "Close"));
  }

  /** @param {string} message */
  #showMessage(message, isError = false) {
    this.#notice = { message, isError };
    this.#drawMessage();
  }

  #drawMessage() {
    const { problems } = this.#attachments;
    redraw(this.#message, withCode([...problems, this.#notice.message].filter(Boolean).join("\n")));
    this.#message.classList.toggle("error", this.#notice.isError || problems.length > 0);
  }
}
