//! Labels and annotations. Under a secret's word these mostly hold a Secret's name or its checksum.

use super::finding::{Evidence, by_name, in_text};
use super::name::{NameRole, is_checksum_name, role};
use super::random::looks_random;

/// These tools' annotations say where a password is to come from, and where it goes.
const INJECTORS: [&str; 3] = ["vault.hashicorp.com/", "conjur.org/", "openbao.org/"];

pub(crate) fn in_metadata(key: &str, value: &str, harmless_keys: &[String]) -> Option<Evidence> {
    // kubectl and others keep a copy of the object, which is judged itself.
    if value.starts_with('{') && value.contains("\"metadata\":") {
        return None;
    }
    let evidence = if INJECTORS.iter().any(|prefix| key.starts_with(prefix)) {
        in_text(value).filter(|evidence| *evidence != Evidence::Password)
    } else {
        by_key(key, value).or_else(|| in_text(value))
    };
    evidence.filter(|_| !harmless_keys.iter().any(|harmless| harmless == key))
}

fn by_key(key: &str, value: &str) -> Option<Evidence> {
    // What stands before a slash names the tool that reads the key.
    let name = &key[key.bytes().rposition(|byte| byte == b'/').map_or(0, |slash| slash + 1)..];
    let role = role(name);
    let is_password = || role == NameRole::Password && name.ends_with("assword") && !name.contains("ecret");
    by_name(role, value).filter(|_| (is_password() || looks_random(value)) && !is_checksum_name(key))
}

#[cfg(test)]
mod tests {
    use super::*;

    const RANDOM: &str = "aB3dE5fG7hI9jK1l";

    #[test]
    fn metadata_holds_a_secret_by_its_shape_or_by_a_random_value_under_a_secrets_name() {
        assert_eq!(in_metadata("corp.example/api-key", RANDOM, &[]), Some(Evidence::KeyName));
        assert_eq!(in_metadata("corp.example/db-password", "hunter2", &[]), Some(Evidence::KeyName));
        assert_eq!(in_metadata("checksum/secret", "redis://:x@cache", &[]), Some(Evidence::Password));
    }

    #[test]
    fn metadata_may_name_a_secret_or_hold_its_checksum() {
        for (key, value) in [
            ("corp.example/client-secret", "agents/search-client"),
            ("checksum/secret", RANDOM),
            ("vault.hashicorp.com/agent-inject-secret-db-password", "database/creds/app"),
            ("vault.hashicorp.com/agent-inject-template-db-password", "{{ .Data.password }}"),
            (
                "ad.datadoghq.com/cache.checks",
                r#"{"redisdb": {"instances": [{"password": "%%env_REDIS_PASSWORD%%"}]}}"#,
            ),
            ("vault.hashicorp.com/agent-inject-perms-db-password", "0400"),
            ("conjur.org/conjur-secrets.db", "- password: prod/db/password"),
            ("dapr.io/api-token-secret", "dapr-api-token"),
            ("corp.example/sha256-secrets", RANDOM),
            ("secrets.corp.example/run", RANDOM),
            ("listed-token", RANDOM),
        ] {
            assert_eq!(in_metadata(key, value, &["listed-token".into()]), None, "{key}");
        }
    }
}
