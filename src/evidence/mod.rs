//! Whether a passing proof shows a row's work.
//!
//! `base` tells the row's work from other commits, `test_files` tells its tests from its code, `gather` runs the
//! proof on trees made of both, `results` reads what each test did, and `judge` turns that into doubts. A `Receipt`
//! keeps the result.

mod base;
mod commits;
mod earlier;
pub mod exam;
mod gather;
mod judge;
#[cfg(any(test, fuzzing))]
pub mod laws;
mod manifest;
pub mod proof;
mod receipt;
pub mod results;
mod rules;
mod split;
mod test_files;
mod work;

pub use base::{Origin, WorkBase, base_of_work};
pub use commits::closed_by;
pub use earlier::{SharedProof, is_retired, shared_proofs, standing_rows};
pub use gather::{Inquiry, Subject, Weighed};
pub use judge::{Doubted, Evidence, Finding, Policy, RowKind};
pub use receipt::{Receipt, ReceiptKind, ReceiptNote};
pub use rules::{Rules, is_setup_uncommitted};
pub use work::{Work, row_of_commit, test_finder, was_taken_back, work_of};
