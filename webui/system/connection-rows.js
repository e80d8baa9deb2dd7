/** Claude Code, and the other programs that can use our MCP server. */

/** @import { Connection } from "../lib/operations.js" */

import { button, checkbox, notice, toggleSwitch } from "../components/controls.js";
import { Row } from "../components/page.js";
import { refreshStatus } from "../ideas/archive.js";
import { asApiError, call } from "../lib/api.js";
import { h, redraw } from "../lib/dom.js";
import { queue, repeat } from "../lib/tasks.js";
import { changed } from "./parts.js";

/** @typedef {Connection["state"]} ConnectionState */

// `ideamine install` in a terminal changes the connections too.
const POLL_MILLISECONDS = 3000;

/** @type {Record<ConnectionState, [help: string, action: string]>} */
const CONNECTION = {
  connected: ["Connected. `/idea` works in every chat that you start.", ""],
  not_connected: [
    "Adds `/idea` and `/ideas` to every chat, as a plugin that you can take out again.",
    "Connect Claude Code",
  ],
  outdated: ["The plugin is from another version of ideamine.", "Update the plugin"],
  another_home: ["The plugin saves to another archive than this one.", "Connect to this archive"],
};
// The help and the button's label while the earlier Node plugin is on.
const NODE_PLUGIN = [
  "The Node plugin is on. Switching turns it off and keeps its ideas and settings.",
  "Switch from the Node plugin, keeping its ideas and settings",
];

/**
 * Builds the row that connects Claude Code, and one for each other MCP client that is found.
 * @param {{offersDisconnect: boolean}} options
 * @param {AbortSignal} until
 */
export function connectionRows({ offersDisconnect }, until) {
  const row = new Row("Claude Code");
  const element = h("div", { class: "settings" }, row.element);
  const allowing = checkbox("Allow the tools", true);
  const toolsHelp = h("p", { class: "muted" });
  /** @type {Map<string, Row>} */
  const clientRows = new Map();
  // A poll that was sent before a change must not arrive after it.
  const inTurn = queue();

  /** @param {() => Promise<Connection>} request */
  const send = (request) =>
    inTurn(async () => {
      const reply = await request();
      draw(reply);
      if (reply.message) refreshStatus();
      return reply.message;
    });

  /**
   * @param {Row} place The row that shows the outcome.
   * @param {() => Promise<Connection>} request
   * @param {(() => Promise<Connection>) | null} undo
   */
  const change = (place, request, undo) =>
    place.attempt(async () => changed(place, await send(request), undo && (() => send(undo))));

  /** @param {Connection} connection @returns {void} */
  function draw({ state, node_plugin, tools_allowed, tools, tools_description, clients }) {
    const [help, action] = node_plugin ? NODE_PLUGIN : CONNECTION[state];
    const key = { "data-key": "connection" };
    const uninstall = () => call("uninstall");
    // Another version's plugin, or another archive's, cannot be put back from here.
    const connect = () =>
      change(
        row,
        () => call("install", { switch: node_plugin, allow_tools: allowing.box.checked }),
        state === "not_connected" ? uninstall : null,
      );
    const reconnect = () => call("install", { switch: true, allow_tools: tools_allowed });
    const disconnect = () => change(row, uninstall, state === "connected" ? reconnect : null);
    const allow = () => change(row, () => call("install", { allow_tools: true }), null);
    allowing.element.hidden = !action || tools_allowed;
    toolsHelp.hidden = tools_allowed;
    redraw(toolsHelp, (action ? "" : "You can allow the tools. ") + tools_description);
    toolsHelp.title = tools.join(", ");
    row.show(
      help,
      action
        ? button(action, connect, { ...key, class: "primary wrapping" })
        : notice("ok", "Connected"),
      !action && !tools_allowed && button("Allow the tools", allow),
      offersDisconnect && state !== "not_connected" && button("Disconnect", disconnect, key),
    );
    for (const client of clients) drawClient(client);
  }

  /** @param {Connection["clients"][number]} client */
  function drawClient({ key, name, registered }) {
    const own = clientRows.get(key) ?? new Row(name);
    if (!clientRows.has(key)) element.append(own.element);
    clientRows.set(key, own);
    const register = (/** @type {boolean} */ on) => () => call("register", { client: key, on });
    own.show(
      "Found on this machine. It can use your ideas through MCP.",
      toggleSwitch(name, registered, (on) => change(own, register(on), register(!on))),
    );
  }

  const load = () =>
    send(() => call("connection")).catch((error) => row.show(asApiError(error).message));

  allowing.element.hidden = true;
  row.outcome.before(allowing.element, toolsHelp);
  row.show("Checking…");
  repeat(load, POLL_MILLISECONDS, until);
  return element;
}
