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
import { lanes } from "../ideas/archive.js";
import { selectedCards, selection } from "../ideas/selection.js";
import { h, redraw } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { watch } from "../lib/signal.js";
import { canAsk, canTriage, inboxSize, isWorking, offered, triage } from "./actions.js";
import { openAsk } from "./ask.js";

/**
 * Builds the toolbar's Ask, Triage and two ways to build, each only where it can work.
 * @param {AbortSignal} until
 */
export function modelButtons(until) {
  const element = h("div", { class: "row model-buttons" });
  function draw() {
    const waiting = inboxSize();
    const queued = (lanes.value?.do.length ?? 0) + (lanes.value?.maybe.length ?? 0);
    redraw(
      element,
      canAsk() && button("Ask", openAsk, { icon: "question", class: "ghost" }),
      canTriage() &&
        button(waiting ? `Triage ${number(waiting)}` : "Triage", triage, {
          icon: "sparkle",
          title: "Have a model judge the inbox, up to 100 ideas at a time",
          "data-key": "triage",
          disabled: isWorking.value || !waiting,
        }),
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
  watch([offered, lanes, isWorking, selection, openBuilds], draw, until);
  return element;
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
