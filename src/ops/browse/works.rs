//! The rows' work that a page in a file holds, since it cannot ask for any.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::base::error::Result;
use crate::base::id::{EntityId, RowId};
use crate::page::{Entity, Work};
use crate::status::Snapshot;

/// For each plan. A row past either limit has only the command that shows its work.
const MOST_ROWS: usize = 200;
const MOST_BYTES: usize = 16 << 20;

/// Each row's work as JSON, with a hash of how the row stood then.
#[derive(Default)]
pub struct Works(BTreeMap<(EntityId, RowId), (blake3::Hash, Arc<str>)>);

impl Works {
    /// The work of an entity's rows of interest. What is known already is read again only if its row has changed.
    pub fn of_interest(&self, snapshot: &Snapshot<'_>, entity: &Entity) -> Self {
        let runs = snapshot.or_warn(snapshot.records().runs());
        let mut found = Self::default();
        let mut bytes = 0;
        for row in entity.rows_of_interest().filter_map(|id| snapshot.plan.row(id)) {
            let key = (entity.id, row.id);
            if found.0.len() == MOST_ROWS || bytes > MOST_BYTES {
                break;
            }
            let standing = blake3::hash(&serde_json::to_vec(&entity.row(row.id)).unwrap_or_default());
            let known = found
                .0
                .get(&key)
                .or(self.0.get(&key))
                .filter(|(then, _)| *then == standing);
            let json = known.map(|(_, json)| json.clone()).unwrap_or_else(|| {
                let work: Result<_> = Work::of(snapshot, row, &runs, &entity.aim);
                serde_json::to_string(&snapshot.or_warn(work))
                    .unwrap_or_default()
                    .into()
            });
            bytes += json.len();
            found.0.insert(key, (standing, json));
        }
        found
    }

    pub fn join(parts: Vec<Self>) -> Self {
        Self(parts.into_iter().flat_map(|part| part.0).collect())
    }

    /// By `ENTITY ROW`.
    pub fn texts(&self) -> BTreeMap<String, &str> {
        let works = self.0.iter();
        works
            .map(|((entity, row), (_, json))| (format!("{entity} {row}"), &**json))
            .collect()
    }
}
