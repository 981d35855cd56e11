//! The SARIF output against the OASIS schema.

use std::path::Path;
use std::process::Command;

use plimsoll_tests::{plimsoll, root, run, samples};
use serde_json::Value;

fn schema() -> Value {
    let metadata =
        run(Command::new(env!("CARGO")).args(["metadata", "--format-version=1", "--locked"]).current_dir(root()), "")
            .json();
    let package = metadata["packages"]
        .as_array()
        .and_then(|packages| packages.iter().find(|package| package["name"] == "serde-sarif"));
    let manifest = package.and_then(|package| package["manifest_path"].as_str()).expect("serde-sarif is a dependency");
    serde_json::from_slice(&std::fs::read(Path::new(manifest).with_file_name("src/schema.json")).expect("the schema"))
        .expect("JSON")
}

#[test]
fn is_valid_with_findings_and_without() {
    let validator = jsonschema::options().should_validate_formats(true).build(&schema()).expect("a schema");
    let folder = tempfile::tempdir().expect("a folder");
    let clean = samples::yaml(&samples::agent("decomposer"));
    let broken =
        clean.replace("PORT: \"8000\"", "PORT: \"{0} [x](y)\"").replace("replicas: 1", "replicas: 1\n  replicas: 1")
            + "---\n\t:";
    std::fs::write(folder.path().join("my agent #1 é.yaml"), broken).expect("a file");

    for (path, results) in [("-", 0), (".", 4)] {
        let log = run(plimsoll().args(["check", "--format=sarif", path]).current_dir(&folder), &clean).json();
        assert_eq!(validator.iter_errors(&log).map(|error| error.to_string()).collect::<Vec<_>>(), [""; 0]);
        assert_eq!(log["runs"][0]["results"].as_array().map(Vec::len), Some(results));
    }
    assert!(!validator.is_valid(&serde_json::json!({"version": "2.1.0", "runs": [{}]})));
}
