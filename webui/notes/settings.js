/** The vault's settings: its folder, what is shared with chats, its indexing, and its mirror. */

/** @import { Vault } from "../lib/operations.js" */

import { button, checkbox, notice } from "../components/controls.js";
import { formDialog } from "../components/form-dialog.js";
import { Row } from "../components/page.js";
import { withProgress } from "../components/progress.js";
import { call, ignoreFailure } from "../lib/api.js";
import { h, redraw, withCode } from "../lib/dom.js";
import { count, number, when } from "../lib/format.js";
import { followJob, startJob } from "../lib/jobs.js";
import { repeat } from "../lib/tasks.js";

const MIRROR_POLL_MILLISECONDS = 3000;
const POLL_MILLISECONDS = 1000;
const MAX_PROBLEMS = 20;

/**
 * Builds the row that chooses the vault and the folders that are shared with chats.
 * @param {AbortSignal} until
 */
export function vaultRow(until) {
  const row = new Row("Vault");
  const state = h("div", { class: "outcome" });
  /** @param {string} path */
  const use = async (path) => draw(await call("vault", { path }));
  const field = /** @type {const} */ ({ name: "path", label: "Folder", hint: "~/Documents/Notes" });
  const choose = () =>
    formDialog("Use a folder of Markdown", [field], ({ path }) => use(path.trim()));

  /** @param {string} folder @param {boolean} isShared */
  const share = (folder, isShared) =>
    row.attemptInTurn(async () =>
      draw(await call("vault", isShared ? { share: [folder] } : { unshare: [folder] })),
    );

  /** @param {Vault} vault */
  function draw(vault) {
    row.show(
      `${count(vault.notes, "note")} in \`${vault.path}\`. Switching moves and deletes nothing.`,
      !vault.is_ours && button("Use our own", () => row.attempt(() => use("")), { class: "ghost" }),
      button("Choose a folder", choose),
    );
    redraw(
      state,
      indexProgress(vault),
      !vault.is_ours && shareBoxes(vault, share),
      vault.problems.slice(0, MAX_PROBLEMS).map((problem) => notice("problem", problem)),
      vault.suggestions.map((path) =>
        h(
          "p",
          { class: "row" },
          h("span", { class: "clipped gap" }, `Obsidian has ${path}`),
          button("Use it", () => row.attempt(() => use(path)), { "data-key": path }),
        ),
      ),
    );
  }

  row.element.append(state);
  row.show("Checking…");
  repeat(() => call("vault").then(draw, ignoreFailure), POLL_MILLISECONDS, until);
  return row.element;
}

/**
 * Builds a tick box for the whole vault, for each folder at its top, and for any other that is
 * shared.
 * @param {Vault} vault
 * @param {(folder: string, isShared: boolean) => unknown} share
 */
function shareBoxes({ folders, shared, excluded }, share) {
  const boxes = [...new Set([".", ...folders, ...shared])].map((folder) => {
    /** @param {string} above */
    const isInside = (above) => above === "." || `${folder}/`.startsWith(`${above}/`);
    const isExcluded = excluded.some(isInside);
    const name = folder === "." ? "The whole vault" : folder;
    const { box, element } = checkbox(
      isExcluded ? `${name} (excluded)` : name,
      !isExcluded && shared.some(isInside),
    );
    // A folder inside a shared one is shared with it, and cannot be unticked alone.
    box.disabled = isExcluded || shared.some((above) => above !== folder && isInside(above));
    box.dataset.key = `share ${folder}`;
    box.addEventListener("change", () => share(folder, box.checked));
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

/**
 * Shows how far the vault has been read or embedded. Returns false once both are done.
 * @param {Vault} vault
 */
export function indexProgress({ is_away, notes, unread, unembedded }) {
  if (is_away) return notice("problem", "The vault's folder is not there. Plug its drive in.");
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
  const copy = () => withProgress("Mirroring…", startJob("mirror_now")).then(() => draw());
  const field = /** @type {const} */ ({
    name: "remote",
    label: "Remote of rclone, or a folder",
    hint: "dropbox:notes",
  });
  const choose = () =>
    formDialog("Mirror the vault", [field], (values) =>
      followJob(startJob("set_up_mirror", values)).then(() => void copy()),
    );

  async function draw(off = false) {
    const mirror = await call("mirror", { off }).catch(ignoreFailure);
    if (!mirror) return;
    const { remote, folder, at, problem } = mirror;
    if (remote) {
      const last = at ? `, last ${when(at)}` : " soon";
      row.show(
        `Copied to \`${remote}/${folder}\`${last}. What is replaced or deleted there goes to a dated trash folder.`,
        button("Stop", () => draw(true), { class: "ghost" }),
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
