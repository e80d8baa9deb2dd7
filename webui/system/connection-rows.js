/** Claude Code, and the other programs that can use our MCP server. */

/** @import { Connection } from "../lib/operations.js" */

import { button, checkbox, notice, toggleSwitch } from "../components/controls.js";
import { Row } from "../components/page.js";
import { refreshStatus } from "../ideas/archive.js";
import { call } from "../lib/api.js";
import { h } from "../lib/dom.js";

/** @typedef {Connection["state"]} ConnectionState */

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
 */
export function connectionRows({ offersDisconnect }) {
  const row = new Row("Claude Code");
  const element = h("div", { class: "settings" }, row.element);
  const allowing = checkbox("Allow the tools", true);
  const toolsHelp = h("p", { class: "muted" });

  /** @param {() => Promise<Connection>} request */
  const run = (request) =>
    row.attempt(async () => {
      const reply = await request();
      draw(reply);

      if (!reply.message) return null;
      refreshStatus();
      return notice("ok", reply.message);
    });

  /** @param {Connection} connection */
  function draw({ state, node_plugin, tools_allowed, tools, tools_description }) {
    const [help, action] = node_plugin ? NODE_PLUGIN : CONNECTION[state];
    const key = { "data-key": "connection" };
    const connect = () =>
      run(() => call("install", { switch: node_plugin, allow_tools: allowing.box.checked }));
    const allow = () => run(() => call("install", { allow_tools: true }));
    allowing.element.hidden = !action || tools_allowed;
    toolsHelp.hidden = tools_allowed;
    toolsHelp.textContent = (action ? "" : "You can allow the tools. ") + tools_description;
    toolsHelp.title = tools.join(", ");
    row.show(
      help,
      action
        ? button(action, connect, { ...key, class: "primary wrapping" })
        : notice("ok", "Connected"),
      !action && !tools_allowed && button("Allow the tools", allow),
      offersDisconnect &&
        state !== "not_connected" &&
        button("Disconnect", () => run(() => call("uninstall")), key),
    );
  }

  allowing.element.hidden = true;
  row.outcome.before(allowing.element, toolsHelp);
  row.show("Checking…");
  run(async () => {
    const connection = await call("connection");
    element.append(...connection.clients.map(clientRow));
    return connection;
  });
  return element;
}

/** @param {Connection["clients"][number]} client */
function clientRow({ key, name, registered }) {
  const row = new Row(name);
  /** @param {boolean} isOn */
  function draw(isOn) {
    const turn = (/** @type {boolean} */ on) =>
      row.attempt(async () => {
        const { message } = await call("register", { client: key, on });
        draw(on);
        return notice("ok", message);
      });
    row.show(
      "Found on this machine. It can use your ideas through MCP.",
      toggleSwitch(name, isOn, turn),
    );
  }
  draw(registered);
  return row.element;
}
