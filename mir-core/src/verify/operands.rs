//! The rules for one instruction's operands: flags, ties, classes, and the shape that its opcode asks for.

use fixedbitset::FixedBitSet;

use super::{Verdict, Verifier, ensure};
use crate::{
    Inst, InstFlags, Label, LaneMask, Opcode, OpcodeFlags, Operand, Properties, Reg, RegClass, RegFlags, RegOperand,
    Shape, Slot, SubReg, Type, UnitSet,
};

impl Verifier<'_> {
    pub(super) fn check_operands(&self, inst: Inst) -> Verdict {
        let function = self.function;
        let (opcode, row) = (function.opcode(inst), function.info(inst));
        function.reg_operands(inst).try_for_each(|(_, operand)| self.check_reg_operand(operand))?;
        self.check_ties(inst)?;
        self.check_overlaps(inst)?;
        let may_unwind = row.flags.contains(OpcodeFlags::CALL) && self.has(Properties::SELECTED);
        ensure!(may_unwind || !function.flags(inst).contains(InstFlags::UNWINDS), "only a selected call is marked so");
        if row.flags.contains(OpcodeFlags::GENERIC) {
            ensure!(!self.has(Properties::SELECTED), "a generic instruction is left in a selected function");
            self.check_generic(inst)
        } else if opcode.target_row().is_some() {
            self.check_row(inst)
        } else {
            self.check_structural(inst)
        }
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

    fn has_part(&self, class: RegClass, sub: SubReg) -> bool {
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
            let is_fixed = def.reg.preg().is_some() && input.reg.preg().is_some();
            let must_match = is_fixed || self.has(Properties::TIES_RESOLVED | Properties::ALLOCATED);
            let matches = (def.reg, def.sub) == (input.reg, input.sub);
            ensure!(matches || !must_match, "operand {index} is not the register that it is tied to");
            ensure!(self.lanes(def) == self.lanes(input), "operand {index} is tied to a register with other lanes");
        }
        Ok(())
    }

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
    fn lanes(&self, operand: RegOperand) -> u32 {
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

    fn check_row(&self, inst: Inst) -> Verdict {
        let function = self.function;
        let (row, operands) = (function.info(inst), function.operands(inst));
        ensure!(operands.len() >= row.operands.len(), "it needs {} explicit operands", row.operands.len());
        let is_on_slot = row.base_operand().is_some_and(|base| matches!(operands[base], Operand::Slot(_)));
        for (index, (&shape, &operand)) in row.operands.iter().zip(operands).enumerate() {
            self.check_shape(shape, operand, is_on_slot).map_err(|fault| format!("operand {index}: {fault}"))?;
        }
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

    fn check_shape(&self, shape: Shape, operand: Operand, is_on_slot: bool) -> Verdict {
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

    fn check_structural(&self, inst: Inst) -> Verdict {
        use Operand::{Block, Class, Reg, Slot, SubReg};
        let function = self.function;
        let (opcode, all) = (function.opcode(inst), function.operands(inst));
        let is_neutral = [Opcode::PHI, Opcode::COPY, Opcode::IMPLICIT_DEF, Opcode::JUMP, Opcode::UNREACHABLE];
        ensure!(self.has(Properties::SELECTED) || is_neutral.contains(&opcode), "the function is not selected yet");
        let explicit = &all[..all.iter().take_while(|operand| !operand.is_implicit()).count()];
        match (opcode, all) {
            (Opcode::PHI, &[Reg(def), ref pairs @ ..]) if is_whole_vreg_def(def) => {
                let may_have_phis = self.has(Properties::SSA) && !self.has(Properties::NO_PHIS);
                ensure!(may_have_phis, "a phi is left after SSA form");
                pairs.chunks(2).try_for_each(|pair| match *pair {
                    [Reg(input), Block(_)] if is_plain_use(input) && input.reg.vreg().is_some() => {
                        self.check_copy(def, input)
                    }
                    _ => Err("a phi has pairs of a virtual register and a block".into()),
                })
            }
            (Opcode::COPY, &[Reg(def), Reg(input), ref rest @ ..]) if def.is_def() && is_plain_use(input) => {
                ensure!(matches!(explicit, [_, _] | [_, _, Class(_)]), "a copy has two registers and maybe a class");
                ensure!(all[explicit.len()..].iter().all(Operand::is_implicit), "an operand follows an implicit one");
                if let Some(&Class(class)) = rest.first() {
                    let lanes = self.registers.class(class).lane_count();
                    ensure!(lanes == self.lanes(def), "the class has other lanes than the registers");
                }
                self.check_copy(def, input)
            }
            (Opcode::IMPLICIT_DEF, &[Reg(def)]) if def.is_def() => Ok(()),
            (Opcode::REG_SEQUENCE, &[Reg(def), ref pairs @ ..]) if is_whole_vreg_def(def) => {
                let mut filled = LaneMask::NONE;
                for pair in pairs.chunks(2) {
                    let [Reg(input), SubReg(sub)] = *pair else { return Err("each register needs a part".into()) };
                    self.check_part(def, input, sub)?;
                    ensure!((filled & sub.lanes(filled)).is_empty(), "two parts overlap");
                    filled |= sub.lanes(filled);
                }
                self.check_tuples_allowed()
            }
            (Opcode::INSERT_SUBREG, &[Reg(def), Reg(base), Reg(input), SubReg(sub)])
                if is_whole_vreg_def(def) && base.is_use() =>
            {
                self.check_copy(def, base)?;
                self.check_part(def, input, sub).and_then(|()| self.check_tuples_allowed())
            }
            (Opcode::SPILL | Opcode::RELOAD, &[Reg(value), Slot(slot), Class(class)])
                if value.is_def() == (opcode == Opcode::RELOAD) =>
            {
                self.check_spill(value, slot, class)
            }
            (Opcode::JUMP, [Block(_)]) | (Opcode::UNREACHABLE, []) => Ok(()),
            (Opcode::CFI, [Operand::Imm(_), ..]) => {
                ensure!(self.has(Properties::ALLOCATED), "a frame is described only after allocation");
                Ok(())
            }
            (Opcode::STATEPOINT, _) => {
                let is_result = |operand: &&Operand| operand.is_def() || matches!(operand, Slot(_));
                ensure!(matches!(all.iter().find(|o| !is_result(o)), Some(Operand::Imm(_))), "its number is missing");
                let is_wrong_slot = |operand: &Operand| matches!(*operand, Slot(slot) if !self.is_spill_slot(slot));
                let mut results = all.iter().take_while(is_result);
                ensure!(!results.any(is_wrong_slot), "a result is in a slot that is no spill slot");
                Ok(())
            }
            (Opcode::INLINE_ASM | Opcode::INLINE_ASM_GOTO, _) => {
                let Some(&Operand::Asm(asm)) = all.iter().find(|operand| !operand.is_def()) else {
                    return Err("its text must follow its results".into());
                };
                let count = function.inline_asm(asm).operands.len();
                ensure!(explicit.len() == count + 1, "{asm} has {count} operands");
                Ok(())
            }
            _ => Err("these are not the operands of this opcode".into()),
        }
    }

    fn check_tuples_allowed(&self) -> Verdict {
        ensure!(!self.has(Properties::TIES_RESOLVED | Properties::ALLOCATED), "it is left after ties were resolved");
        Ok(())
    }

    fn check_copy(&self, def: RegOperand, input: RegOperand) -> Verdict {
        ensure!(self.lanes(def) == self.lanes(input), "the two sides have different numbers of lanes");
        if !self.has(Properties::SELECTED) {
            let types = [def, input].map(|operand| operand.reg.vreg().map(|vreg| self.function.ty(vreg)));
            ensure!(types[0].is_some() && types[0] == types[1], "the two sides are not values of one type");
        }
        Ok(())
    }

    fn check_part(&self, tuple: RegOperand, input: RegOperand, sub: SubReg) -> Verdict {
        let class = tuple.reg.vreg().map(|vreg| self.function.class(vreg));
        ensure!(!sub.is_whole() && class.is_some_and(|class| self.has_part(class, sub)), "the result has no such part");
        ensure!(is_plain_use(input) && self.lanes(input) == sub.count(), "an input does not fit its part");
        Ok(())
    }

    fn check_spill(&self, value: RegOperand, slot: Slot, class: RegClass) -> Verdict {
        let info = self.registers.class(class);
        ensure!(self.function.frame.slots[slot].size >= info.bytes().into(), "{slot} is too small");
        ensure!(self.lanes(value) == info.lane_count(), "the class has other lanes than the register");
        // A class may be a stricter one than that of a register which can be stored all the same.
        let is_storable = value.reg.preg().is_none_or(|register| self.registers.is_in_a_class(register));
        ensure!(is_storable, "the register is in no class");
        Ok(())
    }
}

fn is_plain_use(operand: RegOperand) -> bool {
    operand.is_use() && operand.tied_to().is_none()
}

fn is_whole_vreg_def(operand: RegOperand) -> bool {
    operand.is_def() && operand.sub.is_whole() && operand.reg.vreg().is_some()
}
