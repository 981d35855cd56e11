//! What the thread that owns the server's state is told.

use lsp_server::Response;

use super::diagnostics::Checked;
use super::transport::Frame;

pub enum Event {
    Received(Frame),
    Disconnected,
    /// kustomize or Helm has been started.
    Building,
    Checked(Box<Checked>),
    /// The answer to a request that was made at this revision of the buffers.
    Answered(Response, u64),
}
