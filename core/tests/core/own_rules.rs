//! A platform's own rules: what they find, what they say, what they fix, and which are refused.

use plimsoll_core::admission::{NoCluster, Response, validate, validate_settings};
use plimsoll_core::pages::custom_pages;
use plimsoll_core::{CheckOptions, FixOptions, Profile, Severity, Source, check, fix};
use serde_json::{Value, json};

use crate::{ENV, NONE, broken_in, env, findings, fixed, render_with, sample};

const EXAMPLE: &str = include_str!("../../../examples/own-rules/plimsoll.yaml");
const POD: &str = "      serviceAccountName: agents-sa\n";
const CONTAINER: &str = "          imagePullPolicy: Always\n";

/// A profile with the one rule `r`. Each line of `require` is a path and its test.
fn rule(require: &str) -> String {
    rule_when("", require)
}

fn rule_when(when: &str, require: &str) -> String {
    let block = |lines: &str| lines.lines().map(|line| format!("      {line}\n")).collect::<String>();
    format!("customRules:\n  r:\n    why: Because.\n    when:\n{}    require:\n{}", block(when), block(require))
}

fn in_pod(lines: &str) -> String {
    sample(&[(POD, &format!("{POD}{lines}\n"))])
}

fn in_container(line: &str) -> String {
    sample(&[(CONTAINER, &format!("{CONTAINER}          {line}\n"))])
}

/// The message of each finding of the profile's own.
fn said(profile: &str, text: &str) -> Vec<String> {
    let own = findings(&[Source::stream("in", text)], profile).into_iter().filter(|it| it.rule.starts_with("custom/"));
    own.map(|found| found.message).collect()
}

fn refusal(profile: &str) -> String {
    let problem = Profile::parse(profile).expect_err(profile).0.remove(0);
    format!("{}: {}", problem.position.expect("a position").0, problem.message)
}

#[test]
fn each_test_passes_and_fails() {
    let text = in_pod("      tolerations: [{key: a}, {key: b}]\n      nodeSelector: {pool: x}");
    for (path, passing, failing, count) in [
        ("name", "{const: decomposer}", "{const: other}", 1),
        ("namespace", "{enum: [agents, b]}", "{not: {const: agents}}", 1),
        ("environment", "{pattern: ^pro}", "{pattern: ^ro}", 1),
        ("role", "{pattern: 'n+er$'}", "{absent: true}", 1),
        ("workload.spec.replicas", "{minimum: 1, maximum: 1}", "{minimum: 1.5}", 1),
        ("workload.spec.template.spec.serviceAccountName", "{}", "{const: x}", 1),
        ("podMetadata.labels[\"azure.workload.identity/use\"]", "{const: 'true'}", "{const: 'false'}", 1),
        ("podMetadata.labels.team", "{optional: true, const: x}", "{}", 1),
        ("pod.tolerations[*].key", "{enum: [a, b]}", "{const: c}", 2),
        ("pod.tolerations[1].key", "{const: b}", "{const: a}", 1),
        ("pod.tolerations[2].key", "{absent: true}", "{}", 1),
        ("pod.tolerations", "{const: [{key: a}, {key: b}]}", "{const: [{key: a}]}", 1),
        ("pod.nodeSelector", "{const: {pool: x}}", "{const: {pool: x, more: z}}", 1),
        ("pod.nodeSelector[*]", "{const: x}", "{const: z}", 1),
        ("container.resources.limits.cpu", "{const: 0.5}", "{const: 1}", 1),
        ("container.resources.limits.memory", "{maximum: 1024Mi}", "{maximum: 1G}", 1),
        ("container.env[name=OTEL_LOGS_EXPORTER].value", "{const: otlp}", "{const: none}", 1),
        ("containers[name=proxy].image", "{optional: true, const: x}", "{}", 1),
        ("service.spec.ports[*].port", "{const: 80}", "{minimum: 81}", 1),
        ("config.PORT", "{maximum: 8000}", "{maximum: 7999}", 1),
        ("config.LOG_LEVEL", "{not: {minimum: 0}}", "{minimum: 0}", 1),
        ("config.NOWHERE", "{absent: true}", "{}", 1),
        ("config[*]", "{not: {pattern: localhost}}", "{not: {pattern: '^http:'}}", 2),
        // As the API server stores them.
        ("workload.spec.strategy.rollingUpdate.maxSurge", "{const: 25%}", "{const: 1}", 1),
        ("pod.hostNetwork", "{const: false}", "{const: true}", 1),
        ("container.ports[*].protocol", "{const: TCP}", "{optional: true, const: UDP}", 1),
        (
            "container.livenessProbe.httpGet",
            "{const: {path: /health, port: http, scheme: HTTP}}",
            "{const: {port: http}}",
            1,
        ),
        ("container.startupProbe.periodSeconds", "{optional: true, const: 1}", "{const: 10}", 1),
    ] {
        assert_eq!(said(&rule(&format!("{path}: {passing}")), &text), NONE, "{path}");
        assert_eq!(said(&rule(&format!("{path}: {failing}")), &text).len(), count, "{path}: {failing}");
    }
}

#[test]
fn a_value_that_the_api_server_drops_is_absent() {
    let forbids = |path: &str, text: &str| !said(&rule(&format!("{path}: {{absent: true}}")), text).is_empty();
    assert!(
        !forbids("pod.hostPID", &in_pod("      hostPID: false"))
            && forbids("pod.hostPID", &in_pod("      hostPID: yes"))
    );
    assert!(!forbids("pod.tolerations", &in_pod("      tolerations: []")));
    assert!(!forbids("pod.nodeName", &in_pod("      nodeName: ''")));
    assert!(forbids("pod.nodeSelector.pool", &in_pod("      nodeSelector: {pool: ''}")));
    assert!(forbids(
        "pod.volumes[*].emptyDir",
        &sample(&[("      volumes:\n", "      volumes:\n        - {name: a, emptyDir: {}}\n")])
    ));
}

#[test]
fn a_rule_is_about_what_can_have_its_field() {
    let job = render_with("", "executionMode: manual").unwrap().files.into_iter().map(|file| file.text);
    let job = job.collect::<Vec<_>>().join("---\n");
    for (require, in_job, in_deployment) in [
        ("workload.spec.replicas: {minimum: 2}", 0, 1),
        ("workload.spec.timeZone: {}", 1, 0),
        ("service.spec.type: {const: NodePort}", 0, 1),
        ("workload.spec.template.spec.priorityClassName: {}", 1, 1),
    ] {
        assert_eq!(
            [said(&rule(require), &job).len(), said(&rule(require), &sample(&[])).len()],
            [in_job, in_deployment]
        );
    }
    let text =
        in_pod("      initContainers: [{name: once, image: a}, {name: beside, image: a, restartPolicy: Always}]");
    assert_eq!(
        said(&rule("containers[*].livenessProbe: {}"), &text),
        ["`containers[name=beside].livenessProbe` is not set, but must be set"]
    );
    assert_eq!(said(&rule("containers[*].workingDir: {}"), &text).len(), 3);
}

#[test]
fn when_needs_all_of_its_conditions() {
    for (when, applies) in [
        ("environment: {const: prod}\nrole: {const: planner}", true),
        ("environment: {const: prod}\nrole: {const: critic}", false),
        ("podMetadata.labels.tier: {not: {const: batch}}", false),
        ("podMetadata.labels.tier: {optional: true, not: {const: batch}}", true),
        ("workload.spec.schedule: {absent: true}", false),
        ("config.LOG_LEVEL: {const: INFO}", true),
    ] {
        assert_eq!(
            said(&rule_when(when, "pod.priorityClassName: {}"), &sample(&[])).len(),
            usize::from(applies),
            "{when}"
        );
    }
}

#[test]
fn a_message_says_what_was_found_and_what_is_allowed() {
    let text = sample(&[("    component: agent\n", "    component: agent\n    team: serch\n")]);
    let require = "workload.metadata.labels.team: {enum: [search, billing]}\n\
                   workload.spec.revisionHistoryLimit: {maximum: 3}\n\
                   pod.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms: {}\n\
                   pod.volumes[*].csi: {absent: true}\n\
                   container.securityContext.privileged: {not: {const: true}}\n\
                   config.MODEL: {const: a}\n\
                   environment: {enum: [dev]}";
    let found = findings(&[Source::stream("in", text)], &rule(require));
    let lines = found.iter().map(|it| format!("{} {}\n  {}\n  {}\n", it.location.line, it.path, it.message, it.help));
    insta::assert_snapshot!(lines.collect::<String>());
}

#[test]
fn no_message_holds_what_may_be_a_secret() {
    let secret = "hunter2";
    for (text, path) in [
        (sample(&[("  LOG_LEVEL:", "  DB_PASSWORD: hunter2\n  LOG_LEVEL:")]), "config[*]"),
        (sample(&[(ENV, &env(&["name: DB_PASSWORD, value: hunter2"]))]), "container.env[*].value"),
        (in_container("args: [--password, hunter2]"), "container.args[*]"),
        (in_container("args: [--password, hunter2]"), "container.args[1]"),
        (in_container("command: [sh, -c, mysql -phunter2]"), "container.command[*]"),
        (
            sample(&[("      annotations:\n", "      annotations:\n        example.org/password: hunter2\n")]),
            "podMetadata.annotations[*]",
        ),
    ] {
        let messages = said(&rule(&format!("{path}: {{optional: true, enum: [hunter3]}}")), &text).concat();
        assert!(!messages.contains(secret) && !messages.contains("did you mean"), "{messages}");
        assert!(messages.contains("may be a secret"), "{path}: {messages}");
    }
}

#[test]
fn a_pipelines_variable_neither_passes_nor_fails() {
    let tagged = sample(&[(":latest", ":${TAG}")]);
    let staged = sample(&[("environment=prod", "environment=${STAGE}")]);
    let expanded = sample(&[(ENV, &env(&["name: OTEL_A, value: a", "name: OTEL_B, value: $(OTEL_A)"]))]);
    for (text, profile, expected) in [
        (&tagged, rule("container.image: {not: {pattern: ':latest$'}}"), &["not-checked"][..]),
        (&tagged, rule("container.image: {pattern: '@sha256:'}"), &["not-checked"]),
        (&tagged, rule("container.image: {}"), &[]),
        (&staged, rule_when("environment: {const: prod}", "workload.spec.replicas: {minimum: 2}"), &["not-checked"]),
        (&staged, rule_when("environment: {const: prod}", "workload.spec.replicas: {minimum: 1}"), &[]),
        (&staged, rule("role: {const: critic}"), &["custom/r"]),
        (&expanded, rule("container.env[name=OTEL_B].value: {const: a}"), &["custom/r"]),
    ] {
        assert_eq!(broken_in(&[Source::stream("in", text)], &profile), expected, "{profile}");
    }
}

#[test]
fn it_has_levels_and_waivers() {
    let waived = "  annotations: {plimsoll.dev/ignore: custom/r=later}\n  labels:\n    app: decomposer\n    component";
    let text = sample(&[]).replace("  labels:\n    app: decomposer\n    component", waived);
    for (more, expected) in
        [("", vec!["custom/r", "waiver"]), ("waivable: [custom/r]", vec![]), ("rules: {custom/r: warning}", vec![])]
    {
        let mut broken = broken_in(&[Source::stream("in", &text)], &(rule("pod.hostname: {}") + more));
        broken.dedup();
        assert_eq!(broken, expected, "{more}");
    }
    let off = Profile::parse(&(rule("pod.hostname: {}") + "    level: off\n")).unwrap();
    assert_eq!(check(&[Source::stream("in", sample(&[]))], &off, &CheckOptions::default()).findings, []);
    assert_eq!(custom_pages(&off)[0].severity, None);
}

#[test]
fn a_waiver_runs_out_after_its_last_day() {
    let on = |today: Option<&str>, until: &str| {
        let waiver =
            format!("annotations: {{plimsoll.dev/ignore: custom/r=later, plimsoll.dev/ignore-until: {until}}}");
        let agent = format!(
            "{{apiVersion: plimsoll.dev/v1alpha1, kind: Agent, metadata: {{name: a, {waiver}}}, spec: {{role: r}}}}"
        );
        let profile = Profile::parse(&(rule("pod.hostname: {}") + "waivable: [custom/r]")).unwrap();
        let document = plimsoll_core::Document::parse(&agent).unwrap();
        let files = document.render(&profile, &Default::default(), &plimsoll_core::NoHelm).unwrap().files;
        let mut options = CheckOptions::default();
        options.today = today.map(Into::into);
        // The Agent and what it renders to say the same.
        let [of_agent, of_files] = [agent, files[0].text.clone() + "---\n" + &files[1].text].map(|text| {
            let report = check(&[Source::stream("in", text)], &profile, &options);
            assert_eq!(report.waived, 1);
            report.findings.into_iter().map(|found| found.message).collect::<Vec<_>>()
        });
        assert_eq!(of_agent, of_files);
        of_agent.concat()
    };
    assert_eq!([on(Some("2028-02-29"), "2028-02-29"), on(None, "2020-01-01")], ["", ""]);
    assert_eq!(on(Some("2028-03-01"), "2028-02-29"), "the waiver ran out after 2028-02-29");
    for wrong in ["2099-02-29", "2099-13-01", "31.01.2099", "2099-1-31", "2099-01-31T00:00", "soon", "209é-1-31"] {
        assert!(on(Some("2028-03-01"), wrong).ends_with("which is no date"), "{wrong}");
    }
}

#[test]
fn the_example_mends_an_agent_and_keeps_its_comments() {
    let context = "securityContext:\n            capabilities:\n              drop:\n              - NET_RAW\n            privileged: true # for now";
    let text = in_container(context).replace(POD, &format!("{POD}      securityContext: # none yet\n"));
    let (sources, profile) = ([Source::stream("in", &text)], Profile::parse(EXAMPLE).unwrap());
    assert_eq!(fixed(&sources, &profile, false), sources);
    let after = fixed(&sources, &profile, true);
    assert_eq!(broken_in(&after, EXAMPLE), ["custom/pinned-image", "custom/team-label"]);
    for kept in [
        "drop:\n              - ALL\n",
        "privileged: false # for now\n",
        "securityContext: # none yet\n        runAs",
        "replicas: 2\n",
    ] {
        assert!(after[0].text.contains(kept), "{kept:?} in\n{}", after[0].text);
    }
}

#[test]
fn a_fix_that_would_do_harm_is_withheld_with_its_reason() {
    let commented = in_container("args:\n            - a # why\n            - b");
    for (text, profile, reason) in [
        (sample(&[]), rule("workload.metadata.namespace: {const: other}"), "which agent or object this is"),
        (sample(&[]), rule("container.env[name=TZ].value: {const: UTC}"), "no such item"),
        (sample(&[]), rule("config.PORT: {const: '9000'}"), "would break another rule"),
        (
            sample(&[]),
            rule("workload.spec.replicas: {const: 2}")
                + "  s: {why: w, require: {workload.spec.replicas: {maximum: 1}}}",
            "would break another rule",
        ),
        (sample(&[]), rule("service.spec.type: {const: NodePort}"), "rules need different values"),
        (commented, rule("container.args: {const: [c]}"), "a comment would be lost"),
    ] {
        let mut options = FixOptions::default();
        options.allow_unsafe = true;
        let result = fix(&[Source::stream("in", text)], &Profile::parse(&profile).unwrap(), &options);
        assert!(
            result.changed.is_empty() && result.withheld[0].reason.contains(reason),
            "{profile}: {:?}",
            result.withheld
        );
    }
}

#[test]
fn a_wrong_rule_is_refused_at_its_line() {
    let long = format!("name: {{pattern: {}}}", "a".repeat(513));
    let many: String = (0..101).map(|n| format!("config.K{n}: {{}}\n")).collect();
    let wrong = [
        "",
        &long,
        &many,
        "pod.securityContex.runAsNonRoot: {const: true}",
        "pods.hostPID: {}",
        "spec.replicas: {}",
        "workload.spec.replica: {}",
        "workload.spec.hostNetwork: {}",
        "workload.spec.strategy.canary: {}",
        "workload.status.replicas: {}",
        "workload.kind: {const: Deploymnt}",
        "pod.volumes.hostPath: {absent: true}",
        "pod.hostPID[*]: {}",
        "pod.tolerations[name=a]: {}",
        "containers.image: {}",
        "containers[name==a].image: {}",
        "pod: {}",
        "name.first: {}",
        "config.a.b: {}",
        "podMetadata.labels.app.kubernetes.io/name: {}",
        "podMetadata.labels.a.b: {}",
        "podMetadata.labels.team: {const: a b}",
        "container.resources.limits.memroy: {}",
        "name: {pattern: '('}",
        "name: {pattern: '(?=a)'}",
        "name: {pattern: \"\\bx\"}",
        "name: {pattern: '(a{200}){200}'}",
        "name: {patern: a}",
        "name: a",
        "name: {const: null}",
        "name: {enum: []}",
        "name: {const: [a, b]}",
        "name: {optional: true}",
        "name: {not: {}}",
        "name: {absent: true, const: a}",
        "name: {const: a, pattern: b}",
        "name: {const: a, fix: a}",
        "config.DEBUG: {const: false}",
        "pod.hostPID: {const: 'false'}",
        "pod.hostPID: {minimum: 1}",
        "container.image: {maximum: 3}",
        "container.args: {pattern: a}",
        "container.imagePullPolicy: {enum: [Always, never]}",
        "container.resources.limits.cpu: {pattern: m$}",
        "container.resources.limits.memory: {maximum: 2GB}",
        "workload.spec.replicas: {minimum: 3, maximum: 2}",
        "workload.spec.replicas: {minimum: 2, fix: 1}",
        "workload.spec.replicas: {absent: true}",
    ];
    let mut all: String = wrong.iter().map(|line| format!("{line:.70}\n  {}\n", refusal(&rule(line)))).collect();
    for profile in [
        "customRules: {r: {require: {name: {}}}}".into(),
        "customRules: {Team_Label: {why: w, require: {name: {}}}}".into(),
        rule("name: {}") + "rules: {r: off}",
        rule_when("workload.kind: {const: Deployment}", "workload.spec.schedule: {}"),
        "extends: ../plimsoll.yaml".into(),
    ] {
        all += &format!("{profile:?}\n  {}\n", refusal(&profile));
    }
    insta::assert_snapshot!(all);
    Profile::parse(&rule_when("workload.kind: {const: Rollout}", "workload.spec.strategy.canary: {}")).unwrap();
}

#[test]
fn the_policy_refuses_what_it_can_tell_is_wrong() {
    let message = |profile: Value| validate_settings(json!({"profile": profile}).to_string().as_bytes()).message;
    let with = |require: Value| message(json!({"customRules": {"r": {"why": "w", "require": require}}}));
    assert_eq!(message(json!(Profile::parse(EXAMPLE).unwrap())), None);
    for require in [json!({}), json!({"pods.a": {}}), json!({"name": {"pattern": "("}}), json!({"name": {"enum": []}})]
    {
        assert!(with(require).unwrap().contains("profile.customRules.r.require"));
    }
    assert!(message(json!({"extends": "a"})).unwrap().contains("plimsoll profile"));
}

#[test]
fn rendering_blames_the_field_that_sets_the_value() {
    for (require, spec, field) in [
        ("container.image: {pattern: '@'}", "", "spec.image"),
        ("workload.spec.replicas: {minimum: 2}", "", "spec.replicas"),
        ("config.AZURE_OPENAI_DEPLOYMENT: {const: a}", "modelName: b", "spec.modelName"),
        ("config.LOG_LEVEL: {const: WARN}", "", "spec.logLevel"),
        ("config.REGION: {}", "", "spec.config.REGION"),
        ("container.resources.limits.memory: {maximum: 1Gi}", "size: heavy", "spec.size"),
        ("container.resources.limits.ephemeral-storage: {}", "size: heavy", "spec.resources.limits.ephemeral-storage"),
        ("container.ports[*].containerPort: {const: 8080}", "", "spec.port"),
        ("role: {const: critic}", "", "spec.role"),
        ("environment: {const: dev}", "", "spec.environment"),
        ("name: {pattern: ^ai-}", "", "metadata.name"),
        ("pod.priorityClassName: {}", "", "spec"),
    ] {
        let [problem] = &render_with(&rule(require), spec).unwrap_err().0[..] else { panic!("{require}") };
        assert_eq!((problem.rule, problem.path.as_str()), (Some("custom/r"), field));
        assert_eq!(problem.message.contains("the profile's traits must supply it"), field == "spec");
    }
}

fn ask(profile: &str, object: &Value, old: Option<&Value>) -> Response {
    let operation = if old.is_some() { "UPDATE" } else { "CREATE" };
    let request = json!({"kind": {"kind": object["kind"]}, "operation": operation, "userInfo": {"username": "dev"}, "object": object, "oldObject": old});
    let settings = json!({"profile": Profile::parse(profile).unwrap()});
    validate(json!({"request": request, "settings": settings}).to_string().as_bytes(), &NoCluster)
}

#[test]
fn an_update_may_keep_an_old_error_but_add_none() {
    let deployment = |spec: &str| render_with("", spec).unwrap().objects.remove(1);
    for (require, old, new, is_admitted) in [
        ("container.image: {pattern: '@'}", "image: r.example/a:1", "image: r.example/a:2", true),
        ("container.image: {pattern: '@'}", "image: r.example/a:1", "image: other.example/a:1", false),
        ("workload.spec.replicas: {minimum: 3}", "replicas: 1", "replicas: 2", true),
        ("workload.spec.replicas: {minimum: 3}", "replicas: 3", "replicas: 2", false),
        ("environment: {enum: [prod]}", "environment: a", "environment: a, version: v2", true),
        ("environment: {enum: [prod]}", "environment: a", "environment: b", false),
    ] {
        assert!(!ask(&rule(require), &deployment(new), None).accepted);
        assert_eq!(
            ask(&rule(require), &deployment(new), Some(&deployment(old))).accepted,
            is_admitted,
            "{require}: {new}"
        );
    }
}

#[test]
fn a_config_map_is_denied_only_for_a_key_that_it_has() {
    let config_map = render_with("", "").unwrap().objects.remove(0);
    for (when, require, is_admitted) in [
        ("", "config.LOG_LEVEL: {const: WARN}", false),
        ("namespace: {const: agents}", "config[*]: {not: {const: INFO}}", false),
        ("environment: {const: prod}", "config.LOG_LEVEL: {const: WARN}", true),
        ("", "config.REGION: {}", true),
    ] {
        let profile = rule_when(when, require);
        assert_eq!(ask(&profile, &config_map, None).accepted, is_admitted, "{profile}");
        assert_eq!(findings(&[Source::stream("in", sample(&[]))], &profile)[0].severity, Severity::Error);
    }
}

#[test]
fn a_value_that_a_later_config_map_overrides_is_judged_as_the_policy_judges_it() {
    let second =
        "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: more, namespace: agents}, data: {LOG_LEVEL: WARN}}\n";
    let text = sample(&[(ENV, &format!("            - configMapRef: {{name: more}}\n{ENV}"))]) + second;
    assert_eq!(
        said(&rule("config.LOG_LEVEL: {const: WARN}"), &text),
        ["`config.LOG_LEVEL` is `INFO`, but must be `WARN`"]
    );
    assert_eq!(
        said(&rule("config.LOG_LEVEL: {const: INFO}"), &text),
        ["`config.LOG_LEVEL` is `WARN`, but must be `INFO`"]
    );
}

#[test]
fn the_manuals_translations_load_and_judge() {
    let rows = include_str!("../../../docs/own-rules.md")
        .lines()
        .filter(|line| line.starts_with("| Kyverno") || line.starts_with("| Gatekeeper"));
    let lines = rows.filter_map(|row| row.split('`').nth(3));
    let text = sample(&[("  type: ClusterIP\n", "  type: NodePort\n")]);
    assert_eq!(lines.map(|line| said(&rule(line), &text).len()).collect::<Vec<_>>(), [1; 6]);
}
