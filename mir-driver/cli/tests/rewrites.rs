//! The transformations of `select` and `select-to-branch` each fire, are counted, and can be switched off.

use super::mirc;

const INPUT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/rewrites.ll");
const POWER_INPUT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/rewrites.ppc64le.ll");

/// What `mirc` writes and what it reports, with those flags.
fn compile(input: &str, flags: &[&str]) -> [String; 2] {
    let output = mirc().args([input, "--verify", "-o", "-"]).args(flags).output().unwrap();
    assert!(output.status.success(), "{flags:?}: {}", String::from_utf8_lossy(&output.stderr));
    [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap())
}

#[test]
fn each_fires_and_can_be_switched_off() {
    let listing = String::from_utf8(mirc().arg("--list-passes").output().unwrap().stdout).unwrap();
    let is_ours = |word: &&str| word.starts_with("select.") || word.starts_with("select-to-branch.");
    let names: Vec<&str> = listing.split_whitespace().filter(is_ours).collect();
    assert!(names.contains(&"select.merge-stores"), "{listing}");

    for name in names {
        let input = if name == "select-to-branch.inevitable" { POWER_INPUT } else { INPUT };
        let [code, counts] = compile(input, &["-stop-after=select", "-stats"]);
        assert!(counts.contains(name), "`{name}` did not fire:\n{counts}");
        let switch = format!("--disable={name}");
        let [other_code, other_counts] = compile(input, &["-stop-after=select", "-stats", &switch]);
        assert!(other_code != code && !other_counts.contains(name), "{switch} changed nothing");
        compile(input, &["-filetype=asm", &switch]);
    }
}

#[test]
fn only_lopsided_weights_of_selects_are_kept() {
    for format in ["--emit=mir", "--emit=json"] {
        let [saved, _] = compile(INPUT, &["-stop-after=input", format]);
        assert_eq!(saved.matches("rarely-false").count(), 1, "{saved}");
        assert!(!saved.contains("rarely-true"), "{saved}");
    }
}
