/** Starts a build: Claude Code, opened on an idea. */

import { withProgress } from "../components/progress.js";
import { toast } from "../components/toast.js";
import { startJob } from "../lib/jobs.js";
import { offered, runExclusively } from "../models/actions.js";

export const canBuild = () => offered.value.build;

/**
 * Opens Claude Code on an idea.
 * @param {{uid: string}} [idea] By default the next in the queue.
 */
export function build(idea) {
  return runExclusively(async () => {
    const result = await withProgress("Opening Claude Code…", startJob("go", { id: idea?.uid }));
    if (result !== null) toast(result);
  });
}
