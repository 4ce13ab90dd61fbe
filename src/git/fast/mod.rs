//! Readers that exist only for speed. Each answers a narrow question or gives up, and its caller asks gix or git.
//!
//! | Reader | What it saves |
//! |---|---|
//! | `index_entry` | Decoding a whole index to look at one path, which is most of `amp` in a large repository |
//! | `small_commits` | Decoding each journal's last commit twice, which is most of `status` on a large board |
//! | `packed_commits` | Inflating one base for each of its deltas, once that board is packed |
//! | `straight_line` | Starting `git log` for the few commits since a claim, in `accept` and `diff` |

mod index_entry;
mod packed_commits;
mod small_commits;
mod straight_line;

pub(super) use small_commits::{SmallCommits, loose_path};
