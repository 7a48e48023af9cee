//! extant's interface for C. `include/extant.h` is made from this, and opens with the rules that every function follows.

#![allow(unsafe_code, reason = "this is the C interface; each block says why it is sound")]
#![allow(clippy::missing_safety_doc, reason = "the header states what callers must uphold")]

#[cfg(panic = "abort")]
compile_error!("a panic must not abort the host: build with `--profile library`");

mod engine;
mod error;
mod module;
mod options;

use std::ffi::{CStr, c_char, c_void};

use error::Failure;

/// The version, such as "0.1.0". The string is static.
#[unsafe(no_mangle)]
pub extern "C" fn extant_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

fn given<T>(argument: Option<T>) -> Result<T, Failure> {
    argument.ok_or_else(|| "an argument is null".into())
}

/// `string` is null, or ends with a zero.
unsafe fn text<'a>(string: *const c_char) -> Result<&'a str, Failure> {
    // SAFETY: the caller vouches for the string.
    let string = given((!string.is_null()).then(|| unsafe { CStr::from_ptr(string) }))?;
    string.to_str().map_err(|_| "a string is not UTF-8".into())
}

/// `data` is null, or points at `size` bytes.
unsafe fn bytes<'a>(data: *const c_void, size: usize) -> Result<&'a [u8], Failure> {
    // SAFETY: the caller vouches for the bytes.
    if size == 0 {
        Ok(&[])
    } else {
        given((!data.is_null()).then(|| unsafe { std::slice::from_raw_parts(data.cast(), size) }))
    }
}

/// Set `EXTANT_WRITE_HEADER` to update it.
#[test]
fn the_header_is_current() {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    let (config, mut made) = (cbindgen::Config::from_file(folder.join("cbindgen.toml")).unwrap(), Vec::new());
    cbindgen::Builder::new()
        .with_config(config)
        .with_src(folder.join("src/lib.rs"))
        .generate()
        .unwrap()
        .write(&mut made);
    if std::env::var_os("EXTANT_WRITE_HEADER").is_some() {
        std::fs::write(folder.join("include/extant.h"), &made).unwrap();
    }
    assert!(std::fs::read(folder.join("include/extant.h")).unwrap() == made, "set EXTANT_WRITE_HEADER=1 to update it");
}
