//! One test for each line of the table on [`Journal::read`], and for each fate of a waiting record.

use std::collections::HashMap;

use super::*;
use crate::base::id::{CloneId, PlanPath, ProofHash, RowId};
use crate::base::time::{Span, Stamp};
use crate::board::chain::Entries;
use crate::board::claim::action::{Return, Throw};
use crate::board::claim::{Decided, Mark};
use crate::git::{Entry, Flaw};

#[derive(Default)]
struct Commits(HashMap<Oid, Entry>);

impl Entries for Commits {
    fn entry(&self, id: Oid) -> Entry {
        self.0.get(&id).cloned().unwrap_or(Entry {
            parent: None,
            message: Err(Flaw::Missing),
        })
    }
}

fn row() -> RowId {
    "ab12".parse().unwrap()
}

fn throw(seat: &str) -> Action {
    Throw::new(row(), seat.parse().unwrap(), Span::seconds(100), ProofHash::of(&[])).into()
}

fn give_back(seat: &str) -> Action {
    Return::new(row(), seat.parse().unwrap()).into()
}

fn holder(journal: &Journal) -> Option<&str> {
    journal.state.held().map(|claim| claim.seat.as_str())
}

impl Commits {
    fn chain(&self, tip: Option<Oid>) -> Chain<'_> {
        Chain::new(self, JournalId::of_row(PlanPath::root().key(), row()), tip)
    }

    fn store(&mut self, parent: Option<Oid>, message: Result<String, Flaw>) -> Option<Oid> {
        let id = format!("{:040x}", self.0.len() + 1).parse().unwrap();
        self.0.insert(id, Entry { parent, message });
        Some(id)
    }

    fn add(&mut self, parent: Option<Oid>, action: Action, decided: Decided) -> Option<Oid> {
        let mark = Mark {
            plan: PlanPath::root(),
            time: Stamp::from_unix(0),
            nonce: Nonce::random(),
            clone: CloneId::of(&[]),
            decided,
        };
        let record = claim::decide(&self.chain(parent).state(), &action, mark).unwrap();
        self.store(parent, Ok(record.encode().unwrap()))
    }

    fn read(&self, ours: Option<Oid>, seen: Option<Oid>) -> Journal {
        Journal::read(self.chain(ours), seen, Decider::Remote)
    }
}

#[test]
fn a_tracking_ref_that_is_the_same_or_newer_is_the_base() {
    let mut commits = Commits::default();
    let thrown = commits.add(None, throw("a"), Decided::Remote);
    let returned = commits.add(thrown, give_back("a"), Decided::Remote);
    for ours in [None, thrown, returned] {
        let journal = commits.read(ours, returned);
        assert_eq!((journal.relation, journal.base), (Relation::Current, returned));
        assert_eq!(holder(&journal), None);
    }
}

#[test]
fn a_tracking_ref_that_is_absent_older_or_gone_frees_nothing() {
    let mut commits = Commits::default();
    let first = commits.add(None, throw("a"), Decided::Remote);
    let returned = commits.add(first, give_back("a"), Decided::Remote);
    let ours = commits.add(returned, throw("b"), Decided::Remote);
    for seen in [None, returned, "f".repeat(40).parse().ok()] {
        let journal = commits.read(ours, seen);
        assert_eq!((journal.relation, journal.base), (Relation::Behind, ours));
        assert_eq!(holder(&journal), Some("b"));
    }
}

#[test]
fn a_journal_that_was_restarted_is_the_remotes() {
    let mut commits = Commits::default();
    let ours = commits.add(None, throw("a"), Decided::Remote);
    let seen = commits.add(None, throw("b"), Decided::Remote);
    let journal = commits.read(ours, seen);
    assert_eq!((journal.relation, journal.base), (Relation::Restarted, seen));
    assert_eq!(holder(&journal), Some("b"));
}

#[test]
fn a_waiting_record_is_unconfirmed_while_it_applies_and_lost_when_it_does_not() {
    let mut commits = Commits::default();
    let ours = commits.add(None, throw("a"), Decided::Offline);
    let rival = commits.add(None, throw("b"), Decided::Remote);
    let returned = commits.add(rival, give_back("b"), Decided::Remote);
    for (seen, owner, unconfirmed, lost) in [(None, "a", 1, 0), (rival, "b", 0, 1), (returned, "a", 1, 0)] {
        let journal = commits.read(ours, seen);
        assert_eq!((holder(&journal), journal.base), (Some(owner), seen));
        assert_eq!((journal.unconfirmed.len(), journal.lost.len()), (unconfirmed, lost));
    }
}

#[test]
fn a_waiting_record_that_the_remote_has_already_is_dropped() {
    let mut commits = Commits::default();
    let ours = commits.add(None, throw("a"), Decided::Offline);
    let mut published = commits.chain(ours).state().record().unwrap().clone();
    published.mark.decided = Decided::Remote;
    let seen = commits.store(None, Ok(published.encode().unwrap()));
    let journal = commits.read(ours, seen);
    assert_eq!((holder(&journal), journal.is_waiting()), (Some("a"), false));
}

#[test]
fn a_local_record_waits_only_where_a_remote_decides() {
    let mut commits = Commits::default();
    let ours = commits.add(None, throw("a"), Decided::Local);
    assert!(Journal::read(commits.chain(ours), None, Decider::ThisClone).is_confirmed());
    assert!(!commits.read(ours, None).is_confirmed());
}

#[test]
fn a_commit_that_cannot_be_read_is_never_taken_for_a_free_row() {
    let mut commits = Commits::default();
    let thrown = commits.add(None, throw("a"), Decided::Remote);
    let returned = commits.add(thrown, give_back("a"), Decided::Remote);
    let damaged = commits.store(None, Err(Flaw::Damaged));
    for (ours, seen) in [(returned, damaged), (damaged, None), (None, damaged)] {
        assert!(matches!(commits.read(ours, seen).state, State::Unknown(_)));
    }
}
