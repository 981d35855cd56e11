//! A token that is pasted where no secret's value is expected.

use super::*;

#[test]
fn a_token_anywhere_in_a_document_is_refused_and_never_repeated() {
    let token = ["ghp", "_u8Kq2LmZ7xW4nR9tB1vC6yH3jD5fG0sA8eP2"].concat();
    let specs = [
        "config: {@: a}",
        "secrets: {@: a}",
        "labels: {@: a}",
        "labels: {a: @}",
        "podAnnotations: {@: a}",
        "podAnnotations: {a: @}",
        "nodeSelector: {a: @}",
        "files: {/@: a}",
        "image: r.io/a:@",
        "tolerations: [{key: a, value: @}]",
        "sidecars: [{name: a, image: a, config: {@: b}}]",
        "environments: {dev: {labels: {a: @}}}",
        "environments: {@: {}}",
    ];
    let of_specs = specs.map(|spec| format!("metadata: {{name: a}}, spec: {{role: b, {spec}}}"));
    let of_metadata = ["labels: {a: @}", "annotations: {a: @}", "annotations: {@: a}"]
        .map(|field| format!("metadata: {{name: a, {field}}}, spec: {{role: b}}"));
    for fields in of_specs.iter().chain(&of_metadata) {
        let text = format!("{{apiVersion: plimsoll.dev/v1alpha1, kind: Agent, {}}}", fields.replace('@', &token));
        let rendered = Document::parse(&text).unwrap().render(&Profile::default(), &RenderOptions::default(), &NoHelm);
        assert!(!rendered.expect_err(fields).to_string().contains(&token), "{fields}");
        let report = check(&[Source::stream("a.yaml", &text)], &Profile::default(), &CheckOptions::default());
        assert!(report.count(Severity::Error) > 0, "{fields}");
        assert!(!serde_json::to_string(&report).unwrap().contains(&token), "{fields}");
    }
}

#[test]
fn kubectls_copy_of_the_document_is_no_secret() {
    let copy = r#"'{"spec":{"role":"b","secrets":{"DB_PASSWORD":"db-password-1"}}}'"#;
    let text = format!(
        "{{apiVersion: plimsoll.dev/v1alpha1, kind: Agent, spec: {{role: b, secrets: {{DB_PASSWORD: db-password-1}}}}, \
         metadata: {{name: a, annotations: {{kubectl.kubernetes.io/last-applied-configuration: {copy}}}}}}}"
    );
    let rendered = Document::parse(&text).unwrap().render(&Profile::default(), &RenderOptions::default(), &NoHelm);
    assert_eq!(rendered.map(drop), Ok(()));
}

#[test]
fn a_token_in_a_pod_annotation_of_the_profiles_defaults_is_not_rendered() {
    let token = ["ghp", "_u8Kq2LmZ7xW4nR9tB1vC6yH3jD5fG0sA8eP2"].concat();
    let refusal = render_with(&format!("defaults: {{podAnnotations: {{a: {token}}}}}"), "").unwrap_err();
    let said = refusal.to_string();
    assert!(said.contains("podAnnotations") && !said.contains(&token), "{said}");
}

/// Whether an Agent renders that has this annotation itself, and whether one does that gives it to its pods.
fn renders_annotated(profile: &str, annotation: &str) -> [bool; 2] {
    let profile = Profile::parse(profile).unwrap();
    [(annotation, ""), ("", annotation)].map(|(own, of_pods)| {
        let text = format!(
            "{{apiVersion: plimsoll.dev/v1alpha1, kind: Agent, metadata: {{name: a, annotations: {{{own}}}}}, \
             spec: {{role: b, podAnnotations: {{{of_pods}}}}}}}"
        );
        Document::parse(&text).unwrap().render(&profile, &RenderOptions::default(), &NoHelm).is_ok()
    })
}

#[test]
fn a_documents_annotation_may_tell_an_injector_where_a_password_goes() {
    assert_eq!(renders_annotated("", "corp.example/db: 'password=db-1'"), [false; 2]);
    assert_eq!(renders_annotated("", "vault.hashicorp.com/agent-inject-template-db: 'password=db-1'"), [true; 2]);
}

#[test]
fn a_documents_annotation_is_judged_by_its_name_too() {
    assert_eq!(renders_annotated("", "corp.example/api-key: aB3dE5fG7hI9jK1l"), [false; 2]);
}

#[test]
fn the_profile_can_vouch_for_any_annotation() {
    let token = ["ghp", "_u8Kq2LmZ7xW4nR9tB1vC6yH3jD5fG0sA8eP2"].concat();
    for key in ["corp.example/sample", "vault.hashicorp.com/agent-inject-template-db"] {
        let annotation = format!("{key}: {token}");
        assert_eq!(renders_annotated("", &annotation), [false; 2], "{key}");
        assert_eq!(renders_annotated(&format!("harmlessKeys: [{key}]"), &annotation), [true; 2], "{key}");
    }
}
