/** What each chat has asked for, and what context was injected into it. */

/** @import { MemoryEvent } from "../lib/operations.js" */

import { blank, removableChip, time } from "../components/controls.js";
import { keepLive } from "../components/loaded.js";
import { moreButton, shownCount } from "../components/more.js";
import { pageView } from "../components/page.js";
import { badge, facts } from "../components/rows.js";
import { currentTab, tabs } from "../components/tabs.js";
import { projectName } from "../ideas/archive.js";
import { call } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { linkTo, route, setOptions } from "../lib/route.js";
import { isNote, noteLink } from "../notes/links.js";

// The log's kind for injected context is "told". Every other kind is a tool call.
const KINDS = ["all", "tools", "told"];
const FIRST_SHOWN = 100;
const POLL_MILLISECONDS = 1000;

/** @param {AbortSignal} until */
export function activity(until) {
  const list = keepLive(h("div", { class: "sections" }), until, rows, POLL_MILLISECONDS);
  const note =
    "The last 2,000 events are kept. Secrets are masked, and of what a tool writes only the length is logged.";
  return pageView(
    "Activity",
    tabs("Kinds of activity", KINDS, until),
    h("p", { class: "muted" }, note),
    list,
  );
}

async function rows() {
  const kind = currentTab(KINDS);
  const { chat } = route.value.options;
  const key = `activity ${kind} ${chat}`;
  const { happenings, total } = await call("memory_log", {
    limit: shownCount(key, FIRST_SHOWN),
    told: kind === "all" ? null : kind === "told",
    session: chat,
  });
  const showAll = () => setOptions({ chat: "" });
  const filter =
    chat &&
    h("div", { class: "row" }, removableChip("note", chatName(chat), "Show all chats", showAll));
  if (total) {
    const list = h("ol", { class: "panel" }, happenings.map(row));
    return [filter, list, moreButton(key, happenings.length, total)];
  }
  const heading = chat || kind !== "all" ? "Nothing of this kind" : "Nothing has happened yet";
  const advice = "Each tool call, and all that a chat is told, shows here as it happens.";
  return [filter, blank("pulse", heading, advice)];
}

/** @param {string} session */
function chatName(session) {
  return `chat ${session.slice(0, 8)}`;
}

// Stands for the chat where something is announced only once in a project.
const EVERY_CHAT = "loose ends";

/**
 * Shows an event. Of injected context, only its bullet points are listed.
 * @param {MemoryEvent} event
 */
function row({ at, kind, session, project, text, keys }) {
  const isInjection = kind === "told";
  const bullets = isInjection ? text.split("\n").filter((line) => line.startsWith("- ")) : [];
  const lines = bullets.length ? bullets.map((line) => line.slice(2)) : [text];
  const notes = isInjection ? [] : keys.filter(isNote);
  const chat =
    session &&
    session !== EVERY_CHAT &&
    h(
      "a",
      { href: linkTo({ options: { ...route.value.options, chat: session } }) },
      chatName(session),
    );
  return h(
    "li",
    { class: "item event" },
    h(
      "p",
      { class: "row muted" },
      badge(isInjection ? "told" : kind.replaceAll("_", " "), isInjection ? "warm" : ""),
      facts(project && projectName(project)),
      chat,
      h("span", { class: "gap" }),
      time(at),
    ),
    lines.map((line) => line && h("p", { dir: "auto" }, line)),
    notes.length > 0 &&
      h(
        "p",
        { class: "row" },
        notes.map((path) => noteLink({ path, title: path })),
      ),
  );
}
