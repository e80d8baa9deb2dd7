/** The weekly review: one thing at a time, and one key for each decision. */

/** @import { Reply } from "../lib/api-types.js" */

import { changes } from "../components/changes.js";
import { blank, button, notice } from "../components/controls.js";
import { pageView } from "../components/page.js";
import { badge, facts } from "../components/rows.js";
import { offerUndo } from "../ideas/actions.js";
import { lanes, projectName } from "../ideas/archive.js";
import { asApiError, call } from "../lib/api.js";
import { h, redraw } from "../lib/dom.js";
import { capitalized, count, number } from "../lib/format.js";
import { chordOf, keycaps } from "../lib/keys.js";
import { route } from "../lib/route.js";
import { watch } from "../lib/signal.js";
import { coalesced, repeat } from "../lib/tasks.js";
import { quoted, save, showFailure } from "./changes.js";
import { forget, itemLink } from "./parts.js";

/** @typedef {Reply<"review">["due"][number]} Due */
/** @typedef {() => Promise<unknown>} Undo */
/** @typedef {{key: string, label: string, run: () => Promise<unknown> | void}} Choice */

// Chats and commands change memories without telling the page.
const POLL_MILLISECONDS = 2000;

/**
 * One sitting. The server says which of its items are still due, so an item leaves when it is
 * changed and returns when that is undone, here or anywhere else.
 */
class Sitting {
  /** The keys of its items, in order. @type {string[]} */
  keys = [];
  /** Those that are still due. @type {Map<string, Due>} */
  due = new Map();
  /** @type {Set<string>} */
  skipped = new Set();
  /** What the user has decided or skipped, oldest first. @type {{key: string, undo: Undo}[]} */
  history = [];
  /** What is due besides, once the sitting is over. @type {Reply<"review"> | null} */
  further = null;

  /** @param {string} key */
  isOpen = (key) => this.due.has(key) && !this.skipped.has(key);

  get current() {
    return this.due.get(this.keys.find(this.isOpen) ?? "");
  }

  /** The last decision that has not been undone by other means. */
  get lastDecision() {
    return this.history.findLast(({ key }) => !this.isOpen(key));
  }

  async refresh() {
    if (this.keys.length) {
      const { due } = await call("review", { among: this.keys });
      this.due = new Map(due.map((each) => [each.item.key, each]));
    }
    this.further = this.current ? null : await call("review", { without: this.keys });
    if (!this.keys.length) this.takeFurther();
  }

  takeFurther() {
    for (const each of this.further?.due ?? []) {
      this.keys.push(each.item.key);
      this.due.set(each.item.key, each);
    }
    if (this.current) this.further = null;
  }
}

/** @param {AbortSignal} until */
export function review(until) {
  const sitting = new Sitting();
  const content = h("div", { class: "sections", "aria-live": "polite" });
  content.append(h("p", { class: "blank loading" }, "Loading…"));
  /** What is on the screen. A key acts on nothing else. @type {{due?: Due, choices: Choice[]}} */
  let shown = { choices: [] };
  let isDeciding = false;
  /** Why an item has left without a decision. It is no toast, which would replace that of the change. */
  let news = "";

  const load = coalesced(async () => {
    try {
      await sitting.refresh();
    } catch (error) {
      shown = { choices: [] };
      return redraw(content, blank("warning", "This cannot be shown", asApiError(error).message));
    }
    if (isDeciding || until.aborted) return;
    const item = shown.due?.item;
    if (item && !sitting.due.has(item.key)) {
      news = `${nameOf(item)} has changed meanwhile, and needs no review.`;
    }
    draw();
  });

  /**
   * Runs a request. Until the next item is in sight, all keys and buttons are ignored.
   * @param {() => Promise<unknown>} request
   */
  async function decide(request) {
    if (isDeciding) return;
    isDeciding = true;
    news = "";
    try {
      await request().catch(showFailure);
      await load();
    } finally {
      isDeciding = false;
    }
    // A failure to load has taken the choices away, and stays in sight.
    if (shown.choices.length) draw();
  }

  /** @param {Due} due @returns {Choice[]} */
  function choicesFor(due) {
    const { key } = due.item;
    function skip() {
      if (isDeciding) return;
      news = "";
      sitting.skipped.add(key);
      sitting.history.push({ key, undo: async () => sitting.skipped.delete(key) });
      draw();
      if (!sitting.current) load();
    }
    const deciding = decisions(due).map(({ key: chord, label, make }) => ({
      key: chord,
      label,
      run: () => decide(async () => sitting.history.push({ key, undo: await make() })),
    }));
    return [...deciding, { key: "j", label: "Skip", run: skip }];
  }

  async function takeBack() {
    const last = sitting.lastDecision;
    if (!last) return;
    await last.undo();
    sitting.history.splice(sitting.history.indexOf(last), 1);
  }

  function draw() {
    const due = sitting.current;
    const choices = due ? choicesFor(due) : [];
    if (sitting.lastDecision) {
      choices.push({ key: "u", label: "Undo", run: () => decide(takeBack) });
    }
    shown = { due, choices };
    const buttons = choices.map(({ key, label }) => {
      const control = button(label, () => choose(key), { "aria-keyshortcuts": key });
      control.append(keycaps(key));
      return control;
    });
    const remark = news && notice("note", news);
    if (!due) return redraw(content, ending(sitting, buttons, draw), remark);
    const place = `${sitting.keys.indexOf(due.item.key) + 1} of ${sitting.keys.length}`;
    redraw(content, card(due, place), h("div", { class: "row" }, buttons), remark);
  }

  /** @param {string} key */
  function choose(key) {
    return shown.choices.find((choice) => choice.key === key)?.run();
  }

  /** @param {KeyboardEvent} event */
  function onKey(event) {
    const isOurs = /^[kxsdju]$/.test(chordOf(event)) && !event.repeat;
    // An open ticket has keys of its own, and in a narrow window it covers the review.
    const isCovered = route.value.idea || document.querySelector("dialog[open]");
    if (!isOurs || isCovered || event.defaultPrevented) return;
    event.preventDefault();
    choose(chordOf(event));
  }

  addEventListener("keydown", onKey, { signal: until });
  watch([lanes, changes], load, until);
  repeat(load, POLL_MILLISECONDS, until);
  return pageView("Weekly review", null, content);
}

/**
 * Says that the sitting is over, and offers whatever else is due.
 * @param {Sitting} sitting
 * @param {HTMLElement[]} buttons
 * @param {() => void} draw
 */
function ending(sitting, buttons, draw) {
  const { keys, skipped, due, further } = sitting;
  const advice = "Stale ideas, fading memories and unfinished work come up here.";
  if (!keys.length) return blank("check", "Nothing needs a review", advice);
  const putOff = [...skipped].filter((key) => due.has(key)).length;
  const remarks = [
    putOff > 0 && `The ${count(putOff, "item")} that you skipped will come up again.`,
    further?.total && `${count(further.total, "more item")} can be reviewed.`,
  ].filter(Boolean);
  function goOn() {
    sitting.takeFurther();
    draw();
  }
  return blank(
    "check",
    "That is all for this week",
    remarks.join(" ") || advice,
    ...buttons,
    further && further.total > 0 && button(`Review ${number(further.due.length)} more`, goOn),
  );
}

/** @param {Due} due @param {string} place */
function card({ item, reason, why, text }, place) {
  const words = { class: "lines review-text", dir: "auto", tabindex: 0, "data-key": "text" };
  // A short idea's title is all of its text, and a memory may have left off with its summary.
  const hasText = text.trim() !== item.title;
  const hasLeftOff = !text.startsWith(item.left_off.replace(/…$/, ""));
  return h(
    "div",
    { class: "panel review-card" },
    h(
      "p",
      { class: "row muted" },
      badge(capitalized(reason), "warm"),
      h("span", { class: "gap" }),
      place,
    ),
    h("h2", { dir: "auto" }, itemLink(item)),
    hasText && h("p", words, text),
    hasLeftOff && h("p", { class: "muted", dir: "auto" }, item.left_off),
    h(
      "p",
      { class: "muted" },
      facts(capitalized(why), item.workspace && projectName(item.workspace)),
    ),
  );
}

/** @param {Due["item"]} item */
function nameOf({ kind, name, title }) {
  return kind === "idea" ? name : quoted(title);
}

/**
 * Returns what can be decided about an item. Making a decision announces it, and returns its undo.
 * @param {Due} due
 * @returns {{key: string, label: string, make: () => Promise<Undo>}[]}
 */
function decisions({ item, reason, lane, queue }) {
  const { key: id } = item;
  const name = nameOf(item);
  /** @param {{status: string} | {snooze: string}} change @param {string} done */
  const changing = (change, done) => async () => {
    const { action, on_github } = await call("update", { id, ...change, base: { status: lane } });
    return offerUndo(action, on_github ? `${done}. ${on_github}` : done);
  };
  const keep = () =>
    save(
      (caller) => call("keep_reviewed", { key: id, caller }),
      `Kept ${name}. It stays out of the review for a month.`,
    );
  const keeping = { key: "k", label: "Keep", make: keep };
  if (item.kind !== "idea") return [keeping, { key: "d", label: "Forget", make: () => forget(id) }];
  const status = queue ?? "do";
  const requeue = changing({ status }, `Moved ${name} to ${capitalized(status)}`);
  const snooze = changing({ snooze: "3 months" }, `Snoozed ${name} for 3 months`);
  return [
    keeping,
    reason === "unfinished"
      ? { key: "s", label: "Back to the queue", make: requeue }
      : { key: "s", label: "Snooze 3 months", make: snooze },
    { key: "x", label: "Done", make: changing({ status: "done" }, `Moved ${name} to Done`) },
    { key: "d", label: "Drop", make: changing({ status: "dropped" }, `Dropped ${name}`) },
  ];
}
