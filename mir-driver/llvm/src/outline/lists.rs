//! LLVM's special lists: of constructors, of destructors, of symbols to keep and of libraries to link.

use mir_core::Initialiser;

use super::Scanner;
use super::index::Global;
use crate::types::Ty;
use crate::{Result, refuse};

impl Scanner<'_> {
    pub(super) fn special_variable(&mut self, global: &Global) -> Result {
        let name = global.name.show(self.parser.text);
        match name.as_str() {
            "llvm.global_ctors" | "llvm.global_dtors" | "llvm.used" | "llvm.compiler.used" => {}
            "llvm.global.annotations" => return Ok(()),
            _ => return refuse(global.start, format_args!("the variable `@{name}` is not supported")),
        }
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
            if name.ends_with("used") {
                if let Some(symbol) = self.symbol_operand()? {
                    self.top.module[symbol].is_retained |= name == "llvm.used";
                    self.used.push(symbol);
                }
            } else {
                let initialiser = self.initialiser(member.ty)?;
                let module = &mut self.top.module;
                let list = if name == "llvm.global_ctors" { &mut module.constructors } else { &mut module.destructors };
                list.extend(initialiser);
            }
        }
        self.parser.expect_each(closing)
    }

    pub(super) fn dependent_libraries(&mut self) -> Result {
        let (text, index) = (self.parser.text, self.parser.index);
        let Some(list) = index.dependent_libraries else { return Ok(()) };
        let mut references = list.items(text);
        while let Some(mut reference) = references.next()? {
            let at = reference.at;
            let Some(mut item) = reference.node(index)?.items(text).next()? else {
                return refuse(at, "a dependent library needs a name");
            };
            item.expect(b'!')?;
            let name = item.string()?;
            self.top.module.dependent_libraries.push(item.decode(name)?.into());
        }
        Ok(())
    }

    /// Parses `{ i32 priority, ptr function, ptr associated }`.
    fn initialiser(&mut self, ty: Ty) -> Result<Option<Initialiser>> {
        self.parser.expect_type(ty)?;
        if self.parser.blank().is_some() {
            return Ok(None);
        }
        self.parser.expect(b'{')?;
        self.parser.expect_type(Ty::I32)?;
        let priority = self.parser.number()?.min(u16::MAX.into()) as u16;
        self.parser.expect(b',')?;
        let function = self.symbol_operand()?;
        self.parser.expect(b',')?;
        let associated = self.symbol_operand()?;
        self.parser.expect(b'}')?;
        Ok(function.map(|function| {
            let mut initialiser = Initialiser::new(function);
            (initialiser.priority, initialiser.associated) = (priority, associated);
            initialiser
        }))
    }
}
