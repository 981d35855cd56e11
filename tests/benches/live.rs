//! `check --live` and `report --live` on 1,000 agents, against `kubectl get` of the same kinds.

use std::process::Command;

use plimsoll_tests::cost::Cost;
use plimsoll_tests::{Api, Cluster, plimsoll, require, samples};

const COUNT: usize = 1000;
const ROUNDS: usize = 7;
/// What `check --live` lists in a cluster whose only CRDs are those of secrets.
const KINDS: &str = "deployments,statefulsets,daemonsets,replicasets,replicationcontrollers,jobs,cronjobs,pods,configmaps,\
                     services,serviceaccounts,secretproviderclasses";

fn main() {
    require!("etcd", "kube-apiserver", "kubectl", "time");
    let cluster = Cluster::start();
    cluster.add_namespace("agents");
    cluster.add_secret_definitions();
    let (api, one) = (cluster.api("admin"), serde_json::json!(samples::agent("name-0")));
    let named = |number| {
        serde_json::from_str::<Vec<serde_json::Value>>(&one.to_string().replace("name-0", &format!("agent-{number}")))
    };
    for object in (0..COUNT).flat_map(|number| named(number).expect("objects")).chain([samples::secret_class("agents")])
    {
        let [api_version, kind] = ["apiVersion", "kind"].map(|key| object[key].as_str().unwrap_or_default());
        let (status, body) = api.request("POST", &Api::collection(api_version, kind, "agents"), Some(&object));
        assert_eq!(status, 201, "{body}");
    }

    let kubeconfig = cluster.kubeconfig("dev");
    let kubectl = || Command::new("kubectl");
    let runs = [
        (kubectl(), format!("get {KINDS} --namespace=agents --output=json"), "\"agent-999\""),
        (kubectl(), format!("get {KINDS} --namespace=agents"), "deployment.apps/agent-999"),
        (plimsoll(), "check --live".into(), "Checked 1000 agents: no findings"),
        (plimsoll(), "report --live".into(), "1000 agents: 1000 clean"),
    ];
    let runs = runs.map(|(mut command, line, expected)| {
        command
            .args(line.split(' '))
            .env("KUBECONFIG", &kubeconfig)
            .env("KUBECACHEDIR", cluster.folder().join("cache"));
        (command, expected)
    });
    let measure = |(command, expected): &(Command, &str)| {
        let (cost, ran) = Cost::of(command, cluster.folder());
        assert!(ran.ok().contains(expected), "{command:?} does not print {expected}");
        cost
    };
    let [json, table, check, report] = Cost::medians(ROUNDS, || runs.each_ref().map(measure));

    println!(
        "| 1,000 agents | time | peak memory | to `-o json` (at most 1.5) | to the table |\n| --- | --: | --: | --: | --: |"
    );
    println!("| `kubectl get -o json` | {json} | | |\n| `kubectl get`, as a table | {table} | | |");
    for (what, cost) in [("check --live", check), ("report --live", report)] {
        println!("| `{what}` | {cost} | {:.2} | {:.2} |", cost.seconds / json.seconds, cost.seconds / table.seconds);
    }
}
