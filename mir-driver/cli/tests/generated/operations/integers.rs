//! The rules for arithmetic, lane by lane.

use super::{Generator, Type};

pub(super) const EXTREMA: [&str; 4] = ["smin", "smax", "umin", "umax"];
const PREDICATES: [&str; 12] = ["eq", "ne", "eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"];

impl Generator {
    pub(super) fn binary(&mut self, ty: Type, depth: u32) -> Option<String> {
        let mut operands = [self.value(ty, depth), self.operand(ty, depth)];
        operands.rotate_left(self.random.below(2));
        let opcode = self.random.pick(&["add", "add", "sub", "mul", "and", "and", "or", "xor"]);
        Some(self.apply(opcode, ty, &operands[0], &operands[1]))
    }

    /// A count that is less than the width.
    fn shift_count(&mut self, ty: Type, depth: u32) -> String {
        if !self.random.one_in(3) {
            return self.constant(ty, |this| this.below(ty.bits).into());
        }
        let (opcode, by) = if ty.bits.is_power_of_two() { ("and", ty.bits - 1) } else { ("urem", ty.bits) };
        let count = self.value(ty, depth);
        self.apply(opcode, ty, &count, &ty.splat(by))
    }

    pub(super) fn shift(&mut self, ty: Type, depth: u32) -> Option<String> {
        let value = if self.random.one_in(2) { self.value(ty, depth) } else { self.operand(ty, depth) };
        let count = self.shift_count(ty, depth);
        let opcode = self.random.pick(&["shl", "lshr", "ashr"]);
        Some(self.apply(opcode, ty, &value, &count))
    }

    pub(super) fn divide(&mut self, ty: Type, depth: u32) -> Option<String> {
        if !(3..=128).contains(&ty.bits) {
            return None;
        }
        let sign = self.random.pick(&["s", "u"]);
        let dividend = self.value(ty, depth);
        // Neither divisor is 0 or -1.
        let divisor = if self.random.one_in(4) {
            let any = self.value(ty, depth);
            let even = self.apply("and", ty, &any, &ty.splat(-2));
            self.apply("or", ty, &even, &ty.splat(2))
        } else {
            self.constant(ty, |this| Some(this.number(ty)).filter(|number| !matches!(number, 0 | -1)).unwrap_or(1))
        };
        if self.random.one_in(7) {
            let rest = self.apply(&format!("{sign}rem"), ty, &dividend, &divisor);
            let multiple = self.apply("sub", ty, &dividend, &rest);
            return Some(self.apply(&format!("{sign}div exact"), ty, &multiple, &divisor));
        }
        let opcode = self.random.pick(&["div", "rem"]);
        Some(self.apply(&format!("{sign}{opcode}"), ty, &dividend, &divisor))
    }

    /// An operation with a flag, which the shifts or masks before it make true.
    pub(super) fn flagged(&mut self, ty: Type, depth: u32) -> Option<String> {
        if !(3..=128).contains(&ty.bits) {
            return None;
        }
        let (x, y) = (self.value(ty, depth), self.operand(ty, depth));
        let spare_bits = 1 + self.below(ty.bits - 1);
        let (right, no_wrap) = self.random.pick(&[("lshr", "nuw"), ("ashr", "nsw")]);
        Some(match self.below(4) {
            0 => {
                let mask = self.number(ty);
                let x = self.apply("and", ty, &x, &ty.splat(mask));
                let y = self.apply("and", ty, &y, &ty.splat(!mask));
                self.apply("or disjoint", ty, &x, &y)
            }
            1 => {
                let (opcode, count) = self.random.pick(&[("add", spare_bits), ("mul", ty.bits.div_ceil(2))]);
                let [x, y] = [x, y].map(|value| self.apply(right, ty, &value, &ty.splat(count)));
                self.apply(&format!("{opcode} {no_wrap}"), ty, &x, &y)
            }
            2 => {
                let there_and_back = [(right, format!("shl {no_wrap}")), ("shl", format!("{right} exact"))];
                let (there, back) = self.random.pick(&there_and_back);
                let shifted = self.apply(there, ty, &x, &ty.splat(spare_bits));
                let count = self.constant(ty, |this| this.below(spare_bits + 1).into());
                self.apply(&back, ty, &shifted, &count)
            }
            _ => {
                let least = ty.bits - spare_bits;
                let widths: Vec<u32> =
                    [least, 8, 16, 32, 64].into_iter().filter(|bits| (least..ty.bits).contains(bits)).collect();
                let narrow = ty.with_bits(self.random.pick(&widths));
                let shifted = self.apply(right, ty, &x, &ty.splat(spare_bits));
                let cut = self.emit(format!("trunc {no_wrap} {ty} {shifted} to {narrow}"));
                let is_positive = right == "lshr" && narrow.bits > least;
                let extension = self.random.pick(&["zext", "sext", if is_positive { "zext nneg" } else { "zext" }]);
                self.emit(format!("{extension} {narrow} {cut} to {ty}"))
            }
        })
    }

    /// Arithmetic in lanes of twice the width, as a vectoriser writes high halves, averages and saturation.
    pub(super) fn widened(&mut self, ty: Type, depth: u32) -> Option<String> {
        if !(8..=32).contains(&ty.bits) {
            return None;
        }
        let wide = ty.with_bits(2 * ty.bits);
        let [a, b] = [self.value(ty, depth), self.operand(ty, depth)].map(|value| self.resize(&value, ty, wide));
        let opcode = self.random.pick(&["add", "sub", "mul"]);
        let mut value = self.apply(opcode, wide, &a, &b);
        if self.random.one_in(2) {
            let any = 1 + self.below(ty.bits);
            let count = self.random.pick(&[1, ty.bits - 1, ty.bits, any]);
            if self.random.one_in(2) {
                value = self.apply("add", wide, &value, &wide.splat(1i128 << (count - 1)));
            }
            let shift = self.random.pick(&["lshr", "ashr"]);
            value = self.apply(shift, wide, &value, &wide.splat(count));
        }
        if self.random.one_in(2) {
            let half = 1i128 << (ty.bits - 1);
            let (least, most) = self.random.pick(&[(-half, half - 1), (0, 2 * half - 1)]);
            value = self.call("smax", wide, &[&value, &wide.splat(least)]);
            value = self.call("smin", wide, &[&value, &wide.splat(most)]);
        }
        Some(self.resize(&value, wide, ty))
    }

    pub(super) fn cast(&mut self, ty: Type, depth: u32) -> Option<String> {
        let from = self.other(ty);
        let value = self.value(from, depth);
        Some(self.resize(&value, from, ty))
    }

    pub(super) fn compare(&mut self, ty: Type, depth: u32) -> Option<String> {
        let compared = self.other(ty);
        let predicate = self.random.pick(&PREDICATES);
        let (a, b) = (self.value(compared, depth), self.operand(compared, depth));
        let test = self.apply(&format!("icmp {predicate}"), compared, &a, &b);
        Some(self.resize(&test, ty.with_bits(1), ty))
    }

    /// A value of one bit to a lane, most often a comparison.
    pub(super) fn condition(&mut self, ty: Type, depth: u32) -> String {
        if depth > 0 && self.random.one_in(4) {
            let [a, b] = [(); 2].map(|()| self.condition(ty, depth - 1));
            let opcode = self.random.pick(&["and", "or", "xor"]);
            return self.apply(opcode, ty, &a, &b);
        }
        if self.random.one_in(3) { self.value(ty, depth) } else { self.compare(ty, depth).unwrap() }
    }

    pub(super) fn select(&mut self, ty: Type, depth: u32) -> Option<String> {
        let mask = if self.random.one_in(3) { Type::scalar(1) } else { ty.with_bits(1) };
        let [a, b] = [(); 2].map(|()| self.operand(ty, depth));
        let condition = self.condition(mask, depth);
        Some(self.emit(format!("select {mask} {condition}, {ty} {a}, {ty} {b}")))
    }

    pub(super) fn intrinsic(&mut self, ty: Type, depth: u32) -> Option<String> {
        let x = self.value(ty, depth);
        Some(match self.below(8) {
            0 => {
                let name = self.random.pick(&["abs", "ctlz", "cttz"]);
                self.emit(format!("call {ty} @llvm.{name}({ty} {x}, i1 0)"))
            }
            1 => {
                let name = self.random.pick(&["ctpop", "bitreverse", "bswap"]);
                self.call(if name == "bswap" && !ty.bits.is_multiple_of(16) { "ctpop" } else { name }, ty, &[&x])
            }
            2 | 3 => {
                let low = if self.random.one_in(2) { x.clone() } else { self.operand(ty, depth) };
                let count = self.operand(ty, depth);
                let name = self.random.pick(&["fshl", "fshr"]);
                self.call(name, ty, &[&x, &low, &count])
            }
            4 => {
                let count = self.shift_count(ty, depth);
                let name = self.random.pick(&["sshl.sat", "ushl.sat"]);
                self.call(name, ty, &[&x, &count])
            }
            _ => {
                let y = self.operand(ty, depth);
                let name = self.random.pick(&[EXTREMA, ["sadd.sat", "uadd.sat", "ssub.sat", "usub.sat"]].concat());
                self.call(name, ty, &[&x, &y])
            }
        })
    }

    pub(super) fn overflow(&mut self, ty: Type, depth: u32) -> Option<String> {
        let computed = self.other(ty);
        let types = [computed, ty.with_bits(1)];
        let pair = format!("{{{computed}, {}}}", types[1]);
        let name = self.random.pick(&["sadd", "uadd", "ssub", "usub", "smul", "umul"]);
        let (a, b) = (self.value(computed, depth), self.operand(computed, depth));
        let both = self.emit(format!("call {pair} @llvm.{name}.with.overflow({computed} {a}, {computed} {b})"));
        let parts = [0, 1].map(|index| (types[index], self.emit(format!("extractvalue {pair} {both}, {index}"))));
        let (chosen_type, chosen) = self.random.pick(&parts);
        self.known.extend(parts);
        Some(self.resize(&chosen, chosen_type, ty))
    }

    /// A trip through floats, from which the bits of a NaN never come back.
    pub(super) fn through_floats(&mut self, ty: Type, depth: u32) -> Option<String> {
        let (element, bits) = self.random.pick(&[("float", 32), ("double", 64)]);
        let (float, raw, mask) = (ty.of(element), ty.with_bits(bits), ty.with_bits(1));
        let sign = self.random.pick(&["s", "u"]);
        let from = self.other(ty);
        let integer = self.value(from, depth);
        let number = self.emit(format!("{sign}itofp {from} {integer} to {float}"));
        let any_bits = self.operand(raw, if ty.lane_count() <= 16 { depth } else { 0 });
        let any = self.emit(format!("bitcast {raw} {any_bits} to {float}"));

        let opcode = self.random.pick(&["fadd", "fsub", "fmul", "fdiv"]);
        let computed = self.apply(opcode, &float, &number, &any);
        let mut x = self.random.pick(&[&number, &any, &computed]).clone();
        match self.below(6) {
            0 | 1 => {
                let name = self.random.pick(&["fabs", "sqrt", "floor", "ceil", "trunc", "round", "roundeven"]);
                x = self.call(name, &float, &[&x]);
            }
            2 => x = self.call("fma", &float, &[&x, &number, &any]),
            _ => {}
        }
        if ty.bits <= 128 && self.random.one_in(3) {
            return Some(self.emit(format!("call {ty} @llvm.fpto{sign}i.sat({float} {x})")));
        }
        let predicate = self.random.pick(&["oeq", "one", "olt", "ole", "ogt", "oge", "ord"]);
        let other = self.random.pick(&[&number, &any]);
        let test = self.apply(&format!("fcmp {predicate}"), &float, &x, other);
        if self.random.one_in(2) {
            return Some(self.resize(&test, mask, ty));
        }
        let never_nan = self.emit(format!("select {mask} {test}, {float} {x}, {float} {number}"));
        let result = self.emit(format!("bitcast {float} {never_nan} to {raw}"));
        Some(self.resize(&result, raw, ty))
    }
}
