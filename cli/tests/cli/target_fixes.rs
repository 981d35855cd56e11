//! Fixes at the source of a target, and the builds that prove them.

use crate::gitops::*;
use crate::{Project, gitops};

/// Breaks the example, and expects `fix` to give back every byte.
#[track_caller]
fn is_mended(line: &str, faults: &[(&str, &str, &str)]) {
    let project = gitops!();
    let before = project.files();
    faults.iter().for_each(|(file, old, new)| _ = project.edit(file, old, new));
    let ran = project.run(line);
    assert_eq!(ran.code, 0, "{}{}", ran.out, ran.err);
    for (name, text) in before {
        assert_eq!(project.read(&name), text, "{}", ran.err);
    }
}

#[track_caller]
fn is_withheld(project: &Project, line: &str, reason: &str) {
    let before = project.files();
    let ran = project.run(line);
    assert!(ran.err.contains(reason) && !ran.out.contains("fixes this"), "{}{}", ran.out, ran.err);
    assert_eq!(project.files(), before);
}

#[test]
fn a_fix_goes_where_the_value_is_written() {
    is_mended(
        "fix",
        &[(BASE, "failureThreshold: 3", "failureThreshold: 1"), (ENV_FILE, "decomposer.agents", "decomposer.other")],
    );
    is_mended(
        "fix",
        &[(PATCH, "service.namespace=agents", "service.namespace=other"), (BASE, "    component: agent\n", "")],
    );
    is_mended(
        "fix",
        &[(VALUES, "threshold: 3", "threshold: 1"), (VALUES, "failureThreshold: 3", "failureThreshold: 2")],
    );
    is_mended("fix --unsafe", &[(VALUES, "agents-sa", "admin"), (TEMPLATE, "value: http", "value: database")]);
    is_mended("fix --unsafe", &[(BASE, "serviceAccountName", "serviceAcountName")]);
}

#[test]
fn inline_patches_and_values_are_edited_where_they_stand() {
    let project = gitops!();
    let patch = "      - op: replace # slow start\n        path: /spec/template/spec/containers/0/livenessProbe/failureThreshold\n        value: 1\n";
    project.append(DEV, "      - AGENT_SELF_URL=http://localhost\n");
    project.append(DEV, &format!("patches:\n  - target: {{kind: Deployment}}\n    patch: |\n{patch}"));
    project.append(ARGO_HELM, "      values: |\n        liveness:\n          threshold: 1\n");
    project.append(HELM_RELEASE, "  values: {liveness: {threshold: 2}}\n");
    project.write("clusters/dev/kustomization.yaml", "resources: [decomposer.yaml, researcher.yaml]\n");
    assert!(project.run("fix").err.ends_with("Fixed 4 findings in 3 files.\n"));
    assert!(project.read(DEV).ends_with(&patch.replace("value: 1", "value: 3")));
    assert!(project.read(DEV).contains("- AGENT_SELF_URL=http://decomposer.agents.svc.cluster.local\n"));
    assert!(project.read(ARGO_HELM).ends_with("          threshold: 3\n"));
    assert!(project.read(HELM_RELEASE).ends_with("{threshold: 3}}\n"));
}

#[test]
fn a_variable_moves_into_the_generator_and_missing_ones_are_added() {
    let project = gitops!();
    let base = project.read(BASE);
    project.edit(
        BASE,
        "          env:\n",
        "          env:\n            - name: CACHE_TTL\n              value: \"60\"\n",
    );
    for name in ["LOGS", "METRICS"] {
        project.edit(BASE, &format!("            - name: OTEL_{name}_EXPORTER\n              value: otlp\n"), "");
    }
    project.write(ENV_FILE, &project.read(ENV_FILE).replace('\n', "\r\n"));
    assert!(project.run("fix").err.ends_with("Fixed 3 findings in 2 files.\n"));
    assert!(project.read(ENV_FILE).ends_with("LOG_LEVEL=INFO\r\nCACHE_TTL=60\r\n"));
    assert_eq!(project.read(BASE).lines().count(), base.lines().count());
    assert_eq!(project.run("check --fail-on info").code, 0);
}

#[test]
fn a_fix_that_one_environment_needs_is_not_forced_on_another() {
    let project = gitops!();
    project.append(DEV, "namespace: agents-dev\n");
    is_withheld(&project, "fix", "would also change another target");
    project.append(PROD, "namespace: agents-prod\n").edit(PATCH, "namespace=agents", "namespace=agents-prod");
    is_withheld(&project, "fix", "would also change another target");
}

#[test]
fn a_fix_that_shifts_what_a_patch_counts_on_is_withheld_and_others_are_made() {
    let project = gitops!();
    project.edit(
        BASE,
        "          env:\n",
        "          env:\n            - name: CACHE_TTL\n              value: \"60\"\n",
    );
    let operation = "{op: replace, path: /spec/template/spec/containers/0/env/5/value, value: '30000'}";
    project.append(DEV, &format!("patches:\n  - target: {{kind: Deployment}}\n    patch: |\n      - {operation}\n"));
    let wanted = project.files();
    project.edit(BASE, "failureThreshold: 3", "failureThreshold: 1");
    let said = project.run("fix").err;
    assert!(said.contains("[inline-env] was withheld: the build would change in other ways too"), "{said}");
    assert_eq!(project.files(), wanted);
}

#[test]
fn a_value_that_a_template_uses_twice_and_its_logic_are_left_alone() {
    let project = gitops!();
    project.edit(VALUES, "threshold: 3", "threshold: 1").edit(
        TEMPLATE,
        ".Values.replicas",
        ".Values.liveness.threshold",
    );
    is_withheld(&project, "fix", "would change in other ways too");
    let project = gitops!();
    project.edit("charts/researcher/templates/configmap.yaml", "{{ .Release.Namespace }}", "other");
    is_withheld(&project, "fix --unsafe", "template's logic");
}

#[test]
fn nothing_is_changed_that_cannot_be_proven_or_was_not_named() {
    let project = gitops!();
    project.edit(BASE, "failureThreshold: 3", "failureThreshold: 1");
    is_withheld(&project, "fix decomposer/prod", "a file that was not named");
    is_withheld(&project, "fix --exclude decomposer/prod", "a target that was not built uses this text");
    assert!(project.run("fix --diff").out.contains("+            failureThreshold: 3"));
    project.edit(PROD, "../base\n", "../base\n  - https://files.example/more.yaml\n");
    is_withheld(&project, "fix", "a target that was not built uses this text");
}

#[test]
fn a_variable_that_flux_fills_in_stays_a_variable() {
    let project = gitops!();
    project.remove("decomposer/prod").remove(ARGO_KUSTOMIZE).append(FLUX_KUSTOMIZATION, "      REGION: north\n");
    project.append(ENV_FILE, "WORKERS=${WORKERS:=4}\n");
    project.edit(
        BASE,
        "          env:\n",
        "          env:\n            - name: REGION\n              value: ${REGION}\n",
    );
    assert_eq!(project.found("").len(), 2);
    is_withheld(&project, "fix --unsafe", "a pipeline or SOPS fills in a value there");

    let plain = Project::new();
    plain.edit(crate::CONFIG, "decomposer.agents", "decomposer.${SPACE}");
    assert!(plain.report("--var SPACE=other")["findings"][0]["fix"].is_null());
}

#[test]
fn a_file_that_sops_has_sealed_is_not_edited() {
    let inline = "          env:\n            - name: CACHE_TTL\n              value: short\n";
    let project = gitops!();
    project.append(ENV_FILE, &format!("sops_mac={SEALED}\n")).edit(BASE, "          env:\n", inline);
    is_withheld(&project, "fix", "a pipeline or SOPS fills in a value there");

    let plain = Project::new();
    plain.append(crate::CONFIG, &format!("sops:\n  mac: {SEALED}\n")).edit(crate::WORKLOAD, "          env:\n", inline);
    is_withheld(&plain, "fix", "a pipeline or SOPS fills in a value there");
}

#[test]
fn a_guessed_release_name_is_not_written_as_a_safe_fix() {
    let project = gitops!();
    let url = "http://{{ .Release.Name }}.{{ .Release.Namespace }}.svc.cluster.local";
    project.remove("clusters").edit("charts/researcher/templates/configmap.yaml", url, "{{ .Values.address }}");
    project.append(VALUES, "address: http://scout.agents.svc.cluster.local\n");
    assert_eq!(project.report("charts -n agents")["findings"][0]["fix"], "unsafe");
    project.write("set.yaml", &application_set("{clusters: {}}", "charts/researcher"));
    is_withheld(&project, "fix --unsafe -n agents", "a target that was not built uses this text");
}

#[test]
fn nothing_is_added_to_a_template_that_other_values_would_break() {
    let project = gitops!();
    project.edit(TEMPLATE, "          resources:\n            {{- toYaml .Values.resources | nindent 12 }}\n", "");
    project.edit(TEMPLATE, "          volumeMounts:\n", "          {{- if .Values.role }}\n          volumeMounts:\n");
    project.edit(TEMPLATE, "      volumes:\n", "          {{- end }}\n      volumes:\n");
    is_withheld(&project, "fix --unsafe", "template's logic");
    let project = gitops!();
    project.remove("charts/researcher/templates/service.yaml");
    is_withheld(&project, "fix --unsafe", "this release's name");
}

#[test]
fn an_excluded_definition_is_not_broken_and_generated_values_are_mended() {
    let project = gitops!();
    project.edit(VALUES, "threshold: 3", "threshold: 1");
    is_withheld(&project, "fix --exclude clusters/prod", "a target that was not built uses this text");

    let project = gitops!();
    let generator = "configMapGenerator: [{name: more, files: [values.yaml], options: {disableNameSuffixHash: true}}]";
    project.write("clusters/dev/kustomization.yaml", &format!("resources: [researcher.yaml]\n{generator}\n"));
    project.write("clusters/dev/values.yaml", "liveness: {threshold: 1}\n");
    project.append(HELM_RELEASE, "  valuesFrom: [{kind: ConfigMap, name: more}]\n").run("fix");
    assert_eq!(project.read("clusters/dev/values.yaml"), "liveness: {threshold: 3}\n");
}

#[test]
fn an_overlays_variable_moves_into_its_own_generator() {
    let project = gitops!();
    let patch = project.read(PATCH);
    project.append(
        PROD,
        "configMapGenerator:\n  - name: decomposer-config\n    behavior: merge\n    literals:\n      - A=b\n",
    );
    project.append(PATCH, "            - name: FEATURE\n              value: beta\n").run("fix");
    assert!(project.read(PROD).ends_with("      - A=b\n      - FEATURE=beta\n"));
    assert_eq!(project.read(PATCH), patch);
}

#[test]
fn a_value_is_quoted_and_moved_as_it_was_typed_and_not_as_it_was_built() {
    for typed in ["1.10", "012", "True", "0x1F", "1e3", "1_000", "123456789012345678901"] {
        let project = gitops!();
        let variable = format!("          env:\n            - name: RELEASE\n              value: {typed}\n");
        project.edit(BASE, "          env:\n", &variable);
        project.edit(BASE, "    component: agent\n", &format!("    component: agent\n    tier: {typed}\n"));
        project.edit(VALUES, "podLabels:\n", &format!("podLabels:\n  tier: {typed}\n"));
        let ran = project.run("fix");
        for file in [BASE, VALUES] {
            assert!(project.read(file).contains(&format!("tier: \"{typed}\"\n")), "{typed} in {file}: {}", ran.err);
        }
        let kept = [(ENV_FILE, format!("RELEASE={typed}\n")), (BASE, format!("value: \"{typed}\"\n"))];
        assert!(kept.iter().any(|(file, line)| project.read(file).contains(line)), "{typed}: {}", ran.err);
    }
    // kustomize takes this one for a string, and Helm does not.
    let project = gitops!();
    project.edit(VALUES, "podLabels:\n", "podLabels:\n  tier: yes\n").run("fix");
    assert!(project.read(VALUES).contains("tier: \"yes\"\n"));
}

const OTHER_MAP: &str = "charts/researcher/templates/watchdog.yaml";

/// A second use of the value that a fix would raise.
fn watchdog(text: &str) -> String {
    let text = text.replace("FAILURES", "{{ .Values.liveness.threshold }}");
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: watchdog}}\ndata:\n  conf: \"{text}\"\n")
}

#[test]
fn a_random_word_hides_no_change_to_the_rest_of_its_field() {
    for text in ["failures=FAILURES\\nnonce={{ randAlphaNum 16 }}", "db://u:{{ randAlphaNum 16 }}@db?retries=FAILURES"]
    {
        let project = gitops!();
        project.edit(VALUES, "threshold: 3", "threshold: 1").write(OTHER_MAP, &watchdog(text));
        is_withheld(&project, "fix", "would change in other ways too");
        project.write(OTHER_MAP, &watchdog(&text.replace("FAILURES", "5"))).run("fix");
        assert!(project.read(VALUES).contains("threshold: 3"), "{text}");
    }
}

#[test]
fn values_that_a_template_uses_only_in_a_cluster_are_left() {
    for condition in
        [".Release.IsUpgrade", ".Capabilities.APIVersions.Has \"a/v1\"", "lookup \"v1\" \"Secret\" \"a\" \"b\""]
    {
        let project = gitops!();
        let template = |text| format!("{{{{- if {condition} }}}}\n{}{{{{- end }}}}\n", watchdog(text));
        project.edit(VALUES, "threshold: 3", "threshold: 1").write(OTHER_MAP, &template("FAILURES"));
        is_withheld(&project, "fix", "asks about the cluster");
        project.write(OTHER_MAP, &template("{{ .Values.liveness.path }}")).run("fix");
        assert!(project.read(VALUES).contains("threshold: 3"), "{condition}");
    }
}

#[test]
fn a_schema_or_a_mere_word_holds_no_fix_back() {
    let project = gitops!();
    project.write("charts/researcher/values.schema.yaml", "type: object\n");
    let words = "{{- /* no lookup here */}}\n{{- $wait := printf \"until nslookup or lookup %s\" .Values.role }}\n";
    project.write(TEMPLATE, &(words.to_owned() + &project.read(TEMPLATE)));
    project.edit(VALUES, "threshold: 3", "threshold: 1").run("fix");
    assert_eq!(project.found(""), [""; 0]);
}

#[test]
fn a_chart_is_left_until_every_release_of_it_is_built() {
    let listed = "targets: [{path: charts/researcher, values: [charts/researcher/values-stage.yaml]}]\n";
    let project = gitops!();
    project
        .edit(VALUES, "threshold: 3", "threshold: 1")
        .write("charts/researcher/values-stage.yaml", "watchdog: true\n");
    assert!(project.found("").contains(&"not-checked charts/researcher/values-stage.yaml: watchdog: true".into()));
    is_withheld(&project, "fix", "a values file that no target uses");

    project.write("clusters/set.yaml", &application_set("{clusters: {}}", "charts/researcher"));
    is_withheld(&project, "fix", "a target that was not built");
    project.write("plimsoll.yaml", listed).run("fix");
    assert!(project.read(VALUES).contains("threshold: 3"));
}

#[test]
fn two_environments_with_the_same_values_are_each_checked_and_fixed() {
    let (project, twin) = (gitops!(), "charts/researcher/values-staging.yaml");
    project
        .remove("clusters")
        .append(PROD_VALUES, "liveness: {threshold: 1}\n")
        .write(twin, &project.read(PROD_VALUES));
    let expected = [PROD_VALUES, twin].map(|file| format!("probe-threshold {file}: liveness: {{threshold: 1}}"));
    assert_eq!(project.found("charts -n agents"), expected);
    project.run("fix charts -n agents");
    assert!([PROD_VALUES, twin].iter().all(|file| project.read(file).contains("threshold: 3")));
}
