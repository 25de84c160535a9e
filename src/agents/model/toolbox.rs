//! The tools of one turn, as every provider takes them: few enough, each with its own name and a plain schema.

use std::sync::Arc;

use rota_actors::{Result, Tool, ToolCall, ToolOutput, ToolSpec, Turn, async_trait};

use super::history::{LONGEST_NAME, plain_name};
use super::mcp::Offer;
use super::schema::{self, Adapted};

/// OpenAI refuses a request that has more.
const MOST_TOOLS: usize = 128;
/// A remark names so many tools, and counts the rest.
const MOST_NAMED: usize = 10;

#[derive(Default)]
pub(super) struct Toolbox {
    pub(super) tools: Vec<Arc<dyn Tool>>,
    pub(super) specs: Vec<ToolSpec>,
    /// What the owner should know of tools that were changed or left out.
    pub(super) remarks: Vec<String>,
    changes: ToolChanges,
}

/// The names of the tools that could not be offered as they are.
#[derive(Default)]
struct ToolChanges {
    renamed: Vec<String>,
    merged: Vec<String>,
    unusable: Vec<String>,
    too_many: Vec<String>,
}

impl Toolbox {
    /// Of two `own` tools with one name, the first replaces the other. Those of MCP servers replace none.
    pub(super) fn new(own: impl Iterator<Item = Arc<dyn Tool>>, offers: &[Arc<Offer>]) -> Self {
        let mut toolbox = Self::default();
        for tool in own {
            let spec = tool.spec();
            if !toolbox.has(&spec.name) {
                toolbox.add(tool, spec);
            }
        }
        for offer in offers {
            toolbox.remarks.extend(offer.remark.clone());
            offer.tools.iter().for_each(|tool| toolbox.add_under_a_free_name(tool.clone()));
        }
        let changes = std::mem::take(&mut toolbox.changes);
        toolbox.remarks.extend(changes.remarks());
        toolbox
    }

    fn has(&self, name: &str) -> bool {
        self.specs.iter().any(|spec| spec.name == name)
    }

    fn add_under_a_free_name(&mut self, tool: Arc<dyn Tool>) {
        let mut spec = tool.spec();
        let wanted = plain_name(&spec.name);
        let numbered = (2..).map(|number| format!("{wanted:.*}_{number}", LONGEST_NAME - 4));
        let name = std::iter::once(wanted.clone()).chain(numbered).find(|name| !self.has(name)).unwrap_or_default();
        if name != wanted && self.specs.len() < MOST_TOOLS {
            self.changes.renamed.push(format!("{} as {name}", spec.name));
        }
        spec.name = name;
        self.add(Arc::new(Renamed { spec: spec.clone(), tool }), spec);
    }

    fn add(&mut self, tool: Arc<dyn Tool>, mut spec: ToolSpec) {
        if self.specs.len() == MOST_TOOLS {
            return self.changes.too_many.push(spec.name);
        }
        match schema::adapt(&mut spec.schema) {
            Adapted::Plain => {}
            Adapted::Merged { rule } => {
                spec.description += &rule;
                self.changes.merged.push(spec.name.clone());
            }
            Adapted::Unusable => return self.changes.unusable.push(spec.name),
        }
        self.specs.push(spec);
        self.tools.push(tool);
    }
}

impl ToolChanges {
    fn remarks(self) -> impl Iterator<Item = String> {
        let too_many = format!(
            "A model takes at most {MOST_TOOLS} tools. Choose them with `tools` in an MCP server's settings. Left out"
        );
        let kinds = [
            ("Two tools cannot share a name, so the model knows".to_owned(), self.renamed),
            (
                "Providers refuse a schema that is made of several, so these tools get a merged one".to_owned(),
                self.merged,
            ),
            ("Tools whose arguments are not an object are left out".to_owned(), self.unusable),
            (too_many, self.too_many),
        ];
        kinds
            .into_iter()
            .filter(|(_, names)| !names.is_empty())
            .map(|(what, names)| format!("{what}: {}.", listed(&names)))
    }
}

pub(super) fn listed(names: &[String]) -> String {
    match names.split_at(names.len().min(MOST_NAMED)) {
        (all, []) => all.join(", "),
        (first, rest) => format!("{} and {} more", first.join(", "), rest.len()),
    }
}

struct Renamed {
    spec: ToolSpec,
    tool: Arc<dyn Tool>,
}

#[async_trait]
impl Tool for Renamed {
    fn spec(&self) -> ToolSpec {
        self.spec.clone()
    }

    async fn call(&self, turn: &Turn, call: &ToolCall) -> Result<ToolOutput> {
        self.tool.call(turn, call).await
    }
}
