//! What a call gives back.

use serde::Serialize;
use serde_json::Value;

/// One call's result, the same for every engine. All of it is a model's output: treat it as untrusted.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Answer {
    /// The model's last message, at most 1 MiB.
    pub text: String,
    /// The JSON answer. If the request had a schema, this is present and fits it.
    pub structured: Option<Value>,
    /// What the call used.
    pub tokens: Tokens,
    /// What the engine says the call cost. codex and cursor-agent do not say.
    pub cost_usd: Option<f64>,
    /// Tools that the model asked for and was refused, each named once.
    pub denied: Vec<String>,
}

/// Token counts; zero where the engine gives none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, serde::Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Tokens {
    /// Read by the model, cached ones included.
    pub input: u64,
    /// Written by the model.
    pub output: u64,
}

impl Tokens {
    pub(crate) fn add(&mut self, more: Self) {
        self.input = self.input.saturating_add(more.input);
        self.output = self.output.saturating_add(more.output);
    }
}
