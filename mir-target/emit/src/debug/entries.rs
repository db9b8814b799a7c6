//! The attributes and children that DWARF has for each kind of entry.

use gimli::leb128::write::Leb128;
use gimli::write::{AttributeValue, Expression};
use gimli::{DwAt, DwTag};
use mir_core::{DebugDatum, DebugEntry, DebugField, DebugFlags, DebugId, DebugTag};

use super::globals::can_be_imported;
use super::scopes;
use super::unit::{Die, UnitWriter};

/// The flags that are an attribute of their own, whatever has them.
const FLAG_ATTRIBUTES: [(DebugFlags, DwAt); 13] = [
    (DebugFlags::DECLARATION, gimli::DW_AT_declaration),
    (DebugFlags::ARTIFICIAL, gimli::DW_AT_artificial),
    (DebugFlags::PROTOTYPED, gimli::DW_AT_prototyped),
    (DebugFlags::EXPLICIT, gimli::DW_AT_explicit),
    (DebugFlags::DELETED, gimli::DW_AT_deleted),
    (DebugFlags::LVALUE_METHOD, gimli::DW_AT_reference),
    (DebugFlags::RVALUE_METHOD, gimli::DW_AT_rvalue_reference),
    (DebugFlags::NO_RETURN, gimli::DW_AT_noreturn),
    (DebugFlags::MAIN, gimli::DW_AT_main_subprogram),
    (DebugFlags::VECTOR, gimli::DW_AT_GNU_vector),
    (DebugFlags::ENUM_CLASS, gimli::DW_AT_enum_class),
    (DebugFlags::EXPORTS_SYMBOLS, gimli::DW_AT_export_symbols),
    (DebugFlags::DEFAULTED, gimli::DW_AT_default_value),
];

/// The flags that are one value of an attribute.
const FLAG_VALUES: [(DebugFlags, DwAt, u8); 7] = [
    (DebugFlags::PUBLIC, gimli::DW_AT_accessibility, gimli::DW_ACCESS_public.0),
    (DebugFlags::PROTECTED, gimli::DW_AT_accessibility, gimli::DW_ACCESS_protected.0),
    (DebugFlags::PRIVATE, gimli::DW_AT_accessibility, gimli::DW_ACCESS_private.0),
    (DebugFlags::VIRTUAL, gimli::DW_AT_virtuality, gimli::DW_VIRTUALITY_virtual.0),
    (DebugFlags::PURE_VIRTUAL, gimli::DW_AT_virtuality, gimli::DW_VIRTUALITY_pure_virtual.0),
    (DebugFlags::PASS_BY_VALUE, gimli::DW_AT_calling_convention, gimli::DW_CC_pass_by_value.0),
    (DebugFlags::PASS_BY_REFERENCE, gimli::DW_AT_calling_convention, gimli::DW_CC_pass_by_reference.0),
];

pub(super) fn dwarf_tag(entry: &DebugEntry, version: u16) -> DwTag {
    match entry.tag {
        DebugTag::Namespace => gimli::DW_TAG_namespace,
        DebugTag::Import => gimli::DW_TAG_imported_declaration,
        DebugTag::ImportAll => gimli::DW_TAG_imported_module,
        DebugTag::BaseType => gimli::DW_TAG_base_type,
        DebugTag::Pointer => gimli::DW_TAG_pointer_type,
        DebugTag::Reference => gimli::DW_TAG_reference_type,
        DebugTag::RvalueReference => gimli::DW_TAG_rvalue_reference_type,
        DebugTag::MemberPointer => gimli::DW_TAG_ptr_to_member_type,
        DebugTag::Const => gimli::DW_TAG_const_type,
        DebugTag::Volatile => gimli::DW_TAG_volatile_type,
        DebugTag::Restrict => gimli::DW_TAG_restrict_type,
        DebugTag::Atomic => gimli::DW_TAG_atomic_type,
        DebugTag::Typedef => gimli::DW_TAG_typedef,
        DebugTag::Structure => gimli::DW_TAG_structure_type,
        DebugTag::Class => gimli::DW_TAG_class_type,
        DebugTag::Union => gimli::DW_TAG_union_type,
        DebugTag::Enumeration => gimli::DW_TAG_enumeration_type,
        DebugTag::Array => gimli::DW_TAG_array_type,
        DebugTag::FunctionType => gimli::DW_TAG_subroutine_type,
        DebugTag::Member => gimli::DW_TAG_member,
        DebugTag::StaticMember if version < 5 => gimli::DW_TAG_member,
        DebugTag::Inheritance => gimli::DW_TAG_inheritance,
        DebugTag::Friend => gimli::DW_TAG_friend,
        DebugTag::VariantPart => gimli::DW_TAG_variant_part,
        DebugTag::Enumerator => gimli::DW_TAG_enumerator,
        DebugTag::Subrange => gimli::DW_TAG_subrange_type,
        DebugTag::TemplateType => gimli::DW_TAG_template_type_parameter,
        DebugTag::TemplateValue => gimli::DW_TAG_template_value_parameter,
        DebugTag::TemplateTemplate => gimli::DW_TAG_GNU_template_template_param,
        DebugTag::TemplatePack => gimli::DW_TAG_GNU_template_parameter_pack,
        DebugTag::Subprogram => gimli::DW_TAG_subprogram,
        DebugTag::Block => gimli::DW_TAG_lexical_block,
        DebugTag::Variable if entry.get(DebugField::Argument).is_some() => gimli::DW_TAG_formal_parameter,
        DebugTag::Variable | DebugTag::Global | DebugTag::StaticMember => gimli::DW_TAG_variable,
        DebugTag::Label => gimli::DW_TAG_label,
        _ => gimli::DW_TAG_unspecified_type,
    }
}

impl UnitWriter<'_> {
    /// Gives `die` all that the entry `id` says, but for addresses and locations.
    pub(super) fn fill(&mut self, id: DebugId, die: Die) {
        let entry = &self.debug[id];
        match entry.tag {
            DebugTag::Block => return,
            tag if tag.is_record() && !self.filled_records.insert(id) => return,
            DebugTag::Subprogram | DebugTag::Global
                if let Some(declaration) = entry.entry(DebugField::Specification) =>
            {
                return self.fill_definition(die, entry, declaration);
            }
            _ => self.fill_common(die, entry),
        }
        let bits = entry.number(DebugField::Bits);
        match entry.tag {
            DebugTag::BaseType => {
                let encoding = entry.number(DebugField::Encoding).unwrap_or(0) as u8;
                self.set(die, gimli::DW_AT_encoding, AttributeValue::Encoding(gimli::DwAte(encoding)));
                self.set_size(die, bits);
            }
            DebugTag::Structure | DebugTag::Class | DebugTag::Union | DebugTag::Enumeration
                if bits.is_some() || !entry.flags.contains(DebugFlags::DECLARATION) =>
            {
                self.set_size(die, bits);
            }
            DebugTag::Array if entry.flags.contains(DebugFlags::VECTOR) => self.set_size(die, bits),
            DebugTag::FunctionType => {
                self.set_flag(die, gimli::DW_AT_prototyped);
                return self.add_parameter_types(die, entry);
            }
            DebugTag::Member | DebugTag::Inheritance => self.set_offset(die, entry),
            DebugTag::StaticMember => {
                self.set_flag(die, gimli::DW_AT_external);
                self.set_flag(die, gimli::DW_AT_declaration);
                self.set_own_value(die, entry);
            }
            DebugTag::VariantPart => return self.add_variants(die, entry),
            DebugTag::Subrange => self.set_bounds(die, entry),
            DebugTag::TemplateValue | DebugTag::TemplateTemplate => self.set_own_value(die, entry),
            DebugTag::Import | DebugTag::ImportAll => {
                if let Some(entity) = entry.entry(DebugField::Entity).filter(|&id| can_be_imported(self.debug[id].tag))
                {
                    let entity = self.die(entity);
                    self.set_die(die, gimli::DW_AT_import, entity);
                }
            }
            DebugTag::Subprogram => self.fill_subprogram(die, entry),
            DebugTag::Global if !entry.flags.contains(DebugFlags::LOCAL) => self.set_flag(die, gimli::DW_AT_external),
            DebugTag::Variable if entry.flags.contains(DebugFlags::OBJECT_POINTER) => self.name_object_pointer(id, die),
            _ => {}
        }
        if entry.tag != DebugTag::Subprogram {
            entry.list(DebugField::Elements).iter().for_each(|&element| self.add_element(die, id, element));
        }
        self.add_templates(die, entry);
    }

    fn fill_common(&mut self, die: Die, entry: &DebugEntry) {
        self.dwarf.unit.get_mut(die.id).reserve(entry.fields().len() + 1);
        for (field, datum) in entry.fields() {
            match (field, datum) {
                (DebugField::Name, DebugDatum::Text(name)) => self.set_text(die, gimli::DW_AT_name, name),
                (DebugField::LinkageName, DebugDatum::Text(name)) => {
                    self.set_text(die, gimli::DW_AT_linkage_name, name)
                }
                (DebugField::Line, _) => self.set_position(die, entry),
                (DebugField::Type, _) if entry.tag == DebugTag::Subprogram => {}
                (DebugField::Type, &DebugDatum::Entry(friend)) if entry.tag == DebugTag::Friend => {
                    self.set_type(die, gimli::DW_AT_friend, friend);
                }
                (DebugField::Type, &DebugDatum::Entry(ty)) => self.set_type(die, gimli::DW_AT_type, ty),
                (DebugField::ContainingType, &DebugDatum::Entry(ty)) => {
                    self.set_type(die, gimli::DW_AT_containing_type, ty);
                }
                (DebugField::Align, &DebugDatum::Number(bits @ 8..)) => {
                    self.set_number(die, gimli::DW_AT_alignment, bits as u64 / 8);
                }
                (DebugField::Convention, &DebugDatum::Number(convention)) => {
                    self.set(die, gimli::DW_AT_calling_convention, AttributeValue::Data1(convention as u8));
                }
                _ => {}
            }
        }
        // The type of `this` has the flag only to pass it on to the parameter.
        let flags = if entry.tag == DebugTag::Pointer { DebugFlags::empty() } else { entry.flags };
        if flags.is_empty() {
            return;
        }
        for (_, name) in FLAG_ATTRIBUTES.into_iter().filter(|&(flag, _)| flags.contains(flag)) {
            self.set_flag(die, name);
        }
        for (_, name, value) in FLAG_VALUES.into_iter().filter(|&(flag, ..)| flags.contains(flag)) {
            self.set(die, name, AttributeValue::Data1(value));
        }
    }

    fn set_position(&mut self, die: Die, entry: &DebugEntry) {
        if let Some((file, line)) = entry.file().zip(entry.number(DebugField::Line)) {
            self.set_file(die, gimli::DW_AT_decl_file, file);
            self.set_number(die, gimli::DW_AT_decl_line, line);
        }
    }

    fn set_type(&mut self, die: Die, name: DwAt, ty: DebugId) {
        // DWARF 4 has no atomic types.
        let entry = &self.debug[ty];
        let ty =
            if entry.tag == DebugTag::Atomic && self.version() < 5 { entry.entry(DebugField::Type) } else { Some(ty) };
        if let Some(ty) = ty {
            let ty = self.die(ty);
            self.set_die(die, name, ty);
        }
    }

    fn set_size(&mut self, die: Die, bits: Option<u64>) {
        self.set_number(die, gimli::DW_AT_byte_size, bits.unwrap_or(0).div_ceil(8));
    }

    /// A method or a static member says only what its `declaration` does not.
    fn fill_definition(&mut self, die: Die, entry: &DebugEntry, declaration: DebugId) {
        let (debug, declared) = (self.debug, &self.debug[declaration]);
        // The class comes first, so that it has its members in their own order.
        if let Some(class) = declared.entry(DebugField::Scope).filter(|&scope| debug[scope].tag.is_record()) {
            let die = self.die(class);
            self.fill(class, die);
        }
        let specification = self.die(declaration);
        self.set_die(die, gimli::DW_AT_specification, specification);
        self.set_position(die, entry);
        let linkage_name = entry.text(DebugField::LinkageName);
        if let Some(name) = linkage_name.filter(|_| linkage_name != declared.text(DebugField::LinkageName)) {
            self.set_text(die, gimli::DW_AT_linkage_name, name);
        }
        // The definition knows what `auto` stands for, and how long an array is.
        let type_of = |entry: &DebugEntry| match (entry.tag, entry.entry(DebugField::Type)?) {
            (DebugTag::Subprogram, signature) => debug[signature].entry(DebugField::Type),
            (_, ty) => Some(ty),
        };
        if let Some(ty) = type_of(entry).filter(|&ty| Some(ty) != type_of(declared)) {
            self.set_type(die, gimli::DW_AT_type, ty);
        }
        self.add_variadic_mark(die, entry);
        self.add_templates(die, entry);
    }

    fn fill_subprogram(&mut self, die: Die, entry: &DebugEntry) {
        if !entry.flags.contains(DebugFlags::LOCAL) {
            self.set_flag(die, gimli::DW_AT_external);
        }
        if entry.flags.intersects(DebugFlags::VIRTUAL | DebugFlags::PURE_VIRTUAL) {
            // gdb matches this very operation, for which gimli would write a shorter one.
            let index = Leb128::unsigned(entry.number(DebugField::VirtualIndex).unwrap_or(0));
            let slot = Expression::raw([&[gimli::DW_OP_constu.0], index.bytes()].concat());
            self.set(die, gimli::DW_AT_vtable_elem_location, AttributeValue::Exprloc(slot));
        }
        let Some(signature) = entry.entry(DebugField::Type).map(|id| &self.debug[id]) else { return };
        if let Some(result) = signature.entry(DebugField::Type) {
            self.set_type(die, gimli::DW_AT_type, result);
        }
        if let Some(convention) = signature.number(DebugField::Convention) {
            self.set(die, gimli::DW_AT_calling_convention, AttributeValue::Data1(convention as u8));
        }
        // A definition's parameters are its variables, unless it describes none.
        let is_parameter = |&child| self.dwarf.unit.get(child).tag() == gimli::DW_TAG_formal_parameter;
        if self.dwarf.unit.get(die.id).children().any(is_parameter) {
            self.add_variadic_mark(die, entry);
        } else if self.dwarf.unit.get(die.id).get(gimli::DW_AT_inline).is_none() {
            self.add_parameter_types(die, signature);
        }
    }

    fn add_variadic_mark(&mut self, die: Die, entry: &DebugEntry) {
        if entry.entry(DebugField::Type).is_some_and(|ty| self.debug[ty].flags.contains(DebugFlags::VARIADIC)) {
            self.add(die, gimli::DW_TAG_unspecified_parameters);
        }
    }

    fn add_parameter_types(&mut self, die: Die, signature: &DebugEntry) {
        for &ty in signature.list(DebugField::Elements) {
            let parameter = self.add(die, gimli::DW_TAG_formal_parameter);
            self.set_type(parameter, gimli::DW_AT_type, ty);
            if self.debug[ty].flags.contains(DebugFlags::ARTIFICIAL) && !self.debug[ty].tag.is_record() {
                self.set_flag(parameter, gimli::DW_AT_artificial);
            }
        }
        if signature.flags.contains(DebugFlags::VARIADIC) {
            self.add(die, gimli::DW_TAG_unspecified_parameters);
        }
    }

    fn name_object_pointer(&mut self, variable: DebugId, die: Die) {
        if let Some(method) =
            scopes::scope_of(self.debug, variable).filter(|&id| self.debug[id].tag == DebugTag::Subprogram)
        {
            let method = self.die(method);
            self.set_die(method, gimli::DW_AT_object_pointer, die);
        }
    }

    fn add_templates(&mut self, die: Die, entry: &DebugEntry) {
        for &argument in entry.list(DebugField::Templates) {
            self.add_part(die, argument);
        }
    }

    /// Adds an `element` of the entry `owner`, whose DIE is `parent`.
    fn add_element(&mut self, parent: Die, owner: DebugId, element: DebugId) {
        let entry = &self.debug[element];
        if entry.tag.is_type() || matches!(entry.tag, DebugTag::Subprogram | DebugTag::StaticMember) {
            self.die(element);
            return;
        }
        let die = self.add_part(parent, element);
        if let (DebugTag::Enumerator, Some(value)) =
            (entry.tag, entry.get(DebugField::Value).and_then(DebugDatum::integer))
        {
            let (bits, is_unsigned) = self.representation(Some(owner));
            let is_unsigned = is_unsigned || entry.flags.contains(DebugFlags::UNSIGNED);
            self.set(die, gimli::DW_AT_const_value, super::values::constant(value, bits, is_unsigned));
        }
    }

    /// Adds a DIE for an entry that only `parent` names.
    pub(super) fn add_part(&mut self, parent: Die, part: DebugId) -> Die {
        let die = self.add(parent, dwarf_tag(&self.debug[part], self.version()));
        self.unfilled.push((part, die));
        die
    }

    /// DWARF wraps each member of a variant part in a DIE that holds the discriminator's value.
    fn add_variants(&mut self, die: Die, entry: &DebugEntry) {
        let discriminator = entry.entry(DebugField::Discriminator);
        if let Some(discriminator) = discriminator {
            let member = self.add_part(die, discriminator);
            self.set_die(die, gimli::DW_AT_discr, member);
        }
        let ty = discriminator.and_then(|member| self.debug[member].entry(DebugField::Type));
        for &member in entry.list(DebugField::Elements) {
            let variant = self.add(die, gimli::DW_TAG_variant);
            if let Some(value) = self.debug[member].get(DebugField::Value).filter(|_| discriminator.is_some()) {
                self.set_value(variant, gimli::DW_AT_discr_value, value, ty);
            }
            self.add_part(variant, member);
        }
    }
}
