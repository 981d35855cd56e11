//! Plants one fault at a time in each layer of the example repository, and counts the findings that name its file and line.
//!
//! `cargo test -p plimsoll planted -- --nocapture` prints the rates.

use rayon::prelude::*;
use serde_json::{Value, json};

use crate::Project;
use crate::gitops::*;

/// Ends the line that a finding should name.
const MARK: &str = " # planted";
const CONTAINER: &str = "/spec/template/spec/containers/0";
const POD: &str = "/spec/template/spec";

/// A rule, the kind of the object, and a JSON pointer with the value to put there. `null` takes the field away.
type Fault = (&'static str, &'static str, String, Value);

fn object_faults() -> Vec<Fault> {
    let in_workload = |rule, above: &str, below: &str, value| (rule, "Deployment", format!("{above}{below}"), value);
    let in_service = |rule, pointer: &str, value| (rule, "Service", pointer.to_owned(), value);
    let (labels, annotations) = ("/spec/template/metadata/labels/", "/spec/template/metadata/annotations/");
    vec![
        in_workload("service-account", POD, "/serviceAccountName", json!("admin")),
        in_workload("service-account", POD, "/serviceAccountName", Value::Null),
        in_workload("labels", "/metadata/labels", "/component", json!("worker")),
        in_workload("workload-identity", labels, "azure.workload.identity~1use", json!("false")),
        in_workload("workload-identity", labels, "azure.workload.identity~1use", Value::Null),
        in_workload(
            "otel-injection",
            annotations,
            "instrumentation.opentelemetry.io~1inject-python",
            json!("other/otel"),
        ),
        in_workload("otel-injection", annotations, "instrumentation.opentelemetry.io~1container-names", json!("app")),
        in_workload("otel-env", CONTAINER, "/env/0/value", json!("another")),
        in_workload("otel-env", CONTAINER, "/env/2/value", json!("none")),
        in_workload("otel-env", CONTAINER, "/env/4/value", json!("soon")),
        in_workload("secret-source", CONTAINER, "/env/6/valueFrom/secretKeyRef/name", json!("own-secret")),
        in_workload("resources", CONTAINER, "/resources/limits/memory", Value::Null),
        in_workload("resources", CONTAINER, "/resources/requests/memory", json!("512m")),
        in_workload("schema", CONTAINER, "/resources/requests/cpu", json!("lots")),
        in_workload("schema", CONTAINER, "/livenessProbe/httpGet/port", json!(70000)),
        in_workload("probes", CONTAINER, "/livenessProbe/httpGet/path", json!("/live")),
        in_workload("probes", CONTAINER, "/readinessProbe/httpGet/port", json!(9090)),
        in_workload("probes", CONTAINER, "/readinessProbe", Value::Null),
        in_workload("probe-threshold", CONTAINER, "/livenessProbe/failureThreshold", json!(1)),
        in_workload("probe-threshold", CONTAINER, "/readinessProbe/failureThreshold", json!(2)),
        in_workload("secret-mount", CONTAINER, "/volumeMounts/0/readOnly", json!(false)),
        in_workload("secret-mount", POD, "/volumes/0/csi/volumeAttributes/secretProviderClass", json!("own-class")),
        in_service("service-type", "/spec/type", json!("NodePort")),
        in_service("service-port", "/spec/ports/0/targetPort", json!(9000)),
        in_service("service-selector", "/spec/selector/app", json!("other")),
    ]
}

fn file_of(kind: &str) -> String {
    format!("decomposer/base/{}.yaml", kind.to_lowercase())
}

fn written(project: &Project, kind: &str) -> Value {
    serde_yaml::from_str(&project.read(&file_of(kind))).unwrap()
}

/// YAML for `document`, with `value` and the mark in place of the text `PLANTED`.
fn marked(document: &Value, value: &Value) -> String {
    serde_yaml::to_string(document).unwrap().replace("PLANTED", &format!("{value}{MARK}"))
}

/// The least that a strategic merge needs in order to reach a field.
fn only(whole: &Value, keys: &[&str]) -> Value {
    let Some((key, below)) = keys.split_first() else { return json!("PLANTED") };
    let Ok(position) = key.parse::<usize>() else {
        let key = key.replace("~1", "/");
        return json!({&key: only(&whole[&key], below)});
    };
    let mut item = only(&whole[position], below);
    let merge_key = ["mountPath", "port", "name"].into_iter().find(|key| whole[position].get(key).is_some()).unwrap();
    item[merge_key] = whole[position][merge_key].clone();
    json!([item])
}

fn strategic(project: &Project, (_, kind, pointer, value): &Fault) -> String {
    let whole = written(project, kind);
    let mut patch = only(&whole, &pointer.split('/').skip(1).collect::<Vec<_>>());
    (patch["apiVersion"], patch["kind"]) = (whole["apiVersion"].clone(), whole["kind"].clone());
    patch["metadata"]["name"] = "decomposer".into();
    marked(&patch, value)
}

fn operation((_, _, pointer, value): &Fault) -> String {
    match value {
        Value::Null => format!("- op: remove\n  path: {pointer}{MARK}\n"),
        _ => format!("- op: replace\n  path: {pointer}\n  value: {value}{MARK}\n"),
    }
}

fn inline(patch: &str, kind: &str) -> String {
    format!("patches:\n  - target:\n      kind: {kind}\n    patch: |\n{}", indented(patch, 6))
}

type Layer<F> = (&'static str, fn(&Project, &F));

const OBJECT_LAYERS: [Layer<Fault>; 9] = [
    ("the base", |project, (_, kind, pointer, value)| {
        let mut whole = written(project, kind);
        *whole.pointer_mut(pointer).unwrap() = "PLANTED".into();
        project.write(&file_of(kind), &marked(&whole, value));
    }),
    ("a patch file", |project, fault| {
        project.write("decomposer/prod/more.yaml", &strategic(project, fault)).append(PROD, "  - path: more.yaml\n");
    }),
    ("an inline patch", |project, fault| _ = project.append(DEV, &inline(&strategic(project, fault), fault.1))),
    ("an inline JSON patch", |project, fault| _ = project.append(DEV, &inline(&operation(fault), fault.1))),
    ("a JSON patch file", |project, fault| {
        let entry =
            format!("patchesJson6902:\n  - {{path: ops.yaml, target: {{kind: {}, name: decomposer}}}}\n", fault.1);
        project.write("decomposer/dev/ops.yaml", &operation(fault)).append(DEV, &entry);
    }),
    ("a component", |project, fault| {
        let head =
            "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\npatchesStrategicMerge: [patch.yaml]\n";
        project.write("parts/kustomization.yaml", head).write("parts/patch.yaml", &strategic(project, fault));
        project.append(PROD, "components: [../../parts]\n");
    }),
    ("a middle overlay", |project, fault| {
        let middle = format!("resources: [../base]\n{}", inline(&operation(fault), fault.1));
        project.write("decomposer/region/kustomization.yaml", &middle).edit(PROD, "../base", "../region");
    }),
    ("Flux's patches", |project, fault| {
        project.append(FLUX_KUSTOMIZATION, &indented(&inline(&strategic(project, fault), fault.1), 2));
        project.write("clusters/dev/kustomization.yaml", "resources: [decomposer.yaml]\n");
    }),
    ("Argo CD's patches", |project, fault| {
        let patches = indented(&inline(&strategic(project, fault), fault.1), 6);
        project.append(ARGO_KUSTOMIZE, &format!("    kustomize:\n{patches}"));
    }),
];

/// A rule, and a line of a generator.
type Line = (&'static str, &'static str);

const LINES: [Line; 5] = [
    ("registry-url", "REGISTRY_URL=http://gateway.example"),
    ("self-url", "AGENT_SELF_URL=http://decomposer.factory.svc.cluster.local"),
    ("self-url", "AGENT_SELF_URL=http://localhost:8000"),
    ("port", "PORT=9000"),
    ("config-secret", "DB_PASSWORD=made-up-9"),
];

const LINE_LAYERS: [Layer<Line>; 3] = [
    ("the base's .env", |project, (_, line)| {
        let key = line.split('=').next().unwrap();
        let others: String = project.read(ENV_FILE).split_inclusive('\n').filter(|old| !old.starts_with(key)).collect();
        project.write(ENV_FILE, &format!("{others}{line}\n"));
    }),
    ("an overlay's literals", |project, (_, line)| _ = project.append(DEV, &format!("      - {line}\n"))),
    ("an overlay's .env", |project, (_, line)| {
        project.write("decomposer/prod/prod.env", &format!("# Production\nLOG_LEVEL=WARNING\n{line}\n"));
        project.append(PROD, "configMapGenerator:\n  - {name: decomposer-config, behavior: merge, envs: [prod.env]}\n");
    }),
];

/// A rule, and the keys of a value with what to put there.
type Setting = (&'static str, &'static [&'static str], Value);

fn settings() -> Vec<Setting> {
    vec![
        ("service-account", &["serviceAccount"], json!("admin")),
        ("registry-url", &["gateway"], json!("http://gateway.example")),
        ("port", &["config", "PORT"], json!("9000")),
        ("config-secret", &["config", "DB_PASSWORD"], json!("made-up-9")),
        ("secret-source", &["secret", "name"], json!("own-secret")),
        ("secret-mount", &["secret", "providerClass"], json!("own-class")),
        ("workload-identity", &["podLabels", "azure.workload.identity/use"], json!("maybe")),
        ("otel-injection", &["telemetry", "instrumentation"], json!("other/otel")),
        ("otel-env", &["telemetry", "env", "OTEL_LOGS_EXPORTER"], json!("none")),
        ("otel-env", &["telemetry", "env", "OTEL_METRIC_EXPORT_INTERVAL"], json!("soon")),
        ("inline-env", &["telemetry", "env", "CACHE_TTL"], json!("short")),
        ("otel-resource", &["role"], json!("")),
        ("resources", &["resources", "requests", "memory"], json!("512m")),
        ("resources", &["resources", "limits", "cpu"], Value::Null),
        ("schema", &["resources", "requests", "cpu"], json!("lots")),
        ("schema", &["replicas"], json!(-1)),
        ("probes", &["liveness", "path"], json!("/live")),
        ("probe-threshold", &["liveness", "threshold"], json!(1)),
        ("probes", &["readiness", "enabled"], json!(false)),
        ("probes", &["readiness", "probe", "httpGet", "port"], json!(9090)),
        ("probe-threshold", &["readiness", "probe", "failureThreshold"], json!(2)),
        ("service-type", &["service", "type"], json!("NodePort")),
        ("service-port", &["service", "targetPort"], json!(9000)),
    ]
}

/// `values` with the setting, as YAML.
fn set_in(values: &str, (_, keys, value): &Setting) -> String {
    let mut values: Value = serde_yaml::from_str(values).unwrap();
    *keys.iter().fold(&mut values, |values, key| &mut values[key]) = "PLANTED".into();
    marked(&values, value)
}

fn below(key: &str, setting: &Setting, by: usize) -> String {
    indented(&format!("{key}\n{}", indented(&set_in("{}", setting), 2)), by)
}

const VALUE_LAYERS: [Layer<Setting>; 9] = [
    ("the chart's values", |project, setting| _ = project.write(VALUES, &set_in(&project.read(VALUES), setting))),
    ("an environment's values", |project, setting| {
        project.write(PROD_VALUES, &set_in(&project.read(PROD_VALUES), setting));
    }),
    ("Argo CD's valuesObject", |project, setting| _ = project.append(ARGO_HELM, &below("valuesObject:", setting, 6))),
    ("Argo CD's values", |project, setting| _ = project.append(ARGO_HELM, &below("values: |", setting, 6))),
    ("Argo CD's parameters", |project, (_, keys, value)| {
        let name = keys.iter().map(|key| key.replace('.', "\\.")).collect::<Vec<_>>().join(".");
        let value = json!(value.as_str().map_or(value.to_string(), Into::into));
        project
            .append(ARGO_HELM, &format!("      parameters:\n        - name: {name}\n          value: {value}{MARK}\n"));
    }),
    ("a HelmRelease's values", |project, setting| _ = project.append(HELM_RELEASE, &below("values:", setting, 2))),
    ("a generated valuesFrom", |project, setting| {
        let generator = "configMapGenerator: [{name: more, files: [values.yaml=more.yaml], options: {disableNameSuffixHash: true}}]";
        project.write("clusters/dev/kustomization.yaml", &format!("resources: [researcher.yaml]\n{generator}\n"));
        project.write("clusters/dev/more.yaml", &set_in("{}", setting));
        project.append(HELM_RELEASE, "  valuesFrom: [{kind: ConfigMap, name: more}]\n");
    }),
    ("an umbrella chart's values", |project, setting| {
        let dependency =
            "dependencies: [{name: researcher, version: 1.0.0, repository: 'file://../researcher', alias: first}]";
        project.write("charts/all/Chart.yaml", &format!("apiVersion: v2\nname: all\nversion: 1.0.0\n{dependency}\n"));
        project.write("charts/all/values.yaml", &below("first:", setting, 0));
    }),
    ("kustomize's valuesInline", |project, setting| {
        let head =
            "helmGlobals: {chartHome: ../charts}\nhelmCharts:\n  - name: researcher\n    releaseName: researcher\n";
        project.write("inflated/kustomization.yaml", &format!("{head}{}", below("valuesInline:", setting, 4)));
    }),
];

/// A rule, a template, and a text in it with what to put there.
type Rewrite = (&'static str, &'static str, &'static str, &'static str);

const REWRITES: [Rewrite; 10] = [
    ("labels", "_helpers.tpl", "component: agent", "component: worker"),
    ("self-url", "configmap.yaml", ".{{ .Release.Namespace }}.svc", ".factory.svc"),
    ("service-port", "service.yaml", "{{ .Values.service.targetPort }}", "9000"),
    ("service-account", "deployment.yaml", "{{ .Values.serviceAccount }}", "admin"),
    ("otel-env", "deployment.yaml", "value: http", "value: database"),
    ("otel-resource", "deployment.yaml", "service.namespace={{ .Release.Namespace }}", "service.namespace=factory"),
    ("otel-injection", "deployment.yaml", "container-names: {{ .Release.Name }}", "container-names: app"),
    ("probes", "deployment.yaml", "path: {{ .path }}", "path: /live"),
    ("secret-mount", "deployment.yaml", "              readOnly: true", "              readOnly: false"),
    ("schema", "deployment.yaml", "containerPort: 8000", "containerPort: 80000"),
];

const TEMPLATE_LAYER: [Layer<Rewrite>; 1] = [("a template", |project, (_, file, old, new)| {
    project.edit(&format!("charts/researcher/templates/{file}"), old, new);
})];

#[derive(Clone)]
struct Miss {
    rule: String,
    layer: &'static str,
    found: Vec<String>,
}

/// For each fault in each layer, `None` if its finding is at the planted line.
fn plant<F: Sync>(layers: &[Layer<F>], faults: &[F], other: &str, expect: fn(&F) -> (&str, &str)) -> Vec<Option<Miss>> {
    let cases: Vec<_> = layers.iter().flat_map(|layer| faults.iter().map(move |fault| (layer, fault))).collect();
    let run = |((name, plant), fault): (&Layer<F>, &F)| {
        let (project, (rule, text)) = (Project::gitops().unwrap(), expect(fault));
        plant(&project, fault);
        let found = project.found(&format!("--exclude {other}"));
        let is_it = |finding: &String| finding.starts_with(&format!("{rule} ")) && finding.contains(text.trim());
        (!found.iter().any(is_it)).then(|| Miss { rule: rule.into(), layer: name, found })
    };
    cases.into_par_iter().map(run).collect()
}

/// `known` are the faults whose finding is at another line, each as its rule and its layer.
fn assert_misses(what: &str, results: &[Option<Miss>], known: &[(&str, &str)]) {
    let misses: Vec<_> = results.iter().flatten().collect();
    println!("{what}: {} of {} findings name the planted line", results.len() - misses.len(), results.len());
    let mut missed: Vec<_> = misses.iter().map(|miss| (miss.rule.as_str(), miss.layer)).collect();
    let mut known = known.to_vec();
    missed.sort_unstable();
    known.sort_unstable();
    assert_eq!(missed, known, "found instead: {:#?}", misses.iter().map(|miss| &miss.found).collect::<Vec<_>>());
}

#[test]
fn findings_under_kustomize_name_the_planted_line() {
    crate::gitops!();
    let in_objects = plant(&OBJECT_LAYERS, &object_faults(), "charts", |fault| (fault.0, MARK));
    let in_lines = plant(&LINE_LAYERS, &LINES, "charts", |line| *line);
    assert_misses("kustomize", &[in_objects, in_lines].concat(), &[]);
}

#[test]
fn findings_under_helm_name_the_planted_line() {
    crate::gitops!();
    let in_values = plant(&VALUE_LAYERS, &settings(), "decomposer", |setting| (setting.0, MARK));
    let in_templates = plant(&TEMPLATE_LAYER, &REWRITES, "decomposer", |rewrite| (rewrite.0, rewrite.3));
    // An empty role is reported at the template's line that lists the attributes, in every layer.
    let empty_role = VALUE_LAYERS.map(|(layer, _)| ("otel-resource", layer));
    // A limit that is null in these two layers gives no finding.
    let null_limit = [("resources", "an umbrella chart's values"), ("resources", "kustomize's valuesInline")];
    assert_misses("Helm", &[in_values, in_templates].concat(), &[&empty_role[..], &null_limit].concat());
}
