//! A two-address machine with flags, pairs and quads.

use std::sync::{Arc, LazyLock};

use mir_core::Shape::{self, Base, Def, EarlyDef, Index, Tied, Use};
use mir_core::{
    Commute, Function, Inst, Isa, Opcode, OpcodeFlags as Flags, OpcodeInfo, Operand, PReg, RegClass, RegisterFile,
};
use mir_regalloc::{CoalescerHooks, TwoAddressHooks};

pub(crate) const GPR: RegClass = RegClass::new(0);
pub(crate) const HALF: RegClass = RegClass::new(1);
pub(crate) const LOW: RegClass = RegClass::new(2);
pub(crate) const PAIR: RegClass = RegClass::new(3);
pub(crate) const QUAD: RegClass = RegClass::new(4);
pub(crate) const FPR: RegClass = RegClass::new(5);
pub(crate) const SP: PReg = PReg::new(8);
pub(crate) const FLAGS: &[PReg] = &[PReg::new(9)];
const IMM: Shape = Shape::Imm { min: -1000, max: 1000, step: 1 };
const OFFSET: Shape = Shape::Offset { min: -128, max: 120, step: 8 };
const BINARY: &[Shape] = &[Def(GPR), Tied(GPR, 0), Use(GPR)];
const CONSTANT: Flags = Flags::REMATERIALISABLE.union(Flags::CHEAP);

const ROWS: &[OpcodeInfo] = &[
    OpcodeInfo::new("LI", &[Def(GPR), IMM]).with(CONSTANT),
    OpcodeInfo::new("ZERO", &[Def(GPR)]).with(CONSTANT).writing(FLAGS),
    OpcodeInfo::new("ONES", &[Def(GPR)]).with(CONSTANT).writing(&[PReg::new(7)]),
    OpcodeInfo::new("LI_SLOW", &[Def(GPR), IMM]).with(Flags::REMATERIALISABLE),
    OpcodeInfo::new("LI_PAIR", &[Def(PAIR), IMM]).with(CONSTANT),
    OpcodeInfo::new("ADD", BINARY).commuting(1, 2).writing(FLAGS),
    OpcodeInfo::new("LEA", &[Def(GPR), Base(GPR), Index(GPR)]),
    OpcodeInfo::new("AND", BINARY).commuting(1, 2).writing(FLAGS),
    OpcodeInfo::new("SUB", BINARY).writing(FLAGS),
    OpcodeInfo::new("AND_M", &[Def(GPR), Tied(GPR, 0), Base(GPR), OFFSET]).with(Flags::LOADS).writing(FLAGS),
    OpcodeInfo::new("SUB_M", &[Def(GPR), Tied(GPR, 0), Base(GPR), OFFSET]).with(Flags::LOADS).writing(FLAGS),
    OpcodeInfo::new("CMOV", &[Def(GPR), Tied(GPR, 0), Use(GPR), IMM]).reading(FLAGS),
    OpcodeInfo::new("NOT", &[Def(GPR), Use(GPR)]),
    OpcodeInfo::new("NOT_LOW", &[Def(LOW), Use(LOW)]),
    OpcodeInfo::new("ZEXT", &[Def(GPR), Use(HALF)]).with(Flags::ZERO_EXTENDS).with(Flags::CHEAP).zeroing_above(32),
    OpcodeInfo::new("XCHG", &[Def(GPR), Def(GPR), Tied(GPR, 0), Tied(GPR, 1)]),
    OpcodeInfo::new("MUL", &[EarlyDef(GPR), Use(GPR), Use(GPR)]),
    OpcodeInfo::new("MAC", &[EarlyDef(GPR), Tied(GPR, 0), Use(GPR)]),
    OpcodeInfo::new("SWAP", &[Def(PAIR), Use(PAIR)]),
    OpcodeInfo::new("CMP", &[Use(GPR), Use(GPR)]).writing(FLAGS),
    OpcodeInfo::new("LOAD", &[Def(GPR), Base(GPR), OFFSET]).with(Flags::LOADS),
    OpcodeInfo::new("STORE", &[Use(GPR), Base(GPR), OFFSET]).with(Flags::STORES),
    OpcodeInfo::new("USE", &[]).with(Flags::SIDE_EFFECTS).with(Flags::VARIADIC),
    OpcodeInfo::new("CALL", &[Shape::Label]).with(Flags::CALL).with(Flags::VARIADIC),
    OpcodeInfo::new("BNE", &[Shape::Block]).with(Flags::TERMINATOR).reading(FLAGS),
    OpcodeInfo::new("BNZ", &[Use(GPR), Shape::Block]).with(Flags::TERMINATOR),
    OpcodeInfo::new("RET", &[]).with(Flags::TERMINATOR).with(Flags::BARRIER).with(Flags::RETURN),
];

/// The toy machine's registers and instructions.
pub static ISA: LazyLock<Arc<Isa>> = LazyLock::new(|| {
    let mut file = RegisterFile::default();
    let r = ["r0", "r1", "r2", "r3", "r4", "r5", "r6", "r7", "sp"].map(|name| file.add_register(name));
    let flags = file.add_register("flags");
    let floats = ["f0", "f1"].map(|name| file.add_register(name));
    let pairs = [0, 1, 2, 3].map(|pair| file.add_tuple(format!("p{pair}"), &r[2 * pair..][..2]));
    let quads = [0, 1].map(|quad| file.add_tuple(format!("q{quad}"), &r[4 * quad..][..4]));
    file.add_class("gpr", 8, &r);
    file.add_class("half", 4, &r);
    file.add_class("low", 8, &r[..2]);
    file.add_class("pair", 16, &pairs);
    file.add_class("quad", 32, &quads);
    file.add_class("fpr", 8, &floats);
    file.reserve(&[r[8]]);
    file.add_clobbers("c", &[r[0], r[1], r[2], flags], &[], 0);
    Arc::new(Isa::new("toy", file, ROWS))
});

pub(crate) struct Hooks;

pub(crate) fn opcode(name: &str) -> Opcode {
    ISA.opcode_named(name).expect("the table has the row")
}

impl Commute for Hooks {
    fn commutable(&self, function: &Function, inst: Inst) -> Option<(usize, usize)> {
        let row = function.info(inst);
        (row.commutes.is_some() || row.name == "CMOV").then_some((1, 2))
    }

    fn compensate(&self, function: &mut Function, inst: Inst) {
        if let Some(Operand::Imm(condition)) = function.operands_mut(inst).get_mut(3) {
            *condition ^= 1;
        }
    }
}

impl TwoAddressHooks for Hooks {
    fn three_address(&self, function: &Function, inst: Inst, operands: &mut Vec<Operand>) -> Option<Opcode> {
        (function.info(inst).name == "ADD").then(|| {
            operands.extend_from_slice(&function.operands(inst)[..3]);
            opcode("LEA")
        })
    }

    fn unfold_load(&self, folded: Opcode) -> Option<(Opcode, Opcode)> {
        Some((opcode("LOAD"), opcode(ISA.info(folded).name.strip_suffix("_M")?)))
    }
}

impl CoalescerHooks for Hooks {}
