/** The Persona tab: facts about how the user works. */

/** @import { Fact } from "../lib/operations.js" */

import { redrawAfter } from "../components/changes.js";
import { button, iconButton, toggleSwitch } from "../components/controls.js";
import { formDialog } from "../components/form-dialog.js";
import { withProgress } from "../components/progress.js";
import { facts, itemPanel, itemRow } from "../components/rows.js";
import { toast } from "../components/toast.js";
import { projectName } from "../ideas/archive.js";
import { call, submitForm } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { capitalized } from "../lib/format.js";
import { startJob } from "../lib/jobs.js";
import { canUse } from "../models/actions.js";
import { announce, change, newCaller, quoted, save } from "./changes.js";
import { memoryAddress, notInjectedBadge } from "./parts.js";

const CATEGORIES = [
  "style",
  "identity",
  "stack",
  "constraints",
  "communication",
  "workflow",
  "goals",
];

export async function persona() {
  const { facts: personaFacts, untold: notInjected } = await call("persona");
  return [
    itemPanel(
      "How you work",
      personaFacts.map((fact) => row(fact, notInjected.includes(fact.id))),
      "Each chat is told these as it starts. Add one, or have them inferred.",
      button("Infer", () => infer(false), { class: "ghost" }),
      canUse("memory") &&
        button("Infer with a model", () => infer(true), { class: "ghost", icon: "sparkle" }),
      button("New fact", () => edit(), { icon: "plus" }),
    ),
  ];
}

/** @param {boolean} with_model */
async function infer(with_model) {
  const caller = newCaller();
  const started = startJob("infer_persona", { with_model, caller });
  const outcome = await redrawAfter(withProgress("Reading your chats…", started));
  if (!outcome) return;
  // The further lines list the facts, which the page shows anyway.
  const [summary] = outcome.split("\n");
  if (summary.startsWith("Inferred")) announce(summary, caller);
  else toast(summary);
}

/** @param {Fact} fact @param {boolean} isNotInjected */
function row(fact, isNotInjected) {
  const { id, category, text, project, source, evidence, state } = fact;
  const about = h(
    "span",
    {},
    facts(
      capitalized(category),
      project && projectName(project),
      source === "noted" && "noted by Claude",
      source === "inferred" && "inferred from",
    ),
    evidence.flatMap((memory, at) => [
      " ",
      h("a", { href: memoryAddress(memory) }, `chat ${at + 1}`),
    ]),
  );
  const forget = () =>
    change((caller) => call("persona", { forget: id, caller }), `Forgot ${quoted(text)}`);
  /** @param {boolean} isOn */
  const tell = (isOn) =>
    change(
      (caller) => call("persona", { ...(isOn ? { unmute: id } : { mute: id }), caller }),
      `Chats are ${isOn ? "now" : "no longer"} told ${quoted(text)}`,
    );
  return itemRow(
    {
      key: id,
      title: text,
      lines: [about, isNotInjected && notInjectedBadge()],
      isFaint: state === "muted",
    },
    toggleSwitch("Tell it to chats", state === "active", tell),
    iconButton("pencil", "Edit", () => edit(fact)),
    iconButton("close", "Forget", forget),
  );
}

/**
 * Opens the form for a fact, or without one for a new fact.
 * @param {Fact} [fact]
 */
function edit(fact) {
  const choices = CATEGORIES.map(
    (name) => /** @type {[string, string]} */ ([name, capitalized(name)]),
  );
  const fields = /** @type {const} */ ([
    { name: "add", label: "Fact", value: fact?.text, hint: "Short answers, the command first" },
    { name: "category", label: "About", value: fact?.category, choices },
  ]);
  // A fact that is reworded gets a new id, so this one is then gone.
  const load = async () => {
    const latest = (await call("persona")).facts.find(({ id }) => id === fact?.id);
    return latest && { add: latest.text, category: latest.category };
  };
  formDialog(
    fact ? "Edit the fact" : "New fact",
    fields,
    (values) =>
      save(
        (caller) => submitForm("persona", { ...values, replaces: fact?.id, caller }),
        `Saved ${quoted(values.add)}`,
      ),
    fact && { editing: { key: fact.id, load }, subject: { key: fact.id, name: quoted(fact.text) } },
  );
}
