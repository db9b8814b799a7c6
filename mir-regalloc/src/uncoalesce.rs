//! The last resort when one instruction needs more registers than there are: undoing what coalescing added.
//!
//! A join can put a value into a narrow class or into a lane of a tuple, and so tighten every instruction that names
//! it. This gives each lane a register of its own, in the widest class, and copies it to and from a short-lived
//! register wherever an instruction asks for more.
//!
//! ```text
//! %p.sub0:pair = LOAD ..             %a:word = LOAD ..
//! %p.sub1:pair = LOAD ..      =>     %b:word = LOAD ..
//! STORE_PAIR %p                      %t.sub0:pair = COPY %a
//!                                    %t.sub1:pair = COPY %b
//!                                    STORE_PAIR %t
//! ```

use mir_core::{
    Function, IdMap, Inst, Opcode, Operand, Position, RegClass, RegFlags, RegOperand, RegisterFile, SubReg, VReg,
};
use smallvec::SmallVec;

/// The class that a register had, and the registers that now hold its lanes.
#[derive(Clone)]
struct Home {
    class: RegClass,
    lanes: SmallVec<[VReg; 4]>,
}

/// Returns whether it changed anything.
pub(crate) fn uncoalesce(function: &mut Function) -> bool {
    let isa = function.isa().clone();
    let mut homes = IdMap::<VReg, Option<Home>>::default();
    for vreg in (0..function.vreg_count()).map(VReg::new) {
        homes.push(home(function, isa.registers(), vreg));
    }
    for inst in Vec::from_iter(function.all_insts()) {
        uncoalesce_operands(function, isa.registers(), &homes, inst);
    }
    homes.values().iter().any(Option::is_some)
}

/// The class with the most registers that holds the same values as `class`.
fn widest(registers: &RegisterFile, class: RegClass) -> RegClass {
    let bytes = registers.class(class).bytes();
    let classes = registers.classes().iter();
    let wider = classes.filter(|&(other, info)| info.bytes() == bytes && registers.is_subclass(class, other));
    wider.max_by_key(|&(other, info)| (info.registers().len(), other == class)).map_or(class, |(other, _)| other)
}

/// Widens the class of `vreg`, or makes registers for its lanes. Returns `None` if it stays as it is.
fn home(function: &mut Function, registers: &RegisterFile, vreg: VReg) -> Option<Home> {
    let class = function.try_class(vreg)?;
    let count = registers.class(class).lane_count();
    if count == 1 {
        function.set_class(vreg, widest(registers, class));
        return (function.class(vreg) != class).then(|| Home { class, lanes: SmallVec::from_slice(&[vreg]) });
    }
    let lane = |lane| Some(function.new_vreg(registers.class_of_part(class, SubReg::new(lane, 1))?));
    Some(Home { class, lanes: (0..count).map(lane).collect::<Option<_>>()? })
}

/// Gives each operand of `inst` a register of the class that it needs, with copies to or from the new homes.
fn uncoalesce_operands(
    function: &mut Function,
    registers: &RegisterFile,
    homes: &IdMap<VReg, Option<Home>>,
    inst: Inst,
) {
    let (before, location) = (Position::Before(first_of_step(function, inst)), function.location(inst));
    let takes_any_class = matches!(function.opcode(inst), Opcode::COPY | Opcode::STATEPOINT | Opcode::IMPLICIT_DEF);
    for (index, operand) in Vec::from_iter(function.reg_operands(inst)) {
        let Some(home) = operand.reg.vreg().and_then(|vreg| homes.get(vreg)?.as_ref()) else { continue };
        let count = if operand.sub.is_whole() { home.lanes.len() } else { operand.sub.count() as usize };
        let lanes = &home.lanes[operand.sub.first() as usize..][..count];
        let own = registers.class_of_part(home.class, operand.sub).expect("a part that an operand names has a class");
        let asked = function.info(inst).operands.get(index).and_then(|shape| shape.class());
        let wide = widest(registers, own);
        let unconstrained = if takes_any_class { wide } else { own };
        let class = asked.and_then(|asked| registers.common_class(wide, asked)).unwrap_or(unconstrained);
        // Results come first among the operands, so a tied input finds its result renamed already.
        let stand_in = match operand.tied_to().and_then(|def| function.operands(inst)[def].vreg()) {
            Some(tied) => tied,
            None if count == 1 && registers.is_subclass(function.class(lanes[0]), class) => lanes[0],
            None => function.new_vreg(class),
        };
        let mut renamed = operand.with_sub(SubReg::WHOLE);
        renamed.reg = stand_in.into();
        if operand.is_def() {
            renamed.flags.remove(RegFlags::UNDEF);
        }
        function.operands_mut(inst)[index] = renamed.into();
        if stand_in == lanes[0] || operand.is_use() && !operand.reads() {
            continue;
        }
        for (lane, &vreg) in (0..).zip(lanes) {
            let sub = if count == 1 { SubReg::WHOLE } else { SubReg::new(lane, 1) };
            let part = |flags| Operand::from(RegOperand::new(stand_in, flags).with_sub(sub));
            if operand.is_def() {
                function.insert(
                    Position::After(inst),
                    Opcode::COPY,
                    &[Operand::def(vreg), part(RegFlags::empty())],
                    location,
                );
            } else {
                // The first copy into a tuple reads none of its other lanes.
                let flags = if lane == 0 && count > 1 { RegFlags::DEF | RegFlags::UNDEF } else { RegFlags::DEF };
                function.insert(before, Opcode::COPY, &[part(flags), vreg.into()], location);
            }
        }
    }
}

/// Nothing can stand between terminators.
fn first_of_step(function: &Function, inst: Inst) -> Inst {
    if function.is_terminator(inst) { function.first_terminator(function.block_of(inst)).unwrap_or(inst) } else { inst }
}
