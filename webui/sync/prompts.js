/** What was typed in Claude Code, chat by chat, on every machine. */

/** @import { Prompt } from "../lib/operations.js" */

import { blank, button, notice, time } from "../components/controls.js";
import { icon } from "../components/icons.js";
import { pageView } from "../components/page.js";
import { searchField } from "../components/search-field.js";
import { projectName } from "../ideas/archive.js";
import { asApiError, call } from "../lib/api.js";
import { h, redraw } from "../lib/dom.js";
import { count, dayOf, number } from "../lib/format.js";
import { returns } from "../lib/outage.js";
import { route } from "../lib/route.js";
import { Signal, watch } from "../lib/signal.js";
import { coalesced, repeat } from "../lib/tasks.js";

const POLL_MILLISECONDS = 4000;
const PAGE_SIZE = 200;
// A longer prompt is cut here until it is unfolded.
const SHOWN_CHARACTERS = 400;

/** @param {AbortSignal} until */
export function prompts(until) {
  const content = h("div", { class: "sections" }, h("p", { class: "blank loading" }, "Loading…"));
  const limit = new Signal(PAGE_SIZE);
  const unfolded = new Signal(/** @type {string[]} */ ([]));
  const load = coalesced(async () => {
    const query = route.value.options.q ?? "";
    try {
      const reply = await call("list_prompts", { query, limit: limit.value });
      const advice = query
        ? "Try fewer words."
        : "Turn on Keep my prompts in Settings, then type in Claude Code.";
      redraw(
        content,
        reply.notice && notice("note", reply.notice),
        groupByChat(reply.prompts).map((chat) => chatPanel(chat, unfolded)),
        !reply.prompts.length && blank("note", query ? "No prompt matches" : "No prompts", advice),
        reply.has_earlier &&
          h(
            "p",
            { class: "row" },
            h("span", { class: "muted" }, `These are the latest ${number(reply.prompts.length)}.`),
            button("Show earlier prompts", () => limit.set(limit.value * 2)),
          ),
      );
    } catch (error) {
      redraw(content, blank("warning", "The prompts cannot be loaded", asApiError(error).message));
    }
  });
  watch([route, limit, unfolded, returns], load, until);
  repeat(load, POLL_MILLISECONDS, until);
  return pageView("Prompts", searchField("Search prompts", until), content);
}

/**
 * Groups prompts by chat. The chat that was last typed in comes first.
 * @param {Prompt[]} oldestFirst
 */
function groupByChat(oldestFirst) {
  /** @type {Map<string, Prompt[]>} */
  const chats = new Map();
  for (const prompt of oldestFirst) {
    const key = `${prompt.host} ${prompt.session ?? prompt.cwd}`;
    const earlier = chats.get(key) ?? [];
    // Setting a deleted key moves it to the end of the Map.
    chats.delete(key);
    chats.set(key, [...earlier, prompt]);
  }
  return [...chats.values()].reverse();
}

/** @param {Prompt[]} chat @param {Signal<string[]>} unfolded */
function chatPanel(chat, unfolded) {
  const [{ cwd, host, at }] = chat;
  const lines = chat.map(({ id, at, prompt }) => {
    const isFolded = prompt.length > SHOWN_CHARACTERS && !unfolded.value.includes(id);
    const unfold = () => unfolded.set([...unfolded.value, id]);
    return h(
      "li",
      {},
      h("p", { dir: "auto" }, isFolded ? `${prompt.slice(0, SHOWN_CHARACTERS)}…` : prompt),
      time(at),
      isFolded && button("Show all", unfold, { class: "ghost", "data-key": id }),
    );
  });
  const facts = [host, dayOf(new Date(at)), count(chat.length, "prompt")]
    .filter(Boolean)
    .join(" · ");
  return h(
    "section",
    { class: "panel tile chat-prompts" },
    h(
      "h2",
      { title: cwd },
      icon("folder"),
      h("span", {}, cwd ? projectName(cwd) : "No folder"),
      h("span", { class: "detail" }, facts),
    ),
    h("ol", { class: "entries" }, lines),
  );
}
