//! Cheating and honest engines on real projects, and proofs in the sandbox.

mod engines;
mod languages;
mod runners;
mod sandbox;
