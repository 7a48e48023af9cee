//! Holds back the signals that end a process, while there is something to clean up.

/// Until it is dropped, the signals wait.
pub struct Deferral {
    #[cfg(unix)]
    before: libc::sigset_t,
}

#[cfg(unix)]
#[allow(unsafe_code, reason = "the calls touch only the two sets, which are plain data, and this thread's mask")]
impl Deferral {
    /// Only this thread is covered, so no other may be running.
    pub fn start() -> Deferral {
        unsafe {
            let (mut deferred, mut before) = std::mem::zeroed();
            libc::sigemptyset(&mut deferred);
            for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM, libc::SIGXFSZ] {
                libc::sigaddset(&mut deferred, signal);
            }
            libc::pthread_sigmask(libc::SIG_BLOCK, &deferred, &mut before);
            Deferral { before }
        }
    }
}

#[cfg(unix)]
#[allow(unsafe_code, reason = "this puts back the mask that was there")]
impl Drop for Deferral {
    fn drop(&mut self) {
        unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.before, std::ptr::null_mut()) };
    }
}

#[cfg(not(unix))]
impl Deferral {
    pub fn start() -> Deferral {
        Deferral {}
    }
}
