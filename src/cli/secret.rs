//! `rota secret`. No command prints a value, and none takes one as an argument, where `ps` would show it.

use std::io::{self, IsTerminal, Read};

use axum::http::Method;
use clap::Subcommand;
use rota::{Error, ErrorKind, Result, Task};
use serde_json::json;

use super::client::path;
use super::report::{Invocation, Printout};
use crate::api::SecretName;

/// More than the runtime takes, which then names its limit.
const MOST_READ: u64 = 128 << 10;

#[derive(Subcommand)]
pub(super) enum SecretCommand {
    /// Store a secret, or replace it. Its value comes on standard input
    Set {
        /// The variable that it becomes, as in SHOP_KEY
        name: String,
    },
    /// List the names of the secrets
    List,
    /// Remove a secret
    Remove {
        /// Its name
        name: String,
    },
}

pub(super) async fn run(command: SecretCommand, invocation: &Invocation) -> Result<Printout> {
    match command {
        SecretCommand::Set { name } => {
            let body = json!({"name": name, "value": read_value()?});
            let stored: SecretName =
                invocation.briefly(async |client| client.send(Method::POST, "/secrets", &body).await).await?;
            invocation.report(&stored, || format!("Stored {name}. Give it to a goal or a task with --secret {name}.\n"))
        }
        SecretCommand::List => {
            let secrets: Vec<SecretName> = invocation.briefly(async |client| client.get("/secrets").await).await?;
            invocation.report(&secrets, || match secrets.is_empty() {
                true => "No secrets. Store one with `rota secret set NAME`.\n".to_owned(),
                false => secrets.iter().map(|secret| format!("{}\n", secret.name)).collect(),
            })
        }
        SecretCommand::Remove { name } => remove(&name, invocation).await,
    }
}

async fn remove(name: &str, invocation: &Invocation) -> Result<Printout> {
    let (removed, tasks) = invocation
        .briefly(async |client| {
            let tasks: Vec<Task> = client.get("/tasks").await?;
            let removed: SecretName = client.delete(&path("secrets", name)?).await?;
            Ok((removed, tasks))
        })
        .await?;
    let granted = tasks.iter().filter(|task| task.grants.secrets.contains(&removed.name));
    let granted: Vec<_> = granted.map(|task| task.id.as_str()).collect();
    let warning =
        format!("These tasks will fail until it is stored again, or taken from them: {}.", granted.join(", "));
    let printout = invocation.report(&removed, || format!("Removed {name}.\n"))?;
    Ok(printout.remark((!granted.is_empty()).then_some(warning)))
}

fn read_value() -> Result<String> {
    let read = match io::stdin().is_terminal() {
        true => rpassword::prompt_password("Value (not shown): "),
        false => io::read_to_string(io::stdin().take(MOST_READ)),
    };
    read.map_err(|cause| Error::new(ErrorKind::Invalid, format!("Could not read the secret's value: {cause}.")))
}
