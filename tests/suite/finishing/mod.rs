//! Every rule of finishing a row, crossed with every way to finish one.

mod person;
mod rules;
mod secrets;
mod targets;
mod ways;
