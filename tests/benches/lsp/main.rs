//! `plimsoll lsp`: how soon it answers a keystroke, and how its code actions grow with the findings in a file.

mod actions;
#[path = "../../../cli/tests/cli/editor/client.rs"]
mod client;
#[path = "../fleet/mod.rs"]
mod fleet;
mod keystrokes;

use plimsoll_tests::require;

fn main() {
    require!("time");
    actions::print_table();
    println!();
    keystrokes::print_table();
}
