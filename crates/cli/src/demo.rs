//! `patchbay demo-server`: a small MCP server of both eras on stdio, so that a first run needs no other program.

#![expect(deprecated, reason = "2026-07-28 deprecates log messages, but servers send them and the window shows them")]

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use patchbay_diagnosis::{Code, Diagnosis};
use rmcp::handler::server::wrapper::{Json, Parameters};
use rmcp::model::{
    Implementation, ListResourcesResult, LoggingLevel, LoggingMessageNotificationParam, PaginatedRequestParams,
    ProgressNotificationParam, PromptMessage, ReadResourceRequestParams, ReadResourceResponse, ReadResourceResult,
    Resource, ResourceContents, Role, ServerCapabilities, ServerConfig, SetLevelRequestParams,
};
use rmcp::schemars::{self, JsonSchema};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{
    ErrorData, RoleServer, ServerHandler, ServiceExt, prompt, prompt_handler, prompt_router, tool, tool_handler,
    tool_router,
};
use serde::{Deserialize, Serialize};

const WELCOME_URI: &str = "demo://welcome";
const WELCOME: &str = "\
# Welcome to Patchbay

This server is built in. Try its tools:

- `echo` says your text back.
- `count_words` takes a richer form and gives structured output.
- `countdown` sends progress and log messages while it runs, and can be cancelled.

Then import your own servers, and point your AI clients at the gateway.
";

const LONGEST_COUNTDOWN: u32 = 60;
const TICK: Duration = Duration::from_millis(500);

/// Serves on stdin and stdout until stdin closes.
pub async fn run() -> Result<(), Diagnosis> {
    let failed = |error: &dyn std::error::Error| {
        Diagnosis::new(Code::Disconnected, format!("the demo server lost its client: {error}"))
            .hint("it speaks MCP on stdin and stdout; add it with `patchbay add demo -- patchbay demo-server`")
    };
    match Demo::default().serve(rmcp::transport::stdio()).await {
        Ok(service) => {
            service.waiting().await.map_err(|error| failed(&error))?;
            Ok(())
        }
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(error) => Err(failed(&error)),
    }
}

#[derive(Default)]
struct Demo {
    /// A legacy client has set a log level above `info`.
    quiet: AtomicBool,
}

#[derive(Deserialize, JsonSchema)]
struct Echo {
    /// The text to say back.
    text: String,
}

#[derive(Deserialize, JsonSchema)]
struct CountWords {
    /// The text whose words are counted.
    text: String,
    /// How many words to report.
    #[serde(default = "five")]
    top: u32,
    /// The order of the words.
    #[serde(default)]
    order: Order,
    /// Whether "Cable" and "cable" are different words.
    #[serde(default)]
    match_case: bool,
    /// Words to leave out.
    #[serde(default)]
    ignore: Vec<String>,
}

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum Order {
    #[default]
    MostFrequent,
    Alphabetical,
}

// The TypeScript SDK warns of the format `uint` in an output schema, and knows `int64`.
#[derive(Serialize, JsonSchema)]
struct WordCounts {
    /// The number of words counted.
    #[schemars(with = "i64")]
    total: usize,
    /// The number of different words.
    #[schemars(with = "i64")]
    distinct: usize,
    words: Vec<WordCount>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
struct WordCount {
    word: String,
    #[schemars(with = "i64")]
    count: usize,
}

#[derive(Deserialize, JsonSchema)]
struct Countdown {
    /// The number to count down from, two steps a second.
    #[serde(default = "five")]
    #[schemars(range(min = 1, max = LONGEST_COUNTDOWN))]
    from: u32,
}

#[derive(Deserialize, JsonSchema)]
struct Explain {
    /// What to explain.
    topic: String,
}

fn five() -> u32 {
    5
}

#[tool_router]
impl Demo {
    /// Says your text back.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    fn echo(&self, Parameters(Echo { text }): Parameters<Echo>) -> String {
        text
    }

    /// Counts how often each word occurs in a text.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    fn count_words(&self, Parameters(request): Parameters<CountWords>) -> Json<WordCounts> {
        let fold = |word: &str| if request.match_case { word.to_owned() } else { word.to_lowercase() };
        let mut counts = HashMap::<String, usize>::new();
        for word in request.text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()) {
            *counts.entry(fold(word)).or_default() += 1;
        }
        for word in &request.ignore {
            counts.remove(&fold(word));
        }

        let total = counts.values().sum();
        let distinct = counts.len();
        let mut words: Vec<_> = counts.into_iter().map(|(word, count)| WordCount { word, count }).collect();
        words.sort_by(|a, b| match request.order {
            Order::MostFrequent => b.count.cmp(&a.count).then_with(|| a.word.cmp(&b.word)),
            Order::Alphabetical => a.word.cmp(&b.word),
        });
        words.truncate(request.top as usize);
        Json(WordCounts { total, distinct, words })
    }

    /// Counts down to lift-off, with progress and a log message at each step.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn countdown(
        &self,
        Parameters(Countdown { from }): Parameters<Countdown>,
        context: RequestContext<RoleServer>,
    ) -> Result<String, String> {
        if !(1..=LONGEST_COUNTDOWN).contains(&from) {
            return Err(format!("`from` must be between 1 and {LONGEST_COUNTDOWN}"));
        }
        for step in 1..=from {
            self.report(&context, step, from).await.map_err(|error| error.to_string())?;
            context.ct.run_until_cancelled(tokio::time::sleep(TICK)).await.ok_or("the countdown was cancelled")?;
        }
        Ok("Lift-off!".to_owned())
    }

    async fn report(&self, context: &RequestContext<RoleServer>, step: u32, of: u32) -> Result<(), rmcp::ServiceError> {
        let message = format!("T minus {}", of - step + 1);
        if let Some(token) = context.meta.get_progress_token() {
            let progress = ProgressNotificationParam::new(token, step.into()).with_total(of.into());
            context.peer.notify_progress(progress.with_message(&message)).await?;
        }
        // A modern client asks for log messages in each request. A legacy client gets them until it says otherwise.
        let wants_log = match context.meta.protocol_version() {
            Some(_) => context.meta.log_level().is_some_and(admits_info),
            None => !self.quiet.load(Ordering::Relaxed),
        };
        if wants_log {
            let line = LoggingMessageNotificationParam::new(LoggingLevel::Info, message.into());
            context.peer.notify_logging_message(line).await?;
        }
        Ok(())
    }
}

fn admits_info(level: LoggingLevel) -> bool {
    matches!(level, LoggingLevel::Debug | LoggingLevel::Info)
}

#[prompt_router]
impl Demo {
    /// Asks for a short explanation of a topic.
    #[prompt]
    fn explain(&self, Parameters(Explain { topic }): Parameters<Explain>) -> Vec<PromptMessage> {
        vec![PromptMessage::new_text(Role::User, format!("Explain {topic} in three sentences, with one example."))]
    }
}

#[tool_handler]
#[prompt_handler]
impl ServerHandler for Demo {
    fn get_info(&self) -> ServerConfig {
        let offers = ServerCapabilities::builder().enable_logging().enable_prompts().enable_resources().enable_tools();
        ServerConfig::new(offers.build())
            .with_server_info(Implementation::new("patchbay-demo", env!("CARGO_PKG_VERSION")))
            .with_instructions("A demonstration server. Its tools change nothing, and are safe to try.")
    }

    async fn set_level(&self, request: SetLevelRequestParams, _: RequestContext<RoleServer>) -> Result<(), ErrorData> {
        self.quiet.store(!admits_info(request.level), Ordering::Relaxed);
        Ok(())
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListResourcesResult, ErrorData> {
        let welcome = Resource::new(WELCOME_URI, "welcome").with_description("What to try first.");
        Ok(ListResourcesResult::with_all_items(vec![welcome.with_mime_type("text/markdown")]))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        if request.uri != WELCOME_URI {
            return Err(ErrorData::resource_not_found(format!("there is no resource {}", request.uri), None));
        }
        let contents = ResourceContents::text(WELCOME, WELCOME_URI).with_mime_type("text/markdown");
        Ok(ReadResourceResult::new(vec![contents]).into())
    }
}
