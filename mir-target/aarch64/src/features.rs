//! The processors of AArch64.

use mir_target_api::Catalogue;
use mir_target_api::target_names::host_description;

pub(super) const CATALOGUE: Catalogue =
    Catalogue::new(include_str!("features.txt"), include_str!("processors.txt")).with_host(host);

fn host() -> Option<String> {
    cfg!(target_arch = "aarch64").then(|| with_capabilities(&host_description("Features").unwrap_or_default()))
}

/// The baseline with the extensions that Linux lists as `capabilities`.
fn with_capabilities(capabilities: &str) -> String {
    let mut definition = String::from("generic");
    for capability in capabilities.split_ascii_whitespace() {
        let feature = match capability {
            "atomics" => "lse",
            "uscat" => "lse2",
            "crc32" => "crc",
            "asimdrdm" => "rdm",
            "asimddp" => "dotprod",
            "asimdhp" => "fullfp16",
            "lrcpc" => "rcpc",
            "aes" | "sha2" | "sha3" | "sm4" | "bf16" | "i8mm" | "sve" | "sve2" => capability,
            _ => continue,
        };
        definition.extend([" +", feature]);
    }
    definition
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_host_has_what_linux_lists() {
        let host = || Some(with_capabilities("fp asimd aes crc32 atomics asimdhp asimdrdm lrcpc asimddp sve2"));
        let processor = CATALOGUE.with_host(host).resolve("native", "").unwrap();
        assert!(processor.has("lse") && processor.has("sve") && !processor.has("lse2"));
    }
}
