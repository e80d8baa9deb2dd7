/** What makes the hub's page an app on a phone: it opens offline, and takes what is shared. */

import { toast } from "../components/toast.js";
import { offerUndo } from "../ideas/actions.js";
import { deviceDraft } from "../ideas/composer/draft.js";
import { newIdeaWith } from "../ideas/composer/new-idea.js";
import { repeat } from "../lib/tasks.js";
import { deleteOtherFiles } from "./kept-files.js";
import { queuedPictures, queueSender } from "./offline-queue.js";

const RETRY_MILLISECONDS = 3000;

/** Starts sending the queued captures, takes what is shared, and caches the page for offline use. */
export function startAsApp() {
  const send = queueSender(
    ({ action, message, warnings }) => offerUndo(action, message, { stays: warnings.length > 0 }),
    ({ text, project, pictures }, reason) => {
      toast(reason, { isError: true });
      return newIdeaWith({ text, project, pictures });
    },
  );
  const keysInUse = () => [...queuedPictures(), ...deviceDraft().pictures].map(({ key }) => key);
  const sendAndTidy = () => send().then(() => deleteOtherFiles(keysInUse));
  repeat(sendAndTidy, RETRY_MILLISECONDS, new AbortController().signal);
  addEventListener("online", send);
  offerShared();
  cachePage();
}

/**
 * Opens the composer with what another app has shared. It is neither saved nor uploaded unasked,
 * since any site can link or post here.
 */
async function offerShared() {
  const parameters = new URLSearchParams(location.search);
  const names = ["title", "text", "url"];
  if (!["new", "shared", ...names].some((name) => parameters.has(name))) return;
  history.replaceState(null, "", `/${location.hash}`);
  const form = parameters.has("shared") ? await takeSharedForm() : null;
  const parts = names.map((name) => String((form ?? parameters).get(name) ?? "").trim());
  // Apps often repeat the title or the address in the text.
  const [, text] = parts;
  await newIdeaWith({
    text: parts.filter((part, at) => part && (at === 1 || !text.includes(part))).join("\n"),
    files: form?.getAll("pictures").filter((file) => file instanceof File),
    waits: true,
  });
}

/** Returns the form that the service worker has received from the Share menu, once. */
async function takeSharedForm() {
  const cache = await window.caches?.open("shared");
  const form = await (await cache?.match("/share"))?.formData();
  await cache?.delete("/share");
  return form;
}

/** Has the service worker cache the page's files. Browsers have service workers only with HTTPS. */
async function cachePage() {
  if (!navigator.serviceWorker) return;
  await navigator.serviceWorker.register("/service-worker.js").catch(() => null);
  const { active } = await navigator.serviceWorker.ready;
  const used = performance.getEntriesByType("resource").map(({ name }) => new URL(name).pathname);
  if (!(await caches.match("/"))) active?.postMessage([...new Set(["/", "/icon.png", ...used])]);
}
