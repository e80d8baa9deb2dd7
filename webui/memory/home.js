/** What to do next, and what has been going on. */

/** @import { Card, Overview } from "../lib/operations.js" */

import { reviewPanel } from "../builds/mentions.js";
import { inStage, openBuildOf } from "../builds/state.js";
import { barChart } from "../components/bar-chart.js";
import { act } from "../components/changes.js";
import { button } from "../components/controls.js";
import { headlineFigures } from "../components/figures.js";
import { keepLive } from "../components/loaded.js";
import { facts, itemPanel, itemRow } from "../components/rows.js";
import { labels, lanes, projectName, refresh } from "../ideas/archive.js";
import { newIdea } from "../ideas/composer/new-idea.js";
import { dueCards, dueMark } from "../ideas/due.js";
import { waitingMark } from "../ideas/waiting.js";
import { call, ignoreFailure } from "../lib/api.js";
import { noonOf, today } from "../lib/days.js";
import { h, redraw } from "../lib/dom.js";
import { capitalized, count, dayOf, number, when } from "../lib/format.js";
import { linkTo } from "../lib/route.js";
import { watch } from "../lib/signal.js";
import { canTriage, triage } from "../models/actions.js";
import { noteLink } from "../notes/links.js";
import { itemLink, memoryAddress, origin, resumeButton } from "./parts.js";

const MAX_LOOSE_ENDS = 5;
const MAX_LISTED = 6;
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
      call("home"),
      looseEnds(),
      lanes.value ?? refresh(),
    ]);
    return [
      numbers(overview),
      nextUp(overview),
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
    h(
      "header",
      { class: "toolbar" },
      h("h1", {}, "Home"),
      h("a", { class: "button toolbar-end", href: "#/review" }, "Weekly review"),
    ),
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
  const { inbox = [], do: queued = [], maybe = [], done = [] } = lanes.value ?? {};
  const figures = headlineFigures([
    ["In the inbox", number(inbox.length)],
    ["Queued", number(queued.length + maybe.length)],
    ["Done", number(done.length)],
    ["Notes", number(notes)],
    ["Memories", number(memories)],
    ["Rules", number(rules)],
  ]);
  return h("div", { class: "panel across" }, figures);
}

/**
 * Lists what waits: due reminders, the top ideas, chats to resume, and the inbox.
 * @param {Overview} overview
 */
function nextUp({ reminders, to_resume }) {
  const { inbox = [], doing = [], do: queued = [] } = lanes.value ?? {};
  const due = dueCards().slice(0, MAX_DUE);
  // An idea that has a build or is due is listed above, and needs no second row.
  const isUnlisted = (/** @type {Card} */ card) => !(openBuildOf(card) || due.includes(card));
  const top = [
    ...doing.filter(isUnlisted).slice(0, 1),
    ...queued.filter((card) => isUnlisted(card) && !waitingMark(card)).slice(0, 2),
  ];
  const rows = [
    ...reminders.map(({ id, text, due }) =>
      itemRow(
        { key: id, icon: "clock", title: text, lines: [due && `Due ${when(due)}`] },
        button("Done", () =>
          act(call("reminders", { done: id }), "Done", () => call("reminders", { reopen: id })),
        ),
      ),
    ),
    ...top.map(({ uid, id, title, lane, project, model }) => {
      const item = { kind: /** @type {const} */ ("idea"), key: uid, name: `#${id}`, title };
      const line = facts(
        lane === "doing" ? "In progress" : "Top of the queue",
        project && projectName(project),
        model,
      );
      return itemRow(
        { key: uid, icon: lane, title: itemLink(item), lines: [line] },
        resumeButton(item),
      );
    }),
    ...to_resume.map((item) =>
      itemRow(
        { key: item.key, icon: "note", title: itemLink(item), lines: [item.left_off] },
        resumeButton(item),
      ),
    ),
    inbox.length > 0 &&
      itemRow(
        {
          key: "inbox",
          icon: "inbox",
          title: h("a", { href: "#/" }, `${count(inbox.length, "idea")} to triage`),
        },
        canTriage() && button("Triage", triage, { icon: "sparkle" }),
      ),
  ];
  return itemPanel(
    "Next",
    rows,
    due.length || inStage("To review").length
      ? "Nothing else waits for you."
      : "Nothing waits for you.",
    button("New idea", newIdea, { class: "ghost", icon: "plus" }),
  );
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
function chats({ chats: latest }) {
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
    seeAll("memories"),
  );
}

/** @param {Overview} overview */
function recalled({ recalled: notes }) {
  const rows = notes.map((note) =>
    itemRow(
      { key: note.path, title: noteLink(note), lines: [note.path] },
      amount(count(note.times, "time")),
    ),
  );
  return itemPanel(
    "Most recalled",
    rows,
    "The notes that help Claude most will be here.",
    seeAll("notes"),
  );
}

async function themes() {
  const recurring = (await call("consolidate").catch(ignoreFailure))?.themes ?? [];
  const rows = recurring.slice(0, MAX_LISTED).map(({ label, example, memories, note }) => {
    const href = linkTo({ view: "memories", options: { q: example } });
    const covered = note
      ? h("span", {}, "See ", noteLink({ path: note, title: note }))
      : "Worth writing down";
    return itemRow(
      { key: label, title: h("a", { href }, example), lines: [covered] },
      amount(count(memories.length, "chat")),
    );
  });
  return [itemPanel("Recurring themes", rows, "What comes up in several chats will be here.")];
}

async function clusters() {
  const topics = (await call("topics", { members: 3 })).topics ?? [];
  const rows = topics
    .filter(({ name }) => name)
    .slice(0, MAX_LISTED)
    .map(({ kind, name, size, members }) => {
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
      seeAll("brain?tab=topics"),
    ),
  ];
}

/** @param {string} text */
function amount(text) {
  return h("span", { class: "number" }, text);
}

/** @param {string} view */
function seeAll(view) {
  return h("a", { href: `#/${view}`, "data-key": view }, "See all");
}

/** Lists the work that chats have put off, to accept as ideas or dismiss. */
async function looseEnds() {
  const rows = (await call("loose_ends")).loose_ends
    .slice(0, MAX_LOOSE_ENDS)
    .map(({ id, text, memory, chat }) =>
      itemRow(
        {
          key: id,
          title: h("span", { title: text }, text),
          lines: [h("span", {}, "Put off in ", h("a", { href: memoryAddress(memory) }, chat))],
        },
        button("Dismiss", () => act(call("loose_ends", { dismiss: [id] })), { class: "ghost" }),
        button("Accept", () => act(call("loose_ends", { accept: [id] }), "It is in the inbox.")),
      ),
    );
  const panel = itemPanel("Loose ends", rows);
  panel?.classList.add("across");
  return panel;
}
