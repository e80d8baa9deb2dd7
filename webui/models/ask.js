/** The dialog in which a model answers a question about the ideas. */

import { notice } from "../components/controls.js";
import { openDialog } from "../components/dialog.js";
import { icon } from "../components/icons.js";
import { spinner } from "../components/progress.js";
import { cardById } from "../ideas/archive.js";
import { asApiError } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { followJob, startJob } from "../lib/jobs.js";
import { isComposing } from "../lib/keys.js";
import { linkTo } from "../lib/route.js";
import { alsoUnsavedIf } from "../lib/unsaved.js";

const EXAMPLE = "Try: What could I finish in an hour? Each question is one model call.";

/** The last answer was paid for, so it is still there after a look at one of its tickets. */
let last = { question: "", answer: "" };
/** A question that has no answer yet is still there after a cancel or a failure. */
let typed = "";
alsoUnsavedIf(() => typed !== last.question && typed.trim());

export function openAsk() {
  const label = "Ask about your ideas";
  const field = h("input", { "aria-label": label, placeholder: `${label}…`, value: typed });
  const output = h("div", { class: "answer", role: "status", tabindex: 0, dir: "auto" });
  const top = h("div", { class: "picker-field" }, icon("question"), field);
  const dialog = openDialog(label, "picker", top, output);
  const closed = new AbortController();
  let isAsking = false;

  function showLast() {
    if (last.answer)
      fill(
        output,
        h(
          "p",
          {},
          linkIdeas(last.answer, () => dialog.close()),
        ),
      );
    else fill(output, h("p", { class: "muted" }, EXAMPLE));
  }

  /** @param {string} question */
  async function ask(question) {
    isAsking = true;
    fill(output, h("p", { class: "row muted" }, spinner(), "Asking… Esc cancels."));
    try {
      last = {
        question,
        answer: await followJob(startJob("ask", { question }), { cancel: closed.signal }),
      };
      showLast();
    } catch (error) {
      fill(output, notice("problem", asApiError(error).message));
    }
    isAsking = false;
  }

  dialog.addEventListener("close", () => closed.abort());
  field.addEventListener("input", () => {
    typed = field.value;
  });
  field.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || isComposing(event) || isAsking || !field.value.trim()) return;
    ask(field.value);
  });
  if (typed === last.question) showLast();
  else fill(output, h("p", { class: "muted" }, EXAMPLE));
  field.select();
}

/**
 * Turns each `#12` in an answer into a link, if that idea exists.
 * @param {string} answer
 * @param {() => void} onclick
 */
function linkIdeas(answer, onclick) {
  return answer.split(/(#\d+)/).map((part, at) => {
    const card = at % 2 ? cardById(Number(part.slice(1))) : null;
    return card
      ? h("a", { href: linkTo({ idea: card.id }), title: card.title, onclick }, part)
      : part;
  });
}
