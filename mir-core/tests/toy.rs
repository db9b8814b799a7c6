//! A small instruction set to test with, and the helpers that the tests share.

use std::sync::{Arc, LazyLock};

use mir_core::Shape::{self, Base, Def, EarlyDef, Tied, Use};
use mir_core::{Isa, OpcodeFlags as Flags, OpcodeInfo, PReg, Program, RegClass, RegisterFile, text};
use mir_testing::{Random, seeds};
use proptest::strategy::Strategy;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

const GPR: RegClass = RegClass::new(0);
const LOW: RegClass = RegClass::new(1);
const PAIR: RegClass = RegClass::new(2);
const FLAGS: &[PReg] = &[PReg::new(4)];
const OFFSET: Shape = Shape::Offset { min: -128, max: 120, step: 8 };

const ROWS: &[OpcodeInfo] = &[
    OpcodeInfo::new("LI", &[Def(GPR), Shape::Imm { min: -100, max: 100, step: 1 }]),
    OpcodeInfo::new("ADD", &[Def(GPR), Tied(GPR, 0), Use(GPR)]).writing(FLAGS),
    OpcodeInfo::new("MUL", &[EarlyDef(GPR), Use(LOW), Use(GPR)]),
    OpcodeInfo::new("SWAP", &[Def(PAIR), Use(PAIR)]),
    OpcodeInfo::new("LOAD", &[Def(GPR), Base(GPR), OFFSET]).with(Flags::LOADS),
    OpcodeInfo::new("STORE", &[Use(GPR), Base(GPR), OFFSET]).with(Flags::STORES),
    OpcodeInfo::new("LL", &[Def(GPR), Use(GPR)]).with(Flags::LOADS).with(Flags::RESERVES),
    OpcodeInfo::new("SC", &[Use(GPR), Use(GPR)]).with(Flags::STORES).with(Flags::STORES_CONDITIONALLY).writing(FLAGS),
    OpcodeInfo::new("CALL", &[Shape::Label]).with(Flags::CALL).with(Flags::VARIADIC),
    OpcodeInfo::new("BNE", &[Shape::Block]).with(Flags::TERMINATOR).reading(FLAGS),
    OpcodeInfo::new("RET", &[]).with(Flags::TERMINATOR).with(Flags::BARRIER).with(Flags::RETURN),
    OpcodeInfo::new("exact", &[]),
];

static ISA: LazyLock<Arc<Isa>> = LazyLock::new(|| {
    let mut file = RegisterFile::default();
    let r = ["r0", "r1", "r2", "r3"].map(|name| file.add_register(name));
    let flags = file.add_register("flags");
    let pairs = [file.add_tuple("r0:r1", &r[..2]), file.add_tuple("r2:r3", &r[2..])];
    file.add_class("gpr", 8, &r);
    file.add_class("low", 8, &r[..2]);
    file.add_class("pair", 16, &pairs);
    file.add_class("f32", 4, &r);
    file.add_clobbers("c", &[r[0], r[1], flags], &[], 0);
    Arc::new(Isa::new("toy", file, ROWS).with_modifiers(&["got"]))
});

pub(crate) fn isa() -> &'static Arc<Isa> {
    &ISA
}

#[track_caller]
pub(crate) fn parse(source: &str) -> Program {
    text::parse_for(source, isa()).unwrap_or_else(|error| panic!("{error}, at: {}", line_at(source, error.offset())))
}

/// The rest of the line from `offset` on.
pub(crate) fn line_at(source: &str, offset: Option<usize>) -> &str {
    source[offset.expect("the error has a place")..].lines().next().unwrap_or_default().trim()
}

/// Runs `test` on one value of `strategy` for each seed, and shrinks a value that fails.
#[track_caller]
pub(crate) fn for_all<S: Strategy>(default_count: u64, strategy: S, test: impl Fn(S::Value)) {
    let config = Config { cases: 1, failure_persistence: None, ..Config::default() };
    for seed in seeds(default_count) {
        let mut random = Random::new(seed);
        let key: [u8; 32] = std::array::from_fn(|_| random.bits() as u8);
        let mut runner = TestRunner::new_with_rng(config.clone(), TestRng::from_seed(RngAlgorithm::ChaCha, &key));
        let outcome = runner.run(&strategy, |value| {
            test(value);
            Ok(())
        });
        if let Err(failure) = outcome {
            panic!("seed {seed}: {failure}");
        }
    }
}
