//! One walk that finds the instructions and blocks for all the steps before selection proper.

use mir_core::{Block, Function, Inst, Opcode};

use crate::calls::may_need_lowering;

/// Each list is in layout order.
#[derive(Default)]
pub(super) struct Candidates {
    /// What the calling convention may change.
    pub(super) pending: Vec<Inst>,
    pub(super) products: Vec<Inst>,
    pub(super) extensions: Vec<Inst>,
    /// The blocks that store several constants.
    pub(super) storing: Vec<Block>,
}

impl Candidates {
    #[inline(never)]
    pub(super) fn find(&mut self, function: &Function) {
        self.pending.clear();
        self.products.clear();
        self.extensions.clear();
        self.storing.clear();
        for &block in function.layout() {
            let mut constant_stores = 0;
            for inst in function.insts(block) {
                let opcode = function.opcode(inst);
                if may_need_lowering(function, inst) {
                    self.pending.push(inst);
                    if matches!(opcode, Opcode::G_SEXT | Opcode::G_ZEXT) {
                        self.extensions.push(inst);
                    }
                } else if opcode == Opcode::G_STORE {
                    constant_stores += usize::from(function.is_constant(function.value(inst, 0)));
                } else if opcode == Opcode::G_MUL {
                    self.products.push(inst);
                }
            }
            if constant_stores > 1 {
                self.storing.push(block);
            }
        }
    }
}

/// The blocks that compute at least `count` vectors. No other can have that many live.
pub(super) fn blocks_with_vectors(function: &Function, count: usize) -> Vec<Block> {
    let has_enough = |&block: &Block| {
        let first_values = function.insts(block).filter_map(|inst| function.operands(inst).first()?.vreg());
        first_values.filter(|&value| function.ty(value).is_vector()).count() >= count
    };
    function.layout().iter().copied().filter(has_enough).collect()
}
