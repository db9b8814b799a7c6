//! The buffer into which assembly is printed, and the spelling of names in it.

use std::fmt::{self, Display, Write};

use mir_core::{Error, Function, Label, Linkage, Module, Opcode, Operand, Symbol};

use super::sections::has_local_alias;
use crate::Encoder;

/// The assembly text of one function. `write!(text, ...)` appends to it and cannot fail.
#[derive(Debug)]
pub struct Text<'a> {
    pub(crate) out: String,
    pub(crate) module: &'a Module,
    pub(crate) function: &'a Function,
    /// The symbols that [`Self::stand_in`] was asked for.
    pub(crate) stand_ins: Vec<Symbol>,
    /// For each piece of inline assembly so far, the error if the assembler refuses it.
    pub(crate) complaints: Vec<Error>,
}

impl<'a> Text<'a> {
    pub(crate) fn new(module: &'a Module, function: &'a Function) -> Self {
        Self { out: String::new(), module, function, stand_ins: Vec::new(), complaints: Vec::new() }
    }

    /// The assembly of one instruction of `function` alone, with those operands.
    pub fn of_instruction(
        encoder: &dyn Encoder,
        module: &'a Module,
        function: &'a Function,
        opcode: Opcode,
        operands: &[Operand],
    ) -> Result<String, Error> {
        let mut text = Self::new(module, function);
        encoder.print(opcode, operands, &mut text)?;
        Ok(text.out)
    }

    /// Appends `text`.
    pub fn push(&mut self, text: &str) {
        self.out.push_str(text);
    }

    /// Appends formatted text; `write!` calls this.
    pub fn write_fmt(&mut self, arguments: fmt::Arguments) {
        self.out.write_fmt(arguments).expect("writing to a string succeeds");
    }

    /// The name of `label` for the assembler, quoted if need be. A branch target is a [`Label::Block`].
    pub fn label(&self, label: Label) -> impl Display + use<'a> {
        let (module, function) = (self.module, self.function);
        let owner = function.symbol.index();
        fmt::from_fn(move |out| match label {
            Label::Symbol(symbol) if has_local_alias(module, symbol) => local_alias_name(symbol).fmt(out),
            Label::Symbol(symbol) if needs_stand_in(module, symbol) => stand_in_name(symbol).fmt(out),
            Label::Symbol(symbol) => symbol_name(module, symbol).fmt(out),
            Label::Library(name) => quoted(function.name(name)).fmt(out),
            Label::Constant(bytes) => write!(out, ".LCPI{owner}_{}", bytes.index()),
            Label::JumpTable(table) => write!(out, ".LJTI{owner}_{}", table.index()),
            Label::Block(block) => write!(out, ".LBB{owner}_{}", block.index()),
            _ => unreachable!("a label of an unknown kind"),
        })
    }

    /// The function's own symbol, for a directive that describes it. [`Self::label`] may give another name for it.
    pub fn function_name(&self) -> impl Display + use<'a> {
        symbol_name(self.module, self.function.symbol)
    }

    /// Another name for `symbol`, for where the assembler would take its own for a keyword.
    pub fn stand_in(&mut self, symbol: Symbol) -> impl Display + use<> {
        self.stand_ins.push(symbol);
        stand_in_name(symbol)
    }

    /// Appends `+offset` or `-offset`, or nothing for zero.
    pub fn push_offset(&mut self, offset: i32) {
        if offset != 0 {
            write!(self, "{offset:+}");
        }
    }

    /// Appends a number or a label as an operand of inline assembly, plain or with the modifier `c` or `n`, which mean
    /// the same on every target. It refuses any other operand or modifier.
    pub fn push_asm_constant(&mut self, operand: Operand, modifier: Option<char>) -> Result<(), Error> {
        match (operand, modifier) {
            (Operand::Imm(number), None | Some('c')) => write!(self, "{number}"),
            (Operand::Imm(number), Some('n')) => write!(self, "{}", number.wrapping_neg()),
            (Operand::Label { label, offset, .. }, None | Some('c')) => {
                write!(self, "{}", self.label(label));
                self.push_offset(offset);
            }
            _ => return Err(Self::unfit_modifier(modifier)),
        }
        Ok(())
    }

    /// The error for a modifier that does not suit its operand of inline assembly.
    pub fn unfit_modifier(modifier: Option<char>) -> Error {
        Error::input(format!("the modifier `{}` does not fit this operand", modifier.unwrap_or(' ')))
    }
}

fn is_plain(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.')
}

/// A name as the assembler reads it. Only a section's can hold a line feed; see [`is_unspellable`].
pub(crate) fn quoted(name: &str) -> impl Display {
    fmt::from_fn(move |out| {
        if name.bytes().all(is_plain) && name != "." && name.starts_with(|first: char| !first.is_ascii_digit()) {
            return out.write_str(name);
        }
        write!(out, "\"{}\"", name.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
    })
}

/// A string in quotes.
pub(crate) fn string(bytes: &[u8]) -> impl Display {
    fmt::from_fn(move |out| {
        out.write_char('"')?;
        for chunk in bytes.utf8_chunks() {
            for letter in chunk.valid().chars() {
                match letter {
                    '"' | '\\' => write!(out, "\\{letter}")?,
                    _ if letter.is_ascii_control() => write!(out, "\\{:03o}", letter as u8)?,
                    _ => out.write_char(letter)?,
                }
            }
            chunk.invalid().iter().try_for_each(|byte| write!(out, "\\{byte:03o}"))?;
        }
        out.write_char('"')
    })
}

/// The lines that assemble to `bytes`.
pub(crate) fn byte_list(bytes: &[u8]) -> impl Display {
    fmt::from_fn(move |out| {
        const BYTES_PER_LINE: usize = 64;
        // A line is a string if more than three quarters of it are printable.
        let is_text = |line: &[u8]| line.iter().filter(|byte| matches!(byte, b' '..=b'~')).count() * 4 > line.len() * 3;
        for line in bytes.chunks(BYTES_PER_LINE) {
            if line.is_ascii() && is_text(line) {
                writeln!(out, "\t.ascii {}", string(line))?;
            } else {
                write!(out, "\t.byte {}", line[0])?;
                line[1..].iter().try_for_each(|byte| write!(out, ",{byte}"))?;
                out.write_char('\n')?;
            }
        }
        Ok(())
    })
}

/// The label of a word that holds the address of `symbol`.
pub(crate) fn pointer_name(symbol: Symbol) -> impl Display {
    fmt::from_fn(move |out| write!(out, ".LPOINTER{}", symbol.index()))
}

/// Whether instructions name `symbol` through a `.weakref`: GNU as splits operands at commas even inside quotes.
pub(crate) fn needs_stand_in(module: &Module, symbol: Symbol) -> bool {
    let info = &module[symbol];
    info.linkage != Linkage::Private && !info.name().bytes().all(|byte| is_plain(byte) || byte == b'$')
}

pub(crate) fn stand_in_name(symbol: Symbol) -> impl Display {
    fmt::from_fn(move |out| write!(out, ".LREF{}", symbol.index()))
}

/// The name of the local alias of `symbol`, if it [has one](has_local_alias).
pub(crate) fn local_alias_name(symbol: Symbol) -> impl Display {
    fmt::from_fn(move |out| write!(out, ".LLOCAL{}", symbol.index()))
}

/// Whether no symbol can be spelled `name`. Assemblers read no escape for a line feed there, and GNU as takes what
/// follows a bare one for a statement whenever its input buffer ends at it.
pub(crate) fn is_unspellable(name: &str) -> bool {
    name.is_empty() || name.contains('\n')
}

/// A symbol's name for the assembler. The emitter's own labels are `.L` and a capital letter, which no symbol gets.
pub(crate) fn symbol_name(module: &Module, symbol: Symbol) -> impl Display {
    let info = &module[symbol];
    let name = info.name();
    fmt::from_fn(move |out| {
        let is_private = info.linkage == Linkage::Private;
        let is_safe_suffix =
            || name.bytes().all(is_plain) && name.starts_with(|first: char| !first.is_ascii_uppercase());
        // The assembler gives such names a meaning: a section, a label of its own, or a symbol's version.
        let is_special = || name.starts_with('.') || name.contains('@') || is_unspellable(name);
        if is_private && is_safe_suffix() {
            write!(out, ".L{name}")
        } else if is_private || info.is_local() && is_special() {
            write!(out, ".LS{}", symbol.index())
        } else {
            quoted(name).fmt(out)
        }
    })
}
