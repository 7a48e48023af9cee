//! What the fuzz targets share. The suite runs `check` and `mutate` too, on fixed seeds.

pub mod check;
pub mod mutate;

use std::collections::BTreeSet;
use std::panic;
use std::sync::{Mutex, Once};

/// Runs `check` on `input`. With `KEEP_GOING=FOLDER`, a panic does not end the run: the first input for each place in
/// the source is kept in that folder.
pub fn run(check: fn(&[u8]) -> bool, input: &[u8]) -> bool {
    static HOOK: Once = Once::new();
    static LAST: Mutex<(String, String)> = Mutex::new((String::new(), String::new()));
    static SEEN: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    let Some(folder) = std::env::var_os("KEEP_GOING") else { return check(input) };
    HOOK.call_once(|| {
        panic::set_hook(Box::new(|panic| {
            let place = panic.location().map(ToString::to_string).unwrap_or_default();
            *LAST.lock().unwrap() = (place, panic.payload_as_str().unwrap_or_default().to_owned());
        }));
    });
    panic::catch_unwind(|| check(input)).unwrap_or_else(|_| {
        let (place, message) = &*LAST.lock().unwrap();
        // The checks' own panics are all in one place, so their words tell them apart.
        let words = message.chars().take(60).filter(|c| place.contains("check.rs") && c.is_alphabetic());
        let name: String = place.replace(['/', ':', '.'], "-").trim_matches('-').chars().chain(words).collect();
        if SEEN.lock().unwrap().insert(name.clone()) {
            eprintln!("panic at {place}: {message}");
            std::fs::write(std::path::Path::new(&folder).join(name), input).expect("KEEP_GOING names a folder");
        }
        false
    })
}
