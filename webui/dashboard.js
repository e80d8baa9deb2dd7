/** The dashboard: the sidebar, the view that the URL names, and the ticket beside it. */

import { blank, notice } from "./components/controls.js";
import { toasts } from "./components/toast.js";
import { startPolling, status, trouble } from "./ideas/archive.js";
import { enterCards } from "./ideas/card-list.js";
import { ticketPanel } from "./ideas/ticket/panel.js";
import { IS_READ_ONLY, IS_REMOTE, LOGIN_HELP } from "./lib/api.js";
import { fill, h, redraw } from "./lib/dom.js";
import { count } from "./lib/format.js";
import { route } from "./lib/route.js";
import { watch } from "./lib/signal.js";
import { refreshOffered } from "./models/actions.js";
import { onShortcut } from "./shell/shortcuts.js";
import { sidebar } from "./shell/sidebar.js";
import { VIEWS } from "./shell/views.js";
import { keptCount } from "./sync/offline-queue.js";
import { startAsApp, tokenForm } from "./sync/phone.js";

const banners = h("div", { class: "banners", role: "alert" });
const stage = h("div", { class: "stage" });
const app = h(
  "div",
  { class: "app" },
  sidebar(),
  h("main", {}, banners, stage),
  ticketPanel(enterCards),
);
const loggedOut = h(
  "main",
  { class: "stand-in logged-out" },
  h("h1", { class: "visually-hidden" }, "ideamine"),
  blank("lock", "Open ideamine with a login link", LOGIN_HELP, tokenForm()),
);

let mounted = { name: "", leaving: new AbortController() };

function showView() {
  const isLoggedOut = trouble.value?.code === "login";
  const name = isLoggedOut ? "" : route.value.view;
  const view = VIEWS.find((each) => each.name === name);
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

function showBanners() {
  const isUnreachable = trouble.value?.code === "unreachable";
  const problems = new Set([
    trouble.value?.message,
    ...((!isUnreachable && status.value?.problems) || []),
  ]);
  redraw(
    banners,
    [...problems].map((problem) => problem && notice("problem", problem)),
    keptCount.value > 0 &&
      notice(
        "note",
        `${count(keptCount.value, "idea")} kept on this device, to be sent when the hub answers.`,
      ),
  );
}

document.body.classList.toggle("read-only", IS_READ_ONLY);
startPolling();
document.body.append(app, loggedOut, toasts);
watch([route, trouble], showView);
watch([trouble, status, keptCount], showBanners);
watch([status], () => status.value && refreshOffered());
addEventListener("keydown", (event) => app.hidden || onShortcut(event));
if (IS_REMOTE) startAsApp();
