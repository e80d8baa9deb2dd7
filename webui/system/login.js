/** What the dashboard shows in place of its views while it is logged out. */

import { blank, button, notice } from "../components/controls.js";
import { clearErrors, showError } from "../components/field-error.js";
import { toast } from "../components/toast.js";
import { feedCursor, pollError, refresh, refreshStatus } from "../ideas/archive.js";
import { asApiError, hasToken, IS_REMOTE, LOGIN_HELP, linkProblem, logIn } from "../lib/api.js";
import { h, redraw } from "../lib/dom.js";
import { oneAtATime } from "../lib/presses.js";
import { watch } from "../lib/signal.js";
import { onEnter } from "./parts.js";

export function loginPage() {
  const reason = h("div", { class: "login-reason", role: "alert" });

  function draw() {
    const isLoggedOut = pollError.value?.code === "login";
    const why = isLoggedOut && (linkProblem.value || whyLoggedOut());
    redraw(reason, why && notice("problem", why));
    if (linkProblem.value && feedCursor.value && !pollError.value) {
      toast("That link has been used or has expired. You are still logged in from before.");
      linkProblem.set("");
    }
  }
  watch([linkProblem, pollError, feedCursor], draw);

  return h(
    "main",
    { class: "stand-in logged-out" },
    h("h1", { class: "visually-hidden" }, "ideamine"),
    blank("lock", "Open ideamine with a login link", LOGIN_HELP, reason, tokenForm()),
  );
}

function whyLoggedOut() {
  if (!hasToken()) return "";
  return IS_REMOTE ? "This device's token has been revoked." : "This browser has been logged out.";
}

/**
 * Builds a field for a pairing link or a token. An app on an iPhone's home screen needs it, since
 * it does not get the login of the browser that installed it.
 */
function tokenForm() {
  const label = "Pairing link or token";
  const field = h("input", {
    name: "token",
    "aria-label": label,
    placeholder: label,
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: "false",
  });
  const submit = oneAtATime(async () => {
    clearErrors(form);
    try {
      await logIn(field.value.trim());
      // A link also says which view to open.
      const view = field.value.match(/#[^?]*/)?.[0];
      if (view) location.hash = view;
      field.value = "";
      await Promise.all([refresh(), refreshStatus()]);
    } catch (error) {
      linkProblem.set("");
      showError(form, Object.assign(asApiError(error), { field: field.name }));
    }
  });
  onEnter(field, submit);
  const controls = h("div", { class: "row" }, field, button("Log in", submit));
  const form = h("div", { class: "login-form" }, controls);
  return form;
}
