/** The replies of the operations of the council, discovery, validation and roadmaps. */

/** @import { Entry, NoteNode } from "./memory-records.js" */
/** @import { Changed, Started } from "./records.js" */

/** @typedef {{tree: NoteNode[]}} Formatted */
/** @typedef {"running" | "completed" | "failed" | "cancelled" | "interrupted"} RunStatus */
/** @typedef {{id: string, title: string, status: RunStatus, mode: string, created: string}} RunSummary */
/** @typedef {Started & {run: string}} Convened */

/**
 * @typedef {object} ShownRun
 * @property {RunSummary} summary
 * @property {string | null} error
 * @property {string} job
 * @property {string} folder
 * @property {number | null} idea
 * @property {{title: string, model: string | null, is_under_way: boolean}[]} steps
 * @property {string[]} documents
 * @property {{title: string, idea: number | null}[]} backlog
 */

/** @typedef {{skills: string, reach: string, avoids: string, hours: number}} Founder */
/** @typedef {{id: string, created: string, quest: {domain: string, goal: string, capacity: string, founder: Founder}}} Discovery */

/**
 * @typedef {object} Candidate
 * @property {string} id
 * @property {string} discovery
 * @property {string} title
 * @property {string} idea
 * @property {number} score
 * @property {{name: string, points: number}[]} parts
 * @property {boolean} is_kept
 * @property {string | null} decision
 * @property {string | null} cluster
 */

/** @typedef {{at: string, counts: Record<string, number>, news: {text: string, url: string | null}[]}} Reading */
/** @typedef {{id: string, subject: string, every_days: number, change: string, problem: string | null, readings: Reading[]}} Monitor */
/** @typedef {{key: string, name: string, title: string, candidate: string | null}} Subject */
/** @typedef {{id: string, name: string, bar: string, result: string, outcome: string, tallies: Tally[]}} Experiment */
/** @typedef {{reason: string, is_a_summary: boolean, count: number, lines: string, rows: {line: number, text: string}[]}} RowGroup */
/** @typedef {{used: RowGroup, left_out: RowGroup[], unclear: RowGroup[]}} Tally */
/** @typedef {{id: string, person: string, status: string, notes: string}} Interview */
/** @typedef {{id: string, name: string, service: string, queries: string[], results: number, is_on: boolean}} SourceLane */

/**
 * @typedef {object} Suggestion
 * @property {string} id
 * @property {string} kind
 * @property {string} title
 * @property {string} category
 * @property {string} description
 * @property {string} rationale
 * @property {number} priority
 * @property {Record<string, number>} scores
 * @property {{title: string, url: string, quote: string}[]} sources
 * @property {string | null} accepted
 */

/**
 * @typedef {object} CouncilReplies
 * @property {object} accept_suggestion
 * @property {object} add_experiment
 * @property {{tally: Tally}} add_results
 * @property {object} cancel_run
 * @property {Formatted} candidate_report
 * @property {{candidates: Candidate[]}} candidates
 * @property {Started} check_monitors
 * @property {Convened} council
 * @property {object} decide
 * @property {{decisions: Entry[]}} decisions
 * @property {object} delete_discovery
 * @property {object} delete_monitor
 * @property {object} delete_run
 * @property {object} delete_evidence
 * @property {Started} discover
 * @property {Formatted & {discoveries: Discovery[]}} discoveries
 * @property {object} export_validation
 * @property {Changed} accept_backlog
 * @property {object} interview
 * @property {object} keep_candidate
 * @property {{is_threlmarks: boolean, gaps: {category: string, items: string[]}[], suggestions: Suggestion[], skipped: string[], lanes: string[]}} last_roadmap
 * @property {{runs: RunSummary[]}} list_runs
 * @property {{monitors: Monitor[]}} monitor
 * @property {{monitors: Monitor[]}} monitors
 * @property {Changed} promote_candidate
 * @property {Convened} resume_run
 * @property {Started} roadmap
 * @property {{projects: Record<string, string>}} roadmap_projects
 * @property {Convened} run_again
 * @property {Formatted & ShownRun} show_run
 * @property {{lanes: SourceLane[]}} sources
 * @property {Formatted & {subject: Subject, insights: string[], experiments: Experiment[], interviews: Interview[], decisions: Entry[]}} validation
 * @property {{subjects: Subject[], verdicts: Record<string, string>}} validations
 */

export {};
