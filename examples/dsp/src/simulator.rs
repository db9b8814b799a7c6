//! Runs the DSP's bytes, one bundle in each cycle. Like the processor, it never stalls.
//!
//! A result lands when its latency has passed, and whoever reads sooner gets the old value. So code that breaks a
//! latency runs on, and gives wrong answers.

use std::collections::HashMap;

use mir_core::Condition;

use crate::encoding::{Decoded, WORD_BYTES, bundle_bytes, decode, row_of};
use crate::machine::*;

/// The run ends when control reaches this address.
const EXIT: u32 = 0;
const STACK_TOP: u32 = 0x8000_0000;
const STACK_BYTES: u32 = 0x1000;
const MAX_CYCLES: u64 = 10_000_000;

/// A program in memory.
pub struct Image {
    /// Its code and data, which lie at [`Self::START`].
    pub bytes: Vec<u8>,
    /// The address of the function to call.
    pub entry: u32,
}

impl Image {
    /// The address of the first byte.
    pub const START: u32 = 0x1000;
}

/// What the processor cannot do, with the address concerned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// There is no memory at this address.
    NoMemory(u32),
    /// There is no bundle at this address.
    NoBundle(u32),
    /// This bundle needs an issue slot or a unit that is not free.
    NoUnit(u32),
    /// This bundle branches, and is in a delay slot.
    BranchInDelaySlot(u32),
    /// The program does not end.
    Timeout,
    /// The function has returned without restoring a register that it must keep.
    BrokenConvention,
}

/// What `LOOP` sets up and `ENDLOOP` steps.
#[derive(Clone, Copy, Default)]
struct LoopUnit {
    counter: u32,
    step: u32,
    limit: u32,
    condition_code: u32,
}

enum Write {
    Register { number: u32, value: u32 },
    Memory { address: u32, value: u32 },
    LoopUnit(LoopUnit),
}

/// A branch whose delay slots are running.
struct Jump {
    /// The first cycle after its slots.
    cycle: u64,
    target: u32,
}

/// The DSP with its memory.
#[derive(Default)]
pub struct Simulator {
    /// The words that exist, by address.
    pub memory: HashMap<u32, u32>,
    /// The bundles that have run.
    pub cycles: u64,
    registers: Vec<u32>,
    loop_unit: LoopUnit,
    /// The results that are on their way, each with the cycle in which it can first be read.
    in_flight: Vec<(u64, Write)>,
    /// The units that are taken, each with the cycle in which it is free again.
    taken: Vec<(u64, &'static str)>,
    jump: Option<Jump>,
}

fn holds(code: u32, a: u32, b: u32) -> bool {
    let condition = CONDITIONS[code as usize % CONDITIONS.len()];
    let order = if condition.is_signed() { a.cast_signed().cmp(&b.cast_signed()) } else { a.cmp(&b) };
    match condition {
        Condition::Eq => order.is_eq(),
        Condition::Ne => order.is_ne(),
        Condition::Slt | Condition::Ult => order.is_lt(),
        Condition::Sge | Condition::Uge => order.is_ge(),
        Condition::Sgt | Condition::Ugt => order.is_gt(),
        _ => order.is_le(),
    }
}

impl Simulator {
    /// Makes `words` exist from `address` on.
    pub fn write(&mut self, address: u32, words: impl IntoIterator<Item = u32>) {
        self.memory.extend((address..).step_by(WORD_BYTES as usize).zip(words));
    }

    /// Calls the entry of `image` with up to four arguments, and returns its result.
    pub fn call(&mut self, image: &Image, arguments: &[u32]) -> Result<u32, Fault> {
        self.write(Image::START, image.bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes));
        self.write(STACK_TOP - STACK_BYTES, vec![0; (STACK_BYTES / WORD_BYTES) as usize]);
        // No two registers start alike, so that reading the wrong one shows.
        self.registers = (0xdead_0000..).take(REGISTER_COUNT).collect();
        self.registers[..arguments.len()].copy_from_slice(arguments);
        self.registers[LR.index()] = EXIT;
        self.registers[SP.index()] = STACK_TOP;
        let on_entry = self.registers.clone();

        let mut address = image.entry;
        while address != EXIT {
            address = self.run_bundle(address)?;
            if self.cycles > MAX_CYCLES {
                return Err(Fault::Timeout);
            }
        }
        let is_kept = self.registers[FIRST_CALLEE_SAVED..] == on_entry[FIRST_CALLEE_SAVED..];
        if is_kept { Ok(self.registers[0]) } else { Err(Fault::BrokenConvention) }
    }

    fn read(&self, address: u32) -> Result<u32, Fault> {
        self.memory.get(&address).copied().ok_or(Fault::NoMemory(address))
    }

    /// The address after the bundle at `address`.
    fn end_of_bundle(&self, address: u32) -> Result<u32, Fault> {
        match bundle_bytes(self.read(address)?) {
            0 => Err(Fault::NoBundle(address)),
            bytes => Ok(address + bytes),
        }
    }

    /// Runs one cycle, and returns the address of the next bundle.
    fn run_bundle(&mut self, start: u32) -> Result<u32, Fault> {
        let end = self.end_of_bundle(start)?;
        let mut address = start;
        let mut issued = 0;
        while address < end {
            let inst = decode(|offset| self.read(address + offset).ok()).ok_or(Fault::NoBundle(start))?;
            issued += 1;
            let timing = self.take_unit(&inst).filter(|_| issued <= ISSUE_WIDTH).ok_or(Fault::NoUnit(start))?;
            for write in self.execute(&inst, address, start)? {
                self.in_flight.push((self.cycles + u64::from(timing.latency), write));
            }
            address += inst.bytes;
        }

        self.cycles += 1;
        let now = self.cycles;
        self.taken.retain(|&(free_at, _)| free_at > now);
        for (_, write) in self.in_flight.extract_if(.., |(lands_at, _)| *lands_at == now) {
            match write {
                Write::Register { number, value } => self.registers[number as usize % REGISTER_COUNT] = value,
                Write::Memory { address, value } => {
                    *self.memory.get_mut(&address).ok_or(Fault::NoMemory(address))? = value;
                }
                Write::LoopUnit(unit) => self.loop_unit = unit,
            }
        }
        Ok(self.jump.take_if(|jump| jump.cycle == now).map_or(end, |jump| jump.target))
    }

    /// The timing of `inst`, if its unit is free.
    fn take_unit(&mut self, inst: &Decoded) -> Option<&'static Timing> {
        let (_, row) = row_of(inst.opcode)?;
        let timing = TIMINGS.iter().find(|timing| timing.name == row.timing)?;
        self.taken.push((self.cycles + u64::from(timing.busy), timing.unit.name));
        let users = self.taken.iter().filter(|&&(_, unit)| unit == timing.unit.name).count();
        (users <= timing.unit.count as usize).then_some(timing)
    }

    /// Issues `inst`, which lies at `address` in `bundle`, and returns what it will write.
    fn execute(&mut self, inst: &Decoded, address: u32, bundle: u32) -> Result<Vec<Write>, Fault> {
        let registers = &self.registers;
        let field = |index: usize| inst.fields[index];
        let value = |index: usize| registers[field(index) as usize];
        let upper_half = |index: usize| registers[field(index) as usize | 1];
        let accessed = |word: u32| value(1).wrapping_add(field(2)).wrapping_add(word * WORD_BYTES);
        let results = match inst.opcode {
            NOP => vec![],
            MOV => vec![value(1)],
            MOV2 => vec![value(1), upper_half(1)],
            MOVI | MOVA => vec![field(1)],
            ADDI | ADDRESS => vec![value(1).wrapping_add(field(2))],
            ADD => vec![value(1).wrapping_add(value(2))],
            SUB => vec![value(1).wrapping_sub(value(2))],
            AND => vec![value(1) & value(2)],
            OR => vec![value(1) | value(2)],
            XOR => vec![value(1) ^ value(2)],
            SHL => vec![value(1).wrapping_shl(value(2))],
            SHR => vec![value(1).wrapping_shr(value(2))],
            SAR => vec![value(1).cast_signed().wrapping_shr(value(2)).cast_unsigned()],
            SET => vec![holds(field(3), value(1), value(2)).into()],
            MOVIF => vec![if value(2) & 1 == 1 { value(3) } else { value(1) }],
            MUL => vec![value(1).wrapping_mul(value(2))],
            MAC => vec![value(1).wrapping_add(value(2).wrapping_mul(value(3)))],
            DIVU => vec![value(1).checked_div(value(2)).unwrap_or(0)],
            LOAD => vec![self.read(accessed(0))?],
            LOAD2 => vec![self.read(accessed(0))?, self.read(accessed(1))?],
            STORE => return Ok(vec![Write::Memory { address: accessed(0), value: value(0) }]),
            STORE2 => {
                let halves = (0..).zip([value(0), upper_half(0)]);
                return Ok(halves.map(|(word, value)| Write::Memory { address: accessed(word), value }).collect());
            }
            LOOP => {
                let unit = LoopUnit { counter: value(0), step: field(1), limit: value(2), condition_code: field(3) };
                return Ok(vec![Write::LoopUnit(unit)]);
            }
            _ => return self.branch(inst, address, bundle),
        };
        Ok((0..).zip(results).map(|(word, value)| Write::Register { number: field(0) + word, value }).collect())
    }

    /// As [`Self::execute`], for a branch, a call or a return.
    fn branch(&mut self, inst: &Decoded, address: u32, bundle: u32) -> Result<Vec<Write>, Fault> {
        if self.jump.is_some() {
            return Err(Fault::BranchInDelaySlot(bundle));
        }
        let delay_slots = if inst.opcode == ENDLOOP { 0 } else { DELAY_SLOTS };
        let after_slots = (0..=delay_slots).try_fold(bundle, |bundle, _| self.end_of_bundle(bundle))?;
        let field = |index: usize| inst.fields[index];
        let value = |index: usize| self.registers[field(index) as usize];
        let target_if = |is_taken, index| if is_taken { address.wrapping_add(field(index)) } else { after_slots };
        let mut writes = Vec::new();
        let target = match inst.opcode {
            GOTO => target_if(true, 0),
            BR => target_if(holds(field(2), value(0), value(1)), 3),
            BRI => target_if(holds(field(2), value(0), field(1)), 3),
            ENDLOOP => {
                let mut unit = self.loop_unit;
                unit.counter = unit.counter.wrapping_add(unit.step);
                writes.push(Write::LoopUnit(unit));
                target_if(holds(unit.condition_code, unit.counter, unit.limit), 0)
            }
            CALL => {
                writes.push(Write::Register { number: LR.index() as u32, value: after_slots });
                field(0)
            }
            RET => self.registers[LR.index()],
            _ => return Err(Fault::NoBundle(bundle)),
        };
        self.jump = Some(Jump { cycle: self.cycles + 1 + u64::from(delay_slots), target });
        Ok(writes)
    }
}
