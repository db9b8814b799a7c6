//! Reads the names that choose a target: triples, lists of features, and the host's description of its processor.
//!
//! They serve the two functions of an [`Architecture`](crate::Architecture). Names of processors and features are looked
//! up in a [`Catalogue`](crate::Catalogue).

/// The vendors, systems, environments and formats that change nothing in the code.
const NEUTRAL_PARTS: [&str; 14] = [
    "",
    "unknown",
    "pc",
    "arm",
    "none",
    "linux",
    "freestanding",
    "gnu",
    "musl",
    "llvm",
    "mlibc",
    "uclibc",
    "eabi",
    "elf",
];

/// Whether `triple` names one of `architectures`, on Linux or on no particular system, with 64-bit addresses.
///
/// Linux may have any vendor, and any part may end in a version, as in `x86_64-unknown-linux5.10.0-gnu2.31.0`.
pub fn is_linux_triple(triple: &str, architectures: &[&str]) -> bool {
    let (architecture, rest) = triple.split_once('-').unwrap_or((triple, ""));
    let after_vendor = rest.split_once('-').map(|(_, after)| after).filter(|after| after.starts_with("linux"));
    let mut parts = after_vendor.unwrap_or(rest).split('-');
    architectures.contains(&architecture) && parts.all(|part| NEUTRAL_PARTS.contains(&without_version(part)))
}

fn without_version(part: &str) -> &str {
    part.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.')
}

/// Each feature that `features` names, and whether it is switched on.
pub fn feature_switches(features: &str) -> impl Iterator<Item = (&str, bool)> {
    let named = features.split(',').map(str::trim).filter(|feature| !feature.is_empty());
    named.map(|feature| (feature.trim_start_matches(['+', '-']), !feature.starts_with('-')))
}

/// The value of the first `field` in Linux's description of this machine's processors.
pub fn host_description(field: &str) -> Option<String> {
    let description = std::fs::read_to_string("/proc/cpuinfo").ok()?;
    let mut fields = description.lines().filter_map(|line| line.split_once(':'));
    fields.find(|(name, _)| name.trim() == field).map(|(_, value)| value.trim().into())
}

#[cfg(test)]
mod tests {
    use super::is_linux_triple;

    #[test]
    fn triples_of_front_ends_are_served_and_other_systems_are_not() {
        let served = "x86_64 x86_64-- x86_64-linux-gnu x86_64--linux-gnu x86_64-alpine-linux-musl x86_64-conda-linux-gnu \
            x86_64-unknown-linux5.10.0-gnu2.31.0 x86_64-unknown-linux4.19.0-musl x86_64-linux.4.19...6.11-gnu.2.28 \
            x86_64-unknown-unknown-unknown x86_64-pc-linux-gnu-elf x86_64-unknown-none-elf x86_64-unknown-linux-llvm \
            x86_64-redhat-linux6.1";
        for triple in served.split_whitespace() {
            assert!(is_linux_triple(triple, &["x86_64"]), "{triple}");
        }
        let others = "x86_64h-linux-gnu i686-linux-gnu x86_64-linux-gnux32 x86_64-unknown-linux5.10.0-muslx32 \
            x86_64-linux-gnu_ilp32 x86_64-unknown-linux-android24 x86_64-apple-macosx14.0.0 x86_64-pc-windows-gnu \
            x86_64-w64-mingw32 x86_64-unknown-freebsd14.0 x86_64-pc-linux-macho x86_64-pc-win32";
        for triple in others.split_whitespace() {
            assert!(!is_linux_triple(triple, &["x86_64"]), "{triple}");
        }
    }
}
