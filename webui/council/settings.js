/** The source lanes: where research looks. */

/** @import { SourceLane } from "../lib/operations.js" */

import { act, changes } from "../components/changes.js";
import { button, iconButton, toggleSwitch } from "../components/controls.js";
import { formDialog } from "../components/form-dialog.js";
import { keepLoaded } from "../components/loaded.js";
import { facts, itemPanel, itemRow } from "../components/rows.js";
import { call, submitForm } from "../lib/api.js";
import { h } from "../lib/dom.js";

/** @type {Record<string, string>} */
const SERVICES = {
  web: "Web search",
  hackernews: "Hacker News",
  reddit: "Reddit",
  github: "GitHub",
};

/** @param {AbortSignal} until */
export function sourceLanes(until) {
  const element = h("div", { class: "contents" });
  keepLoaded(element, [changes], until, async () => [
    itemPanel(
      "Source lanes",
      (await call("sources")).lanes.map(row),
      "",
      button("Add lane", edit, { icon: "plus", class: "ghost" }),
    ),
  ]);
  return element;
}

/** @param {SourceLane} lane */
function row(lane) {
  const { id, name, service, queries, results, is_on: isOn } = lane;
  return itemRow(
    { key: id, title: name, lines: [facts(SERVICES[service], ...queries, `${results} results`)] },
    iconButton("pencil", `Edit ${name}`, () => edit(lane)),
    iconButton("undo", `Reset ${name}, or remove it if it is yours`, () =>
      act(call("sources", { name: id, reset: true })),
    ),
    toggleSwitch(`Use ${name}`, isOn, (on) => act(call("sources", { name: id, on }))),
  );
}

/** @param {SourceLane} [lane] */
function edit(lane) {
  const hint = "One on each line, with {topic} where the subject goes";
  const load = async () => {
    const latest = (await call("sources")).lanes.find(({ id }) => id === lane?.id);
    if (!latest) return;
    const { service, queries, results } = latest;
    return { service, queries: queries.join("\n"), results: `${results}` };
  };
  formDialog(
    lane?.name ?? "New lane",
    [
      ...(lane ? [] : /** @type {const} */ ([{ name: "name", label: "Name" }])),
      {
        name: "service",
        label: "Service",
        choices: Object.entries(SERVICES),
        value: lane?.service,
      },
      { name: "queries", label: "Queries", rows: 3, hint, value: lane?.queries.join("\n") },
      { name: "results", label: "Results for each", value: `${lane?.results ?? 3}` },
    ],
    ({ name, queries, ...values }) =>
      submitForm("sources", {
        ...values,
        name: lane?.id ?? name,
        queries: queries.split("\n").filter((line) => line.trim()),
      }),
    { editing: lane && { key: lane.id, load } },
  );
}
