//! The records of variables, functions and aliases.

use mir_core::{Comdat, Definition, Symbol, TlsModel, Visibility};

use super::Scanner;
use crate::bitcode::attributes::convention;
use crate::bitcode::codes::{block, module};
use crate::bitcode::constants::Form;
use crate::bitcode::metadata::Scope;
use crate::bitcode::records::{Fields, alignment};
use crate::bitcode::stream::Entry;
use crate::bitcode::{Global, damaged};
use crate::intrinsics::Intrinsic;
use crate::lower::check_strategy;
use crate::metadata::attachments::{OnFunction, check_on_variable};
use crate::top::lists::List;
use crate::top::symbols::{FOR_WINDOWS, OTHER_PROPERTY, Prefix};
use crate::top::{DeclaredParameter, Header};
use crate::types::{OTHER_ADDRESS_SPACE, TYPED_POINTERS, Ty};
use crate::{Result, refuse};

/// The numbers that all kinds of globals have, each at a place of its own. One that a record lacks is 0.
#[derive(Default)]
struct Common {
    linkage: u64,
    visibility: u64,
    tls_model: u64,
    unnamed_address: u64,
    dll_storage: u64,
    is_dso_local: u64,
    address_space: u64,
    align: u64,
    section: u64,
    comdat: u64,
}

impl Common {
    fn prefix(&self, at: usize) -> Result<Prefix> {
        let malformed = || damaged(at, "a global has an unknown linkage, visibility or model of storage");
        if self.dll_storage != 0 {
            return refuse(at, FOR_WINDOWS);
        }
        if self.address_space != 0 {
            return refuse(at, OTHER_ADDRESS_SPACE);
        }
        // Four of these have an older number too.
        let linkage = match self.linkage {
            0 => "",
            2 => "appending",
            3 => "internal",
            7 => "extern_weak",
            8 => "common",
            9 => "private",
            12 => "available_externally",
            1 | 16 => "weak",
            10 | 17 => "weak_odr",
            4 | 18 => "linkonce",
            11 | 19 => "linkonce_odr",
            _ => return malformed(),
        };
        let mut prefix = Prefix::default();
        prefix.set_linkage(linkage.as_bytes());
        prefix.visibility = match self.visibility {
            0 => Visibility::Default,
            1 => Visibility::Hidden,
            2 => Visibility::Protected,
            _ => return malformed(),
        };
        prefix.tls_model = match self.tls_model {
            0 => None,
            1 => Some(TlsModel::GeneralDynamic),
            2 => Some(TlsModel::LocalDynamic),
            3 => Some(TlsModel::InitialExec),
            4 => Some(TlsModel::LocalExec),
            _ => return malformed(),
        };
        // 2 is `local_unnamed_addr`.
        prefix.is_mergeable = self.unnamed_address == 1;
        // Text does not say `dso_local` where it follows from the rest.
        let is_implied = matches!(linkage, "internal" | "private") || self.visibility != 0 && linkage != "extern_weak";
        prefix.is_dso_local = self.is_dso_local != 0 && !is_implied;
        Ok(prefix)
    }
}

/// The first `N` numbers of `fields`, of which `least` must be there.
fn padded<const N: usize>(mut fields: Fields, least: u64) -> Result<[u64; N]> {
    fields.clone().take(least)?;
    Ok(std::array::from_fn(|_| fields.optional()))
}

impl Scanner<'_> {
    /// Describes `global`, and returns its header if it is a function.
    pub(super) fn global(&mut self, global: &Global) -> Result<Option<Box<Header>>> {
        let record = global.stated.record;
        let mut fields = self.contents.fields(record);
        self.contents.name(&mut fields)?;
        match (record.code, global.symbol) {
            (module::FUNCTION, _) => return self.function(global, fields).map(|header| Some(Box::new(header))),
            (module::VARIABLE, None) => self.special_variable(global, fields)?,
            (module::VARIABLE, Some(symbol)) => self.variable(global, symbol, fields)?,
            (code, Some(symbol)) => self.alias(symbol, code == module::INDIRECT_FUNCTION, fields)?,
            (_, None) => return refuse(record.at(), "the name of an alias cannot start with `llvm.`"),
        }
        Ok(None)
    }

    /// Gives `symbol` its alignment, its section and its comdat. The last two count from 1.
    fn place(&mut self, symbol: Symbol, common: &Common, at: usize) -> Result {
        if common.section > self.sections.len() as u64 || common.comdat > self.top.module.comdats().len() as u64 {
            return damaged(at, "a section or a comdat is not defined");
        }
        let section = common.section.checked_sub(1).map(|place| &self.sections[place as usize]);
        self.top.spend(section.map_or(0, String::len), at)?;
        let info = &mut self.top.module[symbol];
        info.align = alignment(common.align, at)?.unwrap_or(info.align);
        info.section = section.filter(|name| !name.is_empty()).cloned();
        info.comdat = common.comdat.checked_sub(1).map(|place| Comdat::new(place as usize));
        Ok(())
    }

    fn variable(&mut self, global: &Global, symbol: Symbol, fields: Fields) -> Result {
        const IS_CONSTANT: u64 = 1;
        const HAS_OWN_TYPE: u64 = 2;
        const TAGS_MEMORY: u64 = 4;
        const SMALL_CODE_MODEL: u64 = 2;
        let (tables, at, mut common) = (self.tables, fields.at, Common::default());
        let (ty, flags, initial, is_initialised_elsewhere, attributes, sanitizers, code_model);
        [
            ty,
            flags,
            initial,
            common.linkage,
            common.align,
            common.section,
            common.visibility,
            common.tls_model,
            common.unnamed_address,
            is_initialised_elsewhere,
            common.dll_storage,
            common.comdat,
            attributes,
            common.is_dso_local,
            _,
            _,
            sanitizers,
            code_model,
        ] = padded(fields, 6)?;
        common.address_space = flags >> 2;
        if flags & HAS_OWN_TYPE == 0 {
            return refuse(at, TYPED_POINTERS);
        }
        if sanitizers & TAGS_MEMORY != 0 || !matches!(code_model, 0 | SMALL_CODE_MODEL) {
            return refuse(at, OTHER_PROPERTY);
        }
        let (ty, mut prefix) = (tables.types.get(ty, at)?, common.prefix(at)?);
        prefix.is_initialised_elsewhere = is_initialised_elsewhere != 0;

        let definition = match initial.checked_sub(1).filter(|_| !prefix.is_external) {
            None if ty.is_sized() || ty == Ty::OPAQUE => Definition::External,
            Some(initial) if ty.is_sized() => {
                let mut data = self.top.start_variable(symbol, ty, &self.types, at)?;
                self.initial_value(initial, ty, 0, &mut data, at)?;
                prefix.variable(data, flags & IS_CONSTANT != 0, at)?
            }
            _ => return self.types.wrong_type(at, "a sized type", ty),
        };
        self.place(symbol, &common, at)?;
        if let Some(group) = tables.attribute_list(attributes, at)?.function {
            let section = prefix.section(&definition, &self.top.groups[group], &tables.strings);
            self.top.default_section(symbol, section, &tables.strings)?;
        }
        for attachment in tables.metadata.attached_to(global.value) {
            let kind = tables.metadata.kind(attachment.kind, at)?;
            check_on_variable(kind, at)?;
            match kind {
                b"associated" => self.associate(symbol, attachment.id, Scope::default(), at)?,
                b"dbg" => self.top.debug.attach(tables.metadata.resolve(attachment.id, Scope::default(), at)?, symbol),
                _ => {}
            }
        }
        self.top.define(symbol, prefix, definition, at)
    }

    fn special_variable(&mut self, global: &Global, fields: Fields) -> Result {
        let at = fields.at;
        let [_type, _flags, initial] = padded(fields, 3)?;
        match (List::named(global.stated.name.of(self.bytes), at)?, initial.checked_sub(1)) {
            (Some(list), Some(initial)) => self.special_list(list, initial, at),
            _ => Ok(()),
        }
    }

    fn alias(&mut self, symbol: Symbol, is_indirect: bool, fields: Fields) -> Result {
        let at = fields.at;
        let numbers: [u64; 9] = padded(fields, 5)?;
        let [_type, address_space, target, linkage, visibility, rest @ ..] = numbers;
        let mut common = Common { address_space, linkage, visibility, ..Common::default() };
        if is_indirect {
            [common.is_dso_local, ..] = rest;
        } else {
            [common.dll_storage, common.tls_model, common.unnamed_address, common.is_dso_local] = rest;
        }
        let address = self.address(target, self.types.pointer(), at)?;
        let definition = self.top.alias(symbol, address, is_indirect, at)?;
        self.top.define(symbol, common.prefix(at)?, definition, at)
    }

    fn function(&mut self, global: &Global, fields: Fields) -> Result<Header> {
        let (tables, at, mut common) = (self.tables, fields.at, Common::default());
        let (ty, named_convention, list, collector, prologue, prefix_data, personality);
        [
            ty,
            named_convention,
            _,
            common.linkage,
            list,
            common.align,
            common.section,
            common.visibility,
            collector,
            // Only variables are merged, so `unnamed_addr` means nothing here.
            _,
            prologue,
            common.dll_storage,
            common.comdat,
            prefix_data,
            personality,
            common.is_dso_local,
            common.address_space,
        ] = padded(fields, 8)?;
        if let Some(place) = collector.checked_sub(1) {
            let Some(strategy) = self.strategies.get(place as usize) else {
                return damaged(at, "a garbage collector is not defined");
            };
            check_strategy(strategy, at)?;
        }
        if prologue != 0 || prefix_data != 0 {
            return refuse(at, "prefix and prologue data are not supported");
        }
        let (ty, list, prefix) = (tables.types.function(ty, at)?, tables.attribute_list(list, at)?, common.prefix(at)?);

        // Many functions may share one long type.
        self.top.spend(ty.parameters.len() * size_of::<u64>(), at)?;
        let first_parameter = self.top.parameters.len();
        for (place, &ty) in (1..).zip(&ty.parameters) {
            let parameter = list.parameter(place, ty, &self.types, at)?;
            self.top.parameters.push(DeclaredParameter { parameter, name: None });
        }
        let attributes = list.function.map(|group| self.top.groups[group].clone()).unwrap_or_default();
        let personality = personality.checked_sub(1).map_or(Ok(None), |id| self.symbol_operand(id, at))?;
        let has_body = global.stated.body.is_some();
        match global.symbol {
            Some(symbol) => {
                self.place(symbol, &common, at)?;
                self.top.describe_function(symbol, prefix, has_body, &attributes, &tables.strings, at)?;
            }
            None if has_body => return refuse(at, "an intrinsic cannot have a body"),
            None => {}
        }
        // What is attached to a definition stands in its body.
        let mut attached = OnFunction::default();
        for attachment in tables.metadata.attached_to(global.value) {
            let node = tables.metadata.resolve(attachment.id, Scope::default(), at)?;
            attached.add(tables.metadata.kind(attachment.kind, at)?, node, tables.metadata(self.bytes), at)?;
        }
        Ok(Header {
            convention: convention(named_convention),
            result: list.parameter(0, ty.result, &self.types, at)?,
            parameters: first_parameter..self.top.parameters.len(),
            is_variadic: ty.is_variadic,
            attributes,
            personality,
            attached,
            intrinsic: global.intrinsic.map(|name| Intrinsic::named(name, &tables.strings)),
        })
    }

    /// Reads the node `id` of an `!associated` on `symbol`. It is empty or null once the optimiser has deleted the other.
    fn associate(&mut self, symbol: Symbol, id: u64, scope: Scope, at: usize) -> Result {
        let node = self.tables.metadata.resolve(id, scope, at)?;
        if let Some(value) = self.tables.nodes(self.bytes).first_value(node)? {
            self.top.module[symbol].associated = self.symbol_operand(value, at)?;
        }
        Ok(())
    }

    /// Reads the `!associated` of defined functions. It follows their instructions, so those are passed over only in
    /// the rare module that has a node of the right form.
    pub(super) fn associate_functions(&mut self) -> Result {
        let (tables, nodes) = (self.tables, self.tables.nodes(self.bytes));
        let is_global =
            |value| tables.constants().find(value).is_some_and(|found| matches!(found.form, Form::Global(_)));
        let has_form = |node| nodes.first_value(node).is_ok_and(|value| value.is_some_and(is_global));
        if !tables.metadata.single_tuples().any(has_form) {
            return Ok(());
        }
        for global in &tables.globals {
            let (Some(symbol), Some(body)) = (global.symbol, global.stated.body) else { continue };
            let mut entries = tables.info.open(self.bytes, body);
            loop {
                match entries.next()? {
                    Entry::End => break,
                    Entry::Record(head) => entries.skip(head)?,
                    Entry::Block(inner) if inner.kind == block::ATTACHMENTS => {
                        tables.each_attachment(self.bytes, inner, |instruction, kind, id, at| {
                            match (instruction, kind) {
                                (None, b"associated") => self.associate(symbol, id, global.scope, at),
                                _ => Ok(()),
                            }
                        })?
                    }
                    Entry::Block(_) => {}
                }
            }
        }
        Ok(())
    }
}
