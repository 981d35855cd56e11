//! Stands in for the pod webhooks, so that the API server judges each pod with what they add to it.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use axum::extract::State;
use axum::routing::post;
use axum::{Json, Router};
use axum_server::tls_rustls::RustlsConfig;
use base64::prelude::{BASE64_STANDARD, Engine};
use plimsoll_tests::{Cluster, free_port};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use super::data::{Incident, Obstacle};
use super::objects::{items, store, text};

/// What becomes of the pods in one namespace.
#[derive(Clone, Default)]
struct Treatment {
    additions: Vec<Value>,
    obstacle: Option<Obstacle>,
}

type Treatments = Arc<Mutex<BTreeMap<String, Treatment>>>;

pub struct Webhooks {
    treatments: Treatments,
    port: u16,
    _server: Runtime,
}

impl Webhooks {
    pub fn start(cluster: &Cluster) -> Self {
        let (treatments, port, server) = (Treatments::default(), free_port(), Runtime::new().unwrap());
        let routes = Router::new().route("/inject", post(inject)).route("/obstruct", post(obstruct));
        let service = routes.with_state(Arc::clone(&treatments)).into_make_service();
        let tls = RustlsConfig::from_pem_file(cluster.folder().join("tls.crt"), cluster.folder().join("tls.key"));
        let address = std::net::SocketAddr::from(([127, 0, 0, 1], port));
        server.spawn(axum_server::bind_rustls(address, server.block_on(tls).unwrap()).serve(service));

        let webhooks = Self { treatments, port, _server: server };
        let injector = json!({"name": "inject.plimsoll.example", "timeoutSeconds": 30});
        webhooks.register(cluster, "inject", injector);
        webhooks
    }

    pub fn treat(&self, cluster: &Cluster, namespace: &str, additions: Vec<Value>, incident: &Incident) {
        let treatment = Treatment { additions, obstacle: incident.webhook.clone() };
        self.treatments.lock().unwrap().insert(namespace.into(), treatment);
        if let Some(obstacle) = &incident.webhook {
            let webhook = json!({
                "name": obstacle.name,
                "timeoutSeconds": if obstacle.denies.is_some() { 30 } else { 1 },
                "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}},
            });
            self.register(cluster, "obstruct", webhook);
        }
    }

    fn register(&self, cluster: &Cluster, route: &str, mut webhook: Value) {
        let url = format!("https://127.0.0.1:{}/{route}", self.port);
        webhook["clientConfig"] = json!({"url": url, "caBundle": BASE64_STANDARD.encode(&cluster.ca)});
        webhook["rules"] =
            json!([{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]}]);
        webhook["admissionReviewVersions"] = json!(["v1"]);
        webhook["sideEffects"] = json!("None");
        let configuration = json!({
            "apiVersion": "admissionregistration.k8s.io/v1",
            "kind": "MutatingWebhookConfiguration",
            "metadata": {"name": webhook["name"]},
            "webhooks": [webhook],
        });
        store(&cluster.api("admin"), &configuration);
    }
}

fn treatment(treatments: &Treatments, review: &Value) -> Treatment {
    treatments.lock().unwrap().get(text(&review["request"]["namespace"])).cloned().unwrap_or_default()
}

fn answer(review: &Value, mut response: Value) -> Json<Value> {
    response["uid"] = review["request"]["uid"].clone();
    Json(json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response}))
}

async fn inject(State(treatments): State<Treatments>, Json(review): Json<Value>) -> Json<Value> {
    let append = |list: &mut Value, more: &Value| *list = [items(list), items(more)].concat().into();
    let mut spec = review["request"]["object"]["spec"].clone();
    for additions in treatment(&treatments, &review).additions {
        for key in ["env", "volumeMounts"] {
            append(&mut spec["containers"][0][key], &additions[key]);
        }
        for key in ["volumes", "initContainers"] {
            append(&mut spec[key], &additions[key]);
        }
    }
    let patch = json!([{"op": "replace", "path": "/spec", "value": spec}]).to_string();
    answer(&review, json!({"allowed": true, "patchType": "JSONPatch", "patch": BASE64_STANDARD.encode(patch)}))
}

async fn obstruct(State(treatments): State<Treatments>, Json(review): Json<Value>) -> Json<Value> {
    match treatment(&treatments, &review).obstacle.and_then(|obstacle| obstacle.denies) {
        Some(message) => answer(&review, json!({"allowed": false, "status": {"code": 403, "message": message}})),
        None => std::future::pending().await,
    }
}
