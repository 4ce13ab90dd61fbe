//! A run's engines: their order, and which of them can work now.

use parking_lot::Mutex;

use super::{Error, Request};
use crate::base::error::{Failure, Result};
use crate::base::time::Stamp;
use crate::config::Settings;
use crate::engine::{self, Purpose, Runner, Worker};
use crate::git::Repo;

pub struct Engines {
    /// Those that work, in order, and after them the examiner.
    workers: Vec<Worker>,
    /// How many of them work.
    working: usize,
    /// For each worker, the words that say who pays for its calls.
    logins: Vec<Option<String>>,
    absences: Mutex<Vec<Option<Absence>>>,
    /// The end of the last wait that any job began.
    paused_until: Mutex<Option<Stamp>>,
}

/// Why an engine cannot work.
#[derive(Clone)]
pub struct Absence {
    /// When it can be tried again. `None` means not in this run.
    pub until: Option<Stamp>,
    pub failure: Failure,
}

/// Who works on a row next.
pub enum NextEngine {
    Ready(usize),
    /// Each engine that has yet to try the row is absent. This one is back first.
    Absent(usize, Absence),
    /// Every engine has tried.
    Nobody,
}

impl Engines {
    /// Fails if an engine is unfit for the work, or if none is logged in.
    pub fn find(repo: &Repo, request: &Request, work: &engine::Request) -> Result<Self> {
        let context = repo.context();
        let mut workers = match request.engines.as_slice() {
            _ if !request.calls_engines() => Vec::new(),
            [] => vec![Worker::first_ready(context, work)?],
            choices => {
                let find = |choice| Worker::find(repo, choice, work);
                choices.iter().map(find).collect::<Result<_, _>>()?
            }
        };
        let working = workers.len();
        let examiner = match &request.examiner {
            Some(named) => Some(named.clone()),
            None => Settings::load(repo.root())?
                .run_examiner()
                .map(str::parse)
                .transpose()?,
        };
        if let Some(choice) = examiner.filter(|_| request.calls_engines()) {
            let examiner = Worker::find(repo, &choice, work)?;
            // Without it no row could land, so no worker is paid.
            examiner.login()?;
            workers.push(examiner);
        }
        let mut logins = Vec::new();
        let mut absences = Vec::new();
        for worker in &workers {
            if request.choices.max_usd.is_some() && !worker.has_dollar_limit() {
                let name = worker.name();
                context.warn(format!(
                    "{name} has no dollar limit, so --max-usd cannot stop a call of it"
                ));
            }
            let login = worker.login();
            logins.push(login.as_ref().ok().cloned());
            absences.push(login.err().map(|error| Absence {
                until: None,
                failure: error.into(),
            }));
        }
        let engines = Self {
            workers,
            working,
            logins,
            absences: Mutex::new(absences),
            paused_until: Mutex::default(),
        };
        if request.review && request.calls_engines() {
            engines.check_reviewers(&request.choices.request(Purpose::Review).dir(repo.root()))?;
        }
        match engines.next(&engines.untried(&[]), context.now()) {
            NextEngine::Absent(_, absence) => Err(absence.failure),
            NextEngine::Ready(_) | NextEngine::Nobody => Ok(engines),
        }
    }

    fn check_reviewers(&self, review: &engine::Request) -> Result<()> {
        self.reviewer(0).ok_or(Error::NoReviewer)?;
        for runner in self.all().iter().filter_map(Worker::runner) {
            runner.check(review)?;
        }
        Ok(())
    }

    pub fn get(&self, engine: usize) -> &Worker {
        &self.workers[engine]
    }

    /// Those that work.
    pub fn all(&self) -> &[Worker] {
        &self.workers[..self.working]
    }

    pub fn examiner(&self) -> Option<usize> {
        Some(self.working).filter(|&at| at < self.workers.len())
    }

    /// Those that work, but for the ones that have `tried`.
    pub fn untried(&self, tried: &[usize]) -> Vec<usize> {
        (0..self.working).filter(|engine| !tried.contains(engine)).collect()
    }

    /// Who reviews an engine's work: that engine, or the first that can if it is a configured one.
    pub fn reviewer(&self, engine: usize) -> Option<(usize, &Runner)> {
        let mut engines = [engine].into_iter().chain(0..self.working);
        engines.find_map(|engine| Some((engine, self.workers.get(engine)?.runner()?)))
    }

    pub fn names(&self) -> Vec<String> {
        self.all().iter().map(Worker::name).collect()
    }

    /// Whether no other job is already waiting until then.
    pub fn is_new_pause(&self, until: Stamp) -> bool {
        let mut last = self.paused_until.lock();
        last.replace(until) != Some(until)
    }

    /// A line for each engine, with the login and endpoint that it uses.
    pub fn introductions(&self) -> Vec<String> {
        let absences = self.absences.lock();
        let each = self.workers.iter().zip(&self.logins).zip(absences.iter());
        let introduce = |((worker, login), absence): ((&Worker, &Option<String>), &Option<Absence>)| match absence {
            Some(absence) => format!("passing over {}: {}", worker.name(), absence.failure),
            None => format!("{} uses {}", worker.name(), login.as_deref().unwrap_or_default()),
        };
        each.map(introduce).collect()
    }

    /// The first of `engines` that can work now.
    pub fn next(&self, engines: &[usize], now: Stamp) -> NextEngine {
        let absences = self.absences.lock();
        let mut absent = Vec::new();
        for (engine, absence) in absences
            .iter()
            .enumerate()
            .filter(|(engine, _)| engines.contains(engine))
        {
            match absence {
                Some(absence) if absence.until.is_none_or(|until| now < until) => absent.push((engine, absence)),
                _ => return NextEngine::Ready(engine),
            }
        }
        let first_back = absent
            .into_iter()
            .min_by_key(|(_, absence)| (absence.until.is_none(), absence.until));
        first_back.map_or(NextEngine::Nobody, |(engine, absence)| {
            NextEngine::Absent(engine, absence.clone())
        })
    }

    pub fn set_absent(&self, engine: usize, absence: Absence) {
        self.absences.lock()[engine] = Some(absence);
    }
}
