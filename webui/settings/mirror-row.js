/** The vault's one-way copy. */

import { button, notice } from "../components/controls.js";
import { formDialog } from "../components/form-dialog.js";
import { Row } from "../components/page.js";
import { withProgress } from "../components/progress.js";
import { call, ignoreFailure } from "../lib/api.js";
import { h, redraw } from "../lib/dom.js";
import { when } from "../lib/format.js";
import { runJob } from "../lib/jobs.js";
import { repeat } from "../lib/tasks.js";

const POLL_MILLISECONDS = 3000;

/** @param {AbortSignal} until */
export function mirrorRow(until) {
  const row = new Row("Mirror");
  const state = h("div", { class: "outcome" });
  const copy = () => withProgress("Mirroring…", "mirror_now").then(() => draw());
  const field = { name: "remote", label: "Remote of rclone, or a folder", hint: "dropbox:notes" };
  const choose = () =>
    formDialog("Mirror the vault", [field], (values) =>
      runJob("set_up_mirror", values).then(() => void copy()),
    );

  async function draw(off = false) {
    const mirror = await call("mirror", { off }).catch(ignoreFailure);
    if (!mirror) return;
    const { remote, folder, at, problem } = mirror;
    row.show(
      remote
        ? `Copied to \`${remote}/${folder}\`${at ? `, last ${when(at)}` : " soon"}. What is replaced or deleted there goes to a dated trash folder.`
        : "A one-way copy on Dropbox, Google Drive, MEGA or any remote that `rclone config` has. Its credentials stay in rclone.",
      remote && button("Stop", () => draw(true), { class: "ghost" }),
      remote ? button("Mirror now", copy) : button("Set up", choose),
    );
    redraw(state, problem && notice("problem", problem));
  }

  row.element.append(state);
  repeat(draw, POLL_MILLISECONDS, until);
  return row.element;
}
