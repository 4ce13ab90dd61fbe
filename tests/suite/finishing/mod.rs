//! Every rule of finishing a row, crossed with every way to finish one.

mod rules;
mod secrets;
mod targets;
mod ways;
