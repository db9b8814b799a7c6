//! What a command line of rustc asks for, and the flags that make it leave the machine code to mirc.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use mir_driver::{Level, Targets};

use super::take_values;
use crate::choices::Choices;
use crate::input::read_text;
use crate::status::{Failure, Outcome};

/// The options of `-C` that LLVM's passes carry out.
const DONE_BY_PASSES: [&str; 4] = ["instrument-coverage", "passes", "profile-generate", "profile-use"];
/// Those that end in rustc or the linker, or that leave their mark in the IR.
const SETTLED: &str = "
    code-model codegen-units collapse-macro-debuginfo debug-assertions debuginfo default-linker-libraries dwarf-version
    embed-bitcode extra-filename force-frame-pointers force-unwind-tables incremental jump-tables link-arg link-args
    link-dead-code link-self-contained linker linker-features linker-flavor linker-plugin-lto lto metadata no-redzone
    opt-level overflow-checks panic prefer-dynamic relocation-model relro-level rpath save-temps strip
    symbol-mangling-version target-cpu target-feature
";

pub(super) struct Invocation {
    /// The compiler, and then its arguments.
    words: Vec<OsString>,
    /// The same with the contents of response files.
    expanded: Vec<OsString>,
    /// The names and values of `-C`.
    codegen: Vec<(String, String)>,
}

impl Invocation {
    pub(super) fn new(words: Vec<OsString>) -> Outcome<Self> {
        if words.is_empty() {
            return Err(Failure::misuse("this wrapper is run by `cargo mirc`"));
        }
        let mut expanded = Vec::new();
        for word in &words {
            match word.to_str().and_then(|word| word.strip_prefix('@')) {
                Some(file) => expanded.extend(read_text(file.as_ref()).map_err(Failure::new)?.lines().map(Into::into)),
                None => expanded.push(word.clone()),
            }
        }
        let mut codegen = Vec::new();
        let mut rest = expanded.iter().map(|word| word.to_string_lossy());
        while let Some(word) = rest.next() {
            let option = match &*word {
                "-O" => "opt-level=3".into(),
                "-C" | "--codegen" => rest.next().unwrap_or_default().into_owned(),
                _ if let Some(option) = word.strip_prefix("-C").or(word.strip_prefix("--codegen=")) => option.into(),
                _ => continue,
            };
            let (name, value) = option.split_once('=').unwrap_or((&option, "yes"));
            codegen.push((name.replace('_', "-"), value.into()));
        }
        Ok(Self { words, expanded, codegen })
    }

    pub(super) fn words(&self) -> &[OsString] {
        &self.words
    }

    /// rustc without arguments. Another wrapper, such as clippy's, takes the path of rustc first.
    pub(super) fn compiler(&self) -> Command {
        let is_rustc = |word: &&OsString| Path::new(word).file_stem() == Some("rustc".as_ref());
        Command::new(self.words.get(1).filter(is_rustc).unwrap_or(&self.words[0]))
    }

    pub(super) fn command(&self) -> Command {
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]);
        command
    }

    fn value(&self, flag: &str) -> Option<OsString> {
        take_values(&self.expanded, flag).0.pop()
    }

    /// The items of all the lists that `flag` is given.
    fn list(&self, flag: &str) -> Vec<String> {
        let lists = take_values(&self.expanded, flag).0;
        lists.iter().filter_map(|list| list.to_str()).flat_map(|list| list.split(',')).map(String::from).collect()
    }

    fn option(&self, name: &str) -> Option<&str> {
        self.codegen.iter().rev().find(|(known, _)| known == name).map(|(_, value)| value.as_str())
    }

    fn is_off(&self, name: &str) -> bool {
        matches!(self.option(name), Some("no" | "n" | "off" | "false"))
    }

    fn is_on(&self, name: &str) -> bool {
        self.option(name).is_some() && !self.is_off(name)
    }

    /// Whether cargo is building a crate. It also asks questions, and build scripts try out features.
    pub(super) fn makes_code(&self) -> bool {
        self.list("--emit").iter().any(|kind| kind == "link") && self.output("", "d").is_some()
    }

    pub(super) fn crate_name(&self) -> String {
        self.value("--crate-name").unwrap_or_default().to_string_lossy().into_owned()
    }

    pub(super) fn output(&self, prefix: &str, extension: &str) -> Option<PathBuf> {
        let (name, hash) = (self.value("--crate-name")?, self.option("extra-filename").unwrap_or_default());
        Some(Path::new(&self.value("--out-dir")?).join(format!("{prefix}{}{hash}.{extension}", name.display())))
    }

    /// The archives that it writes and whose bitcode is to be compiled.
    pub(super) fn archives(&self) -> Vec<PathBuf> {
        let extension = |kind: &String| match kind.as_str() {
            // Otherwise link-time optimisation wants the bitcode. If that reaches the linker, it is compiled there.
            "lib" | "rlib" if self.is_off("embed-bitcode") => Some("rlib"),
            "staticlib" => Some("a"),
            _ => None,
        };
        self.list("--crate-type").iter().filter_map(|kind| self.output("lib", extension(kind)?)).collect()
    }

    /// The linker that it runs, if any.
    pub(super) fn linker(&self) -> Option<&OsStr> {
        let kinds = self.list("--crate-type");
        let links = kinds.is_empty() || kinds.iter().any(|kind| !matches!(kind.as_str(), "lib" | "rlib" | "staticlib"));
        links.then(|| self.option("linker").unwrap_or("cc").as_ref())
    }

    /// Why mirc cannot do what is asked, if so.
    pub(super) fn obstacle(&self) -> Option<String> {
        let target = self.value("--target").map_or(Targets::host_triple().into(), |name| name.display().to_string());
        if Targets::default().architecture(&target).is_err() {
            return Some(format!("the target `{target}` is not supported"));
        }
        if self.expanded.iter().any(|word| word.as_encoded_bytes().starts_with(b"-Z")) {
            return Some("the unstable options of `-Z` are not supported".into());
        }
        let is_known = |name: &str| SETTLED.split_ascii_whitespace().chain(DONE_BY_PASSES).any(|known| known == name);
        let (name, value) = self.codegen.iter().find(|(name, _)| !is_known(name) && !self.is_off(name))?;
        Some(format!("`-C {name}={value}` is not supported"))
    }

    pub(super) fn opt_level(&self) -> &str {
        self.option("opt-level").unwrap_or("0")
    }

    pub(super) fn level(&self, choices: Choices) -> Level {
        choices.level(self.opt_level(), DONE_BY_PASSES.iter().any(|name| self.is_on(name)))
    }

    /// The flags that make rustc write the bitcode that mirc takes at `level`.
    pub(super) fn flags_for_bitcode(&self, level: Level) -> Vec<String> {
        let mut options = vec!["linker-plugin-lto".to_owned()];
        // rustc would leave the thin kind to the linker, but it does the fat kind itself.
        if self.is_on("lto") {
            options.push("lto=fat".into());
        }
        // Nothing inlines from one unit into another now, and mirc shares out the functions of one among its threads.
        if level != Level::Quick && self.option("incremental").is_none() {
            options.push("codegen-units=1".into());
        }
        if level == Level::Optimised {
            options.push("llvm-args=-scalable-vectorization=off".into());
        }
        let awaits_lto = self.is_on("lto") || self.is_on("linker-plugin-lto");
        match level {
            Level::Full => options.push("no-prepopulate-passes".into()),
            // rustc would run only the half of LLVM's passes that comes before linking, which does not vectorise.
            Level::Optimised if !awaits_lto => {
                options.extend(["no-prepopulate-passes".into(), format!("passes=default<O{}>", self.opt_level())]);
            }
            _ => {}
        }
        options.iter().map(|option| format!("-C{option}")).collect()
    }
}
