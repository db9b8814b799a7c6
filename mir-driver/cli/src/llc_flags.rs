//! Turns llc's ways of writing a flag into those that clap reads.

use std::ffi::OsString;

use clap::{ArgAction, Command};

/// `words`, of which the first is the program's name, as `command` reads them.
pub(crate) fn respell(words: Vec<OsString>, command: &Command) -> Vec<OsString> {
    let mut words = words.into_iter();
    let mut respelt: Vec<OsString> = words.next().into_iter().collect();
    while let Some(word) = words.next() {
        if word == "--" {
            respelt.push(word);
            break;
        }
        let word = with_two_dashes(word);
        match switch_with_value(&word, command) {
            Some(Switch { flag, is_on }) => {
                // The last mention wins, and clap has no way to switch a flag off again.
                respelt.retain(|earlier| switch_named(earlier, command).is_none_or(|earlier| earlier != flag));
                respelt.extend(is_on.then(|| flag.into()));
            }
            // Only a list of features is a value that can start with a dash.
            None if word == "--mattr" => respelt.extend([word].into_iter().chain(words.next())),
            None => respelt.push(word),
        }
    }
    respelt.extend(words);
    respelt
}

/// Gives a second dash to a long flag that has only one. An unknown one gets it too, or clap would take
/// `-opaque-pointers` for `-o paque-pointers`.
fn with_two_dashes(word: OsString) -> OsString {
    let name = word.as_encoded_bytes().strip_prefix(b"-").and_then(|rest| rest.split(|&byte| byte == b'=').next());
    match name {
        // No flag, a short one, one with two dashes, or a short one with its value as in `-O2` and `-j8`.
        None | Some([] | [_] | [b'-' | b'O', ..] | [b'j', b'0'..=b'9', ..]) => word,
        Some(_) => [OsString::from("-"), word].into_iter().collect(),
    }
}

/// A flag that takes no value in clap, and may take `=true` or `=false` in llc.
struct Switch {
    flag: String,
    is_on: bool,
}

fn switch_with_value(word: &OsString, command: &Command) -> Option<Switch> {
    let (name, value) = word.to_str()?.split_once('=')?;
    let is_on = match value {
        "true" | "True" | "TRUE" | "1" => true,
        "false" | "False" | "FALSE" | "0" => false,
        _ => return None,
    };
    Some(Switch { flag: switch_named(&name.into(), command)?, is_on })
}

/// The main spelling of the switch that `word` is, if it is one.
fn switch_named(word: &OsString, command: &Command) -> Option<String> {
    let name = word.to_str()?.strip_prefix("--")?;
    let mut switches = command.get_arguments().filter(|flag| matches!(flag.get_action(), ArgAction::SetTrue));
    let switch =
        switches.find(|flag| flag.get_long_and_visible_aliases().is_some_and(|names| names.contains(&name)))?;
    Some(format!("--{}", switch.get_long()?))
}
