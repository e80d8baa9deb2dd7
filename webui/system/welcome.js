/** The first page that a new user sees: setting up, and the ways to capture an idea. */

import { button, notice } from "../components/controls.js";
import { logo } from "../components/icons.js";
import { Row, section } from "../components/page.js";
import { allCards, lanes, status } from "../ideas/archive.js";
import { newIdea } from "../ideas/composer/new-idea.js";
import { call, ignoreFailure } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { keycaps } from "../lib/keys.js";
import { watch } from "../lib/signal.js";
import { importRow, memorySwitchRow } from "../memory/settings.js";
import { embeddingRow } from "../recall/settings.js";
import { startAtLoginRow } from "./app-rows.js";
import { connectionRows } from "./connection-rows.js";

/** @param {AbortSignal} until */
export function welcome(until) {
  const inChat = new Row("In a chat");
  inChat.show(
    "Saved at once, with no tokens spent and no interruption.",
    h("code", { class: "example" }, "/idea cache the search results #perf"),
  );
  const page = h(
    "div",
    { class: "page" },
    h(
      "div",
      { class: "hero" },
      logo(),
      h("h1", {}, "Welcome to ideamine"),
      h("p", { class: "muted" }, "Catch an idea in a second, and get back to what you were doing."),
    ),
    section(
      "Set up",
      connectionRows({ offersDisconnect: false }, until),
      startAtLoginRow(until),
      embeddingRow(until),
    ),
    section("Catch ideas", inChat.element, hotkeyRow(until), firstIdeaRow(until)),
    section("Remember", memorySwitchRow(until), importRow(until)),
  );
  return h("div", { class: "page-scroll" }, page);
}

/**
 * Builds the row that shows the hotkey. It is hidden without the tray app, which alone listens for
 * it.
 * @param {AbortSignal} until
 */
function hotkeyRow(until) {
  const row = new Row("Over any app");
  async function draw() {
    const isTray = status.value?.running === "tray";
    const reply = isTray ? await call("config", { key: "hotkey" }).catch(ignoreFailure) : null;
    const hotkey = reply?.settings[0].value ?? "off";
    row.element.hidden = hotkey === "off";
    row.show("Opens the capture box. You can change the keys in Settings.", keycaps(hotkey));
    row.outcome.replaceChildren(
      ...(status.value?.notices ?? []).map((text) => notice("note", text)),
    );
  }
  watch([status], draw, until);
  return row.element;
}

/** @param {AbortSignal} until */
function firstIdeaRow(until) {
  const row = new Row("Right here");
  function draw() {
    const total = allCards().filter((card) => card.lane !== "removed").length;
    if (!total)
      row.show("What have you been meaning to build?", button("Write your first idea", newIdea));
    else {
      const board = h("a", { class: "button", href: "#/" }, "Open the board");
      row.show(`Your board has ${count(total, "idea")}.`, button("Write an idea", newIdea), board);
    }
  }
  watch([lanes], draw, until);
  return row.element;
}
