//! Rewrites a command line from the habits of LLVM's tools into clap's.
//!
//! Those tools take any option with one dash or two, and with its value after `=` or as the next word, whatever that
//! word looks like. `@FILE` stands for the words in the file.

use std::collections::VecDeque;
use std::ffi::{OsStr, OsString};

use anyhow::{Context, Result, ensure};
use clap::builder::BoolishValueParser;
use clap::{Arg, ArgAction, Command};

/// Stops a response file that includes itself.
const MOST_RESPONSE_FILES: usize = 1000;

/// Rewrites the words that follow the name of `command`.
pub fn normalize(command: &Command, words: Vec<OsString>) -> Result<Vec<OsString>> {
    let passes_on_the_rest = command.get_positionals().any(Arg::is_trailing_var_arg_set);
    let mut words = VecDeque::from(words);
    let mut result = Vec::new();
    let mut response_files = 0;
    while let Some(word) = words.pop_front() {
        let text = word.to_str().unwrap_or_default();
        if let Some(path) = text.strip_prefix('@') {
            response_files += 1;
            ensure!(response_files <= MOST_RESPONSE_FILES, "the response file {path} includes itself");
            read_response_file(path)?.into_iter().rev().for_each(|word| words.push_front(word.into()));
            continue;
        }
        let option = text.strip_prefix("--").or(text.strip_prefix('-')).filter(|option| !option.is_empty());
        match option.and_then(|option| respell(command, option, &mut words)) {
            Some(respelt) => result.push(respelt),
            None if text == "--" || passes_on_the_rest => {
                result.push(word);
                result.extend(words.drain(..));
            }
            // With two dashes, an unknown option cannot be taken for `-o` and a file name.
            None => result.push(option.map(|option| format!("--{option}").into()).unwrap_or(word)),
        }
    }
    Ok(result)
}

/// Spells one of `command`'s options, given without its dashes, as one word. Its value may be the next of `words`.
fn respell(command: &Command, option: &str, words: &mut VecDeque<OsString>) -> Option<OsString> {
    let (name, value) = match option.split_once('=') {
        Some((name, value)) => (name, Some(value)),
        None if option.len() == 2 && option.starts_with('O') && find(command, option).is_none() => {
            (&option[..1], Some(&option[1..]))
        }
        None => (option, None),
    };
    let argument = find(command, name)?;
    let needs_value = argument.get_num_args().is_some_and(|count| count.min_values() > 0);
    let value = value.map(OsString::from).or_else(|| if needs_value { words.pop_front() } else { None });
    let mut word = OsString::from(if name.len() == 1 { "-" } else { "--" });
    word.push(name);
    word.extend(value.iter().flat_map(|value| [OsStr::new("="), value]));
    Some(word)
}

fn find<'a>(command: &'a Command, name: &str) -> Option<&'a Arg> {
    command.get_arguments().find(|argument| {
        argument.get_long() == Some(name)
            || argument.get_all_aliases().is_some_and(|aliases| aliases.contains(&name))
            || argument.get_short().is_some_and(|short| name.chars().eq([short]))
    })
}

/// The words in a response file.
pub fn read_response_file(path: &str) -> Result<Vec<String>> {
    let text = std::fs::read_to_string(path).with_context(|| format!("cannot read the response file {path}"))?;
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    shlex::split(&text).with_context(|| format!("the response file {path} ends inside quotes"))
}

/// Makes a flag also take `=true` or `=false`, as LLVM's do. Use it as `#[command(mut_args = switch)]`.
pub fn switch(argument: Arg) -> Arg {
    if !matches!(argument.get_action(), ArgAction::SetTrue) {
        return argument;
    }
    argument
        .num_args(0..=1)
        .require_equals(true)
        .value_name("BOOL")
        .value_parser(BoolishValueParser::new())
        .hide_possible_values(true)
}
