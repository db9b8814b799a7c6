//! The headers of declared and defined functions.

use std::ops::Range;

use mir_core::{Definition, Symbol};

use super::TopLevel;
use super::symbols::Prefix;
use crate::Result;
use crate::attributes::FunctionAttributes;
use crate::intrinsics::Intrinsic;
use crate::metadata::attachments::OnFunction;
use crate::names::Name;
use crate::parameters::{NamedConvention, Parameter};

#[derive(Debug)]
pub(crate) struct Header {
    pub(crate) convention: NamedConvention,
    pub(crate) result: Parameter,
    /// Its part of the list of all parameters.
    pub(crate) parameters: Range<usize>,
    pub(crate) is_variadic: bool,
    pub(crate) attributes: FunctionAttributes,
    pub(crate) personality: Option<Symbol>,
    pub(crate) attached: OnFunction,
    pub(crate) intrinsic: Option<Intrinsic>,
}

#[derive(Debug)]
pub(crate) struct DeclaredParameter {
    pub(crate) parameter: Parameter,
    pub(crate) name: Option<Name>,
}

impl TopLevel {
    /// Describes the function `symbol`, whose header is the next of `headers`. The spans of its attributes point into
    /// `strings`.
    pub(crate) fn describe_function(
        &mut self,
        symbol: Symbol,
        prefix: Prefix,
        has_body: bool,
        attributes: &FunctionAttributes,
        strings: &[u8],
        at: usize,
    ) -> Result {
        let is_compiled = has_body && !prefix.is_defined_elsewhere;
        let info = &mut self.module[symbol];
        prefix.apply(info, is_compiled, at)?;
        info.is_bound_eagerly = attributes.is_bound_eagerly;
        if is_compiled {
            attributes.check_for_definition(strings)?;
            info.definition = Definition::Code;
            self.bodies.push(self.headers.len());
            self.default_section(symbol, attributes.section("implicit-section-name", strings), strings)?;
        } else if has_body && attributes.check_for_definition(strings).is_ok() {
            self.copies.push(self.headers.len());
        }
        Ok(())
    }
}
