import { build, canBuild } from "../builds/actions.js";
import { button } from "../components/controls.js";
import { lanes } from "../ideas/archive.js";
import { h, redraw } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { watch } from "../lib/signal.js";
import { canAsk, canTriage, inboxSize, isWorking, offered, triage } from "./actions.js";
import { openAsk } from "./ask.js";

/**
 * Builds the toolbar's Ask, Triage and Build next, each only if a model is there for it.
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
      canBuild() &&
        button("Build next", build, {
          icon: "play",
          class: "primary",
          title: "Open Claude Code on the best idea, with the model that suits it",
          disabled: isWorking.value || !(waiting + queued),
        }),
    );
  }
  watch([offered, lanes, isWorking], draw, until);
  return element;
}
