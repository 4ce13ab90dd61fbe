//! Copies journals from a prefix that the board has left, so that claims made before the move still hold.

use super::exchange::{Move, Sent};
use super::names::SEEN;
use super::sync::needs_lanes;
use super::writer::ROUNDS;
use super::{Error, JournalId, Result, Writer};
use crate::board::claim::State;
use crate::config::RemotePrefix;
use crate::git::{Oid, Remote};

impl Writer<'_> {
    /// Creates or fast-forwards each journal at the present prefix. One that has gone on there stays as it is.
    pub(super) fn copy_journals(&self, remote: &Remote, former: &RemotePrefix) -> Result<()> {
        let folder = format!("{SEEN}/{}", &blake3::hash(former.to_string().as_bytes()).to_hex()[..12]);
        self.fetch_with(remote, None, &[format!("+{former}/*:{folder}/*")], self.timeout())?;
        let (mut plain, mut with_paths) = (Vec::new(), Vec::new());
        for (name, tip) in self.board.repo.list_refs(&folder)? {
            let Ok(journal_id) = name.parse() else { continue };
            if let Some(moved) = self.copying(journal_id, tip)? {
                let state = self.board.chain(journal_id, Some(tip)).state();
                if needs_lanes(&state) {
                    with_paths.push(moved);
                } else {
                    plain.push(moved);
                }
            }
        }
        self.push_in_batches(remote, &plain)?;
        // Claims that ended go first, since they may free the paths of those that are held. Each held claim is then
        // added to `lanes`, in case that had gone on at the present prefix and could not be copied.
        for moved in plain.iter().chain(&with_paths) {
            self.copy_journal(remote, moved.journal_id, moved.new)?;
        }
        Ok(())
    }

    /// The move that brings the present journal up to `tip`, if it lacks that.
    fn copying(&self, journal_id: JournalId, tip: Oid) -> Result<Option<Move>> {
        let old = self.board.seen(journal_id)?;
        let is_ahead = old.is_none_or(|old| old != tip && self.board.chain(journal_id, Some(tip)).has(old, None));
        Ok(is_ahead.then_some(Move {
            journal_id,
            old,
            new: tip,
        }))
    }

    fn copy_journal(&self, remote: &Remote, journal_id: JournalId, tip: Oid) -> Result<()> {
        for _ in 0..ROUNDS {
            let Some(main) = self.copying(journal_id, tip)? else {
                return Ok(());
            };
            let lanes = match self.board.chain(journal_id, Some(tip)).state() {
                State::At(record) => self.lanes_move(journal_id, &record),
                State::Empty | State::Unknown(_) => Ok(None),
            };
            let lanes = match lanes {
                // The row keeps its one owner, though its paths cannot be listed.
                Err(Error::Refused { source }) => {
                    self.context.warn(format!("after the board moved, {source}"));
                    None
                }
                lanes => lanes?,
            };
            if self.send(remote, main, lanes)? == Sent::Won {
                return Ok(());
            }
        }
        Err(Error::Contended { slot: journal_id.slot })
    }
}
