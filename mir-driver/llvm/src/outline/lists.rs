//! The spelling of LLVM's special lists.

use super::Scanner;
use super::index::Global;
use crate::Result;
use crate::top::lists::List;
use crate::types::Ty;

impl Scanner<'_> {
    pub(super) fn special_variable(&mut self, global: &Global) -> Result {
        let name = global.name.show(self.parser.text);
        let Some(list) = List::named(name.as_bytes(), global.start)? else { return Ok(()) };
        self.parser.word();
        let ty = self.parser.sized_type()?;
        if self.parser.blank().is_some() {
            return Ok(());
        }
        let closing = self.parser.open_aggregate(ty)?;
        let mut index = 0;
        while let Some(member) = self.parser.types.member(ty, index) {
            if index != 0 {
                self.parser.expect(b',')?;
            }
            index += 1;
            if list.has_initialisers() {
                self.initialiser(list, member.ty)?;
            } else {
                let symbol = self.symbol_operand()?;
                self.top.add_used(list, symbol);
            }
        }
        self.parser.expect_each(closing)
    }

    /// Parses `{ i32 priority, ptr function, ptr associated }`.
    fn initialiser(&mut self, list: List, ty: Ty) -> Result {
        self.parser.expect_type(ty)?;
        if self.parser.blank().is_some() {
            return Ok(());
        }
        self.parser.expect(b'{')?;
        self.parser.expect_type(Ty::I32)?;
        let priority = self.parser.number()?;
        self.parser.expect(b',')?;
        let function = self.symbol_operand()?;
        self.parser.expect(b',')?;
        let associated = self.symbol_operand()?;
        self.top.add_initialiser(list, priority, [function, associated]);
        self.parser.expect(b'}')
    }
}
