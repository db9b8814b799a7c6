//! The list of targets, which is open to a user's own.

use std::collections::HashMap;
use std::sync::Mutex;

use mir_core::Error;
use mir_target::{ARCHITECTURES, Architecture, Target};

use crate::guards::lock;
use crate::options::Options;

/// The architectures that a compiler serves. The default has those of this crate's features.
pub struct Targets {
    architectures: Vec<Architecture>,
    /// By the architecture's name, the processor and the features, so that all threads share one set of tables.
    configured: Mutex<HashMap<(&'static str, String, String), Target>>,
}

impl Default for Targets {
    fn default() -> Self {
        Self { architectures: ARCHITECTURES.to_vec(), configured: Mutex::default() }
    }
}

impl Targets {
    /// The list with `architecture` added. It is asked before the earlier ones.
    pub fn with(mut self, architecture: Architecture) -> Self {
        self.architectures.insert(0, architecture);
        Self { configured: Mutex::default(), ..self }
    }

    /// The Linux triple of the processor that this program runs on.
    pub fn host_triple() -> &'static str {
        match std::env::consts::ARCH {
            "x86_64" => "x86_64-unknown-linux-gnu",
            "aarch64" => "aarch64-unknown-linux-gnu",
            "powerpc64" if cfg!(target_endian = "little") => "powerpc64le-unknown-linux-gnu",
            other => other,
        }
    }

    /// The architectures, in the order in which they are asked.
    pub fn architectures(&self) -> &[Architecture] {
        &self.architectures
    }

    /// The architecture that serves `triple`.
    pub fn architecture(&self, triple: &str) -> Result<&Architecture, Error> {
        self.architectures.iter().find(|architecture| (architecture.serves)(triple)).ok_or_else(|| {
            let names: Vec<_> = self.architectures.iter().map(|architecture| architecture.name).collect();
            let names = names.join(", ");
            Error::input(format!("the target `{triple}` is not supported; compile the source for Linux on: {names}"))
        })
    }

    /// Refuses a processor or feature in `options` that the architecture of `triple` does not know.
    pub fn check_names(&self, triple: &str, options: &Options) -> Result<(), Error> {
        check_names(self.architecture(triple)?, options)
    }

    /// The target for a triple, a processor and a list of features. The last two may be empty.
    pub fn configure(&self, triple: &str, cpu: &str, features: &str) -> Result<Target, Error> {
        let architecture = self.architecture(triple)?;
        let key = (architecture.name, cpu.into(), features.into());
        let mut configured = lock(&self.configured);
        if let Some(target) = configured.get(&key) {
            return Ok(target.clone());
        }
        let mut target = (architecture.configure)(cpu, features)?;
        target.catalogue = architecture.catalogue;
        configured.insert(key, target.clone());
        Ok(target)
    }
}

pub(crate) fn check_names(architecture: &Architecture, options: &Options) -> Result<(), Error> {
    let Some(catalogue) = architecture.catalogue else { return Ok(()) };
    let cpu = options.cpu.as_deref().or(options.default_cpu.as_deref());
    catalogue.check(cpu.unwrap_or(""), options.features.as_deref().unwrap_or(""))
}
