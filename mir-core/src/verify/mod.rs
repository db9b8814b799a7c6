//! The verifier: every rule that a pass may rely on, for a function at any stage.
//!
//! Each group of rules relies on those before it, so nothing here panics on any function.

mod bundles;
mod expected;
mod flow;
mod generic;
mod module;
mod operands;
mod references;
mod reservations;
mod safepoints;
mod structural;
mod traps;
mod values;
mod variables;

use std::cell::Cell;

pub(crate) use generic::is_well_typed;

use self::generic::Addresses;
use crate::{Block, Error, Function, IdMap, Inst, Module, OpcodeFlags, Program, Properties, RegisterFile, Type, text};

/// Nothing, or the rule that is broken.
type Verdict = Result<(), String>;

macro_rules! ensure {
    ($holds:expr, $($message:tt)*) => {
        if !$holds {
            return Err($crate::verify::fault(format_args!($($message)*)));
        }
    };
}
use ensure;

/// It is out of line, so that the rules are small enough to be inlined.
#[cold]
#[inline(never)]
fn fault(message: std::fmt::Arguments<'_>) -> String {
    message.to_string()
}

struct Verifier<'a> {
    function: &'a Function,
    module: &'a Module,
    registers: &'a RegisterFile,
    addresses: Addresses,
    is_in_layout: IdMap<Block, bool>,
    /// Whether every id is known to be in range, so that instructions can be printed.
    can_print: bool,
    /// Whether a physical register is named anywhere, once all references are checked.
    has_physical_registers: Cell<bool>,
    /// The instruction that the error is about.
    culprit: Cell<Option<Inst>>,
}

impl Function {
    /// Checks every rule that holds at the function's [properties](Self::properties). The error is internal: a caller
    /// that verifies its input changes that with [`Error::with_kind`].
    pub fn verify(&self, module: &Module) -> Result<(), Error> {
        self.find_fault(module).map_err(|(error, _)| error)
    }

    /// As [`Self::verify`], with the instruction that is at fault, if one is.
    pub(crate) fn find_fault(&self, module: &Module) -> Result<(), (Error, Option<Inst>)> {
        self.check(module, Addresses(None))
    }

    fn check(&self, module: &Module, addresses: Addresses) -> Result<(), (Error, Option<Inst>)> {
        let mut verifier = Verifier {
            function: self,
            module,
            registers: self.isa().registers(),
            addresses,
            is_in_layout: IdMap::default(),
            can_print: false,
            has_physical_registers: Cell::new(false),
            culprit: Cell::new(None),
        };
        verifier.run().map_err(|error| (error.at(self.location), verifier.culprit.get()))
    }
}

impl Module {
    /// Checks symbols, variables and aliases. The error is internal, as that of [`Function::verify`].
    pub fn verify(&self) -> Result<(), Error> {
        self.mistake.clone().map_or_else(|| self.check().map_err(Error::internal), Err)
    }
}

impl Program {
    /// Verifies the module and every function, and checks that the functions are those that the module declares.
    pub fn verify(&self) -> Result<(), Error> {
        self.check(Addresses(None))
    }

    /// As [`Self::verify`], which takes `i16`, `i32` or `i64` for an address, on a target whose addresses are `address`.
    pub fn verify_with_address_type(&self, address: Type) -> Result<(), Error> {
        self.check(Addresses(Some(address)))
    }

    /// As [`Self::verify`], but does not look inside the functions.
    pub fn verify_declarations(&self) -> Result<(), Error> {
        self.module
            .verify()
            .and_then(|()| self.check_bodies().map_err(Error::internal))
            .map_err(|error| error.at_offset(0))
    }

    fn check(&self, addresses: Addresses) -> Result<(), Error> {
        // A fault of the module has no place of its own.
        self.module.verify().map_err(|error| error.at_offset(0))?;
        for function in &self.functions {
            let name = self.module.symbols().get(function.symbol).map_or("", |symbol| symbol.name());
            function
                .check(&self.module, addresses)
                .map_err(|(error, _)| error.within(format_args!("in function `{name}`")))?;
        }
        self.check_bodies().map_err(|fault| Error::internal(fault).at_offset(0))
    }
}

impl Verifier<'_> {
    fn run(&mut self) -> Result<(), Error> {
        // First that every id refers to something, so that the later rules can index tables freely.
        self.check_layout().and_then(|()| self.check_tables()).map_err(Error::internal)?;
        self.each_block(Self::check_block_info)?;
        self.each_inst(Self::check_references)?;
        self.can_print = true;

        // Then each instruction alone, then the graph, and last the rules that follow values along it.
        self.each_inst(Self::check_operands)?;
        if self.function.may_have(OpcodeFlags::TRAPS) {
            self.each_inst(Self::check_trap)?;
        }
        self.check_flow()?;
        self.check_virtual_registers()?;
        if self.has_physical_registers.get() {
            self.check_physical_registers()?;
        }
        if self.function.may_have(OpcodeFlags::RESERVES) {
            self.check_reservations()?;
        }
        self.check_bundles()?;
        self.check_notes().map_err(Error::internal)
    }

    fn has(&self, properties: Properties) -> bool {
        self.function.properties.intersects(properties)
    }

    fn each_block(&self, mut check: impl FnMut(&Self, Block) -> Verdict) -> Result<(), Error> {
        let mut blocks = self.function.layout().iter();
        blocks.try_for_each(|&block| check(self, block).map_err(|fault| self.block_error(block, fault)))
    }

    fn each_inst(&self, mut check: impl FnMut(&Self, Inst) -> Verdict) -> Result<(), Error> {
        for &block in self.function.layout() {
            for inst in self.function.insts(block) {
                if let Err(fault) = check(self, inst) {
                    return Err(self.inst_error(inst, fault));
                }
            }
        }
        Ok(())
    }

    #[cold]
    fn block_error(&self, block: Block, fault: String) -> Error {
        self.culprit.set(self.function.last_inst(block));
        let location = self.function.last_inst(block).map(|last| self.function.location(last));
        Error::internal(fault).within(block).at(location.unwrap_or_default())
    }

    /// The text of `inst`, with the name of its source file in place of the number.
    fn shown(&self, inst: Inst) -> String {
        let shown = text::print_instruction(self.function, self.module, inst);
        let Some(line) = self.function.location(inst).line else { return shown };
        let file = self.function.source_line(line).file;
        shown.replacen(&format!(" at {}:", file.index()), &format!(" at {}:", self.module.files[file].name), 1)
    }

    #[cold]
    fn inst_error(&self, inst: Inst, fault: String) -> Error {
        self.culprit.set(Some(inst));
        let (function, block) = (self.function, self.function.block_of(inst));
        let message = match self.can_print {
            true => format!("{block}, `{}`: {fault}", self.shown(inst)),
            false => format!("{block}: {fault}"),
        };
        Error::internal(message).at(function.location(inst))
    }
}
