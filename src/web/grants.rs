//! The grants of a chat or a task: their fields in a form, and how they are read back.

use maud::{Markup, html};
use rota::{Error, Grants, Result, Rota};

use super::parts::FormField;
use super::{input, words};

pub(super) fn fields(rota: &Rota, grants: Option<&Grants>) -> Markup {
    let none = Grants::default();
    let grants = grants.unwrap_or(&none);
    let stored = match rota.secrets() {
        names if names.is_empty() => "None is stored yet.".to_owned(),
        names => format!("Stored: {:.400}.", names.join(", ")),
    };
    let hint = format!("Names, with commas between them. Each becomes a variable. {stored}");
    let secrets = FormField { name: "secrets", label: "Secrets", example: "None", hint: &hint };
    let network = FormField {
        name: "network",
        label: "Network",
        example: "As in the settings",
        hint: "all, none, or hosts such as example.org, *.example.org, localhost:5432.",
    };
    let writable =
        FormField { name: "writable", label: "More places to write", example: "None", hint: "One path on each line." };
    let paths: Vec<_> = grants.writable.iter().map(|path| words::path(path)).collect();
    html! {
        details.more open[!grants.is_empty()] {
            summary { "Secrets, network and more folders" }
            div.stack {
                (secrets.line(Some(grants.secrets.join(", "))))
                p { a href="/secrets" target="_blank" { "Store or remove a secret" } }
                (network.line(grants.network.as_ref().map(ToString::to_string)))
                (writable.text("command", &paths.join("\n")))
            }
        }
    }
}

/// What was typed into those fields.
pub(super) struct TypedGrants<'a> {
    pub(super) secrets: &'a str,
    pub(super) network: &'a str,
    pub(super) writable: &'a str,
}

impl TypedGrants<'_> {
    pub(super) fn read(&self) -> Result<Grants> {
        let in_network = |error: Error| Error::new(error.kind(), format!("Network: {error}"));
        let places = self.writable.lines().filter_map(input::line);
        let mut grants = Grants::default();
        grants.secrets = self.secrets.split([',', ' ']).filter_map(input::line).collect();
        grants.network = input::line(self.network).map(|hosts| hosts.parse().map_err(in_network)).transpose()?;
        grants.writable = places.map(|place| input::path("More places to write", &place)).collect::<Result<_>>()?;
        Ok(grants)
    }
}
