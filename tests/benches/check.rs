//! `plimsoll check` against conftest on a fleet, and against itself on one ten times the size.

mod fleet;

use std::path::Path;
use std::process::Command;

use plimsoll_tests::cost::Cost;
use plimsoll_tests::{plimsoll, require, root};

use self::fleet::{OWN_RULES, write_fleet};

const ROUNDS: usize = 9;

/// The cost of a command that must find each fault.
fn measure(command: &Command, folder: &Path, agents: usize) -> Cost {
    let (cost, ran) = Cost::of(command, folder);
    let is_fault = |line: &&str| line.contains("error[service-account]") || line.contains("service-account:");
    assert_eq!((ran.code, ran.stdout.lines().filter(is_fault).count()), (Some(1), agents / 20), "{}", ran.stderr);
    cost
}

fn main() {
    require!("conftest", "time");
    // `check` reads what lies beside its input before it offers a fix, so each form of the fleet has a folder of its own.
    let [(small, short), (large, long)] = [1_000, 10_000].map(|agents| {
        let [folder, other] = [(); 2].map(|()| tempfile::tempdir().expect("a folder"));
        std::fs::write(other.path().join("stream.yaml"), write_fleet(folder.path(), agents)).expect("a file");
        ((folder, agents), (other, agents))
    });
    let doubled = (tempfile::tempdir().expect("a folder"), 1_000);
    std::fs::write(doubled.0.path().join("stream.yaml"), write_fleet(doubled.0.path(), doubled.1)).expect("a file");
    let mut conftest = Command::new("conftest");
    conftest
        .args(["test", "--namespace=standard", "--policy"])
        .arg(root().join("tests/benches/baseline/standard.rego"))
        .arg("fleet");
    let [folders, stream] = ["fleet", "stream.yaml"].map(|path| {
        let mut command = plimsoll();
        command.args(["check", path]);
        command
    });

    // Naming a profile saves the search for one, so both sides name one.
    std::fs::write(small.0.path().join("none.yaml"), "version: 1\n").expect("a file");
    let [with_none, with_ten] = ["none.yaml".into(), root().join(OWN_RULES)].map(|profile| {
        let mut command = plimsoll();
        command.args(["check", "fleet", "--profile"]).arg(profile);
        command
    });

    let runs = [
        (&conftest, &small),
        (&folders, &small),
        (&with_none, &small),
        (&with_ten, &small),
        (&folders, &large),
        (&folders, &doubled),
        (&stream, &short),
        (&stream, &long),
    ];
    let round = || runs.map(|(command, (folder, agents))| measure(command, folder.path(), *agents));
    let [theirs, folders, with_none, with_ten, more_folders, in_larger, stream, longer_stream] =
        Cost::medians(ROUNDS, round);

    let row = |what: &str, cost: Cost, ratio: String| println!("| {what} | {cost} | {ratio} |");
    let growth = |large: Cost, small: Cost| format!("{:.1} times the time for 1,000", large.seconds / small.seconds);
    println!("| run | time | peak memory | ratio |\n| --- | --: | --: | --- |");
    row("conftest, 1,000 agents in folders", theirs, String::new());
    row(
        "plimsoll, 1,000 in folders",
        folders,
        format!("{:.0} times as fast as conftest", theirs.seconds / folders.seconds),
    );
    row("the same with `--profile`", with_none, String::new());
    row(
        "the same with ten rules of its own",
        with_ten,
        format!("{:.2} times the time without", with_ten.seconds / with_none.seconds),
    );
    row(
        "plimsoll, 1,000 in folders, with 1,000 more beside them",
        in_larger,
        format!("{:.0} times as fast as conftest", theirs.seconds / in_larger.seconds),
    );
    row("plimsoll, 10,000 in folders", more_folders, growth(more_folders, folders));
    row("plimsoll, 1,000 in one stream", stream, String::new());
    row("plimsoll, 10,000 in one stream", longer_stream, growth(longer_stream, stream));
}
