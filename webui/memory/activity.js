/** What each chat has asked for, and what context was injected into it. */

/** @import { MemoryEvent } from "../lib/operations.js" */

import { blank, time } from "../components/controls.js";
import { keepLive } from "../components/loaded.js";
import { pageView } from "../components/page.js";
import { badge, facts } from "../components/rows.js";
import { currentTab, tabs } from "../components/tabs.js";
import { projectName } from "../ideas/archive.js";
import { call } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { linkTo, route } from "../lib/route.js";
import { isNote, noteLink } from "../notes/links.js";

// The log's kind for injected context is "told". Every other kind is a tool call.
const KINDS = ["all", "tools", "told"];
const MAX_SHOWN = 200;
const POLL_MILLISECONDS = 1000;

/** @param {AbortSignal} until */
export function activity(until) {
  const list = keepLive(h("div"), until, rows, POLL_MILLISECONDS);
  const note = "Secrets are masked, and of what a tool writes only the length is logged.";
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
  const shown = (await call("memory_log", { limit: MAX_SHOWN })).happenings
    .filter((event) => kind === "all" || (event.kind === "told") === (kind === "told"))
    .filter((event) => !chat || event.session === chat);
  if (shown.length) return [h("ol", { class: "panel" }, shown.map(row))];
  return [
    blank(
      "pulse",
      "Nothing has happened yet",
      "Each tool call, and all that a chat is told, shows here as it happens.",
    ),
  ];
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
  const notes = isInjection ? [] : keys.filter(isNote).slice(0, 6);
  const chat =
    session &&
    session !== EVERY_CHAT &&
    h("a", { href: linkTo({ options: { chat: session } }) }, `chat ${session.slice(0, 8)}`);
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
