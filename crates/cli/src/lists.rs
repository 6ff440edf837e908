//! `patchbay tools`, `resources` and `prompts` list what servers offer, or describe one item in full.

use futures_util::future::join_all;
use indexmap::IndexMap;
use patchbay_config::quote;
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_hub::{Api, Lists, Terminal, requests};
use patchbay_storage::Home;
use patchbay_wire::{JsonText, Object, Raw, decode};

use crate::failure::{Failure, Outcome};
use crate::output::{self, BOLD, DIM, PLAIN};
use crate::servers::{ChosenServers, one_or_all};
use crate::source::Source;
use crate::table::Table;
use crate::waiting::Waiting;
use crate::{details, inputs};

#[derive(clap::Args)]
pub struct List {
    /// One server [default: all]
    server: Option<String>,
    /// One of its items, to describe in full
    name: Option<String>,
    #[command(flatten)]
    source: Source,
}

/// Which of a server's lists a command shows.
#[derive(Clone, Copy)]
pub enum Kind {
    Tool,
    Resource,
    Prompt,
}

impl Kind {
    fn noun(self) -> &'static str {
        match self {
            Self::Tool => "tool",
            Self::Resource => "resource",
            Self::Prompt => "prompt",
        }
    }

    /// The lists of this kind. They are empty for a server that failed.
    fn select(self, lists: Option<Lists>) -> Items {
        let [tools, resources, templates, prompts] =
            lists.map(|lists| [lists.tools, lists.resources, lists.templates, lists.prompts]).unwrap_or_default();
        match self {
            Self::Tool => vec![("tools", tools)],
            Self::Resource => vec![("resources", resources), ("resourceTemplates", templates)],
            Self::Prompt => vec![("prompts", prompts)],
        }
    }
}

/// One server's lists of one kind, each with its key in an MCP result.
type Items = Vec<(&'static str, Vec<JsonText>)>;

impl List {
    pub async fn run(self, kind: Kind, home: Home, json: bool) -> Outcome {
        let fetched = self.source.with(home, async |api| self.fetch(api).await).await?;
        let has_failed = fetched.values().any(Option::is_none);
        let mut listed: IndexMap<_, _> =
            fetched.into_iter().map(|(server, lists)| (server, kind.select(lists))).collect();
        if let Some(name) = &self.name {
            for (_, items) in listed.values_mut().flatten() {
                items.retain(|item| name_of(item) == *name);
            }
        }

        let first = listed.values().flatten().flat_map(|(_, items)| items).next();
        if first.is_none()
            && !has_failed
            && let (Some(server), Some(name)) = (&self.server, &self.name)
        {
            let hint = format!("`patchbay {}s {}` lists them", kind.noun(), quote(server));
            let message = format!("`{server}` has no {} `{name}`", kind.noun());
            return Err(Diagnosis::new(Code::NotFound, message).hint(hint).into());
        }
        if json {
            self.print_json(kind, &listed)?;
        } else if let Some(item) = first {
            match &self.name {
                Some(name) => print_details(name, item)?,
                None => table_of(kind, &listed).print()?,
            }
        } else if !has_failed {
            output::note(format_args!("There are no {}s.", kind.noun()));
        }
        if has_failed { Err(Failure::Shown) } else { Ok(()) }
    }

    /// Each server's lists. `None` stands for a server that failed, whose error has been printed.
    async fn fetch(&self, api: &Api) -> Outcome<IndexMap<String, Option<Lists>>> {
        let ChosenServers { names, label } = one_or_all(api, self.server.clone()).await?;
        for name in &names {
            inputs::ask(api, name).await?;
        }
        let listings = names.iter().map(|name| {
            api.send(requests::GetLists { name: name.clone(), start: true, terminal: Terminal::current() })
        });
        let replies = Waiting::on(&format!("listing {label}"), async |_| join_all(listings).await).await;
        print_server_warnings(api, &names).await?;

        let mut fetched = IndexMap::new();
        for (name, reply) in names.into_iter().zip(replies) {
            let lists = match reply.map_err(Failure::from) {
                Ok(lists) => Some(lists),
                Err(Failure::Failed(cause)) => {
                    output::error(&cause);
                    None
                }
                // Wrong input, such as an unknown server, ends the command.
                Err(wrong_input) => return Err(wrong_input),
            };
            fetched.insert(name, lists);
        }
        Ok(fetched)
    }

    /// Tools are printed as `{"SERVER": [TOOL, …]}`. Resources and prompts are printed as the named server's MCP
    /// result, or as `{"SERVER": RESULT}` if no server was named.
    fn print_json(&self, kind: Kind, listed: &IndexMap<String, Items>) -> Outcome {
        if matches!(kind, Kind::Tool) {
            let tools: IndexMap<_, _> = listed.iter().map(|(server, lists)| (server, as_array(&lists[0].1))).collect();
            return output::print_json(&tools);
        }
        if self.server.is_some()
            && let Some((_, lists)) = listed.first()
        {
            return output::print_json(&as_mcp_result(lists));
        }
        let results: IndexMap<_, _> = listed.iter().map(|(server, lists)| (server, as_mcp_result(lists))).collect();
        output::print_json(&results)
    }
}

async fn print_server_warnings(api: &Api, names: &[String]) -> Outcome {
    let servers = api.send(requests::ListServers {}).await?;
    for server in servers.iter().filter(|server| names.contains(&server.name)) {
        for warning in &server.warnings {
            output::warning(format_args!("`{}`: {warning}", server.name));
        }
    }
    Ok(())
}

fn print_details(name: &str, item: &JsonText) -> Outcome {
    let item = decode(item.0.as_bytes()).map_err(|reason| {
        Diagnosis::new(Code::TooLarge, format!("the definition of `{name}` {reason}"))
            .hint("`--json` prints it as it is")
    })?;
    details::print(name, &item)
}

fn as_array(items: &[JsonText]) -> Raw {
    Raw::array(items.iter().map(|item| &item.0))
}

fn as_mcp_result(lists: &Items) -> Raw {
    let mut result = Object::new();
    for (key, items) in lists {
        result = result.with(key, as_array(items));
    }
    result.to_raw()
}

/// The text under the first of `keys` that the item has.
fn first_of(item: &JsonText, keys: [&str; 3]) -> String {
    item.0.object().and_then(|item| keys.into_iter().find_map(|key| item.read(key))).unwrap_or_default()
}

fn name_of(item: &JsonText) -> String {
    first_of(item, ["uri", "uriTemplate", "name"])
}

fn table_of(kind: Kind, listed: &IndexMap<String, Items>) -> Table {
    let mut table = Table::new(&["SERVER", &kind.noun().to_uppercase(), "DESCRIPTION"]);
    for (server, lists) in listed {
        for item in lists.iter().flat_map(|(_, items)| items) {
            let about = first_of(item, ["description", "title", "mimeType"]);
            table.row([
                (DIM, server),
                (BOLD, &name_of(item)),
                (PLAIN, about.trim().lines().next().unwrap_or_default()),
            ]);
        }
    }
    table
}
