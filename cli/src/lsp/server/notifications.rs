//! What the editor says has happened.

use anyhow::Result;
use lsp_server::Notification;
use lsp_types::{
    DidChangeTextDocumentParams, DidChangeWatchedFilesParams, DidChangeWorkspaceFoldersParams,
    DidCloseTextDocumentParams, DidOpenTextDocumentParams, WorkspaceFolder,
};
use plimsoll_core::store::is_profile;
use plimsoll_core::store::selection::{is_searched, is_usually_ignored};
use serde::de::DeserializeOwned;

use super::{OpenFile, Server};
use crate::lsp::{capabilities, text, uri};
use crate::output;

impl Server {
    pub(super) fn on_notification(&mut self, notification: Notification) -> Result<()> {
        match notification.method.as_str() {
            "initialized" => self.initialized(),
            "textDocument/didOpen" => self.with_params(notification, Self::opened),
            "textDocument/didChange" => self.with_params(notification, Self::changed),
            "textDocument/didSave" => self.saved(),
            "$/cancelRequest" => self.with_params(notification, Self::cancel),
            "textDocument/didClose" => self.with_params(notification, Self::closed),
            "workspace/didChangeWatchedFiles" => self.with_params(notification, Self::changed_on_disk),
            "workspace/didChangeWorkspaceFolders" => self.with_params(notification, Self::changed_folders),
            _ => Ok(()),
        }
    }

    /// Why they cannot be read is not said, since that would repeat a value.
    fn with_params<P: DeserializeOwned>(
        &mut self,
        Notification { method, params }: Notification,
        handle: fn(&mut Self, P) -> Result<()>,
    ) -> Result<()> {
        let Ok(params) = serde_json::from_value(params) else {
            output::note(format_args!("note: ignored a `{method}` whose parameters are not as the protocol has them"));
            return Ok(());
        };
        handle(self, params)
    }

    fn initialized(&mut self) -> Result<()> {
        if self.client.watches_files {
            self.ask("client/registerCapability", capabilities::file_watcher())?;
        }
        self.check_now()
    }

    fn opened(
        &mut self,
        DidOpenTextDocumentParams { text_document: document }: DidOpenTextDocumentParams,
    ) -> Result<()> {
        let Some(file) = self.snapshot.path_of(&document.uri) else { return Ok(()) };
        let known = self.checked.as_ref().and_then(|checked| checked.verdict.text(&file));
        self.revision += u64::from(known.is_some_and(|text| text != document.text));
        self.snapshot.buffers.insert(file.clone(), document.text);
        self.open.insert(file.clone(), OpenFile { uri: document.uri, version: document.version });
        self.edited(&file)
    }

    fn changed(&mut self, params: DidChangeTextDocumentParams) -> Result<()> {
        let Some(file) = self.snapshot.path_of(&params.text_document.uri) else { return Ok(()) };
        let Some((open, buffer)) = self.open.get_mut(&file).zip(self.snapshot.buffers.get_mut(&file)) else {
            return Ok(());
        };
        self.revision += 1;
        open.version = params.text_document.version;
        params.content_changes.into_iter().for_each(|change| text::apply(buffer, change));
        self.edited(&file)
    }

    fn edited(&mut self, file: &str) -> Result<()> {
        let Some(checked) = &mut self.checked else { return self.check_now() };
        let is_known = checked.verdict.text(file).is_some();
        let affected = checked.verdict.edit(file, &self.snapshot.buffers[file]);
        if !is_known || is_profile(file) {
            return self.check_now();
        }
        self.check_after_pause();
        affected.iter().filter(|other| *other != file).try_for_each(|other| self.publish_if_changed(other))?;
        self.publish(file)
    }

    fn saved(&mut self) -> Result<()> {
        self.cache.forget_failures();
        self.check_now()
    }

    /// What was not saved is gone, so the file is read again.
    fn closed(&mut self, params: DidCloseTextDocumentParams) -> Result<()> {
        let Some(file) = self.snapshot.path_of(&params.text_document.uri) else { return Ok(()) };
        self.revision += 1;
        self.open.remove(&file);
        self.snapshot.buffers.remove(&file);
        self.check_now()
    }

    fn changed_on_disk(&mut self, params: DidChangeWatchedFilesParams) -> Result<()> {
        let matters = |file: String| {
            let below = self.snapshot.folders.iter().find_map(|folder| file.strip_prefix(folder)).unwrap_or_default();
            below.split('/').all(|name| is_searched(name) && !is_usually_ignored(name))
        };
        if params.changes.iter().filter_map(|change| self.snapshot.path_of(&change.uri)).any(matters) {
            self.check_now()?;
        }
        Ok(())
    }

    fn changed_folders(
        &mut self,
        DidChangeWorkspaceFoldersParams { event }: DidChangeWorkspaceFoldersParams,
    ) -> Result<()> {
        let path = |folder: &WorkspaceFolder| uri::to_path(&folder.uri);
        let removed: Vec<_> = event.removed.iter().filter_map(path).collect();
        self.snapshot.folders.retain(|folder| !removed.contains(folder));
        self.snapshot.folders.extend(event.added.iter().filter_map(path));
        self.check_now()
    }
}
