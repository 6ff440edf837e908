//! `patchbay read` prints or follows a resource. `patchbay complete` asks a server to complete an argument of a prompt
//! or a template.

use futures_util::StreamExt;
use patchbay_hub::{Api, HubEvent, Terminal, requests};
use patchbay_manager::Event;
use patchbay_storage::Home;
use patchbay_wire::{Object, Raw, random_hex};
use serde_json::{Map, Value, json};

use crate::calls::send;
use crate::failure::{Failure, Outcome};
use crate::source::Source;
use crate::{inputs, output, results};

#[derive(clap::Args)]
pub struct Read {
    server: String,
    uri: String,
    /// Subscribe to it, and print it again whenever it changes
    #[arg(short, long)]
    follow: bool,
    #[command(flatten)]
    source: Source,
}

impl Read {
    pub async fn run(self, home: Home, json: bool) -> Outcome {
        let work =
            async |api: &Api| if self.follow { self.follow(api, json).await } else { self.read(api, json).await };
        self.source.with(home, work).await
    }

    async fn read(&self, api: &Api, json: bool) -> Outcome {
        let result = send(api, &self.server, "resources/read", Object::new().with("uri", Raw::of(&self.uri))).await?;
        if json { output::print_json(&result) } else { results::print_resource(&result) }
    }

    async fn follow(&self, api: &Api, json: bool) -> Outcome {
        inputs::ask(api, &self.server).await?;
        let id = random_hex::<8>();
        let mut batches = api.events_unattended();
        // The first batch shows that the hub is sending events, so that `subscribed` cannot be missed.
        batches.next().await;
        let subscription = requests::HoldSubscription {
            name: self.server.clone(),
            uri: self.uri.clone(),
            subscription_id: id.clone(),
            terminal: Terminal::current(),
        };
        let reading = async {
            while let Some(batch) = batches.next().await {
                if batch.iter().any(|event| self.should_read_after(event, &id)) {
                    self.read(api, json).await?;
                }
            }
            Ok::<_, Failure>(())
        };
        tokio::select! {
            ended = api.send(subscription) => ended?,
            ended = reading => ended?,
        }
        Err(Failure::hub_has_quit())
    }

    /// The first reading waits for the subscription, so that no change falls between the two.
    fn should_read_after(&self, event: &HubEvent, id: &str) -> bool {
        match event {
            HubEvent::Subscribed { subscription_id } => subscription_id == id,
            HubEvent::Manager(Event::Notification { server, method, params, .. }) => {
                let uri = params.0.object().and_then(|params| params.read::<String>("uri"));
                *server == self.server
                    && method == "notifications/resources/updated"
                    && uri.is_some_and(|uri| uri.starts_with(&self.uri))
            }
            HubEvent::Lagged => true,
            _ => false,
        }
    }
}

#[derive(clap::Args)]
pub struct Complete {
    server: String,
    /// A prompt's name, or a resource template
    #[arg(value_name = "PROMPT|TEMPLATE")]
    subject: String,
    /// The arguments that you know, and last the one to complete
    #[arg(required = true, value_name = "KEY=VALUE")]
    pairs: Vec<String>,
    #[command(flatten)]
    source: Source,
}

impl Complete {
    pub async fn run(self, home: Home, json: bool) -> Outcome {
        let mut pairs = self.pairs.iter().map(|pair| pair.split_once('=').unwrap_or((pair, "")));
        let (name, value) = pairs.next_back().unwrap_or_default();
        let settled: Map<_, _> = pairs.map(|(name, value)| (name.to_owned(), Value::from(value))).collect();
        let is_template = self.subject.contains('{');
        let subject = if is_template {
            json!({"type": "ref/resource", "uri": self.subject})
        } else {
            json!({"type": "ref/prompt", "name": self.subject})
        };
        let params =
            json!({"ref": subject, "argument": {"name": name, "value": value}, "context": {"arguments": settled}});
        let ask = async |api: &Api| send(api, &self.server, "completion/complete", Object::of(&params)).await;
        let result = self.source.with(home, ask).await?;
        if json {
            return output::print_json(&result);
        }
        let values = result.object("completion").and_then(|completion| completion.read::<Vec<String>>("values"));
        for value in values.unwrap_or_default() {
            output::print(output::one_line(&value))?;
        }
        Ok(())
    }
}
