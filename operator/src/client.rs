//! Performs core's writes.

use std::time::Duration;

use kube::api::{
    ApiResource, DeleteParams, DynamicObject, ListParams, Patch, PatchParams, Preconditions, PropagationPolicy,
};
use kube::core::GroupVersionKind;
use kube::{Api, Client};
use plimsoll_core::operator::{Action, Live, MANAGER, WatchedKind, Write};
use serde_json::{Value, json};

/// Longer than an admission webhook may take.
const TIME_LIMIT: Duration = Duration::from_secs(40);

#[derive(Clone)]
pub struct Cluster {
    pub client: Client,
    /// The operator's own.
    pub namespace: String,
}

#[derive(Debug)]
pub struct Failure {
    /// The HTTP status, if the API server answered.
    pub code: Option<u16>,
    pub message: String,
}

impl Failure {
    fn timed_out() -> Self {
        Self { code: None, message: format!("no answer within {TIME_LIMIT:?}") }
    }

    /// Whether the object had changed since the write was planned.
    pub fn is_stale(&self) -> bool {
        self.code == Some(409)
    }
}

impl From<kube::Error> for Failure {
    fn from(error: kube::Error) -> Self {
        match error {
            kube::Error::Api(status) => Self { code: Some(status.code), message: status.message },
            other => Self { code: None, message: other.to_string() },
        }
    }
}

pub fn resource(kind: WatchedKind) -> ApiResource {
    let (group, version) = kind.group_and_version();
    ApiResource::from_gvk_with_plural(&GroupVersionKind::gvk(group, version, kind.name()), kind.plural())
}

impl Cluster {
    pub async fn connect(namespace: Option<&str>) -> kube::Result<Self> {
        let client = Client::try_default().await?;
        Ok(Self { namespace: namespace.unwrap_or(client.default_namespace()).into(), client })
    }

    /// With no namespace, for all of them.
    pub fn api(&self, kind: WatchedKind, namespace: Option<&str>) -> Api<DynamicObject> {
        match namespace {
            Some(namespace) => Api::namespaced_with(self.client.clone(), namespace, &resource(kind)),
            None => Api::all_with(self.client.clone(), &resource(kind)),
        }
    }

    /// One whole object, if it exists.
    pub async fn fetch(&self, kind: WatchedKind, namespace: &str, name: &str) -> Result<Option<Live>, Failure> {
        let api = self.api(kind, Some(namespace).filter(|_| kind != WatchedKind::Namespace));
        let request = async {
            if !kind.is_watched() {
                return api.get_opt(name).await;
            }
            // The right to list is one that it has anyway.
            Ok(api.list(&ListParams::default().fields(&format!("metadata.name={name}"))).await?.items.pop())
        };
        let object = tokio::time::timeout(TIME_LIMIT, request).await.map_err(|_| Failure::timed_out())??;
        Ok(object.map(|object| Live { kind, json: json!(object) }))
    }

    /// Gives the object as it now is, unless the write was a deletion.
    pub async fn write(&self, namespace: &str, write: &Write, dry_run: bool) -> Result<Option<Value>, Failure> {
        let (api, name) = (self.api(write.kind, Some(namespace)), &write.name);
        let params = PatchParams { dry_run, ..PatchParams::apply(MANAGER) }.validation_strict();
        let request = async {
            match &write.action {
                Action::Apply(object) => api.patch(name, &params.force(), &Patch::Apply(object)).await.map(Some),
                Action::Patch(patch) => api.patch(name, &params, &Patch::Merge(patch)).await.map(Some),
                Action::Report(patch) => api.patch_status(name, &params, &Patch::Merge(patch)).await.map(Some),
                Action::Delete { uid, version, foreground } => {
                    let policy =
                        if *foreground { PropagationPolicy::Foreground } else { PropagationPolicy::Background };
                    let params = DeleteParams {
                        dry_run,
                        propagation_policy: Some(policy),
                        preconditions: Some(Preconditions {
                            uid: Some(uid.clone()),
                            resource_version: Some(version.clone()),
                        }),
                        ..DeleteParams::default()
                    };
                    api.delete(name, &params).await.map(|_| None)
                }
            }
        };
        match tokio::time::timeout(TIME_LIMIT, request).await {
            // An object that has gone has changed, too.
            Ok(Err(kube::Error::Api(status))) if status.code == 404 && !matches!(write.action, Action::Apply(_)) => {
                Err(Failure { code: Some(409), message: status.message })
            }
            Ok(result) => Ok(result?.map(|object| json!(object))),
            Err(_) => Err(Failure::timed_out()),
        }
    }
}
