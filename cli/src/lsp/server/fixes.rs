//! The requests for fixes, which are worked out one at a time on another thread.

use anyhow::Result;
use lsp_server::{ErrorCode, RequestId, Response};
use serde::Deserialize;
use serde_json::Value;

use super::Server;
use super::requests::failed;
use crate::lsp::actions::Fixer;
use crate::lsp::event::Event;
use crate::lsp::transport;

pub type Work = Box<dyn FnOnce(&Fixer) -> Result<Value> + Send>;

pub struct Queued {
    id: RequestId,
    work: Work,
    /// That of the buffers when it was asked for.
    revision: u64,
}

#[derive(Deserialize)]
pub struct Cancel {
    id: RequestId,
}

impl Server {
    pub(super) fn queue_fix(&mut self, id: RequestId, work: Work) -> Result<()> {
        self.fixes.push_back(Queued { id, work, revision: self.revision });
        self.start_next_fix()
    }

    fn start_next_fix(&mut self) -> Result<()> {
        while !self.is_fixing
            && let Some(Queued { id, work, revision }) = self.fixes.pop_front()
        {
            if revision != self.revision {
                refuse_as_outdated(id)?;
                continue;
            }
            let uris = self.open.iter().map(|(file, open)| (file.clone(), open.uri.clone())).collect();
            let fixer = Fixer { snapshot: self.snapshot.clone(), cache: self.cache.clone(), uris };
            let events = self.events.clone();
            self.is_fixing = true;
            std::thread::spawn(move || {
                let response = Response { id, response_result: work(&fixer).map_err(failed) };
                events.send(Event::Answered(response, revision)).ok()
            });
        }
        Ok(())
    }

    pub(super) fn on_fixed(&mut self, response: Response, revision: u64) -> Result<()> {
        self.is_fixing = false;
        if revision == self.revision {
            transport::send(response)?;
        } else {
            refuse_as_outdated(response.id)?;
        }
        self.start_next_fix()
    }

    /// One that has been started is answered as usual.
    pub(super) fn cancel(&mut self, Cancel { id }: Cancel) -> Result<()> {
        let Some(position) = self.fixes.iter().position(|queued| queued.id == id) else { return Ok(()) };
        self.fixes.remove(position);
        Ok(transport::send(Response::new_err(id, ErrorCode::RequestCanceled as i32, "cancelled".into()))?)
    }
}

fn refuse_as_outdated(id: RequestId) -> Result<()> {
    let reason = "the text has changed since the fix was asked for".into();
    Ok(transport::send(Response::new_err(id, ErrorCode::ContentModified as i32, reason))?)
}
