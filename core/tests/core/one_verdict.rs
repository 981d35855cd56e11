//! Levels, waivers and superseding mean the same wherever a diagnostic comes from, and `check` agrees with `render`.

use plimsoll_core::Severity::{self, Error, Info, Warning};
use plimsoll_core::store::selection::context_above;
use plimsoll_core::{
    CheckOptions, Document, Finding, Invalid, NoHelm, Profile, RenderOptions, Rendered, Source, check,
};

use crate::{NONE, broken, broken_in, render_with, report_on_opened, sample, sample_files, tree};

fn agent(annotations: &str, spec: &str) -> String {
    format!(
        "apiVersion: plimsoll.dev/v1alpha1\nkind: Agent\nmetadata:\n  name: critic\n  annotations: {{{annotations}}}\nspec:\n  role: reviewer\n  {spec}\n"
    )
}

fn checked(text: &str, profile: &str) -> Vec<Finding> {
    check(&[Source::stream("in", text)], &Profile::parse(profile).unwrap(), &CheckOptions::default()).findings
}

fn rendered(text: &str, profile: &str) -> Result<Rendered, Invalid> {
    Document::parse(text)?.render(&Profile::parse(profile)?, &RenderOptions::default(), &NoHelm)
}

/// What `check` finds. `render` must refuse exactly if one of those is an error.
#[track_caller]
fn verdict(text: &str, profile: &str) -> Vec<(&'static str, Severity)> {
    let found: Vec<_> = checked(text, profile).iter().map(|found| (found.rule, found.severity)).collect();
    let has_error = found.iter().any(|(_, severity)| *severity == Error);
    assert_eq!(rendered(text, profile).is_err(), has_error, "{found:?}");
    found
}

const PASSWORD: &str = "config: {SMTP_PASSWORD: not-a-real-one}";

#[test]
fn a_placeholder_hides_only_what_it_is_reported_in_place_of() {
    let volume = ("      volumes:\n", "      volumes:\n        - {name: <agent-name>-tmp, emptyDir: {}}\n");
    let sidecar = ("      volumes:\n", "        - {name: <role>-proxy, image: 'proxy:1'}\n      volumes:\n");
    assert_eq!(broken(&sample(&[volume])), ["schema"]);
    assert_eq!(broken(&sample(&[sidecar])), ["schema"]);
}

#[test]
fn a_milder_finding_hides_no_error() {
    let text = sample(&[]).replace("namespace: agents", "namespace: <namespace>");
    let errors =
        |profile| checked(&text, profile).into_iter().filter(|found| found.severity == Error).map(|found| found.rule);
    assert!(errors("").all(|rule| rule == "placeholder"));
    let uncovered: Vec<_> = errors("rules: {placeholder: off}").collect();
    assert!(uncovered.contains(&"schema") && uncovered.contains(&"self-url"), "{uncovered:?}");
    assert_eq!(errors("rules: {placeholder: info}").collect::<Vec<_>>(), uncovered);
    assert_eq!(errors("rules: {placeholder: warning}").collect::<Vec<_>>(), uncovered);
}

#[test]
fn a_rule_on_a_document_has_its_own_level() {
    let text = agent("", PASSWORD);
    assert_eq!(verdict(&text, "rules: {schema: off}"), [("config-secret", Error)]);
    assert_eq!(verdict(&text, "rules: {config-secret: warning}"), [("config-secret", Warning)]);
    assert_eq!(verdict(&text, "rules: {config-secret: info}"), [("config-secret", Info)]);
    assert_eq!(verdict(&text, "rules: {config-secret: off}"), []);
}

#[test]
fn a_waiver_on_a_document_holds_for_its_objects_too() {
    let (text, profile) =
        (agent("plimsoll.dev/ignore: config-secret=a test mailbox", PASSWORD), "waivable: [config-secret]");
    assert_eq!(verdict(&text, profile), []);
    let files: Vec<_> =
        rendered(&text, profile).unwrap().files.iter().map(|file| Source::stream(&file.name, &file.text)).collect();
    assert_eq!(broken_in(&files, profile), NONE);
    assert_eq!(verdict(&text, ""), [("waiver", Error), ("config-secret", Error)]);
}

#[test]
fn a_nonsense_waiver_on_a_document_is_refused() {
    for waiver in ["whatever", "labels=", "no-such-rule=because"] {
        assert_eq!(
            verdict(&agent(&format!("plimsoll.dev/ignore: '{waiver}'"), ""), ""),
            [("waiver", Error)],
            "{waiver}"
        );
    }
}

#[test]
fn an_overlays_finding_stands_at_the_field_that_chose_it() {
    let profile = |overlay: &str| format!("traits: {{edge: {{open: {{overlay: {overlay}}}}}}}");
    let text = agent("", "traits: {edge: open}");
    let warning = profile("{service: {spec: {type: NodePort}}}");
    assert_eq!(verdict(&text, &warning), [("service-type", Warning)]);
    assert_eq!(rendered(&text, &warning).unwrap().findings[0].rule, "service-type");

    let error = profile("{pod: {serviceAccountName: admin}}");
    assert_eq!(verdict(&text, &error), [("service-account", Error)]);
    let found = checked(&text, &error).remove(0);
    assert_eq!((found.location.line, found.path.as_str()), (8, "spec.traits.edge"));
    assert!(!found.message.contains("permissions") && found.help.contains("permissions"), "{found:?}");
}

#[test]
fn a_chart_that_was_not_run_is_said_to_be() {
    let found = checked(&agent("", "type: web"), "traits: {type: {web: {chart: {name: charts/web}}}}");
    assert_eq!(found.iter().map(|found| (found.rule, found.location.line)).collect::<Vec<_>>(), [("not-checked", 8)]);
}

#[test]
fn an_invalid_document_never_passes_in_silence() {
    assert_eq!(broken_in(&[Source::stream("in", agent("", "size: vast"))], "rules: {schema: off}"), ["not-checked"]);
}

#[test]
fn a_traits_faults_are_the_profiles() {
    let refusal = |profile: &str| Profile::parse(profile).unwrap_err().0.remove(0);
    let secret = refusal("traits: {mail: {default: {config: {SMTP_PASSWORD: not-a-real-one}}}}");
    assert_eq!(secret.path, "traits.mail.default.config.SMTP_PASSWORD");
    assert!(!secret.to_string().contains("not-a-real-one"));
    // The second is over the built-in size's limit.
    for size in [
        "tall: {resources: {requests: {memory: 2Gi}, limits: {memory: 1Gi}}}",
        "small: {resources: {requests: {cpu: 1}}}",
    ] {
        assert!(refusal(&format!("traits: {{size: {{{size}}}}}")).path.contains(".resources.requests."), "{size}");
    }
}

#[test]
fn an_agents_field_wins_over_a_traits_config() {
    let profile = "traits: {tier: {default: {config: {AZURE_OPENAI_DEPLOYMENT: cheap, LOG_LEVEL: ERROR}}}}";
    let data = |spec| render_with(profile, spec).unwrap().objects[0]["data"].clone();
    let values = |spec| ["AZURE_OPENAI_DEPLOYMENT", "LOG_LEVEL"].map(|key| data(spec)[key].clone());
    assert_eq!(values(""), ["cheap", "ERROR"]);
    assert_eq!(values("modelName: best, logLevel: DEBUG"), ["best", "DEBUG"]);
}

#[test]
fn a_volume_may_be_mounted_twice() {
    let mount = "{name: secrets-store, mountPath: /etc/keys, readOnly: true}";
    let profile = format!("traits: {{keys: {{default: {{overlay: {{container: {{volumeMounts: [{mount}]}}}}}}}}}}");
    let workload = &render_with(&profile, "").unwrap().objects[1];
    let mounts = workload["spec"]["template"]["spec"]["containers"][0]["volumeMounts"].as_array().unwrap();
    assert_eq!(mounts.iter().map(|mount| &mount["mountPath"]).collect::<Vec<_>>(), ["/mnt/secrets-store", "/etc/keys"]);
}

#[test]
fn each_file_is_judged_under_the_nearest_profile() {
    let [config, workload] = sample_files();
    let sources = tree(&[
        ("a/plimsoll.yaml", "healthPath: /ready"),
        ("a/k8s/configmap.yaml", &config),
        ("a/k8s/deployment.yaml", &workload),
        ("b/plimsoll.yaml", "serviceAccount: bots"),
        ("b/all.yaml", &sample(&[])),
        ("c/all.yaml", &sample(&[])),
    ]);
    let errors = report_on_opened(sources).findings.into_iter().filter(|found| found.severity == Error);
    let errors: Vec<_> = errors.map(|found| format!("{} {}", &found.location.file[..1], found.rule)).collect();
    assert_eq!(errors, ["a probes", "a probes", "b service-account"]);
}

#[test]
fn a_kustomization_is_looked_for_under_each_of_its_names() {
    let above: Vec<_> = context_above("app/patches".as_ref()).collect();
    for name in ["app/kustomization.yaml", "app/kustomization.yml", "app/Kustomization"] {
        assert!(above.contains(&name.into()), "{name}");
    }
}
