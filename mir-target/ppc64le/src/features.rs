//! The processors of PowerPC.

use mir_target_api::Catalogue;
use mir_target_api::target_names::host_description;

pub(super) const CATALOGUE: Catalogue =
    Catalogue::new(include_str!("features.txt"), include_str!("processors.txt")).with_host(host);

fn host() -> Option<String> {
    cfg!(target_arch = "powerpc64").then(|| processor_described(&host_description("cpu").unwrap_or_default()).into())
}

/// The newest known processor whose code runs on the one that Linux describes so.
fn processor_described(description: &str) -> &'static str {
    let mut numbers = description.split(|letter: char| !letter.is_ascii_digit()).filter_map(|run| run.parse().ok());
    match numbers.next().unwrap_or(0_u32) {
        ..=8 => "pwr8",
        9 => "pwr9",
        10 => "pwr10",
        11.. => "pwr11",
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_host_is_what_linux_describes() {
        let descriptions =
            ["POWER8E (raw), altivec supported", "POWER9, altivec supported", "Power11 (architected)", ""];
        assert_eq!(descriptions.map(super::processor_described), ["pwr8", "pwr9", "pwr11", "pwr8"]);
    }
}
