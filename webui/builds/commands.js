/** What can be done on the Builds page. The keys, the palette and the buttons all read this list. */

/** @import { IconName } from "../components/icons.js" */
/** @import { Command } from "../shell/commands.js" */
/** @import { Details, Review } from "./review.js" */

import { route } from "../lib/route.js";
import { STATES } from "./state.js";

/**
 * @typedef {object} BuildCommand
 * @property {string} label
 * @property {IconName} icon
 * @property {string[]} chords
 * @property {(details: Details) => boolean} fits
 * @property {(review: Review) => unknown} run
 * @property {boolean} [isOnButton]
 */

/**
 * The parts of the page while they are shown. They put themselves here, since the page's modules
 * load only when it is opened.
 * @type {{stepThroughList: ((step: number) => void) | null, review: Review | null}}
 */
export const onScreen = { stepThroughList: null, review: null };

/** @param {Details} details */
const isReady = ({ build }) => build.state === "ready";
/** @param {Details} details */
const isInReview = ({ build }) => STATES[build.state].stage === "To review";
/** @param {Details} details */
const hasFiles = ({ files }) => files.length > 0;
/** @param {Details} details */
export const canRetry = ({ build }) => !["queued", "running", "merged"].includes(build.state);
/** @param {Details} details */
export const canCheck = ({ build, files }) =>
  ["ready", "failed"].includes(build.state) && build.has_check && files.length > 0;

/** @type {BuildCommand} */
export const MERGE = {
  label: "Merge",
  icon: "merge",
  chords: ["m"],
  fits: isReady,
  run: (review) => review.decisions.merge(),
  isOnButton: true,
};

/** @type {BuildCommand} */
export const CHECK = {
  label: "Run the check",
  icon: "flask",
  chords: ["t"],
  fits: canCheck,
  run: (review) => review.check(),
  isOnButton: true,
};

/** @type {BuildCommand} */
export const CANCEL = {
  label: "Cancel",
  icon: "close",
  chords: ["shift+x"],
  fits: ({ build }) => STATES[build.state].stage === "Under way",
  run: (review) => review.decisions.cancel(),
  isOnButton: true,
};

/** @type {BuildCommand[]} */
export const REVIEW_COMMANDS = [
  MERGE,
  {
    label: "Pull request",
    icon: "branch",
    chords: ["shift+p"],
    fits: isReady,
    run: (review) => review.decisions.openPullRequest(),
    isOnButton: true,
  },
  {
    label: "Retry or answer",
    icon: "undo",
    chords: ["r"],
    fits: canRetry,
    run: (review) => review.feedback.focus(),
  },
  CHECK,
  {
    label: "Open the chat",
    icon: "terminal",
    chords: ["o"],
    fits: (details) => isInReview(details) && details.has_chat,
    run: (review) => review.decisions.openChat(),
    isOnButton: true,
  },
  {
    label: "Discard",
    icon: "removed",
    chords: ["shift+d"],
    fits: isInReview,
    run: (review) => review.decisions.discard(),
    isOnButton: true,
  },
  {
    label: "Bring back",
    icon: "undo",
    chords: ["u"],
    fits: (details) => details.can_be_restored,
    run: (review) => review.decisions.restore(),
    isOnButton: true,
  },
  CANCEL,
  {
    label: "Next file",
    icon: "arrow",
    chords: ["l", "arrowright"],
    fits: hasFiles,
    run: (review) => review.diff.stepThroughFiles(1),
  },
  {
    label: "Previous file",
    icon: "back",
    chords: ["h", "arrowleft"],
    fits: hasFiles,
    run: (review) => review.diff.stepThroughFiles(-1),
  },
  {
    label: "Go to a file",
    icon: "page",
    chords: ["/"],
    fits: hasFiles,
    run: (review) => review.diff.pickFile(),
  },
];

/** @type {(Omit<Command, "run"> & {step: number})[]} */
const LIST_COMMANDS = [
  { label: "Next build", icon: "arrow", chords: ["j"], step: 1 },
  { label: "Previous build", icon: "back", chords: ["k"], step: -1 },
];

/** All the page's keys, for the help. */
export const BUILD_KEYS = [
  ...LIST_COMMANDS,
  ...REVIEW_COMMANDS,
  { label: "Previous or next line", chords: ["arrowup arrowdown"] },
  { label: "Comment on the line", chords: ["enter"] },
  { label: "Send the retry", chords: ["mod+enter"] },
];

/**
 * Returns the page's commands that can run now. An open ticket has the keys to itself.
 * @returns {Command[]}
 */
export function buildCommands() {
  const { stepThroughList, review } = onScreen;
  if (!stepThroughList || route.value.idea) return [];
  const moves = LIST_COMMANDS.map((move) => ({ ...move, run: () => stepThroughList(move.step) }));
  const details = review?.details;
  if (!details) return moves;
  const aboutBuild = REVIEW_COMMANDS.filter(({ fits }) => fits(details)).map((command) => ({
    ...command,
    subject: `Build #${details.build.idea}`,
    // The palette may stay open while the build changes, or another takes its place.
    run: () => review.run(command, details),
  }));
  return [...aboutBuild, ...moves];
}
