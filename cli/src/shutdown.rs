//! However the command ends, it leaves no running program and no temporary file.

use std::io;

use plimsoll_builders::shut_down;

/// Cleans up when it is dropped, which is for the builds that other threads are still running.
pub struct Guard(());

impl Guard {
    /// Also cleans up after a signal, and then lets that signal end the process.
    pub fn install() -> io::Result<Self> {
        #[cfg(unix)]
        signals::watch()?;
        Ok(Self(()))
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        shut_down();
    }
}

#[cfg(unix)]
mod signals {
    use std::{fs, io, process, thread};

    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    use signal_hook::iterator::Signals;
    use signal_hook::low_level::emulate_default_handler;

    pub fn watch() -> io::Result<()> {
        let ignored = ignored().unwrap_or(0);
        let is_heeded = |signal: &i32| ignored & (1 << (signal - 1)) == 0;
        let mut signals = Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM].into_iter().filter(is_heeded))?;
        thread::Builder::new().name("signals".into()).spawn(move || {
            if let Some(signal) = signals.forever().next() {
                super::shut_down();
                let _ = emulate_default_handler(signal);
                process::exit(128 + signal);
            }
        })?;
        Ok(())
    }

    /// A bit for each signal that the caller has this process ignore, as `nohup` does. Only Linux tells.
    fn ignored() -> Option<u64> {
        let status = fs::read_to_string("/proc/self/status").ok()?;
        let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"))?;
        u64::from_str_radix(mask.trim(), 16).ok()
    }
}
