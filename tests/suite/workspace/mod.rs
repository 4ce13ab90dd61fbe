//! A row's branch and folder, whether a seat or a run holds it.

mod stored;
