//! What `lint` found. The JSON form lists the findings of all plans together.

use serde::Serialize;

use crate::base::error::{Failure, Result};
use crate::plan::{Code, Finding, Severity};

/// One plan and what was found in it.
#[derive(Debug)]
pub struct Checked {
    /// As the user would name it.
    pub path: String,
    pub text: String,
    /// Sorted by line.
    pub findings: Vec<Finding>,
    /// How many lines `--fix` mended.
    pub fixed: usize,
}

impl Checked {
    pub(super) fn new(path: String, text: String, mut findings: Vec<Finding>) -> Self {
        findings.sort_by_key(Finding::place);
        Self {
            path,
            text,
            findings,
            fixed: 0,
        }
    }
}

#[derive(Debug, Default)]
pub struct Linted {
    pub plans: Vec<Checked>,
    /// One for each file that could not be read.
    pub failures: Vec<Failure>,
}

impl Linted {
    pub fn is_clean(&self) -> bool {
        !self
            .plans
            .iter()
            .flat_map(|plan| &plan.findings)
            .any(Finding::is_blocking)
    }

    pub(super) fn push(&mut self, checked: Result<Checked>) {
        match checked {
            Ok(checked) => self.plans.push(checked),
            Err(failure) => self.failures.push(failure),
        }
    }
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct LintReport<'a> {
    /// Whether no finding is blocking.
    clean: bool,
    /// The paths of the plans that were checked.
    plans: Vec<&'a str>,
    /// How many lines `--fix` mended.
    fixed: usize,
    /// By plan, then by line.
    findings: Vec<LintFinding<'a>>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct LintFinding<'a> {
    /// The plan's path.
    path: &'a str,
    /// From 1, or 0 for the whole file.
    line: usize,
    /// The kind of finding.
    code: Code,
    /// Whether it stops rows and commits.
    severity: Severity,
    /// What is wrong.
    message: &'a str,
    /// What to do about it.
    fix: &'static str,
}

impl Serialize for Linted {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let findings = self.plans.iter().flat_map(|plan| {
            plan.findings.iter().map(|finding| LintFinding {
                path: &plan.path,
                line: finding.line,
                code: finding.code,
                severity: finding.severity,
                message: &finding.message,
                fix: finding.code.fix(),
            })
        });
        let report = LintReport {
            clean: self.is_clean(),
            plans: self.plans.iter().map(|plan| plan.path.as_str()).collect(),
            fixed: self.plans.iter().map(|plan| plan.fixed).sum(),
            findings: findings.collect(),
        };
        report.serialize(to)
    }
}

#[cfg(test)]
impl schemars::JsonSchema for Linted {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Linted".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        LintReport::json_schema(generator)
    }
}
