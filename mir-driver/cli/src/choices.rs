//! What `mirc cc` and `cargo mirc` add to their tools' command lines: who optimises, and whether LLVM may stand in.

use std::ffi::OsString;

use mir_driver::Level;

use crate::status::{Failure, Outcome};

pub(crate) const OPTIMISER_VARIABLE: &str = "MIRC_OPTIMISER";
pub(crate) const STRICT_VARIABLE: &str = "MIRC_STRICT";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Optimiser {
    Mirc,
    Llvm,
}

impl Optimiser {
    /// `origin` is the flag or the variable that `name` comes from.
    fn named(name: &str, origin: &str) -> Outcome<Self> {
        let known = [Self::Mirc, Self::Llvm].into_iter().find(|optimiser| optimiser.name() == name);
        known.ok_or_else(|| Failure::misuse(format!("{origin} is `mirc` or `llvm`, not `{}`", name.escape_debug())))
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Mirc => "mirc",
            Self::Llvm => "llvm",
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Choices {
    /// Without one, the level of optimisation decides.
    pub(crate) optimiser: Option<Optimiser>,
    pub(crate) is_strict: bool,
}

impl Choices {
    pub(crate) fn from_environment() -> Outcome<Self> {
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
        let optimiser = variable(OPTIMISER_VARIABLE);
        let optimiser = optimiser.map(|name| Optimiser::named(&name.to_string_lossy(), OPTIMISER_VARIABLE));
        let is_strict = variable(STRICT_VARIABLE).is_some_and(|value| value != "0");
        Ok(Self { optimiser: optimiser.transpose()?, is_strict })
    }

    /// The choices of the environment and of our flags in `words`, and the other words. `--` ends the flags.
    pub(crate) fn take_from(words: &[OsString]) -> Outcome<(Self, Vec<OsString>)> {
        let mut choices = Self::from_environment()?;
        let (flags, operands) = split_at_dashes(words);
        let mut others = Vec::new();
        for word in flags {
            match word.to_str().unwrap_or_default() {
                "--strict" => choices.is_strict = true,
                "--optimiser" => return Err(Failure::misuse("write --optimiser=mirc or --optimiser=llvm")),
                flag if let Some(name) = flag.strip_prefix("--optimiser=") => {
                    choices.optimiser = Some(Optimiser::named(name, "--optimiser")?);
                }
                _ => others.push(word.clone()),
            }
        }
        others.extend_from_slice(operands);
        Ok((choices, others))
    }

    /// mirc's level for a front end's, which is what follows `-O`. Only at [`Level::Full`] are LLVM's passes left out.
    pub(crate) fn level(self, of_front_end: &str, needs_llvm_passes: bool) -> Level {
        match (of_front_end, self.optimiser) {
            ("0", _) => Level::Quick,
            _ if needs_llvm_passes => Level::Optimised,
            (_, Some(Optimiser::Mirc)) | ("1" | "g", None) => Level::Full,
            _ => Level::Optimised,
        }
    }

    /// The note to print when `stand_in` compiles `subject` in mirc's place, if it may.
    pub(crate) fn hand_over(self, subject: &str, stand_in: &str, reason: &str) -> Outcome<String> {
        let printable = |text: &str| text.replace(char::is_control, "?");
        let (subject, reason) = (printable(subject), printable(reason.lines().next().unwrap_or_default()));
        if self.is_strict {
            return Err(Failure::new(format!("{subject}: {reason} (without --strict, {stand_in} compiles it)")));
        }
        Ok(format!("mirc: note: {stand_in} compiles {subject}: {reason}\n"))
    }
}

/// The words before `--`, and the rest.
pub(crate) fn split_at_dashes(words: &[OsString]) -> (&[OsString], &[OsString]) {
    words.split_at(words.iter().position(|word| word == "--").unwrap_or(words.len()))
}
