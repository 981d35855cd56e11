//! The policy in a cluster: etcd, kube-apiserver and kube-controller-manager, the built module behind TLS, and kubectl.

use plimsoll_tests::samples::{agent, pod, workload};
use plimsoll_tests::{Cluster, Webhook, eventually, require};
use serde_json::{Value, json};

use crate::running;
use crate::scene::{Scene, assert_denied, assert_silent, assert_warned, with_default_account};

/// An agent with three kinds of fault, and a finalizer.
fn legacy() -> [Value; 3] {
    let [config_map, deployment, service] = agent("legacy");
    let mut deployment = with_default_account(deployment);
    deployment["metadata"]["finalizers"] = json!(["example.org/keep"]);
    let container = &mut pod(&mut deployment)["containers"][0];
    container["resources"] = json!({});
    container["env"].as_array_mut().expect("env").push(json!({"name": "CACHE_TTL", "value": "60"}));
    [config_map, deployment, service]
}

#[test]
fn a_platform_team_can_switch_it_on() {
    require!();
    let scene = Scene(Cluster::with_controllers());
    scene.0.add_namespace("agents");
    scene.0.add_secret_definitions();
    scene.apply(&legacy()).ok();
    let mut old_job = with_default_account(workload("CronJob", "old-job"));
    old_job["spec"]["schedule"] = "@every 5s".into();
    scene.apply(&[old_job]).ok();
    running::before_the_policy(&scene);

    let monitor = Webhook::install(&scene.0, &["--mode=monitor"]);
    assert_warned(
        scene.kubectl(
            "dev",
            "create --dry-run=server --filename=-",
            &with_default_account(workload("Deployment", "bad")).to_string(),
        ),
        "service-account",
    );
    drop(monitor);
    let profile = scene.0.folder().join("plimsoll.yaml");
    std::fs::write(&profile, "injectedSecrets: [otlp-tls]").expect("a profile");
    let profile = format!("--profile={}", profile.display());
    let webhook = Webhook::install(&scene.0, &["--mode=protect", "--break-glass-group=on-call", &profile]);

    first_apply_succeeds_in_any_order(&scene);
    faults_are_refused(&scene);
    related_objects_only_warn(&scene);
    neighbours_get_in(&scene);
    an_old_agent_can_be_run_but_not_made_worse(&scene);
    controllers_carry_on_for_an_old_cron_job(&scene);
    running::the_manuals_probe_is_denied(&scene);
    running::old_errors_stay_old_under_a_new_hash(&scene);
    running::a_pod_can_be_taken_out_of_its_service(&scene);
    running::what_was_an_agents_is_judged_as_one(&scene);
    running::the_collectors_tls_secret_can_be_allowed(&scene);
    running::a_config_map_cannot_break_its_agent_in_silence(&scene);
    running::kubectl_can_copy_a_good_agent(&scene);
    running::a_slow_api_server_denies_nothing(&scene, &webhook);

    drop(webhook);
    assert!(scene.create(&workload("Deployment", "late")).refused().contains("failed calling webhook"));
    let name = scene.pod_of("order0")["metadata"]["name"].clone();
    scene.dev(&format!("delete pod {}", name.as_str().expect("a name"))).ok();
    eventually("the Pod is replaced", || {
        scene.list("pods", "order0").into_iter().find(|pod| pod["metadata"]["name"] != name)
    });
    scene.kubectl("oncall", "set image deployment/order0 order0=registry.example/hotfix:1", "").ok();
    scene.0.kubectl(&["create", "configmap", "repair", "--namespace=kube-system"]).ok();
}

fn first_apply_succeeds_in_any_order(scene: &Scene) {
    for (index, order) in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]].into_iter().enumerate() {
        let (name, objects) = (format!("order{index}"), agent(&format!("order{index}")));
        scene.apply(&order.map(|position| objects[position].clone())).ok();
        assert_eq!(
            scene.pod_of(&name)["metadata"]["ownerReferences"][0]["name"],
            scene.list("replicasets", &name)[0]["metadata"]["name"]
        );
    }
    assert_silent(scene.dev("rollout restart deployment/order1"));
}

fn faults_are_refused(scene: &Scene) {
    let denial = assert_denied(scene.create(&with_default_account(workload("Deployment", "bad"))), "service-account");
    let expected = "[service-account] spec.template.spec.serviceAccountName: the agent runs as service account `default`; \
                    set serviceAccountName to `agents-sa`, or the agent runs without its permissions\n";
    assert_eq!(denial, expected);
    assert_denied(scene.create(&with_default_account(workload("CronJob", "bad"))), "service-account");
    assert_denied(
        scene.kubectl(
            "dev",
            "create --dry-run=server --filename=-",
            &with_default_account(workload("StatefulSet", "bad")).to_string(),
        ),
        "service-account",
    );

    let [mut config_map, ..] = agent("bad");
    config_map["data"]["SEARCH_API_KEY"] = "hunter2".into();
    assert!(!assert_denied(scene.create(&config_map), "config-secret").contains("hunter2"));

    // No name and no namespace of its own, a forged owner, no label, and a waiver that nobody approved.
    let mut bare = with_default_account(workload("Pod", "bad"));
    let owner = &scene.list("replicasets", "order0")[0]["metadata"];
    bare["metadata"] = json!({
        "generateName": "bad-",
        "annotations": {"plimsoll.dev/ignore": "service-account=trust me"},
        "ownerReferences": [{"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": owner["name"], "uid": owner["uid"], "controller": true}],
    });
    assert!(assert_denied(scene.create(&bare), "service-account").contains("[waiver]"));

    let mut good = workload("Pod", "debugged");
    good["metadata"]["name"] = "debugged".into();
    scene.create(&good).ok();
    let debugger = json!({"spec": {"ephemeralContainers": [{"name": "shell", "image": "shell:1", "envFrom": [{"secretRef": {"name": "team"}}]}]}});
    let (status, answer) = scene.0.api("dev").request(
        "PATCH",
        "/api/v1/namespaces/agents/pods/debugged/ephemeralcontainers",
        Some(&debugger),
    );
    assert!(
        status == 403 && answer["message"].as_str().is_some_and(|message| message.contains("[secret-source]")),
        "{answer}"
    );
}

fn related_objects_only_warn(scene: &Scene) {
    let [mut config_map, deployment, mut service] = agent("lonely");
    assert_warned(scene.create(&deployment), "config-missing");
    config_map["data"]["PORT"] = "9090".into();
    scene.create(&config_map).ok();
    service["spec"]["ports"][0]["targetPort"] = 9090.into();
    assert_warned(scene.create(&service), "service-port");
    assert_warned(scene.dev("rollout restart deployment/lonely"), "port");

    let synced = json!([{"secretName": "agents-kv-sync", "data": [{"key": "azure-openai-endpoint"}]}]);
    let class = json!({"apiVersion": "secrets-store.csi.x-k8s.io/v1", "kind": "SecretProviderClass", "metadata": {"name": "agents-kv-spc"}, "spec": {"secretObjects": synced}});
    scene.create(&class).ok();
    assert_warned(scene.dev("rollout restart deployment/order2"), "secret-key");
    scene.dev("delete secretproviderclass agents-kv-spc").ok();
    // Kubewarden remembers a shared object for five seconds.
    let probe = workload("Deployment", "probe").to_string();
    eventually("the class is forgotten", || {
        let ran = scene.kubectl("dev", "create --dry-run=server --filename=-", &probe);
        (!ran.stderr.contains("[secret-key]")).then_some(())
    });
}

fn neighbours_get_in(scene: &Scene) {
    assert_warned(scene.dev("create deployment redis --image=redis:7"), "not-an-agent");
    scene.pod_of("redis");
    assert_warned(scene.dev("create job hook --image=migrate:1"), "not-an-agent");

    scene.create(&workload("CronJob", "nightly")).ok();
    scene.dev("create job by-hand --from=cronjob/nightly").ok();
    assert_eq!(scene.pod_of("nightly")["metadata"]["ownerReferences"][0]["name"], "by-hand");

    assert_silent(scene.kustomize(&agent("built")));
    assert_ne!(scene.pod_of("built")["spec"]["containers"][0]["envFrom"][0]["configMapRef"]["name"], "built-config");
}

fn an_old_agent_can_be_run_but_not_made_worse(scene: &Scene) {
    assert_warned(scene.dev("set image deployment/legacy legacy=registry.example/legacy:2"), "service-account");
    eventually("the release has a Pod", || {
        scene
            .list("pods", "legacy")
            .into_iter()
            .find(|pod| pod["spec"]["containers"][0]["image"] == "registry.example/legacy:2")
    });
    scene.dev("scale deployment/legacy --replicas=2").ok();
    scene.dev("rollout restart deployment/legacy").ok();
    assert_denied(scene.dev("set env deployment/legacy DEBUG=1"), "inline-env");
    assert_denied(scene.dev("set serviceaccount deployment/legacy builder"), "service-account");

    for repair in [
        "set resources deployment/legacy --requests=cpu=250m,memory=512Mi",
        "set resources deployment/legacy --limits=cpu=500m,memory=1Gi",
        "set env deployment/legacy CACHE_TTL-",
    ] {
        assert_warned(scene.dev(repair), "service-account");
    }
    assert_silent(scene.dev("set serviceaccount deployment/legacy agents-sa"));

    assert_denied(scene.dev("rollout undo deployment/legacy --to-revision=1"), "resources");
    scene.kubectl("oncall", "rollout undo deployment/legacy --to-revision=1", "").ok();
    assert_eq!(scene.list("deployments", "legacy")[0]["spec"]["template"]["spec"]["serviceAccountName"], "default");

    scene.dev("delete deployment/legacy --wait=false").ok();
    scene.dev(r#"patch deployment/legacy --type=merge --patch={"metadata":{"finalizers":null}}"#).ok();
    eventually("the agent is gone", || {
        (scene.list("deployments", "legacy").is_empty() && scene.list("pods", "legacy").is_empty()).then_some(())
    });
}

fn controllers_carry_on_for_an_old_cron_job(scene: &Scene) {
    let names =
        || scene.list("pods", "old-job").into_iter().map(|pod| pod["metadata"]["name"].clone()).collect::<Vec<_>>();
    let before = names();
    eventually("another run has a Pod", || names().into_iter().find(|name| !before.contains(name)));
    assert_denied(scene.dev("create job old-by-hand --from=cronjob/old-job"), "service-account");
    scene.dev("delete cronjob old-job").ok();
}
