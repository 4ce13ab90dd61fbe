//! The secrets that are known by value, and the one list of them that every text is masked with.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem;
use parking_lot::RwLock;

use crate::base::context::Context;

/// What stands in a secret's place.
pub const MASK: &str = "[redacted]";

/// The secrets of this process's variables, and all that it has met since. The list only grows, and masking more is
/// always safe, so operations can share it. No caller can then forget to pass it on.
static REMEMBERED: LazyLock<RwLock<Values>> =
    LazyLock::new(|| RwLock::new(Values::of_variables(Context::of_process().vars())));

/// Secrets, each with words that say where it is from. It has no `Debug`, so that it cannot be logged.
#[derive(Clone, Default)]
pub struct Values(pub(super) BTreeMap<String, String>);

impl Values {
    /// Every place where the text has one, with where that one is from. Places may overlap, and are in no order.
    pub fn find_all<'a>(&'a self, text: &'a str) -> impl Iterator<Item = (Range<usize>, &'a str)> {
        self.0.iter().flat_map(|(value, source)| {
            let starts = memmem::find_iter(text.as_bytes(), value);
            starts.map(|start| (start..start + value.len(), source.as_str()))
        })
    }

    fn mask(&self, text: &str) -> String {
        let mut spans: Vec<_> = self.find_all(text).map(|(span, _)| span).collect();
        spans.sort_by_key(|span| span.start);
        let mut masked = String::with_capacity(text.len());
        let mut done = 0;
        for span in spans {
            if span.start >= done {
                masked += &text[done..span.start];
                masked += MASK;
            }
            done = done.max(span.end);
        }
        masked + &text[done..]
    }
}

/// Has [`mask`] hide these too.
pub fn remember(values: Values) {
    let mut remembered = REMEMBERED.write();
    remembered.0.extend(values.0);
}

/// The text without any secret that is known by value. No such secret spans lines, so lines keep their numbers.
pub fn mask(text: &str) -> String {
    REMEMBERED.read().mask(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_part_of_two_overlapping_secrets_is_left() {
        let variables = [("A_TOKEN", "open-sesame"), ("B_TOKEN", "sesame-street")];
        let values = Values::of_variables(variables.map(|(name, value)| (name.into(), value.into())));
        assert_eq!(
            values.mask("é open-sesame-street, open-sesame."),
            "é [redacted], [redacted]."
        );
    }
}
