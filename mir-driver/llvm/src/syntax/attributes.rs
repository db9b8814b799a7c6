//! Calling conventions, and the attributes of parameters and results.

use mir_core::{Convention, ParamFlags};

use super::Parser;
use crate::Result;
use crate::parameters::{Demands, NamedConvention, Parameter};
use crate::types::Ty;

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
        result.check_attributes(demands, &self.types, at).map(|()| result)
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
        parameter.check_attributes(demands, &self.types, at).map(|()| parameter)
    }

    fn parameter_attributes(&mut self, parameter: &mut Parameter) -> Result<Demands> {
        let mut demands = Demands::default();
        while !matches!(self.peek(), b'%' | b'@' | b',' | b')') {
            let (start, word) = (self.at, self.word());
            match word {
                _ if parameter.add_attribute(word, &mut demands) => {}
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
                    let ty = self.ty()?;
                    parameter.pointee = Some(ty);
                    if word == b"elementtype" && self.peek() == b'(' {
                        parameter.set_callee_type(ty, self.parameter_types(&mut Default::default())?, start)?;
                    }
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
