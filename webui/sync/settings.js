/** Joining a hub, and admitting devices to this one. */

/** @import { Device } from "../lib/operations.js" */

import { button, notice } from "../components/controls.js";
import { Row } from "../components/page.js";
import { call, ignoreFailure } from "../lib/api.js";
import { h, redraw } from "../lib/dom.js";
import { count, when } from "../lib/format.js";
import { repeat } from "../lib/tasks.js";

const POLL_MILLISECONDS = 2000;

/** @param {string} label @param {string} [type] */
function field(label, type = "text") {
  return h("input", { type, "aria-label": label, placeholder: label, spellcheck: "false" });
}

/**
 * Builds the row that joins or leaves a hub.
 * @param {AbortSignal} until
 */
export function hubRow(until) {
  const row = new Row("Hub");
  const address = field("Address");
  const token = field("Token", "password");
  /** @param {import("../lib/api-types.js").Arguments<"sync">} args */
  const run = (args) =>
    row.attempt(async () => {
      const reply = await call("sync", args);
      draw(reply);
      return notice("ok", reply.message);
    });
  const form = h(
    "div",
    { class: "row" },
    address,
    token,
    button("Join", () => run({ url: address.value, token: token.value })),
  );
  row.outcome.before(form);

  /** @param {{url: string | null, waiting: number, problem: string | null}} state */
  function draw({ url, waiting, problem }) {
    form.hidden = Boolean(url);
    const state = problem ?? (waiting ? `${count(waiting, "change")} to send.` : "All is sent.");
    row.show(
      url
        ? `Joined to ${url}. ${state}`
        : "Share one archive between your machines. Joining merges this one's ideas into the hub's.",
      url && button("Leave", () => run({ off: true })),
    );
  }

  repeat(() => call("sync").then(draw, ignoreFailure), POLL_MILLISECONDS, until);
  return row.element;
}

/**
 * Builds the row that admits devices to this hub, and revokes them.
 * @param {AbortSignal} until
 */
export function devicesRow(until) {
  const row = new Row("Devices");
  const name = field("Device name");
  const list = h("div", { class: "passes" });

  /** @param {{devices: Device[]}} admitted */
  function draw({ devices }) {
    const lines = devices.map((device) =>
      h(
        "p",
        { class: "row" },
        h("span", { class: "gap clipped" }, device.name),
        h(
          "span",
          { class: "muted" },
          device.last_seen ? `Seen ${when(device.last_seen)}` : "Never used",
        ),
        button(
          "Revoke",
          () => row.attempt(async () => draw(await call("tokens", { revoke: device.name }))),
          {
            class: "ghost",
            "aria-label": `Revoke ${device.name}`,
          },
        ),
      ),
    );
    redraw(list, lines);
  }

  const makeToken = () =>
    row.attempt(async () => {
      const reply = await call("tokens", { new: name.value });
      draw(reply);
      return notice("ok", `Give this to that machine. It is shown only now: \`${reply.token}\``);
    });
  const pair = () =>
    row.attempt(async () => {
      const { url, picture, warning } = await call("pair", { name: name.value || "phone" });
      return [
        h("img", { class: "pairing", src: picture, alt: "QR code of the pairing link" }),
        notice("ok", `Scan it once, within ten minutes, or open \`${url}\``),
        warning && notice("note", warning),
      ];
    });

  row.show("Each has its own token, which reaches only ideas, prompts and memstate.");
  row.outcome.before(
    list,
    h(
      "div",
      { class: "row" },
      name,
      button("Make a token", makeToken),
      button("Pair a phone", pair),
    ),
  );
  repeat(() => call("tokens").then(draw, ignoreFailure), POLL_MILLISECONDS, until);
  return row.element;
}
