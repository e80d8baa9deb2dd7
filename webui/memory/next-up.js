/** Home's list of what waits. Whatever it has no room for, it counts. */

/** @import { Card } from "../lib/api-types.js" */
/** @import { Overview } from "../lib/operations.js" */

import { inStage, openBuildOf } from "../builds/state.js";
import { button } from "../components/controls.js";
import { facts, itemPanel, itemRow } from "../components/rows.js";
import { lanes, projectName } from "../ideas/archive.js";
import { newIdea } from "../ideas/composer/new-idea.js";
import { waitingMark } from "../ideas/waiting.js";
import { h } from "../lib/dom.js";
import { count, number, when } from "../lib/format.js";
import { awaitingTriage, canTriage, MAX_TRIAGED, triage } from "../models/actions.js";
import { doneButton, itemLink, moreRow, resumeButton } from "./parts.js";

/** The name of the list of chats to resume, for `shownCount`. */
export const TO_RESUME = "to resume";

const MAX_IN_PROGRESS = 1;
const MAX_QUEUED = 2;

/** Returns the ideas that are queued, in the order in which they would be built. */
export function queuedCards() {
  return [...(lanes.value?.do ?? []), ...(lanes.value?.maybe ?? [])];
}

/**
 * Lists due reminders, the top ideas, chats to resume, and the inbox.
 * @param {Overview} overview
 * @param {Card[]} due The cards that the panel above lists.
 * @param {boolean} hasLooseEnds
 */
export function nextUp({ reminders, to_resume, to_resume_total }, due, hasLooseEnds) {
  const { inbox = [], doing = [] } = lanes.value ?? {};
  // With no model, an idea that was queued by hand is not waiting for its brief.
  const unjudged = canTriage() ? awaitingTriage() : inbox;
  const triageLabel = unjudged.length > MAX_TRIAGED ? `Triage ${MAX_TRIAGED}` : "Triage";
  const queued = queuedCards();
  const first = queued.find((card) => !waitingMark(card));
  // An idea that is due, or whose build awaits review, is listed above, and needs no second row.
  const toReview = inStage("To review");
  /** @param {Card} card */
  const isUnlisted = (card) =>
    !due.includes(card) && !toReview.some(({ idea }) => idea === card.id);
  const inProgress = doing.filter(isUnlisted);
  const ready = queued.filter((card) => isUnlisted(card) && !waitingMark(card));
  const top = ready.slice(0, MAX_QUEUED);
  const rest = queued.filter((card) => isUnlisted(card) && !top.includes(card));
  const postponed = rest.filter((card) => waitingMark(card)).length;
  const rows = [
    ...reminders.map((reminder) => {
      const { id, text, due: at } = reminder;
      const words = { key: id, title: text, lines: [at && `Due ${when(at)}`] };
      return itemRow({ ...words, icon: "clock" }, doneButton(reminder));
    }),
    ...inProgress.slice(0, MAX_IN_PROGRESS).map((card) => ideaRow(card, "In progress")),
    inProgress.length > MAX_IN_PROGRESS &&
      boardRow("doing", `${number(inProgress.length - MAX_IN_PROGRESS)} more in progress`),
    ...top.map((card) => ideaRow(card, card === first ? "Top of the queue" : "Queued")),
    rest.length > 0 &&
      boardRow(
        "do",
        `${number(rest.length)} ${rest.length < queued.length ? "more " : ""}in the queue`,
        postponed > 0 && `${number(postponed)} snoozed or waiting on another idea`,
      ),
    ...to_resume.map((item) =>
      itemRow(
        { key: item.key, icon: "note", title: itemLink(item), lines: [item.left_off] },
        resumeButton(item),
      ),
    ),
    moreRow(TO_RESUME, to_resume.length, to_resume_total),
    unjudged.length > 0 &&
      itemRow(
        {
          key: "inbox",
          icon: "inbox",
          title: h("a", { href: "#/" }, `${count(unjudged.length, "idea")} to triage`),
          lines: [triageParts(unjudged)],
        },
        canTriage() && button(triageLabel, triage, { icon: "sparkle" }),
      ),
  ];
  const hasOtherPanels = due.length > 0 || toReview.length > 0 || hasLooseEnds;
  return itemPanel(
    "Next",
    rows,
    hasOtherPanels ? "Nothing else waits for you." : "Nothing waits for you.",
    button("New idea", newIdea, { class: "ghost", icon: "plus" }),
  );
}

/**
 * Says how the ideas to triage add up, if they are not just those of the inbox.
 * @param {Card[]} cards
 */
function triageParts(cards) {
  const inInbox = cards.filter(({ lane }) => lane === "inbox").length;
  const queued = cards.length - inInbox;
  return (
    queued > 0 &&
    facts(inInbox && `${number(inInbox)} in the inbox`, `${number(queued)} queued without a brief`)
  );
}

/** @param {Card} card @param {string} state */
function ideaRow(card, state) {
  const { uid, id, title, lane, project, model } = card;
  const item = { kind: /** @type {const} */ ("idea"), key: uid, name: `#${id}`, title };
  const line = facts(state, lane === "maybe" && "Maybe", project && projectName(project), model);
  return itemRow(
    { key: uid, icon: lane, title: itemLink(item), lines: [line] },
    !openBuildOf(card) && resumeButton(item),
  );
}

/**
 * Builds a row that counts some ideas, and leads to the board.
 * @param {Card["lane"]} lane
 * @param {string} text
 * @param {string | false} [remark]
 */
function boardRow(lane, text, remark) {
  const title = h("a", { href: "#/", "data-key": `more ${lane}` }, text);
  return itemRow({ key: lane, icon: lane, title, lines: [remark] });
}
