//! Holds back the signals that end a process, while there is something to clean up.

use std::io;

use nix::sys::signal::Signal::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};
use nix::sys::signal::{SigSet, SigmaskHow};

/// Until it is dropped, the signals wait.
pub struct Deferral {
    before: SigSet,
}

impl Deferral {
    /// Only this thread is covered, so no other may be running.
    pub fn start() -> io::Result<Deferral> {
        let deferred = SigSet::from_iter([SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ]);
        Ok(Deferral { before: deferred.thread_swap_mask(SigmaskHow::SIG_BLOCK)? })
    }
}

impl Drop for Deferral {
    fn drop(&mut self) {
        self.before.thread_set_mask().expect("a mask that was set once can be set again");
    }
}
