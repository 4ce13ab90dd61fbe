//! One finding.

use serde::Serialize;

use crate::base::error::{Failure, Result};
use crate::base::hint::Hint;

/// Of one kind of finding. The rest are counted.
pub(super) const MOST_LISTED: usize = 5;

/// How bad a finding is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, schemars(rename = "CheckResult"))]
pub enum Verdict {
    /// Nothing to do.
    Ok,
    /// Worth knowing, but claims and proofs work.
    Warning,
    /// Something will fail until this is fixed.
    Problem,
}

/// One thing that was looked at.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[cfg_attr(test, schemars(rename = "DoctorCheck"))]
pub struct Check {
    /// What was looked at. Several checks may share a name.
    pub name: &'static str,
    /// How it stands.
    pub result: Verdict,
    /// What was found.
    pub detail: String,
    /// What to do about it.
    pub fix: Option<Hint>,
}

impl Check {
    pub(super) fn ok(name: &'static str, detail: impl Into<String>) -> Self {
        Self {
            name,
            result: Verdict::Ok,
            detail: detail.into(),
            fix: None,
        }
    }

    pub(super) fn warning(name: &'static str, detail: impl Into<String>, fix: impl Into<Hint>) -> Self {
        Self {
            result: Verdict::Warning,
            fix: Some(fix.into()),
            ..Self::ok(name, detail)
        }
    }

    pub(super) fn problem(name: &'static str, detail: impl Into<String>, fix: impl Into<Hint>) -> Self {
        Self {
            result: Verdict::Problem,
            ..Self::warning(name, detail, fix)
        }
    }

    pub(super) fn failed(name: &'static str, failure: Failure) -> Self {
        Self::problem(name, failure.message, failure.hint)
    }

    /// A check that cannot be made is a problem of its own, and hides no other.
    pub(super) fn made(name: &'static str, check: impl FnOnce(&'static str) -> Result<Self>) -> Self {
        check(name).unwrap_or_else(|failure| Self::failed(name, failure))
    }

    /// [`Check::made`] for a check with any number of findings.
    pub(super) fn all(name: &'static str, checks: impl FnOnce(&'static str) -> Result<Vec<Self>>) -> Vec<Self> {
        checks(name).unwrap_or_else(|failure| vec![Self::failed(name, failure)])
    }
}
