//! Ending a program together with everything that it started.

use std::{io, process::Stdio};

use tokio::process::{Child, Command};

/// The processes of one program. Dropping it ends them all.
///
/// On Unix they share a process group with a small shell that waits for its input to close, and then kills the group.
/// The system closes that input however assize ends, so not even `kill -9` leaves them behind. In a group of their own,
/// they also do not get the terminal's Ctrl-C, which would pose as a crash.
pub(crate) struct Group {
    #[cfg(unix)]
    _guard: Child,
    #[cfg(not(unix))]
    root: Option<u32>,
}

impl Group {
    #[cfg(unix)]
    pub fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
        let mut guard = Command::new("/bin/sh");
        guard.args(["-c", "trap '' HUP INT TERM; read line; kill -s KILL 0"]).process_group(0);
        let guard = guard.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        let group = guard.id().ok_or(io::ErrorKind::NotFound)?;
        Ok((command.process_group(group.cast_signed()).spawn()?, Self { _guard: guard }))
    }

    #[cfg(not(unix))]
    pub fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
        let child = command.spawn()?;
        let root = child.id();
        Ok((child, Self { root }))
    }
}

#[cfg(not(unix))]
impl Drop for Group {
    fn drop(&mut self) {
        // The program's handle is still open, so its id cannot be another's.
        if let Some(id) = self.root {
            let mut kill = std::process::Command::new("taskkill");
            let _ =
                kill.args(["/F", "/T", "/PID", &id.to_string()]).stdout(Stdio::null()).stderr(Stdio::null()).status();
        }
    }
}
