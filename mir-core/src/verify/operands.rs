//! The rules for one instruction's operands: flags, ties, classes, and the shape that its opcode asks for.

use fixedbitset::FixedBitSet;

use super::generic::plain_value;
use super::{Verdict, Verifier, ensure};
use crate::{
    Inst, InstFlags, Label, Opcode, OpcodeFlags, Operand, Properties, Reg, RegClass, RegFlags, RegOperand, Shape,
    SubReg, Type, UnitSet,
};

impl Verifier<'_> {
    pub(super) fn check_operands(&self, inst: Inst) -> Verdict {
        let function = self.function;
        let (opcode, row) = (function.opcode(inst), function.info(inst));
        // Generic code has only whole values with types, and those break none of the rules for registers.
        let is_value = |(_, operand)| plain_value(operand).is_some_and(|value| function.ty(value) != Type::NONE);
        if self.has(Properties::SELECTED) || !function.reg_operands(inst).all(is_value) {
            self.check_reg_operands(inst)?;
        }
        let may_unwind = row.flags.contains(OpcodeFlags::CALL) && self.has(Properties::SELECTED);
        ensure!(may_unwind || !function.flags(inst).contains(InstFlags::UNWINDS), "only a selected call is marked so");
        let may_be_rare = row.flags.contains(OpcodeFlags::CALL)
            || matches!(opcode, Opcode::G_CALL | Opcode::G_INVOKE | Opcode::G_SELECT);
        let rare = InstFlags::COLD | InstFlags::RARELY_TRUE | InstFlags::RARELY_FALSE;
        ensure!(may_be_rare || !function.flags(inst).intersects(rare), "only a call or a select is marked rare");
        if row.flags.contains(OpcodeFlags::GENERIC) {
            ensure!(!self.has(Properties::SELECTED), "a generic instruction is left in a selected function");
            self.check_generic(inst)
        } else if opcode.target_row().is_some() {
            self.check_row(inst)
        } else {
            self.check_structural(inst)
        }
    }

    #[inline(never)]
    fn check_reg_operands(&self, inst: Inst) -> Verdict {
        self.function.reg_operands(inst).try_for_each(|(_, operand)| self.check_reg_operand(operand))?;
        self.check_ties(inst)?;
        self.check_overlaps(inst)
    }

    fn check_reg_operand(&self, operand: RegOperand) -> Verdict {
        let function = self.function;
        let for_defs = RegFlags::EARLY_CLOBBER | RegFlags::DEAD;
        ensure!(operand.is_def() || !operand.flags.intersects(for_defs), "a use is marked dead or early-clobber");
        let Reg::Virtual(vreg) = operand.reg else {
            ensure!(operand.sub.is_whole(), "a physical register has a subregister index");
            return Ok(());
        };
        ensure!(!self.has(Properties::ALLOCATED), "{vreg} is left in an allocated function");
        let class = function.try_class(vreg);
        if self.has(Properties::SELECTED) {
            ensure!(function.constant(vreg).is_none(), "the constant {vreg} is left in a selected function");
            ensure!(class.is_some(), "{vreg} has no class");
        } else {
            ensure!(function.ty(vreg) != Type::NONE, "{vreg} has no type");
        }
        let has_part = operand.sub.is_whole() || class.is_some_and(|class| self.has_part(class, operand.sub));
        ensure!(has_part, "{vreg} has no such part");
        Ok(())
    }

    /// Whether every register of `class` has the part `sub`.
    pub(super) fn has_part(&self, class: RegClass, sub: SubReg) -> bool {
        self.registers.class(class).registers().iter().all(|&whole| self.registers.sub_register(whole, sub).is_some())
    }

    fn check_ties(&self, inst: Inst) -> Verdict {
        let mut is_tied = FixedBitSet::new();
        for (index, input) in self.function.reg_operands(inst) {
            let Some(place) = input.tied_to() else { continue };
            let def = self.function.operands(inst).get(place).and_then(Operand::as_reg).filter(|def| def.is_def());
            let Some(def) = def.filter(|_| input.is_use()) else {
                return Err(format!("the tie of operand {index} does not join a use to a definition"));
            };
            is_tied.grow(place + 1);
            ensure!(!is_tied.put(place), "two inputs are tied to operand {place}");
            // Virtual registers may differ until the two-address pass, but no pass can make two physical ones agree.
            let is_fixed = def.reg.preg().is_some() && input.reg.preg().is_some();
            let must_match = is_fixed || self.has(Properties::TIES_RESOLVED | Properties::ALLOCATED);
            let matches = (def.reg, def.sub) == (input.reg, input.sub);
            ensure!(matches || !must_match, "operand {index} is not the register that it is tied to");
            ensure!(self.lanes(def) == self.lanes(input), "operand {index} is tied to a register with other lanes");
        }
        Ok(())
    }

    /// No two explicit results share a unit, and an early clobber shares none with an input that is not tied.
    fn check_overlaps(&self, inst: Inst) -> Verdict {
        let (mut written, mut early, mut read) = (UnitSet::EMPTY, UnitSet::EMPTY, UnitSet::EMPTY);
        for (index, operand) in self.function.reg_operands(inst) {
            let Reg::Physical(register) = operand.reg else { continue };
            let units = self.registers.unit_set(register);
            if operand.is_def() && !operand.flags.contains(RegFlags::IMPLICIT) {
                ensure!(!written.intersects(units), "operand {index} overlaps another result");
                written |= units;
            }
            if operand.flags.contains(RegFlags::EARLY_CLOBBER) {
                early |= units;
            } else if operand.reads() && operand.tied_to().is_none() {
                read |= units;
            }
        }
        ensure!(!early.intersects(read), "an early clobber overlaps an input");
        Ok(())
    }

    /// The number of lanes that an operand names. A value without a class has one.
    pub(super) fn lanes(&self, operand: RegOperand) -> u32 {
        match operand.reg {
            _ if !operand.sub.is_whole() => operand.sub.count(),
            Reg::Physical(register) => self.registers.units(register).len() as u32,
            Reg::Virtual(vreg) => self.function.try_class(vreg).map_or(1, |c| self.registers.class(c).lane_count()),
        }
    }

    fn check_fits(&self, operand: RegOperand, wanted: RegClass) -> Verdict {
        let fits = match operand.reg {
            Reg::Physical(register) => self.registers.class(wanted).contains(register),
            Reg::Virtual(vreg) => self.function.try_class(vreg).is_some_and(|own| match operand.sub {
                SubReg::WHOLE => self.registers.is_subclass(own, wanted),
                sub => self.registers.class_with_part(own, sub, wanted) == Some(own),
            }),
        };
        ensure!(fits, "it needs a register of the class {}", self.registers.class(wanted).name());
        Ok(())
    }

    /// A target instruction has the operands of its row, then the implicit ones.
    #[inline(never)]
    fn check_row(&self, inst: Inst) -> Verdict {
        let function = self.function;
        let (row, operands) = (function.info(inst), function.operands(inst));
        ensure!(operands.len() >= row.operands.len(), "it needs {} explicit operands", row.operands.len());
        let is_on_slot = row.base_operand().is_some_and(|base| matches!(operands[base], Operand::Slot(_)));
        for (index, (&shape, &operand)) in row.operands.iter().zip(operands).enumerate() {
            self.check_shape(shape, operand, is_on_slot).map_err(|fault| format!("operand {index}: {fault}"))?;
        }

        // After the row's operands come its implicit registers, and what calls and jump tables add.
        let further = &operands[row.operands.len()..];
        for implicit in row.implicit_operands() {
            ensure!(further.iter().any(|operand| operand.stands_for(implicit)), "an implicit register is missing");
        }
        let may_follow = |operand: &Operand| match operand {
            Operand::Clobbers(_) => true,
            Operand::Block(_) => function.flags(inst).contains(InstFlags::UNWINDS),
            Operand::Label { label: Label::JumpTable(_), .. } => row.flags.contains(OpcodeFlags::TERMINATOR),
            _ => operand.is_implicit(),
        };
        let is_variadic = row.flags.contains(OpcodeFlags::VARIADIC);
        ensure!(is_variadic || further.iter().all(may_follow), "it has only {} explicit operands", row.operands.len());
        Ok(())
    }

    pub(super) fn check_shape(&self, shape: Shape, operand: Operand, is_on_slot: bool) -> Verdict {
        match (shape, operand, shape.class()) {
            (_, Operand::Reg(reg), Some(class)) => {
                let is_def = matches!(shape, Shape::Def(_) | Shape::EarlyDef(_));
                ensure!(reg.is_def() == is_def, "it must be a {}", if is_def { "definition" } else { "use" });
                ensure!(!operand.is_implicit(), "it must be explicit");
                let is_early = reg.flags.contains(RegFlags::EARLY_CLOBBER);
                ensure!(is_early || !matches!(shape, Shape::EarlyDef(_)), "it must be an early clobber");
                if let Shape::Tied(_, def) = shape {
                    ensure!(reg.tied_to() == Some(def.into()), "it must be tied to operand {def}");
                }
                return self.check_fits(reg, class);
            }
            // Frame layout makes any offset from a slot fit.
            (Shape::Offset { .. }, Operand::Imm(value), _) if is_on_slot && i32::try_from(value).is_ok() => {}
            (Shape::Offset { min, max, step } | Shape::Imm { min, max, step }, Operand::Imm(value), _) => {
                ensure!(shape.accepts(value), "it must be a multiple of {step} from {min} to {max}");
            }
            (Shape::Base(_), Operand::Slot(_) | Operand::None, _)
            | (Shape::Index(_), Operand::None, _)
            | (Shape::Offset { .. } | Shape::Label, Operand::Label { .. }, _)
            | (Shape::Imm { .. }, Operand::Label { modifier: 1.., .. }, _)
            | (Shape::Block, Operand::Block(_), _) => {}
            (Shape::Block, ..) => return Err("it must be a block".into()),
            (Shape::Label, ..) => return Err("it must be a label".into()),
            (.., None) => return Err("it must be a number, or a label with a modifier".into()),
            (.., Some(_)) => return Err("it must be a register".into()),
        }
        Ok(())
    }
}
