//! What the editor asks.

use anyhow::Result;
use lsp_server::{ErrorCode, Request, RequestId, Response, ResponseError};
use lsp_types::{CodeAction, CodeActionParams, TextDocumentPositionParams};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::fixes::Work;
use super::{Phase, Server};
use crate::lsp::actions::{self, Chosen};
use crate::lsp::capabilities::{self, Client};
use crate::lsp::diagnostics::Checked;
use crate::lsp::{lookups, transport};

enum Answer {
    Now(Value),
    /// It takes a look at the whole repository, and perhaps builds.
    Later(Work),
}

impl Server {
    pub(super) fn on_request(&mut self, request: Request) -> Result<()> {
        let answer = match (self.phase, request.method.as_str(), &self.checked) {
            (Phase::Starting, "initialize", _) => Ok(self.initialize(&request.params)),
            (Phase::Starting, ..) => Err(error(ErrorCode::ServerNotInitialized, "send `initialize` first")),
            (Phase::ShutDown, ..) => Err(error(ErrorCode::InvalidRequest, "the server has been shut down")),
            (Phase::Running, "initialize", _) => Err(error(ErrorCode::InvalidRequest, "the server is running already")),
            (Phase::Running, "shutdown", _) => {
                (self.phase, self.next_check) = (Phase::ShutDown, None);
                Ok(Answer::Now(Value::Null))
            }
            (Phase::Running, "textDocument/completion", _) => params(&request).map(|at| self.completion(&at)),
            (Phase::Running, "textDocument/hover" | "textDocument/codeAction" | "codeAction/resolve", None) => {
                self.waiting.push(request);
                return Ok(());
            }
            (Phase::Running, "textDocument/hover", Some(checked)) => {
                params(&request).map(|at| self.hover(checked, &at))
            }
            (Phase::Running, "textDocument/codeAction", Some(checked)) => {
                params(&request).map(|params| self.code_actions(checked, &params))
            }
            (Phase::Running, "codeAction/resolve", Some(checked)) => {
                params(&request).and_then(|action| resolve(checked, action))
            }
            (Phase::Running, ..) => Err(error(ErrorCode::MethodNotFound, "plimsoll does not have this method")),
        };
        self.answer(request.id, answer)?;
        if self.phase == Phase::ShutDown { self.answer_waiting() } else { Ok(()) }
    }

    pub(super) fn answer_waiting(&mut self) -> Result<()> {
        std::mem::take(&mut self.waiting).into_iter().try_for_each(|request| self.on_request(request))
    }

    fn answer(&mut self, id: RequestId, answer: Result<Answer, ResponseError>) -> Result<()> {
        let response_result = match answer {
            Ok(Answer::Now(value)) => Ok(value),
            Err(error) => Err(error),
            Ok(Answer::Later(work)) => return self.queue_fix(id, work),
        };
        Ok(transport::send(Response { id, response_result })?)
    }

    fn initialize(&mut self, params: &Value) -> Answer {
        (self.phase, self.client) = (Phase::Running, Client::read(params));
        self.snapshot.folders = std::mem::take(&mut self.client.folders);
        Answer::Now(capabilities::of_server())
    }

    fn completion(&self, at: &TextDocumentPositionParams) -> Answer {
        let file = self.snapshot.path_of(&at.text_document.uri);
        let items = file.and_then(|file| lookups::completion(&self.snapshot, &file, at.position));
        Answer::Now(json!(items.unwrap_or_default()))
    }

    fn hover(&self, checked: &Checked, at: &TextDocumentPositionParams) -> Answer {
        let file = self.snapshot.path_of(&at.text_document.uri);
        Answer::Now(json!(file.and_then(|file| lookups::hover(&self.snapshot, checked, &file, at.position))))
    }

    fn code_actions(&self, checked: &Checked, params: &CodeActionParams) -> Answer {
        let file = self.snapshot.path_of(&params.text_document.uri);
        let mut offered = file.map(|file| actions::offer(checked, &file, params)).unwrap_or_default();
        if self.client.resolves_edits || offered.is_empty() {
            return Answer::Now(json!(offered));
        }
        actions::shorten(&mut offered);
        let chosen: Vec<_> = offered.into_iter().filter_map(|action| Chosen::new(action, checked).ok()).collect();
        Answer::Later(Box::new(|fixer| {
            let Ok(verdict) = fixer.judge() else { return Ok(json!([])) };
            Ok(chosen
                .into_iter()
                .filter_map(|chosen| fixer.resolve(chosen, &verdict).ok())
                .map(|action| json!(action))
                .collect())
        }))
    }
}

fn resolve(checked: &Checked, action: CodeAction) -> Result<Answer, ResponseError> {
    let chosen = Chosen::new(action, checked).map_err(failed)?;
    Ok(Answer::Later(Box::new(|fixer| Ok(json!(fixer.resolve(chosen, &fixer.judge()?)?)))))
}

fn params<P: DeserializeOwned>(request: &Request) -> Result<P, ResponseError> {
    P::deserialize(&request.params)
        .map_err(|_| error(ErrorCode::InvalidParams, "the parameters are not as the protocol has them"))
}

pub(super) fn failed(cause: anyhow::Error) -> ResponseError {
    error(ErrorCode::RequestFailed, &format!("{cause:#}"))
}

fn error(code: ErrorCode, message: &str) -> ResponseError {
    ResponseError { code: code as i32, message: message.into(), data: None }
}
