//! Ties the builder's variables and slots to the variables of the source program, for debuggers.

use super::variables::Merges;
use super::{Builder, Variable};
use crate::{
    Assignments, Block, BlockOrder, Cell, CellInfo, Constant, DebugId, DebugTag, Dominators, Error, Inst, Module,
    Opcode, Position, Session, VReg,
};

/// From some place on, `cell` holds `value`.
pub(super) struct Assignment {
    block: Block,
    /// The instruction before that place; none at the start of the block.
    after: Option<Inst>,
    cell: Cell,
    value: VReg,
}

/// A debugger shows a variable only at instructions that have a [line](Builder::set_line) in its scope.
///
/// ```
/// use mir_core::{Builder, DebugEncoding, DebugUnit, Module, Signature, SourceFile, SourceLine, Type};
///
/// let mut module = Module::new("x86_64-unknown-linux-gnu");
/// let file = module.files.push(SourceFile::new("/src", "double.toy"));
/// module.debug_unit = Some(DebugUnit::new(file, "toy 1.0", DebugUnit::C));
/// let int = module.debug.base_type("int", 8, DebugEncoding::Signed);
/// let scope = module.debug.function("double", Some(int), &[int], SourceLine::new(file, 1, 1));
/// let at = |line| SourceLine::new(file, line, 1).in_scope(scope);
///
/// let mut b = Builder::new(module.define_function("double"), Signature::new(&[Type::I64], &[Type::I64]));
/// b.set_line(at(1));
/// let n = b.named_variable(b.param(0), module.debug.parameter("n", int, 0, at(1)));
/// b.set_line(at(2));
/// let value = b.get(n);
/// let twice = b.add(value, value);
/// b.ret(&[twice]);
/// b.finish(&module)?;
/// # Ok::<(), mir_core::Error>(())
/// ```
impl Builder {
    /// As [`Self::variable`], for one that a debugger shows as the source's variable `described`.
    #[track_caller]
    pub fn named_variable(&mut self, initial: VReg, described: DebugId) -> Variable {
        let variable = self.tables.variables.add(self.function.ty(initial));
        let cell = self.function.variables_mut().cells.push(CellInfo::new(described, None));
        self.cell_for_variable.insert(variable, cell);
        self.set(variable, initial);
        variable
    }

    /// Says that the source's variable `described` lives at `address`, which [`Self::stack_slot`] has given.
    #[track_caller]
    pub fn name_slot(&mut self, address: VReg, described: DebugId) {
        match self.function.constant(address) {
            Some(Constant::Slot(slot, 0)) => {
                self.function.variables_mut().declare(CellInfo::new(described, None), slot, self.address_type);
            }
            _ => self.note_mistake(format!("{address} is given a name, but is not the address of a slot")),
        }
    }

    /// Notes that `variable` becomes `value` at the end of `block`, if it is named.
    #[inline]
    pub(super) fn note_assignment(&mut self, block: Block, variable: Variable, value: VReg) {
        if let Some(&cell) = self.cell_for_variable.get(&variable) {
            self.assignments.push(Assignment { block, after: self.function.last_inst(block), cell, value });
        }
    }

    /// Gives the function what its named variables hold where. It is complete but for that.
    pub(super) fn describe_variables(
        &mut self,
        module: &Module,
        order: &BlockOrder,
        merges: &Merges,
    ) -> Result<(), Error> {
        let Some(variables) = self.function.variables() else { return Ok(()) };
        let is_variable = |id| module.debug.get(id).is_some_and(|entry| entry.tag == DebugTag::Variable);
        if let Some(cell) = variables.cells.values().iter().find(|cell| !is_variable(cell.variable)) {
            return Err(Error::input(format!("the debug entry {} is not that of a local variable", cell.variable)));
        }
        // Where paths meet, a variable that is read later has a value of its own.
        let merged = merges.merged().filter_map(|(block, variable, value)| {
            Some(Assignment { block, after: None, cell: *self.cell_for_variable.get(&variable)?, value })
        });
        let mut assignments = Assignments::default();
        let function = &mut self.function;
        for Assignment { block, after, cell, value } in merged.chain(self.assignments.drain(..)) {
            let first = || function.insts(block).find(|&inst| function.opcode(inst) != Opcode::PHI);
            let next = order.is_reachable(block).then(|| after.map_or_else(first, |inst| function.next_inst(inst)));
            if let Some(next) = next.flatten() {
                assignments.assign(Position::Before(next), cell, function.value_term(merges.resolve(value)));
            }
        }
        let dominators = Session::default().context(module).analysis::<Dominators>(function);
        assignments.apply(function, &dominators);
        function.settle_variables();
        Ok(())
    }
}
