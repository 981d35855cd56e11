//! What the server shows without being asked: diagnostics, and that targets are being built.

use std::collections::BTreeSet;

use anyhow::Result;
use lsp_server::Notification;
use lsp_types::{Diagnostic, MessageType, PublishDiagnosticsParams, Uri};
use serde_json::{Value, json};

use super::Server;
use crate::lsp::diagnostics::Checked;
use crate::lsp::{transport, uri};

impl Server {
    pub(super) fn publish_all(&mut self) -> Result<()> {
        let found = self.checked.iter().flat_map(|checked| checked.files()).map(String::from);
        let files: BTreeSet<_> = found.chain(self.published.keys().chain(self.open.keys()).cloned()).collect();
        files.iter().try_for_each(|file| self.publish_if_changed(file))
    }

    /// An open file is told once that it has no findings.
    pub(super) fn publish_if_changed(&mut self, file: &str) -> Result<()> {
        let Some(diagnostics) = self.diagnostics(file) else { return Ok(()) };
        let is_news = match self.published.get(file) {
            Some(shown) => shown.diagnostics != diagnostics || self.uri_of(file).as_ref() != Some(&shown.uri),
            None => !diagnostics.is_empty() || self.open.contains_key(file),
        };
        if is_news { self.send_diagnostics(file, diagnostics) } else { Ok(()) }
    }

    pub(super) fn publish(&mut self, file: &str) -> Result<()> {
        self.diagnostics(file).map_or(Ok(()), |diagnostics| self.send_diagnostics(file, diagnostics))
    }

    /// `None` for a file that was opened after the check began, and that the next one will judge.
    fn diagnostics(&self, file: &str) -> Option<Vec<Diagnostic>> {
        let (checked, is_open) = (self.checked.as_ref()?, self.open.contains_key(file));
        let diagnostics = checked.diagnostics(file, is_open);
        let is_judged = !diagnostics.is_empty() || checked.verdict.has(file) || self.published.contains_key(file);
        is_judged.then_some(diagnostics)
    }

    fn uri_of(&self, file: &str) -> Option<Uri> {
        self.open.get(file).map(|open| open.uri.clone()).or_else(|| uri::from_path(file))
    }

    fn send_diagnostics(&mut self, file: &str, diagnostics: Vec<Diagnostic>) -> Result<()> {
        let Some(uri) = self.uri_of(file) else { return Ok(()) };
        let send = |params: &_| transport::send(Notification::new("textDocument/publishDiagnostics".into(), params));
        // The editor has opened the file by another path, or closed it.
        if let Some(shown) = self.published.remove(file).filter(|shown| shown.uri != uri) {
            send(&PublishDiagnosticsParams::new(shown.uri, Vec::new(), None))?;
        }
        let params = PublishDiagnosticsParams::new(uri, diagnostics, self.open.get(file).map(|open| open.version));
        send(&params)?;
        self.published.insert(file.into(), params);
        Ok(())
    }

    /// Closed files lose their findings then, which must not look like a pass.
    pub(super) fn announce_failure(&self, new: &Checked) -> Result<()> {
        let known = self.checked.as_ref().and_then(|checked| checked.failure.as_ref());
        let Some(failure) = new.failure.as_ref().filter(|failure| Some(*failure) != known) else { return Ok(()) };
        let message =
            json!({"type": MessageType::ERROR, "message": format!("plimsoll has checked nothing: {failure}")});
        Ok(transport::send(Notification::new("window/showMessage".into(), message))?)
    }

    pub(super) fn begin_progress(&mut self) -> Result<()> {
        if self.progress.is_some() || !self.client.shows_progress {
            return Ok(());
        }
        let token = format!("build-{}", self.requests_sent);
        self.ask("window/workDoneProgress/create", json!({"token": token}))?;
        send_progress(self.progress.insert(token), &json!({"kind": "begin", "title": "Building targets"}))
    }

    pub(super) fn end_progress(&mut self) -> Result<()> {
        self.progress.take().map_or(Ok(()), |token| send_progress(&token, &json!({"kind": "end"})))
    }
}

fn send_progress(token: &str, value: &Value) -> Result<()> {
    Ok(transport::send(Notification::new("$/progress".into(), json!({"token": token, "value": value})))?)
}
