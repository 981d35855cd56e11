//! `plimsoll lsp`: the language server.
//!
//! One thread owns the state, and answers each keystroke from core's [`LiveVerdict`](plimsoll_core::editor::LiveVerdict). Whatever reads the
//! whole repository or runs a build happens on another, and comes back as an [`Event`].

mod actions;
mod capabilities;
mod checker;
mod diagnostics;
mod event;
mod lookups;
mod server;
mod snapshot;
mod text;
mod transport;
mod uri;

use std::path::Path;
use std::sync::mpsc;
use std::{io, thread};

use anyhow::Result;

use self::event::Event;
use self::server::Server;
use self::snapshot::Settings;
use crate::args::Lsp;
use crate::exit::Exit;

pub fn run(args: Lsp, profile: Option<&Path>) -> Result<Exit> {
    let settings = Settings::new(args, profile)?;
    let (sender, events) = mpsc::channel();
    let server = Server::new(settings, sender.clone())?;
    thread::spawn(move || {
        let mut input = io::stdin().lock();
        let frames = std::iter::from_fn(|| transport::read(&mut input).ok().flatten());
        frames.map(Event::Received).chain([Event::Disconnected]).try_for_each(|event| sender.send(event).ok())
    });
    server.serve(&events)
}
