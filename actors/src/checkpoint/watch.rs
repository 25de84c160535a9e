//! The checkpoints of one turn, from before its agent starts until it has ended. All of it blocks.

use std::sync::Arc;

use chrono::{DateTime, Utc};

use super::changes::Fold;
use super::checkpoints::Checkpoints;
use super::coverage::Coverage;
use super::look::LookOrder;
use super::memory::{FolderMemory, GoalTerms};
use super::protect::Protect;
use super::settings::CheckpointSettings;
use super::store::{CheckedTurn, TurnKey, TurnNotes};
use super::take::Taken;
use crate::access::Access;
use crate::base::error::{Error, Result};
use crate::base::hash::digest_of;
use crate::base::ids::ChatId;
use crate::base::signal::Signal;
use crate::base::sync::lock;
use crate::value::Changes;

/// What the checkpoints of a turn are told.
pub(crate) struct Subject {
    pub(crate) chat: ChatId,
    pub(crate) number: u64,
    pub(crate) now: DateTime<Utc>,
    /// Whether it works in a private checkout.
    pub(crate) on_branch: bool,
    /// Whether it is a round whose progress counts.
    pub(crate) is_judged: bool,
    /// The unfinished goal or the run that it is a part of.
    pub(crate) goal: Option<GoalTerms>,
}

/// What a turn did to its folder.
#[derive(Debug, Default)]
pub(crate) struct Findings {
    /// `None` without a checkpoint.
    pub(crate) changes: Option<Arc<Changes>>,
    /// Those of all the goal's turns.
    pub(crate) goal_changes: Option<Arc<Changes>>,
    /// Whether the agent changed the folder or made a commit. `None` if the folder cannot be judged.
    pub(crate) progressed: Option<bool>,
    /// Why the protected paths may not be as they were.
    pub(crate) unprotected: Option<String>,
    /// Remarks for the chat.
    pub(crate) notes: Vec<String>,
}

/// A turn that has had its first checkpoint, or has gone on without.
pub(crate) struct Watch {
    checkpoints: Arc<Checkpoints>,
    /// As they were when the turn began.
    settings: Arc<CheckpointSettings>,
    memory: Arc<FolderMemory>,
    goal: Option<GoalTerms>,
    protect: Protect,
    turn: CheckedTurn,
    /// The latest checkpoint, or why there is none.
    latest: Result<Taken>,
    is_judged: bool,
    has_started: bool,
    is_guarded: bool,
    /// The end of a quiet turn tells a reader nothing, so it is stored while the chat goes on.
    is_end_owed: bool,
    findings: Findings,
    /// What the agent has to be told of undos and of protected paths.
    news: Vec<String>,
}

impl Watch {
    /// Takes the first checkpoint. It fails only if the goal protects paths and that cannot be had.
    pub(crate) fn begin(
        checkpoints: Arc<Checkpoints>,
        memory: Arc<FolderMemory>,
        subject: Subject,
        access: &Access,
        stop: &Signal,
    ) -> Result<Self> {
        let globs = subject.goal.as_ref().map_or(&[][..], |goal| &goal.protect);
        let protect = checkpoints.protect(globs)?;
        let notes =
            TurnNotes { coverage: Coverage::new(access, globs), on_branch: subject.on_branch, ..Default::default() };
        let turn = CheckedTurn {
            key: TurnKey { chat: subject.chat, number: subject.number },
            folder: access.folder().to_owned(),
            began: subject.now.timestamp(),
            open: true,
            notes,
        };
        let mut watch = Self {
            checkpoints: checkpoints.clone(),
            settings: checkpoints.settings.get(),
            memory,
            goal: subject.goal,
            protect,
            turn,
            latest: Err(Error::closed()),
            is_judged: subject.is_judged,
            has_started: false,
            is_guarded: false,
            is_end_owed: false,
            findings: Findings::default(),
            news: Vec::new(),
        };
        let _held = checkpoints.folders.hold(access.folder());
        watch.latest = watch.take_first(stop);
        checkpoints.folders.enter(&watch.turn.key, access.folder());
        watch.turn.open = watch.latest.is_ok();
        match &watch.latest {
            Ok(taken) => {
                let mut known = lock(&watch.memory.fingerprint);
                *known = known.or(fingerprint(taken));
            }
            Err(error) if !watch.protect.is_empty() => return Err(Error::new(error.kind(), unprotected(error))),
            Err(_) => {}
        }
        Ok(watch)
    }

    /// The agent is about to start. It gives what the agent has to be told of undos and protected paths.
    pub(crate) fn start(&mut self) -> &[String] {
        self.has_started = true;
        &self.news
    }

    fn take_first(&mut self, stop: &Signal) -> Result<Taken> {
        let checkpoints = self.checkpoints.clone();
        if !self.settings.enabled && !self.is_judged {
            return Err(Error::invalid("Checkpoints are off."));
        }
        if self.settings.enabled {
            self.news = checkpoints.store.news(&self.turn.key.chat)?;
            if let Err(error) = checkpoints.resume_restores(&self.turn.folder) {
                self.findings.notes.push(format!("An undo in this folder is not finished. {error}"));
            }
        }
        let taken = self.take(Some(stop))?;
        if !self.protect.is_empty() && (taken.is_new || lock(&self.memory.fingerprint).is_none()) {
            checkpoints.check_kept(&self.turn.folder, &self.protect)?;
        }
        self.turn.notes.repositories = taken.repositories.iter().map(|found| found.position.clone()).collect();
        if self.settings.enabled {
            // What is new here is the owner's work, which the agent is about to be let loose on.
            if taken.is_new {
                checkpoints.store.sync()?;
            }
            checkpoints.store.write_turn(&self.turn)?;
        }
        Ok(taken)
    }

    fn take(&self, stop: Option<&Signal>) -> Result<Taken> {
        let own_output = || self.memory.own_output();
        let store = if self.settings.enabled { &self.checkpoints.store } else { &self.memory.scratch };
        let coverage = &self.turn.notes.coverage;
        let folder = &self.turn.folder;
        self.checkpoints.take(
            store,
            &self.settings,
            &LookOrder { folder, coverage, protect: &self.protect, own_output: &own_output, stop },
        )
    }

    /// Looks at what the agent did, and puts back what it may not change. It says whether a check can be trusted.
    pub(crate) fn guard(&mut self) -> bool {
        let checkpoints = self.checkpoints.clone();
        let _held = checkpoints.folders.hold(&self.turn.folder);
        self.is_guarded = true;
        if self.turn.open {
            self.latest = self.take(None);
        }
        if !self.protect.is_empty() {
            self.findings.unprotected = self.put_back().err().map(|error| unprotected(&error));
        }
        if let Ok(taken) = &self.latest {
            let mut closed = self.turn.clone();
            closed.close(&taken.repositories);
            let before = *lock(&self.memory.fingerprint);
            self.findings.progressed =
                fingerprint(taken).map(|now| Some(now) != before || !closed.notes.commits.is_empty());
        }
        self.findings.unprotected.is_none()
    }

    /// The remarks so far, which then are not among the findings.
    pub(crate) fn take_notes(&mut self) -> Vec<String> {
        std::mem::take(&mut self.findings.notes)
    }

    fn put_back(&mut self) -> Result<()> {
        self.latest.as_ref().map_err(Error::clone)?;
        let first = self.goal.as_ref().map_or(self.turn.key.number, |goal| goal.first_turn);
        let fold = Fold::read(&self.checkpoints.store, &self.turn.key.chat, first..=self.turn.key.number)?;
        self.clear_news();
        if let Some(paths) = self.checkpoints.put_back(&self.turn, &fold, &self.protect)? {
            self.findings.notes.push(format!("The agent changed protected paths, and Rota put them back: {paths}."));
            self.latest = self.take(None);
        }
        Ok(())
    }

    fn clear_news(&mut self) {
        if !std::mem::take(&mut self.news).is_empty() {
            // At worst the next turn is told again.
            let _ = self.checkpoints.store.clear_news(&self.turn.key.chat);
        }
    }

    /// Takes the last checkpoint, and tells what it found. `was_heard` says that the agent started, and so has had
    /// its news.
    pub(crate) fn end(mut self, was_heard: bool, tell: impl FnOnce(Findings)) {
        let checkpoints = self.checkpoints.clone();
        if !was_heard {
            self.news.clear();
        }
        let has_run_check = self.is_guarded;
        if !has_run_check {
            self.guard();
        }
        let _held = checkpoints.folders.hold(&self.turn.folder);
        if has_run_check && self.turn.open {
            self.latest = self.take(None);
        }
        self.clear_news();
        self.turn.notes.others = checkpoints.folders.leave(&self.turn.key, &self.turn.folder);
        if self.is_judged {
            *lock(&self.memory.fingerprint) = self.latest.as_ref().ok().and_then(fingerprint);
        }
        let stored = if self.settings.enabled { self.store_end() } else { Ok(()) };
        let problem = self.latest.as_ref().err().or(stored.as_ref().err()).map(Error::to_string);
        self.note_problem(problem);
        tell(std::mem::take(&mut self.findings));
        // The folder is still held, so neither the next turn nor an undo comes first.
        if self.is_end_owed
            && let Err(error) = checkpoints.store.write_turn(&self.turn)
        {
            log::warn!("A turn of chat {} stays open until the next look at its folder. {error}", self.turn.key.chat);
        }
    }

    fn store_end(&mut self) -> Result<()> {
        let checkpoints = &self.checkpoints;
        match &self.latest {
            Ok(taken) => self.turn.close(&taken.repositories),
            Err(error) => {
                self.turn.notes.problem = Some(error.to_string());
                // Left open, it gets what the next look finds, so that its protected paths are put back then.
                self.turn.open &= !self.protect.is_empty();
            }
        }
        let TurnKey { chat, number } = &self.turn.key;
        let changes = checkpoints.store.changes(chat, &(*number..=*number));
        self.is_end_owed = changes.as_ref().is_ok_and(|changes| self.turn.is_quiet(changes));
        if !self.is_end_owed {
            checkpoints.store.write_turn(&self.turn)?;
        }
        let changes = changes?;
        let mut own = Fold::default();
        own.extend(std::slice::from_ref(&self.turn), changes.clone());
        self.findings.changes = own.summary(&checkpoints.store, None)?;
        if let Some(goal) = &self.goal {
            self.findings.goal_changes = self.memory.add(&checkpoints.store, goal, &self.turn, changes)?;
        }
        Ok(())
    }

    fn note_problem(&mut self, problem: Option<String>) {
        let is_on = self.settings.enabled;
        let unjudged = match self.is_judged && self.findings.progressed.is_none() {
            true => " The folder cannot be judged, so only tool results count as progress.",
            false => "",
        };
        let note = match problem {
            Some(problem) if is_on => format!("This turn has no checkpoint. {problem}{unjudged}"),
            _ if unjudged.is_empty() => return,
            Some(problem) => format!("{problem}{unjudged}"),
            None => format!("The ignored repositories in the folder are too large.{unjudged}"),
        };
        self.findings.notes.push(note);
    }
}

/// A turn whose agent has started, and that ends any other way, stays open, and the next look closes it.
impl Drop for Watch {
    fn drop(&mut self) {
        if self.turn.open && !self.has_started && self.settings.enabled {
            self.turn.close(&[]);
            let _ = self.checkpoints.store.write_turn(&self.turn);
        }
        self.checkpoints.folders.leave(&self.turn.key, &self.turn.folder);
    }
}

/// Of the files, and of the commit that each repository stands at.
fn fingerprint(taken: &Taken) -> Option<u64> {
    let heads: Vec<_> = taken.repositories.iter().map(|repository| &repository.position.head).collect();
    taken.fingerprint.map(|files| digest_of((files, heads)))
}

fn unprotected(error: &Error) -> String {
    format!("The goal's paths cannot be protected. {error}")
}
