//! `tools`, `resources` and `prompts`.

use futures_util::future::join_all;
use indexmap::IndexMap;
use patchbay_config::Home;
use patchbay_connection::wire::{JsonText, Object, Raw};
use patchbay_hub::{Lists, requests};
use patchbay_manager::State;

use crate::failure::{Failure, Outcome};
use crate::inputs;
use crate::output::{self, BOLD, DIM, PLAIN, Table, Waiting};
use crate::source::Source;

#[derive(clap::Args)]
pub struct List {
    /// One server [default: all]
    server: Option<String>,
    #[command(flatten)]
    source: Source,
}

/// Each server's lists. `None` for one that failed, which has been reported.
type Listed = IndexMap<String, Option<Lists>>;

impl List {
    pub async fn tools(self, home: Home, json: bool) -> Outcome {
        let listed = self.fetch(home).await?;
        let tools = |lists: &Option<Lists>| Raw::array(lists.iter().flat_map(|lists| &lists.tools).map(|tool| &tool.0));
        if json {
            output::print_json(&listed.iter().map(|(name, lists)| (name, tools(lists))).collect::<IndexMap<_, _>>())?;
        } else {
            print_table(&listed, "TOOL", |lists| lists.tools.iter().collect())?;
        }
        verdict(&listed)
    }

    pub async fn resources(self, home: Home, json: bool) -> Outcome {
        let listed = self.fetch(home).await?;
        if json {
            self.print_results(
                &listed,
                &[("resources", |lists| &lists.resources), ("resourceTemplates", |lists| &lists.templates)],
            )?;
        } else {
            print_table(&listed, "RESOURCE", |lists| lists.resources.iter().chain(&lists.templates).collect())?;
        }
        verdict(&listed)
    }

    pub async fn prompts(self, home: Home, json: bool) -> Outcome {
        let listed = self.fetch(home).await?;
        if json {
            self.print_results(&listed, &[("prompts", |lists| &lists.prompts)])?;
        } else {
            print_table(&listed, "PROMPT", |lists| lists.prompts.iter().collect())?;
        }
        verdict(&listed)
    }

    async fn fetch(&self, home: Home) -> Outcome<Listed> {
        let fetch = async |api: &patchbay_hub::Api| {
            let names = match &self.server {
                Some(name) => vec![name.clone()],
                None => {
                    let servers = api.send(requests::ListServers {}).await?.into_iter();
                    servers.filter(|server| server.state != State::Disabled).map(|server| server.name).collect()
                }
            };
            for name in &names {
                inputs::ask(api, name).await?;
            }
            let listing = names.iter().map(|name| api.send(requests::GetLists { name: name.clone(), start: true }));
            let what = self.server.clone().unwrap_or_else(|| output::count(names.len(), "server"));
            let lists = Waiting::on(&format!("listing {what}"), async |_| join_all(listing).await).await;
            for server in api.send(requests::ListServers {}).await?.iter().filter(|server| names.contains(&server.name))
            {
                server
                    .warnings
                    .iter()
                    .for_each(|warning| output::warning(format_args!("`{}`: {warning}", server.name)));
            }
            let report = |(name, lists): (String, Result<Lists, _>)| match lists.map_err(Failure::from) {
                Err(Failure::Failed(cause)) => {
                    output::error(&cause);
                    Ok((name, None))
                }
                other => other.map(|lists| (name, Some(lists))),
            };
            names.into_iter().zip(lists).map(report).collect()
        };
        self.source.with(home, fetch).await
    }

    /// The MCP result of one server, or that of each by its name.
    fn print_results(&self, listed: &Listed, members: &[(&'static str, Pick)]) -> Outcome {
        let result = |lists: &Option<Lists>| {
            let items = |pick: Pick| Raw::array(lists.iter().flat_map(pick).map(|item| &item.0));
            members.iter().fold(Object::new(), |result, &(key, pick)| result.with(key, items(pick)))
        };
        match listed.values().next().filter(|_| self.server.is_some()) {
            Some(lists) => output::print_json(&result(lists)),
            None => output::print_json(
                &listed.iter().map(|(name, lists)| (name, result(lists))).collect::<IndexMap<_, _>>(),
            ),
        }
    }
}

type Pick = fn(&Lists) -> &Vec<JsonText>;

fn print_table(listed: &Listed, heading: &str, pick: impl Fn(&Lists) -> Vec<&JsonText>) -> Outcome {
    let (mut table, mut is_empty) = (Table::new(&["SERVER", heading, "DESCRIPTION"]), true);
    for (server, lists) in listed {
        for item in lists.iter().flat_map(&pick).filter_map(|item| item.0.object()) {
            let first = |keys: [&str; 3]| keys.into_iter().find_map(|key| item.read::<String>(key)).unwrap_or_default();
            let (name, about) = (first(["uri", "uriTemplate", "name"]), first(["description", "title", "mimeType"]));
            table.row([(DIM, server), (BOLD, &name), (PLAIN, about.trim().lines().next().unwrap_or_default())]);
            is_empty = false;
        }
    }
    if is_empty {
        output::note(format_args!("There are no {}s.", heading.to_lowercase()));
        return Ok(());
    }
    table.print()
}

fn verdict(listed: &Listed) -> Outcome {
    if listed.values().all(Option::is_some) { Ok(()) } else { Err(Failure::Shown) }
}
