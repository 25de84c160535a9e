//! Takes in the end of a turn: has it judged, and carries out the judgement.

use std::mem::take;
use std::sync::Arc;

use super::GoalActor;
use crate::base::duration;
use crate::checkpoint::Findings;
use crate::events::Event;
use crate::goal::ledger::{Spent, day_of};
use crate::goal::store::ChatWrite;
use crate::goal::turn::TurnReport;
use crate::goal::turn::judge::{self, Circumstances};
use crate::value::{Ending, Goal, TurnKind, Usage};

impl GoalActor {
    pub(super) async fn end_turn(&mut self, report: TurnReport, findings: Findings) {
        self.take_in(findings);
        let Some(mut in_flight) = self.in_flight.take() else { return };
        let now = self.now();
        let kind = in_flight.turn.kind;
        if in_flight.is_halted() {
            self.end_scope();
        }
        in_flight.guard.disarm();
        let report = match report {
            TurnReport::Halted(halt) if in_flight.was_refused_at_once => TurnReport::HaltedBeforeStart(halt),
            // A halt that came during the last checkpoint must not be lost to a wait, after which the run would go on.
            TurnReport::Unavailable(_) if kind == TurnKind::Run => {
                in_flight.guard.stopper.reason().map_or(report, TurnReport::Halted)
            }
            report => report,
        };
        let circumstances = Circumstances {
            kind,
            is_outdated: in_flight.is_outdated,
            worked_for: (!in_flight.has_waited).then(|| duration::between(in_flight.turn.started_at, now)),
            is_waiting: in_flight.waiter.is_some(),
            outage: self.state.stored.outage,
            patience: in_flight.patience,
        };
        let judgement = judge::turn(&report, circumstances, now);

        in_flight.gathered_text().into_iter().for_each(|write| self.state.write(write));
        in_flight.turn.end(judgement.ending, judgement.cause.clone(), now);
        self.state.change(now).head.running = false;
        self.state.end_turn(in_flight.turn.clone(), in_flight.reply());
        if kind != TurnKind::Check {
            self.note_uncounted_agent(&report);
        }
        if kind != TurnKind::Message && judgement.ending != Ending::NotStarted {
            self.state.reply = in_flight.reply().map(Arc::from);
            self.state.timed_out = judgement.ending == Ending::TimedOut;
            self.state.stored.outage = judgement.outage;
            self.note_in_run(kind, &report, &judgement);
        }
        if let Some(goal) = self.state.stored.head.goal.as_mut().filter(|_| in_flight.is_of_goal)
            && let Some(stop) = judge::goal(goal, report, &judgement, circumstances, now)
        {
            self.state.stop_goal(stop, now);
        }

        let saved = self.advance().await;
        for halter in take(&mut self.halters) {
            halter.send(saved.clone().map(|()| self.shown()));
        }
    }

    /// The day's count says which agents it leaves out.
    fn note_uncounted_agent(&mut self, report: &TurnReport) {
        let worked = matches!(report, TurnReport::Completed(_) | TurnReport::Halted(_) | TurnReport::Unavailable(_));
        if let Some(agent) = self.agent().ok().filter(|agent| worked && !agent.reports_usage()) {
            let spent = Spent {
                day: day_of(self.now()),
                task: None,
                agent: agent.name.clone(),
                usage: Usage::default(),
                left_out: true,
            };
            self.state.write(ChatWrite::Spent(spent));
        }
    }

    /// Leaves the notice of a stop, once the round that it halted has ended and the count is final.
    pub(super) async fn conclude_stop(&mut self) {
        self.deliver_if_done().await;
        if self.in_flight.as_ref().is_some_and(|in_flight| in_flight.is_of_goal) || !take(&mut self.state.stop_is_open)
        {
            return;
        }
        let Some(goal) = self.chat().goal.as_ref().filter(|goal| !goal.is_active()).map(Goal::from) else { return };
        let notice = std::iter::once(goal.status()).chain(goal.changes_in_words());
        self.state.leave_notice(notice.collect::<Vec<_>>().join("\n"), self.now());
        let run_of = self.chat().task.clone().filter(|_| self.run.is_some());
        self.state.events.push(Event::GoalStopped { reply: self.final_reply(), goal: Arc::new(goal), run_of });
    }

    pub(super) fn final_reply(&self) -> Option<String> {
        let summary = self.chat().goal.as_ref().and_then(|goal| goal.summary.clone());
        summary.or_else(|| self.state.reply.as_deref().map(str::to_owned))
    }
}
