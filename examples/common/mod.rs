//! What the examples that work with a model share: their arguments, and a view of the rounds.

use rota::agents::{Api, ModelAgent};
use rota::{Entry, Event, GoalDraft, GoalState, NewChat, Rota};

/// Reads `API MODEL [BASE_URL]`.
pub(crate) fn agent_from_arguments() -> ModelAgent {
    let mut arguments = std::env::args().skip(1);
    let api = match arguments.next().as_deref() {
        Some("openai") => Some(Api::OpenAi),
        Some("openai-responses") => Some(Api::OpenAiResponses),
        Some("anthropic") => Some(Api::Anthropic),
        Some("gemini") => Some(Api::Gemini),
        Some("ollama") => Some(Api::Ollama),
        _ => None,
    };
    let Some((api, model)) = api.zip(arguments.next()) else {
        eprintln!("Arguments: openai|openai-responses|anthropic|gemini|ollama MODEL [BASE_URL]");
        std::process::exit(2);
    };
    let agent = ModelAgent::new(api, model);
    match arguments.next() {
        Some(url) => agent.base_url(url),
        None => agent,
    }
}

/// Starts a goal and prints its rounds as they happen. It is an error if the goal stops unmet.
pub(crate) async fn follow(rota: &Rota, chat: NewChat, draft: GoalDraft) -> Result<(), Box<dyn std::error::Error>> {
    let mut events = rota.events();
    rota.start_goal(chat, draft).await?;
    while let Some(event) = events.next().await {
        match event {
            Event::TurnStarted { turn, .. } => turn.round.into_iter().for_each(|round| println!("\nRound {round}")),
            Event::TurnEntry { entry, .. } => show(entry),
            Event::GoalStopped { goal, .. } => {
                println!("\n{} It used {} tokens.", goal.status(), goal.tokens);
                return if goal.state == GoalState::Met { Ok(()) } else { Err("the goal was not met".into()) };
            }
            _ => {}
        }
    }
    Err("Rota shut down".into())
}

fn show(entry: Entry) {
    match entry {
        Entry::Text { text, .. } => print!("{text}"),
        Entry::ToolCall(call) => println!("\n  {} {}", call.name, call.arguments),
        Entry::Note { text, .. } => println!("\n  {text}"),
        Entry::Check { command, passed, .. } => {
            println!("  Check: {command} {}", if passed { "passed" } else { "failed" })
        }
        _ => {}
    }
}
