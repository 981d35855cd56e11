//! `plimsoll size`.

use std::net::TcpListener;
use std::ops::Range;

use serde_json::{Value, json};

use crate::fleet::{agent, lines};
use crate::gitops::{BASE, PATCH};
use crate::prometheus::{Backfill, MINUTES, Prometheus, pretend};
use crate::{Project, Ran, WORKLOAD, gitops};

const MIB: f64 = (1 << 20) as f64;
const TOKEN: &str = "plain-words";
const EMPTY: &str = r#"{"status": "success", "data": {"resultType": "vector", "result": []}}"#;

const CPU: &str = "container_cpu_usage_seconds_total";
const MEMORY: &str = "container_memory_working_set_bytes";
const PERIODS: &str = "container_cpu_cfs_periods_total";
const THROTTLED: &str = "container_cpu_cfs_throttled_periods_total";
const POD_OWNER: &str = "kube_pod_owner";
const REPLICA_SET_OWNER: &str = "kube_replicaset_owner";
const JOB_OWNER: &str = "kube_job_owner";
const LIMITS: &str = "kube_pod_container_resource_limits";
const RESTARTS: &str = "kube_pod_container_status_restarts_total";
const RESTART_REASON: &str = "kube_pod_container_status_last_terminated_reason";
const END_REASON: &str = "kube_pod_container_status_terminated_reason";
const SERIES: [&str; 11] = [
    CPU,
    MEMORY,
    PERIODS,
    THROTTLED,
    POD_OWNER,
    REPLICA_SET_OWNER,
    JOB_OWNER,
    LIMITS,
    RESTARTS,
    RESTART_REASON,
    END_REASON,
];
/// Those of `SERIES` that Azure's managed Prometheus keeps by default.
const AZURE_KEEPS: [&str; 9] =
    [CPU, MEMORY, PERIODS, THROTTLED, POD_OWNER, REPLICA_SET_OWNER, LIMITS, RESTARTS, RESTART_REASON];

const MANUAL: &str = "  executionMode: manual\n";

/// One container of one pod, with the limits of the size `standard`.
#[derive(Clone)]
struct Pod {
    workload: &'static str,
    container: &'static str,
    kind: &'static str,
    scope: &'static str,
    minutes: Range<u32>,
    cores: f64,
    mebibytes: f64,
    /// What it uses for one minute.
    spike: f64,
    cpu_limit: Option<f64>,
    memory_limit: f64,
    throttled: Option<f64>,
    /// The minutes at which it restarted.
    restarts: Option<&'static [u32]>,
    reason: Option<&'static str>,
    /// The metrics that Prometheus does not have for it.
    dropped: Vec<&'static str>,
}

fn pod(workload: &'static str, cores: f64, mebibytes: f64) -> Pod {
    Pod {
        workload,
        container: workload,
        kind: "Deployment",
        scope: "namespace=agents",
        minutes: 0..MINUTES,
        cores,
        mebibytes,
        spike: mebibytes,
        cpu_limit: Some(0.5),
        memory_limit: 1024.0,
        throttled: Some(0.0),
        restarts: Some(&[]),
        reason: None,
        dropped: Vec::new(),
    }
}

fn idle(workload: &'static str) -> Pod {
    pod(workload, 0.04, 150.0)
}

fn killed(workload: &'static str, restarts: &'static [u32]) -> Pod {
    Pod { restarts: Some(restarts), reason: Some("OOMKilled"), ..idle(workload) }
}

/// A CronJob's run of 90 minutes.
fn run(workload: &'static str, start: u32, reason: &'static str) -> Pod {
    Pod { kind: "CronJob", minutes: start..start + 90, reason: Some(reason), ..idle(workload) }
}

impl Pod {
    /// As cAdvisor and kube-state-metrics have it.
    fn write(&self, series: &mut Backfill) {
        let Self { workload, container, kind, scope, .. } = *self;
        let middle = format!("{workload}-{}", self.minutes.start);
        let pod = if kind == "Pod" { format!("{scope} pod={workload}") } else { format!("{scope} pod={middle}-x2b4z") };
        let mut add = |metric: &str, labels: &str, value: &dyn Fn(u32) -> f64| {
            if !self.dropped.contains(&metric) {
                series.add(metric, labels, self.minutes.clone(), value);
            }
        };

        if container == workload {
            let owner = format!("owner_kind={kind} owner_name={workload}");
            let through = match kind {
                "Deployment" => Some(("ReplicaSet", REPLICA_SET_OWNER, "replicaset")),
                "CronJob" => Some(("Job", JOB_OWNER, "job_name")),
                _ => None,
            };
            if let Some((_, metric, label)) = through {
                add(metric, &format!("{scope} {label}={middle} {owner}"), &|_| 1.0);
            }
            let owner = through.map_or(owner, |(kind, ..)| format!("owner_kind={kind} owner_name={middle}"));
            add(POD_OWNER, &format!("{pod} {owner}"), &|_| 1.0);
            // cAdvisor also has the sum for the whole pod, with no container.
            add(MEMORY, &pod, &|_| 9000.0 * MIB);
        }

        let own = format!("{pod} container={container}");
        let seconds = |minute: u32| 60.0 * f64::from(minute - self.minutes.start);
        let memory = |minute| MIB * if minute == 1001 { self.spike } else { self.mebibytes };
        // Two jobs scrape the kubelet, as is common.
        for job in ["kubelet", "cadvisor"] {
            add(CPU, &format!("{own} job={job}"), &|minute| self.cores * seconds(minute));
            add(MEMORY, &format!("{own} job={job}"), &memory);
        }
        if let Some(share) = self.throttled {
            add(PERIODS, &own, &|minute| 10.0 * seconds(minute));
            add(THROTTLED, &own, &|minute| share * 10.0 * seconds(minute));
        }
        if let Some(cores) = self.cpu_limit {
            add(LIMITS, &format!("{own} resource=cpu"), &|_| cores);
        }
        add(LIMITS, &format!("{own} resource=memory"), &|_| self.memory_limit * MIB);
        let Some(restarts) = self.restarts else { return };
        let count = |minute| restarts.iter().filter(|at| **at <= minute).count() as f64;
        add(RESTARTS, &own, &count);
        if let Some(reason) = self.reason {
            let (metric, since) = match restarts.first() {
                Some(first) => (RESTART_REASON, *first),
                None => (END_REASON, self.minutes.end - 1),
            };
            if !self.dropped.contains(&metric) {
                series.add(metric, &format!("{own} reason={reason}"), since..self.minutes.end, |_| 1.0);
            }
        }
    }
}

fn serving(pods: &[Pod]) -> Option<Prometheus> {
    let mut series = Backfill::new();
    pods.iter().for_each(|pod| pod.write(&mut series));
    Prometheus::start(&series)
}

/// A Job or a Pod, which no Agent renders to.
fn manifest(kind: &str, name: &str) -> String {
    let resources = json!({"requests": {"cpu": "250m", "memory": "512Mi"}, "limits": {"cpu": "500m", "memory": "1Gi"}});
    let metadata = json!({"name": name, "namespace": "agents", "labels": {"app": name, "component": "agent"}});
    let pod = json!({"restartPolicy": "Never", "containers": [{"name": name, "image": name, "resources": resources}]});
    let (version, spec) = if kind == "Job" {
        ("batch/v1", json!({"template": {"metadata": metadata, "spec": pod}}))
    } else {
        ("v1", pod)
    };
    serde_yaml::to_string(&json!({"apiVersion": version, "kind": kind, "metadata": metadata, "spec": spec})).unwrap()
}

impl Project {
    fn with_agents(agents: &[(&str, &str)]) -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        agents.iter().for_each(|(name, fields)| _ = project.write(&format!("{name}.yaml"), &agent(name, fields)));
        project
    }

    /// An agent of the size `standard` for each workload.
    fn running(pods: &[Pod]) -> Self {
        let project = Self::with_agents(&[]);
        for Pod { workload, kind, .. } in pods {
            let text = match *kind {
                "Deployment" => agent(workload, ""),
                "CronJob" => agent(workload, MANUAL),
                _ => manifest(kind, workload),
            };
            project.write(&format!("{workload}.yaml"), &text);
        }
        project
    }

    fn size(&self, url: &str, arguments: &str, token: &str) -> Ran {
        let window = if arguments.contains("--window") { "" } else { " --window=1d" };
        let mut command = self.command(&format!("size --prometheus={url}{window} {arguments}"));
        let output = command.env("PLIMSOLL_PROMETHEUS_TOKEN", token).output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Ran { code: output.status.code().unwrap(), out, err }
    }

    fn advice(&self, server: &Prometheus, arguments: &str) -> Value {
        let ran = self.size(&server.url, &format!("--format=json {arguments}"), "");
        assert_eq!((ran.code, ran.err.as_str()), (0, ""));
        serde_json::from_str::<Value>(&ran.out).unwrap()["agents"].take()
    }
}

#[test]
fn a_platform_without_cpu_limits_is_advised_none() {
    let pods =
        [pod("fits", 0.2, 400.0), pod("large", 0.7, 1500.0)].map(|pod| Pod { cpu_limit: None, throttled: None, ..pod });
    let Some(server) = serving(&pods) else { return };
    let project = Project::running(&pods);
    let advice = project.write("plimsoll.yaml", "cpuLimit: false").advice(&server, ".");
    let columns = "name verdict fit/size fit/limits/cpuMillicores";
    assert_eq!(lines(&advice, columns), ["fits keep standard null", "large change heavy null"]);
    let resources = "resources: {requests: {cpu: 700m, memory: 1536Mi}, limits: {memory: 2Gi}}";
    assert_eq!(advice[1]["change"]["help"], format!("set `spec.size: heavy` and `spec.{resources}`"));
}

#[test]
fn each_agent_gets_the_smallest_size_that_its_own_container_fits() {
    let pods = [
        pod("foo", 0.04, 150.0),
        Pod { container: "tools", ..pod("foo", 3.0, 5000.0) },
        Pod { scope: "namespace=other", ..pod("foo", 3.0, 5000.0) },
        // Its pods' names begin like foo's, and it has a container that is named like foo's.
        Pod { spike: 800.0, ..pod("foo-bar", 0.04, 150.0) },
        Pod { container: "foo", ..pod("foo-bar", 3.0, 5000.0) },
        Pod { kind: "StatefulSet", ..pod("large", 0.7, 1500.0) },
        pod("vast", 3.0, 600.0),
        // A release replaced its pod.
        Pod { minutes: 0..700, ..pod("released", 0.2, 150.0) },
        Pod { minutes: 700..MINUTES, ..pod("released", 0.04, 150.0) },
        Pod { minutes: MINUTES - 180..MINUTES, ..pod("young", 0.04, 150.0) },
    ];
    let Some(server) = serving(&pods) else { return };
    let plain = ["foo", "foo-bar", "vast", "released", "young", "absent"].map(|name| (name, ""));
    let project = Project::with_agents(&[&plain[..], &[("large", "  type: stateful\n  size: small\n")]].concat());
    let advice = project.advice(&server, ".");
    let expected = [
        "absent too-little-data null null null",
        "foo change small 40 157286400",
        "foo-bar keep standard 40 838860800",
        "large change heavy 700 1572864000",
        "released keep standard 200 157286400",
        "vast none-fits null 3000 629145600",
        "young too-little-data null null null",
    ];
    assert_eq!(lines(&advice, "name verdict fit/size usage/p95/cpuMillicores usage/peak/memoryBytes"), expected);
    insta::assert_snapshot!(advice[1].to_string());
    // How many readings a young pod has depends on the minute at which the test runs.
    project.remove("young.yaml");
    insta::assert_snapshot!(project.size(&format!("{}/", server.url), ".", "").out);

    // Doing as it says passes the check, and ends the matter.
    let resources = "resources: {requests: {cpu: 700m, memory: 1536Mi}, limits: {cpu: 1, memory: 2Gi}}";
    assert_eq!(
        advice[3]["change"],
        json!({"file": "large.yaml", "line": 8, "help": format!("set `spec.size: heavy` and `spec.{resources}`")})
    );
    project.edit("large.yaml", "size: small", &format!("size: heavy\n  {resources}"));
    assert_eq!(project.run("check --fail-on=info").code, 0);
    assert_eq!(lines(&project.advice(&server, "large.yaml"), "verdict"), ["keep"]);

    // The profile's own sizes count, but none that would bring a GPU.
    let size = |memory, gpu| {
        format!(
            "{{resources: {{requests: {{cpu: 50m, memory: {memory}}}, limits: {{cpu: 50m, memory: {memory}{gpu}}}}}}}"
        )
    };
    let sizes = format!("tiny: {}, gpu: {}", size("200Mi", ""), size("190Mi", ", nvidia.com/gpu: 1"));
    project.write("plimsoll.yaml", &format!("traits: {{size: {{{sizes}}}}}\n"));
    assert_eq!(lines(&project.advice(&server, "foo.yaml"), "fit/size fit/memoryHeadroomPercent"), ["tiny 25"]);
}

#[test]
fn kills_throttling_and_missing_series_keep_a_limit_from_being_lowered() {
    let pods = [
        killed("killed", &[500, 900]),
        killed("long-ago", &[10]),
        Pod { memory_limit: 512.0, ..killed("raised", &[500]) },
        Pod { reason: Some("Error"), ..killed("crashed", &[500]) },
        Pod { reason: None, ..killed("unexplained", &[500]) },
        Pod { throttled: Some(0.3), ..idle("throttled") },
        Pod { throttled: None, ..idle("no-periods") },
        Pod { restarts: None, ..idle("no-restarts") },
        run("job", 300, "Completed"),
        run("job", 600, "OOMKilled"),
        run("job", 900, "Completed"),
    ];
    let Some(server) = serving(&pods) else { return };
    let expected = [
        "crashed small 0 0.0",
        "job heavy 1 0.0",
        "killed heavy 2 0.0",
        "long-ago small 0 0.0",
        "no-periods null 0 null",
        "no-restarts null null 0.0",
        "raised standard 1 0.0",
        "throttled heavy 0 30.0",
        "unexplained null null 0.0",
    ];
    assert_eq!(
        lines(&Project::running(&pods).advice(&server, "."), "name fit/size usage/oomKills usage/throttledPercent"),
        expected
    );
}

/// The advice about one agent.
fn about<'a>(advice: &'a Value, name: &str) -> &'a Value {
    advice.as_array().unwrap().iter().find(|agent| agent["name"] == name).unwrap()
}

#[test]
fn with_azures_default_series_no_killed_agent_is_told_to_shrink() {
    let job = |name, start, reason| Pod { kind: "Job", ..run(name, start, reason) };
    let pods = [
        idle("idle"),
        killed("killed", &[500]),
        run("cron-killed", 600, "OOMKilled"),
        job("job-killed", 600, "OOMKilled"),
        job("job-just-killed", MINUTES - 90, "OOMKilled"),
        Pod { cores: 0.4, ..job("job-outgrown", 600, "Completed") },
    ];
    let dropped: Vec<_> = SERIES.into_iter().filter(|metric| !AZURE_KEEPS.contains(metric)).collect();
    let pods = pods.map(|pod| Pod { dropped: dropped.clone(), ..pod });
    let Some(server) = serving(&pods) else { return };
    let project = Project::running(&pods);
    let expected = [
        format!(r#"cron-killed too-little-data null null ["{JOB_OWNER}","{END_REASON}"]"#),
        "idle change small 0 []".into(),
        format!(r#"job-just-killed too-little-data null null ["{END_REASON}"]"#),
        format!(r#"job-killed too-little-data null null ["{END_REASON}"]"#),
        format!(r#"job-outgrown change heavy null ["{END_REASON}"]"#),
        "killed change heavy 1 []".into(),
    ];
    assert_eq!(lines(&project.advice(&server, "."), "name verdict fit/size usage/oomKills missingSeries"), expected);
    insta::assert_snapshot!(project.size(&server.url, "cron-killed.yaml", "").out);
}

#[test]
fn without_any_one_series_the_advice_names_it_and_is_never_smaller() {
    let of_all = [CPU, MEMORY, PERIODS, THROTTLED, POD_OWNER, LIMITS, RESTARTS];
    let short = |pod| Pod { minutes: 480..1320, ..pod };
    // Each agent, and the series that it has beside those.
    let agents = [
        (short(idle("idle")), &[REPLICA_SET_OWNER][..]),
        (short(killed("killed", &[500])), &[REPLICA_SET_OWNER, RESTART_REASON]),
        (short(Pod { throttled: Some(0.3), ..idle("throttled") }), &[REPLICA_SET_OWNER]),
        (run("cron", 600, "Completed"), &[JOB_OWNER, END_REASON]),
        (run("cron-killed", 600, "OOMKilled"), &[JOB_OWNER, END_REASON]),
        (Pod { kind: "Job", ..run("job-killed", 600, "OOMKilled") }, &[END_REASON]),
        (short(Pod { kind: "Pod", reason: Some("OOMKilled"), ..idle("pod-killed") }), &[END_REASON]),
    ];
    let pods = agents.clone().map(|(pod, _)| pod);
    let project = Project::running(&pods);
    let advise = |dropped: &[&'static str]| {
        let server = serving(&pods.clone().map(|pod| Pod { dropped: dropped.to_vec(), ..pod }))?;
        Some(project.advice(&server, "."))
    };
    let Some(complete) = advise(&[]) else { return };
    let expected = [
        "cron small []",
        "cron-killed heavy []",
        "idle small []",
        "job-killed heavy []",
        "killed heavy []",
        "pod-killed heavy []",
        "throttled heavy []",
    ];
    assert_eq!(lines(&complete, "name fit/size missingSeries"), expected);

    for metric in SERIES {
        let advice = advise(&[metric]).unwrap();
        for (pod, own) in &agents {
            let (with, without) = (about(&complete, pod.workload), about(&advice, pod.workload));
            if !of_all.contains(&metric) && !own.contains(&metric) {
                assert_eq!(without, with, "without {metric}");
                continue;
            }
            assert_eq!(without["missingSeries"], json!([metric]), "{without}");
            assert!(without["notes"][0].as_str().unwrap().contains(&format!("`{metric}` is missing")), "{without}");
            if without["verdict"] == "too-little-data" {
                assert!(without["fit"].is_null() && without["change"].is_null(), "{without}");
                continue;
            }
            for side in ["requests", "limits"] {
                for resource in ["cpuMillicores", "memoryBytes"] {
                    let amount = |advice: &Value| advice["fit"][side][resource].as_u64().unwrap();
                    assert!(amount(without) >= amount(with), "{without}");
                }
            }
        }
    }
}

#[test]
fn a_series_that_one_pod_lacks_holds_back_its_own_agent_alone() {
    let names = ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k"];
    let mut pods = vec![idle("whole"), run("whole-job", 300, "Completed")];
    for (name, metric) in names.into_iter().zip(SERIES) {
        let (whole, lacking) = if [JOB_OWNER, END_REASON].contains(&metric) {
            (run(name, 300, "Completed"), run(name, 600, "Error"))
        } else {
            (
                Pod { minutes: 700..MINUTES, ..idle(name) },
                Pod { minutes: 600..700, restarts: Some(&[650]), reason: Some("Error"), ..idle(name) },
            )
        };
        pods.extend([whole, Pod { dropped: vec![metric], ..lacking }]);
    }
    let Some(server) = serving(&pods) else { return };
    let held = names.into_iter().zip(SERIES).map(|(name, metric)| format!(r#"{name} too-little-data ["{metric}"]"#));
    let expected: Vec<_> = held.chain(["whole change []".into(), "whole-job change []".into()]).collect();
    assert_eq!(lines(&Project::running(&pods).advice(&server, "."), "name verdict missingSeries"), expected);
}

#[test]
fn a_series_that_a_healthy_agent_does_not_have_is_not_missing() {
    let pods = [
        idle("never-restarted"),
        Pod { cpu_limit: None, throttled: None, ..idle("no-cpu-limit") },
        Pod { reason: None, ..run("still-running", MINUTES - 90, "") },
        // Its end shows that Prometheus keeps the reasons.
        run("ended", 300, "Completed"),
    ];
    let Some(server) = serving(&pods) else { return };
    let advice = Project::running(&pods).advice(&server, ".");
    assert_eq!(lines(&advice, "verdict fit/size missingSeries"), ["change small []"; 4]);
}

#[test]
fn an_agent_that_grows_while_a_series_is_missing_keeps_its_other_amounts() {
    let Some(server) = serving(&[Pod { dropped: vec![RESTARTS], ..pod("a", 0.7, 150.0) }]) else { return };
    let project = Project::with_agents(&[("a", "  size: heavy\n  resources: {limits: {memory: 3Gi}}\n")]);
    let advice = lines(&project.advice(&server, "."), "verdict fit/requests/cpuMillicores fit/limits/memoryBytes");
    assert_eq!(advice, [format!("change 700 {}", 3_u64 << 30)]);
}

#[test]
fn the_slices_of_a_long_window_add_up() {
    let mut series = Backfill::new();
    for (days_ago, start, reason, spike) in
        [(80, 950, "OOMKilled", 900.0), (40, 300, "OOMKilled", 0.0), (0, 600, "Completed", 0.0)]
    {
        series.days_ago = days_ago;
        Pod { spike, ..run("a", start, reason) }.write(&mut series);
    }
    let Some(server) = Prometheus::start(&series) else { return };
    let project = Project::with_agents(&[("a", MANUAL)]);
    let over = |window| {
        let advice = project.advice(&server, &format!("--window={window}"));
        lines(&advice, "fit/size usage/hours usage/oomKills usage/peak/memoryBytes").concat()
    };
    assert_eq!(["32d", "60d", "90d"].map(over), ["small 1 0 157286400", "heavy 3 1 157286400", "heavy 4 2 943718400"]);
}

/// No less than how far back a query reads: its longest subquery, range and offset, added up.
fn minutes_spanned(query: &str) -> u32 {
    let minutes = |duration: &str| {
        let (number, unit) = duration.split_at(duration.find(|c: char| !c.is_ascii_digit()).unwrap());
        let (_, minutes) =
            [('m', 1), ('h', 60), ('d', 1440)].into_iter().find(|(name, _)| unit.starts_with(*name)).unwrap();
        minutes * number.parse::<u32>().unwrap()
    };
    let ranges = query.split('[').skip(1).map(|rest| rest.split_once(']').unwrap().0);
    let (subqueries, ranges): (Vec<_>, Vec<_>) = ranges.partition(|range| range.contains(':'));
    let offsets = query.split(" offset ").skip(1).collect();
    [subqueries, ranges, offsets].into_iter().map(|all| all.into_iter().map(minutes).max().unwrap_or(0)).sum()
}

#[test]
fn no_query_spans_more_than_32_days() {
    let project = Project::with_agents(&[("a", ""), ("b", MANUAL)]);
    for (window, slices) in [("31d", 1), ("32d", 2), ("62d", 2), ("90d", 3)] {
        let (url, requests) = pretend("200 OK", EMPTY);
        assert_eq!(project.size(&url, &format!("--window={window}"), "").code, 0);
        let requests: Vec<_> = requests.try_iter().collect();
        assert_eq!(requests.len(), slices * (13 + 14));
        for request in requests {
            let form = request.split_once("\n\nquery=").unwrap().1.replace('+', " ");
            let query = percent_encoding::percent_decode_str(&form).decode_utf8().unwrap();
            assert!((16 * 1440..=32 * 1440).contains(&minutes_spanned(&query)), "{query}");
        }
    }
}

#[test]
fn environments_and_clusters_are_not_mixed() {
    let pods = [
        Pod { scope: "namespace=agents cluster=dev", ..pod("a", 0.04, 150.0) },
        Pod { scope: "namespace=agents cluster=p\"r\\od", ..pod("a", 0.4, 900.0) },
    ];
    let Some(server) = serving(&pods) else { return };
    let project =
        Project::with_agents(&[("a", "  size: standard\n  environments:\n    dev:\n      logLevel: DEBUG\n")]);
    let advice = |arguments, pointers| lines(&project.advice(&server, arguments), pointers).join("\n");
    assert_eq!(advice(".", "environment verdict"), "dev unknown\nprod unknown");
    assert!(advice(".", "notes").contains("--environment"));
    assert!(advice("-e=dev", "verdict notes").starts_with("unknown [\"it runs in several clusters"));
    assert_eq!(advice("-e=dev --label=cluster=dev", "change/help notes"), "set `spec.environments.dev.size: small` []");
    let prod = advice("-e=prod --label=cluster=p\"r\\od", "change/line change/help notes");
    assert!(prod.starts_with("7 set `spec.size: heavy` [\"another target or environment"), "{prod}");

    // The rendered files follow their Agent, so that is where the line is.
    project.run("render a.yaml --out k8s --environment dev");
    let rendered = advice("-e=dev --label=cluster=dev", "change/file notes");
    assert!(rendered.starts_with("a.yaml [\"then run `plimsoll render` again"), "{rendered}");
    let ran = project.size(&server.url, "-e=staging", "");
    assert!(ran.code == 2 && ran.err.contains("use `dev` or `prod`"), "{}", ran.err);
}

#[test]
fn the_line_to_change_is_in_the_manifest_or_the_patch_that_sets_it() {
    let Some(server) = serving(&[pod("decomposer", 0.04, 150.0)]) else { return };
    let line_of = |project: &Project, arguments| {
        let change = project.advice(&server, arguments)[0]["change"].take();
        let (file, line) = (change["file"].as_str().unwrap(), change["line"].as_u64().unwrap());
        format!("{file}: {}", project.read(file).lines().nth(line as usize - 1).unwrap().trim())
    };
    let project = Project::new();
    assert_eq!(line_of(&project, "."), format!("{WORKLOAD}: cpu: 250m"));
    project.edit(WORKLOAD, "- name: decomposer", "- name: 'a.b\"} or (x'");
    assert!(lines(&project.advice(&server, "."), "notes")[0].contains("cAdvisor's series"));

    let project = gitops!();
    project.remove("clusters").remove("charts");
    assert!(lines(&project.advice(&server, "-e=prod"), "notes")[0].contains("name the path"));
    project.edit(BASE, "${ENVIRONMENT}", "dev");
    assert!(line_of(&project, "-e=prod").starts_with(BASE));
    let is_shared = |arguments| lines(&project.advice(&server, arguments), "notes")[0].contains("another target");
    assert!(is_shared("-e=prod") && is_shared("decomposer/prod"));
    project.append(PATCH, "          resources: {requests: {cpu: 300m}}\n");
    assert_eq!(line_of(&project, "decomposer/prod"), format!("{PATCH}: resources: {{requests: {{cpu: 300m}}}}"));
    assert!(!is_shared("decomposer/prod"));
}

#[test]
fn the_token_is_sent_and_never_shown() {
    let project = Project::with_agents(&[("a", "")]);
    let (elsewhere, followed) = pretend("200 OK", EMPTY);
    let redirect = format!("307 Temporary Redirect\r\nLocation: {elsewhere}/{TOKEN}");
    let error =
        format!(r#"{{"status": "error", "errorType": "execution", "error": "too many samples for {TOKEN}\u001b"}}"#);
    let page = format!("<html>Authorization: Bearer {TOKEN}");
    for (status, body, says) in [
        ("401 Unauthorized", &error, "does not accept the token"),
        ("422 Unprocessable Entity", &error, r"too many samples for ***\u001b; shorten --window"),
        ("200 OK", &error, "too many samples"),
        ("200 OK", &page, "not Prometheus' API"),
        ("404 Not Found", &page, "not Prometheus' API"),
        ("502 Bad Gateway", &page, "502 Bad Gateway"),
        (&redirect, &page, "a redirect is not followed"),
    ] {
        let (url, requests) = pretend(status, body);
        let ran = project.size(&url, ".", &format!("{TOKEN}\n"));
        assert_eq!((ran.code, ran.out.as_str()), (2, ""));
        assert!(ran.err.contains(says) && !ran.err.contains(TOKEN), "{}", ran.err);
        assert!(requests.recv().unwrap().contains(&format!("authorization: Bearer {TOKEN}\n")));
    }
    assert!(followed.try_recv().is_err());

    let with_password = elsewhere.replace("//", &format!("//me:{TOKEN}@"));
    for (url, token, says) in [
        (with_password.as_str(), "", "no user or password"),
        (&format!("{elsewhere}?key={TOKEN}"), "", "no query"),
        (&format!("me:{TOKEN}"), "", "takes a URL"),
        (&elsewhere, &format!("Bearer {TOKEN}"), "the token alone"),
    ] {
        let ran = project.size(url, ".", token);
        assert!(ran.code == 2 && ran.err.contains(says) && !ran.err.contains(TOKEN), "{}", ran.err);
    }
}

#[test]
fn a_server_that_is_silent_or_gone_is_trouble() {
    let project = Project::with_agents(&[("a", "")]);
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let ran = project.size(&format!("http://{}", silent.local_addr().unwrap()), "--timeout=1", "");
    assert!(ran.code == 2 && ran.err.contains("did not answer within 1 s"), "{}", ran.err);

    let closing = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = closing.local_addr().unwrap();
    std::thread::spawn(move || drop(closing.accept()));
    let ran = project.size(&format!("http://{address}"), ".", "");
    assert!(ran.code == 2 && ran.err.contains(&format!("cannot reach Prometheus at {address}")), "{}", ran.err);
}

#[test]
fn an_answer_that_may_be_partial_gives_no_advice() {
    let (url, _) =
        pretend("200 OK", &EMPTY.replacen('{', &format!(r#"{{"warnings": ["a store refused {TOKEN}"], "#), 1));
    let ran = Project::with_agents(&[("a", "")]).size(&url, ".", TOKEN);
    assert_eq!((ran.code, ran.err.as_str()), (0, "warning: Prometheus says: a store refused ***\n"));
    assert!(ran.out.contains("1 with no advice") && ran.out.contains("may be missing"), "{}", ran.out);
}

#[test]
fn a_hundred_agents_share_each_query() {
    let project = Project::new();
    let workload = project.read(WORKLOAD);
    let copies: Vec<_> = (0..100).map(|number| workload.replace("decomposer", &format!("a{number}"))).collect();
    let (url, requests) = pretend("200 OK", EMPTY);
    assert!(
        project.write("more.yaml", &copies.join("---\n")).size(&url, ".", "").out.contains("101 with too little data")
    );
    assert_eq!(requests.try_iter().count(), 2 * 13);
}
