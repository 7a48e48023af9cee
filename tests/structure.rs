//! Checks the shape of the source: the size of each crate, and that its top-level modules import no cycle.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

const MOST_LINES: usize = 12_000;

type Imports = BTreeMap<String, BTreeSet<String>>;

/// The `src` folder of each crate.
fn crates() -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let members = fs::read_dir(root.join("crates")).unwrap().map(|entry| entry.unwrap().path());
    members.chain([root.to_owned()]).map(|folder| folder.join("src")).collect()
}

/// The module path and the text of each file, without its tests.
fn files(src: &Path) -> Vec<(Vec<String>, String)> {
    let paths = WalkDir::new(src).into_iter().map(|entry| entry.unwrap().into_path());
    let read = |path: PathBuf| {
        let relative = path.strip_prefix(src).unwrap().with_extension("");
        let parts = relative.iter().map(|part| part.to_str().unwrap().to_owned()).filter(|part| part != "mod");
        let text = fs::read_to_string(&path).unwrap();
        (parts.collect::<Vec<_>>(), text.split("#[cfg(test)]\nmod tests {").next().unwrap().to_owned())
    };
    let sources = paths.filter(|path| path.extension().is_some_and(|extension| extension == "rs"));
    sources.map(read).filter(|(module, _)| !module.contains(&"tests".to_owned())).collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty())
}

/// The first name of each path in `tree`, which starts with one path or with a list in braces.
fn heads(tree: &str) -> Vec<&str> {
    let (mut found, mut depth) = (Vec::new(), 0);
    for (index, letter) in tree.char_indices() {
        depth += i32::from(letter == '{') - i32::from(letter == '}');
        if index == 0 || (depth == 1 && letter == ',') {
            found.extend(words(tree[index..].split('}').next().unwrap()).next());
        }
        if depth == 0 {
            break;
        }
    }
    found
}

/// The top-level modules that each one names, directly or through a re-export of the crate's root.
fn imports(files: &[(Vec<String>, String)]) -> Imports {
    let mut owners: BTreeMap<&str, &str> = BTreeMap::new();
    let (_, root) = files.iter().find(|(module, _)| module[0] == "lib").unwrap();
    for import in root.split("use ").skip(1).filter_map(|rest| rest.split_once(';')) {
        let names: Vec<_> = words(import.0).filter(|word| !matches!(*word, "self" | "crate")).collect();
        owners.extend(names.iter().map(|&name| (name, names[0])));
    }
    owners.extend(files.iter().map(|(module, _)| (&*module[0], &*module[0])));
    let mut imports = Imports::new();
    for (module, text) in files.iter().filter(|(module, _)| !matches!(&*module[0], "lib" | "main")) {
        let code: String = text.lines().flat_map(|line| [line.split("//").next().unwrap(), "\n"]).collect();
        let code = code.replace(&"super::".repeat(module.len()), "crate::");
        let named = code.split("crate::").skip(1).flat_map(heads).filter_map(|name| owners.get(name));
        let others = named.filter(|&&owner| owner != module[0]).map(|&owner| owner.to_owned());
        imports.entry(module[0].clone()).or_default().extend(others);
    }
    imports
}

/// The modules that import themselves by way of others.
fn in_cycles(imports: &Imports) -> Vec<&str> {
    let is_in_cycle = |start: &&String| {
        let (mut reached, mut pending) = (BTreeSet::new(), vec![*start]);
        while let Some(module) = pending.pop() {
            pending.extend(imports.get(module).into_iter().flatten().filter(|&next| reached.insert(next)));
        }
        reached.contains(start)
    };
    imports.keys().filter(is_in_cycle).map(String::as_str).collect()
}

#[test]
fn a_cycle_is_found() {
    let file = |path: &str, text: &str| (path.split('/').map(str::to_owned).collect(), text.to_owned());
    let files = [
        file("lib", "pub use a::{Apple, Ant};"),
        file("a/inner", "use super::super::b::Bee; use super::d;"),
        file("b", "use crate::{d::{One, Two}, c};"),
        file("c", "fn ant() -> super::Ant {}"),
        file("d", "// crate::a"),
    ];
    assert_eq!(in_cycles(&imports(&files)), ["a", "b", "c"]);
}

#[test]
fn no_crate_has_an_import_cycle() {
    let mut found = Vec::new();
    for src in crates() {
        let imports = imports(&files(&src));
        let cyclic = in_cycles(&imports).into_iter();
        found.extend(cyclic.map(|module| format!("{}/{module} imports {:?}", src.display(), imports[module])));
    }
    assert!(found.is_empty(), "these modules are in cycles:\n{}", found.join("\n"));
}

#[test]
fn no_crate_is_too_large() {
    for src in crates() {
        let lines: usize = files(&src).iter().map(|(_, text)| text.lines().count()).sum();
        assert!(lines <= MOST_LINES, "{} has {lines} lines; give one of its jobs a crate", src.display());
    }
}
