//! The attributes that hold constants, offsets and bounds.

use gimli::DwAt;
use gimli::write::{AttributeValue, Expression};
use mir_core::{DebugDatum, DebugEntry, DebugField, DebugFlags, DebugId, DebugTag};

use super::scopes;
use super::unit::{Die, UnitWriter};

/// `value` as a constant of an integer type. A debugger goes by the form for the sign.
pub(super) fn constant(value: i128, bits: u64, is_unsigned: bool) -> AttributeValue {
    let spare_bits = 128 - bits.clamp(1, 128);
    let small = if is_unsigned {
        u64::try_from((value as u128) << spare_bits >> spare_bits).map(AttributeValue::Udata)
    } else {
        i64::try_from(value << spare_bits >> spare_bits).map(AttributeValue::Sdata)
    };
    small.unwrap_or_else(|_| AttributeValue::Block(value.to_le_bytes()[..bits.min(128).div_ceil(8) as usize].into()))
}

impl UnitWriter<'_> {
    /// The bits of a constant of type `ty`, and whether it has no sign.
    pub(super) fn representation(&self, ty: Option<DebugId>) -> (u64, bool) {
        let debug = self.debug;
        let Some(entry) = ty.and_then(|ty| debug.bare_type(ty)) else { return (64, false) };
        let held_in = || debug.bare_type(entry.entry(DebugField::Type)?);
        let integer = if entry.tag == DebugTag::Enumeration { held_in().unwrap_or(entry) } else { entry };
        let is_signed = match integer.number(DebugField::Encoding).map(|encoding| gimli::DwAte(encoding as u8)) {
            Some(encoding) => matches!(encoding, gimli::DW_ATE_signed | gimli::DW_ATE_signed_char),
            None => integer.tag == DebugTag::Enumeration,
        };
        (entry.number(DebugField::Bits).unwrap_or(64), !is_signed)
    }

    /// Sets the attribute `name` to `value`, if that is an integer. It has the type `ty`.
    pub(super) fn set_value(&mut self, die: Die, name: DwAt, value: &DebugDatum, ty: Option<DebugId>) {
        if let Some(value) = value.integer() {
            let (bits, is_unsigned) = self.representation(ty);
            self.set(die, name, constant(value, bits, is_unsigned));
        }
    }

    /// Sets the value of a static member, or of a template's argument.
    pub(super) fn set_own_value(&mut self, die: Die, entry: &DebugEntry) {
        match entry.get(DebugField::Value) {
            Some(DebugDatum::Text(name)) => self.set_text(die, gimli::DW_AT_GNU_template_name, name),
            Some(&DebugDatum::Symbol(symbol)) if self.can_locate(symbol) && entry.tag == DebugTag::TemplateValue => {
                let mut address = Expression::new();
                self.add_address(&mut address, symbol);
                address.op(gimli::DW_OP_stack_value);
                self.set(die, gimli::DW_AT_location, AttributeValue::Exprloc(address));
            }
            Some(value) => self.set_value(die, gimli::DW_AT_const_value, value, entry.entry(DebugField::Type)),
            None => {}
        }
    }

    /// Says where a member or a base class is in its object.
    pub(super) fn set_offset(&mut self, die: Die, entry: &DebugEntry) {
        let offset = entry.number(DebugField::Offset).unwrap_or(0);
        if entry.flags.contains(DebugFlags::BIT_FIELD) {
            self.set_number(die, gimli::DW_AT_bit_size, entry.number(DebugField::Bits).unwrap_or(0));
            self.set_number(die, gimli::DW_AT_data_bit_offset, offset);
        } else if entry.flags.contains(DebugFlags::VIRTUAL) {
            // The base is at `object + *(*object - offset)`: the virtual table holds its distance.
            let mut base = Expression::new();
            base.op(gimli::DW_OP_dup);
            base.op_deref();
            base.op_constu(offset);
            base.op(gimli::DW_OP_minus);
            base.op_deref();
            base.op(gimli::DW_OP_plus);
            self.set(die, gimli::DW_AT_data_member_location, AttributeValue::Exprloc(base));
        } else {
            self.set_number(die, gimli::DW_AT_data_member_location, offset / 8);
        }
    }

    pub(super) fn set_bounds(&mut self, die: Die, entry: &DebugEntry) {
        for (field, datum) in entry.fields() {
            let name = match field {
                DebugField::Count => gimli::DW_AT_count,
                DebugField::LowerBound => gimli::DW_AT_lower_bound,
                DebugField::UpperBound => gimli::DW_AT_upper_bound,
                _ => continue,
            };
            match *datum {
                // A negative count stands for one that is not known.
                DebugDatum::Number(count) if *field == DebugField::Count => {
                    count.try_into().into_iter().for_each(|count| self.set_number(die, name, count));
                }
                DebugDatum::Number(bound) => self.set(die, name, AttributeValue::Sdata(bound)),
                DebugDatum::Entry(variable) if self.is_described(variable) => {
                    let variable = self.die(variable);
                    self.set_die(die, name, variable);
                }
                _ => {}
            }
        }
    }

    /// Whether `variable` has a DIE, or can be given one. A local whose scope has lost all its code cannot.
    fn is_described(&self, variable: DebugId) -> bool {
        self.debug[variable].tag == DebugTag::Global
            || self.die_for_entry.contains_key(&variable)
            || scopes::scope_of(self.debug, variable).is_some_and(|scope| self.shared.contains(&scope))
    }
}
