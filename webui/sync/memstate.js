/** A memstate server, read only: when each project was written to, and each memory's versions. */

/** @import { MemstateMemory } from "../lib/operations.js" */

import { blank, time } from "../components/controls.js";
import { extensions, moreButton, shownCount } from "../components/more.js";
import { pageView, section } from "../components/page.js";
import { asApiError, call } from "../lib/api.js";
import { h, redraw, styled } from "../lib/dom.js";
import { count, dayOf } from "../lib/format.js";
import { returns } from "../lib/outage.js";
import { linkTo, route } from "../lib/route.js";
import { watch } from "../lib/signal.js";
import { coalesced, repeat } from "../lib/tasks.js";

const POLL_MILLISECONDS = 15_000;
const FIRST_LATEST = 15;
const LATEST_KEY = "memstate writes";
// A track has this many places for a mark. Writes that fall on the same one share it.
const MARK_PLACES = 300;

/**
 * Returns when a memory was written. memstate counts in seconds.
 * @param {{created_at: number}} memory
 */
const writtenAt = (memory) => new Date(memory.created_at * 1000 || 0);
/** @param {MemstateMemory[]} memories */
const newestFirst = (memories) => [...memories].sort((a, b) => b.created_at - a.created_at);

/** @param {string} text @param {Record<string, string>} options */
function link(text, options) {
  return h(
    "a",
    { class: "memstate-link", href: linkTo({ options }), "data-key": JSON.stringify(options) },
    text,
  );
}

/** @param {AbortSignal} until */
export function memstate(until) {
  const trail = h("nav", { class: "row", "aria-label": "Where you are" });
  const content = h("div", { class: "sections" }, h("p", { class: "blank loading" }, "Loading…"));
  const load = coalesced(async () => {
    const { of: project, keypath } = route.value.options;
    redraw(trail, link("All projects", {}), project && ["/", link(project, { of: project })]);
    try {
      const { projects, memories, versions } = await call("memstate", { project, keypath });
      if (keypath) redraw(content, section(keypath, entries(newestFirst(versions), project)));
      else if (project) redraw(content, section(project, entries(newestFirst(memories), project)));
      else redraw(content, overview(projects, memories));
    } catch (error) {
      redraw(content, blank("warning", "memstate cannot be read", asApiError(error).message));
    }
  });
  watch([route, extensions, returns], load, until);
  repeat(load, POLL_MILLISECONDS, until);
  return pageView("memstate", trail, content);
}

/**
 * Draws a track of writes for each project, and lists the latest writes.
 * @param {{id: string}[]} projects
 * @param {MemstateMemory[]} memories
 */
function overview(projects, memories) {
  if (!projects.length)
    return [blank("layers", "No memories yet", "They show once memstate has any.")];
  const latest = newestFirst(memories);
  const start = writtenAt(latest.at(-1) ?? { created_at: Date.now() / 1000 });
  const span = Math.max(1, Date.now() - Number(start));
  const rows = projects.map(({ id }) => {
    const own = latest.filter((memory) => memory.project_id === id);
    const keypathsByPlace = new Map(
      own.map((memory) => {
        const share = (Number(writtenAt(memory)) - Number(start)) / span;
        return [Math.round(share * MARK_PLACES) / MARK_PLACES, memory.keypath];
      }),
    );
    const marks = [...keypathsByPlace].map(([share, title]) =>
      styled(h("i", { class: "tone-strong", title }), { "--from": share, "--to": share }),
    );
    const track = h(
      "div",
      { class: "timeline-track", role: "img", "aria-label": count(own.length, "write") },
      marks,
    );
    return h(
      "div",
      { class: "timeline-row" },
      h(
        "div",
        { class: "timeline-idea" },
        link(id, { of: id }),
        h("span", { class: "detail" }, String(own.length)),
      ),
      track,
    );
  });
  const shown = latest.slice(0, shownCount(LATEST_KEY, FIRST_LATEST));
  return [
    section(`Writes since ${dayOf(start)}`, h("div", { class: "writes" }, rows)),
    section("Latest writes", entries(shown)),
    moreButton(LATEST_KEY, shown.length, latest.length),
  ];
}

/** @param {MemstateMemory[]} memories @param {string} [project] Unless they are of several. */
function entries(memories, project) {
  const lines = memories.map((memory) => {
    const { keypath, version, content, tombstone, project_id } = memory;
    const name = project ? keypath : `${project_id} · ${keypath}`;
    return h(
      "li",
      {},
      h(
        "span",
        { class: "row" },
        link(name, { of: project ?? project_id, keypath }),
        h("span", { class: "tag" }, tombstone ? "deleted" : `v${version}`),
      ),
      time(writtenAt(memory).toISOString()),
      content && h("p", { dir: "auto" }, content),
    );
  });
  return h(
    "ol",
    { class: "entries tile" },
    lines.length ? lines : h("li", { class: "muted" }, "Nothing here."),
  );
}
