//! Works out what each task waits for.
//!
//! The tasks are put in one sequence, as near to the list's own as their dependencies allow. Every need points back
//! in it, and a milestone's DoD row is its last open task, so no task can come to wait for itself.

use std::collections::{BTreeMap, HashMap};

use super::list::{Order, Task};

/// How many parents above a task pass their dependencies down to it.
const DEEPEST: usize = 8;
/// A task that waits for more than these is waited for in their place.
const FEW: usize = 8;
/// The most tasks that run side by side, so that the next one can name them all.
const WIDEST: usize = 60;

#[derive(Debug)]
pub struct Ordered {
    /// Each task's place in the sequence.
    pub places: Vec<usize>,
    /// What each task needs, in the list's order.
    pub needs: Vec<Vec<usize>>,
    pub warnings: Vec<String>,
}

/// `is_open` says of each task whether it is still to be done.
pub fn arrange(tasks: &[Task], is_open: &[bool], order: Order) -> Ordered {
    let mut ordered = Ordered {
        places: vec![0; tasks.len()],
        needs: stated_needs(tasks, is_open),
        warnings: Vec::new(),
    };
    let sequence = ordered.break_cycles(tasks);
    for (place, at) in sequence.iter().enumerate() {
        ordered.places[*at] = place;
    }
    ordered.release_optional(tasks);
    let open: Vec<_> = sequence.into_iter().filter(|at| is_open[*at]).collect();
    if order == Order::Listed {
        ordered.follow_the_list(tasks, &open);
    }
    if order != Order::None {
        ordered.follow_the_phases(tasks, &open, is_open);
    }
    ordered.needs.iter_mut().for_each(sort_and_dedup);
    ordered
}

fn sort_and_dedup(needs: &mut Vec<usize>) {
    needs.sort_unstable();
    needs.dedup();
}

/// A task needs its parts and what it is said to depend on. An open part also needs what its whole depends on.
fn stated_needs(tasks: &[Task], is_open: &[bool]) -> Vec<Vec<usize>> {
    let parents = |at: usize| std::iter::successors(tasks[at].parent, |at| tasks[*at].parent).take(DEEPEST);
    let mut needs = vec![Vec::new(); tasks.len()];
    for (at, task) in tasks.iter().enumerate() {
        if let Some(parent) = task.parent.filter(|parent| *parent != at) {
            needs[parent].push(at);
        }
        let is_other = |need: &usize| *need != at && !parents(at).any(|parent| parent == *need);
        needs[at].extend(task.needs.iter().copied().filter(is_other));
        for parent in parents(at).filter(|_| is_open[at]) {
            let is_outside = |need: &usize| is_open[*need] && !parents(*need).any(|above| above == parent);
            let passed_down = tasks[parent].needs.iter().copied().take(WIDEST);
            needs[at].extend(passed_down.filter(is_other).filter(is_outside));
        }
    }
    needs.iter_mut().for_each(sort_and_dedup);
    needs
}

impl Ordered {
    /// Drops each need that closes a cycle, and gives the sequence: every task after all that it needs.
    fn break_cycles(&mut self, tasks: &[Task]) -> Vec<usize> {
        #[derive(Clone, Copy, PartialEq)]
        enum Visit {
            NotYet,
            Begun,
            Done,
        }
        let mut visits = vec![Visit::NotYet; tasks.len()];
        let mut sequence = Vec::with_capacity(tasks.len());
        for first in 0..tasks.len() {
            let mut path = Vec::new();
            let mut next = Some(first).filter(|first| visits[*first] == Visit::NotYet);
            loop {
                if let Some(at) = next.take() {
                    visits[at] = Visit::Begun;
                    path.push((at, std::mem::take(&mut self.needs[at]).into_iter()));
                }
                let Some((at, needs)) = path.last_mut() else { break };
                let at = *at;
                match needs.next() {
                    Some(need) if visits[need] == Visit::Begun => {
                        let (task, need) = (&tasks[at].name, &tasks[need].name);
                        let warning = format!("{task} does not wait for {need}, since each would wait for the other");
                        self.warnings.push(warning);
                    }
                    Some(need) => {
                        self.needs[at].push(need);
                        next = Some(need).filter(|need| visits[*need] == Visit::NotYet);
                    }
                    None => {
                        visits[at] = Visit::Done;
                        sequence.push(at);
                        path.pop();
                    }
                }
            }
        }
        sequence
    }

    /// Only an optional task waits for an optional task.
    fn release_optional(&mut self, tasks: &[Task]) {
        for (at, task) in tasks.iter().enumerate().filter(|(_, task)| !task.is_optional) {
            self.needs[at].retain(|need| !tasks[*need].is_optional);
            if let Some(need) = task
                .needs
                .iter()
                .map(|need| &tasks[*need])
                .find(|need| need.is_optional)
            {
                let warning = format!("{} does not wait for {}, which is optional", task.name, need.name);
                self.warnings.push(warning);
            }
        }
    }

    /// Within a milestone, each task waits for the group above it, but a parallel task joins that group.
    fn follow_the_list(&mut self, tasks: &[Task], open: &[usize]) {
        let mut groups: HashMap<Option<usize>, Group<'_>> = HashMap::new();
        for &at in open {
            let task = &tasks[at];
            let group = groups.entry(task.heading).or_default();
            if task.is_optional {
                self.needs[at].extend(group.members.last());
                continue;
            }
            let first = group.members.first().copied();
            let is_beside = |first: &usize| {
                task.is_parallel && tasks[*first].section == task.section && group.members.len() < WIDEST
            };
            match first.filter(is_beside) {
                Some(first) if group.needs.len() > FEW => self.needs[at].push(first),
                Some(_) => self.needs[at].extend(&group.needs),
                None => {
                    self.needs[at].extend(&group.members);
                    *group = Group {
                        needs: std::mem::take(&mut group.members),
                        ..Group::default()
                    };
                }
            }
            for file in files_named(&task.text) {
                let earlier = group.last_to_name.insert(file, at);
                self.needs[at].extend(earlier.filter(|earlier| *earlier != at));
            }
            group.members.push(at);
        }
    }

    /// Each task waits for the last open task of the milestone above, directly or through one of its own milestone.
    fn follow_the_phases(&mut self, tasks: &[Task], open: &[usize], is_open: &[bool]) {
        let required = open.iter().filter(|at| !tasks[**at].is_optional);
        let ends: BTreeMap<_, _> = required.filter_map(|at| Some((tasks[*at].heading?, *at))).collect();
        for &at in open {
            let Some(heading) = tasks[at].heading else { continue };
            let Some((_, &end)) = ends.range(..heading).next_back() else {
                continue;
            };
            let is_later = |at: usize| self.places[at] > self.places[end];
            let waits_already =
                |need: &usize| is_open[*need] && tasks[*need].heading == Some(heading) && is_later(*need);
            if is_later(at) && !self.needs[at].iter().any(waits_already) {
                self.needs[at].push(end);
            }
        }
    }
}

/// Tasks that run side by side.
#[derive(Default)]
struct Group<'a> {
    members: Vec<usize>,
    /// The members of the group above.
    needs: Vec<usize>,
    last_to_name: HashMap<&'a str, usize>,
}

/// The words that look like a file's name or path.
fn files_named(text: &str) -> impl Iterator<Item = &str> {
    let is_file = |word: &&str| {
        let name = word.rsplit('/').next().unwrap_or(word);
        match name.rsplit_once('.') {
            Some((_, ending)) => ending.starts_with(char::is_alphabetic) && !matches!(name, "e.g" | "i.e"),
            None => matches!(name, "Makefile" | "Dockerfile" | "Gemfile" | "Justfile"),
        }
    };
    let words = text.split(|c: char| c.is_whitespace() || "`'\"(),;:*".contains(c));
    words
        .map(|word| word.trim_start_matches("./").trim_end_matches('.'))
        .filter(is_file)
}
