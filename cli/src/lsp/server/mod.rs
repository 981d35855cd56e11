//! The server's state, and its loop.

mod fixes;
mod notifications;
mod publishing;
mod requests;

use std::collections::{HashMap, VecDeque};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use anyhow::Result;
use lsp_server::{Message, Request};
use lsp_types::{PublishDiagnosticsParams, Uri};
use plimsoll_core::session::Cache;
use serde_json::Value;

use super::capabilities::Client;
use super::checker;
use super::diagnostics::Checked;
use super::event::Event;
use super::snapshot::{Buffers, Settings, Snapshot};
use super::transport::{self, Frame};
use crate::exit::Exit;

/// How long the typing must pause before the whole repository is checked again.
const PAUSE: Duration = Duration::from_millis(300);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Starting,
    Running,
    ShutDown,
}

struct OpenFile {
    uri: Uri,
    version: i32,
}

pub struct Server {
    phase: Phase,
    client: Client,
    snapshot: Snapshot,
    open: HashMap<String, OpenFile>,
    /// Counts the changes to buffers.
    revision: u64,
    /// `None` until the first check has ended.
    checked: Option<Checked>,
    /// The requests that came before it.
    waiting: Vec<Request>,
    fixes: VecDeque<fixes::Queued>,
    is_fixing: bool,
    /// What the editor shows now.
    published: HashMap<String, PublishDiagnosticsParams>,
    next_check: Option<Instant>,
    /// The token of the progress that the editor shows while targets are built.
    progress: Option<String>,
    requests_sent: i32,
    cache: Cache,
    checker: Sender<Snapshot>,
    events: Sender<Event>,
}

impl Server {
    pub fn new(settings: Settings, events: Sender<Event>) -> Result<Self> {
        let cache = Cache::default();
        Ok(Self {
            phase: Phase::Starting,
            client: Client::default(),
            snapshot: Snapshot { settings: settings.into(), folders: Vec::new(), buffers: Buffers::new() },
            open: HashMap::new(),
            revision: 0,
            checked: None,
            waiting: Vec::new(),
            fixes: VecDeque::new(),
            is_fixing: false,
            published: HashMap::new(),
            next_check: None,
            progress: None,
            requests_sent: 0,
            checker: checker::start(cache.clone(), events.clone())?,
            cache,
            events,
        })
    }

    /// As the protocol asks, the exit code is 1 if the editor leaves without a `shutdown`.
    pub fn serve(mut self, events: &Receiver<Event>) -> Result<Exit> {
        loop {
            let wait = self.next_check.map_or(Duration::MAX, |due| due.saturating_duration_since(Instant::now()));
            match events.recv_timeout(wait) {
                Ok(Event::Received(Frame::Message(Message::Notification(it)))) if it.method == "exit" => break,
                Ok(Event::Disconnected) | Err(RecvTimeoutError::Disconnected) => break,
                Ok(event) => self.handle(event)?,
                Err(RecvTimeoutError::Timeout) => self.check_now()?,
            }
        }
        Ok(if self.phase == Phase::ShutDown { Exit::Clean } else { Exit::Findings })
    }

    fn handle(&mut self, event: Event) -> Result<()> {
        match event {
            Event::Received(Frame::Message(Message::Request(request))) => self.on_request(request)?,
            Event::Received(Frame::Malformed { id, code, reason }) => transport::refuse(&id, code, &reason)?,
            Event::Answered(response, revision) => self.on_fixed(response, revision)?,
            _ if self.phase != Phase::Running => {}
            Event::Received(Frame::Message(Message::Notification(it))) => self.on_notification(it)?,
            Event::Building => self.begin_progress()?,
            Event::Checked(checked) => self.on_checked(*checked)?,
            Event::Received(Frame::Message(Message::Response(_))) | Event::Disconnected => {}
        }
        Ok(())
    }

    fn on_checked(&mut self, mut checked: Checked) -> Result<()> {
        // The typing has gone on during the check.
        for (file, text) in &self.snapshot.buffers {
            checked.verdict.edit(file, text);
        }
        self.announce_failure(&checked)?;
        self.checked = Some(checked);
        self.publish_all()?;
        self.end_progress()?;
        self.answer_waiting()
    }

    fn check_now(&mut self) -> Result<()> {
        self.next_check = None;
        Ok(self.checker.send(self.snapshot.clone())?)
    }

    fn check_after_pause(&mut self) {
        self.next_check = Some(Instant::now() + PAUSE);
    }

    /// Nothing depends on the editor's answer.
    fn ask(&mut self, method: &str, params: Value) -> Result<()> {
        self.requests_sent += 1;
        Ok(transport::send(Request::new(self.requests_sent.into(), method.into(), params))?)
    }
}
