//! Decides what each waiting row does next. Nothing here reads a file, a clock or a repository.
//!
//! A row is proven on a *guess*: the target with the rows ahead of it merged in, on the hope that they all land.
//! When a row ahead fails or leaves, or the target moves, the guesses behind it are dropped and made again.

#[cfg(test)]
mod model;

/// A row's place in the line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ticket(u64);

/// `C` names a version of the code, as a commit id does.
#[derive(Debug)]
pub struct Line<C> {
    tip: C,
    provers: usize,
    entries: Vec<(Ticket, State<C>)>,
    tickets: u64,
    /// How many entries at the front are being landed.
    landing: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum State<C> {
    Queued,
    Building {
        on: C,
    },
    Proving {
        on: C,
        guess: C,
    },
    Passed {
        on: C,
        guess: C,
    },
    /// Its proof failed or it conflicts, which may yet be the fault of a row ahead.
    Failed {
        on: C,
    },
    /// Its guess was dropped, and it has a prover until it reports back.
    Outdated,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Move<C> {
    Wait,
    /// Only a prover is lacking.
    WaitForProver,
    /// Merge the work with `on`, report [`Line::built`], prove it, and report [`Line::tried`].
    Try {
        on: C,
    },
    /// Land these rows in order, this one first, and report [`Line::landed`] or [`Line::did_not_land`].
    Land {
        on: C,
        rows: Vec<Ticket>,
    },
    /// It failed on code that has landed, so the fault is its own.
    Blame {
        on: C,
    },
    /// It has landed, and is out of the line.
    Done,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trial {
    Passed,
    Failed,
}

impl<C: Copy + Eq> Line<C> {
    pub fn new(tip: C, provers: usize) -> Self {
        Self {
            tip,
            provers: provers.max(1),
            entries: Vec::new(),
            tickets: 0,
            landing: 0,
        }
    }

    pub fn join(&mut self) -> Ticket {
        self.tickets += 1;
        self.entries.push((Ticket(self.tickets), State::Queued));
        Ticket(self.tickets)
    }

    /// Gives the row its next move, and notes that it is making it.
    pub fn next(&mut self, ticket: Ticket) -> Move<C> {
        let Some(at) = self.position(ticket) else {
            return Move::Done;
        };
        match self.entries[at].1 {
            State::Queued => self.begin(at),
            State::Failed { on } if at == 0 => Move::Blame { on },
            State::Passed { on, .. } if at == 0 && self.landing == 0 => {
                let passed = self
                    .entries
                    .iter()
                    .take_while(|(_, state)| matches!(state, State::Passed { .. }));
                let rows: Vec<_> = passed.map(|(ticket, _)| *ticket).collect();
                self.landing = rows.len();
                Move::Land { on, rows }
            }
            _ => Move::Wait,
        }
    }

    fn begin(&mut self, at: usize) -> Move<C> {
        if self.entries.iter().filter(|(_, state)| state.has_prover()).count() >= self.provers {
            return Move::WaitForProver;
        }
        let mut ahead = self.entries[..at].iter();
        let Some(on) = ahead.try_fold(self.tip, |on, (_, state)| state.code_after(on)) else {
            return Move::Wait;
        };
        self.entries[at].1 = State::Building { on };
        Move::Try { on }
    }

    pub fn built(&mut self, ticket: Ticket, guess: C) {
        self.change(ticket, |state| match state {
            State::Building { on } => State::Proving { on, guess },
            other => other,
        });
    }

    pub fn tried(&mut self, ticket: Ticket, trial: Trial) {
        self.change(ticket, |state| match (state, trial) {
            (State::Proving { on, guess }, Trial::Passed) => State::Passed { on, guess },
            (State::Building { on } | State::Proving { on, .. }, Trial::Failed) => State::Failed { on },
            _ => State::Queued,
        });
    }

    /// The first `count` rows of a [`Move::Land`] have landed, and the target is at `tip`. Gives their tickets.
    pub fn landed(&mut self, count: usize, tip: C) -> Vec<Ticket> {
        self.landing = 0;
        let landed: Vec<_> = self.entries.drain(..count).collect();
        if let Some(&(_, State::Passed { guess, .. })) = landed.last() {
            // The guess came true, so what was built on it stands.
            self.entries.iter_mut().for_each(|(_, state)| state.rename(guess, tip));
        }
        self.moved(tip);
        landed.into_iter().map(|(ticket, _)| ticket).collect()
    }

    pub fn did_not_land(&mut self) {
        self.landing = 0;
    }

    /// The target is at `tip`. During a landing that is ignored, since the landing itself will find out.
    pub fn moved(&mut self, tip: C) {
        if self.landing == 0 {
            self.tip = tip;
            self.drop_outdated_guesses();
        }
    }

    /// Takes the row out, unless it is being landed. Says whether it is out.
    pub fn leave(&mut self, ticket: Ticket) -> bool {
        match self.position(ticket) {
            Some(at) if at < self.landing => return false,
            Some(at) => drop(self.entries.remove(at)),
            None => {}
        }
        self.drop_outdated_guesses();
        true
    }

    pub fn is_first(&self, ticket: Ticket) -> bool {
        self.position(ticket) == Some(0)
    }

    /// The rows whose running proofs are of no use any more.
    pub fn outdated(&self) -> impl Iterator<Item = Ticket> {
        let outdated = self.entries.iter().filter(|(_, state)| *state == State::Outdated);
        outdated.map(|(ticket, _)| *ticket)
    }

    fn position(&self, ticket: Ticket) -> Option<usize> {
        self.entries.iter().position(|(held, _)| *held == ticket)
    }

    fn change(&mut self, ticket: Ticket, change: impl FnOnce(State<C>) -> State<C>) {
        if let Some(at) = self.position(ticket) {
            self.entries[at].1 = change(self.entries[at].1);
        }
        self.drop_outdated_guesses();
    }

    fn drop_outdated_guesses(&mut self) {
        let mut code = Some(self.tip);
        for (_, state) in &mut self.entries {
            if state.on().is_some_and(|on| Some(on) != code) {
                *state = if state.has_prover() {
                    State::Outdated
                } else {
                    State::Queued
                };
            }
            code = code.and_then(|on| state.code_after(on));
        }
    }
}

impl<C: Copy + Eq> State<C> {
    fn on(&self) -> Option<C> {
        match *self {
            Self::Building { on } | Self::Proving { on, .. } | Self::Passed { on, .. } | Self::Failed { on } => {
                Some(on)
            }
            Self::Queued | Self::Outdated => None,
        }
    }

    /// What the next row is to be built on, if this one is built on `on`. `None` while that is not known.
    fn code_after(&self, on: C) -> Option<C> {
        match *self {
            Self::Proving { guess, .. } | Self::Passed { guess, .. } => Some(guess),
            Self::Failed { .. } => Some(on),
            Self::Queued | Self::Building { .. } | Self::Outdated => None,
        }
    }

    fn has_prover(&self) -> bool {
        matches!(self, Self::Building { .. } | Self::Proving { .. } | Self::Outdated)
    }

    fn rename(&mut self, old: C, new: C) {
        let names = match self {
            Self::Proving { on, guess } | Self::Passed { on, guess } => vec![on, guess],
            Self::Building { on } | Self::Failed { on } => vec![on],
            Self::Queued | Self::Outdated => Vec::new(),
        };
        names
            .into_iter()
            .filter(|name| **name == old)
            .for_each(|name| *name = new);
    }
}
