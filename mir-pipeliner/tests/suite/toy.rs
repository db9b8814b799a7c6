//! A small target: its table, its hooks and a simulator. A function's arguments are in `$r0` to `$r3`.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use mir_core::Shape::{Base, Def, Imm, Offset, Tied, Use};
use mir_core::{
    Block, Condition, Function, Inst, Isa, Location, Opcode, OpcodeFlags, OpcodeInfo, Operand, PReg, Pass, Position,
    Program, Reg, RegClass, RegisterFile, Session, Shape, VReg,
};
use mir_pipeliner::{LoopReport, Model, Pipeliner, PipelinerHooks, PipelinerOptions, Sum, Term, Test};

const GPR: RegClass = RegClass::new(0);
const FLAGS: &[PReg] = &[PReg::new(48)];
const NUMBER: Shape = Imm { min: -100_000, max: 100_000, step: 1 };
const OFFSET: Shape = Offset { min: -32, max: 255, step: 1 };
const BINARY: &[Shape] = &[Def(GPR), Use(GPR), Use(GPR)];
const ROWS: &[OpcodeInfo] = &[
    OpcodeInfo::new("ADDI", &[Def(GPR), Use(GPR), NUMBER]).timed("alu"),
    OpcodeInfo::new("SUB", BINARY).timed("alu"),
    OpcodeInfo::new("BR", &[Use(GPR), Use(GPR), NUMBER, Shape::Block]).with(OpcodeFlags::TERMINATOR),
    OpcodeInfo::new("BRI", &[Use(GPR), NUMBER, NUMBER, Shape::Block]).with(OpcodeFlags::TERMINATOR),
    OpcodeInfo::new("MOVI", &[Def(GPR), NUMBER]).with(OpcodeFlags::REMATERIALISABLE).timed("alu"),
    OpcodeInfo::new("ADD", BINARY).timed("alu"),
    OpcodeInfo::new("ANDI", &[Def(GPR), Use(GPR), NUMBER]).timed("alu"),
    OpcodeInfo::new("MUL", BINARY).timed("multiply"),
    OpcodeInfo::new("MAC", &[Def(GPR), Tied(GPR, 0), Use(GPR), Use(GPR)]).timed("float"),
    OpcodeInfo::new("CMP", &[Use(GPR), Use(GPR)]).writing(FLAGS).timed("alu"),
    OpcodeInfo::new("SELECT", BINARY).reading(FLAGS).timed("alu"),
    OpcodeInfo::new("LOAD", &[Def(GPR), Base(GPR), OFFSET]).with(OpcodeFlags::LOADS),
    OpcodeInfo::new("STORE", &[Use(GPR), Base(GPR), OFFSET]).with(OpcodeFlags::STORES),
    OpcodeInfo::new("FENCE", &[]).with(OpcodeFlags::SIDE_EFFECTS),
    OpcodeInfo::new("RET", &[]).with(OpcodeFlags::TERMINATOR.union(OpcodeFlags::BARRIER).union(OpcodeFlags::RETURN)),
    OpcodeInfo::new("BRLESS", &[Shape::Block]).reading(FLAGS).with(OpcodeFlags::TERMINATOR),
    OpcodeInfo::new("DIV", BINARY).with(OpcodeFlags::MAY_TRAP).timed("multiply"),
    OpcodeInfo::new("SLOT", &[Def(GPR), Base(GPR), OFFSET]).timed("alu"),
];
/// Where the simulator has the scratch slot. It records no access there.
const SCRATCH: std::ops::Range<u64> = 0x7000_0000..0x7000_0040;
/// A branch names its condition by the place here.
pub(crate) const CONDITIONS: [Condition; 10] = {
    use Condition::*;
    [Eq, Ne, Slt, Sge, Sgt, Sle, Ult, Uge, Ugt, Ule]
};

static ISA: LazyLock<Arc<Isa>> = LazyLock::new(|| {
    let mut file = RegisterFile::default();
    let registers: Vec<PReg> = (0..48).map(|number| file.add_register(format!("r{number}"))).collect();
    file.add_register("flags");
    file.add_class("gpr", 8, &registers);
    Arc::new(Isa::new("toy", file, ROWS))
});

pub(crate) struct Toy;

impl PipelinerHooks for Toy {
    fn as_sum(&self, function: &Function, inst: Inst) -> Option<Sum> {
        match (function.info(inst).name, function.operands(inst)) {
            ("ADDI", [_, left, right]) => Some(Sum::Increment { left: left.vreg()?, right: right.imm()?, bits: 64 }),
            ("SUB", [_, left, right]) => Some(Sum::Difference { left: left.vreg()?, right: right.vreg()?, bits: 64 }),
            _ => None,
        }
    }

    fn insert_sum(&self, function: &mut Function, block: Block, sum: Sum, location: Location) -> Option<VReg> {
        let (row, left, right) = match sum {
            Sum::Increment { left, right, .. } => (0, left, NUMBER.accepts(right).then_some(Operand::Imm(right))?),
            Sum::Difference { left, right, .. } => (1, left, right.into()),
            _ => return None,
        };
        let result = function.new_vreg(GPR);
        function.insert(Position::End(block), Opcode::target(row), &[result.into(), left.into(), right], location);
        Some(result)
    }

    fn as_choice(&self, function: &Function, inst: Inst) -> Option<[VReg; 2]> {
        (function.info(inst).name == "SELECT").then(|| [function.value(inst, 1), function.value(inst, 2)])
    }

    fn as_test(&self, function: &Function, branch: Inst) -> Option<Test> {
        let [left, right, condition, _] = function.operands(branch) else { return None };
        let right = right.vreg().map(Term::Reg).or(right.imm().map(Term::Imm))?;
        Some(Test { condition: CONDITIONS[condition.imm()? as usize], left: left.vreg()?, right, bits: 64 })
    }

    fn insert_branch(
        &self,
        function: &mut Function,
        block: Block,
        test: Test,
        target: Block,
        location: Location,
    ) -> bool {
        let (row, right) = match test.right {
            Term::Reg(right) => (2, right.into()),
            Term::Imm(right) => (3, right.into()),
        };
        let operands = [test.left.into(), right, (test.condition as i64).into(), target.into()];
        function.insert(Position::End(block), Opcode::target(row), &operands, location);
        true
    }
}

/// The function whose first block copies the arguments to `%0` to `%3` and goes on with `body`.
pub(crate) fn parse(body: &str) -> Program {
    let arguments: String = (0..4).map(|number| format!("  %{number}:gpr = COPY $r{number}\n")).collect();
    let text = format!(
        "mir 1\nfunction @f {{\n  isa: toy\n  properties: ssa selected\n  %stack.0: scratch, size 64, align 16\nbb.0:\n  liveins: $r0, $r1, $r2, $r3\n{arguments}{body}\n}}\n"
    );
    mir_core::text::parse_for(&text, &ISA).unwrap_or_else(|error| panic!("{error} at {:?} in\n{text}", error.offset()))
}

pub(crate) fn model(name: &str) -> Arc<Model> {
    Model::bundled(name).unwrap()
}

/// Runs `pass`, verifies the result, and returns the reports.
pub(crate) fn run_pass(program: &mut Program, pass: &mut dyn Pass) -> Vec<LoopReport> {
    let mut session = Session::default();
    let before = mir_core::text::print(program);
    let result = pass.run(&mut program.functions[0], &mut session.context(&program.module));
    result
        .and_then(|()| program.verify())
        .unwrap_or_else(|error| panic!("{error}\n{before}\n{}", mir_core::text::print(program)));
    session.take_published()
}

/// Pipelines the loops of `program`, and returns the first one's report.
pub(crate) fn pipeline(
    program: &mut Program,
    processor: &str,
    change: impl FnOnce(&mut PipelinerOptions),
) -> LoopReport {
    let mut options = PipelinerOptions::default();
    (options.report, options.strict) = (true, true);
    change(&mut options);
    run_pass(program, &mut Pipeliner::new(Arc::new(Toy), model(processor), options)).remove(0)
}

/// The bytes that a run wrote, and the addresses that it read.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Effects {
    pub(crate) written: BTreeMap<u64, u8>,
    pub(crate) read: Vec<u64>,
}

pub(crate) fn simulate(function: &Function, arguments: [u64; 4]) -> Effects {
    let (mut effects, mut values) = (Effects::default(), vec![None; function.vreg_count()]);
    let (mut previous, mut block) = (function.entry(), function.entry());
    for _ in 0..10_000 {
        let input = |phi| function.phi_inputs(phi).find(|&(_, from)| from == previous).map(|(value, _)| value).unwrap();
        let entering: Vec<_> =
            function.phis(block).map(|phi| (function.value(phi, 0), values[input(phi).index()])).collect();
        entering.iter().for_each(|&(phi, value)| values[phi.index()] = value);
        let mut is_less = None;
        for inst in function.insts(block).skip(entering.len()) {
            let operands = function.operands(inst);
            let at = |index: usize| match operands[index].as_reg().map(|operand| operand.reg) {
                Some(Reg::Virtual(vreg)) => values[vreg.index()].expect("a value is computed before it is read"),
                Some(Reg::Physical(register)) => arguments[register.index()],
                None => operands[index].imm().unwrap() as u64,
            };
            let result: u64 = match function.info(inst).name {
                "COPY" | "MOVI" => at(1),
                "ADD" | "ADDI" => at(1).wrapping_add(at(2)),
                "SUB" => at(1).wrapping_sub(at(2)),
                "ANDI" => at(1) & at(2),
                "MUL" => (at(1) | 1).wrapping_mul(at(2) | 1).rotate_left(9),
                "MAC" => at(1).wrapping_add(at(2).wrapping_mul(at(3))),
                "SELECT" => at(if is_less.expect("flags are set in the block") { 1 } else { 2 }),
                "DIV" => at(1) / at(2),
                "SLOT" => SCRATCH.start,
                "LOAD" if SCRATCH.contains(&at(1)) => 0xbad,
                "STORE" if SCRATCH.contains(&at(1)) => continue,
                "LOAD" => {
                    let address = at(1).wrapping_add(at(2));
                    effects.read.push(address);
                    let byte = |at: u64| effects.written.get(&at).copied().unwrap_or((at.wrapping_mul(at) % 251) as u8);
                    u64::from_le_bytes(std::array::from_fn(|index| byte(address.wrapping_add(index as u64))))
                }
                "STORE" => {
                    let address = at(1).wrapping_add(at(2));
                    effects.written.extend((0..8).map(|index| address.wrapping_add(index)).zip(at(0).to_le_bytes()));
                    continue;
                }
                "CMP" => {
                    is_less = Some(at(0) < at(1));
                    continue;
                }
                "BR" | "BRI" if !holds(at(2) as usize, at(0), at(1)) => continue,
                "BRLESS" if !is_less.expect("flags are set in the block") => continue,
                "BR" | "BRI" | "BRLESS" | "JUMP" => {
                    (previous, block) = (block, operands.iter().find_map(Operand::block).unwrap());
                    break;
                }
                "RET" => {
                    effects.read.sort_unstable();
                    effects.read.dedup();
                    return effects;
                }
                other => panic!("{other} cannot be simulated"),
            };
            values[function.value(inst, 0).index()] = Some(result);
        }
    }
    panic!("the function does not return")
}

fn holds(condition: usize, left: u64, right: u64) -> bool {
    let (signed_left, signed_right) = (left as i64, right as i64);
    // Each condition is followed by its inverse.
    [left == right, signed_left < signed_right, signed_left > signed_right, left < right, left > right][condition / 2]
        == condition.is_multiple_of(2)
}
