/** The rows that are about the app, and not entries of `config`. */

import { button, notice, toggleSwitch } from "../components/controls.js";
import { Row } from "../components/page.js";
import { spinner } from "../components/progress.js";
import { refreshStatus, status } from "../ideas/archive.js";
import { call, ignoreFailure } from "../lib/api.js";
import { h, redraw } from "../lib/dom.js";
import { downloadText } from "../lib/files.js";
import { count, when } from "../lib/format.js";
import { watch } from "../lib/signal.js";
import { repeat } from "../lib/tasks.js";
import { changed } from "./parts.js";

// The tray's menu and a command can change it too.
const POLL_MILLISECONDS = 5000;

const EXPORTS = /** @type {const} */ ([
  { format: "markdown", label: "Markdown", name: "ideas.md", type: "text/markdown" },
  { format: "csv", label: "CSV", name: "ideas.csv", type: "text/csv" },
  { format: "json", label: "JSON", name: "ideas.json", type: "application/json" },
]);

/** @param {AbortSignal} until */
export function startAtLoginRow(until) {
  const title = "Start at login";
  const row = new Row(title);
  const help = "Keeps the tray icon and the hotkey ready whenever you log in.";

  /** @param {boolean} [on] Without it, the switch only shows how things stand. */
  async function set(on) {
    const reply = await call("autostart", { on });
    row.show(help, toggleSwitch(title, reply.on, turn));
    return reply.message;
  }

  /** @param {boolean} on @returns {Promise<boolean>} */
  const turn = (on) => row.attempt(async () => changed(row, await set(on), () => set(!on)));

  row.show(help);
  repeat(() => set().catch(ignoreFailure), POLL_MILLISECONDS, until);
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
      redraw(row.outcome, h("p", { class: "row muted" }, spinner(), "Checking…"));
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
