//! The back end's warnings, under the `-W` flags that govern clang's.

use mir_core::Error;

use super::job::Job;
use crate::diagnostics;
use crate::status::{Failure, Outcome, Status};

/// A part of each message, and clang's name for its group.
const GROUP_FOR_MESSAGE: [(&str, &str); 2] =
    [("\"dontcall-warn\"", "attribute-warning"), ("stack frame size", "frame-larger-than")];
/// The group in which clang reports a back end's other warnings.
const OTHER_GROUP: &str = "backend-plugin";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Severity {
    Ignored,
    Warning,
    Error,
}

fn severity<'a>(group: &str, flags: impl Iterator<Item = &'a str>) -> Severity {
    let (mut is_on, mut are_errors, mut is_error) = (true, false, None);
    for flag in flags {
        match flag.strip_suffix(group) {
            Some("-W") => is_on = true,
            Some("-Wno-") => is_on = false,
            Some("-Werror=") => (is_on, is_error) = (true, Some(true)),
            Some("-Wno-error=") => is_error = Some(false),
            _ if flag == "-w" => return Severity::Ignored,
            _ if flag == "-Wno-everything" => is_on = false,
            _ if flag == "-Werror" => are_errors = true,
            _ if flag == "-Wno-error" => are_errors = false,
            _ => {}
        }
    }
    match (is_on, is_error.unwrap_or(are_errors)) {
        (false, _) => Severity::Ignored,
        (true, false) => Severity::Warning,
        (true, true) => Severity::Error,
    }
}

/// Prints the `warnings` about the source of `job`. It fails if one counts as an error.
pub(super) fn report(warnings: &[Error], job: &Job) -> Outcome {
    let mut outcome = Ok(());
    for warning in warnings {
        let message = warning.to_string();
        let known = GROUP_FOR_MESSAGE.iter().find(|(part, _)| message.contains(part));
        let group = known.map_or(OTHER_GROUP, |(_, group)| group);
        let place = warning.source_position().map_or_else(|| job.source_name(), String::from);
        match severity(group, job.arguments().iter().filter_map(|flag| flag.to_str())) {
            Severity::Ignored => {}
            Severity::Warning => diagnostics::print(&format!("{place}: warning: {message} [-W{group}]\n")),
            Severity::Error => {
                diagnostics::print(&format!("{place}: error: {message} [-Werror,-W{group}]\n"));
                outcome = Err(Failure::reported(Status::Refused as u8));
            }
        }
    }
    outcome
}

#[test]
fn later_and_narrower_flags_win() {
    let cases = [
        ("-Wall", Severity::Warning),
        ("-Werror", Severity::Error),
        ("-Werror -Wno-error", Severity::Warning),
        ("-Wno-error=frames -Werror", Severity::Warning),
        ("-Wno-frames -Werror=frames", Severity::Error),
        ("-Werror -Wno-frames", Severity::Ignored),
        ("-w -Werror=frames", Severity::Ignored),
    ];
    for (flags, expected) in cases {
        assert_eq!(severity("frames", flags.split(' ')), expected, "{flags}");
    }
}
