//! How many threads to use, without overloading a parallel build.

use std::num::NonZeroUsize;

use jobserver::{Acquired, Client, FromEnvErrorKind};

/// The right to run some threads. It goes back to the build when this is dropped.
pub struct Threads {
    pub count: NonZeroUsize,
    _tokens: Vec<Acquired>,
}

fn cores() -> NonZeroUsize {
    std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN)
}

impl Threads {
    /// Claims `asked` threads, or one for each core. Under a jobserver it takes only the slots that are free now.
    ///
    /// Call this before opening any file.
    pub fn claim(asked: Option<NonZeroUsize>) -> Threads {
        Threads::take(asked.unwrap_or_else(cores), asked)
    }

    /// The same, but no more than repay their own buffers on `bytes` of bitcode.
    pub fn claim_for_bitcode(bytes: u64) -> Threads {
        const BYTES_PER_THREAD: u64 = 1 << 17;
        match NonZeroUsize::MIN.saturating_add((bytes / BYTES_PER_THREAD) as usize) {
            NonZeroUsize::MIN => Threads { count: NonZeroUsize::MIN, _tokens: vec![] },
            most => Threads::take(cores().min(most), None),
        }
    }

    fn take(wanted: NonZeroUsize, asked: Option<NonZeroUsize>) -> Threads {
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
