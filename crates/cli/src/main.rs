//! The Patchbay command line.
//!
//! Most commands turn their arguments into requests of the hub's Api, and print the replies. `test` and `bench` run the
//! harness in this process, and `serve`, `connect` and `demo-server` are servers themselves.

mod activity;
mod arguments;
mod browser;
mod calls;
mod clients;
mod demo;
mod details;
mod doctor;
mod entries;
mod failure;
mod harness;
mod hub;
mod import;
mod inputs;
#[cfg(windows)]
mod installer;
mod interrupt;
mod link;
mod lists;
mod logs;
mod output;
mod packages;
mod profiles;
mod resources;
mod results;
mod schema_types;
mod secrets;
mod servers;
mod sign_in;
mod source;
mod status;
mod table;
mod tokens;
mod waiting;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use patchbay_diagnosis::Diagnosis;
use patchbay_storage::Home;

use crate::failure::{Failure, Outcome};

/// Runs, shares and tests your MCP servers.
#[derive(Parser)]
#[command(name = "patchbay", version, max_term_width = 120)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print the result as JSON
    #[arg(long, global = true)]
    json: bool,
    /// Use the servers that `patchbay serve --config FILE` is running
    #[arg(long, global = true, value_name = "FILE")]
    hub: Option<PathBuf>,
}

#[derive(Subcommand)]
enum Command {
    /// Add the servers of a config file
    Import(import::Import),
    /// Add one server
    Add(entries::Add),
    /// Remove a server
    Remove { server: String },
    /// Give a server another name, in its linked clients too
    Rename { server: String, new_name: String },
    /// Switch a server on
    Enable { server: String },
    /// Switch a server off, and hide it from clients
    Disable { server: String },

    /// Show every server's state
    Status,
    /// Start a server, and keep it running
    Start { server: String },
    /// Stop a server until you start or call it
    Stop { server: String },
    /// Stop a server once its running calls have ended, and start it again
    Restart(servers::Restart),
    /// Print a server's log
    Logs(logs::Logs),

    /// Install a server's package once, so that it starts faster and does not change by itself
    Lock(packages::Lock),
    /// Let npx or uvx start a server again
    Unlock(packages::Unlock),
    /// List the locked servers that have a newer release
    Outdated,
    /// Try a newer release of a server, show what changes, and switch if it passes
    Update(packages::Update),
    /// Go back to a server's previous install
    Rollback { server: String },

    /// Find out why a server does not work
    Doctor(doctor::Doctor),
    /// Sign in to a remote server
    Login(sign_in::Login),
    /// Sign out of a remote server
    Logout { server: String },
    /// Manage the keys and passwords that are stored for servers
    #[command(subcommand)]
    Secret(secrets::Secret),

    /// List tools, or describe one
    Tools(lists::List),
    /// Call a tool
    Call(calls::Call),
    /// List resources and their templates
    Resources(lists::List),
    /// Read a resource
    Read(resources::Read),
    /// List prompts, or describe one
    Prompts(lists::List),
    /// Get a prompt
    Prompt(calls::Prompt),
    /// Suggest values for an argument of a prompt or a resource template
    Complete(resources::Complete),

    /// Check that a server follows MCP, and run its saved tests
    Test(harness::Test),
    /// Measure a tool under load
    Bench(harness::Bench),

    /// List past tool calls, oldest first, or show one in full
    Activity(activity::Activity),
    /// Run a past call again
    Replay(activity::Replay),
    /// Accept a server's new and changed tools
    Approve(activity::Approve),

    /// Find the AI clients on this computer, or show what one of them sees
    Clients(clients::Clients),
    /// Change an AI client's config, so that it reaches its servers through Patchbay
    Link(link::Link),
    /// Undo `link`, so that the client runs its servers itself again
    Unlink(link::Unlink),
    /// Choose which servers and tools each client sees
    #[command(subcommand)]
    Profile(profiles::Profile),

    /// Run Patchbay in this terminal, with no window
    Serve(hub::Serve),
    /// Offer your servers to an AI client that starts this command (stdio)
    Connect(hub::Connect),
    /// Manage access tokens for the gateway, the address at which clients reach your servers
    #[command(subcommand)]
    Token(tokens::Token),
    /// Open Patchbay in a browser
    Open(hub::Open),
    /// Quit Patchbay, and stop its servers
    Quit,

    /// Run a small MCP server on stdio, to try things with
    DemoServer,
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    #[cfg(windows)]
    #[command(subcommand, hide = true)]
    Installer(installer::Installer),
    /// Ask a server to end, by pressing Ctrl-C in the console of the first of its processes that has one
    #[cfg(windows)]
    #[command(hide = true)]
    PressCtrlC {
        #[arg(long = "pid")]
        pids: Vec<u32>,
    },
}

fn main() -> ExitCode {
    let Err(failure) = start(Cli::parse()) else { return ExitCode::SUCCESS };
    if let Failure::Failed(diagnosis) | Failure::Refused(diagnosis) = &failure {
        output::error(diagnosis);
    }
    failure.exit_code()
}

fn start(Cli { command, json, hub }: Cli) -> Outcome {
    let mut home = Home::locate()?;
    if let Some(file) = &hub {
        home = home.with_hub_of(file);
    }
    match command {
        Command::Serve(_) if hub.is_some() => Err(Failure::usage("`serve` takes `--config FILE`, not `--hub`")),
        // These three must run before any runtime exists: `connect` to stay small, and the others to detach.
        Command::Connect(connect) => connect.run(&home),
        Command::Serve(serve) if serve.background => hub::serve_in_background(home),
        Command::Serve(serve) if serve.detach => hub::detach(),
        command => {
            // One thread relays calls faster than several, and blocking work has threads of its own.
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
            let runtime = runtime.map_err(|error| Diagnosis::io("start", &error))?;
            let outcome = runtime.block_on(async {
                let outcome = run(command, home, json).await;
                sign_in::wait_for_renewals().await;
                outcome
            });
            runtime.shutdown_background();
            outcome
        }
    }
}

async fn run(command: Command, home: Home, json: bool) -> Outcome {
    match command {
        Command::Import(import) => import.run(home, json).await,
        Command::Add(add) => add.run(home).await,
        Command::Remove { server } => entries::remove(home, server).await,
        Command::Rename { server, new_name } => entries::rename(home, server, new_name).await,
        Command::Enable { server } => entries::set_enabled(home, server, true).await,
        Command::Disable { server } => entries::set_enabled(home, server, false).await,
        Command::Status => status::run(home, json).await,
        Command::Start { server } => servers::start(&home, server, json).await,
        Command::Stop { server } => servers::stop(&home, server).await,
        Command::Restart(restart) => restart.run(&home, json).await,
        Command::Logs(logs) => logs.run(home, json).await,
        Command::Lock(lock) => lock.run(home, json).await,
        Command::Unlock(unlock) => unlock.run(home, json).await,
        Command::Outdated => packages::outdated(home, json).await,
        Command::Update(update) => update.run(home, json).await,
        Command::Rollback { server } => packages::roll_back(home, server, json).await,
        Command::Doctor(doctor) => doctor.run(home, json).await,
        Command::Login(login) => login.run(home, json).await,
        Command::Logout { server } => sign_in::logout(home, server, json).await,
        Command::Secret(secret) => secret.run(home, json).await,
        Command::Tools(list) => list.run(lists::Kind::Tool, home, json).await,
        Command::Call(call) => call.run(home, json).await,
        Command::Resources(list) => list.run(lists::Kind::Resource, home, json).await,
        Command::Read(read) => read.run(home, json).await,
        Command::Prompts(list) => list.run(lists::Kind::Prompt, home, json).await,
        Command::Prompt(prompt) => prompt.run(home, json).await,
        Command::Complete(complete) => complete.run(home, json).await,
        Command::Test(test) => test.run(home, json).await,
        Command::Bench(bench) => bench.run(home, json).await,
        Command::Activity(activity) => activity.run(home, json).await,
        Command::Replay(replay) => replay.run(home, json).await,
        Command::Approve(approve) => approve.run(home, json).await,
        Command::Clients(clients) => clients.run(home, json).await,
        Command::Link(link) => link.run(home, json).await,
        Command::Unlink(unlink) => unlink.run(home, json).await,
        Command::Profile(profile) => profile.run(home, json).await,
        Command::Serve(serve) => serve.run(home).await,
        Command::Connect(_) => unreachable!("`start` runs it, with no runtime"),
        Command::Token(token) => token.run(home, json).await,
        Command::Open(open) => open.run(&home, json).await,
        Command::Quit => hub::quit(&home).await,
        #[cfg(windows)]
        Command::Installer(installer) => installer.run(),
        Command::DemoServer => Ok(demo::run().await?),
        #[cfg(windows)]
        Command::PressCtrlC { pids } => {
            let _ = pids.into_iter().find(|pid| patchbay_process::win32::press_ctrl_c(*pid).is_ok());
            Ok(())
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "patchbay", &mut script);
            output::print(String::from_utf8_lossy(&script).trim_end())
        }
    }
}
