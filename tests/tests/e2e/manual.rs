//! The pages of the manual whose commands need a cluster.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use plimsoll_tests::{Cluster, plimsoll, require, root};

fn pages_in(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { pages_in(&path) } else { vec![path] }).collect()
}

fn needs_a_cluster(page: &Path) -> bool {
    fs::read_to_string(page).is_ok_and(|text| text.contains("<!-- cluster -->"))
}

#[test]
fn the_manuals_commands_print_what_it_shows() {
    require!();
    let pages: Vec<_> = pages_in(&root().join("docs")).into_iter().filter(|page| needs_a_cluster(page)).collect();
    assert!(!pages.is_empty());
    for page in pages {
        let cluster = Cluster::with_controllers();
        let mut runner = Command::new(root().join("tests/manual/run"));
        runner.arg(plimsoll().get_program()).arg(&page).arg("--kubeconfig").arg(cluster.kubeconfig("admin"));
        let output = runner.output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&[output.stdout, output.stderr].concat()));
    }
}
