//! What the attributes of functions and calls say.

use std::sync::Arc;

use mir_core::{CallFlags, FunctionFlags as Flags, InstFlags};

use crate::lower::Hook;
use crate::names::{Span, excerpt};
use crate::{Result, refuse};

/// How much a stack protector covers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Protection {
    #[default]
    None,
    /// Arrays of bytes from a certain size on.
    Texts,
    /// All arrays, and variables whose address is taken.
    Strong,
    All,
}

/// What attributes say of a call, or of every call of a function.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct CallFacts {
    /// The flags that its instruction gets.
    pub(crate) inst_flags: InstFlags,
    pub(crate) flags: CallFlags,
    /// `nobuiltin`, which `builtin` on a call overrides.
    pub(crate) is_no_builtin: bool,
    /// A bit for each argument that `allocsize` names.
    pub(crate) size_arguments: u32,
    pub(crate) returns_twice: bool,
    /// Whether the callee may lack the mark that an indirect call must arrive at.
    pub(crate) is_untracked: bool,
    /// The attribute that forbids calling it.
    pub(crate) forbidden_by: Option<Span>,
    /// The text of its `"dontcall-warn"`.
    pub(crate) warning: Option<Span>,
}

impl CallFacts {
    pub(crate) fn touches_no_memory(&self) -> bool {
        self.flags.contains(CallFlags::NO_READS | CallFlags::NO_WRITES)
    }

    /// The flags by which the call must stay one instruction of its own. They hold for an intrinsic too.
    pub(crate) fn identity(&self) -> InstFlags {
        self.inst_flags & (InstFlags::NO_MERGE | InstFlags::NO_DUPLICATE)
    }

    #[inline]
    pub(crate) fn merge(&mut self, other: &Self) {
        self.inst_flags |= other.inst_flags;
        self.flags |= other.flags;
        self.is_no_builtin |= other.is_no_builtin;
        self.size_arguments |= other.size_arguments;
        self.returns_twice |= other.returns_twice;
        self.is_untracked |= other.is_untracked;
        self.forbidden_by = self.forbidden_by.or(other.forbidden_by);
        self.warning = self.warning.or(other.warning);
    }
}

/// What `#pragma clang section` leaves, such as `"bss-section"="name"`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SectionAttribute {
    pub(crate) key: Span,
    pub(crate) name: Span,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct FunctionAttributes {
    pub(crate) call: CallFacts,
    pub(crate) flags: Flags,
    pub(crate) cpu: Option<Arc<str>>,
    pub(crate) features: Option<Arc<str>>,
    pub(crate) protection: Protection,
    /// The least size of an array of bytes that `Protection::Texts` covers.
    pub(crate) protected_size: Option<u64>,
    pub(crate) warn_stack_size: Option<u32>,
    pub(crate) nops_before: Option<u16>,
    pub(crate) nops_after: Option<u16>,
    pub(crate) patch_section: Option<Arc<str>>,
    pub(crate) wants_unwind_table: bool,
    pub(crate) is_bound_eagerly: bool,
    pub(crate) forbids_tail_calls: bool,
    /// Whether its calls of the C library's functions must be left as they are.
    pub(crate) forbids_builtins: bool,
    /// An attribute that asks a sanitizer to instrument it.
    pub(crate) sanitizer: Option<Span>,
    pub(crate) hooks: Vec<Hook>,
    pub(crate) sections: Vec<SectionAttribute>,
    /// An attribute that a definition cannot be compiled with.
    pub(crate) unsupported: Option<Span>,
}

impl FunctionAttributes {
    pub(crate) fn merge(&mut self, other: &Self) {
        self.call.merge(&other.call);
        self.flags |= other.flags;
        self.cpu = other.cpu.clone().or(self.cpu.take());
        self.features = other.features.clone().or(self.features.take());
        self.protection = self.protection.max(other.protection);
        self.protected_size = other.protected_size.or(self.protected_size);
        self.warn_stack_size = other.warn_stack_size.or(self.warn_stack_size);
        self.nops_before = other.nops_before.or(self.nops_before);
        self.nops_after = other.nops_after.or(self.nops_after);
        self.patch_section = other.patch_section.clone().or(self.patch_section.take());
        self.wants_unwind_table |= other.wants_unwind_table;
        self.is_bound_eagerly |= other.is_bound_eagerly;
        self.forbids_tail_calls |= other.forbids_tail_calls;
        self.forbids_builtins |= other.forbids_builtins;
        self.sanitizer = self.sanitizer.or(other.sanitizer);
        self.hooks.extend(&other.hooks);
        self.sections.extend(&other.sections);
        self.unsupported = self.unsupported.or(other.unsupported);
    }

    /// The name of the section that the attribute `key` asks for.
    pub(crate) fn section(&self, key: &str, text: &[u8]) -> Option<Span> {
        let is_wanted = |section: &&SectionAttribute| section.key.of(text) == key.as_bytes() && section.name.len() > 0;
        self.sections.iter().find(is_wanted).map(|section| section.name)
    }

    /// Refuses what a definition cannot be compiled with.
    pub(crate) fn check_for_definition(&self, text: &[u8]) -> Result {
        let Some(span) = self.unsupported else { return Ok(()) };
        refuse(span.start(), format_args!("the attribute `{}` is not supported", excerpt(span.of(text))))
    }
}
