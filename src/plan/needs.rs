//! How rows wait for each other. Nothing here recurses, so a chain may be any length.

use std::collections::{HashMap, HashSet, VecDeque};

use super::{Item, Plan, Row, State, words};
use crate::base::id::RowId;

impl<'a> Plan<'a> {
    /// The needs that are not completed, then, for a DoD row, its open siblings.
    pub fn waits_for(&self, row: &Row<'_>) -> Vec<RowId> {
        let siblings = self
            .siblings_of_dod(row)
            .filter(|sibling| !sibling.is_completed())
            .map(|sibling| sibling.id);
        let mut seen = HashSet::new();
        row.needs()
            .filter(|id| !self.is_met(*id))
            .chain(siblings)
            .filter(|id| seen.insert(*id))
            .collect()
    }

    /// For each row that is needed, the rows whose `needs` name it, in plan order.
    pub fn dependents(&self) -> HashMap<RowId, Vec<RowId>> {
        let mut dependents: HashMap<RowId, Vec<RowId>> = HashMap::new();
        for row in &self.rows {
            for need in row.needs() {
                let known = dependents.entry(need).or_default();
                if known.last() != Some(&row.id) {
                    known.push(row.id);
                }
            }
        }
        dependents
    }

    /// Pending or in progress, not a gate, and waiting for nothing. [`super::Health::stops`] may still refuse it.
    pub fn is_ready(&self, row: &Row<'_>) -> bool {
        matches!(row.state, State::Pending | State::InProgress)
            && !row.is_gate()
            && row.needs().all(|id| self.is_met(id))
            && !(row.is_dod && self.milestone_of(row).is_some_and(|milestone| milestone.open > 1))
            && (self.duplicates.is_empty() || self.row(row.id).is_some_and(|chosen| chosen.line == row.line))
    }

    /// An open contradiction that names the row or anything that it depends on, and the id so named.
    pub fn contradiction_for(&self, row: &Row<'_>) -> Option<(RowId, &Item<'a>)> {
        let items = self.contradictions.iter().rev();
        let named: HashMap<_, _> = items
            .flat_map(|item| words::ids(item.text).map(move |id| (id, item)))
            .collect();
        self.reached_from([row.id])
            .take_while(|_| !named.is_empty())
            .find_map(|id| Some((id, *named.get(&id)?)))
    }

    /// [`Plan::contradiction_for`] for every row that has one, in one pass.
    pub fn contradicted(&self) -> HashMap<RowId, (RowId, &Item<'a>)> {
        let mut found = HashMap::new();
        if self.contradictions.is_empty() {
            return found;
        }
        let mut waiting = self.waiting();
        let mut queue = VecDeque::new();
        for item in &self.contradictions {
            queue.extend(words::ids(item.text).map(|id| (id, (id, item))));
        }
        while let Some((id, cause)) = queue.pop_front() {
            found.entry(id).or_insert(cause);
            let dependents = waiting.remove(&id).unwrap_or_default();
            queue.extend(dependents.into_iter().map(|dependent| (dependent, cause)));
        }
        found.retain(|id, _| self.by_id.contains_key(id));
        found
    }

    /// [`Plan::dependents`], with each DoD row among those of the rest of its milestone.
    fn waiting(&self) -> HashMap<RowId, Vec<RowId>> {
        let mut waiting = self.dependents();
        for milestone in &self.milestones {
            let Some(dod) = self.dod_of(milestone) else { continue };
            for row in self.rows_of(milestone).iter().filter(|row| row.id != dod.id) {
                waiting.entry(row.id).or_default().push(dod.id);
            }
        }
        waiting
    }

    /// How many open rows would still wait once every row that can be completed had been.
    pub fn stuck(&self) -> usize {
        let mut waiting = self.waiting();
        waiting.retain(|id, _| !self.is_met(*id));
        let open = self.rows.iter().filter(|row| !row.is_completed());
        let mut unmet: HashMap<_, _> = open.map(|row| (row.id, 0_usize)).collect();
        for dependent in waiting.values().flatten() {
            unmet.entry(*dependent).and_modify(|count| *count += 1);
        }
        let mut ready: Vec<_> = unmet.extract_if(|_, count| *count == 0).map(|(id, _)| id).collect();
        while let Some(id) = ready.pop() {
            for dependent in waiting.remove(&id).unwrap_or_default() {
                let Some(count) = unmet.get_mut(&dependent) else {
                    continue;
                };
                *count -= 1;
                if *count == 0 {
                    unmet.remove(&dependent);
                    ready.push(dependent);
                }
            }
        }
        unmet.len()
    }

    /// Whether the row depends on itself, counting that a DoD row depends on the rest of its milestone.
    pub(super) fn waits_for_itself(&self, id: RowId) -> bool {
        let Some(row) = self.row(id) else { return false };
        let siblings = self.siblings_of_dod(row).map(|sibling| sibling.id);
        self.reached_from(row.needs().chain(siblings))
            .any(|reached| reached == id)
    }

    /// These rows and all that they depend on, each once.
    pub fn reached_from(&self, ids: impl IntoIterator<Item = RowId>) -> impl Iterator<Item = RowId> {
        let (mut seen, mut milestones) = (HashSet::new(), HashSet::new());
        let mut queue: Vec<_> = ids.into_iter().filter(|id| seen.insert(*id)).collect();
        std::iter::from_fn(move || {
            let id = queue.pop()?;
            if let Some(row) = self.row(id) {
                queue.extend(row.needs().filter(|id| seen.insert(*id)));
                if row.is_dod && milestones.insert(row.milestone) {
                    queue.extend(
                        self.siblings_of_dod(row)
                            .map(|sibling| sibling.id)
                            .filter(|id| seen.insert(*id)),
                    );
                }
            }
            Some(id)
        })
    }

    fn is_met(&self, need: RowId) -> bool {
        self.row(need).is_some_and(Row::is_completed)
    }

    fn siblings_of_dod(&self, row: &Row<'_>) -> impl Iterator<Item = &Row<'a>> {
        let milestone = self.milestone_of(row).filter(|_| row.is_dod);
        let line = row.line;
        milestone
            .into_iter()
            .flat_map(|milestone| self.rows_of(milestone))
            .filter(move |sibling| sibling.line != line)
    }

    /// Each largest set of rows that all need each other, as sorted places in `rows` (Tarjan's method).
    pub(super) fn cycles(&self) -> Vec<Vec<usize>> {
        const UNSEEN: usize = usize::MAX;
        const SETTLED: usize = usize::MAX - 1;
        let needs_of = |at: usize| self.rows[at].needs().filter_map(|id| self.by_id.get(&id).copied());
        // A row's place on `open` while it is there.
        let mut place = vec![UNSEEN; self.rows.len()];
        let (mut open, mut path, mut cycles) = (Vec::new(), Vec::new(), Vec::new());
        for root in 0..self.rows.len() {
            let mut next = Some(root).filter(|root| place[*root] == UNSEEN);
            loop {
                if let Some(at) = next.take() {
                    place[at] = open.len();
                    path.push((at, open.len(), needs_of(at)));
                    open.push(at);
                }
                let Some((at, lowest, needs)) = path.last_mut() else {
                    break;
                };
                match needs.next() {
                    Some(need) if place[need] == UNSEEN => next = Some(need),
                    Some(need) => *lowest = place[need].min(*lowest),
                    None => {
                        let (at, lowest) = (*at, *lowest);
                        path.pop();
                        if lowest == place[at] {
                            let mut members = open.split_off(lowest);
                            members.iter().for_each(|member| place[*member] = SETTLED);
                            if members.len() > 1 || needs_of(at).any(|need| need == at) {
                                members.sort_unstable();
                                cycles.push(members);
                            }
                        } else if let Some((_, above, _)) = path.last_mut() {
                            *above = lowest.min(*above);
                        }
                    }
                }
            }
        }
        cycles
    }
}
