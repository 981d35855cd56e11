//! Feeds the cache.

use std::pin::pin;
use std::sync::Arc;

use futures::StreamExt;
use futures::channel::oneshot;
use kube::runtime::WatchStreamExt;
use kube::runtime::watcher::{self, Event};
use plimsoll_core::operator::Live;
use serde_json::json;
use tracing::warn;

use crate::cache::{Cache, Scope};
use crate::client::Cluster;

/// Small pages keep the first list from setting the peak of memory.
const PAGE_SIZE: u32 = 100;

/// Never returns. `listed` is told once the cache has all that there is.
pub async fn feed(cluster: Cluster, scope: Scope, cache: Arc<Cache>, listed: oneshot::Sender<()>) {
    let api = cluster.api(scope.kind, scope.namespace.as_deref());
    let mut events = pin!(watcher::watcher(api, watcher::Config::default().page_size(PAGE_SIZE)).default_backoff());
    let mut listed = Some(listed);
    let mut end_list = || {
        cache.list_ends(&scope);
        listed.take().map(|listed| listed.send(()));
    };
    let live = |object| Live::new(scope.kind, json!(object));
    while let Some(event) = events.next().await {
        match event {
            Ok(Event::Init) => cache.list_begins(&scope),
            Ok(Event::InitApply(object) | Event::Apply(object)) => cache.observe(&scope, &live(object), true),
            Ok(Event::Delete(object)) => cache.observe(&scope, &live(object), false),
            Ok(Event::InitDone) => end_list(),
            Err(watcher::Error::InitialListFailed(kube::Error::Api(status)))
                if status.code == 404 && scope.kind.is_optional() =>
            {
                end_list();
            }
            Err(error) => warn!(kind = scope.kind.name(), namespace = scope.namespace, %error, "cannot watch"),
        }
    }
}
