//! The DSP as data: registers, instructions and timing.

use std::sync::{Arc, LazyLock};

use mir_core::Shape::{Base, Block, Def, Imm, Label, Offset, Tied, Use};
use mir_core::{Condition, Isa, OpcodeFlags as Flags, OpcodeInfo, PReg, RegClass, RegisterFile, Shape};
use mir_pipeliner::{Issue, Model, Reservation};

pub(crate) const WORD: RegClass = RegClass::new(0);
pub(crate) const PAIR: RegClass = RegClass::new(1);
pub(crate) const REGISTER_COUNT: usize = 64;
/// A function must keep the registers from this one up.
pub(crate) const FIRST_CALLEE_SAVED: usize = 56;
/// The link register, which holds the return address.
pub(crate) const LR: PReg = PReg::new(62);
pub(crate) const SP: PReg = PReg::new(63);
/// The loop unit: a counter with its step, its limit and the condition between them.
pub(crate) const LOOP_UNIT: PReg = PReg::new(REGISTER_COUNT);

pub(crate) const NUMBER: Shape = Imm { min: i32::MIN as i64, max: i32::MAX as i64, step: 1 };
pub(crate) const OFFSET: Shape = Offset { min: i32::MIN as i64, max: i32::MAX as i64, step: 1 };
pub(crate) const CONDITION: Shape = Imm { min: 0, max: 9, step: 1 };
const BINARY: &[Shape] = &[Def(WORD), Use(WORD), Use(WORD)];
const CLASSES: [RegClass; 2] = [WORD, PAIR];

/// An instruction names a condition by its place here.
pub(crate) const CONDITIONS: [Condition; 10] = {
    use Condition::*;
    [Eq, Ne, Slt, Sge, Sgt, Sle, Ult, Uge, Ugt, Ule]
};

const fn row(timing: &'static str, operands: &'static [Shape]) -> OpcodeInfo {
    OpcodeInfo::new("", operands).timed(timing)
}

const fn branch(operands: &'static [Shape]) -> OpcodeInfo {
    row("branch", operands).with(Flags::TERMINATOR)
}

const CONSTANT: Flags = Flags::REMATERIALISABLE.union(Flags::CHEAP);
const CALLS: Flags =
    Flags::CALL.union(Flags::VARIADIC).union(Flags::SIDE_EFFECTS).union(Flags::LOADS).union(Flags::STORES);
const RETURNS: Flags = Flags::BARRIER.union(Flags::RETURN).union(Flags::VARIADIC);

mir_core::instruction_table! {
    pub(crate) ROWS[N];
    NOP = row("alu", &[]);
    [MOVES] MOV MOV2 = row("alu", &[Def(CLASSES[N]), Use(CLASSES[N])]);
    MOVI MOVA = row("alu", &[Def(WORD), [NUMBER, Label][N]]).with(CONSTANT);
    ADDI = row("alu", &[Def(WORD), Use(WORD), NUMBER]).with(Flags::ADDS_IMMEDIATE);
    ADDRESS = row("alu", &[Def(WORD), Base(WORD), OFFSET]);
    ADD SUB AND OR XOR SHL SHR SAR = row("alu", BINARY);
    SET = row("alu", &[Def(WORD), Use(WORD), Use(WORD), CONDITION]);
    MOVIF = row("alu", &[Def(WORD), Tied(WORD, 0), Use(WORD), Use(WORD)]);
    MUL = row("multiply", BINARY);
    MAC = row("multiply", &[Def(WORD), Tied(WORD, 0), Use(WORD), Use(WORD)]);
    DIVU = row("divide", BINARY).with(Flags::MAY_TRAP);
    [LOADS] LOAD LOAD2 = row("load", &[Def(CLASSES[N]), Base(WORD), OFFSET]).with(Flags::LOADS);
    [STORES] STORE STORE2 = row("store", &[Use(CLASSES[N]), Base(WORD), OFFSET]).with(Flags::STORES);
    GOTO = branch(&[Block]).with(Flags::BARRIER);
    BR BRI = branch(&[Use(WORD), [Use(WORD), NUMBER][N], CONDITION, Block]);
    LOOP = row("alu", &[Use(WORD), NUMBER, Use(WORD), CONDITION]).writing(&[LOOP_UNIT]);
    ENDLOOP = branch(&[Block]).reading(&[LOOP_UNIT]).writing(&[LOOP_UNIT]);
    // These two use the link register when they issue, before their delay slots. So their rows must name it.
    CALL = row("branch", &[Label]).with(CALLS).writing(&[LR]);
    RET = branch(&[]).with(RETURNS).reading(&[LR]);
}

/// The registers and instructions.
pub fn isa() -> Arc<Isa> {
    static ISA: LazyLock<Arc<Isa>> = LazyLock::new(|| {
        // Ids count up in the order of these calls, which the constants above rely on.
        let mut file = RegisterFile::default();
        let words: Vec<PReg> = (0..REGISTER_COUNT).map(|number| file.add_register(format!("r{number}"))).collect();
        file.add_register("loop");
        let pairs: Vec<PReg> =
            words.chunks(2).enumerate().map(|(number, pair)| file.add_tuple(format!("p{number}"), pair)).collect();
        file.add_class("word", 4, &words);
        file.add_class("pair", 8, &pairs);
        file.add_clobbers("call", &[&words[..FIRST_CALLEE_SAVED], &[LR, LOOP_UNIT]].concat(), &[], 0);
        file.set_callee_saved(&words[FIRST_CALLEE_SAVED..LR.index()]);
        file.reserve(&[LR, SP]);
        Arc::new(Isa::new("dsp", file, ROWS))
    });
    ISA.clone()
}

pub(crate) const ISSUE_WIDTH: u32 = 6;
/// The bundles that still run after a branch, a call or a return. Only `ENDLOOP` has none.
pub(crate) const DELAY_SLOTS: u32 = 2;

/// A kind of functional unit.
pub(crate) struct Unit {
    pub(crate) name: &'static str,
    pub(crate) count: u32,
}

const ALU: Unit = Unit { name: "alu", count: 2 };
const MULTIPLIER: Unit = Unit { name: "multiplier", count: 2 };
const DIVIDER: Unit = Unit { name: "divider", count: 1 };
const MEMORY: Unit = Unit { name: "memory", count: 2 };
const SEQUENCER: Unit = Unit { name: "sequencer", count: 1 };

/// A scheduling class, which rows name.
pub struct Timing {
    /// Its name.
    pub name: &'static str,
    /// The cycles until its result is in its register, or in memory. Until then, the old value is read.
    pub latency: u32,
    /// The cycles for which it holds its unit.
    pub busy: u32,
    pub(crate) unit: Unit,
}

/// The DSP's classes. `default` is for the shared opcodes, such as `COPY`, which name none.
pub const TIMINGS: [Timing; 7] = [
    Timing { name: "default", latency: 1, busy: 1, unit: ALU },
    Timing { name: "alu", latency: 1, busy: 1, unit: ALU },
    Timing { name: "multiply", latency: 3, busy: 1, unit: MULTIPLIER },
    Timing { name: "divide", latency: 9, busy: 5, unit: DIVIDER },
    Timing { name: "load", latency: 4, busy: 1, unit: MEMORY },
    Timing { name: "store", latency: 2, busy: 1, unit: MEMORY },
    Timing { name: "branch", latency: 1, busy: 1, unit: SEQUENCER },
];

/// The processor, for the schedulers and the packer.
pub fn model() -> Arc<Model> {
    model_with(&TIMINGS)
}

/// A processor with the DSP's units and those classes.
pub fn model_with(timings: &[Timing]) -> Arc<Model> {
    let mut builder = Model::builder("dsp", Issue::Vliw, ISSUE_WIDTH);
    for Timing { name, latency, busy, unit } in timings {
        builder = builder.unit(unit.name, unit.count);
        builder = builder.class(name, *latency, [Reservation::any_of([unit.name]).during(0, *busy)]);
    }
    Arc::new(builder.build().expect("the model is consistent"))
}
