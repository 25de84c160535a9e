//! Works out what putting paths back takes, from what they hold now. It changes nothing in the folder.

use std::collections::BTreeMap;

use super::site::Site;
use crate::base::error::{Doing, Result};
use crate::checkpoint::path::InnerPath;
use crate::checkpoint::state::{State, Step};

pub(in crate::checkpoint) const CHANGED: &str = "has changed since";
pub(in crate::checkpoint) const NOT_KEPT: &str = "was not kept";
const IN_THE_WAY: &str = "is in the way of a folder";
const NOT_EMPTY: &str = "is a folder that holds other files";
const NO_FOLDER: &str = "has no folder to go back to";
const USUAL_FOLDER: State = State::Folder { mode: 0o755 };

/// A path that should go back to `target`.
#[derive(Clone)]
pub(in crate::checkpoint) struct Wish {
    pub(in crate::checkpoint) path: InnerPath,
    /// What it should hold now. `None` if someone else has changed it on the way.
    pub(in crate::checkpoint) expected: Option<State>,
    pub(in crate::checkpoint) target: State,
}

#[derive(Default)]
pub(in crate::checkpoint) struct RestorePlan {
    /// From what each path holds now to what it will.
    pub(in crate::checkpoint) steps: BTreeMap<InnerPath, Step>,
    /// What even force leaves as it is.
    pub(in crate::checkpoint) passed_over: BTreeMap<InnerPath, Step>,
    /// The paths that need force, and why.
    pub(in crate::checkpoint) conflicts: BTreeMap<InnerPath, &'static str>,
}

impl RestorePlan {
    fn pass_over(&mut self, path: &InnerPath) {
        self.passed_over.extend(self.steps.remove_entry(path));
    }
}

impl Site<'_> {
    pub(in crate::checkpoint) fn plan(&self, wishes: Vec<Wish>) -> Result<RestorePlan> {
        let mut plan = RestorePlan::default();
        for wish in wishes {
            self.add_wish(wish, &mut plan)?;
        }
        for path in plan.steps.keys().cloned().collect::<Vec<_>>() {
            self.add_folders_above(&path, &mut plan)?;
        }
        let doomed = plan.steps.values().filter(|step| step.before.is_folder() && !step.after.is_folder());
        for step in doomed.rev().cloned().collect::<Vec<_>>() {
            self.spare_unless_empty(step, &mut plan)?;
        }
        Ok(plan)
    }

    fn add_wish(&self, Wish { path, expected, target }: Wish, plan: &mut RestorePlan) -> Result<()> {
        let now = self.state_of(&path)?;
        let is_expected = expected.as_ref() == Some(&now);
        // A folder is only the place of its files. If the owner has changed it, that is left as it is.
        let no_file = !now.is_file() && !target.is_file();
        if now == target || (no_file && !is_expected && target.is_folder()) {
            return Ok(());
        }
        let can_be_made = self.store.is_kept(&target)?;
        let conflict = match is_expected || no_file {
            _ if !can_be_made => Some(NOT_KEPT),
            false => Some(CHANGED),
            true => (!self.store.is_kept(&now)?).then_some(NOT_KEPT),
        };
        plan.conflicts.extend(conflict.map(|why| (path.clone(), why)));
        let steps = if can_be_made { &mut plan.steps } else { &mut plan.passed_over };
        steps.insert(path.clone(), Step { path, before: now, after: target });
        Ok(())
    }

    /// What is put back needs its folders, and a read-only folder is opened for the time it takes.
    fn add_folders_above(&self, path: &InnerPath, plan: &mut RestorePlan) -> Result<()> {
        let needs_them = plan.steps.get(path).is_some_and(|step| step.after != State::Absent);
        for above in path.ancestors() {
            match plan.steps.get_mut(&above) {
                Some(step) if !needs_them || step.after.is_folder() => {}
                Some(step) if step.after.is_file() => {
                    plan.conflicts.insert(path.clone(), NO_FOLDER);
                    plan.pass_over(path);
                    break;
                }
                Some(step) => step.after = if step.before.is_folder() { step.before.clone() } else { USUAL_FOLDER },
                None => {
                    let before = self.state_of(&above)?;
                    let after = match before {
                        State::Folder { mode } if mode & 0o700 != 0o700 => before.clone(),
                        _ if before.is_folder() || !needs_them => continue,
                        _ => USUAL_FOLDER,
                    };
                    plan.conflicts.extend(before.is_file().then(|| (above.clone(), IN_THE_WAY)));
                    plan.steps.insert(above.clone(), Step { path: above, before, after });
                }
            }
        }
        Ok(())
    }

    /// A folder that holds ignored files, or the owner's, is never removed.
    fn spare_unless_empty(&self, step: Step, plan: &mut RestorePlan) -> Result<()> {
        let path = step.path.to_path();
        let names = self.top.below(&path).and_then(|folder| folder.entries()).doing("read", &self.folder.join(path))?;
        let mut inside = names.iter().map(|(name, _)| plan.steps.get(&step.path.join(name.as_encoded_bytes())));
        if inside.all(|step| step.is_some_and(|step| step.after == State::Absent)) {
            return Ok(());
        }
        if step.after.is_file() {
            plan.conflicts.insert(step.path, NOT_EMPTY);
            return Ok(());
        }
        plan.pass_over(&step.path);
        if matches!(step.before, State::Folder { mode } if mode & 0o700 != 0o700) {
            plan.steps.insert(step.path.clone(), Step { after: step.before.clone(), ..step });
        }
        Ok(())
    }
}
