//! The pass `clear-upper-halves`: `vzeroupper` wherever control may leave for code that uses SSE.
//!
//! While the upper half of a `ymm` register is in use, many processors run SSE's instructions slowly. So a call or a
//! return that an instruction on 256 bits can reach gets a `vzeroupper`, unless it passes such a register. That loses
//! no value, as the clobber sets keep only 16 bytes of a register across a call.
//!
//! The same walk calls `keep_upper_halves_before` on the other instructions. Where one of them reads an upper half, that
//! takes VEX from the moves before it, which would clear the half.

use mir_core::{
    Block, Context, Convention, Error, Function, IdMap, Inst, OpcodeFlags, Operand, Pass, Position, Properties,
    Transform,
};

use crate::registers::{UPPER_HALVES, VEC256};
use crate::select::{has_ymm, keep_upper_halves_before};
use crate::table::{VZEROALL, VZEROUPPER};

const CLEAR: Transform = Transform::new("clear-upper-halves.insert", "`vzeroupper` instructions inserted");

pub(crate) struct ClearUpperHalves {
    has_avx: bool,
    /// Whether an upper half may be in use where the block starts.
    is_dirty_on_entry: IdMap<Block, bool>,
    pending: Vec<Block>,
}

/// What an instruction means for the upper halves.
enum Effect {
    None,
    Dirties,
    Clears,
    /// It leaves the function, for good or for a while, and passes nothing in them.
    Leaves,
}

fn effect(function: &Function, inst: Inst) -> Effect {
    let (row, operands) = (function.info(inst), function.operands(inst));
    if row.flags.intersects(OpcodeFlags::CALL | OpcodeFlags::RETURN) {
        let passes_upper_half =
            operands.iter().filter_map(Operand::preg).any(|register| UPPER_HALVES.contains(&register));
        return if passes_upper_half { Effect::Dirties } else { Effect::Leaves };
    }
    let has_wide_operand = |operand: &Operand| match *operand {
        Operand::Asm(asm) => function.inline_asm(asm).operands.iter().any(|named| named.ty.bits() > 128),
        _ => false,
    };
    match function.opcode(inst) {
        VZEROUPPER | VZEROALL => Effect::Clears,
        opcode if opcode.is_inline_asm() && operands.iter().any(has_wide_operand) => Effect::Dirties,
        _ if row.operands.iter().any(|shape| shape.class() == Some(VEC256)) => Effect::Dirties,
        _ => Effect::None,
    }
}

impl ClearUpperHalves {
    pub(crate) fn new(has_avx: bool) -> Self {
        Self { has_avx, is_dirty_on_entry: IdMap::default(), pending: Vec::new() }
    }

    /// Clears the halves before each way out of `block` that needs it, and says whether they are in use at its end.
    fn visit(&self, function: &mut Function, block: Block, context: &mut Context<'_>) -> bool {
        let mut is_dirty = self.is_dirty_on_entry[block];
        // The caller of a `preserve_allcc` function may keep values in whole `ymm` registers.
        let may_clear = function.signature.convention != Convention::PreserveAll && context.allows(CLEAR);
        let mut cursor = function.cursor(block);
        while let Some(inst) = cursor.next(function) {
            match effect(function, inst) {
                Effect::Dirties => is_dirty = true,
                Effect::Clears => is_dirty = false,
                Effect::Leaves if is_dirty && may_clear => {
                    let location = function.location(inst);
                    function.insert(Position::Before(inst), VZEROUPPER, &[], location);
                    context.record(CLEAR, function, location);
                    is_dirty = false;
                }
                Effect::Leaves => {}
                Effect::None => keep_upper_halves_before(function, inst),
            }
        }
        is_dirty
    }
}

impl Pass for ClearUpperHalves {
    fn name(&self) -> &'static str {
        "clear-upper-halves"
    }

    fn requires(&self) -> Properties {
        Properties::ALLOCATED
    }

    fn transforms(&self) -> &'static [Transform] {
        &[CLEAR]
    }

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        if !self.has_avx {
            return Ok(());
        }
        self.is_dirty_on_entry.reset(function.block_count(), false);
        self.is_dirty_on_entry[function.entry()] = has_ymm(&function.signature.params);
        self.pending.extend(function.layout());
        // A block is visited again when its entry turns dirty, which happens once at most.
        while let Some(block) = self.pending.pop() {
            if self.visit(function, block, context) {
                for &successor in function.successors(block) {
                    if !std::mem::replace(&mut self.is_dirty_on_entry[successor], true) {
                        self.pending.push(successor);
                    }
                }
            }
        }
        Ok(())
    }
}
