//! Reads the plans into a page, reads them again, and saves the page.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use snafu::{OptionExt, ensure};

use super::error::{NotOurPageSnafu, NowhereSnafu};
use super::works::Works;
use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::event::Discard;
use crate::base::hint::Command;
use crate::base::id::{EntityId, PlanPath};
use crate::base::{fs, text};
use crate::page::{self, Act, Aim, Entity, Freshness, Page, Updates};
use crate::project::{Lost, Project};
use crate::status::{Location, Reach, Snapshot, each_entity, shareable};

/// Enough of a file to tell whether it is our page.
const START_BYTES: u64 = 4096;

/// The page as it was last read.
pub struct Reading {
    reach: Reach,
    /// The same for the same entities.
    name: EntityId,
    entities: Vec<Entity>,
    works: Works,
    page: Page,
    freshness: Freshness,
}

impl Reading {
    pub fn new(context: &Context, reach: Reach, updates: Updates) -> Result<Self> {
        Self::read(context, reach, updates, &Works::default())
    }

    fn read(context: &Context, reach: Reach, updates: Updates, known: &Works) -> Result<Self> {
        let here = match reach {
            Reach::Here | Reach::Repository => Project::open(context).ok().map(|project| project.plan),
            Reach::Computer | Reach::Below(_) => None,
        };
        let view = |snapshot: &Snapshot<'_>| {
            let entity = Entity::of(snapshot, aim(context, &Location::of(snapshot), here.as_ref()))?;
            // A server gives a row's work when it is asked.
            let works = match updates {
                Updates::None | Updates::File => known.of_interest(snapshot, &entity),
                Updates::Server => Works::default(),
            };
            Ok((entity, works))
        };
        let found = each_entity(context, &reach, &|_| (), &view)?;
        let (mut entities, works): (Vec<_>, Vec<_>) = found.entities.into_iter().unzip();
        let works = Works::join(works);
        entities.sort_by_key(|entity| (entity.priority, entity.project.clone(), entity.id));
        let mut ids: Vec<_> = entities.iter().map(|entity| entity.id.to_string()).collect();
        ids.sort();
        let problem = |Lost { root, problem }: &Lost| text::bounded(&format!("{root}: {problem}"), 400);
        let problems: Vec<_> = found.unreadable.iter().map(problem).collect();
        Ok(Self {
            // If its repository goes away, the page of one plan must not become that of the whole computer.
            reach: if found.is_wide { reach } else { Reach::Repository },
            name: EntityId::of(&[ids.concat().as_bytes()]),
            page: Page::new(&entities, &problems, &works.texts()),
            entities,
            works,
            freshness: Freshness {
                read: context.now(),
                updates,
                problem: None,
                acts: Vec::new(),
            },
        })
    }

    /// Reads again, and says whether a reader would see a change.
    ///
    /// A plan that cannot be read for a while, as in a rebase, leaves the last good page in place, with the reason.
    pub fn refresh(&mut self, context: &Context) -> bool {
        // The first reading gave its warnings, and they would otherwise come again every second.
        let quiet = context.with_sink(Discard);
        match Self::read(&quiet, self.reach.clone(), self.freshness.updates, &self.works) {
            Ok(fresh) => {
                let is_changed = fresh.page != self.page || self.freshness.problem.is_some();
                *self = fresh;
                is_changed
            }
            Err(failure) => {
                let problem = Some(shareable(&failure.message));
                let is_changed = problem != self.freshness.problem;
                if is_changed {
                    context.warn(failure.message);
                }
                self.freshness.problem = problem;
                is_changed
            }
        }
    }

    /// From now on the page says that it is not live, and requests nothing.
    pub fn end_updates(&mut self) {
        self.freshness.updates = Updates::None;
    }

    pub fn entities(&self) -> &[Entity] {
        &self.entities
    }

    pub fn show_acts(&mut self, acts: Vec<Act>) {
        self.freshness.acts = acts;
    }

    pub fn html(&self) -> String {
        self.page.html(&self.freshness)
    }

    /// The same entities get the same file, so that a tab that is open needs only a reload.
    pub fn usual_path(&self, context: &Context, extension: &str) -> Result<PathBuf> {
        let folder = context.state_dir().context(NowhereSnafu)?;
        Ok(folder.join(format!("pages/{}.{extension}", self.name)))
    }

    /// Saves it to a file that the user named. Only an empty file or a page of ours is replaced.
    pub fn save_as(&self, context: &Context, path: &Path) -> Result<()> {
        let file = context.absolute(path);
        if let Ok(found) = file.metadata() {
            let is_replaceable = found.is_file() && (found.len() == 0 || is_our_page(&file));
            ensure!(is_replaceable, NotOurPageSnafu { path });
        }
        Ok(fs::replace(&file, self.html().as_bytes())?)
    }
}

fn is_our_page(path: &Path) -> bool {
    let mut start = Vec::new();
    let read = File::open(path).and_then(|file| file.take(START_BYTES).read_to_end(&mut start));
    read.is_ok() && page::is_ours(&text::from_bytes(&start))
}

/// Leads a command to a plan. `here` is the one that `browse` was led to, and the same flags lead there again.
fn aim(context: &Context, location: &Location, here: Option<&PlanPath>) -> Aim {
    let mut command = Command::new("status");
    let is_here = here == Some(&location.plan) && location.present;
    if is_here && context.locator.entity.is_none() {
        if context.locator.repo.is_some() {
            command = command.flag("repo").word(&location.root);
        }
        command = command.in_plan(&location.plan);
    } else {
        command = location.aim(command);
    }
    let is_inside = here.is_some() && context.locator.repo.is_none() && context.locator.entity.is_none();
    Aim {
        arguments: command.arguments,
        folder: (!is_inside).then(|| location.root.clone()),
    }
}
