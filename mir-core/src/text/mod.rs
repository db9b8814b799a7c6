//! The text form of a program, in `.mir` files. It loses nothing, so compilation can stop and resume at any pass.
//!
//! ```
//! let text = "mir 1
//!     function @double(i64) -> (i64) {
//!     bb.0:
//!       %x:i64 = G_ARGUMENTS
//!       %y:i64 = G_MUL %x, i64 2
//!       G_RETURN %y
//!     }";
//! let program = mir_core::text::parse_for(text, &mir_core::Isa::generic())?;
//! assert!(mir_core::text::print(&program).contains("%1:i64 = G_MUL %0, %2(i64 2)"));
//! # Ok::<(), mir_core::Error>(())
//! ```

mod debug;
mod lexer;
mod parse_function;
mod parse_instruction;
mod parse_module;
mod parser;
mod print_function;
mod print_instruction;
mod print_module;
mod variables;
mod writer;

use std::sync::Arc;

use crate::saved::{self, save_function, save_module};
use crate::{Attributes, Error, Function, Inst, Isa, Module, Program};

/// Gives the instruction set that a saved function names. It is told the module, that name and the function's
/// attributes, which hold the processor and its features. Functions that name none are generic.
pub type Resolver<'a> = dyn Fn(&Module, &str, &Attributes) -> Result<Arc<Isa>, Error> + 'a;

/// Reads a program, and asks `resolver` for the instruction sets that it names. The result is not yet verified.
pub fn parse(text: &str, resolver: &Resolver<'_>) -> Result<Program, Error> {
    let document = parser::Parser::new(text)?.document()?;
    saved::load(document, text.len(), resolver)
}

/// As [`parse`], for a program whose functions are generic or belong to `isa`.
pub fn parse_for(text: &str, isa: &Arc<Isa>) -> Result<Program, Error> {
    parse(text, &resolver_for(isa))
}

/// The whole file: [`print_module`], then [`print_function`] of each function.
pub fn print(program: &Program) -> String {
    let functions = program.functions.iter().map(|function| print_function(function, &program.module));
    functions.fold(print_module(&program.module), |text, function| text + &function)
}

/// The start of a file: the format version and all that functions share.
pub fn print_module(module: &Module) -> String {
    print_module::print(&save_module(module))
}

/// One function, after an empty line.
pub fn print_function(function: &Function, module: &Module) -> String {
    print_function::print(&save_function(function, module), function.isa())
}

/// Each block with its label, in the order of the layout.
pub fn print_blocks(function: &Function, module: &Module) -> Vec<String> {
    print_function::print_blocks(&save_function(function, module), function.isa())
}

/// One instruction, which must be in a block, for a message. It takes time in the size of the function.
pub fn print_instruction(function: &Function, module: &Module, inst: Inst) -> String {
    let saved = save_function(function, module);
    let insts = function.all_insts().zip(saved.blocks.iter().flat_map(|block| &block.instructions));
    let mut text = String::new();
    for (_, found) in insts.filter(|&(other, _)| other == inst) {
        print_instruction::Printer::new(&saved, function.isa()).inst(&mut text, found);
    }
    text.trim().into()
}

pub(crate) fn resolver_for(isa: &Arc<Isa>) -> impl Fn(&Module, &str, &Attributes) -> Result<Arc<Isa>, Error> {
    move |_, name, _| {
        let wrong = || Error::input(format!("the instruction set is `{name}`, and only `{}` is known", isa.name()));
        (name == isa.name()).then(|| isa.clone()).ok_or_else(wrong)
    }
}

/// Where the content of `text` starts: after its byte order mark, if it has one.
pub(crate) fn content_start(text: &str) -> usize {
    text.strip_prefix('\u{feff}').map_or(0, |content| text.len() - content.len())
}
