//! Drives a [`Line`] in random orders, with failing proofs, conflicts, a person's commits, give-ups and kills.

use std::collections::{BTreeMap, BTreeSet};

use super::{Line, Move, State, Ticket, Trial};

const ROWS: usize = 10;
const SEEDS: u64 = 1500;

/// Code is the set of changes in it: bit N is row N's work, and the bits above those are a person's commits.
/// A landing also changes the plan, which gives the same code another name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Commit {
    code: u64,
    plan: u32,
}

#[derive(Clone, Debug)]
enum Doing {
    Away,
    Asking(Ticket),
    Building(Ticket, Commit),
    Proving(Ticket, Commit),
    Landing(Ticket, Commit, Vec<Ticket>),
    Over,
}

struct World {
    random: fastrand::Rng,
    line: Line<Commit>,
    provers: usize,
    target: Commit,
    /// Every code that the target has had.
    history: BTreeSet<u64>,
    doing: Vec<Doing>,
    rows: BTreeMap<Ticket, usize>,
    /// For each row, the changes that make its proof fail, and those that it conflicts with.
    breakers: Vec<u64>,
    rivals: Vec<u64>,
    passes: BTreeSet<(usize, u64)>,
    failures: BTreeSet<(usize, u64)>,
    /// Whether guesses are dropped when what they rest on changes.
    is_checked: bool,
    most_at_once: usize,
}

impl World {
    fn new(seed: u64, is_checked: bool) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let provers = random.usize(1..=5);
        let mut few = |_| {
            if random.u8(..3) == 0 {
                1 << random.usize(..ROWS + 2)
            } else {
                0
            }
        };
        let breakers = (0..ROWS).map(&mut few).collect();
        let rivals = (0..ROWS).map(&mut few).collect();
        let target = Commit { code: 0, plan: 0 };
        Self {
            random,
            line: Line::new(target, provers),
            provers,
            target,
            history: [0].into(),
            doing: vec![Doing::Away; ROWS],
            rows: BTreeMap::new(),
            breakers,
            rivals,
            passes: BTreeSet::new(),
            failures: BTreeSet::new(),
            is_checked,
            most_at_once: 0,
        }
    }

    fn run(&mut self) -> Result<(), String> {
        for step in 0..20_000 {
            let row = self.random.usize(..ROWS);
            // The disturbances end, so that the rest must come to an end too.
            match self.random.u32(..150) {
                0 if step < 600 => self.kill(),
                1 | 2 if step < 600 => self.commit_by_hand(),
                3 | 4 if step < 600 => self.give_up(row),
                _ => self.doing[row] = self.advance(row)?,
            }
            let is_busy = |doing: &&Doing| matches!(doing, Doing::Building(..) | Doing::Proving(..));
            self.most_at_once = self.most_at_once.max(self.doing.iter().filter(is_busy).count());
            if self.most_at_once > self.provers {
                return Err("more proofs ran than there are provers".into());
            }
            if self.doing.iter().all(|doing| matches!(doing, Doing::Over)) {
                return Ok(());
            }
        }
        Err(format!("it never ended: {:?}", self.line))
    }

    /// All that was in memory is lost, and each row that has not landed comes again.
    fn kill(&mut self) {
        self.line = Line::new(self.target, self.provers);
        self.rows.clear();
        for (row, doing) in self.doing.iter_mut().enumerate() {
            *doing = if self.target.code & (1 << row) == 0 {
                Doing::Away
            } else {
                Doing::Over
            };
        }
    }

    fn commit_by_hand(&mut self) {
        self.target.code |= 1 << self.random.usize(ROWS..ROWS + 8);
        self.history.insert(self.target.code);
    }

    fn give_up(&mut self, row: usize) {
        if let Doing::Asking(ticket) = self.doing[row]
            && self.target.code & (1 << row) == 0
            && self.line.leave(ticket)
        {
            self.doing[row] = Doing::Away;
        }
    }

    fn advance(&mut self, row: usize) -> Result<Doing, String> {
        Ok(match self.doing[row].clone() {
            Doing::Away => {
                self.line.moved(self.target);
                let ticket = self.line.join();
                self.rows.insert(ticket, row);
                Doing::Asking(ticket)
            }
            Doing::Asking(ticket) => self.ask(row, ticket)?,
            Doing::Building(ticket, on) if on.code & self.rivals[row] != 0 => self.fail(row, ticket, on.code),
            Doing::Building(ticket, on) => {
                let code = on.code | (1 << row);
                self.line.built(ticket, Commit { code, ..on });
                Doing::Proving(ticket, on)
            }
            Doing::Proving(ticket, on) => {
                let code = on.code | (1 << row);
                let is_flaky = self.random.u8(..20) == 0;
                if code & self.breakers[row] != 0 || is_flaky {
                    return Ok(self.fail(row, ticket, on.code));
                }
                self.passes.insert((row, code));
                self.line.tried(ticket, Trial::Passed);
                Doing::Asking(ticket)
            }
            Doing::Landing(ticket, on, tickets) => {
                self.land(on, &tickets)?;
                Doing::Asking(ticket)
            }
            Doing::Over => Doing::Over,
        })
    }

    fn fail(&mut self, row: usize, ticket: Ticket, on: u64) -> Doing {
        self.failures.insert((row, on));
        let before = self.line.entries.clone();
        self.line.tried(ticket, Trial::Failed);
        if !self.is_checked {
            self.keep_passes(&before);
        }
        Doing::Asking(ticket)
    }

    /// What a line without the check would do: a row that has passed is never proven again.
    fn keep_passes(&mut self, before: &[(Ticket, State<Commit>)]) {
        let mut code = Some(self.line.tip);
        for ((_, now), (_, was)) in self.line.entries.iter_mut().zip(before) {
            if let (State::Passed { guess, .. }, Some(on)) = (*was, code) {
                *now = State::Passed { on, guess };
            }
            code = code.and_then(|on| now.code_after(on));
        }
    }

    fn ask(&mut self, row: usize, ticket: Ticket) -> Result<Doing, String> {
        Ok(match self.line.next(ticket) {
            Move::Wait | Move::WaitForProver => Doing::Asking(ticket),
            Move::Try { on } => Doing::Building(ticket, on),
            Move::Land { on, rows } => Doing::Landing(ticket, on, rows),
            Move::Blame { on } if self.history.contains(&on.code) && self.failures.contains(&(row, on.code)) => {
                self.line.leave(ticket);
                Doing::Over
            }
            Move::Blame { .. } => return Err(format!("row {row} was blamed for a guess")),
            Move::Done if self.target.code & (1 << row) == 0 => return Err(format!("row {row} was lost")),
            Move::Done => Doing::Over,
        })
    }

    /// The target moves only if it is still `on`, and not always by the whole batch.
    fn land(&mut self, on: Commit, tickets: &[Ticket]) -> Result<(), String> {
        if self.target != on {
            self.line.did_not_land();
            self.line.moved(self.target);
            return Ok(());
        }
        let count = self.random.usize(1..=tickets.len());
        for row in tickets[..count].iter().map(|ticket| self.rows[ticket]) {
            if self.target.code & (1 << row) != 0 {
                return Err(format!("row {row} landed twice"));
            }
            self.target.code |= 1 << row;
            self.target.plan += 1;
            self.history.insert(self.target.code);
            if !self.passes.contains(&(row, self.target.code)) {
                return Err(format!("row {row} landed unproven"));
            }
        }
        self.line.landed(count, self.target);
        Ok(())
    }
}

#[test]
fn every_landed_row_was_proven_on_that_very_code() {
    let mut most_at_once = 0;
    for seed in 0..SEEDS {
        let mut world = World::new(seed, true);
        assert_eq!(world.run(), Ok(()), "seed {seed}");
        most_at_once = most_at_once.max(world.most_at_once);
    }
    assert!(most_at_once >= 4, "the model hardly proves side by side");
}

#[test]
fn without_the_check_on_guesses_the_model_finds_an_unproven_landing() {
    let mut faults = (0..SEEDS).filter_map(|seed| World::new(seed, false).run().err());
    assert!(faults.any(|fault| fault.ends_with("landed unproven")));
}

#[test]
fn a_landing_wastes_no_proof_of_the_rows_behind() {
    let mut line = Line::new("main", 2);
    let [a, b] = [line.join(), line.join()];
    assert_eq!(line.next(a), Move::Try { on: "main" });
    line.built(a, "main+a");
    assert_eq!(line.next(b), Move::Try { on: "main+a" });
    line.built(b, "main+a+b");
    line.tried(a, Trial::Passed);
    assert_eq!(
        line.next(a),
        Move::Land {
            on: "main",
            rows: vec![a]
        }
    );
    line.landed(1, "accepted a");
    line.tried(b, Trial::Passed);
    assert_eq!(
        line.next(b),
        Move::Land {
            on: "accepted a",
            rows: vec![b]
        }
    );
}
