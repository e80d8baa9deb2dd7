/** Makes an idea a GitHub issue, after showing where it will be posted and what. */

/** @import { IssueReply } from "../lib/operations.js" */

import { button, notice } from "../components/controls.js";
import { openDialog } from "../components/dialog.js";
import { toast, toastFailure } from "../components/toast.js";
import { tracked } from "../components/undo.js";
import { asApiError, call } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { isComposing } from "../lib/keys.js";
import { refresh } from "./archive.js";

/** @param {{id: number, uid: string}} idea */
export function askToPost(idea) {
  const question = `Post #${idea.id} as a GitHub issue`;
  const field = h("input", { placeholder: "OWNER/REPO", spellcheck: "false" });
  const outcome = h("div", { class: "issue-draft", "aria-live": "polite" });
  const submit = button("Post", proceed, { class: "primary" });
  const cancel = button("Cancel", () => dialog.close());
  /** What the user has been shown. Nothing else is ever posted. @type {IssueReply | null} */
  let draft = null;
  const dialog = openDialog(
    question,
    "",
    h(
      "div",
      { class: "form" },
      h("h2", {}, question),
      h("label", {}, "Repository", field),
      outcome,
      h("div", { class: "row" }, h("span", { class: "gap" }), cancel, submit),
    ),
  );
  field.addEventListener("input", () => show(null));
  field.addEventListener("keydown", (event) => {
    // The Enter that chose this in the palette may still be held.
    if (event.key === "Enter" && !event.repeat && !isComposing(event)) proceed();
  });
  proceed();

  /** @param {IssueReply | null} reply */
  function show(reply) {
    draft = reply?.url ? null : reply;
    fill(submit, draft ? "Post" : "Preview");
    if (draft) field.value = draft.repository;
    fill(outcome, draft ? describe(draft) : reply && notice("note", reply.message));
  }

  /** Fetches the preview or, once that is shown, posts it. */
  async function proceed() {
    if (submit.disabled) return;
    submit.disabled = field.readOnly = true;
    const shown = draft;
    if (shown)
      fill(cancel, "Close"); // What has been sent cannot be called back.
    else fill(outcome, h("p", { class: "muted" }, "Asking GitHub…"));
    try {
      const repository = field.value.trim() || null;
      const digest = shown?.digest;
      const request = call("issue", { id: idea.uid, repository, digest, dry_run: !shown });
      const reply = await (shown ? tracked(request) : request);
      if (shown) {
        dialog.close();
        toast(`#${idea.id} is now an issue of ${reply.repository}`);
        await refresh();
      } else show(reply);
    } catch (error) {
      if (shown && !dialog.open) toastFailure(error);
      show(null);
      fill(outcome, notice("problem", asApiError(error).message));
    }
    submit.disabled = field.readOnly = false;
    fill(cancel, "Cancel");
  }
}

/** @param {IssueReply} draft */
function describe({ repository, is_public, title, body, labels, remarks }) {
  const audience = is_public ? "public, so anyone can read this" : "private";
  return [
    h("p", {}, h("strong", {}, repository), ` is ${audience}.`),
    h("blockquote", { dir: "auto", tabindex: 0 }, h("strong", {}, title), body && `\n\n${body}`),
    h(
      "p",
      { class: "muted" },
      [
        ...(labels?.length ? [`Labels: ${labels.join(", ")}.`] : []),
        ...(remarks ?? []),
        "The idea and the issue then follow each other’s closing.",
      ].join(" "),
    ),
  ];
}
