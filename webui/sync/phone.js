/** What makes the hub's page an app on a phone: it opens offline, and takes shared text. */

import { button } from "../components/controls.js";
import { toast } from "../components/toast.js";
import { newIdea } from "../ideas/composer/new-idea.js";
import { useToken } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { repeat } from "../lib/tasks.js";
import { sender } from "./offline-queue.js";

const RETRY_MILLISECONDS = 3000;

export function startAsApp() {
  const send = sender((text, reason) => {
    toast(reason, { isError: true });
    newIdea(text);
  });
  repeat(send, RETRY_MILLISECONDS, new AbortController().signal);
  addEventListener("online", send);
  takeShared();
  keepThePage();
}

/** It is only offered, as any site can link here. */
function takeShared() {
  const given = new URLSearchParams(location.search);
  const parts = ["title", "text", "url"].map((name) => given.get(name)?.trim() ?? "");
  if (!given.has("new") && !parts.some(Boolean)) return;
  history.replaceState(null, "", `/${location.hash}`);
  // Apps often repeat the title or the address in the text.
  const [, text] = parts;
  newIdea(parts.filter((part, at) => part && (at === 1 || !text.includes(part))).join("\n"));
}

/** Browsers have service workers only with HTTPS. */
async function keepThePage() {
  if (!navigator.serviceWorker) return;
  await navigator.serviceWorker.register("/service-worker.js").catch(() => null);
  const { active } = await navigator.serviceWorker.ready;
  const used = performance.getEntriesByType("resource").map(({ name }) => new URL(name).pathname);
  if (!(await caches.match("/"))) active?.postMessage([...new Set(["/", "/icon.png", ...used])]);
}

/** An app on an iPhone's home screen does not get the login of the browser that installed it. */
export function tokenForm() {
  const label = "Pairing link or token";
  const field = h("input", { "aria-label": label, placeholder: label, autocomplete: "off" });
  function submit() {
    const given = field.value.trim();
    if (given.includes("#")) location.hash = given.slice(given.indexOf("#"));
    else if (/^[\w-]+$/.test(given)) useToken(given);
  }
  field.addEventListener("keydown", (event) => event.key === "Enter" && submit());
  return h("span", { class: "row" }, field, button("Log in", submit));
}
