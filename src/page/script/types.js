// The page's data, as the Rust files beside this folder write it. Only the type checker reads this file.

/**
 * @typedef {"ready" | "held" | "not_landed" | "needs_person" | "waiting" | "crowded" | "gated" | "blocked" | "broken"
 *   | "unknown" | "completed"} Status
 * @typedef {"question" | "refused" | "failed" | "gate" | "expired" | "leftover" | "contradiction" | "not_landed"
 *   | "unknown" | "lint" | "doubted" | "regressed" | "approval" | "killed" | "handed_back" | "blocked"} Concern
 * @typedef {"landed" | "requested" | "held" | "asked" | "refused" | "failed" | "stopped"} Outcome
 * @typedef {"working" | "reviewing" | "queued" | "proving" | "limited"} Activity
 * @typedef {"indigo" | "green" | "amber" | "red" | "teal" | "grey"} Tone
 */

/**
 * @typedef {(string | {blank: string})[]} Command
 * @typedef {(string | Command)[]} Hint
 */

/**
 * @typedef {object} Data
 * @property {Entity[]} entities
 * @property {string[]} problems A line for each project that cannot be read.
 * @property {Record<string, string>} statuses Each in words.
 * @property {Record<string, string>} concerns What heads each.
 * @property {Record<string, string>} doubts What each means.
 */

/**
 * @typedef {{read: string, updates: "none" | "file" | "server", problem: string | null, acts: Act[]}} Freshness
 * @typedef {"approve" | "keep" | "answer" | "redo" | "reject" | "stop"} Decision
 * @typedef {{key: string, entity: string, row: string | null, decision: Decision, state: "running" | "done" | "failed",
 *   changed: string, said: string, next: Hint | null}} Act
 */

/**
 * @typedef {{commit: string, files: FileDiff[], more_files: number, turned_green: string[], remarks: Remark[],
 *   decisions: Decision[], next: Hint | null}} Work
 * @typedef {{path: string, old_path: string | null, change: string | null, is_test: boolean, added: number,
 *   removed: number, hunks: string, left_out: "binary" | "too_large" | null, masked: boolean, remarks: Remark[]}} FileDiff
 * @typedef {{doubt: string, why: string, allowed: boolean, output: string,
 *   line: {side: "old" | "new", number: number} | null}} Remark
 */

/**
 * @typedef {object} Entity
 * @property {string} id
 * @property {string} project
 * @property {number} priority
 * @property {string} plan
 * @property {string} place
 * @property {boolean} has_remote
 * @property {string | null} fetched
 * @property {string | null} missing Why there is no plan to show.
 * @property {boolean} clean
 * @property {string} health
 * @property {Finding[]} findings
 * @property {Counts} counts
 * @property {Need[]} attention
 * @property {Record<string, Decision[]>} decisions By row.
 * @property {Row[]} rows
 * @property {Claim[]} orphans
 * @property {Happening[]} history
 * @property {Run | null} run
 * @property {Run[]} retries
 */

/**
 * @typedef {Partial<Record<Status, number>>} Counts
 * @typedef {{line: number, code: string, message: string, fix: string}} Finding
 * @typedef {{kind: Concern, row: string | null, reason: string, next: Hint | null}} Need
 * @typedef {{time: string, what: string, row: string, seat: string | null, note: string | null}} Happening
 */

/**
 * A row as `show --json` gives it. What would be null, false or empty is left out.
 * @typedef {object} Row
 * @property {string} row
 * @property {string} [text]
 * @property {Status} status
 * @property {string} why
 * @property {Concern[]} [concerns]
 * @property {number} line
 * @property {string} [milestone]
 * @property {true} [dod]
 * @property {string} [notes]
 * @property {string} [source]
 * @property {string} [proof]
 * @property {string[]} [needs]
 * @property {string[]} [waits_for]
 * @property {string[]} [dependents]
 * @property {string[]} [paths]
 * @property {string[]} [allow]
 * @property {{line: number, text: string}[]} [contradictions]
 * @property {string} [owner]
 * @property {string} [branch]
 * @property {Claim} [claim]
 * @property {string} [checkpoint]
 * @property {string} [question]
 * @property {string} [answer]
 * @property {Receipt} [receipt]
 * @property {string[]} [doubts]
 * @property {{why: string}} [trouble]
 * @property {{time: string, seat: string, note: string}[]} [hand_backs]
 * @property {Try[]} [tries]
 * @property {RowEnd} [last_run]
 * @property {string} [proof_output]
 * @property {number} [cost_usd]
 * @property {Hint} [next]
 */

/**
 * @typedef {{row: string, seat: string, since: string, renewed: string, expires: string, expired: boolean,
 *   confirmed: boolean, future: boolean, kind: "work" | "elsewhere" | "leftover", branch: string | null}} Claim
 * @typedef {{time: string, text: string, proven: boolean, failed_without_work: boolean}} Receipt
 * @typedef {{seconds: number, cost_usd: number | null, problem: string | null, summary: string | null}} TryResult
 * @typedef {{kind: "work" | "review" | "examine" | "proof", started: string, engine?: string, result: TryResult | null}} Try
 * @typedef {{size: {files: number, added: number, removed: number} | null, branch: string | null,
 *   summary: string | null, follow_ups: string[]}} RowEnd
 */

/**
 * `from` and `to` are seconds since the run began. An open end is null.
 * @typedef {object} Run
 * @property {number} number
 * @property {Hint | null} next
 * @property {string} name
 * @property {string} target
 * @property {string[]} engines
 * @property {number} jobs
 * @property {"running" | "ended" | "killed"} state
 * @property {string} started
 * @property {number | null} to
 * @property {number | null} cost_usd
 * @property {number} unpriced_calls
 * @property {string | null} stopped
 * @property {string[]} broken
 * @property {TakenRow[]} rows
 * @property {Stretch[]} pauses
 */

/**
 * @typedef {{row: string, text: string, job: number, from: number, to: number | null, outcome: Outcome | null,
 *   cost_usd: number | null, stretches: Stretch[]}} TakenRow
 * @typedef {{activity: Activity, from: number, to: number | null, about: string | null, problem: string | null}} Stretch
 */
