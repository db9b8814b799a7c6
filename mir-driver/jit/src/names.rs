//! The names that modules share, and the rules by which a module's symbols join them.

use std::collections::hash_map;
use std::sync::Arc;

use mir_core::{Definition as Defined, Error, Linkage, Module, SymbolInfo, SymbolKind, Visibility};
use mir_target::emit::image::Image;
use rustc_hash::FxHashMap;

use crate::loaded::ModuleId;

/// Who gave a name its address.
#[derive(Clone, Copy)]
pub(crate) enum Owner {
    Host,
    Module {
        module: ModuleId,
        /// The size of what it defines.
        bytes: u64,
    },
    /// The function can be redefined, and the address is that of the [entry](crate::entries) with this number.
    Entry(usize),
}

#[derive(Clone, Copy)]
pub(crate) struct Definition {
    pub(crate) address: u64,
    pub(crate) owner: Owner,
}

/// A new body for a function that can be redefined.
pub(crate) struct Redefinition {
    pub(crate) entry: usize,
    pub(crate) body: u64,
}

/// What a module adds to the names.
#[derive(Default)]
pub(crate) struct Exports {
    pub(crate) names: Vec<Arc<str>>,
    pub(crate) redefinitions: Vec<Redefinition>,
}

#[derive(Default)]
pub(crate) struct Names {
    definition_for_name: FxHashMap<Arc<str>, Definition>,
    has_entries: bool,
}

fn is_weak(info: &SymbolInfo) -> bool {
    matches!(info.linkage, Linkage::Weak | Linkage::Common)
}

fn refusal(name: &str, why: &str) -> Error {
    Error::input(format!("`{}` {why}", name.escape_debug()))
}

impl Names {
    pub(crate) fn get(&self, name: &str) -> Option<Definition> {
        self.definition_for_name.get(name).copied()
    }

    pub(crate) fn define_for_host(&mut self, name: &str, address: u64) -> Result<(), Error> {
        self.define(name, Definition { address, owner: Owner::Host })
    }

    pub(crate) fn define(&mut self, name: &str, definition: Definition) -> Result<(), Error> {
        let hash_map::Entry::Vacant(vacant) = self.definition_for_name.entry(name.into()) else {
            return Err(refusal(name, "is defined already"));
        };
        vacant.insert(definition);
        self.has_entries |= matches!(definition.owner, Owner::Entry(_));
        Ok(())
    }

    /// Tells the compiler what it may assume of the symbols of `module`, whatever its source said. Only a definition
    /// of its own that nothing can replace is near. Anything else may be at any distance.
    pub(crate) fn set_linkage(&self, module: &mut Module) {
        module.allows_interposition = false;
        for symbol in module.symbols().keys() {
            let info = &mut module[symbol];
            if info.is_local() {
                continue;
            }
            let is_entry = |definition: Definition| matches!(definition.owner, Owner::Entry(_));
            if self.has_entries && info.definition == Defined::Code && self.get(info.name()).is_some_and(is_entry) {
                // The optimiser draws no conclusions from the body of a weak function.
                (info.linkage, info.is_odr, info.is_discardable) = (Linkage::Weak, false, false);
            }
            info.visibility = Visibility::Default;
            info.is_dso_local = info.is_defined() && !is_weak(info);
        }
    }

    /// Adds the definitions of a module that has each of `images` at the same place of `starts`. If it fails, `exports`
    /// has those that were added.
    pub(crate) fn export(
        &mut self,
        module: ModuleId,
        images: &[Image<'_>],
        starts: &[[u64; 3]],
        exports: &mut Exports,
    ) -> Result<(), Error> {
        // Among the parts of one module a strong definition wins, whatever their order.
        for wants_weak in [false, true] {
            for (image, &starts) in images.iter().zip(starts) {
                for (symbol, info) in image.module().symbols().iter() {
                    if let Some(place) =
                        image.place_of(symbol).filter(|_| !info.is_local() && is_weak(info) == wants_weak)
                    {
                        self.export_one(module, info, place.address(starts), place.bytes, exports)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn export_one(
        &mut self,
        module: ModuleId,
        info: &SymbolInfo,
        address: u64,
        bytes: u64,
        exports: &mut Exports,
    ) -> Result<(), Error> {
        let name = info.name();
        match self.get(name).map(|earlier| earlier.owner) {
            None => {
                let name = Arc::<str>::from(name);
                exports.names.push(name.clone());
                self.definition_for_name.insert(name, Definition { address, owner: Owner::Module { module, bytes } });
            }
            Some(Owner::Entry(_)) if info.kind != SymbolKind::Function || info.definition != Defined::Code => {
                return Err(refusal(name, "is a function that can be redefined, and the module gives it no body"));
            }
            Some(Owner::Entry(_)) if !is_weak(info) || info.is_odr => {
                return Err(refusal(name, "was compiled before `Jit::allow_redefinition` was called for it"));
            }
            Some(Owner::Entry(entry)) => exports.redefinitions.push(Redefinition { entry, body: address }),
            Some(_) if !is_weak(info) && info.kind == SymbolKind::Function => {
                let why =
                    "is defined already; call `Jit::allow_redefinition` before its first definition to replace it";
                return Err(refusal(name, why));
            }
            Some(_) if !is_weak(info) => return Err(refusal(name, "is defined already")),
            Some(Owner::Module { bytes: earlier, .. }) if info.linkage == Linkage::Common && earlier < bytes => {
                return Err(refusal(name, &format!("has {bytes} bytes, and is defined already with {earlier}")));
            }
            Some(_) => {}
        }
        Ok(())
    }

    pub(crate) fn remove(&mut self, names: &[Arc<str>]) {
        for name in names {
            self.definition_for_name.remove(name);
        }
    }
}
