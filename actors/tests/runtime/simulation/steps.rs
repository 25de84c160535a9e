//! What can happen in a step.

use std::fs;
use std::path::Path;
use std::time::Duration;

use chrono::DateTime;
use rota_actors::testing::{Part, inject_panic, inject_panic_in_handler};
use rota_actors::{GoalDraft, Outage, Schedule, Task, TaskDraft, TaskRetry, TurnError, TurnKind, Verdict, locator_in};

use super::chats::leave_a_file;
use super::model::{KnownChat, Simulation};
use super::outcomes::{ROUND_COST, task_goal};
use crate::world::{MINUTE, SECOND, backdate, read, write};

pub(super) const GARBAGE: &str = "garbage";

#[derive(Clone, Copy, Debug)]
pub(super) enum Act {
    Nothing,
    AddTask,
    EditTask,
    Restore,
    PauseTask,
    ResumeTask,
    RunNow,
    PostEvents,
    DeleteTask,
    EditPromptByHand,
    FlipGrantByHand,
    BreakOrFixByHand,
    SpoilState,
    MoveFolder,
    Remount,
    StartGoal,
    StartGuardedGoal,
    Fork,
    Archive,
    Undo,
    PauseGoal,
    ResumeGoal,
    RaiseLimit,
    Send,
    StopChat,
    DeleteChat,
    EndTurn,
    Spill,
    BreakOrMendChannel,
    Panic,
    PanicInHandler,
    SetClockBack,
    SetClockForward,
    Restart,
    RestoreBackup,
}

const WEIGHTS: &[(Act, usize)] = &[
    (Act::Nothing, 6),
    (Act::AddTask, 4),
    (Act::EditTask, 3),
    (Act::Restore, 1),
    (Act::PauseTask, 2),
    (Act::ResumeTask, 2),
    (Act::RunNow, 2),
    (Act::PostEvents, 5),
    (Act::DeleteTask, 1),
    (Act::EditPromptByHand, 2),
    (Act::FlipGrantByHand, 2),
    (Act::BreakOrFixByHand, 2),
    (Act::SpoilState, 1),
    (Act::MoveFolder, 2),
    (Act::Remount, 1),
    (Act::StartGoal, 2),
    (Act::StartGuardedGoal, 3),
    (Act::Fork, 1),
    (Act::Archive, 1),
    (Act::Undo, 4),
    (Act::PauseGoal, 1),
    (Act::ResumeGoal, 4),
    (Act::RaiseLimit, 1),
    (Act::Send, 3),
    (Act::StopChat, 1),
    (Act::DeleteChat, 2),
    (Act::EndTurn, 30),
    (Act::Spill, 1),
    (Act::BreakOrMendChannel, 4),
    (Act::Panic, 3),
    (Act::PanicInHandler, 4),
    (Act::SetClockBack, 2),
    (Act::SetClockForward, 1),
    (Act::Restart, 2),
    (Act::RestoreBackup, 1),
];

/// Time passes, the act races with what that sets off, and perhaps a kill races with both.
#[derive(Clone, Copy, Debug)]
pub(super) struct Step {
    after: Duration,
    act: Act,
    /// Picks the task, the chat or the turn.
    target: usize,
    /// Picks among the act's kinds.
    kind: usize,
    /// After how many yields Rota is killed.
    kill: Option<usize>,
}

impl Simulation {
    pub(super) fn choose(&mut self) -> Step {
        let acts: Vec<_> = WEIGHTS.iter().flat_map(|(act, weight)| std::iter::repeat_n(*act, *weight)).collect();
        let random = &mut self.random;
        let act = if self.model.unmounted && random.usize(..4) == 0 {
            Act::Remount
        } else {
            acts[random.usize(..acts.len())]
        };
        Step {
            after: Duration::from_secs([0, 0, 0, 1, 4, 60, 120, 300, 900][random.usize(..9)]),
            act,
            target: random.usize(..60),
            kind: random.usize(..60),
            kill: (random.usize(..12) == 0).then(|| random.usize(..200)),
        }
    }

    pub(super) async fn take(&mut self, step: Step) {
        if matches!(step.act, Act::PanicInHandler) {
            // It strikes somewhere in what the time and the end of a turn set off.
            inject_panic_in_handler(&self.world.rota, self.random.u32(1..8));
        }
        self.clock_leapt = matches!(step.act, Act::SetClockForward);
        self.world.clock.advance(step.after);
        self.phone.note_time(self.world.rota.now());
        self.shown_slots.time_passed(step.after);
        self.act_on_tasks(step).await;
        if matches!(step.act, Act::PostEvents) {
            self.post_events(step.target, step.kind).await;
        }
        self.act_on_files(step);
        self.act_on_chats(step).await;
        self.act_on_turns(step).await;
        self.act_on_runtime(step).await;
        match step.act {
            Act::DeleteChat => self.delete_a_chat(step.target).await,
            Act::RestoreBackup if self.replace_the_home_by_its_backup().await => self.reopen().await,
            _ => {}
        }
        if let Some(yields) = step.kill {
            for _ in 0..yields {
                tokio::task::yield_now().await;
                std::thread::yield_now();
            }
            self.world.crash().await;
            self.reopen().await;
        }
    }

    async fn reopen(&mut self) {
        self.model.restarted = true;
        self.world.open().await;
    }

    async fn act_on_tasks(&mut self, Step { act, target, kind, .. }: Step) {
        let (rota, tasks) = (&self.world.rota, &mut self.model.tasks);
        let schedules = [Schedule::every(MINUTE), Schedule::every(7 * MINUTE), Schedule::cron("*/2 * * * *")];
        let (schedule, grant, prompt) =
            (schedules[kind % 3].clone(), kind % 4 == 0, format!("Prompt {target} {kind}."));
        let at = target % tasks.len();
        match act {
            Act::AddTask if tasks.len() < 5 => {
                let draft = TaskDraft::new("Task", prompt, schedule).full_access(grant).timezone("UTC");
                let draft = draft.when((kind % 5 == 0).then(|| format!("exit {} gate", target % 3)));
                let draft = draft.retry((target % 2 == 0).then(|| TaskRetry::new(2).after(30 * SECOND)));
                let draft = draft.run_folder((target % 5 < 2).then(|| self.world.path("work")));
                let draft = draft.goal((target % 3 == 0).then(|| task_goal(kind / 3)));
                let draft = draft.max_tokens((target % 4 == 0).then_some(500));
                let added = rota.add_task(draft.timeout((kind % 7 == 0).then_some(3 * MINUTE))).await;
                assert_eq!(added.is_err(), self.model.unmounted, "{added:?}");
                tasks.extend(added.map(Into::into));
            }
            Act::RunNow => drop(rota.run_task(&tasks[at].id).await),
            _ if at == 0 => {}
            Act::EditTask => {
                let draft = TaskDraft::default().prompt(&prompt).schedule(schedule).full_access(grant);
                if rota.edit_task(&tasks[at].id, draft).await.is_ok() {
                    (tasks[at].prompt, tasks[at].granted) = (prompt, grant);
                }
            }
            Act::Restore => {
                if let Ok(task) = rota.restore_task(&tasks[at].id, kind as u32 % 3 + 1).await {
                    tasks[at].prompt = task.prompt;
                }
            }
            Act::PauseTask => tasks[at].paused |= rota.pause_task(&tasks[at].id).await.is_ok(),
            Act::ResumeTask => tasks[at].paused &= rota.resume_task(&tasks[at].id).await.is_err(),
            // A folder that is away comes back as a new task, which a delete says nothing about.
            Act::DeleteTask if !tasks[at].away => tasks[at].deleted |= rota.delete_task(&tasks[at].id).await.is_ok(),
            _ => {}
        }
    }

    fn act_on_files(&mut self, Step { act, target, kind, .. }: Step) {
        let at = target % self.model.tasks.len();
        if matches!(act, Act::Remount) {
            return self.remount(kind % 2 == 0);
        }
        let task = &mut self.model.tasks[at];
        if self.model.unmounted || task.deleted {
            return;
        }
        let settings = task.path.join("task.json");
        match act {
            Act::MoveFolder if at > 0 => return self.move_folder(at),
            _ if task.away => return,
            Act::SpoilState => write(task.path.join("state.json"), ["{", "{\"format\":1,\"claimed\":[]}"][kind % 2]),
            _ if at == 0 => return,
            Act::EditPromptByHand => {
                task.prompt = format!("By hand {target} {kind}.");
                write(task.path.join("prompt.md"), &task.prompt);
            }
            Act::FlipGrantByHand => {
                let (text, given, not_given) = (read(&settings), "\"full_access\": true", "\"full_access\": false");
                write(
                    &settings,
                    if text.contains(given) { text.replace(given, not_given) } else { text.replace(not_given, given) },
                );
            }
            Act::BreakOrFixByHand => {
                let text = read(&settings);
                write(&settings, text.strip_suffix(GARBAGE).map_or_else(|| format!("{text}{GARBAGE}"), Into::into));
            }
            _ => return,
        }
        backdate_both(&task.path);
    }

    fn move_folder(&mut self, at: usize) {
        let task = &mut self.model.tasks[at];
        let outside = self.world.path(task.id.as_str());
        let (from, to) = if task.away { (&outside, &task.path) } else { (&task.path, &outside) };
        backdate_both(from);
        fs::rename(from, to).unwrap();
        task.away = !task.away;
        task.may_be_forgotten = true;
        task.was_moved = true;
    }

    fn remount(&mut self, leave_mount_point: bool) {
        let (tasks, drive) = (self.world.rota.tasks_dir(), self.world.path("drive"));
        if self.model.unmounted {
            fs::rename(drive, tasks).unwrap();
        } else {
            fs::rename(tasks, drive).unwrap();
            if leave_mount_point {
                fs::create_dir(tasks).unwrap();
            }
        }
        self.model.unmounted = !self.model.unmounted;
    }

    async fn act_on_chats(&mut self, Step { act, target, kind, .. }: Step) {
        if matches!(act, Act::StartGoal) && self.model.chats.len() < 3 {
            let round_limit = kind as u32 % 4 + 1;
            let keeps_going = target % 2 == 0;
            let max_cost = (kind % 3 == 0).then_some(2.0 * ROUND_COST);
            let id =
                self.world.start_goal(|goal| goal.rounds(round_limit).keep_going(keeps_going).max_cost(max_cost)).await;
            self.model.chats.push(KnownChat { keeps_going, max_cost, ..KnownChat::started(id, round_limit) });
        }
        match act {
            Act::StartGuardedGoal => self.start_guarded_goal(target, kind).await,
            Act::Fork => self.fork(target).await,
            Act::Archive => self.archive(target).await,
            Act::Undo => self.undo(target, kind).await,
            _ => {}
        }
        let (rota, count) = (&self.world.rota, self.model.chats.len());
        let Some(chat) = self.model.chats.get_mut(target % count.max(1)) else { return };
        if matches!(act, Act::PauseGoal | Act::StopChat) {
            // A pause is the owner's way to ask sooner.
            self.limited_until.remove(&chat.id);
        }
        match act {
            Act::PauseGoal => chat.may_run &= rota.pause_goal(&chat.id).await.is_err(),
            Act::StopChat => drop(rota.stop(&chat.id).await),
            Act::ResumeGoal if rota.resume_goal(&chat.id).await.is_ok() => {
                chat.may_run = true;
                chat.restarts = 0;
            }
            Act::RaiseLimit
                if rota.edit_goal(&chat.id, GoalDraft::default().rounds(chat.round_limit + 2)).await.is_ok() =>
            {
                chat.round_limit += 2;
            }
            Act::Send => {
                let text = format!("Message {}.", chat.accepted.len());
                rota.send(&chat.id, &text).await.unwrap();
                chat.accepted.push(text);
            }
            _ => {}
        }
    }

    async fn act_on_turns(&mut self, Step { act, target, kind, kill, .. }: Step) {
        let Some(at) = target.checked_rem(self.in_flight.len()) else { return };
        match act {
            Act::EndTurn | Act::PanicInHandler => {
                let held = self.in_flight.remove(at);
                leave_a_file(&held);
                let may_be_lost = kill.is_some() || matches!(act, Act::PanicInHandler);
                let of_round = |chat: &&mut KnownChat| chat.id == *held.turn.chat() && held.turn.round().is_some();
                if let Some(chat) = self.model.chats.iter_mut().find(of_round) {
                    chat.restarts = 0;
                    chat.cost += if may_be_lost { 0.0 } else { ROUND_COST };
                }
                let verdict = match kind % 12 {
                    // With 4, the turn fails after the claim.
                    0 | 4 | 6 => Some(Verdict::Met("Done.".into())),
                    1 => Some(Verdict::Blocked("Help.".into())),
                    2 => Some(Verdict::Wait(2 * MINUTE, "A build.".into())),
                    7 => Some(Verdict::RunFailed("No export.".into())),
                    8 => Some(Verdict::NothingToReport),
                    _ => None,
                };
                let named = self.world.rota.now() + 3 * MINUTE;
                let ending = match kind % 12 {
                    3 | 4 => Err(TurnError::Failed("No luck.".into())),
                    5 => Err(TurnError::Unavailable(Outage::new("At the limit.").until(named))),
                    _ => Ok(()),
                };
                // A kill or a panic may take the news with it, and the owner's own turn is not waited out.
                if kind % 12 == 5 && held.turn.kind() != TurnKind::Message {
                    let until = if may_be_lost { DateTime::UNIX_EPOCH } else { named };
                    self.limited_until.insert(held.turn.chat().clone(), until);
                }
                self.end_turn(held, verdict, ending, may_be_lost).await;
            }
            Act::Spill => {
                let (root, aside) = (self.world.path("results"), self.world.path("results aside"));
                let broken = kind % 2 == 0;
                if broken {
                    let _ = fs::rename(&root, &aside);
                    fs::write(&root, "").unwrap();
                }
                let result = format!("{kind} é ").repeat(1000);
                let kept = self.in_flight[at].turn.spill(result.clone()).await;
                assert!(locator_in(&kept).map_or_else(|| kept.clone(), read) == result, "a result was lost");
                if broken {
                    fs::remove_file(&root).unwrap();
                    let _ = fs::rename(&aside, &root);
                }
            }
            _ => {}
        }
    }

    async fn act_on_runtime(&mut self, Step { act, target, kind, .. }: Step) {
        if matches!(act, Act::SetClockBack | Act::SetClockForward) {
            self.shown_slots.clock_was_set();
        }
        let (world, model) = (&self.world, &mut self.model);
        let jump = [MINUTE, 20 * MINUTE, 3000 * MINUTE][kind % 3];
        match act {
            Act::Panic => {
                let chats = model.chats.iter().map(|chat| Part::Chat(chat.id.clone()));
                let tasks = model.tasks.iter().map(|task| Part::Task(task.id.clone()));
                let others = [Part::Scheduler, Part::Watcher, Part::Spill, Part::Outbox, Part::Status];
                let parts: Vec<_> = chats.chain(tasks).chain(others).collect();
                inject_panic(&world.rota, parts[target % parts.len()].clone());
            }
            Act::BreakOrMendChannel => self.phone.break_or_mend(kind),
            Act::PanicInHandler => {
                world.settle().await;
                inject_panic_in_handler(&world.rota, 0);
            }
            Act::SetClockBack => {
                world.clock.set(world.rota.now() - jump);
                model.clock_went_back = true;
                self.phone.note_set_back(world.rota.now());
            }
            Act::SetClockForward => world.clock.set(world.rota.now() + jump),
            Act::Restart => {
                world.close().await;
                self.reopen().await;
            }
            _ => {}
        }
    }

    /// After the clock was set back, the time that a run waits for may be days away.
    async fn stop_a_waiting_run(&self) -> bool {
        let tasks = self.world.rota.tasks().await.unwrap();
        let waiting =
            |task: &Task| Some((task.id.clone(), task.current_run.clone().filter(|run| run.waiting.is_some())?.id));
        let Some((task, run)) = tasks.iter().find_map(waiting) else { return false };
        self.world.rota.stop_run(&task, &run).await.is_ok()
    }

    /// Undoes every fault, and lets all work end.
    pub(super) async fn heal(&mut self) {
        if self.model.unmounted {
            self.remount(false);
        }
        for at in 1..self.model.tasks.len() {
            if self.model.tasks[at].away {
                self.move_folder(at);
            }
            let task = &mut self.model.tasks[at];
            if !task.deleted {
                write(task.path.join("task.json"), read(task.path.join("task.json")).trim_end_matches(GARBAGE));
                backdate_both(&task.path);
                // A folder that came back as a new task still asks for its run folder.
                let granted = self.world.rota.task(&task.id).await.unwrap().settings.run_folder;
                let draft = TaskDraft::default().prompt(&task.prompt).run_folder(granted);
                self.world.rota.edit_task(&task.id, draft).await.unwrap();
            }
        }
        self.phone.heal(&self.world).await;
        self.clock_leapt = true;
        // Long enough for each timer, and for `runs.json` to be written.
        for time in [5 * SECOND, 5 * MINUTE, 15 * SECOND, 15 * SECOND, 15 * SECOND] {
            self.world.pass(time).await;
            loop {
                self.check(&self.model.clone()).await;
                if self.model.clock_went_back && self.stop_a_waiting_run().await {
                    continue;
                }
                let Some(held) = self.in_flight.pop() else { break };
                self.end_turn(held, None, Ok(()), false).await;
            }
        }
    }
}

fn backdate_both(folder: &Path) {
    backdate(&folder.join("task.json"));
    backdate(&folder.join("prompt.md"));
}
