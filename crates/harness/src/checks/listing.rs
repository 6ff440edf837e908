//! One of a server's lists, as it really is. A connection's own listing mends what the checks are looking for.

use std::collections::HashSet;

use patchbay_connection::ListKind;
use patchbay_diagnosis::Diagnosis;
use patchbay_wire::{MAX_MESSAGE, MAX_VALUES, Object, Raw, code, count_values, decode};
use serde_json::Value;

use crate::plan::Plan;
use crate::report::{TestResult, TestStatus, counted};
use crate::session::{Exchange, Session};
use crate::target::Target;

const MAX_ITEMS: usize = 10_000;
/// Pages in a row that may bring nothing new, under ever new cursors.
const MAX_PAGES_WITHOUT_NEWS: usize = 1000;

pub(crate) struct Listing {
    pub(crate) kind: ListKind,
    pub(crate) items: Vec<Value>,
    pub(super) state: State,
}

pub(super) enum State {
    /// The server could not be asked.
    Unknown,
    /// The server did not declare it, and was not asked.
    Undeclared,
    /// The server does not know the method.
    Refused(Box<Exchange>),
    /// A page went wrong. The items are those that could be read.
    Broken,
    Whole,
}

impl Listing {
    pub(crate) fn new(kind: ListKind) -> Self {
        Self { kind, items: Vec::new(), state: State::Unknown }
    }

    /// Opens a conversation only to list the target's tools.
    pub(crate) async fn tools_of(target: Target, plan: &Plan) -> Result<Self, Diagnosis> {
        let session = Session::open(target, plan).await?;
        let mut tools = Self::new(ListKind::Tools);
        plan.cancel.run_until_cancelled(tools.fetch(&session)).await;
        session.close().await;
        Ok(tools)
    }

    pub(crate) fn is_whole(&self) -> bool {
        matches!(self.state, State::Whole)
    }

    /// Whether the server is known to have none.
    pub(crate) fn is_absent(&self) -> bool {
        self.items.is_empty() && !matches!(self.state, State::Unknown | State::Broken)
    }

    pub(crate) fn find(&self, name: &str) -> Option<&Value> {
        self.items.iter().find(|item| item[self.kind.identifying_key()] == name)
    }

    /// Reads every page, and says how that went.
    pub(crate) async fn fetch(&mut self, session: &Session) -> TestResult {
        let handshake = session.handshake();
        let capability = self.kind.capability();
        // With no capabilities to go by, only asking will tell.
        if !handshake.offers(capability) && !handshake.capabilities.is_empty() {
            self.state = State::Undeclared;
            return TestResult::skip(format!("it does not declare `{capability}`"));
        }
        self.state = State::Broken;
        let mut cursors = HashSet::new();
        let mut seen = HashSet::new();
        let mut params = Object::new();
        let mut size = 0;
        let mut pages_without_news = 0;
        let mut values = 0;
        let mut undecodable = Vec::new();
        loop {
            let exchange = session.exchange(self.kind.method(), params).await;
            if cursors.is_empty()
                && exchange.reply.as_ref().is_ok_and(|it| it.error_code() == Some(code::METHOD_NOT_FOUND))
            {
                self.state = State::Refused(Box::new(exchange));
                return TestResult::skip(format!("it does not answer `{}`", self.kind.method()));
            }
            let (items, cursor) = match self.page(&exchange, session.is_modern()) {
                Ok(page) => page,
                Err(problem) => return exchange.judge(|_| TestResult::fail(problem)),
            };
            size += items.iter().map(|item| item.as_bytes().len()).sum::<usize>();
            let seen_before = seen.len();
            seen.extend(items.iter().cloned());
            pages_without_news = if seen.len() == seen_before { pages_without_news + 1 } else { 0 };
            for item in &items {
                values += count_values(item.as_bytes());
                match decode(item.as_bytes()) {
                    Ok(item) => self.items.push(item),
                    Err(reason) => undecodable.push(format!("{} was not checked: it {reason}", self.name_of(item))),
                }
            }
            let Some(cursor) = cursor else { break };
            let is_new_cursor = cursors.insert(cursor.clone());
            let problem = if !is_new_cursor {
                format!("its pages go round in a loop: the cursor {cursor:?} came twice")
            } else if pages_without_news >= MAX_PAGES_WITHOUT_NEWS {
                format!("its pages never end: {pages_without_news} in a row had nothing new")
            } else if self.items.len() + undecodable.len() > MAX_ITEMS {
                format!("its pages go on past {MAX_ITEMS} items")
            } else if size > MAX_MESSAGE {
                format!("its pages go on past {} MiB", MAX_MESSAGE >> 20)
            } else if values > MAX_VALUES {
                "its pages go on past a million keys and values".to_owned()
            } else {
                params = Object::new().with("cursor", Raw::of(&cursor));
                continue;
            };
            // What the loop repeated is not a second fault.
            let mut kept = HashSet::new();
            self.items.retain(|item| kept.insert(item.to_string()));
            return exchange
                .attach_to(TestResult::fail(problem).with_expected("a last page, which has no `nextCursor`"));
        }
        if !undecodable.is_empty() {
            return TestResult::from_problems(TestStatus::Failed, undecodable);
        }
        self.state = State::Whole;
        let noun = match self.kind {
            ListKind::Tools => "tool",
            ListKind::Resources => "resource",
            ListKind::Templates => "template",
            ListKind::Prompts => "prompt",
        };
        let pages = if cursors.is_empty() { String::new() } else { format!(" on {} pages", cursors.len() + 1) };
        TestResult::found(counted(self.items.len(), noun) + &pages)
    }

    fn name_of(&self, item: &Raw) -> String {
        match item.object().and_then(|fields| fields.read::<String>(self.kind.identifying_key())) {
            Some(name) => format!("`{name}`"),
            None => "an item".to_owned(),
        }
    }

    /// The items of a page, and the cursor of the next. An empty cursor ends the list only in the legacy era.
    fn page(&self, exchange: &Exchange, is_modern: bool) -> Result<(Vec<Raw>, Option<String>), String> {
        let method = self.kind.method();
        let key = self.kind.key();
        let page = exchange.reply.as_ref().ok().and_then(|reply| reply.0.as_ref().ok());
        let page = page.ok_or_else(|| format!("it answered `{method}` with an error"))?;
        let items = page.get(key).and_then(Raw::items).ok_or_else(|| format!("its answer has no list of `{key}`"))?;
        let Some(cursor) = page.get("nextCursor") else { return Ok((items, None)) };
        let cursor: Option<String> = cursor.read().ok_or("its `nextCursor` is not a string")?;
        Ok((items, cursor.filter(|cursor| is_modern || !cursor.is_empty())))
    }
}
