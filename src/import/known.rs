//! Tells which tasks an earlier import brought, and gives the others their ids.

use std::collections::{HashMap, HashSet};

use super::list::List;
use super::{Request, lines};
use crate::base::id::RowId;
use crate::plan::{Plan, code_span, edit, words};

/// What has become of a task.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    New(RowId),
    InPlan(RowId),
    /// Archived or cancelled.
    Gone,
}

impl Fate {
    pub fn id(self) -> Option<RowId> {
        match self {
            Self::New(id) | Self::InPlan(id) => Some(id),
            Self::Gone => None,
        }
    }

    pub fn new_id(self) -> Option<RowId> {
        self.id().filter(|id| self == Self::New(*id))
    }
}

/// The rows that were imported from one file.
#[derive(Default)]
struct Origin<'a> {
    /// By key, each with the title of its milestone.
    rows: HashMap<String, (Fate, Option<&'a str>)>,
}

pub fn fates(plan: &Plan<'_>, request: &Request<'_>) -> Vec<Fate> {
    let list = request.list;
    let source = &*lines::source(request.name);
    let archives: Vec<_> = request.archives.iter().map(|text| Plan::parse(text)).collect();
    let mut taken = request.claimed.clone();
    taken.extend(archives.iter().chain([plan]).flat_map(|plan| words::ids(plan.text())));

    let mut origins = origins(plan, &archives);
    let unnamed = origins.remove(&None).filter(|unnamed| is_same_list(list, unnamed));
    let keys: HashSet<_> = list.tasks.iter().map(|task| task.key.as_str()).collect();
    let has_title = list.tasks.iter().all(|task| task.key != task.untitled_key);
    origins.retain(|file, origin| {
        // A list with every task of another file is that file moved, or with the same title, a copy of it.
        let has_all = || origin.rows.keys().all(|key| keys.contains(key.as_str()));
        let is_gone = || !(request.exists)(code_span::unwrapped(file.unwrap_or_default()));
        list.format.is_tracker() || *file == Some(source) || has_all() && (has_title || is_gone())
    });
    let mut origins: Vec<_> = origins.into_iter().collect();
    origins.sort_by_key(|(file, _)| (*file == Some(source), *file));
    let known: HashMap<_, _> = origins.into_iter().flat_map(|(_, origin)| origin.rows).collect();

    let fates = list.tasks.iter().map(|task| {
        let earlier = known.get(&task.key);
        let earlier = earlier.or_else(|| unnamed.as_ref()?.rows.get(&task.untitled_key));
        let seed = if list.format.is_tracker() { "" } else { source };
        earlier.map_or_else(|| Fate::New(mint(seed, &task.key, &mut taken)), |(fate, _)| *fate)
    });
    fates.collect()
}

/// By the rows' `from` field, which rows of the first release lack.
fn origins<'a>(plan: &Plan<'a>, archives: &[Plan<'a>]) -> HashMap<Option<&'a str>, Origin<'a>> {
    let mut origins: HashMap<_, Origin<'_>> = HashMap::new();
    for (page, is_live) in archives.iter().map(|page| (page, false)).chain([(plan, true)]) {
        for (file, key) in edit::cancelled_imports(page) {
            let rows = &mut origins.entry(file).or_default().rows;
            rows.insert(key.to_ascii_lowercase(), (Fate::Gone, None));
        }
        for row in page.rows() {
            let Some(key) = row.field("import") else { continue };
            let fate = if is_live { Fate::InPlan(row.id) } else { Fate::Gone };
            let milestone = page.milestone_of(row).map(|milestone| milestone.title);
            let rows = &mut origins
                .entry(row.field("from").map(|file| file.value))
                .or_default()
                .rows;
            rows.insert(key.value.to_ascii_lowercase(), (fate, milestone));
        }
    }
    origins
}

/// Whether rows that name no file came from this list, and not from another feature's with a few tasks in common.
/// They did if they are most of the list, or most of their milestones, or if the list is about no feature.
fn is_same_list(list: &List, unnamed: &Origin<'_>) -> bool {
    let shared: Vec<_> = (list
        .tasks
        .iter()
        .filter_map(|task| unnamed.rows.get(&task.untitled_key)))
    .collect();
    let milestones: HashSet<_> = shared.iter().map(|(_, milestone)| milestone).collect();
    let neighbours = unnamed
        .rows
        .values()
        .filter(|(_, milestone)| milestones.contains(milestone));
    list.feature.is_none() || shared.len() * 2 > list.tasks.len().min(neighbours.count())
}

/// Ids follow from keys, so a dry run shows the real ones, and two clones that import one list agree.
fn mint(seed: &str, key: &str, taken: &mut HashSet<RowId>) -> RowId {
    let mut hasher = blake3::Hasher::new();
    let mut stream = hasher.update(seed.as_bytes()).update(key.as_bytes()).finalize_xof();
    let candidates = std::iter::repeat_with(|| {
        let mut bytes = [0; 4];
        stream.fill(&mut bytes);
        RowId::from_bare(&bytes.map(|byte| b"0123456789abcdefghijklmnopqrstuvwxyz"[usize::from(byte) % 36]))
    });
    // Should every id be taken, the duplicate is refused with the rest of the edit.
    let mut candidates = candidates.take(1000).flatten();
    candidates.find(|id| taken.insert(*id)).unwrap_or_else(RowId::random)
}
