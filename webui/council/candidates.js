/** Discoveries and the library, and what opens from them: a report, a comparison, a market read. */

/** @import { Reply } from "../lib/api-types.js" */

import { act, changes } from "../components/changes.js";
import { blank, button, iconButton } from "../components/controls.js";
import { formDialog } from "../components/form-dialog.js";
import { withOutcome } from "../components/progress.js";
import { badge, facts, itemPanel, itemRow } from "../components/rows.js";
import { toast } from "../components/toast.js";
import { call, submitForm } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { when } from "../lib/format.js";
import { route, setOptions } from "../lib/route.js";
import { askForBrief } from "./brief.js";
import {
  address,
  asChoices,
  askToDelete,
  ideaLink,
  keepRequest,
  lastRequest,
  report,
  subpage,
  subpageHead,
  undoable,
  validationAddress,
  verdictBadge,
} from "./parts.js";

/** @typedef {Reply<"candidates">["candidates"][number]} Candidate */
/** @typedef {Reply<"discoveries">["discoveries"][number]} Discovery */

// More would not fit side by side.
const MAX_COMPARED = 4;

/** @param {Record<string, string>} options */
const inThisTab = (options) => address("explore", { tab: route.value.options.tab, ...options });
/**
 * Returns the candidates that are ticked for comparing. The URL holds them, so they survive a
 * redraw.
 */
const tickedIds = () => route.value.options.ticked?.split(",") ?? [];

/** Returns the Discover tab: today's pick, and each discovery's candidates. */
export async function discover() {
  const opened = await openedPage();
  if (opened) return opened;
  const [{ discoveries }, { candidates }, today] = await Promise.all([
    call("discoveries"),
    call("candidates"),
    call("candidates", { today: true }),
  ]);
  if (!discoveries.length) {
    const advice =
      "Name a domain. What people struggle with there is read, and ideas are proposed.";
    return [
      blank("compass", "Nothing is discovered yet", advice, button("Name a domain", askForDomain)),
    ];
  }
  /** @param {Discovery} discovery */
  const panel = ({ id, created, quest }) =>
    itemPanel(
      facts(quest.domain, when(created)),
      candidates.filter(({ discovery }) => discovery === id).map(candidateRow),
      "The sources bore no candidate out.",
      h("a", { href: inThisTab({ discovery: id }) }, "Market and sources"),
    );
  return [
    compareBar(),
    itemPanel("Today", today.candidates.map(todaysRow)),
    discoveries.map(panel),
  ];
}

/** Returns the Library tab: the starred candidates, by cluster. */
export async function library() {
  const opened = await openedPage();
  if (opened) return opened;
  const { candidates } = await call("candidates", { kept: true, clustered: true });
  const clusters = [...new Set(candidates.map(({ cluster }) => cluster))];
  if (!clusters.length) {
    return [blank("star", "The library is empty", "Star a candidate to keep it here.")];
  }
  const panels = clusters.map((name) =>
    itemPanel(
      name ?? (clusters.length > 1 ? "Others" : "Kept"),
      candidates.filter(({ cluster }) => cluster === name).map(candidateRow),
    ),
  );
  return [compareBar(), panels];
}

/** Opens the form for a new discovery, filled in from the last one, also if that has failed. */
export async function askForDomain() {
  const [last] = (await call("discoveries")).discoveries;
  const tried = lastRequest("discovery");
  // A discovery that has worked is stored, and so has become the last.
  const typed = tried.after === (last?.id ?? "") ? tried : {};
  const { skills, reach, avoids, hours } = last?.quest.founder ?? {};
  const goals = asChoices(["commercial", "portfolio", "learning", "personal"]);
  /** @type {[string, string][]} */
  const capacities = [
    ["solo-pro", "Alone, experienced"],
    ["solo-learning", "Alone, learning"],
    ["ai-assisted", "Alone, with AI"],
    ["team", "A team"],
  ];
  formDialog(
    "Discover",
    [
      {
        name: "domain",
        label: "Domain",
        hint: "A few words, which search engines are sent",
        value: typed.domain,
      },
      { name: "goal", label: "Goal", choices: goals, value: typed.goal ?? last?.quest.goal },
      {
        name: "capacity",
        label: "Capacity",
        choices: capacities,
        value: typed.capacity ?? last?.quest.capacity,
      },
      { name: "skills", label: "Your skills", value: typed.skills ?? skills },
      { name: "reach", label: "Markets and people you know", value: typed.reach ?? reach },
      { name: "avoids", label: "What you avoid", value: typed.avoids ?? avoids },
      { name: "hours", label: "Hours a week", value: typed.hours ?? `${hours || ""}` },
    ],
    async (values) => {
      const start = await submitForm("discover", { ...values, wait: false });
      keepRequest("discovery", { ...values, after: last?.id ?? "" });
      location.hash = address("explore", {});
      withOutcome("Researching…", start).then(() => changes.set(changes.value + 1));
    },
    { action: "Research" },
  );
}

/** Returns the report, comparison or market read that the URL names, or null for the list. */
async function openedPage() {
  const { candidate, discovery } = route.value.options;
  if (discovery) return subpage(inThisTab({}), () => marketRead(discovery));
  if (candidate) return subpage(inThisTab({}), () => candidateReport(candidate.split(",")));
  return null;
}

/** @param {string[]} ids More than one are compared. */
async function candidateReport(ids) {
  const { tree } = await call("candidate_report", { ids, formatted: true });
  if (ids.length > 1) return [subpageHead(inThisTab({}), "Side by side"), report(tree)];
  const [candidate] = ids;
  const { subject, decisions } = await call("validation", { about: candidate });
  const { key, name, title, number, lane } = subject;
  const standing = decisions.find(({ state }) => state === "active");
  const about = number !== null ? { name: `${name} ${title}`, uid: key } : { name: title };
  const promote = () =>
    act(
      undoable(
        call("decide", { about: candidate, verdict: "promoted" }),
        ({ outcome }) => `Promoted “${title}”.\n${outcome}`,
      ),
    );
  const head = subpageHead(
    inThisTab({}),
    "Report",
    standing && verdictBadge(standing),
    h("a", { class: "button", href: validationAddress(candidate) }, "Validate"),
    button("Council", () => askForBrief({ ...about, candidate })),
    number !== null
      ? ideaLink(number, lane)
      : button("Make it an idea", promote, { class: "primary" }),
  );
  return [head, report(tree)];
}

/** @param {string} id */
async function marketRead(id) {
  const { discoveries, tree } = await call("discoveries", { id, formatted: true });
  const { domain } = discoveries[0].quest;
  async function remove() {
    await undoable(call("delete_discovery", { id }), `Deleted the discovery “${domain}”`);
    location.hash = inThisTab({});
  }
  const deleter = iconButton("removed", "Delete the discovery", () =>
    askToDelete("discovery", domain, "Its candidates go too.", remove),
  );
  return [subpageHead(inThisTab({}), domain, deleter), report(tree)];
}

/** @param {Candidate} candidate */
function todaysRow({ id, title, idea, score }) {
  const link = h("a", { href: inThisTab({ candidate: id }) }, title);
  return itemRow({ key: "today", icon: "sparkle", title: link, lines: [idea] }, scoreOf(score));
}

/** @param {Candidate} candidate */
function candidateRow({ id, title, idea, score, parts, is_kept: isKept, decision, number, lane }) {
  const star = iconButton("star", `Keep ${title} in the library`, () =>
    act(undoable(call("keep_candidate", { id, kept: !isKept }), ({ message }) => message)),
  );
  star.setAttribute("aria-pressed", String(isKept));
  const tick = h("input", {
    type: "checkbox",
    checked: tickedIds().includes(id),
    "aria-label": `Compare ${title}`,
    "data-key": "compare",
    onchange() {
      const others = tickedIds().filter((other) => other !== id);
      if (others.length >= MAX_COMPARED) {
        tick.checked = false;
        return toast(`Up to ${MAX_COMPARED} fit side by side.`);
      }
      setOptions(
        { ticked: (tick.checked ? [...others, id] : others).join(",") },
        { replace: true },
      );
    },
  });
  const link = h("a", { href: inThisTab({ candidate: id }) }, title);
  const scored = facts(...parts.map(({ name, points }) => `${name} ${points}/5`));
  return itemRow(
    { key: id, title: link, lines: [idea, scored, number !== null && ideaLink(number, lane)] },
    decision && badge(decision),
    scoreOf(score),
    star,
    tick,
  );
}

/** @param {number} score */
function scoreOf(score) {
  return h("strong", { class: "score", title: "Score, out of 100" }, `${score}`);
}

function compareBar() {
  const href = inThisTab({ candidate: tickedIds().join(",") });
  return (
    tickedIds().length > 1 &&
    h("a", { class: "button primary compare", href }, `Compare ${tickedIds().length} side by side`)
  );
}
