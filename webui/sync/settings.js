/** Joining a hub, and admitting devices to this one. */

/** @import { Child } from "../lib/dom.js" */
/** @import { Device, HubLink } from "../lib/operations.js" */

import { button, notice } from "../components/controls.js";
import { clearErrors, showError } from "../components/field-error.js";
import { Row } from "../components/page.js";
import { toast } from "../components/toast.js";
import { refreshStatus } from "../ideas/archive.js";
import { asApiError, call, ignoreFailure } from "../lib/api.js";
import { h, redraw } from "../lib/dom.js";
import { count, when } from "../lib/format.js";
import { coalesced, repeat } from "../lib/tasks.js";
import { changed, furtherLines, onEnter, undoOf } from "../system/parts.js";

const POLL_MILLISECONDS = 2000;
// As long as the hub keeps a pairing code.
const PAIRING_MILLISECONDS = 600_000;

/** @param {string} label @param {string} name The argument that it is sent as. */
function field(label, name, type = "text") {
  const typing = { spellcheck: "false", autocapitalize: "off", autocomplete: "off" };
  return h("input", { type, name, "aria-label": label, placeholder: label, ...typing });
}

/**
 * Works like `row.attempt`, but shows an error about a field beside that field.
 * @param {Row} row
 * @param {HTMLElement} form
 * @param {() => Promise<Child | Child[]>} request
 */
function submit(row, form, request) {
  return row.attempt(async () => {
    clearErrors(form);
    try {
      return await request();
    } catch (error) {
      if (!form.querySelector(`[name="${asApiError(error).field}"]`)) throw error;
      showError(form, error);
    }
  });
}

/**
 * Builds the row that joins or leaves a hub.
 * @param {AbortSignal} until
 */
export function hubRow(until) {
  const row = new Row("Hub");
  const address = field("Address", "url");
  const token = field("Token", "token", "password");
  const state = h("div", { class: "outcome" });
  const controls = h("div", { class: "row" }, address, token, button("Join", join));
  const form = h("div", { class: "row-form" }, controls);
  /** @type {string | null} */
  let shownProblem = null;

  const load = coalesced(() => call("hub_link").then(draw, ignoreFailure));

  /** @param {import("../lib/api-types.js").Arguments<"sync">} args */
  async function send(args) {
    const reply = await call("sync", args).finally(load);
    const { report, warnings } = furtherLines(reply.message);
    return [
      changed(row, report || (reply.waiting ? "Syncing has begun" : "Synced"), undoOf(reply, load)),
      ...warnings.map((warning) => notice("note", warning)),
    ];
  }

  /** @returns {Promise<boolean>} */
  function join() {
    return submit(row, form, async () => {
      const outcome = await send({ url: address.value, token: token.value });
      token.value = "";
      return outcome;
    });
  }

  /** @param {HubLink} link @returns {void} */
  function draw({ url, changes, pictures, problem }) {
    // The hub may have moved or revoked the token, and that is put right without leaving it.
    form.hidden = Boolean(url) && !problem;
    if (url && problem && !shownProblem) address.value ||= url;
    const unsent = [changes && count(changes, "change"), pictures && count(pictures, "picture")];
    const toSend = unsent.filter(Boolean).join(" and ");
    let progress = problem ? "" : "All is sent.";
    if (toSend) progress = `${toSend} to send.`;
    row.show(
      url
        ? `Joined to ${url}. ${progress}`
        : "Share one archive between your machines. Joining merges this one's ideas into the hub's, for good.",
      url && button("Sync now", () => row.attempt(() => send({ now: true }))),
      url && button("Leave", () => row.attempt(() => send({ off: true }))),
    );
    redraw(state, problem && notice("problem", problem));
    if (problem === shownProblem) return;
    shownProblem = problem;
    row.outcome.querySelector(".problem")?.remove();
    refreshStatus(); // The banner says the same, and must not lag behind.
  }

  for (const input of [address, token]) onEnter(input, join);
  row.outcome.before(state, form);
  repeat(load, POLL_MILLISECONDS, until);
  return row.element;
}

/**
 * Builds the row that admits devices to this hub, and revokes them.
 * @param {AbortSignal} until
 */
export function devicesRow(until) {
  const row = new Row("Devices");
  const name = field("Device name", "name");
  const list = h("div", { class: "passes" });
  // Apart from the outcome, so that the next message does not take away what is shown only once.
  const secret = h("div", { class: "outcome", role: "status" });
  const buttons = [button("Make a token", makeToken), button("Pair a phone", pair)];
  const form = h("div", { class: "row-form" }, h("div", { class: "row" }, name, buttons));
  /** @type {Device[]} */
  let devices = [];
  /** Whose token or pairing link is shown. @type {{device: string, expires?: number} | null} */
  let shown = null;

  const load = coalesced(async () => {
    const reply = await call("tokens").catch(ignoreFailure);
    if (!reply) return;
    devices = reply.devices;
    redraw(
      list,
      devices.length ? devices.map(deviceLine) : h("p", { class: "muted" }, "None yet."),
    );
    dropSpentSecret();
  });

  /** @param {string} deviceName */
  const isAdmitted = (deviceName) => devices.some((device) => device.name === deviceName);

  function dropSpentSecret() {
    if (!shown) return;
    const { device, expires } = shown;
    if (!expires && !isAdmitted(device)) redraw(secret);
    else if (expires && isAdmitted(device)) redraw(secret, notice("ok", `Paired ${device}`));
    else if (expires && Date.now() > expires) {
      redraw(secret, notice("note", "The pairing link has expired."));
    } else return;
    shown = null;
  }

  /** @param {Device} device @returns {HTMLElement} */
  function deviceLine({ name, created, last_seen }) {
    const revoke = () =>
      row.attempt(async () => {
        const reply = await call("tokens", { revoke: name, created }).finally(load);
        if (!shown) redraw(secret);
        return changed(row, reply.message, undoOf(reply, load));
      });
    const label = `Revoke ${name}`;
    return h(
      "p",
      { class: "row device", "data-key": created },
      h("span", { class: "gap", dir: "auto" }, name),
      h("span", { class: "muted" }, last_seen ? `Seen ${when(last_seen)}` : "Never used"),
      button("Revoke", revoke, { class: "ghost", "aria-label": label, "data-key": label }),
    );
  }

  /** @returns {Promise<boolean>} */
  function makeToken() {
    return submit(row, form, async () => {
      const device = name.value.trim();
      const reply = await call("tokens", { new: device });
      name.value = "";
      await load();
      shown = { device };
      const advice = `Give this to ${device}. It is shown only now: \`${reply.token}\``;
      redraw(secret, notice("note", advice), copyButton("Copy the token", reply.token ?? ""));
      return changed(row, `Made a token for ${device}.`, undoOf(reply, load));
    });
  }

  /** @returns {Promise<boolean>} */
  function pair() {
    return submit(row, form, async () => {
      const device = name.value.trim() || freePhoneName();
      const { url, picture, warning } = await call("pair", { name: device });
      name.value = "";
      shown = { device, expires: Date.now() + PAIRING_MILLISECONDS };
      redraw(
        secret,
        h("img", { class: "pairing", src: picture, alt: "QR code of the pairing link" }),
        notice("ok", `Scan it once, within ten minutes, or open \`${url}\``),
        copyButton("Copy the link", url),
        warning && notice("note", warning),
      );
      return null;
    });
  }

  function freePhoneName() {
    let free = "phone";
    for (let number = 2; isAdmitted(free); number += 1) free = `phone ${number}`;
    return free;
  }

  onEnter(name, makeToken);
  row.show("Each has its own token, which reaches only ideas, prompts and memstate.");
  row.outcome.before(list, form);
  row.element.append(secret);
  repeat(load, POLL_MILLISECONDS, until);
  return row.element;
}

/** @param {string} label @param {string} text */
function copyButton(label, text) {
  const copy = () =>
    navigator.clipboard.writeText(text).then(
      () => toast("Copied"),
      () => toast("The browser does not allow that. Select it and copy it.", { isError: true }),
    );
  return Boolean(navigator.clipboard) && h("p", {}, button(label, copy));
}
