import {
  build,
  buildBest,
  buildInTerminal,
  canBuild,
  canOpenTerminal,
  hasBuilder,
} from "../builds/actions.js";
import { openBuilds } from "../builds/state.js";
import { button } from "../components/controls.js";
import { runningKinds } from "../components/progress.js";
import { lanes } from "../ideas/archive.js";
import { selectedCards, selection } from "../ideas/selection.js";
import { shown } from "../ideas/shown.js";
import { h, redraw } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { watch } from "../lib/signal.js";
import {
  awaitingTriage,
  canAsk,
  canTriage,
  isAmongIdeas,
  isTriaging,
  isWorking,
  MAX_TRIAGED,
  offered,
  triage,
} from "./actions.js";
import { openAsk } from "./ask.js";

/**
 * Builds the toolbar's Ask, Triage and two ways to build, each only where it can work.
 * @param {AbortSignal} until
 */
export function modelButtons(until) {
  const element = h("div", { class: "row model-buttons" });
  function draw() {
    const waiting = lanes.value?.inbox.length ?? 0;
    const queued = (lanes.value?.do.length ?? 0) + (lanes.value?.maybe.length ?? 0);
    redraw(
      element,
      canAsk() && button("Ask", openAsk, { icon: "question", class: "ghost" }),
      canTriage() && triageButton(),
      canOpenTerminal() &&
        button("Build in a terminal", buildInTerminal, {
          icon: "terminal",
          class: "secondary",
          title:
            "Open Claude Code in a terminal, on the best idea and with the model that suits it",
          disabled: isWorking.value || !(waiting + queued),
        }),
      hasBuilder() && buildButton(),
    );
  }
  isAmongIdeas.set(true);
  until.addEventListener("abort", () => isAmongIdeas.set(false));
  watch([offered, shown, isWorking, runningKinds, selection, openBuilds], draw, until);
  return element;
}

/** Builds the button that triages the ideas that pass the filters. */
function triageButton() {
  const waiting = awaitingTriage().length;
  let label = waiting ? `Triage ${number(waiting)}` : "Triage";
  if (waiting > MAX_TRIAGED) label = `Triage ${MAX_TRIAGED} of ${number(waiting)}`;
  return button(label, triage, {
    icon: "sparkle",
    title: "Have a model judge the inbox, and the queued ideas that have no brief yet",
    "data-key": "triage",
    disabled: isWorking.value || isTriaging() || !waiting,
  });
}

/** Builds the button that queues the selected ideas, or with none the best one. */
function buildButton() {
  const look = { icon: /** @type {const} */ ("play"), class: "primary", "data-key": "build" };
  if (!selection.value.size) {
    const title = "Build the best idea by itself, on a branch for you to review";
    return button("Build", buildBest, { ...look, title });
  }
  const buildable = () => selectedCards().filter(canBuild);
  return button(`Build ${number(buildable().length)}`, () => build(buildable()), {
    ...look,
    title: "Build the selected ideas by themselves, each on a branch for you to review",
    disabled: !buildable().length,
  });
}
