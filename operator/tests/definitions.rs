//! The chart's CustomResourceDefinitions are generated. `./dev generate` writes them anew.

use std::path::Path;
use std::{env, fs};

#[test]
fn the_charts_definitions_are_current() {
    for definition in plimsoll_core::operator::definitions() {
        let plural = definition["spec"]["names"]["plural"].as_str().unwrap();
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("chart/definitions/{plural}.yaml"));
        let wanted = format!("# Generated from plimsoll-core's types.\n{}", plimsoll_core::to_yaml(&definition));
        if env::var_os("PLIMSOLL_REGENERATE").is_some() {
            fs::write(&path, &wanted).unwrap();
        }
        let is_current = fs::read_to_string(&path).is_ok_and(|found| found == wanted);
        assert!(is_current, "{} is stale: run ./dev generate", path.display());
    }
}
