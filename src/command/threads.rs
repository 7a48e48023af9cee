//! How many threads to use, without overloading a parallel build.

use std::num::NonZeroUsize;

use jobserver::{Acquired, Client, FromEnvErrorKind};

/// The right to run some threads. It goes back to the build when this is dropped.
pub struct Threads {
    pub count: NonZeroUsize,
    _tokens: Vec<Acquired>,
}

impl Threads {
    /// Claims `asked` threads, or one for each core. Under a jobserver it takes only the slots that are free now.
    ///
    /// Call this before opening any file.
    pub fn claim(asked: Option<NonZeroUsize>) -> Threads {
        let wanted = asked.or_else(|| std::thread::available_parallelism().ok()).unwrap_or(NonZeroUsize::MIN);
        #[allow(unsafe_code, reason = "no file is open yet, so the descriptors that make names cannot be another's")]
        let jobserver = unsafe { Client::from_env_ext(true) };
        let (count, tokens) = match jobserver.client {
            Ok(client) => {
                let tokens: Vec<_> = (1..wanted.get()).map_while(|_| client.try_acquire().ok().flatten()).collect();
                (NonZeroUsize::MIN.saturating_add(tokens.len()), tokens)
            }
            Err(e) if matches!(e.kind(), FromEnvErrorKind::NoEnvVar | FromEnvErrorKind::NoJobserver) => {
                (wanted, vec![])
            }
            // The build is parallel, but keeps its jobserver from this command.
            Err(_) => (asked.unwrap_or(NonZeroUsize::MIN), vec![]),
        };
        Threads { count, _tokens: tokens }
    }
}
