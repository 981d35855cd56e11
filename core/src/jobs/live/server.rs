//! What a shell provides: `GET` requests to an API server.

use std::collections::HashMap;

use super::ApiResource;
use crate::syntax::Tree;

pub trait ApiServer {
    /// The body of each path, such as `/api/v1/namespaces/agents/services`, in order. They may be fetched at once.
    fn get(&self, paths: &[String]) -> Vec<Result<String, ApiFailure>>;
}

/// Why a request has no answer. Each text is one line, with no secret in it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ApiFailure {
    #[error("the account may not read the list of API groups")]
    Forbidden,
    #[error("the server has no list of API groups, so it is no Kubernetes API server")]
    NotFound,
    /// The login has expired, or could not be made.
    #[error("not logged in: {0}")]
    NotLoggedIn(String),
    #[error("{0}")]
    Unreachable(String),
}

/// The versions of each API group that the cluster serves, the preferred one first.
pub(super) struct ServedGroups(HashMap<String, Vec<String>>);

impl ServedGroups {
    /// Every account may ask this. A request for a resource that is not installed would only be forbidden.
    pub fn ask(server: &dyn ApiServer) -> Result<Self, ApiFailure> {
        let body = server.get(&["/apis".into()]).pop().unwrap_or(Err(ApiFailure::NotFound))?;
        let tree = Tree::from_json(body.as_bytes()).map_err(|_| ApiFailure::NotFound)?;
        let groups = tree.root().get("groups").present().ok_or(ApiFailure::NotFound)?.items().map(|group| {
            let versions = group.get("versions").items().map(|version| version.get("version").text().to_owned());
            (group.name().to_owned(), versions.collect())
        });
        Ok(Self(groups.chain([(String::new(), vec!["v1".into()])]).collect()))
    }

    /// The versions in which the resource may be found, in the order in which to try them.
    pub fn versions_of(&self, resource: &ApiResource) -> Vec<&str> {
        let mut versions: Vec<_> = self.0.get(&*resource.group).into_iter().flatten().map(String::as_str).collect();
        versions.sort_by_key(|version| *version != resource.version);
        versions
    }
}
