//! The module's flags: those that change the code are honoured or refused.

use mir_core::{Data, Definition, FunctionFlags, SymbolKind};

use super::TopLevel;
use crate::metadata::{Metadata, Node};
use crate::names::excerpt;
use crate::{Result, TargetFacts, refuse};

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

/// The code models, by the number that the flag `Code Model` has for them.
const CODE_MODELS: [&str; 5] = ["tiny", "small", "kernel", "medium", "large"];

/// The types of the GNU properties that list an object's control-flow protections, and their bits.
///
/// A flag's name decides its property, whatever the target. So a module that is read without one keeps its protections.
const X86_FEATURES: u32 = 0xc000_0002;
const AARCH64_FEATURES: u32 = 0xc000_0000;
const BRANCH_TARGETS: u32 = 1;
const SHADOW_STACK: u32 = 2;
const SIGNED_RETURNS: u32 = 2;
const GUARDED_STACK: u32 = 4;

impl TopLevel {
    /// Takes the `list` of `!llvm.module.flags`.
    pub(crate) fn add_module_flags(&mut self, list: Node, metadata: Metadata, target: TargetFacts) -> Result {
        let mut flags = metadata.items(list)?;
        let mut property = X86_FEATURES;
        let mut features = 0;
        while let Some(flag) = flags.next()? {
            let Some(flag) = flag.node() else { return refuse(metadata.offset(list), "a module flag must be a node") };
            let mut items = metadata.items(flag)?;
            let _behaviour = items.next()?;
            let at = items.offset();
            let (Some(key), Some(value)) = (items.next()?, items.next()?) else { continue };
            let name = key.string().unwrap_or_default();
            match (name, value.int()) {
                (_, Some(0)) => {}
                (b"Dwarf Version", version) => self.debug.version = version,
                (b"PIE Level", _) => self.module.is_for_executable = true,
                (b"SemanticInterposition", _) => self.module.allows_interposition = true,
                (b"RtLibUseGOT", _) => self.module.binds_library_eagerly = true,
                (b"cf-protection-return", _) => {
                    self.has_shadow_stack = true;
                    features |= SHADOW_STACK;
                }
                (b"cf-protection-branch", _) => features |= BRANCH_TARGETS,
                (b"branch-target-enforcement", _) => {
                    property = AARCH64_FEATURES;
                    features |= BRANCH_TARGETS;
                }
                (b"guarded-control-stack", _) => {
                    property = AARCH64_FEATURES;
                    features |= GUARDED_STACK;
                }
                (b"sign-return-address", _) => {
                    self.function_flags |= FunctionFlags::SIGN_RETURN_ADDRESS;
                    property = AARCH64_FEATURES;
                    features |= SIGNED_RETURNS;
                }
                (b"sign-return-address-all", _) => self.function_flags |= FunctionFlags::SIGN_EVERY_RETURN_ADDRESS,
                (b"Code Model", Some(number)) if has_code_model(target, number) => {}
                (b"Code Model", _) => return refuse(at, "only the default code model is supported"),
                _ if UNSUPPORTED.iter().any(|beginning| name.starts_with(beginning.as_bytes())) => {
                    return refuse(at, format_args!("the module flag `{}` is not supported", excerpt(name)));
                }
                _ => {}
            }
        }
        self.function_flags.set(FunctionFlags::MARK_BRANCH_TARGETS, features & BRANCH_TARGETS != 0);
        if features != 0 {
            self.add_property_note(property, features, target.pointer_type.bytes());
        }
        Ok(())
    }

    /// The linker switches a protection off for the whole program unless every object has this note.
    fn add_property_note(&mut self, property: u32, features: u32, align: u32) {
        const NT_GNU_PROPERTY_TYPE_0: u32 = 5;
        const OWNER: [u8; 4] = *b"GNU\0";
        const WORD_BYTES: u32 = 4;
        // A property is its type, the size of its value and that value, padded to `align`, the size of an address.
        let property_bytes = (3 * WORD_BYTES).next_multiple_of(align);
        let mut words = vec![OWNER.len() as u32, property_bytes, NT_GNU_PROPERTY_TYPE_0, u32::from_le_bytes(OWNER)];
        words.extend(&[property, WORD_BYTES, features, 0][..(property_bytes / WORD_BYTES) as usize]);
        let bytes: Vec<u8> = words.into_iter().flat_map(u32::to_le_bytes).collect();

        let symbol = self.fresh_symbol("property", SymbolKind::Data);
        let info = &mut self.module[symbol];
        info.definition = Definition::Data(Data::constant(&bytes));
        info.section = Some(".note.gnu.property".into());
        info.align = align.into();
    }
}

/// Whether the target's code serves a module that asks for the code model of that number.
fn has_code_model(target: TargetFacts, number: i64) -> bool {
    let name = usize::try_from(number).ok().and_then(|number| CODE_MODELS.get(number));
    name.is_some_and(|&name| name == "small" || name == target.code_model)
}
