/** The vault's settings: its folder, what is shared with chats, its indexing, and its mirror. */

/** @import { Vault } from "../lib/operations.js" */

import { act } from "../components/changes.js";
import { blank, button, checkbox, notice } from "../components/controls.js";
import { formDialog } from "../components/form-dialog.js";
import { extensions, moreButton, shownCount } from "../components/more.js";
import { Row } from "../components/page.js";
import { withProgress } from "../components/progress.js";
import { ApiError, asApiError, call, ignoreFailure } from "../lib/api.js";
import { h, redraw, withCode } from "../lib/dom.js";
import { count, number, when } from "../lib/format.js";
import { followJob, startJob } from "../lib/jobs.js";
import { watch } from "../lib/signal.js";
import { repeat } from "../lib/tasks.js";

const MIRROR_POLL_MILLISECONDS = 3000;
const POLL_MILLISECONDS = 1000;
const FIRST_PROBLEMS = 20;
const AWAY = "The vault's folder is not there. Plug its drive in, or choose it again in Settings.";

/**
 * Builds the row that chooses the vault and the folders that are shared with chats.
 * @param {AbortSignal} until
 */
export function vaultRow(until) {
  const row = new Row("Vault");
  const state = h("div", { class: "outcome" });
  /** @type {Vault | undefined} */
  let shown;
  const field = /** @type {const} */ ({ name: "path", label: "Folder", hint: "~/Documents/Notes" });
  const choose = () =>
    formDialog("Use a folder of Markdown", [field], async ({ path }) => {
      // To the operation, no path means our own vault, which has a button of its own.
      if (!path) throw new ApiError("invalid", "Give the folder that holds your notes.", "path");
      await use(path);
    });

  /** @param {string} path Empty for our own vault. */
  async function use(path) {
    const previous = await call("vault");
    const vault = await call("vault", { path });
    draw(vault);
    const undo = () => call("vault", { path: previous.is_ours ? "" : previous.path }).then(draw);
    const isSame = vault.path === previous.path;
    act(Promise.resolve(), `The vault is ${vault.path}`, isSame ? undefined : undo);
  }

  /** @param {string} folder @param {boolean} isShared */
  function share(folder, isShared) {
    const name = folder === "." ? "the whole vault" : folder;
    return row.attemptInTurn(async () => {
      const before = shown?.shared ?? [];
      const vault = await call("vault", isShared ? { share: [folder] } : { unshare: [folder] });
      draw(vault);
      // Unsharing a folder also unshares those inside it, so the undo names every difference.
      const undo = () =>
        call("vault", {
          share: before.filter((other) => !vault.shared.includes(other) || isInside(other, folder)),
          unshare: vault.shared.filter((other) => !before.includes(other)),
        }).then(draw);
      const message = isShared ? `Shared ${name} with chats` : `No longer sharing ${name}`;
      act(Promise.resolve(), message, undo);
    });
  }

  /** @param {Vault} vault */
  function draw(vault) {
    shown = vault;
    const problems = vault.problems.slice(0, shownCount("vault problems", FIRST_PROBLEMS));
    row.show(
      `${count(vault.notes, "note")} in \`${vault.path}\`. Switching moves and deletes nothing.`,
      !vault.is_ours && button("Use our own", () => row.attempt(() => use("")), { class: "ghost" }),
      button("Choose a folder", choose),
    );
    redraw(
      state,
      indexProgress(vault),
      !vault.is_ours && shareBoxes(vault, share),
      problems.map((problem) => notice("problem", problem)),
      moreButton("vault problems", problems.length, vault.problems.length),
      vault.suggestions.map((path) =>
        h(
          "p",
          { class: "row" },
          h("span", { class: "gap vault-path" }, `Obsidian has ${path}`),
          button("Use it", () => row.attempt(() => use(path)), { "data-key": path }),
        ),
      ),
    );
  }

  row.element.append(state);
  row.show("Checking…");
  watch([extensions], () => shown && draw(shown), until);
  repeat(() => call("vault").then(draw, ignoreFailure), POLL_MILLISECONDS, until);
  return row.element;
}

/** @param {string} folder @param {string} above */
function isInside(folder, above) {
  return above === "." || `${folder}/`.startsWith(`${above}/`);
}

/**
 * Builds a tick box for the whole vault, for each folder at its top, and for any other that is
 * shared.
 * @param {Vault} vault
 * @param {(folder: string, isShared: boolean) => Promise<boolean>} share
 */
function shareBoxes({ folders, shared, excluded }, share) {
  const boxes = [...new Set([".", ...folders, ...shared])].map((folder) => {
    /** @param {string} above */
    const contains = (above) => isInside(folder, above);
    const isExcluded = excluded.some(contains);
    const name = folder === "." ? "The whole vault" : folder;
    const { box, element } = checkbox(
      isExcluded ? `${name} (excluded)` : name,
      !isExcluded && shared.some(contains),
    );
    // A folder inside a shared one is shared with it, and cannot be unticked alone.
    box.disabled = isExcluded || shared.some((above) => above !== folder && contains(above));
    box.dataset.key = `share ${folder}`;
    box.addEventListener("change", async () => {
      if (!(await share(folder, box.checked))) box.checked = box.defaultChecked;
    });
    return element;
  });
  const help =
    "Chats are told of notes only from the ticked folders and from `ideamine/`. Claude can still search the others. A note with `private: true` reaches no model.";
  return h(
    "fieldset",
    { class: "shared-folders" },
    h("legend", {}, "Share with chats"),
    h("p", { class: "muted" }, withCode(help)),
    boxes,
  );
}

/** Stands in for an empty view while the vault's drive is unplugged. */
export function vaultAway() {
  return blank("warning", "The vault is away", AWAY);
}

/**
 * Shows how far the vault has been read or embedded. Returns false once both are done.
 * @param {Vault} vault
 */
export function indexProgress({ is_away, notes, unread, unembedded }) {
  if (is_away) return notice("problem", AWAY);
  const [doing, left, all] = unread
    ? ["Reading", unread, notes + unread]
    : ["Words can be found. Embedding", unembedded, notes];
  const label = `${doing}: ${number(all - left)} of ${count(all, "note")}`;
  return (
    left > 0 && h("label", { class: "row muted" }, h("progress", { value: 1 - left / all }), label)
  );
}

/**
 * Builds the row that sets up, runs and stops the vault's one-way copy.
 * @param {AbortSignal} until
 */
export function mirrorRow(until) {
  const row = new Row("Mirror");
  const state = h("div", { class: "outcome" });
  const copy = () =>
    act(withProgress("Mirroring…", startJob("mirror_now")), (result) =>
      result === null ? "" : "The mirror is up to date",
    ).then(draw);
  /** @param {string} remote */
  const stop = (remote) =>
    act(call("mirror", { off: true }), "Stopped mirroring. The copy stays.", () =>
      followJob(startJob("set_up_mirror", { remote })).then(draw),
    ).then(draw);
  const field = /** @type {const} */ ({
    name: "remote",
    label: "Remote of rclone, or a folder",
    hint: "dropbox:notes",
  });
  const choose = () =>
    formDialog("Mirror the vault", [field], async ({ remote }) => {
      // Given none, the operation picks a remote itself, and the vault would be sent there.
      if (!remote.trim()) throw new ApiError("invalid", "Give a remote or a folder.", "remote");
      await followJob(startJob("set_up_mirror", { remote })).catch((error) => {
        const { code, message } = asApiError(error);
        throw new ApiError(code, message, "remote");
      });
      copy();
    });

  async function draw() {
    const mirror = await call("mirror").catch(ignoreFailure);
    if (!mirror) return;
    const { remote, folder, at, problem } = mirror;
    if (remote) {
      const last = at ? `, last ${when(at)}` : " soon";
      row.show(
        `Copied to \`${remote}/${folder}\`${last}. What is replaced or deleted there goes to a dated trash folder.`,
        button("Stop", () => stop(remote), { class: "ghost", "data-key": `stop ${remote}` }),
        button("Mirror now", copy),
      );
    } else {
      row.show(
        "A one-way copy on Dropbox, Google Drive, MEGA or any remote that `rclone config` has. Its credentials stay in rclone.",
        button("Set up", choose),
      );
    }
    redraw(state, problem && notice("problem", problem));
  }

  row.element.append(state);
  repeat(draw, MIRROR_POLL_MILLISECONDS, until);
  return row.element;
}
