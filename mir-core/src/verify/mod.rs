//! The verifier: every rule that a pass may rely on, for a function at any stage.
//!
//! Each group of rules relies on those before it, so nothing here panics on any function.

mod bundles;
mod flow;
mod generic;
mod module;
mod operands;
mod references;
mod reservations;
mod structural;
mod values;
mod variables;

pub(crate) use generic::is_well_typed;

use self::generic::Addresses;
use crate::{Block, Error, Function, IdMap, Inst, Module, Program, Properties, RegisterFile, Type, text};

/// Nothing, or the rule that is broken.
type Verdict = Result<(), String>;

macro_rules! ensure {
    ($holds:expr, $($message:tt)*) => {
        if !$holds {
            return Err(format!($($message)*));
        }
    };
}
use ensure;

struct Verifier<'a> {
    function: &'a Function,
    module: &'a Module,
    registers: &'a RegisterFile,
    addresses: Addresses,
    is_in_layout: IdMap<Block, bool>,
    /// Whether every id is known to be in range, so that instructions can be printed.
    can_print: bool,
}

impl Function {
    /// Checks every rule that holds at the function's [properties](Self::properties). The error is internal: a caller
    /// that verifies its input changes that with [`Error::with_kind`].
    pub fn verify(&self, module: &Module) -> Result<(), Error> {
        self.check(module, Addresses(None))
    }

    fn check(&self, module: &Module, addresses: Addresses) -> Result<(), Error> {
        let registers = self.isa().registers();
        let mut verifier =
            Verifier { function: self, module, registers, addresses, is_in_layout: IdMap::default(), can_print: false };
        verifier.run().map_err(|error| error.at(self.location))
    }
}

impl Module {
    /// Checks symbols, variables and aliases. The error is internal, as that of [`Function::verify`].
    pub fn verify(&self) -> Result<(), Error> {
        self.check().map_err(Error::internal)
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

    fn check(&self, addresses: Addresses) -> Result<(), Error> {
        // A fault of the module has no place of its own.
        self.module.verify().map_err(|error| error.at_offset(0))?;
        for function in &self.functions {
            let name = self.module.symbols().get(function.symbol).map_or("", |symbol| symbol.name());
            function
                .check(&self.module, addresses)
                .map_err(|error| error.within(format_args!("in function `{name}`")))?;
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
        self.check_flow()?;
        self.check_virtual_registers()?;
        self.check_physical_registers()?;
        self.check_reservations()?;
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
        self.function.all_insts().try_for_each(|inst| check(self, inst).map_err(|fault| self.inst_error(inst, fault)))
    }

    fn block_error(&self, block: Block, fault: String) -> Error {
        let location = self.function.last_inst(block).map(|last| self.function.location(last));
        Error::internal(fault).within(block).at(location.unwrap_or_default())
    }

    fn inst_error(&self, inst: Inst, fault: String) -> Error {
        let (function, block) = (self.function, self.function.block_of(inst));
        let message = match self.can_print {
            true => format!("{block}, `{}`: {fault}", text::print_instruction(function, self.module, inst)),
            false => format!("{block}: {fault}"),
        };
        Error::internal(message).at(function.location(inst))
    }
}
