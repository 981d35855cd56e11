//! Measures the memory of a running program.
//!
//! A limit that the kernel enforces would not do: Go reserves far more address space than it uses, and such a limit
//! counts each process by itself, while kustomize may run Helm.

use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System};

/// The resident bytes of a process and of all its descendants, or `None` on a system that does not tell.
pub(crate) fn used_by(process: u32) -> Option<u64> {
    let mut system = System::new().ok()?;
    let wanted = ProcessRefreshKind::nothing().without_tasks().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, wanted);
    let (all, root) = (system.processes(), Pid::from_u32(process));
    let is_in_family = |process: &&Process| {
        let ancestors = std::iter::successors(Some(process.pid()), |pid| all.get(pid)?.parent());
        // Ids that were used again while the list was read could form a circle.
        ancestors.take(all.len()).any(|pid| pid == root)
    };
    Some(all.values().filter(is_in_family).map(Process::memory).sum())
}
