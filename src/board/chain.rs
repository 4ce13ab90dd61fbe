//! A journal's commits from one tip back. Every question about a journal's past is asked here.

use super::JournalId;
use crate::base::id::Nonce;
use crate::board::claim::{self, Record, State, Unreadable};
use crate::git::{Entry, Flaw, Oid, Repo};

/// Where a journal's commits are read.
pub(super) trait Entries {
    fn entry(&self, id: Oid) -> Entry;
}

impl Entries for Repo {
    fn entry(&self, id: Oid) -> Entry {
        self.read_entry(id, claim::MAX_BYTES)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Chain<'a> {
    entries: &'a dyn Entries,
    pub journal_id: JournalId,
    /// `None` is a journal with no commits.
    pub tip: Option<Oid>,
}

/// How the remote's chain stands to ours.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Relation {
    /// The same or ahead.
    Current,
    /// Absent or older: git pruned or rewound our copy of it, or the remote lost records.
    Behind,
    /// Neither has the other. The remote's wins.
    Restarted,
}

impl<'a> Chain<'a> {
    pub fn new(entries: &'a dyn Entries, journal_id: JournalId, tip: Option<Oid>) -> Self {
        Self {
            entries,
            journal_id,
            tip,
        }
    }

    /// The same journal from another tip.
    pub fn at(self, tip: Option<Oid>) -> Self {
        Self { tip, ..self }
    }

    fn walk(self) -> impl Iterator<Item = (Oid, Entry)> + 'a {
        let mut next = self.tip;
        std::iter::from_fn(move || {
            let id = next?;
            let entry = self.entries.entry(id);
            next = entry.parent;
            Some((id, entry))
        })
    }

    /// Each commit with what it says, newest first.
    pub fn states(self) -> impl Iterator<Item = (Oid, State)> + 'a {
        self.walk().map(move |(id, entry)| (id, self.decode(entry)))
    }

    /// What the tip says.
    pub fn state(self) -> State {
        self.states().next().map_or(State::Empty, |(_, state)| state)
    }

    /// The commit before the tip.
    pub fn parent(self) -> Option<Oid> {
        self.walk().next()?.1.parent
    }

    /// The records that are newer than the commit `floor`, newest first.
    pub fn records_above(self, floor: Option<Oid>) -> impl Iterator<Item = Record> + 'a {
        let newer = self.states().take_while(move |(id, _)| Some(*id) != floor);
        newer.filter_map(|(_, state)| state.record().cloned())
    }

    /// Whether it has the commit, looking no further back than `floor`.
    pub fn has(self, commit: Oid, floor: Option<Oid>) -> bool {
        self.walk()
            .map(|(id, _)| id)
            .find(|&id| id == commit || Some(id) == floor)
            == Some(commit)
    }

    /// Whether the claim is in this chain, or may be behind a cut in it. A failed read shows neither.
    pub fn has_had(self, claim: Nonce) -> bool {
        self.walk().any(|(_, entry)| {
            entry.message != Err(Flaw::Damaged) && self.decode(entry).claim().is_none_or(|past| past.id == claim)
        })
    }

    /// How the chain at `seen` stands to this one. Both are walked in step, so the cost is their distance.
    pub fn relation(self, seen: Option<Oid>) -> Relation {
        let Some(ours) = self.tip else { return Relation::Current };
        let Some(seen) = seen else { return Relation::Behind };
        if ours == seen {
            return Relation::Current;
        }
        let mut from_ours = self.walk();
        let mut from_seen = self.at(Some(seen)).walk();
        let mut is_cut = false;
        loop {
            match (from_ours.next(), from_seen.next()) {
                (_, Some((id, _))) if id == ours => return Relation::Current,
                (Some((id, _)), _) if id == seen => return Relation::Behind,
                (_, Some((id, entry))) if id == seen && entry.message == Err(Flaw::Missing) => return Relation::Behind,
                // `git fetch --depth`, or damage, cuts the history that would have joined them.
                (None, None) if is_cut => return Relation::Current,
                (None, None) => return Relation::Restarted,
                (one, other) => {
                    let mut entries = one.into_iter().chain(other);
                    is_cut |= entries.any(|(_, entry)| matches!(entry.message, Err(Flaw::Missing | Flaw::Damaged)));
                }
            }
        }
    }

    fn decode(self, entry: Entry) -> State {
        let JournalId { key, slot } = self.journal_id;
        let message = entry.message.map_err(|flaw| Unreadable::Corrupt(flaw.to_string()));
        match message.and_then(|message| Record::decode(&message)) {
            Ok(record) if record.slot() == slot && record.mark.plan.key() == key => State::At(record),
            Ok(_) => State::Unknown(Unreadable::Corrupt("it is about another row or plan".to_owned())),
            Err(why) => State::Unknown(why),
        }
    }
}
