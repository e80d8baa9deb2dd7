/** What makes the hub's page an app on a phone: it opens offline, and takes shared text. */

import { button } from "../components/controls.js";
import { toast } from "../components/toast.js";
import { newIdea } from "../ideas/composer/new-idea.js";
import { useToken } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { repeat } from "../lib/tasks.js";
import { queueSender } from "./offline-queue.js";

const RETRY_MILLISECONDS = 3000;

/** Starts sending the queued captures, takes shared text, and caches the page for offline use. */
export function startAsApp() {
  const send = queueSender((text, reason) => {
    toast(reason, { isError: true });
    newIdea(text);
  });
  repeat(send, RETRY_MILLISECONDS, new AbortController().signal);
  addEventListener("online", send);
  offerSharedText();
  cachePage();
}

/**
 * Opens the composer with the text that another app has shared. It is not saved unasked, since any
 * site can link here.
 */
function offerSharedText() {
  const parameters = new URLSearchParams(location.search);
  const parts = ["title", "text", "url"].map((name) => parameters.get(name)?.trim() ?? "");
  if (!parameters.has("new") && !parts.some(Boolean)) return;
  history.replaceState(null, "", `/${location.hash}`);
  // Apps often repeat the title or the address in the text.
  const [, text] = parts;
  newIdea(parts.filter((part, at) => part && (at === 1 || !text.includes(part))).join("\n"));
}

/** Has the service worker cache the page's files. Browsers have service workers only with HTTPS. */
async function cachePage() {
  if (!navigator.serviceWorker) return;
  await navigator.serviceWorker.register("/service-worker.js").catch(() => null);
  const { active } = await navigator.serviceWorker.ready;
  const used = performance.getEntriesByType("resource").map(({ name }) => new URL(name).pathname);
  if (!(await caches.match("/"))) active?.postMessage([...new Set(["/", "/icon.png", ...used])]);
}

/**
 * Builds a field for a pairing link or a token. An app on an iPhone's home screen needs it, since
 * it does not get the login of the browser that installed it.
 */
export function tokenForm() {
  const label = "Pairing link or token";
  const field = h("input", { "aria-label": label, placeholder: label, autocomplete: "off" });
  function submit() {
    const typed = field.value.trim();
    if (typed.includes("#")) location.hash = typed.slice(typed.indexOf("#"));
    else if (/^[\w-]+$/.test(typed)) useToken(typed);
  }
  field.addEventListener("keydown", (event) => event.key === "Enter" && submit());
  return h("span", { class: "row" }, field, button("Log in", submit));
}
