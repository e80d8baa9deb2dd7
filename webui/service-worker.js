/** Lets a phone open the page with no network. It keeps the page's own files, and no idea. */

const CACHE = "page";
// On a poor connection, the copy is better than waiting for the file.
const TIMEOUT_MILLISECONDS = 2000;
// After one failure, the other files come from the cache at once for this long.
const OFFLINE_MILLISECONDS = 20_000;

// The DOM's types, which the other modules need, do not describe a service worker.
const worker = /** @type {any} */ (self);
let offlineUntil = 0;

/** @param {string} path */
const isPageFile = (path) => path === "/" || path === "/icon.png" || path.startsWith("/static/");

worker.addEventListener("install", () => worker.skipWaiting());
worker.addEventListener("activate", (/** @type {any} */ event) =>
  event.waitUntil(worker.clients.claim()),
);

// The first load came before this worker, so the page names the files that it used.
worker.addEventListener("message", (/** @type {any} */ event) => {
  event.waitUntil(caches.open(CACHE).then((cache) => cache.addAll(event.data.filter(isPageFile))));
});

worker.addEventListener("fetch", (/** @type {any} */ event) => {
  // It is fetched by its path alone, so that text shared into the page reaches no server's log.
  const { pathname } = new URL(event.request.url);
  if (event.request.method === "GET" && isPageFile(pathname))
    event.respondWith(fetchWithFallback(pathname, event));
  if (event.request.method === "POST" && pathname === "/share")
    event.respondWith(handOverShared(event.request));
});

/**
 * Leaves what the Share menu has posted for the page to take, and opens the page.
 * @param {Request} request
 */
async function handOverShared(request) {
  const cache = await caches.open("shared");
  await cache.put("/share", new Response(await request.formData()));
  return Response.redirect("/?shared=1", 303);
}

/**
 * Returns a file from the network and caches it, or else the cached copy. A download that is too
 * slow for this load goes on, so that the next load has the new file.
 * @param {string} path
 * @param {{waitUntil: (work: Promise<unknown>) => void}} event
 */
async function fetchWithFallback(path, event) {
  const cache = await caches.open(CACHE);
  const copy = await cache.match(path);
  if (copy && Date.now() < offlineUntil) return copy;
  const download = fetchInto(cache, path).catch(() => null);
  event.waitUntil(download);
  const timeout = new Promise((resolve) => copy && setTimeout(resolve, TIMEOUT_MILLISECONDS));
  const fresh = await Promise.race([download, timeout.then(() => null)]);
  if (fresh?.ok) return fresh;
  offlineUntil = Date.now() + OFFLINE_MILLISECONDS;
  return copy ?? fresh ?? Response.error();
}

/** @param {Cache} cache @param {string} path */
async function fetchInto(cache, path) {
  const response = await fetch(path);
  if (response.ok) await cache.put(path, response.clone());
  return response;
}
