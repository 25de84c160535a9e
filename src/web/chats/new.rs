//! Starting a chat, or a chat with a goal.

use axum::Form;
use axum::extract::State;
use maud::{Markup, html};
use rota::{ChatFilter, NewChat, Result, Rota};
use serde::Deserialize;

use super::goal::{self, TypedGoal};
use crate::web::grants::{self, TypedGrants};
use crate::web::layout::{Page, Section};
use crate::web::overview::welcome;
use crate::web::parts::{self, FormField};
use crate::web::reply::{Done, FormResult, PageResult};
use crate::web::{input, links, words};

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct TypedChat {
    folder: String,
    agent: String,
    secrets: String,
    network: String,
    writable: String,
    /// A checkbox is sent only when it is ticked.
    full_access: Option<String>,
    #[serde(flatten)]
    goal: TypedGoal,
}

impl TypedChat {
    fn chat(&self) -> Result<NewChat> {
        let grants = TypedGrants { secrets: &self.secrets, network: &self.network, writable: &self.writable }.read()?;
        let chat = NewChat::new(input::folder(&self.folder)?).full_access(self.full_access.as_deref() == Some("true"));
        Ok(input::line(&self.agent).into_iter().fold(chat.grants(grants), NewChat::agent))
    }
}

pub(super) async fn chat(State(rota): State<Rota>, Form(typed): Form<TypedChat>) -> FormResult {
    Ok(Done::go(links::chat(&rota.new_chat(typed.chat()?).await?.id)))
}

pub(super) async fn goal(State(rota): State<Rota>, Form(typed): Form<TypedChat>) -> FormResult {
    Ok(Done::go(links::chat(&rota.start_goal(typed.chat()?, typed.goal.draft(None)?).await?.chat)))
}

pub(super) async fn chat_page(State(rota): State<Rota>) -> PageResult {
    page(&rota, "New chat", "/new-chat", html! {}, "Start chat").await
}

pub(super) async fn goal_page(State(rota): State<Rota>) -> PageResult {
    page(&rota, "New goal", "/new-goal", goal::fields(None), "Start goal").await
}

async fn page(rota: &Rota, title: &str, address: &str, fields: Markup, start: &str) -> PageResult {
    let latest = rota.chats(ChatFilter::default().of_task(false).page(0, 50)).await?;
    let mut folders: Vec<_> = latest.iter().map(|chat| words::path(&chat.folder)).collect();
    folders.sort();
    folders.dedup();
    let folder = FormField { name: "folder", label: "Folder", example: "", hint: "Where the agent works." }.around(html! {
        input #folder name="folder" list="folders" required placeholder="~/projects/site" aria-describedby="folder-hint"
            autocomplete="off" spellcheck="false";
        datalist #folders { @for folder in &folders { option value=(folder) {} } }
    });
    let body = html! {
        div.narrow.stack.wide {
            header.title { h1 { (title) } }
            (welcome::no_agent(rota))
            form.card.form method="post" action=(address) data-precious {
                div.stack.wide data-fields {
                    (fields)
                    (folder)
                    (parts::agent_field(&rota.agents(), None))
                    (parts::full_access_field(false))
                    (grants::fields(rota, None))
                }
                footer.stack {
                    (parts::refusal())
                    div.actions { button.primary { (start) } a.button href="/chats" { "Cancel" } }
                }
            }
        }
    };
    Ok(Page::new(title, Section::Chats).render(body))
}
