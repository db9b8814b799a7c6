//! Calling conventions, and the attributes of parameters and results.

use mir_core::{Convention, Extension, ParamFlags};

use super::Parser;
use crate::parameters::{NamedConvention, Parameter};
use crate::types::Ty;
use crate::{Result, refuse};

/// What the attributes of a parameter ask of its type.
#[derive(Default)]
struct Demands {
    is_pointer: bool,
    /// The type that `range` names.
    range_type: Option<Ty>,
}

impl Parser<'_> {
    #[inline]
    pub(crate) fn convention(&mut self) -> Result<NamedConvention> {
        if self.eat_word("fastcc") {
            return Ok(NamedConvention::Known(Convention::Fast));
        }
        let word = self.peek_word();
        let convention = match word {
            b"ccc" | b"x86_64_sysvcc" => NamedConvention::Known(Convention::C),
            b"coldcc" => NamedConvention::Known(Convention::Cold),
            b"preserve_mostcc" => NamedConvention::Known(Convention::PreserveMost),
            b"preserve_allcc" => NamedConvention::Known(Convention::PreserveAll),
            b"preserve_nonecc" => NamedConvention::Known(Convention::PreserveNone),
            b"win64cc" => NamedConvention::Known(Convention::Win64),
            [.., b'c', b'c'] | [.., b'_', b'p', b'c', b's'] | [b'c', b'c', b'0'..=b'9', ..] => NamedConvention::Foreign,
            _ => return Ok(NamedConvention::Known(Convention::C)),
        };
        self.pass(word);
        if word == b"cc" {
            self.number()?;
        }
        Ok(convention)
    }

    /// Parses a result: attributes, then a type.
    #[inline]
    pub(crate) fn result(&mut self) -> Result<Parameter> {
        let (at, mut result) = (self.at, Parameter::new(Ty::VOID));
        self.eat_word("noundef");
        if let Some(ty) = self.common_type() {
            return Ok(Parameter::new(ty));
        }
        self.at = at;
        let demands = self.parameter_attributes(&mut result)?;
        result.ty = self.ty()?;
        self.check_attributes(&result, demands, at).map(|()| result)
    }

    /// Parses a parameter up to its name, or an argument up to its value: a type, then attributes.
    #[inline(always)]
    pub(crate) fn parameter(&mut self) -> Result<Parameter> {
        let at = self.at;
        let ty = self.type_that(|ty| ty != Ty::VOID, "the type of a parameter")?;
        // By far the most common, and of no consequence.
        self.eat_word("noundef");
        if self.peek().is_ascii_lowercase() || self.peek() == b'"' {
            return self.attributed_parameter(ty, at);
        }
        Ok(Parameter::new(ty))
    }

    fn attributed_parameter(&mut self, ty: Ty, at: usize) -> Result<Parameter> {
        let mut parameter = Parameter::new(ty);
        let demands = self.parameter_attributes(&mut parameter)?;
        self.check_attributes(&parameter, demands, at).map(|()| parameter)
    }

    fn check_attributes(&self, parameter: &Parameter, demands: Demands, at: usize) -> Result {
        let ty = parameter.ty;
        let fits = (!demands.is_pointer || ty.has_pointers())
            && (parameter.flags.is_empty() || ty.is_pointer())
            && (parameter.extension == Extension::None || ty.has_ints())
            && demands.range_type.is_none_or(|range| range == ty.element());
        if fits { Ok(()) } else { refuse(at, format_args!("an attribute does not fit type `{}`", self.types.show(ty))) }
    }

    fn parameter_attributes(&mut self, parameter: &mut Parameter) -> Result<Demands> {
        let mut demands = Demands::default();
        while !matches!(self.peek(), b'%' | b'@' | b',' | b')') {
            let (start, word) = (self.at, self.word());
            match word {
                b"noundef" | b"returned" | b"immarg" | b"inreg" | b"allocalign" | b"noext" => {}
                b"nonnull"
                | b"nocapture"
                | b"readonly"
                | b"readnone"
                | b"writeonly"
                | b"writable"
                | b"nofree"
                | b"allocptr"
                | b"dead_on_unwind"
                | b"dead_on_return"
                | b"dereferenceable"
                | b"captures"
                | b"dereferenceable_or_null"
                | b"initializes"
                | b"byref" => demands.is_pointer = true,
                b"nofpclass" => {}
                b"noalias" => (parameter.is_noalias, demands.is_pointer) = (true, true),
                b"zeroext" => parameter.extension = Extension::Zero,
                b"signext" => parameter.extension = Extension::Sign,
                b"nest" => parameter.flags |= ParamFlags::NEST,
                b"sret" => parameter.flags |= ParamFlags::RESULT_ADDRESS,
                b"align" | b"alignstack" => {
                    let is_bracketed = self.eat(b'(');
                    let align = if word == b"align" { &mut parameter.align } else { &mut parameter.stack_align };
                    *align = self.alignment()? as u32;
                    demands.is_pointer |= word == b"align";
                    if is_bracketed {
                        self.expect(b')')?;
                    }
                }
                b"byval" | b"elementtype" => {
                    self.expect(b'(')?;
                    parameter.pointee = Some(self.ty()?);
                    demands.is_pointer = true;
                    if word == b"byval" {
                        parameter.flags |= ParamFlags::BY_VALUE;
                    }
                    self.expect(b')')?;
                }
                b"range" => {
                    self.expect(b'(')?;
                    demands.range_type = Some(self.type_that(Ty::is_int, "an integer type")?);
                    self.skip_item()?;
                    self.expect(b',')?;
                    self.skip_item()?;
                    self.expect(b')')?;
                }
                b"swiftself" | b"swiftasync" | b"swifterror" | b"inalloca" | b"preallocated" => {
                    parameter.has_foreign_attribute = true;
                }
                b"" if self.peek() == b'"' => drop(self.string_attribute()?),
                _ => {
                    self.at = start;
                    break;
                }
            }
            if self.peek() == b'(' {
                self.skip_brackets()?;
            }
        }
        Ok(demands)
    }
}
