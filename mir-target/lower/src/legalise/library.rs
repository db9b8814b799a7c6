//! Calls of the compiler's and of C's run-time library.
//!
//! libgcc and compiler-rt name a helper after its operation and the *machine modes* of its types: `__addtf3` adds
//! 128-bit floats, and `__fixdfti` converts an `f64` to an `i128`. libm marks the type by a suffix: `sinf`, `sin`, `sinl`.

use mir_core::Condition::{self, *};
use mir_core::{Constant, Extension, FloatKind, Label, Opcode as O, Signature, Type, VReg};

use super::float::is_half;
use super::{Emitter, Operation, Values};

impl Emitter<'_> {
    /// Calls the run-time function that is usually named `name`. An `i32` is passed as C's `int`.
    pub fn call(&self, name: &str, results: &[Type], arguments: &[VReg]) -> Values {
        self.call_extending(name, results, arguments, Extension::Sign)
    }

    /// The same with another extension for narrow integers.
    pub(super) fn call_extending(&self, name: &str, results: &[Type], arguments: &[VReg], by: Extension) -> Values {
        let mut signature = Signature::new(&[], results);
        signature.params.extend(arguments.iter().map(|&argument| self.ty(argument).into()));
        for param in &mut signature.params {
            if param.ty.is_int() && param.ty.bits() < self.registers.word.bits() {
                param.extension = by;
            } else if is_half(param.ty) {
                // Where it travels as an integer, the helpers declare it as an unsigned one.
                param.extension = Extension::Zero;
            }
        }
        let own = self.target.library_name(name);
        let name = self.function_mut().add_name(own.as_deref().unwrap_or(name));
        let callee = self.constant(self.registers.word, Constant::Address(Label::Library(name), 0));
        self.emit_call(&signature, callee, arguments, None)
    }

    /// The letters by which the compiler's library knows a type.
    pub(super) fn mode(&self, ty: Type) -> &'static str {
        match (ty.float_kind(), ty.bits()) {
            (Some(FloatKind::Half), _) => "hf",
            (Some(FloatKind::Brain), _) => "bf",
            (Some(FloatKind::Single), _) => "sf",
            (Some(FloatKind::Double), _) => "df",
            (Some(FloatKind::Extended), _) => "xf",
            (Some(FloatKind::Quad), _) if self.target.long_double() == Type::PPCF128 => "kf",
            (Some(_), _) => "tf",
            (None, 32) => "si",
            (None, 64) => "di",
            (None, _) => "ti",
        }
    }

    /// Calls the variant of a function of `<math.h>` for the type of the first argument.
    pub(super) fn call_math(&self, name: &str, results: &[Type], arguments: &[VReg]) -> Values {
        let suffix = match self.ty(arguments[0]) {
            Type::F32 => "f",
            Type::F64 => "",
            ty if ty == self.target.long_double() => "l",
            Type::F128 => "f128",
            ty => {
                self.refuse(ty, format!("this target has no `{name}` for {ty}"));
                ""
            }
        };
        self.call(&format!("{name}{suffix}"), results, arguments)
    }

    /// Replaces `operation` by a call. Types that the libraries lack are widened first.
    pub(super) fn call_library(&self, operation: &Operation) -> VReg {
        let (opcode, (ty, from)) = (operation.opcode, self.key_types(operation));
        let has_no_library = |ty: Type| matches!(ty, Type::F80 | Type::PPCF128) && ty != self.target.long_double();
        let changes_precision = matches!(opcode, O::G_FPEXT | O::G_FPTRUNC);
        let is_narrow = |ty: Type| ty.is_int() && ty.bits() < 32;
        if has_no_library(ty) || has_no_library(from) {
            return self.unsupported(operation)[0];
        } else if (is_half(ty) || is_half(from)) && !changes_precision {
            return self.expand_float(operation);
        } else if (is_narrow(ty) || is_narrow(from)) && ty.bits() > 1 && has_call(opcode) {
            return self.promote(operation, Type::I32)[0];
        }
        let (to_mode, from_mode) = (self.mode(ty), self.mode(from));
        let name = match opcode {
            O::G_FCMP => return self.compare_by_call(operation.condition(), operation.inputs()),
            O::G_FPEXT => format!("__extend{from_mode}{to_mode}2"),
            O::G_FPTRUNC => format!("__trunc{from_mode}{to_mode}2"),
            O::G_FPTOSI => format!("__fix{from_mode}{to_mode}"),
            O::G_FPTOUI => format!("__fixuns{from_mode}{to_mode}"),
            O::G_SITOFP => format!("__float{from_mode}{to_mode}"),
            O::G_UITOFP => format!("__floatun{from_mode}{to_mode}"),
            _ => match (arithmetic_name(opcode), math_name(opcode)) {
                (Some(name), _) if ty == Type::PPCF128 => format!("__gcc_q{name}"),
                (Some(name), _) => format!("__{name}{to_mode}3"),
                (_, Some(name)) => return self.call_math(name, &[ty], operation.inputs())[0],
                _ => return self.unsupported(operation)[0],
            },
        };
        let is_unsigned = matches!(opcode, O::G_UITOFP | O::G_UDIV | O::G_UREM);
        self.call_extending(
            &name,
            &[ty],
            operation.inputs(),
            if is_unsigned { Extension::Zero } else { Extension::Sign },
        )[0]
    }

    fn compare_by_call(&self, condition: Condition, inputs: &[VReg]) -> VReg {
        // Each function returns a number that fails its own test if an input is a NaN.
        let (name, test) = match condition {
            FOeq | FUne => ("eq", Eq),
            FOlt | FUge => ("lt", Slt),
            FOle | FUgt => ("le", Sle),
            FOgt | FUle => ("gt", Sgt),
            FOge | FUlt => ("ge", Sge),
            FOrd | FUno => ("unord", Eq),
            FUeq => return self.or(self.compare_by_call(FUno, inputs), self.compare_by_call(FOeq, inputs)),
            _ => return self.and(self.compare_by_call(FOrd, inputs), self.compare_by_call(FUne, inputs)),
        };
        let order = self.call(&format!("__{name}{}2", self.mode(self.ty(inputs[0]))), &[Type::I32], inputs)[0];
        let is_ordered = matches!(condition, FOeq | FOlt | FOle | FOgt | FOge | FOrd);
        self.test(if is_ordered { test } else { test.inverse() }, order, 0)
    }
}

fn has_call(opcode: O) -> bool {
    arithmetic_name(opcode).is_some() || matches!(opcode, O::G_FPTOSI | O::G_FPTOUI | O::G_SITOFP | O::G_UITOFP)
}

fn arithmetic_name(opcode: O) -> Option<&'static str> {
    Some(match opcode {
        O::G_FADD => "add",
        O::G_FSUB => "sub",
        O::G_FMUL | O::G_MUL => "mul",
        O::G_FDIV | O::G_SDIV => "div",
        O::G_UDIV => "udiv",
        O::G_SREM => "mod",
        O::G_UREM => "umod",
        _ => return None,
    })
}

fn math_name(opcode: O) -> Option<&'static str> {
    Some(match opcode {
        O::G_FREM => "fmod",
        O::G_FMA | O::G_FMULADD => "fma",
        O::G_FABS => "fabs",
        O::G_FSQRT => "sqrt",
        O::G_FCOPYSIGN => "copysign",
        O::G_FMINNUM => "fmin",
        O::G_FMAXNUM => "fmax",
        O::G_FMINIMUM => "fminimum",
        O::G_FMAXIMUM => "fmaximum",
        O::G_FFLOOR => "floor",
        O::G_FCEIL => "ceil",
        O::G_FTRUNC => "trunc",
        O::G_FROUND => "round",
        O::G_FROUNDEVEN => "roundeven",
        O::G_FRINT => "rint",
        O::G_FNEARBYINT => "nearbyint",
        _ => return None,
    })
}
