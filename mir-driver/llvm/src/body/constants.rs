//! Constants as operands. An expression is read like the instruction of its name, and folds if that one does.

use mir_core::{BlockFlags, Constant, InstFlags, Label, MemoryBase, Opcode, SymbolKind, Type, VReg};

use super::Body;
use super::values::{Parts, Value};
use crate::syntax::attributes::check_value_type;
use crate::syntax::literals::Literal;
use crate::types::Ty;
use crate::{Result, refuse};

/// How deeply the expressions and aggregates of one operand may nest.
const MAX_DEPTH: u32 = 32;

impl Body<'_> {
    pub(super) fn constant(&mut self, ty: Ty) -> Result<Value> {
        if ty.is_int()
            && let Some(number) = self.parser.small_integer()
        {
            return Ok(Value::of(ty, self.function.new_int(ty.mir, number)));
        }
        if ty.is_pointer() && self.parser.peek() == b'@' {
            let at = self.parser.at;
            let global = self.parser.global()?;
            return self.global_address(global, at);
        }
        self.rare_constant(ty)
    }

    #[inline(never)]
    fn rare_constant(&mut self, ty: Ty) -> Result<Value> {
        let at = self.parser.at;
        if ty.is_leaf()
            && let Some(literal) = self.parser.literal(ty)?
        {
            return Ok(Value::of(ty, self.literal_value(ty.mir, &literal)));
        }
        self.enter_constant()?;
        let value = match self.parser.peek() {
            _ if !ty.is_leaf() => self.aggregate_constant(ty)?,
            b'<' if ty.is_vector() => self.vector_constant(ty)?,
            b'a'..=b'z' => self.expression(ty)?,
            _ => return self.parser.expected_value(ty),
        };
        self.constant_depth -= 1;
        if value.ty != ty {
            return self.parser.wrong_type(at, &format!("type `{}`", self.parser.types.show(ty)), value.ty);
        }
        Ok(value)
    }

    /// Counts one more expression or aggregate around the cursor.
    pub(super) fn enter_constant(&mut self) -> Result {
        if self.constant_depth == MAX_DEPTH {
            return refuse(self.parser.at, format_args!("the operand nests deeper than the limit of {MAX_DEPTH}"));
        }
        self.constant_depth += 1;
        Ok(())
    }

    fn literal_value(&mut self, ty: Type, literal: &Literal) -> VReg {
        let constant = match literal {
            Literal::Undef => Constant::Undef,
            Literal::Int(bits) => Constant::Int(*bits),
            Literal::Bytes(bytes) => Constant::Bytes(self.function.add_bytes(bytes)),
        };
        self.function.new_constant(ty, constant)
    }

    /// The address of the global of that number, which is named at byte `at`.
    pub(super) fn global_address(&mut self, global: usize, at: usize) -> Result<Value> {
        let Some(symbol) = self.parser.index.globals[global].symbol else {
            return refuse(at, "an intrinsic has no address");
        };
        let label = Label::Symbol(symbol);
        let address = if self.top.module[symbol].kind == SymbolKind::ThreadLocal {
            let address = self.compute(Opcode::G_TLS_ADDRESS, InstFlags::empty(), self.address_type(), [label.into()]);
            self.origins.set_root(address, MemoryBase::Symbol(symbol));
            address
        } else {
            self.function.new_constant(self.address_type(), Constant::Address(label, 0))
        };
        Ok(Value::of(self.parser.pointer, address))
    }

    fn expression(&mut self, ty: Ty) -> Result<Value> {
        let at = self.parser.at;
        match self.parser.word() {
            b"dso_local_equivalent" => self.constant(self.parser.pointer),
            b"blockaddress" => {
                let (function, name) = self.parser.block_address()?;
                if function != self.global {
                    return refuse(at, "code cannot take the address of another function's block");
                }
                let block = self.block_named(name, at)?;
                self.function.block_mut(block).flags |= BlockFlags::ADDRESS_TAKEN;
                Ok(Value::of(
                    self.parser.pointer,
                    self.function.new_constant(self.address_type(), Constant::Address(Label::Block(block), 0)),
                ))
            }
            b"splat" if ty.is_vector() => {
                self.parser.expect(b'(')?;
                let lane = self.typed_as(ty.element())?.leaf();
                self.parser.expect(b')')?;
                Ok(Value::of(ty, self.apply(Opcode::G_SPLAT, ty.mir, [lane])))
            }
            b"null" | b"true" | b"false" => {
                self.parser.at = at;
                self.parser.expected_value(ty)
            }
            word => {
                let value = self.operation(word, at)?;
                self.parser.expect(b')').map(|()| value)
            }
        }
    }

    /// Parses the bracket that stands before the operands of a constant expression.
    #[inline]
    pub(super) fn open_operands(&mut self) -> Result {
        if self.constant_depth != 0 { self.parser.expect(b'(') } else { Ok(()) }
    }

    /// A vector of which some lanes are addresses.
    fn vector_constant(&mut self, ty: Ty) -> Result<Value> {
        self.parser.expect(b'<')?;
        let mut vector = self.function.new_constant(ty.mir, Constant::Undef);
        for index in 0..ty.mir.lanes() {
            self.parser.start_item(index.into(), ty.element())?;
            let (lane, index) = (self.leaf(ty.element())?, self.function.new_int(self.address_type(), index.into()));
            vector = self.apply(Opcode::G_INSERT_LANE, ty.mir, [vector, lane, index]);
        }
        self.parser.expect(b'>').map(|()| Value::of(ty, vector))
    }

    fn aggregate_constant(&mut self, ty: Ty) -> Result<Value> {
        check_value_type(&self.parser.types, ty, self.parser.at)?;
        if let Some(blank) = self.parser.blank() {
            return self.build(ty, |body, leaf| body.literal_value(leaf.mir, &blank));
        }
        let mut parts = Parts::new();
        if let Some(bytes) = self.parser.byte_string(ty)? {
            parts.extend(bytes.into_iter().map(|byte| self.function.new_int(Type::I8, byte.into())));
        } else {
            let (closing, mut index) = (self.parser.open_aggregate(ty)?, 0);
            while let Some(member) = self.parser.types.member(ty, index) {
                self.parser.start_item(index, member.ty)?;
                let value = self.value(member.ty)?;
                parts.extend(self.parts(value));
                index += 1;
            }
            self.parser.expect_each(closing)?;
        }
        Ok(self.gather(ty, &parts))
    }
}
