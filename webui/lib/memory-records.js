/** The replies of the operations on notes and memories. */

/** @typedef {{path: string, title: string}} NoteName */
/** @typedef {NoteName & {day: string, modified: string}} NoteEntry */
/** @typedef {string | {kind: string, children: NoteNode[], to: string | null, place: string | null}} NoteNode */

/**
 * @typedef {object} NoteHit
 * @property {string} path
 * @property {string} title
 * @property {string} heading
 * @property {string} snippet
 * @property {string} date
 * @property {boolean} weak
 * @property {string | null} via
 * @property {string | null} superseded_by
 * @property {string[]} copies
 */

/**
 * @typedef {object} NoteStep
 * @property {string} start
 * @property {string} path
 * @property {string} title
 * @property {string} kind
 * @property {string} relation
 * @property {string} detail
 * @property {boolean} is_backlink
 */

/**
 * @typedef {object} Vault
 * @property {string} path
 * @property {boolean} is_ours
 * @property {boolean} is_away
 * @property {number} notes
 * @property {number} unread
 * @property {number} unembedded
 * @property {string[]} problems
 * @property {string[]} suggestions
 * @property {string[]} shared
 * @property {string[]} excluded
 * @property {string[]} folders
 * @property {string} version
 */

/** @typedef {{on: boolean, counts: Record<string, number>, sources: string[], last_import: import("./records.js").Job | null}} MemoryState */

/**
 * @typedef {object} Memory
 * @property {string} id
 * @property {string} kind
 * @property {string} title
 * @property {string} summary
 * @property {string} gist
 * @property {string | null} branch
 * @property {string[]} files
 * @property {string[]} commits
 * @property {string | null} pull_request
 * @property {string[]} edited
 * @property {string[]} key_points
 * @property {string[]} next_steps
 * @property {string[]} tags
 * @property {string} source
 * @property {string | null} workspace
 * @property {string | null} project
 * @property {string} updated
 * @property {number} uses
 * @property {string} tier
 * @property {string | null} promoted
 * @property {string | null} forgotten
 * @property {boolean} redacted
 * @property {string} written_by
 */

/** @typedef {{role: string, at: string | null, text: string}} Turn */
/** @typedef {{id: string, kind: string, text: string, detail: string, project: string | null, session: string | null, source: "user" | "claude" | "note" | "import", state: string, times: number, updated: string}} Entry */
/** @typedef {{id: string, text: string, by: string, project: string | null, at: string}} Replacement */
/** @typedef {{id: string, category: string, text: string, project: string | null, source: string, evidence: string[], state: string}} Fact */
/** @typedef {{id: string, text: string, due: string | null, about: string[], project: string | null}} Reminder */
/** @typedef {{at: string, kind: string, session: string | null, project: string | null, text: string, keys: string[]}} Happening */
/** @typedef {{kind: "memory" | "note" | "idea", key: string, name: string, title: string, workspace: string | null, left_off: string, updated: string, is_closed: boolean}} Item */
/** @typedef {{name: string, pinned: boolean, items: Item[]}} Collection */
/** @typedef {{collection: string, item: Item, why: string}} Proposed */
/** @typedef {{kind: "note" | "memory", name: string, is_by_a_model: boolean, size: number, members: [key: string, title: string, place: string, tier: string][]}} Topic */
/** @typedef {{paths: string[], titles: string[], uses: number[], lobes: string[], places: number[], synapses: number[], is_current: boolean}} Brain */
/** @typedef {{note: string, title: string, palette: string[], description: string, is_described: boolean}} Design */
/** @typedef {{id: string, created: string, planned_by: string, state: "planned" | "applying" | "applied" | "undoing" | "undone", moves: string[][], refused: string[][]}} Plan */
/** @typedef {import("./records.js").Started} Started */

/**
 * @typedef {object} Overview
 * @property {Record<string, number>} numbers
 * @property {{day: string, ideas: number, chats: number, notes: number}[]} days
 * @property {Item[]} to_resume
 * @property {Memory[]} chats
 * @property {(NoteName & {times: number})[]} recalled
 * @property {Reminder[]} reminders
 */

/**
 * @typedef {object} MemoryReplies
 * @property {Started} add_design
 * @property {Started} apply_reorganization
 * @property {Brain} brain
 * @property {object} edit_collection
 * @property {{collections: Collection[]}} collections
 * @property {{themes: {label: string, example: string, memories: string[], note: string | null}[]}} consolidate
 * @property {object} delete_collection
 * @property {Started} describe_design
 * @property {{url: string}} design_preview
 * @property {{designs: Design[]}} designs
 * @property {{entries: Entry[], replaced: Entry[]}} edit_entry
 * @property {{entries: Entry[]}} decide_rules
 * @property {object} edit_memory
 * @property {{entries: Entry[], replaced: Replacement[]}} focus
 * @property {object} forget
 * @property {Overview} home
 * @property {Started} infer_persona
 * @property {Started} label_topics
 * @property {{memories: Memory[], counts: Record<string, number>}} list_memories
 * @property {{happenings: Happening[], cursor: number}} memory_log
 * @property {{branches: {source: string, project: string | null, memories: number}[]}} memory_tree
 * @property {{remote: string, folder: string, at: string | null, problem: string | null}} mirror
 * @property {Started} mirror_now
 * @property {object} open_memory
 * @property {Started} organize
 * @property {{facts: Fact[], untold: string[]}} persona
 * @property {{projects: {folder: string}[]}} projects
 * @property {{proposed: Proposed[]}} proposal
 * @property {{replaced: Entry[]}} remember
 * @property {object} remind
 * @property {{reminders: Reminder[]}} reminders
 * @property {{plan: Plan | null, earlier: Plan[]}} reorganization
 * @property {Started} reorganize
 * @property {object} restore_memory
 * @property {{rules: Entry[], proposed: Entry[], replaced: Replacement[], untold: string[], is_memory_on: boolean}} rules
 * @property {Started} set_up_mirror
 * @property {{memory: Memory, linked: Memory[], collections: string[], stale: string, cold_from: string | null, turns: Turn[], turn_count: number, next_turn: number | null}} show_memory
 * @property {Started} summarize
 * @property {{topics: Topic[] | null, version: string, is_current: boolean}} topics
 * @property {Started} undo_reorganization
 * @property {object} import
 * @property {MemoryState} memory
 * @property {{path: string}} add_note
 * @property {{notes: NoteStep[]}} affected
 * @property {{path: string, recalls: number, connections: NoteStep[]}} explain
 * @property {{path: string}} journal
 * @property {{notes: NoteEntry[], folders: string[]}} list_notes
 * @property {{url: string}} note_image
 * @property {{steps: NoteStep[] | null}} path
 * @property {NoteName & {date: string, superseded_by: string | null, tree: NoteNode[]}} read_note
 * @property {{notes: NoteHit[], episodes: {memory: string, title: string}[], weak: boolean, unknown_words: string[], corrections: Record<string, string>, notice: string | null}} recall
 * @property {Vault} vault
 */

export {};
