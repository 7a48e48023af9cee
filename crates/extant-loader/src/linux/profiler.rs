//! Names code for `perf`, in a perf map and in a jitdump file. Only their owner can read either.
//!
//! perf looks for one of each for a process, so all loaders share them. They are left for it when the process ends.

use std::fs::{File, OpenOptions, Permissions};
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{process, ptr, slice};

use super::memory::PAGE;
use super::{lock, refused};
use crate::machines::HOST;
use crate::{Error, Settings, Symbol};

const DUMP_MAGIC: u32 = 0x4a69_5444;
const DUMP_HEADER_BYTES: u32 = 40;
const CODE_LOAD: u32 = 0;
const CODE_LOAD_BYTES: usize = 56;

struct Dump {
    /// The process that opened it. A child that has been forked needs its own.
    process: u32,
    file: File,
    functions: u64,
}

static DUMP: Mutex<Option<Dump>> = Mutex::new(None);

pub struct Profilers {
    perf_map: bool,
    jitdump: Option<PathBuf>,
}

/// Opens a file for adding to it. In a shared folder, another user may have put something else under its name.
fn open_private(path: &Path) -> io::Result<File> {
    let flags = libc::O_NOFOLLOW | libc::O_NONBLOCK;
    let file = OpenOptions::new().read(true).append(true).create(true).mode(0o600).custom_flags(flags).open(path)?;
    let found = file.metadata()?;
    // SAFETY: it only reads.
    if !found.is_file() || found.nlink() != 1 || found.uid() != unsafe { libc::geteuid() } {
        return Err(io::Error::other("it is not a plain file of this user's"));
    }
    file.set_permissions(Permissions::from_mode(0o600)).map(|()| file)
}

/// By the clock of `perf record -k 1`.
fn nanoseconds() -> u64 {
    // SAFETY: zeros are a valid time, and the call writes only that.
    let now = unsafe {
        let mut now: libc::timespec = std::mem::zeroed();
        libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut now);
        now
    };
    now.tv_sec as u64 * 1_000_000_000 + now.tv_nsec as u64
}

impl Dump {
    fn open(path: &Path) -> io::Result<Dump> {
        let (mut file, process) = (open_private(path)?, process::id());
        file.set_len(0)?;
        let words = [DUMP_MAGIC, 1, DUMP_HEADER_BYTES, HOST.elf_machine.0.into(), 0, process].map(u32::to_le_bytes);
        file.write_all(&[words.as_flattened(), &nanoseconds().to_le_bytes(), &[0; 8]].concat())?;
        let access = libc::PROT_READ | libc::PROT_EXEC;
        // SAFETY: a new mapping overlaps nothing. perf learns of the file by it, so it stays.
        match unsafe { libc::mmap(ptr::null_mut(), *PAGE, access, libc::MAP_PRIVATE, file.as_raw_fd(), 0) } {
            libc::MAP_FAILED => Err(io::Error::last_os_error()),
            _ => Ok(Dump { process, file, functions: 0 }),
        }
    }

    fn add(&mut self, name: &[u8], code: &[u8]) -> io::Result<()> {
        let (size, address) = (CODE_LOAD_BYTES + name.len() + 1 + code.len(), code.as_ptr() as u64);
        // SAFETY: it only reads.
        let thread = unsafe { libc::gettid() } as u32;
        let [head, owner] = [[CODE_LOAD, size as u32], [self.process, thread]].map(|pair| pair.map(u32::to_le_bytes));
        let place = [address, address, code.len() as u64, self.functions].map(u64::to_le_bytes);
        self.functions += 1;
        let time = nanoseconds().to_le_bytes();
        let parts = [head.as_flattened(), &time, owner.as_flattened(), place.as_flattened(), name, &[0], code];
        self.file.write_all(&parts.concat())
    }
}

impl Profilers {
    pub fn open(settings: &Settings) -> Result<Profilers, Error> {
        let profilers = Profilers { perf_map: settings.perf_map, jitdump: settings.jitdump.clone() };
        profilers.announce(&[]).map(|()| profilers)
    }

    /// Names the functions among `symbols`, whose code is in place.
    pub fn announce(&self, symbols: &[Symbol]) -> Result<(), Error> {
        let functions = || symbols.iter().filter_map(|symbol| Some((&*symbol.name, symbol.code()?)));
        if self.perf_map {
            let mut text = String::new();
            for (name, code) in functions() {
                let name = String::from_utf8_lossy(name).replace(char::is_control, "\u{fffd}");
                text += &format!("{:x} {:x} {name}\n", code.start, code.len());
            }
            let path = format!("/tmp/perf-{}.map", process::id());
            let written = open_private(path.as_ref()).and_then(|mut file| file.write_all(text.as_bytes()));
            written.map_err(refused(&format!("write {path}")))?;
        }
        let Some(folder) = &self.jitdump else { return Ok(()) };
        let (mut shared, path) = (lock(&DUMP), folder.join(format!("jit-{}.dump", process::id())));
        let mut write = || {
            let dump = shared.take().filter(|dump| dump.process == process::id()).map_or_else(|| Dump::open(&path), Ok)?;
            let dump = shared.insert(dump);
            // SAFETY: the code is mapped and readable.
            functions().try_for_each(|(name, code)| dump.add(name, unsafe { slice::from_raw_parts(code.start as _, code.len()) }))
        };
        write().map_err(refused(&format!("write {}", path.display())))
    }
}
