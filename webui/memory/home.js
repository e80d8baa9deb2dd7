/** What to do next, and what has been going on. */

/** @import { Overview } from "../lib/operations.js" */

import { reviewPanel } from "../builds/mentions.js";
import { barChart } from "../components/bar-chart.js";
import { button } from "../components/controls.js";
import { headlineFigures } from "../components/figures.js";
import { keepLive } from "../components/loaded.js";
import { shownCount } from "../components/more.js";
import { facts, itemPanel, itemRow } from "../components/rows.js";
import { labels, lanes, projectName, refresh } from "../ideas/archive.js";
import { dueCards, dueMark } from "../ideas/due.js";
import { asApiError, call } from "../lib/api.js";
import { noonOf, today } from "../lib/days.js";
import { h, redraw } from "../lib/dom.js";
import { capitalized, count, dayOf, number } from "../lib/format.js";
import { linkTo } from "../lib/route.js";
import { watch } from "../lib/signal.js";
import { noteLink } from "../notes/links.js";
import { change, quoted } from "./changes.js";
import { nextUp, queuedCards, TO_RESUME } from "./next-up.js";
import { memoryAddress, moreRow, origin } from "./parts.js";

const FIRST_LOOSE_ENDS = 5;
const FIRST_TO_RESUME = 2;
const FIRST_LISTED = 6;
const MAX_DUE = 8;
const SERIES = /** @type {const} */ ([
  { key: "ideas", name: "Ideas captured", tone: "tone-accent" },
  { key: "chats", name: "Chats", tone: "tone-good" },
  { key: "notes", name: "Notes edited", tone: "tone-quiet" },
]);
// The themes take longest to work out, so they are fetched less often than the rest.
const THEMES_POLL_MILLISECONDS = 30_000;

/** @param {AbortSignal} until */
export function home(until) {
  const quick = keepLive(h("div", { class: "contents" }), until, async () => {
    const [overview, looseEndsPanel] = await Promise.all([
      call("home", {
        to_resume: shownCount(TO_RESUME, FIRST_TO_RESUME),
        recalled: shownCount("recalled", FIRST_LISTED),
      }),
      looseEnds(),
      // The figures count the cards, which must be as new as the rest.
      refresh(),
    ]);
    return [
      numbers(overview),
      nextUp(overview, dueCards().slice(0, MAX_DUE), looseEndsPanel !== null),
      activity(overview),
      looseEndsPanel,
      chats(overview),
      recalled(overview),
    ];
  });
  // These take longer to find, and the rest does not wait for them.
  const slow = [themes, clusters].map((draw) =>
    keepLive(
      h("div", { class: "contents" }),
      until,
      draw,
      draw === themes ? THEMES_POLL_MILLISECONDS : undefined,
    ),
  );
  return h(
    "div",
    { class: "view" },
    h("header", { class: "toolbar" }, h("h1", {}, "Home")),
    h(
      "div",
      { class: "page-scroll" },
      h(
        "div",
        { class: "page wide two-columns" },
        duePanel(until),
        reviewPanel(until),
        quick,
        slow,
      ),
    ),
  );
}

/**
 * Builds the list of the ideas that are due. It is empty while none is.
 * @param {AbortSignal} until
 */
function duePanel(until) {
  const element = h("div", { class: "contents" });
  function draw() {
    const cards = dueCards();
    const rows = cards.slice(0, MAX_DUE).map((card) => {
      const { uid, id, title, lane, project } = card;
      const link = h("a", { href: linkTo({ idea: id }), "data-key": uid }, `#${id} ${title}`);
      const lines = [facts(capitalized(lane), project && projectName(project))];
      return itemRow({ key: uid, icon: lane, title: link, lines }, dueMark(card));
    });
    const href = linkTo({ view: "table", idea: null, options: { sort: "due" } });
    const all = cards.length > MAX_DUE ? `See all ${number(cards.length)}` : "See all";
    const panel = itemPanel("Due", rows, "", h("a", { href, "data-key": "due" }, all));
    panel?.classList.add("across");
    redraw(element, panel);
  }
  watch([lanes, labels, today], draw, until);
  return element;
}

/** @param {Overview} overview */
function numbers({ numbers: { notes, memories, rules } }) {
  const { inbox = [], done = [] } = lanes.value ?? {};
  const figures = headlineFigures([
    ["In the inbox", number(inbox.length)],
    ["Queued", number(queuedCards().length)],
    ["Done", number(done.length)],
    ["Notes", number(notes)],
    ["Memories", number(memories)],
    ["Rules", number(rules)],
  ]);
  return h("div", { class: "panel across" }, figures);
}

/** @param {Overview} overview */
function activity({ days }) {
  // Each has its own chart, since one import or copied folder would flatten the other two.
  const charts = SERIES.map(({ key, name, tone }) =>
    barChart({
      title: `${name} by day`,
      series: [{ name, tone }],
      bars: days.map((day) => ({
        label: dayOf(noonOf(day.day)),
        values: [day[key]],
      })),
      format: number,
    }),
  );
  return itemPanel("Two weeks", [h("li", { class: "stacked-charts" }, charts)]);
}

/** @param {Overview} overview */
function chats({ chats: latest, numbers: { memories } }) {
  const rows = latest.map((memory) =>
    itemRow({
      key: memory.id,
      title: h("a", { href: memoryAddress(memory.id) }, memory.title),
      lines: [origin(memory)],
    }),
  );
  return itemPanel(
    "Recent chats",
    rows,
    "None yet. Memories has a button to import them.",
    seeAll("memories", latest.length, memories),
  );
}

/** @param {Overview} overview */
function recalled({ recalled: notes, recalled_total: total }) {
  const rows = notes.map((note) =>
    itemRow(
      { key: note.path, title: noteLink(note), lines: [note.path] },
      amount(count(note.times, "time")),
    ),
  );
  return itemPanel(
    "Most recalled",
    [...rows, moreRow("recalled", notes.length, total)],
    "The notes that help Claude most will be here.",
  );
}

async function themes() {
  const title = "Recurring themes";
  const limit = shownCount("themes", FIRST_LISTED);
  const reply = await call("consolidate", { limit }).catch(asApiError);
  if (reply instanceof Error) return [itemPanel(title, [], reply.message)];
  const rows = reply.themes.map(({ label, example, memories, note }) => {
    const href = linkTo({ view: "memories", options: { theme: label, ids: memories.join() } });
    const covered = note
      ? h("span", {}, "See ", noteLink({ path: note, title: note }))
      : "Worth writing down";
    return itemRow(
      { key: label, title: h("a", { href, title: example }, example), lines: [covered] },
      amount(count(memories.length, "chat")),
    );
  });
  const more = moreRow("themes", rows.length, reply.total);
  return [itemPanel(title, [...rows, more], "What comes up in several chats will be here.")];
}

async function clusters() {
  const topics = (await call("topics", { members: 3 })).topics ?? [];
  const named = topics.filter(({ name }) => name);
  const rows = named.slice(0, FIRST_LISTED).map(({ kind, name, size, members }) => {
    const href = linkTo({ view: "brain", options: { tab: "topics", topic: members[0][0] } });
    const lines = [members.map(([, title]) => title).join(", ")];
    return itemRow(
      { key: name, title: h("a", { href }, name), lines },
      amount(count(size, kind === "note" ? "note" : "chat")),
    );
  });
  return [
    itemPanel(
      "Largest clusters",
      rows,
      "They form from links, tags and likeness.",
      seeAll("brain?tab=topics", rows.length, named.length),
    ),
  ];
}

/** @param {string} text */
function amount(text) {
  return h("span", { class: "number" }, text);
}

/** @param {string} view @param {number} shown @param {number} total */
function seeAll(view, shown, total) {
  const label = total > shown ? `See all ${number(total)}` : "See all";
  return h("a", { href: `#/${view}`, "data-key": view }, label);
}

/** Lists the work that chats have put off, to accept as ideas or dismiss. */
async function looseEnds() {
  const offered = (await call("loose_ends")).loose_ends;
  const shown = offered.slice(0, shownCount("loose ends", FIRST_LOOSE_ENDS));
  const rows = shown.map(({ id, text, memory, chat }) => {
    const dismiss = () =>
      change(
        (caller) => call("loose_ends", { dismiss: [id], caller }),
        `Dismissed ${quoted(text)}`,
      );
    const accept = () =>
      change(
        (caller) => call("loose_ends", { accept: [id], caller }),
        ({ saved }) => `Saved #${saved[0]} to the inbox`,
      );
    const source = h("span", {}, "Put off in ", h("a", { href: memoryAddress(memory) }, chat));
    return itemRow(
      { key: id, title: text, lines: [source] },
      button("Dismiss", dismiss, { class: "ghost" }),
      button("Accept", accept),
    );
  });
  const more = moreRow("loose ends", shown.length, offered.length);
  const panel = itemPanel("Loose ends", [...rows, more]);
  panel?.classList.add("across");
  return panel;
}
