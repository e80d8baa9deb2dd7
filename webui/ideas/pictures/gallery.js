/** An idea's pictures on its card, on its ticket, and at full size. */

/** @import { Card } from "../../lib/api-types.js" */
/** @import { AttachmentRecord, IdeaRecord } from "../../lib/operations.js" */

import { button, iconButton } from "../../components/controls.js";
import { openDialog } from "../../components/dialog.js";
import { asApiError, fetchFile, IS_READ_ONLY } from "../../lib/api.js";
import { fill, h, redraw } from "../../lib/dom.js";
import { update } from "../actions.js";
import { repeatableButton } from "../parts.js";
import { attach } from "./attaching.js";
import { cameraButton, chooseFiles } from "./sources.js";
import { NOT_HERE, thumbnail } from "./thumbnail.js";

const MAX_ON_A_CARD = 3;

/** @param {Card} card */
export function pictureStrip({ pictures }) {
  const more = pictures.length - MAX_ON_A_CARD;
  return h(
    "div",
    { class: "card-pictures" },
    pictures.slice(0, MAX_ON_A_CARD).map((id) => thumbnail(id, "Picture")),
    more > 0 && `+${more}`,
  );
}

/**
 * Builds a ticket's pictures, and the button that adds one.
 * @param {IdeaRecord} idea
 */
export function gallery(idea) {
  if (IS_READ_ONLY) return [];
  const pictures = idea.attachments;
  const isLive = idea.lane !== "removed";
  const items = pictures.map(({ id, name }, index) => {
    const open = () => showFullSize(pictures, index);
    const remove = () => update([idea], { detach: [id] }, `Took ${name} off #${idea.id}`);
    const properties = { type: "button", title: name, "aria-label": `Open ${name}` };
    return h(
      "li",
      {},
      h("button", { ...properties, "data-key": id, onclick: open }, thumbnail(id, name)),
      isLive && iconButton("close", `Remove ${name}`, remove),
    );
  });
  const take = (/** @type {File[]} */ files) => attach(idea, files);
  const add = () => chooseFiles(take);
  const title = "You can also paste or drop one";
  return [
    items.length > 0 && h("ul", { class: "pictures", "aria-label": "Pictures" }, items),
    isLive && button("Add picture", add, { icon: "image", class: "ghost", title }),
    isLive && cameraButton(take),
  ];
}

/**
 * Opens a dialog with one of some pictures. A click switches between fitted and its own size.
 * @param {AttachmentRecord[]} pictures
 * @param {number} first
 */
function showFullSize(pictures, first) {
  const heading = h("h2", { class: "clipped gap" });
  const stage = h("div", { class: "viewer-stage", tabindex: 0, autofocus: true });
  let index = first;
  let url = "";

  /** @param {number} step */
  async function turn(step) {
    index = (index + step + pictures.length) % pictures.length;
    const picture = pictures[index];
    const place = pictures.length > 1 && `${index + 1} of ${pictures.length}`;
    redraw(heading, picture.name, place && h("span", { class: "muted" }, ` · ${place}`));
    fill(stage, h("p", { class: "blank loading" }, "Loading…"));
    const content = await fetchFile(`/pictures/${encodeURIComponent(picture.id)}`).catch(
      (error) => asApiError(error).message,
    );
    if (picture !== pictures[index] || !dialog.open) return;
    if (!(content instanceof Blob)) {
      return fill(stage, h("p", { class: "muted" }, content ?? `${NOT_HERE}. Sync brings it.`));
    }
    URL.revokeObjectURL(url);
    url = URL.createObjectURL(content);
    const image = h("img", { src: url, alt: picture.name, class: "fitted", draggable: "false" });
    image.addEventListener("click", () => image.classList.toggle("fitted"));
    fill(stage, image);
  }

  const toolbar = h(
    "div",
    { class: "toolbar" },
    heading,
    pictures.length > 1 && [
      repeatableButton("back", "Previous picture", () => turn(-1)),
      repeatableButton("arrow", "Next picture", () => turn(1)),
    ],
    iconButton("close", "Close", () => dialog.close()),
  );
  const dialog = openDialog("Picture", "viewer", toolbar, stage);
  dialog.addEventListener("close", () => URL.revokeObjectURL(url));
  dialog.addEventListener("keydown", ({ key }) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
    // At its own size, the arrows scroll the picture.
    if (step && pictures.length > 1 && !stage.querySelector("img:not(.fitted)")) turn(step);
  });
  turn(0);
}
