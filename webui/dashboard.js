/** The dashboard: the sidebar, the view that the URL names, and the ticket beside it. */

import { followBuilds } from "./builds/state.js";
import { blank, notice } from "./components/controls.js";
import { showJobs } from "./components/progress.js";
import { toasts } from "./components/toast.js";
import { pollError, startPolling, status } from "./ideas/archive.js";
import { enterCards } from "./ideas/card-list.js";
import { acceptPictures } from "./ideas/pictures/attaching.js";
import { ticketPanel } from "./ideas/ticket/panel.js";
import { IS_READ_ONLY, IS_REMOTE } from "./lib/api.js";
import { fill, h, redraw } from "./lib/dom.js";
import { count } from "./lib/format.js";
import { ignoreRepeatedPresses } from "./lib/presses.js";
import { route } from "./lib/route.js";
import { watch } from "./lib/signal.js";
import { followTyping, hasUnsavedWork } from "./lib/unsaved.js";
import { receiveFiles } from "./lib/window-files.js";
import { refreshOffered } from "./models/actions.js";
import { followParts, placeTabs } from "./shell/places.js";
import { onShortcut } from "./shell/shortcuts.js";
import { sidebar } from "./shell/sidebar.js";
import { VIEWS } from "./shell/views.js";
import { queuedCount } from "./sync/offline-queue.js";
import { startAsApp } from "./sync/phone.js";
import { loginPage } from "./system/login.js";

const banners = h("div", { class: "banners", role: "alert" });
const stage = h("div", { class: "stage" });
const app = h(
  "div",
  { class: "app" },
  sidebar(),
  h("main", {}, banners, placeTabs(), stage),
  ticketPanel(enterCards),
);
const loggedOut = loginPage();

/** The view on the stage. `leaving` aborts when another replaces it. */
let mounted = { name: "", leaving: new AbortController() };

/** Shows the view that the URL names, or the login page, and sets the window's title. */
function showView() {
  const isLoggedOut = pollError.value?.code === "login";
  const name = isLoggedOut ? "" : route.value.view;
  const view = VIEWS.find((candidate) => candidate.name === name);
  const place = route.value.idea && !isLoggedOut ? `#${route.value.idea}` : view?.title;
  document.title = place ? `${place} · ideamine` : "ideamine";
  app.hidden = isLoggedOut;
  loggedOut.hidden = !isLoggedOut;
  if (name === mounted.name) return;
  mounted.leaving.abort();
  mounted = { name, leaving: new AbortController() };
  fill(stage, view ? view.mount(mounted.leaving.signal) : noSuchView());
}

function noSuchView() {
  const home = h("a", { class: "button", href: "#/" }, "Go to the board");
  return h(
    "div",
    { class: "stand-in" },
    h("h1", { class: "visually-hidden" }, "Not found"),
    blank("warning", "There is no such page", "The link may be from another version.", home),
  );
}

/** Shows the server's problems, and how many captures wait on this device. */
function showBanners() {
  const isUnreachable = pollError.value?.code === "unreachable";
  // The last status is out of date once the server has stopped answering.
  const statusProblems = isUnreachable ? [] : (status.value?.problems ?? []);
  const problems = new Set([pollError.value?.message, ...statusProblems]);
  redraw(
    banners,
    [...problems].map((problem) => problem && notice("problem", problem)),
    queuedCount.value > 0 &&
      notice(
        "note",
        `${count(queuedCount.value, "idea")} kept on this device, to be sent when the hub answers.`,
      ),
  );
}

/** The tray app asks a closed window for this. It unloads the page unless the answer is null. */
function viewToResume() {
  return hasUnsavedWork() ? null : location.hash || "#/";
}

document.body.classList.toggle("read-only", IS_READ_ONLY);
startPolling();
followBuilds();
followParts();
if (!IS_READ_ONLY && !IS_REMOTE) showJobs();
document.body.append(app, loggedOut, toasts);
watch([route, pollError], showView);
watch([pollError, status, queuedCount], showBanners);
watch([status], () => status.value && refreshOffered());
addEventListener("keydown", (event) => app.hidden || onShortcut(event));
ignoreRepeatedPresses();
followTyping();
Object.assign(window, { viewToResume });
receiveFiles();
if (!IS_READ_ONLY) acceptPictures();
if (IS_REMOTE) startAsApp();
