//! Constants as operands. An expression is lowered like the instruction of its name, and folds if that one does.

use mir_core::{Block, BlockFlags, Constant, InstFlags, Label, MemoryBase, Opcode, Symbol, SymbolKind, Type, VReg};

use super::Lowerer;
use super::values::{Parts, Value};
use crate::literal::Literal;
use crate::types::Ty;
use crate::{Result, refuse};

/// How deeply the expressions and aggregates of one operand may nest.
pub(crate) const MAX_CONSTANT_DEPTH: u32 = 32;

impl Lowerer<'_> {
    /// The integer or pointer of type `ty` with the low bits of `bits`.
    #[inline(always)]
    pub(crate) fn number(&mut self, ty: Ty, bits: i64) -> Value {
        Value::of(ty, self.function.new_int(ty.mir, bits))
    }

    /// `literal` as a scalar or vector, or as each leaf of an aggregate.
    pub(crate) fn literal(&mut self, ty: Ty, literal: &Literal) -> Result<Value> {
        // A phi may bring an undefined pointer to a safepoint, and a collector must not find garbage there.
        let for_leaf =
            |leaf: Ty| if leaf.is_managed() && matches!(literal, Literal::Undef) { &Literal::Int(0) } else { literal };
        self.build(ty, |this, leaf| this.literal_leaf(leaf.mir, for_leaf(leaf)))
    }

    fn literal_leaf(&mut self, ty: Type, literal: &Literal) -> VReg {
        let constant = match literal {
            Literal::Undef => Constant::Undef,
            Literal::Int(bits) => Constant::Int(*bits),
            Literal::Bytes(bytes) => Constant::Bytes(self.function.add_bytes(bytes)),
        };
        self.function.new_constant(ty, constant)
    }

    /// The address of the global with that symbol, which is named at byte `at`. An intrinsic has no symbol.
    #[inline]
    pub(crate) fn global_address(&mut self, symbol: Option<Symbol>, at: usize) -> Result<Value> {
        let Some(symbol) = symbol else { return refuse(at, "an intrinsic has no address") };
        let label = Label::Symbol(symbol);
        let address = if self.top.module[symbol].kind == SymbolKind::ThreadLocal {
            let address = self.compute(Opcode::G_TLS_ADDRESS, InstFlags::empty(), self.address_type(), [label.into()]);
            self.origins.set_root(address, MemoryBase::Symbol(symbol));
            address
        } else {
            self.function.new_constant(self.address_type(), Constant::Address(label, 0))
        };
        Ok(Value::of(self.pointer, address))
    }

    pub(crate) fn block_address(&mut self, block: Block) -> Value {
        self.function.block_mut(block).flags |= BlockFlags::ADDRESS_TAKEN;
        let address = Constant::Address(Label::Block(block), 0);
        Value::of(self.pointer, self.function.new_constant(self.address_type(), address))
    }

    /// Notes that an initial value has the address of `block`, under the name `symbol`.
    pub(crate) fn export_block(&mut self, block: Block, symbol: Symbol) {
        let info = self.function.block_mut(block);
        info.symbol = Some(symbol);
        info.flags |= BlockFlags::ADDRESS_TAKEN;
    }

    /// The vector of type `ty` with `lane` in every lane.
    pub(crate) fn splat(&mut self, ty: Ty, lane: Value) -> Value {
        Value::of(ty, self.apply(Opcode::G_SPLAT, ty.mir, [lane.leaf()]))
    }

    /// The array of type `ty` with these bytes.
    pub(crate) fn byte_array(&mut self, ty: Ty, bytes: &[u8]) -> Value {
        let parts: Parts = bytes.iter().map(|&byte| self.function.new_int(Type::I8, byte.into())).collect();
        self.gather(ty, &parts)
    }

    /// The aggregate of type `ty` with these members.
    pub(crate) fn aggregate(&mut self, ty: Ty, members: &[Value]) -> Value {
        let parts: Parts = members.iter().flat_map(|&member| self.parts(member)).collect();
        self.gather(ty, &parts)
    }
}
