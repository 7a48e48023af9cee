//! Compiles through distcc. The test listens on loopback, and hands the one connection to a daemon of its own.

use std::fs::{self, Permissions};
use std::net::{TcpListener, TcpStream};
use std::os::fd::OwnedFd;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use libtest_mimic::Trial;

use crate::tools::{Target, extant, run, targets, trial};

pub fn trials() -> Vec<Trial> {
    targets().take(1).map(|target| trial("builds/distcc", |folder| check(target, folder))).collect()
}

fn check(target: &Target, folder: &Path) -> Result<()> {
    // The daemon gives up root's rights, so the compiler must be where anyone can run it.
    let public = tempfile::Builder::new().permissions(Permissions::from_mode(0o755)).tempdir()?;
    let (compiler, allowed) = (public.path().join("extant-cc"), public.path().join("allowed"));
    run(Command::new("install").args([&extant(), &compiler]))?;
    fs::write(&allowed, format!("{}\n", compiler.display()))?;
    fs::write(folder.join("main.c"), "#include <stdio.h>\nint main(void) { puts(\"remote\"); }\n")?;

    let listener = TcpListener::bind("127.0.0.1:0")?;
    let address = listener.local_addr()?;
    let acceptor = listener.try_clone()?;
    let daemon = std::thread::spawn(move || -> Result<_> {
        let socket = OwnedFd::from(acceptor.accept()?.0);
        let mut daemon = Command::new("distccd");
        daemon.args(["--inetd", "--allow", "127.0.0.1", "--log-stderr"]).env("DISTCC_CMDLIST", allowed);
        Ok(daemon.stdin(socket.try_clone()?).stdout(socket).output()?)
    });
    let mut client = Command::new("distcc");
    client.env("DISTCC_HOSTS", address.to_string()).env("DISTCC_FALLBACK", "0").env("DISTCC_DIR", folder);
    client.arg(&compiler).arg(format!("--target={}", target.triple)).args(["-O2", "-c", "main.c", "-o", "main.o"]);
    let compiled = run(client.current_dir(folder));
    // If distcc never came, this ends the wait for it.
    drop(TcpStream::connect(address)?);
    let served = daemon.join().expect("the thread does not panic")?;
    let log = String::from_utf8_lossy(&served.stderr);
    compiled.map_err(|error| error.context(log.to_string()))?;
    ensure!(log.contains("COMPILE_OK"), "the daemon compiled nothing:\n{log}");

    ensure!(
        fs::read(folder.join("main.o"))?.windows(7).any(|bytes| bytes == b"extant "),
        "extant did not make the object"
    );
    run(target.linker().args(["main.o", "-o", "main"]).current_dir(folder))?;
    ensure!(run(target.runner().arg(folder.join("main")))? == "remote\n", "the program is wrong");
    Ok(())
}
