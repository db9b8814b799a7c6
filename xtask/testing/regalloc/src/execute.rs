//! Runs a function of the toy machine at any stage before allocation, and lists what can be observed.

use mir_core::{DebugSource, Function, Inst, Opcode, Operand, Reg, RegFlags, RegOperand, SubReg};
use mir_testing::Random;
use rustc_hash::FxHashMap;

use crate::toy::{FLAGS, ISA};

/// The two halves of a lane, each perhaps undefined.
pub(crate) type Lane = [Option<u32>; 2];

const UNDEFINED: Lane = [None; 2];
const MAX_BRANCHES: usize = 12;
const MAX_USES: usize = 40;

#[derive(Default)]
pub(crate) struct Trace {
    /// What stores, branches and `USE`s read, in order.
    pub(crate) reads: Vec<Lane>,
    /// The values that each debug variable took.
    pub(crate) variables: FxHashMap<u32, Vec<Vec<Lane>>>,
}

/// Whether `new` is `old` wherever that is defined.
pub(crate) fn refines(old: &[Lane], new: &[Lane]) -> bool {
    old.len() == new.len()
        && old.as_flattened().iter().zip(new.as_flattened()).all(|(old, new)| old.is_none() || old == new)
}

/// Stands for an arbitrary operation, whose result shows which inputs it had and in which order.
fn mix(a: u64, b: u64) -> u64 {
    Random::new(a ^ Random::new(b).bits()).bits()
}

fn lane(bits: Option<u64>) -> Lane {
    [bits.map(|bits| bits as u32), bits.map(|bits| (bits >> 32) as u32)]
}

fn bits([low, high]: Lane) -> Option<u64> {
    Some(u64::from(low?) | u64::from(high?) << 32)
}

struct Machine<'a> {
    function: &'a Function,
    lanes: FxHashMap<(Reg, u32), Lane>,
    stores: u64,
    trace: Trace,
}

/// Branches go where `seed` says, so that undefined values do not change the path.
pub(crate) fn execute(function: &Function, seed: u64) -> Trace {
    let mut machine = Machine { function, lanes: FxHashMap::default(), stores: 0, trace: Trace::default() };
    for reg in ISA.registers().registers().keys() {
        machine.lanes.insert((reg.into(), 0), lane(Some(mix(reg.index() as u64, 7))));
    }
    let (mut block, mut previous, mut branches, mut uses) = (function.entry(), function.entry(), 0, 0);
    loop {
        let incoming =
            |phi| function.phi_inputs(phi).find(|&(_, from)| from == previous).map(|(value, _)| value).unwrap();
        let read = |phi| (phi, machine.read(RegOperand::new(incoming(phi), RegFlags::empty())));
        for (phi, value) in Vec::from_iter(function.phis(block).map(read)) {
            machine.write(phi, 0, &value);
        }
        for value in function.debug_values() {
            if let DebugSource::BlockEntry { block: entered, reg, sub } = value.source
                && entered == block
            {
                machine.show(value.variable, RegOperand::new(reg, RegFlags::empty()).with_sub(sub));
            }
        }
        previous = block;
        for inst in function.insts(previous).skip(function.phis(previous).count()) {
            machine.step(inst);
            let name = function.info(inst).name;
            branches += usize::from(name.starts_with("BN"));
            uses += usize::from(name == "USE");
            if name == "RET" || branches > MAX_BRANCHES || uses > MAX_USES {
                return machine.trace;
            }
            let target = function.operands(inst).iter().find_map(Operand::block);
            if let Some(target) = target.filter(|_| name == "JUMP" || mix(seed, branches as u64) & 1 == 0) {
                block = target;
                break;
            }
        }
    }
}

impl Machine<'_> {
    fn places(&self, operand: RegOperand) -> Vec<(Reg, u32)> {
        let registers = ISA.registers();
        match operand.reg {
            Reg::Physical(reg) => {
                registers.units(reg).iter().map(|&unit| (registers.register_of_unit(unit).into(), 0)).collect()
            }
            Reg::Virtual(vreg) => {
                let lanes = operand.sub.lanes(registers.class(self.function.class(vreg)).lanes());
                lanes.iter().map(|lane| (operand.reg, lane)).collect()
            }
        }
    }

    fn read(&self, operand: RegOperand) -> Vec<Lane> {
        let value = |place| self.lanes.get(place).copied().filter(|_| operand.reads()).unwrap_or(UNDEFINED);
        self.places(operand).iter().map(value).collect()
    }

    fn show(&mut self, variable: u32, operand: RegOperand) {
        let value = self.read(operand);
        self.trace.variables.entry(variable).or_default().push(value);
    }

    fn write(&mut self, inst: Inst, index: usize, value: &[Lane]) {
        let def = self.function.operands(inst)[index].as_reg().unwrap();

        let is_half = def.reg.vreg().is_some_and(|vreg| ISA.registers().class(self.function.class(vreg)).bytes() == 4);
        for (place, lane) in self.places(def).into_iter().zip(value.iter().chain([&UNDEFINED; 4])) {
            self.lanes.insert(place, [lane[0], lane[1].filter(|_| !is_half)]);
        }
        for value in self.function.debug_values() {
            if let DebugSource::Def { inst: writer, operand, sub } = value.source
                && (writer, operand as usize) == (inst, index)
            {
                let shown = match def.reg {
                    Reg::Physical(reg) => {
                        RegOperand::new(ISA.registers().sub_register(reg, sub).unwrap(), RegFlags::empty())
                    }
                    reg => RegOperand::new(reg, RegFlags::empty()).with_sub(def.sub.compose(sub)),
                };
                self.show(value.variable, shown);
            }
        }
    }

    fn step(&mut self, inst: Inst) {
        let (function, name) = (self.function, self.function.info(inst).name);
        let inputs = function.reg_operands(inst).filter(|(_, operand)| operand.is_use());
        let inputs = Vec::from_iter(inputs.map(|(_, operand)| self.read(operand)));
        let number = function.operands(inst).iter().find_map(Operand::imm).unwrap_or(0) as u64;
        let at = |index: usize| bits(inputs[index][0]);
        let both =
            |operation: fn(u64, u64) -> u64, a: Option<u64>, b: Option<u64>| a.zip(b).map(|(a, b)| operation(a, b));
        let symmetric = |a, b| both(|a, b| mix(a.min(b), a.max(b)), a, b);
        let load = |index| at(index).map(|address| mix(address ^ number, self.stores));
        let one = |bits| vec![lane(bits)];
        let results = match name {
            "COPY" => vec![inputs[0].clone()],
            "IMPLICIT_DEF" => vec![vec![]],
            "LI" | "ZERO" | "ONES" => vec![one(Some(number + name.len() as u64 * name.as_bytes()[0] as u64))],
            "LI_PAIR" => vec![vec![lane(Some(number)), lane(Some(!number))]],
            "ADD" | "LEA" => vec![one(both(u64::wrapping_add, at(0), at(1)))],
            "AND" => vec![one(symmetric(at(0), at(1)))],
            "AND_M" => vec![one(symmetric(at(0), load(1)))],
            "SUB" | "MUL" | "MAC" => vec![one(both(mix, at(0), at(1)))],
            "CMP" => vec![one(both(mix, at(1), at(0)))],
            "CMOV" => vec![at(2).map_or(vec![], |flags| inputs[((flags ^ number) & 1) as usize].clone())],
            "NOT" => vec![one(at(0).map(|bits| !bits))],
            "ZEXT" => vec![vec![[inputs[0][0][0], Some(0)]]],
            "LOAD" => vec![one(load(0))],
            "SWAP" => vec![vec![inputs[0][1], inputs[0][0]]],
            "XCHG" | "STATEPOINT" => vec![one(at(0).map(|bits| mix(bits, 2))), one(at(1).map(|bits| mix(bits, 3)))],
            "REG_SEQUENCE" | "INSERT_SUBREG" => vec![build_tuple(function, inst, &inputs)],
            _ => {
                self.trace.reads.extend(inputs.concat());
                self.stores += u64::from(name == "STORE");
                vec![one(Some(self.trace.reads.len() as u64))]
            }
        };
        if function.operands(inst).iter().any(|operand| matches!(operand, Operand::Clobbers(_))) {
            self.lanes.remove(&(FLAGS[0].into(), 0));
        }
        for (_, def) in
            function.reg_operands(inst).filter(|(_, def)| def.flags.contains(RegFlags::DEF | RegFlags::UNDEF))
        {
            self.lanes.retain(|&(reg, _), _| reg != def.reg);
        }
        for (index, _) in function.reg_operands(inst).filter(|(_, operand)| operand.is_def()) {
            self.write(inst, index, results.get(index).unwrap_or(&results[0]));
        }
    }
}

fn build_tuple(function: &Function, inst: Inst, inputs: &[Vec<Lane>]) -> Vec<Lane> {
    let parts = function.operands(inst).iter().filter_map(|operand| match operand {
        Operand::SubReg(sub) => Some(*sub),
        _ => None,
    });
    let base = (function.opcode(inst) == Opcode::INSERT_SUBREG).then_some(SubReg::WHOLE);
    let mut tuple = vec![UNDEFINED; 4];
    for (sub, value) in base.into_iter().chain(parts).zip(inputs) {
        tuple[sub.first() as usize..][..value.len()].copy_from_slice(value);
    }
    tuple
}
