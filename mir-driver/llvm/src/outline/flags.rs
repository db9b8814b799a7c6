//! The module's flags: those that change the code are honoured or refused.

use mir_core::{Data, Definition, FunctionFlags, SymbolKind};

use super::Scanner;
use crate::names::excerpt;
use crate::{Result, refuse};

/// The beginnings of the flags that ask for something unless they are 0.
const UNSUPPORTED: [&str; 9] = [
    "branch-protection-pauth-lr",
    "function_return_thunk_extern",
    "indirect_branch_cs_prefix",
    "kcfi",
    "override-stack-alignment",
    "ptrauth-",
    "sign-return-address-with-bkey",
    "stack-protector-guard",
    "Cross-DSO CFI",
];

/// The types of the GNU properties that list an object's control-flow protections, and their bits.
const X86_FEATURES: u32 = 0xc000_0002;
const AARCH64_FEATURES: u32 = 0xc000_0000;
const BRANCH_TARGETS: u32 = 1;
const SHADOW_STACK: u32 = 2;
const SIGNED_RETURNS: u32 = 2;
const GUARDED_STACK: u32 = 4;

impl Scanner<'_> {
    pub(super) fn module_flags(&mut self) -> Result {
        let (text, index) = (self.parser.text, self.parser.index);
        let Some(list) = index.module_flags else { return Ok(()) };
        let (mut flags, mut property, mut features) = (list.items(text), X86_FEATURES, 0);
        while let Some(mut reference) = flags.next()? {
            let mut items = reference.node(index)?.items(text);
            let (_behaviour, Some(key), Some(value)) = (items.next()?, items.next()?, items.next()?) else { continue };
            let name = key.as_string().unwrap_or_default();
            match (name, value.as_integer()) {
                (_, Some(0)) => {}
                (b"PIE Level", _) => self.top.module.is_for_executable = true,
                (b"RtLibUseGOT", _) => self.top.module.binds_library_eagerly = true,
                (b"cf-protection-return", _) => (self.top.has_shadow_stack, features) = (true, features | SHADOW_STACK),
                (b"cf-protection-branch", _) => features |= BRANCH_TARGETS,
                (b"branch-target-enforcement", _) => {
                    (property, features) = (AARCH64_FEATURES, features | BRANCH_TARGETS)
                }
                (b"guarded-control-stack", _) => (property, features) = (AARCH64_FEATURES, features | GUARDED_STACK),
                (b"sign-return-address", _) => {
                    self.top.function_flags |= FunctionFlags::SIGN_RETURN_ADDRESS;
                    (property, features) = (AARCH64_FEATURES, features | SIGNED_RETURNS);
                }
                (b"sign-return-address-all", _) => self.top.function_flags |= FunctionFlags::SIGN_EVERY_RETURN_ADDRESS,
                // 1 is the small model. PowerPC's usual one is the medium, 3.
                (b"Code Model", Some(1)) => {}
                (b"Code Model", Some(3)) if self.top.module.triple.starts_with("powerpc") => {}
                (b"Code Model", _) => return refuse(key.at, "only the default code model is supported"),
                _ if UNSUPPORTED.iter().any(|beginning| name.starts_with(beginning.as_bytes())) => {
                    return refuse(key.at, format_args!("the module flag `{}` is not supported", excerpt(name)));
                }
                _ => {}
            }
        }
        self.top.function_flags.set(FunctionFlags::MARK_BRANCH_TARGETS, features & BRANCH_TARGETS != 0);
        if features != 0 {
            self.add_property_note(property, features);
        }
        Ok(())
    }

    /// The linker switches a protection off for the whole program unless every object has this note.
    fn add_property_note(&mut self, property: u32, features: u32) {
        const PROPERTY_NOTE: u32 = 5;
        let words = [4, 16, PROPERTY_NOTE, u32::from_le_bytes(*b"GNU\0"), property, 4, features, 0];
        let symbol = self.fresh_symbol("property", SymbolKind::Data);
        let info = &mut self.top.module[symbol];
        info.definition = Definition::Data(Data::constant(words.map(u32::to_le_bytes).as_flattened()));
        (info.section, info.align) = (Some(".note.gnu.property".into()), 8);
    }
}
