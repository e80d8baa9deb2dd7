/** Each project: how far along it is, and what is next. */

/** @import { Card } from "../../lib/api-types.js" */

import { legend } from "../../components/bar-chart.js";
import { blank, time } from "../../components/controls.js";
import { icon } from "../../components/icons.js";
import { extensions } from "../../components/more.js";
import { h, redraw, styled } from "../../lib/dom.js";
import { number } from "../../lib/format.js";
import { linkTo, route } from "../../lib/route.js";
import { watch } from "../../lib/signal.js";
import { labels, projectName } from "../archive.js";
import { frame } from "../frame.js";
import { OPEN_LANES, PARKED_LANES } from "../lanes.js";
import { shortList } from "../parts.js";
import { shown } from "../shown.js";

const STAGES = [
  { name: "done", lanes: ["done"], tone: "tone-good" },
  { name: "doing", lanes: ["doing"], tone: "tone-strong" },
  { name: "queued", lanes: ["do", "maybe"], tone: "tone-soft" },
  { name: "in the inbox", lanes: ["inbox"], tone: "tone-quiet" },
  { name: "parked", lanes: PARKED_LANES, tone: "tone-hollow" },
];
const LISTED_LANES = [...OPEN_LANES, /** @type {const} */ ("done"), ...PARKED_LANES];
// How many ideas a project's tile lists at first.
const UP_NEXT = 3;

/** @param {AbortSignal} until */
export function projects(until) {
  const tiles = h("div", { class: "tiles" });
  function draw() {
    /** @type {Map<string, Card[]>} */
    const byProject = new Map();
    for (const lane of LISTED_LANES) {
      for (const card of shown.value?.[lane] ?? []) {
        const folder = card.project ?? "";
        const cards = byProject.get(folder) ?? [];
        cards.push(card);
        byProject.set(folder, cards);
      }
    }
    const latestFirst = [...byProject].sort(([, a], [, b]) =>
      lastChange(b).localeCompare(lastChange(a)),
    );
    redraw(
      tiles,
      latestFirst.map(([folder, cards]) => tile(folder, cards)),
    );
  }
  watch([shown, route, labels, extensions], draw, until);
  const content = h("div", { class: "page-scroll" }, tiles);
  const whenEmpty = () =>
    !LISTED_LANES.some((lane) => shown.value?.[lane].length) &&
    blank("removed", "Only removed ideas here", "The table lists them, under the lane Removed.");
  return frame({ title: "Projects", content, controls: () => null, whenEmpty }, until);
}

/** @param {Card[]} cards */
function lastChange(cards) {
  return (
    cards
      .map(({ updated }) => updated)
      .sort()
      .at(-1) ?? ""
  );
}

/** @param {string} folder @param {Card[]} cards */
function tile(folder, cards) {
  const stages = STAGES.map((stage) => ({
    ...stage,
    total: cards.filter((card) => stage.lanes.includes(card.lane)).length,
  })).filter(({ total }) => total);
  const open = cards.filter(({ lane }) => OPEN_LANES.includes(lane));
  const parked = cards.filter(({ lane }) => PARKED_LANES.includes(lane));
  const board = linkTo({ view: "board", idea: null, options: { project: folder } });
  return h(
    "section",
    { class: "panel tile" },
    h(
      "h2",
      {},
      icon("folder"),
      folder
        ? h(
            "a",
            { class: "clipped", href: board, title: folder, "data-key": folder },
            projectName(folder),
          )
        : "No project",
      h("span", { class: "detail" }, time(lastChange(cards))),
    ),
    h(
      "div",
      { class: "shares" },
      stages.map(({ tone, total }) => styled(h("i", { class: tone }), { flex: total })),
    ),
    legend(stages.map(({ name, tone, total }) => ({ name: `${number(total)} ${name}`, tone }))),
    shortList(`project ${folder}`, open.length ? open : parked, UP_NEXT),
  );
}
