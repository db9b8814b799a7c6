//! Spacing changes nothing, and damage gets a located error.

use mir_core::{ErrorKind, text};
use mir_testing::{Random, seeds};

#[test]
fn spacing_and_comments_change_nothing() {
    let respellings: [fn(&str) -> String; 7] = [
        |source| source.replace('\n', "\r\n"),
        |source| format!("\u{feff}{source}"),
        |source| source.trim_end().into(),
        |source| source.replace("\n  ", "\n").replace("\n}", "\n\t}"),
        |source| source.replace('\n', " ; } define \"größe { (\n"),
        |source| source.replace(", ptr ", ",\n\tptr\n").replace(" = ", "="),
        |source| source.lines().filter(|line| !line.starts_with(';')).collect::<Vec<_>>().join(" "),
    ];
    for (path, source) in crate::cases() {
        let expected = text::print(&crate::read(&source));
        for (index, respell) in respellings.iter().enumerate() {
            assert_eq!(text::print(&crate::read(&respell(&source))), expected, "{index} of {}", path.display());
        }
    }
}

#[test]
fn damaged_files_verify_or_get_a_located_error() {
    let seeds = seeds(600);
    for (_, source) in crate::cases() {
        let tokens: Vec<_> = source.split_inclusive([' ', '\n', ',', '(', ')']).collect();
        let mut refused = 0;
        for seed in seeds.clone() {
            let mut random = Random::new(seed);
            let mut below = |bound| random.below(bound);
            let (mut damaged, at, other) = (tokens.clone(), below(tokens.len()), below(tokens.len()));
            match below(6) {
                0 => drop(damaged.remove(at)),
                1 => damaged.insert(at, tokens[other]),
                2 => damaged.truncate(at),
                3 => damaged[at] = &tokens[at][..below(tokens[at].len())],
                // A token of the same kind gets past the grammar to the checks.
                _ => {
                    let mut alike = tokens.iter().cycle().skip(other).filter(|token| token[..1] == tokens[at][..1]);
                    damaged[at] = alike.next().unwrap();
                }
            }
            let damaged = damaged.concat();
            match mir_llvm::read(damaged.as_bytes()) {
                Ok(program) => program.verify().unwrap_or_else(|error| panic!("{error}\n{damaged}")),
                Err(error) => {
                    assert_eq!(error.kind(), ErrorKind::Input);
                    assert!(error.offset().is_some_and(|offset| offset <= damaged.len()), "{error}\n{damaged}");
                    refused += 1;
                }
            }
        }
        // A few seeds may happen to do no harm.
        let rounds = seeds.end - seeds.start;
        assert!(rounds < 100 || refused > rounds / 3);
    }
}
