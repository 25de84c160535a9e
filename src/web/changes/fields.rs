//! The fields that the forms of a goal and of a task share.

use maud::Markup;

use crate::web::parts::FormField;

pub(in crate::web) fn protect_field(globs: &[String]) -> Markup {
    let hint = "Optional. A path or a glob on each line. What the agent changes there is put back.";
    FormField { name: "protect", label: "Protected paths", example: "tests/", hint }.text("command", &globs.join("\n"))
}

pub(in crate::web) fn branch_field(on_branch: bool) -> Markup {
    let hint = "The agent gets a private checkout of the folder's repository, and its work arrives as a new branch.";
    FormField { name: "branch", label: "Work on a branch", example: "", hint }.checkbox(on_branch)
}
