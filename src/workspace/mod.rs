//! Where a row is worked on: its branch, its folder and its owner.

pub mod seats;
mod trunk;

pub use trunk::Trunk;
