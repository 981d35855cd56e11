//! Follows the profile's ConfigMap, and keeps a copy of the last good profile for the next leader.

use std::pin::pin;
use std::sync::Arc;

use futures::StreamExt;
use futures::channel::oneshot;
use kube::runtime::WatchStreamExt;
use kube::runtime::watcher::watch_object;
use plimsoll_core::Profile;
use plimsoll_core::operator::{Live, ProfileInForce, WatchCache, WatchedKind, Write, choose_profile, retry_delay};
use serde_json::{Value, json};
use tokio::sync::watch;
use tracing::{info, warn};

use crate::Options;
use crate::client::{Cluster, Failure};
use crate::events::Events;
use crate::metrics::Metrics;

pub struct Source {
    cluster: Cluster,
    name: String,
    copy_name: String,
    events: Events,
    metrics: Arc<Metrics>,
}

impl Source {
    pub fn new(cluster: &Cluster, options: &Options, events: Events, metrics: Arc<Metrics>) -> Self {
        let [name, copy_name] = ["profile", "last-good-profile"].map(|suffix| format!("{}-{suffix}", options.name));
        Self { cluster: cluster.clone(), name, copy_name, events, metrics }
    }

    /// Never returns. `read` is told once the first choice is made.
    pub async fn follow(
        self,
        current: watch::Sender<Option<Arc<Profile>>>,
        cache: Arc<WatchCache>,
        read: oneshot::Sender<()>,
    ) {
        let api = self.cluster.api(WatchedKind::ConfigMap, Some(&self.cluster.namespace));
        let (mut changes, mut read) = (pin!(watch_object(api, &self.name).default_backoff()), Some(read));
        while let Some(change) = changes.next().await {
            let map = match change {
                Ok(map) => map.map(|map| json!(map)),
                Err(error) => {
                    warn!(%error, "cannot watch the profile");
                    continue;
                }
            };
            let ProfileInForce { profile, complaint } = self.choose_until_kept(map.as_ref()).await;
            self.metrics.profile_valid.set(complaint.is_none().into());
            if let Some(complaint) = complaint {
                warn!(config_map = self.name, error = complaint.message, "the profile is refused");
                map.into_iter()
                    .for_each(|map| self.events.publish(&Live::new(WatchedKind::ConfigMap, map), [complaint.clone()]));
            }
            let profile = profile.map(|(profile, _)| Arc::new(profile));
            if profile.is_some() && *current.borrow() != profile {
                info!(config_map = self.name, "a profile takes effect");
                current.send_replace(profile);
                cache.wake_all();
            }
            read.take().map(|read| read.send(()));
        }
    }

    /// A profile takes effect only once its copy is stored, so that a restart never goes back to an older one.
    async fn choose_until_kept(&self, map: Option<&Value>) -> ProfileInForce {
        let mut failures = 0;
        loop {
            match self.choose(map).await {
                Ok(choice) => return choice,
                Err(failure) => warn!(config_map = self.copy_name, error = failure.message, "cannot keep the profile"),
            }
            failures += 1;
            tokio::time::sleep(retry_delay(failures)).await;
        }
    }

    async fn choose(&self, map: Option<&Value>) -> Result<ProfileInForce, Failure> {
        let namespace = &self.cluster.namespace;
        let copy = self.cluster.api(WatchedKind::ConfigMap, Some(namespace)).get_opt(&self.copy_name).await?;
        let copy = copy.map(|copy| json!(copy));
        let last_good = copy.as_ref().and_then(|copy| copy["data"][ProfileInForce::KEY].as_str());
        let choice = choose_profile(map, last_good);
        if let Some((_, text)) = choice.profile.as_ref().filter(|(_, text)| last_good != Some(text)) {
            let object = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": self.copy_name}, "data": {ProfileInForce::KEY: text}});
            let copy = copy.map(|copy| Live::new(WatchedKind::ConfigMap, copy));
            self.cluster.write(namespace, &Write::apply(WatchedKind::ConfigMap, object, copy.as_ref()), false).await?;
        }
        Ok(choice)
    }
}
