//! Queues finished calls for the thread that writes the record. This code runs on the path of a call, so it only copies
//! what will be kept, and hands that over without a lock or a system call, except to start or wake that thread.

use std::sync::atomic::{AtomicI64, AtomicUsize, Ordering};
use std::sync::mpsc::{self, Sender, SyncSender};
use std::sync::{Arc, OnceLock};
use std::thread::{self, Thread};

use parking_lot::Mutex;
use patchbay_config::{Record, ServerId};
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_manager::{CallOutcome, CallResult, EndedCall, Origin};
use patchbay_secrets::Masker;
use patchbay_storage::now_ms;
use patchbay_wire::Object;

use crate::MAX_BODY;
use crate::database::Database;
use crate::retention::Retention;
use crate::writer::Writer;

/// A tool's name is cut to this length.
pub(crate) const MAX_TOOL_BYTES: usize = 256;
/// While the queue holds more than this, further calls are dropped, and the record gets a gap.
const MAX_QUEUED_BYTES: usize = 32 << 20;
/// The writer sleeps between batches, and is woken early once this much is waiting.
pub(crate) const BATCH_BYTES: usize = 512 << 10;
/// The longest character in UTF-8.
const MAX_CHAR_BYTES: usize = 4;

/// A call on its way to the writer.
pub(crate) struct QueuedCall {
    pub(crate) ts: i64,
    pub(crate) origin: Origin,
    pub(crate) server: Option<ServerId>,
    pub(crate) outcome: CallOutcome,
    pub(crate) duration_us: i64,
    pub(crate) arguments_size: usize,
    pub(crate) result_size: usize,
    /// How many calls were dropped just before this one.
    pub(crate) dropped_before: i64,
    /// The tool, the arguments and the result in one allocation. Each may end in the middle of a character.
    text: Vec<u8>,
    tool_end: usize,
    arguments_end: usize,
}

pub(crate) enum Command {
    Flush,
    Close,
    Clear(Option<String>),
    ReplaceDamagedFile,
}

pub(crate) enum Message {
    Call(QueuedCall),
    Command(Command, SyncSender<Result<(), Diagnosis>>),
}

/// The state that the callers and the writer's thread share.
pub(crate) struct QueueState {
    pub(crate) database: Database,
    pub(crate) masker: Masker,
    pub(crate) on_change: Box<dyn Fn() + Send + Sync>,
    /// `None` until the user's settings have been read.
    pub(crate) retention: Mutex<Option<Retention>>,
    /// Why the last batch was not written.
    pub(crate) problem: Mutex<Option<Diagnosis>>,
    pub(crate) queued_bytes: AtomicUsize,
    pub(crate) dropped: AtomicI64,
}

/// The writer's thread ends when the queue is dropped.
pub(crate) struct Queue {
    pub(crate) shared: Arc<QueueState>,
    writer: OnceLock<Option<(Sender<Message>, Thread)>>,
}

impl Queue {
    pub(crate) fn new(database: Database, masker: Masker, on_change: Box<dyn Fn() + Send + Sync>) -> Self {
        let shared = Arc::new(QueueState {
            database,
            masker,
            on_change,
            retention: Mutex::default(),
            problem: Mutex::default(),
            queued_bytes: AtomicUsize::new(0),
            dropped: AtomicI64::new(0),
        });
        Self { shared, writer: OnceLock::new() }
    }

    pub(crate) fn has_started(&self) -> bool {
        self.writer.get().is_some()
    }

    /// Starts the writer's thread the first time. `None` if that has failed.
    fn writer(&self) -> Option<&(Sender<Message>, Thread)> {
        self.writer.get_or_init(|| start_writer(self.shared.clone())).as_ref()
    }

    pub(crate) fn push(&self, call: &EndedCall<'_>) {
        let Some((sender, writer)) = self.writer() else { return };
        let QueueState { queued_bytes, dropped, masker, .. } = &*self.shared;
        if queued_bytes.load(Ordering::Relaxed) > MAX_QUEUED_BYTES {
            dropped.fetch_add(1, Ordering::Relaxed);
            return;
        }
        let mut queued = QueuedCall::copy(call, masker);
        if dropped.load(Ordering::Relaxed) > 0 {
            queued.dropped_before = dropped.swap(0, Ordering::Relaxed);
        }
        let weight = queued.weight();
        let before = queued_bytes.fetch_add(weight, Ordering::Relaxed);
        let _ = sender.send(Message::Call(queued));
        if before < BATCH_BYTES && before + weight >= BATCH_BYTES {
            writer.unpark();
        }
    }

    pub(crate) fn set_retention(&self, retention: Retention) {
        let before = self.shared.retention.lock().replace(retention);
        if before != Some(retention) && self.has_started() {
            // A flush applies the new limits. Nobody waits for that.
            self.send(Command::Flush);
        }
    }

    /// Has the writer do something after all that is queued, and waits for it.
    pub(crate) fn run(&self, command: Command) -> Result<(), Diagnosis> {
        let gone = |_| Err(Diagnosis::new(Code::Io, "the thread that records calls is not running"));
        self.send(command).recv().unwrap_or_else(gone)
    }

    fn send(&self, command: Command) -> mpsc::Receiver<Result<(), Diagnosis>> {
        let (reply, replied) = mpsc::sync_channel(1);
        if let Some((sender, writer)) = self.writer() {
            let _ = sender.send(Message::Command(command, reply));
            writer.unpark();
        }
        replied
    }
}

fn start_writer(shared: Arc<QueueState>) -> Option<(Sender<Message>, Thread)> {
    let (sender, messages) = mpsc::channel();
    match thread::Builder::new().name("activity".into()).spawn(|| Writer::new(shared).run(messages)) {
        Ok(writer) => Some((sender, writer.thread().clone())),
        Err(error) => {
            tracing::warn!(%error, "no call will be recorded");
            None
        }
    }
}

impl QueuedCall {
    fn copy(call: &EndedCall<'_>, masker: &Masker) -> Self {
        let failure;
        let result = match call.result {
            Some(CallResult::Answered(body) | CallResult::Rejected(body)) => Some(body),
            Some(CallResult::Failed(cause)) => {
                failure = Object::of(cause);
                Some(&failure)
            }
            None => None,
        };
        // A little more is copied than is kept, so that the writer can mask the whole of a secret that the cut runs
        // through.
        let room = |size: usize, limit: usize| {
            if size > limit { size.min(limit + masker.longest() + MAX_CHAR_BYTES) } else { size }
        };
        let tool = call.tool.as_bytes();
        let arguments = call.arguments.as_bytes();
        let arguments_size = arguments.len();
        let result_size = result.map_or(0, Object::size);
        let body_room = |size| if call.detail == Record::Full { room(size, MAX_BODY) } else { 0 };
        let tool_end = room(tool.len(), MAX_TOOL_BYTES);
        let arguments_end = tool_end + body_room(arguments_size);
        let result_room = body_room(result_size);

        let mut text = Vec::with_capacity(arguments_end + result_room);
        text.extend_from_slice(&tool[..tool_end]);
        text.extend_from_slice(&arguments[..arguments_end - tool_end]);
        if result_room > 0
            && let Some(result) = result
        {
            let end = if result_room < result_size { arguments_end + result_room } else { usize::MAX };
            write_prefix(result, &mut text, end);
        }
        Self {
            ts: now_ms() as i64,
            origin: call.origin.clone(),
            server: call.server.cloned(),
            outcome: call.outcome,
            duration_us: call.duration.as_micros() as i64,
            arguments_size,
            result_size,
            dropped_before: 0,
            text,
            tool_end,
            arguments_end,
        }
    }

    /// The bytes of memory that the call takes in the queue.
    pub(crate) fn weight(&self) -> usize {
        size_of::<Message>() + self.text.len()
    }

    /// The tool, the arguments and the result. A body that was not kept is empty.
    pub(crate) fn texts(&self) -> [&str; 3] {
        let Self { ref text, tool_end, arguments_end, .. } = *self;
        [&text[..tool_end], &text[tool_end..arguments_end], &text[arguments_end..]].map(|part| {
            str::from_utf8(part).or_else(|cut| str::from_utf8(&part[..cut.valid_up_to()])).unwrap_or_default()
        })
    }
}

/// Appends an object's text until `out` is `end` bytes long, without ever copying the whole of a large one.
fn write_prefix(object: &Object, out: &mut Vec<u8>, end: usize) {
    out.push(b'{');
    for (index, (key, value)) in object.iter().enumerate() {
        if index > 0 {
            out.push(b',');
        }
        // Writing to a `Vec` cannot fail.
        let _ = serde_json::to_writer(&mut *out, key);
        out.push(b':');
        let value = value.as_bytes();
        out.extend_from_slice(&value[..value.len().min(end.saturating_sub(out.len()))]);
        if out.len() >= end {
            return out.truncate(end);
        }
    }
    out.push(b'}');
}
