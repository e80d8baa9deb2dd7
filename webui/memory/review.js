/** The weekly review: one thing at a time, and one key for each decision. */

/** @import { Reply } from "../lib/api-types.js" */

import { blank, button } from "../components/controls.js";
import { keepLoaded } from "../components/loaded.js";
import { pageView } from "../components/page.js";
import { badge, facts } from "../components/rows.js";
import { toast, toastFailure } from "../components/toast.js";
import { projectName } from "../ideas/archive.js";
import { call } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { capitalized } from "../lib/format.js";
import { chordOf, keycaps } from "../lib/keys.js";
import { Signal } from "../lib/signal.js";
import { queue } from "../lib/tasks.js";

/** @typedef {Reply<"review">["due"][number]} Due */

/** @typedef {() => Promise<unknown>} Undo */
/** @typedef {{key: string, label: string, run: () => Promise<Undo | void>}} Choice */

/** @param {AbortSignal} until */
export function review(until) {
  const listed = call("review");
  /** For each item that has been decided, the function that undoes the decision. */
  const decided = new Signal(/** @type {(Undo | void)[]} */ ([]));
  const inTurn = queue();

  /** Returns the choices for the current item, each of which also advances to the next. */
  async function currentChoices() {
    const due = (await listed).due[decided.value.length];
    /** @param {Choice} choice */
    const advancing = (choice) => ({
      ...choice,
      run: async () => decided.set([...decided.value, await choice.run()]),
    });
    const back = { key: "u", label: "Undo", run: takeBack };
    return [...(due ? choices(due).map(advancing) : []), ...(decided.value.length ? [back] : [])];
  }

  async function takeBack() {
    await decided.value.at(-1)?.();
    decided.set(decided.value.slice(0, -1));
  }

  /** @param {string} key */
  const choose = (key) =>
    inTurn(async () => (await currentChoices()).find((choice) => choice.key === key)?.run()).catch(
      toastFailure,
    );

  /** @param {KeyboardEvent} event */
  function onKey(event) {
    const isOurs = /^[kxsdju]$/.test(chordOf(event)) && !event.repeat;
    const isElsewhere = document.querySelector("dialog[open], .ticket:focus-within");
    if (!isOurs || isElsewhere || event.defaultPrevented) return;
    event.preventDefault();
    choose(chordOf(event));
  }

  addEventListener("keydown", onKey, { signal: until });
  const content = h("div", { class: "sections", "aria-live": "polite" });
  keepLoaded(content, [decided], until, async () => {
    const { due } = await listed;
    const position = decided.value.length;
    const buttons = (await currentChoices()).map(({ key, label }) => {
      const control = button(label, () => choose(key), { "aria-keyshortcuts": key });
      control.append(keycaps(key));
      return control;
    });
    if (position < due.length)
      return [
        card(due[position], `${position + 1} of ${due.length}`),
        h("div", { class: "row" }, buttons),
      ];
    const advice = "Stale ideas, fading memories and unfinished work come up here.";
    return [
      blank(
        "check",
        position ? "That is all for this week" : "Nothing needs a review",
        advice,
        ...buttons,
      ),
    ];
  });
  return pageView("Weekly review", null, content);
}

/** @param {Due} due @param {string} place */
function card({ item, reason, why }, place) {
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
    h("h2", { dir: "auto" }, item.kind === "idea" ? `${item.name} ${item.title}` : item.title),
    h("p", { dir: "auto" }, item.left_off),
    h(
      "p",
      { class: "muted" },
      facts(capitalized(why), item.workspace && projectName(item.workspace)),
    ),
  );
}

/**
 * Returns what can be decided about an item. Running a choice returns its undo.
 * @param {Due} due
 * @returns {Choice[]}
 */
function choices({ item: { kind, key: id }, reason }) {
  /** @param {import("../ideas/actions.js").IdeaChange} change */
  const changing = (change) => async () => {
    const { action } = await call("update", { id, ...change });
    return () => call("undo", { action });
  };
  const keep = async () => {
    await call("keep_reviewed", { key: id });
    return () => call("keep_reviewed", { key: id, kept: false });
  };
  const forget = async () => {
    toast((await call("forget", { what: id })).message);
    return () => call("restore_memory", { id });
  };
  const ideaChoices = [
    reason === "unfinished"
      ? { key: "s", label: "Back to the queue", run: changing({ status: "reopen" }) }
      : { key: "s", label: "Snooze 3 months", run: changing({ snooze: "3 months" }) },
    { key: "x", label: "Done", run: changing({ status: "done" }) },
    { key: "d", label: "Drop", run: changing({ status: "dropped" }) },
  ];
  return [
    { key: "k", label: "Keep", run: keep },
    ...(kind === "idea" ? ideaChoices : [{ key: "d", label: "Forget", run: forget }]),
    { key: "j", label: "Skip", run: async () => {} },
  ];
}
