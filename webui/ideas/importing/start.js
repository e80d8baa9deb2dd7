/** The ways to start an import: a drop among the ideas, or a choice of a file or a folder. */

import { toast, toastFailure } from "../../components/toast.js";
import { IS_READ_ONLY, IS_REMOTE } from "../../lib/api.js";
import { hasFiles } from "../../lib/window-files.js";
import { isImage } from "../pictures/upload.js";
import { backlogsIn, chooseBacklog } from "./backlog.js";
import { previewImport } from "./preview.js";

/** Another device may not import, since a hub offers it only single ideas. */
export const CAN_IMPORT = !IS_READ_ONLY && !IS_REMOTE;

export const importFile = () => chooseBacklog("file", previewImport);
export const importFolder = () => chooseBacklog("folder", previewImport);

/**
 * Takes the files that are dropped while a view of ideas shows. Images are pictures instead.
 * @param {HTMLElement} view
 * @param {AbortSignal} until
 */
export function acceptBacklogs(view, until) {
  if (IS_READ_ONLY) return;
  const options = { signal: until };
  /** @param {DragEvent} event */
  const isBacklog = (event) =>
    hasFiles(event) &&
    ![...(event.dataTransfer?.items ?? [])].some(isImage) &&
    !document.querySelector("dialog[open]");
  /** @param {boolean} isOn */
  const highlight = (isOn) => view.classList.toggle("takes-backlog", isOn);

  addEventListener("dragover", (event) => highlight(CAN_IMPORT && isBacklog(event)), options);
  addEventListener("dragleave", (event) => event.relatedTarget || highlight(false), options);
  addEventListener(
    "drop",
    async (event) => {
      highlight(false);
      if (!event.dataTransfer || !isBacklog(event)) return;
      if (!CAN_IMPORT) return toast("Import a backlog on the computer that has your ideas.");
      const backlogs = await backlogsIn(event.dataTransfer).catch(toastFailure);
      for (const backlog of backlogs ?? []) await previewImport(backlog);
    },
    options,
  );
}
