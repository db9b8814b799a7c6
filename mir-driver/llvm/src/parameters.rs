//! Parameters and results, and the MIR parameters that carry them.

use std::num::NonZeroU16;

use mir_core::{Convention, Extension, Frame, Param, ParamFlags, SmallList, Type};

use crate::types::{Leaf, MAX_LEAVES, MAX_VALUE_BYTES, Ty, Types};
use crate::{Result, refuse};

/// A parameter or result with the attributes that matter to the back end.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Parameter {
    pub(crate) ty: Ty,
    /// The type that `byval` or `elementtype` names.
    pub(crate) pointee: Option<Ty>,
    /// 0 if it is not stated.
    /// For a pointer to a variadic function, one more than the number of its parameters.
    pub(crate) callee_fixed_count: Option<NonZeroU16>,
    pub(crate) align: u32,
    pub(crate) stack_align: u32,
    pub(crate) extension: Extension,
    pub(crate) flags: ParamFlags,
    pub(crate) is_noalias: bool,
    /// An attribute that changes how it is passed in a way that no target implements.
    pub(crate) has_foreign_attribute: bool,
}

/// What the attributes of a parameter ask of its type.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Demands {
    pub(crate) is_pointer: bool,
    /// The type that `range` names.
    pub(crate) range_type: Option<Ty>,
}

impl Parameter {
    #[inline]
    pub(crate) fn new(ty: Ty) -> Self {
        Self {
            ty,
            pointee: None,
            callee_fixed_count: None,
            align: 0,
            stack_align: 0,
            extension: Extension::None,
            flags: ParamFlags::empty(),
            is_noalias: false,
            has_foreign_attribute: false,
        }
    }

    /// Takes the attribute `word` if it is one of those whose arguments do not matter, and returns whether it is.
    #[inline(always)]
    pub(crate) fn add_attribute(&mut self, word: &[u8], demands: &mut Demands) -> bool {
        match word {
            b"noundef" | b"returned" | b"immarg" | b"inreg" | b"allocalign" | b"noext" => {}
            b"nonnull"
            | b"nocapture"
            | b"readonly"
            | b"readnone"
            | b"writeonly"
            | b"writable"
            | b"nofree"
            | b"allocptr"
            | b"dead_on_unwind"
            | b"dead_on_return"
            | b"dereferenceable"
            | b"captures"
            | b"dereferenceable_or_null"
            | b"initializes"
            | b"byref" => demands.is_pointer = true,
            b"nofpclass" => {}
            b"noalias" => (self.is_noalias, demands.is_pointer) = (true, true),
            b"zeroext" => self.extension = Extension::Zero,
            b"signext" => self.extension = Extension::Sign,
            b"nest" => self.flags |= ParamFlags::NEST,
            b"sret" => self.flags |= ParamFlags::RESULT_ADDRESS,
            b"swiftself" | b"swiftasync" | b"swifterror" | b"inalloca" | b"preallocated" => {
                self.has_foreign_attribute = true;
            }
            _ => return false,
        }
        true
    }

    /// Takes an `elementtype` at byte `at` that names a function's type. Its `result` counts as the pointee.
    #[cold]
    pub(crate) fn set_callee_type(&mut self, result: Ty, fixed_count: Option<usize>, at: usize) -> Result {
        self.pointee = Some(result);
        self.callee_fixed_count = match fixed_count.map(|count| u16::try_from(count + 1)) {
            None => None,
            Some(Ok(count)) => NonZeroU16::new(count),
            Some(Err(_)) => {
                return refuse(at, format_args!("the callee has more parameters than the limit of {}", u16::MAX - 1));
            }
        };
        Ok(())
    }

    /// Refuses the parameter at byte `at` unless its attributes fit its type.
    #[inline]
    pub(crate) fn check_attributes(&self, demands: Demands, types: &Types, at: usize) -> Result {
        let ty = self.ty;
        let fits = (!demands.is_pointer || ty.has_pointers())
            && (self.flags.is_empty() || ty.is_pointer())
            && (self.extension == Extension::None || ty.has_ints())
            && demands.range_type.is_none_or(|range| range == ty.element());
        if fits { Ok(()) } else { refuse(at, format_args!("an attribute does not fit type `{}`", types.show(ty))) }
    }

    /// Whether it has no attribute that matters.
    pub(crate) fn is_plain(&self) -> bool {
        let Self {
            ty: _,
            pointee,
            align,
            stack_align,
            extension,
            flags,
            is_noalias,
            has_foreign_attribute,
            callee_fixed_count: _,
        } = *self;
        (pointee, align, stack_align, extension) == (None, 0, 0, Extension::None)
            && flags.is_empty()
            && !is_noalias
            && !has_foreign_attribute
    }

    pub(crate) fn is_by_value(&self) -> bool {
        self.flags.contains(ParamFlags::BY_VALUE)
    }

    /// Takes over how the callee's declaration passes this argument, where the call does not say.
    #[inline]
    pub(crate) fn inherit(&mut self, declared: &Self) {
        if self.extension == Extension::None {
            self.extension = declared.extension;
        }
        if self.align == 0 {
            self.align = declared.align;
        }
        self.flags |= declared.flags;
        self.is_noalias |= declared.is_noalias;
        self.pointee = self.pointee.or(declared.pointee);
        self.has_foreign_attribute |= declared.has_foreign_attribute;
    }

    /// Appends the MIR parameters that carry this one. It stands at byte `at`.
    #[inline(always)]
    pub(crate) fn flatten<const N: usize>(&self, types: &Types, at: usize, out: &mut SmallList<Param, N>) -> Result {
        if self.ty.is_leaf() && !self.is_by_value() && !self.has_foreign_attribute {
            out.push(self.as_leaf());
            return Ok(());
        }
        self.flatten_unusual(types, at, out)
    }

    #[inline(always)]
    fn as_leaf(&self) -> Param {
        let mut param = Param::from(self.ty.mir);
        (param.extension, param.flags, param.align) = (self.extension, self.flags, self.stack_align);
        param
    }

    #[inline(never)]
    fn flatten_unusual<const N: usize>(&self, types: &Types, at: usize, out: &mut SmallList<Param, N>) -> Result {
        if self.has_foreign_attribute {
            return refuse(at, "Swift's parameter attributes, `inalloca` and `preallocated` are not supported");
        }
        if !self.ty.is_leaf() {
            return self.flatten_aggregate(types, at, out);
        }
        let mut param = self.as_leaf();
        if let Some(copied) = self.pointee {
            if !copied.is_sized() || types.size(copied) > Frame::MAX_BYTES {
                return refuse(at, format_args!("`byval` needs a size within the limit of {} bytes", Frame::MAX_BYTES));
            }
            param.size = types.size(copied) as u32;
            param.flags.set(ParamFlags::IN_ARRAY, types.is_array(copied));
            let stated = [self.stack_align, self.align].into_iter().find(|&align| align != 0);
            param.align = stated.unwrap_or(types.align(copied) as u32);
        }
        out.push(param);
        Ok(())
    }

    /// Each leaf is a parameter. Conventions keep an array's together, so those are marked as one run.
    fn flatten_aggregate<const N: usize>(&self, types: &Types, at: usize, out: &mut SmallList<Param, N>) -> Result {
        if self.ty == Ty::VOID {
            return Ok(());
        }
        check_value_type(types, self.ty, at)?;
        let leaves = types.leaves(self.ty);
        let is_array = types.is_array(self.ty);
        let is_uniform = leaves.iter().all(|leaf| leaf.ty.mir == leaves[0].ty.mir);
        for (index, Leaf { ty: leaf, .. }) in leaves.iter().enumerate() {
            let mut param = Param::from(leaf.mir);
            if is_array {
                param.flags = ParamFlags::IN_ARRAY;
                param.flags.set(ParamFlags::CONTINUES, index + 1 < leaves.len());
                param.flags.set(ParamFlags::LOOSE, !is_uniform);
                param.align = if self.stack_align != 0 { self.stack_align } else { types.align(*leaf) as u32 };
            } else if matches!(leaf.mir, Type::I1 | Type::I8 | Type::I16 | Type::I128) {
                param.flags = ParamFlags::LOOSE;
            }
            out.push(param);
        }
        Ok(())
    }

    /// Sets the MIR results that carry this one, with alignments from which their offsets in memory follow.
    #[inline]
    pub(crate) fn flatten_result(&self, types: &Types, at: usize, out: &mut SmallList<Param, 2>) -> Result {
        if self.ty == Ty::VOID && !self.has_foreign_attribute {
            return Ok(());
        }
        self.flatten(types, at, out)?;
        if self.ty.is_aggregate() { self.align_results(types, at, out) } else { Ok(()) }
    }

    fn align_results(&self, types: &Types, at: usize, out: &mut SmallList<Param, 2>) -> Result {
        // Results in memory are laid out one after another, each at its alignment. Where that would miss the leaf's
        // offset in the aggregate, as in a packed or a nested one, the result gets an alignment that hits it.
        let mut end = 0u64;
        for (result, Leaf { offset, .. }) in out.iter_mut().zip(types.leaves(self.ty)) {
            result.flags.remove(ParamFlags::LOOSE);
            let gives_offset = |align: u32| end.next_multiple_of(align.into()) == offset;
            if offset == 0 && types.align(self.ty) < result.alignment().into() {
                result.align = types.align(self.ty) as u32;
            } else if !gives_offset(result.alignment()) {
                result.align = 1 << offset.trailing_zeros();
                if !gives_offset(result.align) {
                    return refuse(at, "a packed structure with padding inside cannot be returned");
                }
            }
            end = offset + u64::from(result.ty.bytes());
        }
        Ok(())
    }
}

/// Refuses a type that no value can have.
pub(crate) fn check_value_type(types: &Types, ty: Ty, at: usize) -> Result {
    if !ty.is_sized() {
        return refuse(at, format_args!("a value cannot have type `{}`", types.show(ty)));
    }
    if types.leaf_count(ty) > MAX_LEAVES {
        return refuse(at, format_args!("the aggregate value has more members than the limit of {MAX_LEAVES}"));
    }
    if ty.is_aggregate() && types.size(ty) > MAX_VALUE_BYTES {
        return refuse(at, format_args!("the aggregate value is larger than the limit of {MAX_VALUE_BYTES} bytes"));
    }
    Ok(())
}

/// A calling convention as the input names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NamedConvention {
    Known(Convention),
    Foreign,
}

impl NamedConvention {
    /// The convention of a definition or call at byte `at`.
    pub(crate) fn resolve(self, at: usize) -> Result<Convention> {
        match self {
            Self::Known(convention) => Ok(convention),
            Self::Foreign => refuse(at, "this calling convention is not supported"),
        }
    }
}
