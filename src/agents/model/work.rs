//! One turn: ask the model, run the tools that it calls, and go on until it is done.

use std::sync::{Arc, Mutex, PoisonError};

use rota_actors::{Tool, ToolCall, ToolOutput, Turn, TurnError, TurnKind};
use serde_json::Value;

use super::ask::{Asker, ModelContext};
use super::conversation::{Answered, Conversation, ModelStep};
use super::history::plain_name;
use super::lineup::Lineup;
use super::mcp::Offer;
use super::provider::{Finish, Front, OfferedTools, RequestedCall};
use super::toolbox::Toolbox;
use super::{ModelAgent, mcp, prompt};
use crate::agents::{DEEPEST_ARGUMENTS, is_too_deep};

/// What is kept between a chat's turns.
#[derive(Default)]
struct Kept {
    /// A turn takes it and puts it back if all went well, so what is found here is whole. Otherwise the
    /// next turn starts from the store.
    context: Mutex<ModelContext>,
    /// The latest turn's remarks on `AGENTS.md` and the tools, so that each is made once.
    remarks: Mutex<Vec<String>>,
    tools: Mutex<Option<Arc<TurnTools>>>,
}

/// The tools of a turn, with what they follow from.
struct TurnTools {
    kind: TurnKind,
    offers: Vec<Arc<Offer>>,
    callable: Vec<Arc<dyn Tool>>,
    offered: Arc<OfferedTools>,
    remarks: Vec<String>,
}

struct ToolLoop<'a> {
    turn: &'a Turn,
    tools: Arc<TurnTools>,
    asker: Asker<'a>,
}

pub(super) async fn run(agent: &ModelAgent, turn: &Turn) -> Result<(), TurnError> {
    let kept = turn.memory::<Kept>();
    let mut work = unless_stopped(turn, ToolLoop::prepare(agent, turn, &kept)).await?;
    work.run().await?;
    // A fresh round has seen too little of the chat for a later turn to go on from it.
    if !turn.is_fresh() {
        kept.swap_context(work.asker.context);
    }
    Ok(())
}

async fn unless_stopped<T>(turn: &Turn, work: impl Future<Output = Result<T, TurnError>>) -> Result<T, TurnError> {
    let stopped = turn.stopped();
    tokio::select! {
        biased;
        () = stopped.wait() => Err(TurnError::Stopped),
        result = work => result,
    }
}

impl Kept {
    fn swap_context(&self, context: ModelContext) -> ModelContext {
        std::mem::replace(&mut self.context.lock().unwrap_or_else(PoisonError::into_inner), context)
    }

    /// The last turn's, if they would come out the same. A host's own tool may describe itself anew at any time.
    fn tools(&self, agent: &ModelAgent, turn: &Turn, offers: Vec<Arc<Offer>>) -> Arc<TurnTools> {
        let mut last = self.tools.lock().unwrap_or_else(PoisonError::into_inner);
        let are_the_same = |last: &&Arc<TurnTools>| {
            let same_offers = last.offers.iter().map(Arc::as_ptr).eq(offers.iter().map(Arc::as_ptr));
            last.kind == turn.kind() && same_offers && agent.tools.is_empty()
        };
        if let Some(same) = last.as_ref().filter(are_the_same) {
            return same.clone();
        }
        let own = agent.tools.iter().cloned().chain(crate::tools::builtin()).chain(turn.tools());
        let Toolbox { tools: callable, specs, remarks, .. } = Toolbox::new(own, &offers);
        let offered = Arc::new(OfferedTools::new(specs));
        last.insert(Arc::new(TurnTools { kind: turn.kind(), offers, callable, offered, remarks })).clone()
    }

    fn remark(&self, turn: &Turn, remarks: Vec<String>) {
        let mut made = self.remarks.lock().unwrap_or_else(PoisonError::into_inner);
        remarks.iter().filter(|remark| !made.contains(remark)).for_each(|remark| turn.note(remark));
        *made = remarks;
    }
}

impl<'a> ToolLoop<'a> {
    async fn prepare(agent: &'a ModelAgent, turn: &'a Turn, kept: &Kept) -> Result<Self, TurnError> {
        let mut context = kept.swap_context(ModelContext::default());
        if turn.is_fresh() {
            context.conversation = Conversation::default();
        }
        let lineup = Lineup::new(agent, turn).await.map_err(TurnError::CouldNotStart)?;
        let offers = mcp::offers(&agent.mcp_servers, turn).await;
        // As many bytes as half the input's tokens: about a sixth of it.
        let system = prompt::system(turn, &offers, lineup.provider().input_tokens() as usize / 2).await;
        let tools = kept.tools(agent, turn, offers);
        kept.remark(turn, system.remark.into_iter().chain(tools.remarks.iter().cloned()).collect());

        let front = Front { system: system.text, tools: tools.offered.clone(), cache_key: turn.chat().to_string() };
        let mut asker = Asker::new(turn, lineup, front, context);
        let room = asker.room();
        let conversation = &mut asker.context.conversation;
        conversation.catch_up(turn, room).await.map_err(|cause| TurnError::CouldNotStart(cause.to_string()))?;
        conversation.begin(turn.number(), turn.kind(), turn.round(), turn.prompt().to_owned());
        Ok(Self { turn, tools, asker })
    }

    async fn run(&mut self) -> Result<(), TurnError> {
        let mut is_first = true;
        loop {
            let reply = unless_stopped(self.turn, self.asker.ask()).await?;
            match reply.finish {
                Finish::Done => {}
                // Its calls may be cut off too, so none is run.
                Finish::Length | Finish::Continues(_) => return Err(TurnError::OutOfRoom),
                Finish::Refused(cause) => return Err(TurnError::Failed(cause)),
            }
            if is_first && reply.calls.is_empty() && reply.text.trim().is_empty() {
                self.turn.note("The model's reply was empty.");
            }
            let author = Some(self.asker.lineup.author());
            let mut step = ModelStep { author, text: reply.text, thoughts: reply.thoughts, calls: Vec::new() };
            for call in reply.calls {
                if self.turn.stopped().is_given() {
                    return Err(TurnError::Stopped);
                }
                let answered = self.answer(call, &step).await;
                step.calls.push(answered);
            }
            let is_done = step.calls.is_empty() || self.turn.has_concluded();
            step.text = self.turn.access().mask().text(step.text);
            self.asker.context.conversation.push(step);
            if is_done {
                return Ok(());
            }
            is_first = false;
        }
    }

    async fn answer(&self, requested: RequestedCall, step: &ModelStep) -> Answered {
        let RequestedCall { id, name, arguments, extra } = requested;
        let is_usable = !id.is_empty() && !self.asker.context.conversation.has_call(&id) && !step.has_call(&id);
        let mut call = ToolCall::new(if is_usable { id } else { new_call_id() }, name, arguments);
        let output = match fault_in(&call) {
            None => self.turn.run_tool(&self.tools.callable, call.clone()).await,
            Some(fault) => {
                self.turn.record_call(call.clone());
                let refusal = format!("The arguments are {fault}, so the call was not run. Send it again.");
                self.turn.record_result(&call.id, ToolOutput::failure(refusal)).await
            }
        };
        call.name = plain_name(&call.name);
        self.turn.access().mask().json(&mut call.arguments);
        Answered::new(call, extra, output)
    }
}

fn fault_in(call: &ToolCall) -> Option<String> {
    let is_too_deep_to_parse = |text| serde_json::from_str::<Value>(text).is_err_and(|error| is_too_deep(&error));
    if call.is_too_deep() || call.arguments.as_str().is_some_and(is_too_deep_to_parse) {
        return Some(format!("nested more than {DEEPEST_ARGUMENTS} levels deep"));
    }
    (!call.arguments.is_object()).then(|| "not a valid JSON object".to_owned())
}

/// For a call that came with no id, or with one that is taken. Mistral takes nine letters and digits, and no other.
fn new_call_id() -> String {
    format!("c{:08x}", uuid::Uuid::new_v4().as_fields().0)
}
