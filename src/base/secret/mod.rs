//! Knows a secret by its shape, as a vendor's key has one, or by its value, as a password must be known.

mod shapes;
mod sources;
mod values;

pub use shapes::{extent, find, find_all};
pub use values::{MASK, Values, mask, remember};
