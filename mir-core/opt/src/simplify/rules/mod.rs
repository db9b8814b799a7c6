//! The table of rules.
//!
//! A rule is a method that takes an [`Operation`] and may answer with a value that refines its result. It stands in the
//! table under its opcodes, with the shapes of code that it rewrites. The tests build each shape on narrow integers,
//! with every constant, flag and input, and check that the rule fires on it and is right. So no rule runs untested.
//!
//! | in a shape | stands for |
//! |---|---|
//! | `x y z`, `n m`, `w`, `c d` | inputs: plain, narrow, wide and `i1` |
//! | `f g`, `h` | inputs: `f32` and `f64` |
//! | `A B C` | every constant |
//! | `cmp`, `fcmp`, `add\|sub` | every condition; each of these opcodes |
//! | `zext.w`, `trunc.c` | a conversion to the type of that input; without a suffix, to that of `x`, or `n` for `trunc` |
//! | `ptradd`, `not`, `neg` | a sum marked `FROM_POINTER`, `xor(_, -1)` and `sub(0, _)` |
//!
//! A rule keeps a flag only where it says why it still holds. It never reads a value more often than the code that it
//! replaces, as each reading of an undefined value may differ.

mod addresses;
mod bytes;
mod casts;
mod comparisons;
mod conditions;
mod floats;
mod general;
mod logic;
mod products;
mod selects;
mod shifts;
mod sums;

use mir_core::{FunctionFlags, Opcode as O, VReg};

use super::operation::{Operation, is_word};
use super::{ALGEBRA, CAST, COMPARISON, CONSTANT, FLOAT, SELECT, Simplifier};

macro_rules! rules {
    ($(
        $(#[$doc:meta])*
        fn $method:ident { $($opcodes:pat => $transform:ident { $($rule:ident $($shape:literal)+;)+ })+ }
    )+) => {
        impl Simplifier<'_, '_> {$(
            $(#[$doc])*
            #[inline]
            fn $method(&mut self, operation: &Operation) -> Option<VReg> {
                #[allow(unreachable_patterns)]
                match operation.opcode {
                    $($opcodes if self.context.allows($transform) => {
                        let value = 'found: {
                            $(if let Some(value) = self.$rule(operation) {
                                #[cfg(test)]
                                self.state.fired.push(stringify!($rule));
                                break 'found value;
                            })+
                            return None;
                        };
                        self.context.record($transform, self.function, self.location);
                        Some(value)
                    })+
                    _ => None,
                }
            }
        )+}

        /// The name of each rule, with each of its shapes.
        #[cfg(test)]
        pub(super) const SHAPES: &[(&str, &str)] = &[$($($($((stringify!($rule), $shape),)+)+)+)+];
    };
}

impl Simplifier<'_, '_> {
    /// A value that can stand for the result of `operation` and is simpler.
    pub(super) fn simplify(&mut self, operation: &Operation) -> Option<VReg> {
        if (self.function.constant(operation.a).is_some() || self.is_undef(operation.b))
            && let Some(value) = self.on_constants(operation)
        {
            return Some(value);
        }
        if is_word(operation.ty) && is_word(self.ty(operation.a)) {
            return self.on_words(operation);
        }
        let is_strict = self.function.attributes.flags.contains(FunctionFlags::STRICT_FLOAT);
        self.on_other_types(operation).or_else(|| if is_strict { None } else { self.on_floats(operation) })
    }
}

rules! {
    /// For an operation whose first input is a constant, or whose second is undefined.
    fn on_constants {
        _ => CONSTANT {
            compute
                "add|sub|mul|sdiv|udiv|srem|urem|and|or|xor|shl|lshr|ashr|rotl|rotr|smulh|umulh(A, B)"
                "smin|smax|umin|umax|saddsat|uaddsat|ssubsat|usubsat|cmp(A, B)" "fshl|fshr(A, B, C)"
                "abs|ctlz|cttz|ctpop|bitreverse|freeze|trunc|zext.w|sext.w(A)" "sitofp.f|uitofp.h(A)"
                "fadd|fsub|fmul|fdiv|frem|fcmp(sitofp.f(A), sitofp.f(B))"
                "fptosi|fptoui(fmul(sitofp.h(A), B))" "fptrunc.f|fneg|fabs|fsqrt(fadd(sitofp.h(1), A))";
            undefined_input
                "add|sub|mul|and|or|xor|cmp(x, undef)" "sub|shl|lshr|ashr(undef, x)"
                "freeze|trunc|zext.w|sext.w(undef)";
            constant_to_the_right "add|mul|and|or|xor|smin|smax|umin|umax|cmp(A, x)";
        }
    }

    /// For integers of up to 64 bits.
    fn on_words {
        O::G_ADD => ALGEBRA {
            identity "add(x, 0)";
            add_constants "add|ptradd(add|ptradd(x, A), B)" "add(sub(A, x), B)" "add(not(x), A)";
            add_of_difference "add(x, neg(y))" "add(neg(x), y)" "add(sub(x, y), y)" "add(y, sub(x, y))";
            gather_offsets
                "ptradd(ptradd(x, A), y)" "ptradd(x, add(y, A))" "ptradd(x, shl|mul(add(y, A), B))"
                "ptradd(x, sext|zext(add(n, A)))";
            double "add(x, x)";
            rotation "add(shl(x, A), lshr(x, B))";
            move_into_select "add(select(c, A, B), C)";
        }
        O::G_SUB => ALGEBRA {
            subtract_constant "sub(x, A)";
            same_inputs "sub(x, x)";
            subtract_from_constant "sub(-1, x)" "sub(A, add(x, B))" "sub(A, sub(B, x))" "neg(zext|sext(c))";
            cancel_terms
                "sub(add(x, y), x)" "sub(x, add(y, x))" "sub(x, sub(x, y))" "sub(sub(x, y), x)" "sub(x, neg(y))"
                "sub(add(x, y), add(z, x))" "neg(sub(x, y))";
            subtract_offsets "sub(add(x, A), add(y, B))" "sub(add(add(x, y), A), x)";
        }
        O::G_MUL => ALGEBRA {
            identity "mul(x, A)";
            multiply_constants "mul(mul|shl(x, A), B)";
            undo_exact_division "mul(sdiv|udiv(x, A), A)";
            multiply_by_constant "mul(x, A)";
            move_into_select "mul(select(c, A, B), C)";
        }
        O::G_SDIV | O::G_UDIV | O::G_SREM | O::G_UREM => ALGEBRA {
            divide_by_constant "sdiv|udiv|srem|urem(x, A)";
            divide_product "sdiv|udiv(mul|shl(x, A), B)";
            divide_by_shifted_one "udiv|urem(x, shl(1, y))";
            divide_without_sign "sdiv|srem(lshr(x, A), lshr(y, 1))";
            divide_small_number "udiv|urem(lshr(x, A), B)";
            narrow_division "udiv|urem(zext(n), zext(m))";
        }
        O::G_AND => ALGEBRA {
            identity "and(x, A)";
            same_inputs "and(x, x)";
            combine_constants "and(and(x, A), B)";
            known_logic
                "and(shl|lshr|ashr|and|or|xor|add|sub|mul|udiv|urem|sdiv|srem|smin|smax|umin|umax(or|and(x, A), B), C)"
                "and(zext|sext(or|and(n, A)), B)" "and(ctlz|cttz|ctpop|abs(and(x, A)), B)"
                "and(shl|lshr|ashr(and|or(x, A), y), B)" "and(trunc(or(x, A)), B)" "and(select(c, or(x, A), B), C)";
            drop_masked_work "and(or|xor|add(x, A), B)" "and(or|xor|add|sub(x, shl(y, A)), B)" "and(sext(n), A)";
            absorb "and(x, or|and(x, y))" "and(not(x), x)";
            de_morgan "and(not(x), not(y))";
            narrow_logic "and(zext|sext(n), zext|sext(m))";
            join_conditions "and(cmp(x, A), cmp(x, B))" "and(cmp(x, y), cmp(x, y))" "and(cmp(x, y), cmp(y, x))";
            move_into_select "and(select(c, A, B), C)";
        }
        O::G_OR => ALGEBRA {
            identity "or(x, A)";
            same_inputs "or(x, x)";
            combine_constants "or(or(x, A), B)";
            known_logic "or(and|shl(x, A), B)" "or(or(x, A), and(y, B))";
            drop_masked_work "or(and(x, A), B)";
            absorb "or(and|or(x, y), y)" "or(x, not(x))";
            de_morgan "or(not(x), not(y))";
            join_masks "or(and(x, A), and(x, B))";
            narrow_logic "or(zext|sext(n), zext|sext(m))";
            join_conditions "or(cmp(x, A), cmp(x, B))" "or(ult(add(x, A), B), eq(x, C))" "or(cmp(x, y), cmp(x, y))";
            gather_bytes "or(shl(x, 8), lshr(x, 8))" "or(shl(zext(trunc(x)), 8), and(ashr(x, 8), 255))";
            rotation
                "or(shl(x, A), lshr(x, B))" "or(shl(x, y), lshr(x, sub(A, y)))" "or(lshr(x, y), shl(x, sub(A, y)))"
                "or(shl(x, and(y, A)), lshr(x, and(neg(y), A)))" "or(shl(x, zext(n)), lshr(x, zext(sub(A, n))))";
            move_into_select "or(select(c, A, B), C)";
        }
        O::G_XOR => ALGEBRA {
            identity "xor(x, 0)";
            same_inputs "xor(x, x)";
            combine_constants "xor(xor(x, A), B)";
            complement "not(cmp(x, y))" "not(fcmp(f, g))" "not(add(x, A))" "not(sub(A, x))";
            absorb "xor(xor(x, y), x)" "xor(x, not(x))";
            narrow_logic "xor(zext|sext(n), zext|sext(m))" "xor(zext(c), 1)";
            rotation "xor(lshr(x, A), shl(x, B))";
            move_into_select "xor(select(c, A, B), C)";
        }
        O::G_SHL | O::G_LSHR | O::G_ASHR => ALGEBRA {
            identity "shl|lshr|ashr(x, 0)" "shl|lshr|ashr(0, x)";
            known_result "shl|lshr|ashr(and|or(x, A), B)";
            shift_twice "shl(shl|mul(x, A), B)" "lshr(lshr(x, A), B)" "ashr(ashr(x, A), B)" "lshr(ashr(x, A), B)";
            shift_back "shl(lshr|ashr(x, A), B)" "lshr|ashr(shl(x, A), B)" "ashr(shl(zext(n), A), A)";
            drop_shifted_out_work "lshr|ashr|shl(or|xor|and(x, A), B)" "lshr(or(shl(x, A), zext(n)), A)";
            shift_without_sign "ashr(and(x, A), y)";
            move_into_select "shl|lshr|ashr(select(c, A, B), C)";
        }
        O::G_ROTL | O::G_ROTR => ALGEBRA {
            identity "rotl|rotr(x, 0)";
        }
        O::G_FSHL | O::G_FSHR => ALGEBRA {
            funnel_of_one_value "fshl|fshr(x, x, y)";
        }
        O::G_BSWAP | O::G_BITREVERSE => ALGEBRA {
            reverse_twice "bswap(bswap(x))" "bitreverse(bitreverse(x))";
        }
        O::G_SMIN | O::G_SMAX | O::G_UMIN | O::G_UMAX => ALGEBRA {
            same_inputs "smin|smax|umin|umax(x, x)";
            combine_constants "smin|smax|umin|umax(smin|smax|umin|umax(x, A), B)";
            known_extreme "smin|smax|umin|umax(and|or(x, A), B)";
            extreme_without_sign "smin|smax(lshr(x, A), lshr(y, 1))";
        }
        O::G_ZEXT | O::G_SEXT => CAST {
            resize_twice "zext.w|sext.w(zext|sext(n))";
            extend_truncated "zext|sext|zext.w|sext.w(trunc(and|ashr(x, A)))" "zext|sext(trunc(w))";
            extend_without_sign "sext(lshr(n, A))";
            move_into_select "zext.w|sext.w(select(c, A, B))";
            move_into_phi "zext.w|sext.w(phi(c, A, B))";
        }
        O::G_TRUNC => CAST {
            resize_twice "trunc|trunc.x|trunc.c(zext.w|sext.w(n))" "trunc(zext.w|sext.w(x))" "trunc(trunc.x(w))";
            known_result "trunc(shl|or(x, A))";
            drop_truncated_work "trunc(or|xor|add|and(x, A))" "trunc(or(shl(x, A), y))";
            narrow_arithmetic
                "trunc(add|sub|mul|and|or|xor(zext|sext(n), zext|sext(m)))" "trunc(add|sub|mul(x, zext(n)))"
                "trunc(shl|lshr|ashr(add(zext|sext(n), A), B))" "trunc(select(c, sext(n), A))";
            move_into_select "trunc(select(c, A, B))";
            move_into_phi "trunc(phi(c, A, B))" "trunc.c(phi(c, zext(d), A))";
        }
        O::G_ICMP => COMPARISON {
            compare_with_itself "cmp(x, x)" "cmp(add(x, A), add(x, B))" "cmp(add(x, A), x)";
            compare_addresses "eq|ne(slot, 0)";
            known_comparison
                "cmp(and|or|shl|lshr|ashr|add|sub|mul|udiv|urem|sdiv|srem|smin|smax|umin|umax|usubsat(x, A), B)"
                "cmp(add|sub|mul(sext|zext(n), sext|zext(m)), A)" "cmp(trunc(ashr(x, A)), B)" "cmp(zext(n), or(x, A))";
            usual_condition "cmp(x, A)";
            compare_truth "cmp(c, A)";
            compare_narrow "cmp(zext|sext(n), A)" "cmp(zext|sext(n), zext|sext(m))" "cmp(and(zext(n), A), B)";
            compare_moved "cmp(add(x, A), B)" "eq|ne(xor(x, A), B)" "eq|ne(sub(A, x), B)";
            compare_difference "cmp(sub|xor(x, y), A)" "eq|ne(add|xor|sub(x, y), add|xor|sub(x, z))" "eq(add(x, y), x)";
            compare_scaled "eq|ne(shl|lshr|ashr|mul|sdiv|udiv(x, A), 0)";
            compare_masked "eq|ne(and(x, A), B)" "eq|ne(and(lshr|ashr(x, A), B), 0)" "eq|ne(srem(x, A), 0)";
            compare_three_way "cmp(sub(zext(sgt(y, z)), zext(slt(y, z))), A)" "cmp(sub(zext(ugt(n, m)), zext(ult(n, m))), A)";
            compare_selected "cmp(select(c, A, B), C)" "cmp(select(c, x, A), B)" "cmp(select(c, A, x), B)";
            move_into_phi "cmp(phi(c, A, B), C)" "ne(phi(c, zext|sext(d), A), 0)";
            compare_without_sign "cmp(lshr(x, A), lshr(y, 1))";
        }
        O::G_SELECT => SELECT {
            known_choice "select(A, x, y)" "select(c, x, x)" "select(c, undef, A)" "select(c, A, undef)";
            choose_on_negation "select(not(c), x, y)";
            choose_again "select(c, select(c, x, y), z)" "select(c, x, select(c, y, z))";
            choose_numbers "select(c, A, B)";
            choose_truth "select(c, c, d)" "select(c, d, c)" "select(cmp(x, y), A, d)" "select(cmp(x, y), d, A)";
            join_conditions "select(cmp(x, A), cmp(x, B), 0)" "select(eq(x, A), -1, ult(add(x, B), C))"
                "select(cmp(x, y), cmp(x, y), A)";
            choose_equal "select(eq|ne(x, A), B, x)" "select(eq|ne(x, A), x, B)";
            choose_extreme "select(cmp(x, y), x, y)" "select(cmp(x, y), y, x)" "select(cmp(x, A), x, B)"
                "select(cmp(x, A), B, x)";
            choose_magnitude "select(cmp(x, A), neg(x), x)" "select(cmp(x, A), x, neg(x))";
            choose_step "select(c, add(x, A), x)" "select(cmp(y, 1), x, add(x, A))";
        }
        O::G_FREEZE => CAST {
            freeze_twice "freeze(freeze(x))";
        }
        O::G_BITCAST => CAST {
            bitcast_twice "bitcast(x)";
        }
    }

    /// For longer integers, floats and vectors. In these shapes `v` is a vector.
    fn on_other_types {
        O::G_ADD | O::G_SUB | O::G_MUL | O::G_AND | O::G_OR | O::G_XOR | O::G_SHL | O::G_LSHR | O::G_ASHR => ALGEBRA {
            identity "add|sub|mul|and|or|xor|shl|lshr|ashr(v, A)";
            same_inputs "add|sub|mul|and|or|xor|shl|lshr|ashr(v, v)";
        }
        O::G_ZEXT | O::G_SEXT | O::G_TRUNC => CAST {
            resize_twice "trunc(zext.q|sext.q(x))" "zext.q|sext.q(zext|sext(n))";
            split_long_integer "trunc.x(or(shl(zext.q(x), A), zext.q(y)))" "trunc.x(lshr(or(shl(zext.q(x), 64), zext.q(y)), 64))";
        }
        O::G_SELECT => SELECT {
            known_choice "select(A, f, g)" "select(c, f, f)";
            choose_on_negation "select(not(c), f, g)";
        }
        O::G_BITCAST => CAST {
            bitcast_twice "bitcast.f(bitcast.i(f))";
        }
    }

    /// For floats, unless the function is strict about them.
    fn on_floats {
        O::G_FADD | O::G_FSUB | O::G_FMUL | O::G_FDIV => FLOAT {
            float_identity "fadd|fsub|fmul|fdiv(f, A)" "fsub(A, h)";
            multiply_by_reciprocal "fdiv(f, A)" "fdiv(h, A)";
            add_negated "fadd|fsub(f, fneg(g))";
        }
        O::G_FNEG | O::G_FABS => FLOAT {
            change_sign_twice "fneg|fabs(fneg|fabs(f))";
        }
        O::G_FPTRUNC => FLOAT {
            narrow_float_arithmetic
                "fptrunc.f(fpext.h(f))" "fptrunc.f(fadd|fsub|fmul|fdiv(fpext.h(f), fpext.h(g)))"
                "fptrunc.f(fadd|fdiv(fpext.h(f), A))" "fptrunc.f(fneg|fabs|fsqrt(fpext.h(f)))";
        }
        O::G_FCMP => FLOAT {
            compare_narrow_floats "fcmp(fpext.h(f), fpext.h(g))" "fcmp(fpext.h(f), A)";
        }
    }
}
