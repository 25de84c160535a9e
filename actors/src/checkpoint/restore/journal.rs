//! Takes a restore through its phases, and takes it up again after a failure or a crash.

use super::apply::Batch;
use super::site::Site;
use crate::base::error::{Error, Result};
use crate::checkpoint::state::Step;
use crate::checkpoint::store::{Restore, RestorePhase};

impl Site<'_> {
    /// Carries out a restore whose intent has just been stored.
    pub(in crate::checkpoint) fn carry_out(&self, restore: &Restore) -> Result<()> {
        let batch = self.batch(restore, restore.record.steps.iter().cloned().enumerate().collect());
        let staged = self.store.sync().and_then(|()| batch.stage());
        let places = match staged.and_then(|places| self.store.commit_restore(restore.id).map(|()| places)) {
            Ok(places) => places,
            Err(error) => {
                let _ = self.resume(restore, RestorePhase::Staging);
                return Err(Error::new(error.kind(), format!("{error} Nothing was changed.")));
            }
        };
        let moved = self.store.sync().and_then(|()| batch.move_into_place(&places));
        let Err(error) = moved.and_then(|()| self.store.finish_restore(restore)) else { return Ok(()) };
        if self.resume(restore, RestorePhase::Moving).is_ok() {
            return Ok(());
        }
        let back = |Step { path, before, after }| Step { path, before: after, after: before };
        let undone = self.go_on(restore, restore.record.steps.iter().cloned().map(back));
        let outcome = match undone.and_then(|()| self.store.drop_restore(restore.id)) {
            Ok(()) => "Nothing was changed.",
            Err(_) => "Once that is mended, Rota finishes this when it next starts or works in the folder.",
        };
        Err(Error::new(error.kind(), format!("{error} {outcome}")))
    }

    /// Clears away, or finishes, a restore that was cut off.
    pub(in crate::checkpoint) fn resume(&self, restore: &Restore, phase: RestorePhase) -> Result<()> {
        let steps = restore.record.steps.iter().cloned();
        match phase {
            RestorePhase::Staging => {
                self.batch(restore, steps.enumerate().collect()).unstage()?;
                self.store.drop_restore(restore.id)
            }
            RestorePhase::Moving => self.go_on(restore, steps).and_then(|()| self.store.finish_restore(restore)),
        }
    }

    /// Takes those of `steps` that have not been taken. A file that the owner has changed meanwhile stays.
    fn go_on(&self, restore: &Restore, steps: impl Iterator<Item = Step>) -> Result<()> {
        let mut left = Vec::new();
        for (index, Step { path, before, after }) in steps.enumerate() {
            let now = self.state_of(&path)?;
            let is_ours = now == before || !now.is_file();
            if is_ours && (now != after || after.is_folder()) && self.store.is_kept(&after)? {
                left.push((index, Step { path, before: now, after }));
            }
        }
        let files = restore.record.steps.iter().cloned().enumerate().filter(|(_, step)| step.after.is_file());
        self.batch(restore, files.collect()).unstage()?;
        let batch = self.batch(restore, left);
        batch.unstage()?;
        let moved = batch.stage().and_then(|places| batch.move_into_place(&places));
        moved.inspect_err(|_| drop(batch.unstage()))
    }

    fn batch(&self, restore: &Restore, steps: Vec<(usize, Step)>) -> Batch<'_> {
        Batch { site: self, id: restore.id, steps }
    }
}
