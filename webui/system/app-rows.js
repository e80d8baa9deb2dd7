/** The rows that are about the app, and not entries of `config`. */

import { button, notice, toggleSwitch } from "../components/controls.js";
import { Row } from "../components/page.js";
import { refreshStatus, status } from "../ideas/archive.js";
import { call } from "../lib/api.js";
import { downloadText } from "../lib/files.js";
import { count, when } from "../lib/format.js";
import { watch } from "../lib/signal.js";

const EXPORTS = /** @type {const} */ ([
  { format: "markdown", label: "Markdown", name: "ideas.md", type: "text/markdown" },
  { format: "csv", label: "CSV", name: "ideas.csv", type: "text/csv" },
  { format: "json", label: "JSON", name: "ideas.json", type: "application/json" },
]);

export function startAtLoginRow() {
  const title = "Start at login";
  const row = new Row(title);
  /** @param {boolean} [on] */
  const run = (on) =>
    row.attempt(async () => {
      const reply = await call("autostart", { on });
      row.show(
        "Keeps the tray icon and the hotkey ready whenever you log in.",
        toggleSwitch(title, reply.on, run),
      );
    });
  run();
  return row.element;
}

export function exportRow() {
  const row = new Row("Export");
  /** @param {(typeof EXPORTS)[number]} kind */
  const download = ({ format, name, type }) =>
    row.attempt(async () => {
      const reply = await call("export", { format });
      downloadText(name, reply[format] ?? "", type);
      const exported = `Exported ${count(reply.total, "idea")} as ${name}.`;
      return notice("ok", `${exported} ${reply.message ?? ""}`.trim());
    });
  row.show(
    "Every idea with its notes, in one file that imports again.",
    ...EXPORTS.map((kind) =>
      button(kind.label, () => download(kind), { "aria-label": `Download ${kind.label}` }),
    ),
  );
  return row.element;
}

export function doctorRow() {
  const row = new Row("Checks");
  const check = () =>
    row.attempt(async () => {
      const { findings } = await call("doctor");
      return findings.map(({ level, part, text }) => notice(level, `${part}: ${text}`));
    });
  row.show(
    "Tries every part, and names what is broken with its remedy.",
    button("Run checks", check),
  );
  return row.element;
}

/** @param {AbortSignal} until */
export function statusRow(until) {
  const row = new Row("Status");
  function draw() {
    if (!status.value) return row.show("Checking…");
    const { version, running, url, home, state_dir, last_hook, notices } = status.value;
    const lines = [
      `ideamine ${version} runs as ${running === "tray" ? "the tray app" : "a server"} at ${url}.`,
      `Your archive is in \`${home}\`${state_dir === home ? "" : `, its databases in \`${state_dir}\``}.`,
      last_hook
        ? `Last heard from Claude Code: ${when(last_hook.at)}.`
        : "Claude Code has not called yet.",
    ];
    row.show(lines.join("\n"));
    row.outcome.replaceChildren(...notices.map((text) => notice("note", text)));
  }
  watch([status], draw, until);
  refreshStatus();
  return row.element;
}
