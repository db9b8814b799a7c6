//! The attributes of functions and calls. Each is honoured, known to ask nothing of a back end, or refused.

use mir_core::{CallFlags, FunctionFlags as Flags, InstFlags};

use super::Parser;
use super::cursor::Cursor;
use crate::attributes::{FunctionAttributes, Protection, SectionAttribute};
use crate::lower::Hook;
use crate::names::{Name, Span, excerpt};
use crate::{Result, refuse};

/// The distance between the probes of a growing stack. An attribute may not ask for less.
const PROBE_INTERVAL: u64 = 4096;
/// The alignment to which a function can be asked to restore the stack.
const STACK_ALIGN: u64 = 16;

/// Whether `word` is one of the rarer attributes that only inform the optimiser, or whose work it has done.
#[rustfmt::skip]
fn is_harmless(word: &[u8]) -> bool {
    matches!(
        word,
        b"allockind" | b"convergent" | b"coro_elide_safe" | b"coro_only_destroy_when_complete"
        | b"disable_sanitizer_instrumentation" | b"hot" | b"jumptable" | b"nocreateundeforpoison"
        | b"nodivergencesource" | b"nooutline" | b"noprofile" | b"nosanitize_bounds"
        | b"nosanitize_coverage" | b"null_pointer_is_valid" | b"optdebug" | b"optforfuzzing"
        | b"sanitize_alloc_token" | b"skipprofile" | b"speculatable" | b"vscale_range"
    )
}

/// How the names start that code refers to once the sanitizer of the attribute `word` has instrumented it.
pub(crate) fn sanitizer_runtime(word: &[u8]) -> Option<&'static str> {
    Some(match word.strip_prefix(b"sanitize_")? {
        b"address" => "__asan_",
        b"hwaddress" => "__hwasan_",
        b"memory" => "__msan_",
        b"numerical_stability" => "__nsan_",
        b"realtime" | b"realtime_blocking" => "__rtsan_",
        b"thread" => "__tsan_",
        b"type" => "__tysan_",
        _ => return None,
    })
}

/// What the brackets of `memory(read, argmem: readwrite)` say, at which `cursor` stands.
fn memory_effects(mut cursor: Cursor<'_>) -> Option<CallFlags> {
    let mut flags = CallFlags::NO_READS | CallFlags::NO_WRITES | CallFlags::ONLY_ARGUMENTS;
    cursor.eat(b'(').then_some(())?;
    loop {
        let first = cursor.word();
        let (place, access) = if cursor.eat(b':') { (first, cursor.word()) } else { (&b""[..], first) };
        flags -= match access {
            b"none" => CallFlags::empty(),
            b"read" => CallFlags::NO_READS,
            b"write" => CallFlags::NO_WRITES,
            _ => CallFlags::NO_READS | CallFlags::NO_WRITES,
        };
        if access != b"none" && !matches!(place, b"argmem" | b"inaccessiblemem") {
            flags -= CallFlags::ONLY_ARGUMENTS;
        }
        if !cursor.eat(b',') {
            return cursor.eat(b')').then_some(flags);
        }
    }
}

/// Whether a definition cannot be compiled with the attribute `word`.
#[rustfmt::skip]
fn is_unsupported(word: &[u8]) -> bool {
    matches!(
        word,
        b"fn_ret_thunk_extern" | b"hybrid_patchable" | b"presplitcoroutine" | b"safestack"
        | b"sanitize_memtag" | b"shadowcallstack" | b"speculative_load_hardening"
    )
}

/// The beginnings of the string attributes that change LLVM's code in ways that mirc does not implement.
const UNSUPPORTED_STRINGS: &[&str] = &[
    "aarch64_",
    "aarch64-jump-table-hardening",
    "branch-protection-pauth-lr",
    "fentry-call",
    "function-instrument",
    "indirect-tls-seg-refs",
    "instrument-function-",
    "interrupt",
    "mnop-mcount",
    "mrecord-mcount",
    "no_callee_saved_registers",
    "no_caller_saved_registers",
    "patchable-function",
    "ptrauth-",
    "split-stack",
    "use-soft-float",
    "xray-instruction-threshold",
];

/// The flags for a mode of `"zero-call-used-regs"`, such as `used-gpr-arg`.
fn zeroing_flags(mode: &[u8]) -> Option<Flags> {
    let (which, limits) = match mode.strip_prefix(b"used") {
        Some(limits) => (Flags::ZERO_USED_REGISTERS, limits),
        None => (Flags::ZERO_ALL_REGISTERS, mode.strip_prefix(b"all")?),
    };
    match limits {
        b"" => Some(which),
        b"-gpr" => Some(which | Flags::ZERO_ONLY_INTEGERS),
        b"-arg" => Some(which | Flags::ZERO_ONLY_ARGUMENTS),
        b"-gpr-arg" => Some(which | Flags::ZERO_ONLY_INTEGERS | Flags::ZERO_ONLY_ARGUMENTS),
        _ => None,
    }
}

impl Parser<'_> {
    /// Parses `#number`, and returns that one of `groups`.
    #[inline]
    pub(crate) fn attribute_group<'g>(&mut self, groups: &'g [FunctionAttributes]) -> Result<&'g FunctionAttributes> {
        let at = self.at;
        let name = self.name()?;
        let number = self.index.group_for_name.get(name, self.text).filter(|_| matches!(name, Name::Number(_)));
        match number.and_then(|number| groups.get(number as usize)) {
            Some(group) => Ok(group),
            None => refuse(at, format_args!("the attribute group `#{}` is not defined", name.show(self.text))),
        }
    }

    /// Whether an attribute other than a group may stand here. After a call, the next instruction mostly does.
    #[inline]
    pub(crate) fn may_be_at_attribute(&self) -> bool {
        match self.peek() {
            b'b' => !self.starts_with("br "),
            b'c' => !self.starts_with("call "),
            b'r' => !self.starts_with("ret "),
            b's' => !self.starts_with("store ") && !self.starts_with("switch "),
            b'u' => !self.starts_with("unreachable"),
            b't' => !self.starts_with("tail ") && !self.starts_with("to "),
            byte => byte.is_ascii_lowercase() || byte == b'"',
        }
    }

    /// Parses as many attributes and references to `groups` as stand here.
    pub(crate) fn function_attributes(
        &mut self,
        groups: &[FunctionAttributes],
        into: &mut FunctionAttributes,
    ) -> Result {
        loop {
            let start = self.at;
            match self.peek() {
                b'#' if self.byte(start + 1).is_ascii_digit() => into.merge(self.attribute_group(groups)?),
                _ if self.function_attribute(into)? => {}
                _ => {
                    self.at = start;
                    return Ok(());
                }
            }
        }
    }
}

impl Cursor<'_> {
    /// Parses `"key"` or `"key"="value"`.
    pub(super) fn string_attribute(&mut self) -> Result<(Span, Span)> {
        let key = self.string()?;
        Ok((key, if self.eat(b'=') { self.string()? } else { Span::default() }))
    }

    /// Parses one attribute, and returns whether it was one. If not, the cursor may be anywhere.
    #[inline]
    pub(crate) fn function_attribute(&mut self, into: &mut FunctionAttributes) -> Result<bool> {
        match self.peek() {
            b'"' => self.keyed_attribute(into),
            b'a'..=b'z' => self.word_attribute(into),
            _ => Ok(false),
        }
    }

    /// Returns whether the word was an attribute.
    fn word_attribute(&mut self, into: &mut FunctionAttributes) -> Result<bool> {
        let (start, word) = (self.at, self.word());
        let span = Span::new(start, start + word.len());
        match word {
            _ if self.peek() == b':' => return Ok(false),
            b"nounwind" => into.call.flags |= CallFlags::NEVER_UNWINDS,
            b"willreturn" => into.call.flags |= CallFlags::TERMINATES,
            b"noinline" => into.call.flags |= CallFlags::NO_INLINE,
            b"alwaysinline" => into.call.flags |= CallFlags::ALWAYS_INLINE,
            b"inlinehint" => into.call.flags |= CallFlags::INLINE_HINT,
            b"builtin" => into.call.flags |= CallFlags::BUILTIN,
            b"nobuiltin" => into.call.is_no_builtin = true,
            b"uwtable" => into.wants_unwind_table = true,
            b"noreturn" => into.call.inst_flags |= InstFlags::NO_RETURN,
            b"nomerge" => into.call.inst_flags |= InstFlags::NO_MERGE,
            b"noduplicate" => into.call.inst_flags |= InstFlags::NO_DUPLICATE,
            b"returns_twice" => into.call.returns_twice = true,
            b"readnone" => into.call.flags |= CallFlags::NO_READS | CallFlags::NO_WRITES,
            b"readonly" => into.call.flags |= CallFlags::NO_WRITES,
            b"writeonly" => into.call.flags |= CallFlags::NO_READS,
            b"argmemonly" | b"inaccessiblememonly" | b"inaccessiblemem_or_argmemonly" => {
                into.call.flags |= CallFlags::ONLY_ARGUMENTS
            }
            b"memory" => into.call.flags |= memory_effects(*self).unwrap_or_default(),
            b"allocsize" => {
                let mut inside = *self;
                while (inside.eat(b'(') || inside.eat(b','))
                    && let Ok(number @ ..32) = inside.number()
                {
                    into.call.size_arguments |= 1 << number;
                }
            }
            b"nocf_check" => (into.call.is_untracked, into.unsupported) = (true, Some(span)),
            b"nonlazybind" => into.is_bound_eagerly = true,
            b"optnone" => into.flags |= Flags::NO_OPTIMISATION,
            b"optsize" | b"minsize" => into.flags |= Flags::OPTIMISE_SIZE,
            b"cold" => {
                into.flags |= Flags::COLD;
                into.call.inst_flags |= InstFlags::COLD;
            }
            b"naked" => into.flags |= Flags::NAKED,
            b"noredzone" => into.flags |= Flags::NO_RED_ZONE,
            b"noimplicitfloat" => into.flags |= Flags::NO_IMPLICIT_FLOAT,
            b"strictfp" => into.flags |= Flags::STRICT_FLOAT,
            b"ssp" => into.protection = into.protection.max(Protection::Texts),
            b"sspstrong" => into.protection = into.protection.max(Protection::Strong),
            b"sspreq" => into.protection = Protection::All,
            b"alignstack" => {
                let is_bracketed = !self.eat(b'=') && self.eat(b'(');
                match self.alignment()? {
                    ..=STACK_ALIGN => into.flags |= Flags::REALIGN_STACK,
                    _ => into.unsupported = Some(span),
                }
                if is_bracketed {
                    self.expect(b')')?;
                }
            }
            b"nofree" | b"nosync" | b"norecurse" | b"mustprogress" | b"nocallback" => {}
            _ if is_harmless(word) => {}
            _ if sanitizer_runtime(word).is_some() => into.sanitizer = Some(span),
            _ if is_unsupported(word) => into.unsupported = Some(span),
            _ => return Ok(false),
        }
        if self.peek() == b'(' {
            self.skip_brackets()?;
        }
        Ok(true)
    }

    /// Returns whether the string was an attribute, and not the label that follows a call.
    fn keyed_attribute(&mut self, into: &mut FunctionAttributes) -> Result<bool> {
        let (key_span, value_span) = self.string_attribute()?;
        if self.peek() == b':' {
            return Ok(false);
        }
        let (key, value) = (key_span.of(self.text), value_span.of(self.text));
        let number = || str::from_utf8(value).ok()?.parse::<u64>().ok();
        let nop_count = || u16::try_from(number()?).ok();
        match (key, value) {
            (b"target-cpu", _) => into.cpu = Some(self.decode(value_span)?.into()),
            (b"target-features", _) => into.features = Some(self.decode(value_span)?.into()),
            (b"bss-section" | b"data-section" | b"rodata-section" | b"relro-section" | b"implicit-section-name", _) => {
                into.sections.push(SectionAttribute { key: key_span, name: value_span })
            }
            (b"dontcall-error", _) => into.call.forbidden_by = Some(value_span),
            (b"dontcall-warn", _) => into.call.warning = Some(value_span),
            (b"warn-stack-size", _) => into.warn_stack_size = number().and_then(|size| size.try_into().ok()),
            (_, b"false" | b"none" | b"skip" | b"xray-never") => {}
            (b"gc-leaf-function", _) => into.call.flags |= CallFlags::NEVER_COLLECTS,
            (b"frame-pointer", b"non-leaf" | b"non-leaf-no-reserve") => into.flags |= Flags::FRAME_POINTER_UNLESS_LEAF,
            (b"frame-pointer", _) => into.flags |= Flags::FRAME_POINTER,
            (b"probe-stack", _) => into.flags |= Flags::PROBE_STACK,
            (b"stack-probe-size", _) if number().is_none_or(|size| size < PROBE_INTERVAL) => {
                into.unsupported = Some(key_span)
            }
            (b"stackrealign", _) => into.flags |= Flags::REALIGN_STACK,
            (b"no-jump-tables", _) => into.flags |= Flags::NO_JUMP_TABLES,
            (b"branch-target-enforcement", _) => into.flags |= Flags::MARK_BRANCH_TARGETS,
            (b"stack-protector-buffer-size", _) => into.protected_size = number(),
            _ if key.starts_with(b"no-builtin") => into.forbids_builtins = true,
            (b"disable-tail-calls", _) => into.forbids_tail_calls = true,
            (b"patchable-function-entry", _) if let Some(count) = nop_count() => into.nops_after = Some(count),
            (b"patchable-function-prefix", _) if let Some(count) = nop_count() => into.nops_before = Some(count),
            (b"patchable-function-entry" | b"patchable-function-prefix", _) => {
                return refuse(value_span.start(), "the number of nops must be from 0 to 65535");
            }
            (b"patchable-function-entry-section", _) => into.patch_section = Some(self.decode(value_span)?.into()),
            (b"zero-call-used-regs", _) => match zeroing_flags(value) {
                Some(flags) => into.flags |= flags,
                None => {
                    let mode = excerpt(value);
                    return refuse(value_span.start(), format_args!("`{mode}` is no mode of `zero-call-used-regs`"));
                }
            },
            (b"sign-return-address", b"non-leaf") => into.flags |= Flags::SIGN_RETURN_ADDRESS,
            (b"sign-return-address", _) => into.flags |= Flags::SIGN_EVERY_RETURN_ADDRESS,
            (b"sign-return-address-key", b"b_key") => into.unsupported = Some(key_span),
            (b"trap-func-name", _) => into.call.forbidden_by = Some(key_span),
            _ if let Some(hook) = Hook::of(key, value) => into.hooks.push(hook),
            _ if UNSUPPORTED_STRINGS.iter().any(|beginning| key.starts_with(beginning.as_bytes())) => {
                into.unsupported = Some(key_span);
                // The caller has to do its part of these.
                if key.starts_with(b"aarch64_") {
                    into.call.forbidden_by = Some(key_span);
                }
            }
            _ => {}
        }
        Ok(true)
    }
}
