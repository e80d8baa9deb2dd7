/** The shapes of the server's replies. */

/** @typedef {"inbox"|"do"|"maybe"|"doing"|"done"|"skip"|"dropped"|"removed"} Lane */

/**
 * @typedef {object} Card An idea in brief.
 * @property {string} uid
 * @property {number} id
 * @property {string} title
 * @property {Lane} lane
 * @property {[number, number]} place
 * @property {string[]} tags
 * @property {string | null} project
 * @property {string} created
 * @property {string} updated
 * @property {number} notes
 * @property {number | null} impact
 * @property {string | null} size
 * @property {string | null} model
 * @property {string | null} [snoozed_until]
 * @property {string[]} [waits_on]
 */

/**
 * @typedef {object} Triage
 * @property {number} impact
 * @property {string} size
 * @property {string} model
 * @property {string} why
 * @property {string} brief
 * @property {string} [at] Unset when no model has judged the idea.
 * @property {string} [by]
 */

/**
 * @typedef {object} Idea
 * @property {string} uid
 * @property {number} id
 * @property {string} title
 * @property {string} text
 * @property {Lane} lane
 * @property {string[]} tags
 * @property {string | null} project
 * @property {string | null} source
 * @property {string} created
 * @property {string} updated
 * @property {Triage | null} triage
 * @property {{at: string, text: string}[]} notes
 * @property {number} [dup_of]
 * @property {string} [snoozed_until]
 * @property {string[]} [waits_on]
 */

/**
 * @typedef {object} Step One change in an idea's history.
 * @property {string} at
 * @property {string} verb
 * @property {string} actor
 * @property {boolean} is_creation
 * @property {Record<string, [any, any]>} fields
 */

/**
 * @typedef {object} Setting
 * @property {string} key
 * @property {string} value
 * @property {"default" | "file" | "environment"} origin
 * @property {string} default
 * @property {string} label
 * @property {string} help
 * @property {string[]} choices
 * @property {string} group
 * @property {string | null} problem
 */

/**
 * @typedef {object} Status
 * @property {string} version
 * @property {string | null} running
 * @property {string | null} url
 * @property {string} home
 * @property {string} state_dir
 * @property {ConnectionState} claude_code
 * @property {{at: string} | null} last_hook
 * @property {string[]} problems
 * @property {string[]} notices
 * @property {string} [published] When, in a published page.
 */

/** @typedef {"connected" | "not_connected" | "outdated" | "another_home"} ConnectionState */
/**
 * @typedef {object} Connection
 * @property {ConnectionState} state
 * @property {boolean} node_plugin
 * @property {boolean} tools_allowed
 * @property {string[]} tools
 * @property {string} tools_description
 * @property {{key: string, name: string, registered: boolean}[]} clients
 */

/**
 * @typedef {object} Job
 * @property {string} id
 * @property {"running" | "done" | "failed" | "cancelled" | "interrupted"} state
 * @property {string} started
 * @property {string} message Its progress, and in the end its result.
 */

/**
 * @typedef {object} Total Model calls, added up.
 * @property {string} name
 * @property {number} calls
 * @property {number} input_tokens
 * @property {number} output_tokens
 * @property {number} cost
 * @property {number} background_cost
 * @property {boolean} estimated
 */

/**
 * @typedef {object} ModelCall
 * @property {string} at
 * @property {string} purpose
 * @property {string} model
 * @property {string} outcome
 * @property {number} input_tokens
 * @property {number} output_tokens
 * @property {number} cost
 * @property {boolean} estimated
 */

/**
 * @typedef {object} Usage
 * @property {Total} total
 * @property {Total[]} days
 * @property {Total[]} purposes
 * @property {Total[]} models
 * @property {ModelCall[]} calls
 * @property {number} background_today
 * @property {number} daily_cap
 */

/** @typedef {{purposes: string[], build: boolean}} Offered */
/** @typedef {{name: string, found: boolean, detail: string}} Runner */
/** @typedef {{on: boolean, waiting: string | null, passes: Job[]}} Watching */
/** @typedef {{job: string}} Started */
/** @typedef {{has_prompts: boolean, has_memstate: boolean}} Hub */
/** @typedef {{id: string, at: string, host: string | null, session: string | null, cwd: string | null, prompt: string}} Prompt */
/** @typedef {{project_id: string, keypath: string, version: number, created_at: number, content?: string, tombstone?: boolean}} Memory */
/** @typedef {{name: string, created: string, last_seen: string | null}} Device */
/** @typedef {[name: "inbox" | "queued" | "doing", start: string, end: string | null, estimated: boolean]} Phase */
/** @typedef {{id: number, label: string, ids: number[]}} Group */
/** @typedef {{targets: string[], published: string | null, problem: string | null}} Publication */

/**
 * @typedef {object} Embeddings
 * @property {string | null} model
 * @property {string | null} problem
 * @property {number | null} downloaded
 * @property {number} waiting
 * @property {number} total
 * @property {boolean} suggests_multilingual
 */
/** @typedef {{folder: string, name: string, ideas: number}} Project */
/** @typedef {{name: string, ideas: number}} Tag */
/** @typedef {{tags: Tag[], projects: Project[], names: Record<string, string>, chat_project: string | null}} Suggestions */
/** @typedef {{action: string, ideas: Idea[]}} Changed */
/** @typedef {{part: string, level: "ok" | "note" | "problem", text: string}} Finding */

/**
 * @typedef {object} IdeaReplies What each operation gives besides its `message`.
 * @property {Changed} add
 * @property {Started} ask
 * @property {object} cancel_job
 * @property {{cursor: string, complete: boolean, cards: Card[], purged: string[]}} cards
 * @property {{settings: Setting[]}} config
 * @property {Connection} connection
 * @property {{findings: Finding[], problems: number}} doctor
 * @property {{text: string}} draft
 * @property {Embeddings} embeddings
 * @property {{total: number, markdown: string}} export
 * @property {{ideas: {id: number, title: string}[]}} find
 * @property {Started} go
 * @property {{groups: Group[], notice: string | null}} groups
 * @property {object} hide_capture
 * @property {Hub} hub
 * @property {Connection} install
 * @property {{jobs: Job[]}} jobs
 * @property {{prompts: Prompt[], notice: string | null}} list_prompts
 * @property {{token: string}} login
 * @property {{uids: string[], weak: string[]}} matches
 * @property {{projects: {id: string}[], memories: Memory[], versions: Memory[]}} memstate
 * @property {Changed} merge
 * @property {Offered} offered
 * @property {{url: string, picture: string, warning: string | null}} pair
 * @property {{token: string}} paired
 * @property {Publication} publication
 * @property {Connection} register
 * @property {{related: {id: number, title: string, lane: Lane}[]}} related
 * @property {Changed} rm
 * @property {{runners: Runner[]}} runners
 * @property {{ideas: Idea[]}} similar
 * @property {Started} sort
 * @property {{on: boolean}} autostart
 * @property {Status} status
 * @property {Suggestions} suggestions
 * @property {{url: string | null, waiting: number, problem: string | null}} sync
 * @property {{idea: Idea, history: Step[]}} ticket
 * @property {{phases: Record<string, Phase[]>}} timeline
 * @property {{devices: Device[], token: string | null}} tokens
 * @property {Started} try_model
 * @property {Changed} undo
 * @property {Connection} uninstall
 * @property {Changed} update
 * @property {Usage} usage
 * @property {Watching} watch
 */

/** @typedef {IdeaReplies & import("./memory-records.js").MemoryReplies & import("./council-records.js").CouncilReplies & import("./loop-records.js").LoopReplies} Replies */

export {};
