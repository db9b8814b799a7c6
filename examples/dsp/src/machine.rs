//! The DSP as data: registers, instructions and timing.

use std::sync::{Arc, LazyLock};

use mir_core::Shape::{Base, Block, Def, Imm, Offset, Tied, Use};
use mir_core::{Condition, Isa, OpcodeFlags as Flags, OpcodeInfo, PReg, RegClass, RegisterFile, Shape};
use mir_pipeliner::{Issue, Model, Reservation};

pub(crate) const WORD: RegClass = RegClass::new(0);
pub(crate) const PAIR: RegClass = RegClass::new(1);
pub(crate) const REGISTER_COUNT: usize = 32;
pub(crate) const SP: PReg = PReg::new(REGISTER_COUNT - 1);
/// The loop unit: a counter with its step, its limit and the condition between them.
pub(crate) const LOOP_UNIT: PReg = PReg::new(REGISTER_COUNT);

pub(crate) const NUMBER: Shape = Imm { min: -32768, max: 32767, step: 1 };
pub(crate) const OFFSET: Shape = Offset { min: -2048, max: 2040, step: 8 };
const CONDITION: Shape = Imm { min: 0, max: 9, step: 1 };
const BINARY: &[Shape] = &[Def(WORD), Use(WORD), Use(WORD)];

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

mir_core::instruction_table! {
    pub(crate) ROWS[N];
    MOVI = row("alu", &[Def(WORD), NUMBER]).with(Flags::REMATERIALISABLE).with(Flags::CHEAP);
    ADDI = row("alu", &[Def(WORD), Use(WORD), NUMBER]).with(Flags::ADDS_IMMEDIATE);
    ADD SUB SHL = row("alu", BINARY);
    MUL = row("multiply", BINARY);
    MAC = row("multiply", &[Def(WORD), Tied(WORD, 0), Use(WORD), Use(WORD)]);
    LOAD LOAD2 = row("load", &[Def([WORD, PAIR][N]), Base(WORD), OFFSET]).with(Flags::LOADS);
    STORE = row("store", &[Use(WORD), Base(WORD), OFFSET]).with(Flags::STORES);
    BR BRI = branch(&[Use(WORD), [Use(WORD), NUMBER][N], CONDITION, Block]);
    LOOP = row("alu", &[Use(WORD), NUMBER, Use(WORD), CONDITION]).writing(&[LOOP_UNIT]);
    ENDLOOP = branch(&[Block]).reading(&[LOOP_UNIT]).writing(&[LOOP_UNIT]);
    RET = branch(&[]).with(Flags::BARRIER).with(Flags::RETURN).with(Flags::VARIADIC);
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
        file.add_class("word", 8, &words);
        file.add_class("pair", 16, &pairs);
        file.add_clobbers("call", &words[..REGISTER_COUNT - 1], &[], 0);
        file.reserve(&[SP]);
        Arc::new(Isa::new("dsp", file, ROWS))
    });
    ISA.clone()
}

pub(crate) const ISSUE_WIDTH: u32 = 6;

/// A kind of functional unit.
pub(crate) struct Unit {
    pub(crate) name: &'static str,
    pub(crate) count: u32,
}

const ALU: Unit = Unit { name: "alu", count: 2 };
const MULTIPLIER: Unit = Unit { name: "multiplier", count: 2 };
const MEMORY: Unit = Unit { name: "memory", count: 2 };
const SEQUENCER: Unit = Unit { name: "sequencer", count: 1 };

/// A scheduling class, which rows name. Its instructions take their unit for one cycle.
pub(crate) struct Timing {
    pub(crate) name: &'static str,
    pub(crate) latency: u32,
    pub(crate) unit: Unit,
}

/// For the shared opcodes, such as `COPY`, which name no class.
pub(crate) const DEFAULT_TIMING: Timing = Timing { name: "default", latency: 1, unit: ALU };
pub(crate) const TIMINGS: [Timing; 6] = [
    DEFAULT_TIMING,
    Timing { name: "alu", latency: 1, unit: ALU },
    Timing { name: "multiply", latency: 3, unit: MULTIPLIER },
    Timing { name: "load", latency: 4, unit: MEMORY },
    Timing { name: "store", latency: 1, unit: MEMORY },
    Timing { name: "branch", latency: 1, unit: SEQUENCER },
];

/// The processor, for the schedulers.
pub fn model() -> Arc<Model> {
    let mut builder = Model::builder("dsp", Issue::Vliw, ISSUE_WIDTH);
    for unit in [ALU, MULTIPLIER, MEMORY, SEQUENCER] {
        builder = builder.unit(unit.name, unit.count);
    }
    for timing in TIMINGS {
        builder = builder.class(timing.name, timing.latency, [Reservation::any_of([timing.unit.name])]);
    }
    Arc::new(builder.build().expect("the model is consistent"))
}
