//! The intrinsics that ask about the frame or change it, in the same way on every target.

use mir_core::{Error, Function, Inst, Opcode, Operand, PReg};

use super::Lowering;

/// It makes a function save every register that its caller may hold a value in.
const SAVE_REGISTERS: &str = "eh.unwind.init";
/// It gives the stack pointer as it was before the call of this function.
const FRAME_BASE: &str = "eh.dwarf.cfa";
/// The name of a register follows.
const READ_REGISTER: &str = "read_register.";

/// Whether the intrinsic `name` is lowered here, so that no target sees it.
pub(crate) fn lowers_intrinsic(name: &str) -> bool {
    matches!(name, SAVE_REGISTERS | FRAME_BASE) || name.starts_with(READ_REGISTER)
}

/// A definition of each callee-saved register but the frame pointer.
pub(crate) fn callee_saved_definitions(function: &Function, frame_pointer: PReg) -> Vec<Operand> {
    let file = function.isa().registers();
    let units = file.callee_saved() & !file.reserved() & !file.unit_set(frame_pointer);
    units.iter().map(|unit| Operand::implicit_def(file.register_of_unit(unit))).collect()
}

impl Lowering<'_> {
    /// Lowers `inst` if it is one of these, and returns whether it needs a frame pointer.
    pub(super) fn lower_intrinsic(&self, function: &mut Function, inst: Inst) -> Result<bool, Error> {
        let (result, name, argument) = match *function.operands(inst) {
            [Operand::Name(name)] => (None, name, None),
            [result, Operand::Name(name)] => (result.vreg(), name, None),
            [result, Operand::Name(name), argument] => (result.vreg(), name, argument.vreg()),
            _ => return Ok(false),
        };
        let is_zero = argument.and_then(|argument| function.int(argument)) == Some(0);
        match (function.name(name), result.filter(|&result| function.ty(result) == self.abi.word)) {
            ("frameaddress" | "eh.sjlj.setjmp", _) => return Ok(true),
            ("returnaddress", _) => return Ok(!is_zero),
            (SAVE_REGISTERS, _) if result.is_none() => {
                let mut operands = callee_saved_definitions(function, self.abi.frame_pointer);
                operands.insert(0, Operand::Asm(function.add_inline_asm(Default::default())));
                function.rewrite(inst, Opcode::INLINE_ASM, &operands);
                return Ok(true);
            }
            (FRAME_BASE, Some(result)) if is_zero => {
                let slot = function.frame.add_incoming(0, self.abi.word_bytes(), self.abi.word.bytes());
                let address = self.slot_address(function, slot, 0);
                function.rewrite(inst, Opcode::COPY, &[Operand::def(result), address.into()]);
            }
            (name, result) if let Some(register) = name.strip_prefix(READ_REGISTER) => {
                let is_stack_pointer = self.hooks.asm_register(register) == Some(self.abi.stack_pointer);
                let Some(result) = result.filter(|_| is_stack_pointer) else {
                    return Err(Error::input("only the whole stack pointer can be read as a named register"));
                };
                function.rewrite(inst, Opcode::G_STACK_SAVE, &[Operand::def(result)]);
            }
            _ => {}
        }
        Ok(false)
    }
}
