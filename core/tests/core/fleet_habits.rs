//! Conventions that real fleets have and the standard's defaults do not: no CPU limits, several ports or paths, one stored secret an agent.

use super::*;

const CPU_LIMIT: &str = "              cpu: 500m\n";
const SELF_URL: &str = "decomposer.agents.svc.cluster.local";

#[test]
fn a_cpu_limit_can_be_waived_alone() {
    let without = sample(&[(CPU_LIMIT, "")]);
    assert_eq!(broken(&without), ["resources"]);
    for text in [without, sample(&[]), sample(&[("cpu: 500m", "cpu: 3")])] {
        let profile = Profile::parse("cpuLimit: false").unwrap();
        assert_eq!(check(&[Source::stream("in", text)], &profile, &CheckOptions::default()).findings, []);
    }
    assert_eq!(broken_under("cpuLimit: false", &sample(&[("              memory: 1Gi\n", "")])), ["resources"]);
}

#[test]
fn an_agent_without_a_cpu_limit_is_still_held_to_the_sizes() {
    let text = sample(&[(CPU_LIMIT, ""), ("memory: 1Gi", "memory: 1100Mi")]);
    let found = findings(&[Source::stream("in", text)], "{cpuLimit: false, rules: {size-class: warning}}");
    assert_eq!(found[0].help, "the nearest is `standard`: CPU 250m, memory 512Mi / 1Gi");
}

#[test]
fn only_a_cpu_limit_that_the_agent_states_is_rendered() {
    let cpu_amounts = |spec| text_of(&render_with("cpuLimit: false", spec).unwrap()).matches(" cpu: ").count();
    assert_eq!(cpu_amounts("size: heavy"), 1);
    assert_eq!(cpu_amounts("resources: {requests: {cpu: 3}}"), 1);
    assert_eq!(cpu_amounts("sidecars: [{name: proxy, image: 'proxy:1'}]"), 2);
    assert_eq!(cpu_amounts("resources: {limits: {cpu: 2}}"), 2);
}

#[test]
fn each_listed_port_passes_if_the_service_and_the_url_agree() {
    for (service, url, expected) in [
        (80, 80, &[][..]),
        (8080, 8080, &[]),
        (8080, 80, &["service-port"]),
        (80, 8080, &["service-port"]),
        (80, 9090, &["self-url"]),
        (9090, 9090, &["self-url", "service-port"]),
    ] {
        let text = sample(&[("port: 80\n", &format!("port: {service}\n")), (SELF_URL, &format!("{SELF_URL}:{url}"))]);
        assert_eq!(broken_under("servicePort: [80, 8080]", &text), expected, "{service}, {url}");
    }
}

#[test]
fn without_a_gateway_one_listed_port_must_reach_the_agent() {
    let profile = "{servicePort: [80, 8080], gatewayUrl: none}";
    let beside_metrics = "port: 80\n      targetPort: 9090\n    - name: api\n      port: 8080\n";
    assert_eq!(broken_under(profile, &sample(&[("port: 80\n", beside_metrics)])), NONE);
    let astray = sample(&[("port: 80\n", "port: 8080\n"), ("targetPort: 8000", "targetPort: 9090")]);
    assert_eq!(broken_under(profile, &astray), ["service-port"]);
}

#[test]
fn the_fixed_url_has_the_port_that_the_service_has() {
    let text = sample(&[("port: 80\n", "port: 8080\n"), (SELF_URL, "localhost:9000")]);
    let sources = fixed(&[Source::new("in.yaml", text)], &Profile::parse("servicePort: [80, 8080]").unwrap(), false);
    assert!(sources[0].text.contains(&format!("{SELF_URL}:8080")), "{}", sources[0].text);
}

#[test]
fn the_first_port_is_rendered_and_a_list_needs_one() {
    let text = text_of(&render_with("servicePort: [8080, 80]", "").unwrap());
    assert!(text.contains("port: 8080\n") && text.contains(&format!("{SELF_URL}:8080")), "{text}");
    for ports in ["[]", "[80, 0]", "[80, http]", "[80, 65536]"] {
        assert!(Profile::parse(&format!("servicePort: {ports}")).unwrap_err().to_string().contains("servicePort"));
    }
}

pub const ONE_SECRET_EACH: &str = "{secret: '{name}', imageRegistry: r.example, \
    secrets: {provider: external-secrets, store: ClusterSecretStore/company, path: 'ai/{name}'}}";

#[test]
fn an_agents_keys_may_be_the_properties_of_one_stored_secret() {
    let text = text_of(&render_with(ONE_SECRET_EACH, "secrets: {TOKEN: token}").unwrap());
    assert!(text.contains("key: ai/decomposer\n") && text.contains("property: token\n"), "{text}");
    for (source, expected) in [
        ("extract: {key: ai/decomposer}", &[][..]),
        ("extract: {key: ai/billing}", &["secret-source"]),
        ("extract: {key: ai/decomposer-2}", &["secret-source"]),
        ("find: {path: ai}", &["secret-source"]),
    ] {
        let text = text.replacen("  secretStoreRef:", &format!("  dataFrom: [{{{source}}}]\n  secretStoreRef:"), 1);
        assert_eq!(broken_under(ONE_SECRET_EACH, &text), expected, "{source}");
    }
}

#[test]
fn a_listed_secret_may_be_read_by_all() {
    let profile = ONE_SECRET_EACH.replace("'ai/{name}'", "['ai/{name}', shared/openai]");
    let text = text_of(&render_with(&profile, "secrets: {TOKEN: token}").unwrap());
    for (name, expected) in [("ai/decomposer", &[][..]), ("shared/openai", &[]), ("shared/stripe", &["secret-source"])]
    {
        assert_eq!(broken_under(&profile, &text.replace("key: ai/decomposer", &format!("key: {name}"))), expected);
    }
}

#[test]
fn each_listed_health_path_passes_and_the_first_is_rendered() {
    let text = sample(&[]).replace("path: /health\n", "path: /ping\n");
    assert_eq!(broken_under("healthPath: [/health, /ping]", &text), NONE);
    assert_eq!(broken_under("healthPath: [/health, /up]", &text), ["probes"; 2]);
    assert_eq!(broken_under("healthPath: {liveness: [/a, /ping]}", &text), ["probes"]);
    assert_eq!(text_of(&render_with("healthPath: [/ping, /health]", "").unwrap()).matches("path: /ping\n").count(), 2);
}

#[test]
fn a_probe_is_fixed_to_the_listed_path_that_the_agent_answers_already() {
    let text = sample(&[("path: /health\n", "path: /typo\n"), ("path: /health\n", "path: /ping\n")]);
    let sources =
        fixed(&[Source::new("in.yaml", text)], &Profile::parse("healthPath: [/health, /ping]").unwrap(), true);
    assert_eq!(sources[0].text.matches("path: /ping\n").count(), 2, "{}", sources[0].text);
}
