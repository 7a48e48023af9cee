//! Tests the interfaces for C and for Python.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use xtask::tools::{self, extant};

use crate::{cargo, root, run};

const PYTHON_TOOLS: [&str; 4] = ["llvmlite==0.45.1", "mypy==1.18.2", "pytest==8.4.2", "ruff==0.14.0"];

/// The Python of a virtual environment in `folder`, which has those tools.
fn environment(folder: &Path) -> Result<PathBuf> {
    environment_with(folder, &PYTHON_TOOLS)
}

/// The same, with other `packages`.
pub fn environment_with(folder: &Path, packages: &[&str]) -> Result<PathBuf> {
    let python = folder.join("bin/python");
    if !python.exists() {
        run(Command::new("python3").args(["-m", "venv"]).arg(folder))?;
    }
    run(pip(&python).args(packages)).map(|()| python)
}

fn pip(python: &Path) -> Command {
    let mut command = Command::new(python);
    command.args(["-m", "pip", "install", "--quiet", "--disable-pip-version-check"]);
    command
}

/// A Python that has an optimised build of the work tree installed.
pub fn with_wheel() -> Result<PathBuf> {
    let python = environment(&extant().with_file_name("venv"))?;
    run(pip(&python).arg(root())).map(|()| python)
}

/// Lints the Python, and tests both interfaces and their examples on unoptimised builds.
pub fn test() -> Result<()> {
    let (built, scratch) = (extant().with_file_name(""), tempfile::tempdir()?);
    // With the tests, the dependencies have the features that they have been built with already.
    run(cargo().args(["build", "--workspace", "--lib", "--tests"]))?;
    try_c(&root().join("bindings/c"), Some(&built), scratch.path())?;

    let (python, package) = (environment(&built.join("venv"))?, scratch.path().join("extant"));
    fs::create_dir(&package)?;
    fs::copy(root().join("bindings/python/extant/__init__.py"), package.join("__init__.py"))?;
    fs::copy(built.join("lib_extant.so"), package.join("_extant.abi3.so"))?;
    let tool = |words: &str| {
        run(Command::new(&python)
            .arg("-m")
            .args(words.split(' '))
            .env("PYTHONPATH", scratch.path())
            .current_dir(root()))
    };
    ["ruff check --quiet", "ruff format --check --quiet", "mypy", "pytest --quiet"].into_iter().try_for_each(tool)
}

/// Installs the C library from `source`, or the one that is `built` already. Runs the example, linked in each way.
pub fn try_c(source: &Path, built: Option<&Path>, folder: &Path) -> Result<()> {
    let [build, prefix, user, example] = ["build", "prefix", "user", "example"].map(|name| folder.join(name));
    let cmake = || Command::new("cmake");
    let mut configure = cmake();
    configure.arg("-S").arg(source).arg("-B").arg(&build).args(["-DCMAKE_INSTALL_LIBDIR=lib", "-DEXTANT_PROFILE=dev"]);
    tools::run(configure.envs(quick_build()).args(built.map(|built| format!("-DEXTANT_BUILT={}", built.display()))))?;
    tools::run(cmake().arg("--build").arg(&build).envs(quick_build()))?;
    tools::run(cmake().arg("--install").arg(&build).arg("--prefix").arg(&prefix))?;

    let exported =
        tools::run(tools::llvm("llvm-nm").args(["-D", "--defined-only", "-j"]).arg(prefix.join("lib/libextant.so")))?;
    ensure!(
        exported.lines().count() > 20 && exported.lines().all(|name| name.starts_with("extant_")),
        "it exports\n{exported}"
    );

    let mut flags = Command::new("pkg-config");
    let flags =
        tools::run(flags.args(["--cflags", "--libs", "extant"]).env("PKG_CONFIG_PATH", prefix.join("lib/pkgconfig")))?;
    let flags = shlex::split(&flags).context("pkg-config's words cannot be split")?;
    for (language, file) in [("c99", "examples/c/embed.c"), ("c++11", "bindings/c/tests/interface.cpp")] {
        let mut compile = tools::llvm(if language == "c99" { "clang" } else { "clang++" });
        compile
            .arg(format!("-std={language}"))
            .args(["-pedantic", "-Wall", "-Wextra", "-Werror"])
            .arg(root().join(file));
        tools::run(compile.args(&flags).arg("-o").arg(&example))?;
        let mut valgrind = Command::new("valgrind");
        valgrind.args(["--quiet", "--error-exitcode=9", "--leak-check=full", "--smc-check=all-non-file"]);
        tools::run(
            valgrind
                .arg("--show-leak-kinds=definite,indirect")
                .arg("--errors-for-leak-kinds=definite,indirect")
                .arg(&example)
                .env("LD_LIBRARY_PATH", prefix.join("lib")),
        )?;
    }

    let found_in = format!("-DCMAKE_PREFIX_PATH={}", prefix.display());
    tools::run(cmake().arg("-S").arg(root().join("examples/c")).arg("-B").arg(&user).arg(found_in))?;
    tools::run(cmake().arg("--build").arg(&user))?;
    for program in ["embed", "embed-static"] {
        let printed = tools::run(&mut Command::new(user.join(program)))?;
        ensure!(printed.starts_with("square 9\nsquare 49\nsum 58\nerror at line 2"), "{program} printed\n{printed}");
    }
    Ok(())
}

/// Makes Cargo leave out optimisation, and share what it can between builds.
fn quick_build() -> [(&'static str, PathBuf); 2] {
    [("CARGO_PROFILE_DEV_OPT_LEVEL", "0".into()), ("CARGO_TARGET_DIR", root().join("target/installation"))]
}

/// Has pip install `source` into a new environment in `folder`, and runs the example there.
pub fn try_python(source: &str, folder: &Path) -> Result<()> {
    let python = environment(&folder.join("venv"))?;
    run(pip(&python).arg(source).env("MATURIN_PEP517_ARGS", "--profile=dev").envs(quick_build()))?;
    let printed = tools::run(Command::new(python).arg(root().join("examples/formula.py")).current_dir(folder))?;
    ensure!(printed.contains("= 5.0"), "the example printed\n{printed}");
    Ok(())
}

/// Packs the Python package's sources, which hold the C library's too, into `folder`.
pub fn source_distribution(folder: &Path) -> Result<PathBuf> {
    let python = environment(&extant().with_file_name("venv"))?;
    run(pip(&python).arg("maturin"))?;
    tools::run(
        Command::new(python.with_file_name("maturin")).args(["sdist", "--out"]).arg(folder).current_dir(root()),
    )?;
    Ok(folder.join(concat!("extant-", env!("CARGO_PKG_VERSION"), ".tar.gz")))
}
