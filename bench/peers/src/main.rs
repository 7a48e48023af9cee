//! Times other JITs as `../latency.rs` times extant.
//!
//!     peers cranelift       each case
//!     peers orc FILE...     each file of IR, named by its stem

#[path = "../../cases.rs"]
mod cases;
mod cranelift;
mod orc;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result<()> {
    match std::env::args().skip(1).collect::<Vec<_>>().split_first() {
        Some((peer, [])) if peer == "cranelift" => cranelift::run(),
        Some((peer, files)) if peer == "orc" => orc::run(files),
        _ => Err("usage: peers cranelift | orc FILE...".into()),
    }
}
