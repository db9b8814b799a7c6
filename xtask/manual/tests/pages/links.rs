//! Every page can be found, and its links lead somewhere.

use std::path::Path;

use mir_testing::files_in;

use crate::{ROOT, pages, read};

#[test]
fn every_page_is_listed_and_its_rust_is_a_doctest() {
    let (readme, doctests) = (read("README.md"), read("xtask/manual/src/lib.rs"));
    for page in files_in(Path::new(ROOT).join("docs"), &["md"]) {
        let (name, text) = (format!("docs/{}", page.file_name().unwrap().display()), read(&page));
        assert!(readme.contains(&name), "{name}");
        assert!(!text.contains("```rust,") && text.contains("```rust") == doctests.contains(&name), "{name}");
    }
}

#[test]
fn links_lead_to_files_and_headings() {
    let anchor = |heading: &str| heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
    for page in pages() {
        for link in read(&page).split("](").skip(1).filter_map(|rest| rest.split(')').next()) {
            let (file, wanted) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let is_wanted = |line: &str| line.starts_with('#') && anchor(line).replace(['\'', '`', ','], "") == wanted;
            let leads_somewhere = target.exists() && (wanted.is_empty() || read(&target).lines().any(is_wanted));
            assert!(link.contains("://") || leads_somewhere, "{}: {link}", page.display());
        }
    }
}
