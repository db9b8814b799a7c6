//! Triples and feature lists, as the built-in targets read them.

/// Whether `triple` names one of `architectures`, on Linux or on no particular system, with 64-bit addresses.
pub fn is_linux_triple(triple: &str, architectures: &[&str]) -> bool {
    let mut parts = triple.split('-');
    parts.next().is_some_and(|first| architectures.contains(&first))
        && parts.all(|part| {
            matches!(part, "unknown" | "pc" | "none" | "elf" | "gnu" | "musl" | "linux")
                || is_vendor_of_linux(triple, part)
        })
}

fn is_vendor_of_linux(triple: &str, part: &str) -> bool {
    triple.split_once("-linux").is_some_and(|(before, _)| before.ends_with(part))
}

/// Each feature that `features` names, and whether it is switched on.
pub fn feature_switches(features: &str) -> impl Iterator<Item = (&str, bool)> {
    let named = features.split(',').map(str::trim).filter(|feature| !feature.is_empty());
    named.map(|feature| (feature.trim_start_matches(['+', '-']), !feature.starts_with('-')))
}

/// The refusal of a switch that changes the calling convention or hardens the code.
pub fn unsupported_feature(name: &str, is_on: bool, architecture: &str) -> mir_core::Error {
    mir_core::Error::input(format!(
        "the feature `{}{name}` is not supported on {architecture}",
        if is_on { '+' } else { '-' }
    ))
}
