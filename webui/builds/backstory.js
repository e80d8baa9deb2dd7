/** The sections of a ticket that only this machine knows: its context, memory and builds. */

/** @import { Child } from "../lib/dom.js" */

import { time } from "../components/controls.js";
import { call } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { capitalized } from "../lib/format.js";

/**
 * Fetches an idea's backstory, and returns a section for each part that is not empty.
 * @param {number} id
 */
export async function backstory(id) {
  const story = (await call("backstory", { id })).backstory;
  const { context, chat, memory, builds, routing, overwritten } = story;
  const overwrittenValues = Object.entries(overwritten).flatMap(([name, value]) => [
    h("dt", {}, capitalized(name)),
    h("dd", { dir: "auto" }, value),
  ]);
  const facts = Object.entries(context).flatMap(([name, value]) => [
    h("dt", {}, capitalized(name)),
    h("dd", { dir: "auto" }, value),
  ]);
  const attempts = builds.map(({ started, line, commits }) =>
    h("li", {}, h("p", {}, [capitalized(line), ...commits].join("\n")), time(started)),
  );
  // Each line has its entry's id of eight characters, which only a model needs.
  const memoryItems = memory.map((line) =>
    h("li", {}, h("p", { dir: "auto" }, line.replace(/\b\w{8} /, ""))),
  );
  return [
    overwrittenValues.length > 0 &&
      part(
        "Overwritten",
        "by an edit that had not seen it",
        h("dl", { class: "triage" }, overwrittenValues),
      ),
    facts.length > 0 &&
      part(
        "Context",
        "at hand when it was caught",
        h("dl", { class: "triage context" }, facts),
        chat && h("a", { href: `#/memories?memory=${chat}` }, "Read that chat"),
      ),
    memoryItems.length > 0 &&
      part(
        "Memory",
        "goes to its triage, build and council",
        h("ul", { class: "notes" }, memoryItems),
      ),
    routing && part("Model", "learned from earlier builds", h("p", {}, capitalized(routing))),
    attempts.length > 0 && part("Builds", "", h("ul", { class: "notes" }, attempts)),
  ];
}

/** @param {string} title @param {string} why @param {...Child} content */
function part(title, why, ...content) {
  return h("section", {}, h("h3", {}, title, h("span", { class: "detail" }, why)), content);
}
