//! `patchbay logs` prints a server's log, and can follow it.

use futures_util::{StreamExt, stream};
use patchbay_hub::{Api, HubEvent, requests};
use patchbay_manager::{Event, LogLine, LogSource};
use patchbay_storage::Home;

use crate::failure::{Failure, Outcome};
use crate::output::{self, DIM};
use crate::source::{lasting_hub, with_saved_servers};

#[derive(clap::Args)]
pub struct Logs {
    server: String,
    /// Go on printing new lines
    #[arg(short, long)]
    follow: bool,
}

impl Logs {
    pub async fn run(self, home: Home, json: bool) -> Outcome {
        if self.follow {
            return follow(&lasting_hub(&home).await?, self.server, json).await;
        }
        let lines = with_saved_servers(home, async |api| read_log(api, &self.server).await).await?;
        if lines.is_empty() {
            output::note(format_args!(
                "`{}` has written nothing. A log is kept only while Patchbay is running.",
                self.server
            ));
        }
        for line in &lines {
            print_line(line, json)?;
        }
        Ok(())
    }
}

async fn read_log(api: &Api, server: &str) -> Outcome<Vec<LogLine>> {
    Ok(api.send(requests::GetLog { name: server.to_owned() }).await?)
}

async fn follow(api: &Api, mut followed: String, json: bool) -> Outcome {
    let mut events = api.events_unattended().flat_map(stream::iter);
    let mut last_printed = 0;
    while let Some(event) = events.next().await {
        let lines = match event {
            HubEvent::Hub { connected: true } | HubEvent::Lagged => read_log(api, &followed).await?,
            HubEvent::Manager(Event::Log { server, line }) if server == followed => vec![line],
            HubEvent::Manager(Event::ServerRenamed { from, to }) if from == followed => {
                followed = to;
                continue;
            }
            // If the server comes back, its lines are numbered from the start.
            HubEvent::Manager(Event::ServerRemoved { name }) if name == followed => {
                last_printed = 0;
                continue;
            }
            _ => continue,
        };
        for line in lines {
            if line.seq > last_printed {
                last_printed = line.seq;
                print_line(&line, json)?;
            }
        }
    }
    Err(Failure::hub_has_quit())
}

fn print_line(line: &LogLine, json: bool) -> Outcome {
    if json {
        return output::print_json(line);
    }
    let label = match line.source {
        LogSource::Stderr => "",
        LogSource::Stdout => "[stdout] ",
        LogSource::Log => "[log] ",
        LogSource::Patchbay => "[patchbay] ",
    };
    output::print(format_args!("{DIM}{label}{DIM:#}{}", output::safe_text(&line.text)))
}
