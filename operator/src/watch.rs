//! Feeds the cache.

use std::pin::pin;
use std::sync::Arc;

use futures::StreamExt;
use futures::channel::oneshot;
use kube::runtime::WatchStreamExt;
use kube::runtime::watcher::{self, Event};
use plimsoll_core::operator::{Live, WatchCache, WatchScope};
use serde_json::json;
use tracing::warn;

use crate::client::Cluster;

/// Small pages keep the first list from setting the peak of memory.
const PAGE_SIZE: u32 = 100;

/// Never returns. `listed` is told once the cache has all that there is, or knows that it cannot.
pub async fn feed(cluster: Cluster, scope: WatchScope, cache: Arc<WatchCache>, listed: oneshot::Sender<()>) {
    let api = cluster.api(scope.kind, scope.namespace.as_deref());
    let mut events = pin!(watcher::watcher(api, watcher::Config::default().page_size(PAGE_SIZE)).default_backoff());
    let mut listed = Some(listed);
    let mut tell = || listed.take().map(|listed| listed.send(()));
    let live = |object| Live::new(scope.kind, json!(object));
    while let Some(event) = events.next().await {
        match event {
            Ok(Event::Init) => cache.list_begins(&scope),
            Ok(Event::InitApply(object) | Event::Apply(object)) => cache.observe(&scope, &live(object), true),
            Ok(Event::Delete(object)) => cache.observe(&scope, &live(object), false),
            Ok(Event::InitDone) => {
                cache.list_ends(&scope);
                tell();
            }
            Err(watcher::Error::InitialListFailed(kube::Error::Api(status)))
                if status.code == 404 && scope.kind.is_optional() =>
            {
                cache.list_ends(&scope);
                tell();
            }
            // The namespace has gone, or is going, with the operator's rights. The others must not wait for it.
            Err(watcher::Error::InitialListFailed(kube::Error::Api(status)))
                if status.code == 403 && scope.namespace.is_some() =>
            {
                warn!(
                    kind = scope.kind.name(),
                    namespace = scope.namespace,
                    "may not list, so this namespace is left alone"
                );
                cache.list_is_refused(&scope);
                tell();
            }
            Err(error) => warn!(kind = scope.kind.name(), namespace = scope.namespace, %error, "cannot watch"),
        }
    }
}
