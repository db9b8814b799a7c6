//! The processors and features of an architecture, by the names that LLVM gives them.

use mir_core::Error;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::target_names::feature_switches;

/// The processor that an empty name stands for.
const DEFAULT: &str = "generic";
/// The name for the processor that this program runs on.
const HOST: &str = "native";

/// The processors and features of an architecture, as two tables of text.
///
/// A line of either table is `NAME...` or `NAME...: DEFINITION`, and `#` starts a line of comment.
///
/// - A feature's definition is the features that it implies. Switching it on switches them on, and switching one of
///   them off switches it off.
/// - A processor's definition is an earlier processor, if it has a base, then switches such as `+a -b`. The definition
///   `refused WHY` is for a processor that the target cannot serve. There must be one called `generic`.
///
/// ```
/// use mir_target_api::Catalogue;
///
/// const CATALOGUE: Catalogue = Catalogue::new("multiply float\nvector: float", "generic: +multiply\nbig: generic +vector");
/// assert!(CATALOGUE.resolve("big", "")?.has("float"));
/// assert!(!CATALOGUE.resolve("big", "-float")?.has("vector"));
/// assert!(CATALOGUE.check("bigg", "").unwrap_err().to_string().contains("did you mean `big`?"));
/// # Ok::<(), mir_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Catalogue {
    // Text needs no relocation when the program starts, and only the chosen architecture's is ever read.
    features: &'static str,
    processors: &'static str,
    host: fn() -> Option<String>,
}

/// One name in a table.
struct Entry {
    name: &'static str,
    definition: &'static str,
}

impl Entry {
    /// Why the processor is refused, if it is.
    fn refusal(&self) -> Option<&'static str> {
        self.definition.strip_prefix("refused ")
    }
}

fn entries(table: &'static str) -> impl Iterator<Item = Entry> {
    table.lines().filter(|line| !line.starts_with('#')).flat_map(|line| {
        let (names, definition) = line.split_once(": ").unwrap_or((line, ""));
        names.split_ascii_whitespace().map(move |name| Entry { name, definition })
    })
}

impl Catalogue {
    /// The catalogue with those tables, which knows nothing of the host.
    pub const fn new(features: &'static str, processors: &'static str) -> Self {
        Self { features, processors, host: || None }
    }

    /// The catalogue in which `host` gives the definition of `native`, or none if this machine is of another
    /// architecture.
    pub const fn with_host(self, host: fn() -> Option<String>) -> Self {
        Self { host, ..self }
    }

    /// The names of the processors that are not refused.
    pub fn processors(&self) -> impl Iterator<Item = &'static str> + use<> {
        entries(self.processors).filter(|entry| entry.refusal().is_none()).map(|entry| entry.name)
    }

    /// The names of the processors that are refused.
    pub fn refused_processors(&self) -> impl Iterator<Item = &'static str> + use<> {
        entries(self.processors).filter(|entry| entry.refusal().is_some()).map(|entry| entry.name)
    }

    /// The names of the features.
    pub fn features(&self) -> impl Iterator<Item = &'static str> + use<> {
        entries(self.features).map(|entry| entry.name)
    }

    /// The processor `cpu` after `switches`, as a module names them. Either may be empty.
    ///
    /// A newer front end may know more names, so an unknown feature gets only a warning. So does an unknown processor,
    /// if there are switches to say what it has.
    pub fn resolve(&self, cpu: &str, switches: &str) -> Result<Processor, Error> {
        let implied_for_feature = entries(self.features).map(|entry| (entry.name, entry.definition)).collect();
        let mut processor =
            Processor { name: DEFAULT, implied_for_feature, enabled: FxHashSet::default(), warnings: Vec::new() };
        if cpu == HOST {
            let refusal = || Error::input("`native` is this machine's processor, which is not of the target's kind");
            self.define(&mut processor, &(self.host)().ok_or_else(refusal)?)?;
        } else if let Some(entry) = self.find(if cpu.is_empty() { DEFAULT } else { cpu }) {
            self.define(&mut processor, entry.name)?;
        } else if feature_switches(switches).next().is_some() {
            processor.warnings.push(self.unknown_processor(cpu, ", so only the listed features are used"));
            self.define(&mut processor, DEFAULT)?;
        } else {
            return Err(self.unknown_processor(cpu, ""));
        }
        for (name, is_on) in feature_switches(switches) {
            if processor.implied_for_feature.contains_key(name) {
                processor.switch(name, is_on);
            } else {
                processor.warnings.push(self.unknown_feature(name, " and is ignored"));
            }
        }
        Ok(processor)
    }

    /// Refuses an unknown name in what a user asks for. Either argument may be empty.
    pub fn check(&self, cpu: &str, switches: &str) -> Result<(), Error> {
        if !matches!(cpu, "" | HOST) && self.find(cpu).is_none() {
            return Err(self.unknown_processor(cpu, ""));
        }
        match feature_switches(switches).find(|&(name, _)| self.features().all(|known| known != name)) {
            Some((name, _)) => Err(self.unknown_feature(name, "")),
            None => Ok(()),
        }
    }

    fn find(&self, cpu: &str) -> Option<Entry> {
        entries(self.processors).find(|entry| entry.name == cpu)
    }

    /// Applies a processor's definition.
    fn define(&self, processor: &mut Processor, definition: &str) -> Result<(), Error> {
        for word in definition.split_ascii_whitespace() {
            if let Some(feature) = word.strip_prefix(['+', '-']) {
                processor.switch(feature, word.starts_with('+'));
                continue;
            }
            let base = self.find(word).ok_or_else(|| self.unknown_processor(word, ""))?;
            if let Some(why) = base.refusal() {
                return Err(Error::input(format!("the processor `{word}` is not supported: {why}")));
            }
            self.define(processor, base.definition)?;
            processor.name = base.name;
        }
        Ok(())
    }

    fn unknown_processor(&self, name: &str, consequence: &str) -> Error {
        let advice = advice(name, self.processors().chain([HOST]), "-mcpu=help");
        Error::input(format!("the processor `{name}` is unknown{consequence}; {advice}"))
    }

    fn unknown_feature(&self, name: &str, consequence: &str) -> Error {
        let advice = advice(name, self.features(), "-mattr=help");
        Error::input(format!("the feature `{name}` is unknown{consequence}; {advice}"))
    }
}

/// Suggests the known name that is nearest to `name`, or else the flag that lists them.
fn advice(name: &str, known: impl Iterator<Item = &'static str>, listing_flag: &str) -> String {
    // Capitals and punctuation are the likeliest slips, so they do not count.
    let letters = |name: &str| name.replace(['-', '_', '.'], "").to_ascii_lowercase();
    let name = letters(name);
    let max_edits = name.len().div_ceil(3);
    let near = known.filter(|known| name.len() <= 2 * known.len());
    match near.map(|known| (strsim::osa_distance(&name, &letters(known)), known)).min() {
        Some((edits, nearest)) if edits <= max_edits => format!("did you mean `{nearest}`?"),
        _ => format!("`{listing_flag}` lists the known ones"),
    }
}

/// A processor with some features switched on or off. A target asks it once, and keeps the answers that it needs.
#[derive(Clone, Debug)]
pub struct Processor {
    name: &'static str,
    implied_for_feature: FxHashMap<&'static str, &'static str>,
    /// It holds all that its members imply.
    enabled: FxHashSet<&'static str>,
    warnings: Vec<Error>,
}

impl Processor {
    /// Its name in the catalogue. For `native`, that of the processor that the host's definition starts from.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Whether it has `feature`, which must be in the catalogue.
    pub fn has(&self, feature: &str) -> bool {
        debug_assert!(self.implied_for_feature.contains_key(feature), "`{feature}` is not in the catalogue");
        self.enabled.contains(feature)
    }

    /// Its features, in alphabetical order.
    pub fn features(&self) -> Vec<&'static str> {
        let mut features = Vec::from_iter(self.enabled.iter().copied());
        features.sort_unstable();
        features
    }

    /// Refuses it if it lacks one of `needed`, or has a feature that starts with one of `refused`.
    pub fn require(&self, architecture: &str, needed: &[&str], refused: &[&str]) -> Result<(), Error> {
        let is_refused = |feature: &&&str| refused.iter().any(|start| feature.starts_with(start));
        let missing = needed.iter().find(|feature| !self.has(feature)).map(|feature| format!("-{feature}"));
        let unwanted = || self.enabled.iter().filter(is_refused).min().map(|feature| format!("+{feature}"));
        match missing.or_else(unwanted) {
            Some(switch) => Err(Error::input(format!("the feature `{switch}` is not supported on {architecture}"))),
            None => Ok(()),
        }
    }

    /// What to tell the user about unknown names, for [`Target::warnings`](crate::Target::warnings).
    pub fn into_warnings(self) -> Vec<Error> {
        self.warnings
    }

    fn switch(&mut self, feature: &str, is_on: bool) {
        let known = self.implied_for_feature.get_key_value(feature);
        let (&feature, &implied) = known.unwrap_or_else(|| panic!("the catalogue uses `{feature}` and lacks it"));
        if is_on && self.enabled.insert(feature) {
            implied.split_ascii_whitespace().for_each(|implied| self.switch(implied, true));
        } else if !is_on && self.enabled.remove(feature) {
            let implies_it =
                |other: &&str| self.implied_for_feature[other].split_ascii_whitespace().any(|name| name == feature);
            let dependents: Vec<_> = self.enabled.iter().copied().filter(implies_it).collect();
            dependents.into_iter().for_each(|dependent| self.switch(dependent, false));
        }
    }
}
