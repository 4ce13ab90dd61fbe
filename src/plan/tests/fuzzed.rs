//! Inputs on which a fuzzer or a long property run once broke a law.

use crate::plan::laws;

#[test]
fn mending_changes_no_meaning() {
    laws::reading("## Deferred\n  - [ ] a | wake: b");
}
