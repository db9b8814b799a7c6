//! Writes an image for the addresses that it has been given.

use mir_core::{Data, Definition, Error, Linkage, Symbol, Type};

use super::{Image, PlacedFunction, Segment};
use crate::FixupKind;
use crate::emitted::{Destination, Relocation};
use crate::linking::{Reference, Site, Stub};

/// A name whose address an image asks for.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Import<'a> {
    /// The name.
    pub name: &'a str,
    /// Whether only the compiler named it, as it does `memcpy` or a helper for long division.
    pub is_run_time_function: bool,
}

/// The addresses that an image was linked with.
#[derive(Debug)]
pub struct Linked {
    address_for_name: Vec<u64>,
}

impl Linked {
    /// The address that the image uses for `symbol`, which its code, its data or its list of initialisers names.
    pub fn address_of(&self, symbol: Symbol) -> u64 {
        self.address_for_name[symbol.index()]
    }
}

struct Writer<'a> {
    image: &'a Image<'a>,
    starts: [u64; 3],
    address_for_name: &'a [u64],
    code: &'a mut [u8],
}

impl Image<'_> {
    /// Writes the segments to `memory`, which holds zeros, so that they work at the addresses `starts`.
    ///
    /// `bind` is asked once for each name that the image uses and does not define, or defines only weakly. If it
    /// has no answer, a weak definition is the image's own, and a weak declaration is null.
    pub fn link(
        &self,
        starts: [u64; 3],
        memory: [&mut [u8]; 3],
        bind: &mut dyn FnMut(Import<'_>) -> Option<u64>,
    ) -> Result<Linked, Error> {
        let address_for_name = self.bind_names(starts, bind)?;
        let [code, constants, variables] = memory;
        let mut writer = Writer { image: self, starts, address_for_name: &address_for_name, code };
        for function in &self.functions {
            let name = self.module[function.symbol()].name();
            writer.write_function(function).map_err(|error| error.within(format_args!("in function `{name}`")))?;
        }
        writer.write_slots_and_stubs();
        writer.write_frames();
        for (info, name) in self.module.symbols().values().iter().zip(&self.names) {
            let (Definition::Data(data), Some(place)) = (&info.definition, name.place) else { continue };
            let segment = if place.segment == Segment::Constants { &mut *constants } else { &mut *variables };
            let written = writer.write_variable(data, &mut segment[place.offset as usize..]);
            written.map_err(|error| error.within(format_args!("in `{}`", name.text)))?;
        }
        Ok(Linked { address_for_name })
    }

    fn bind_names(&self, starts: [u64; 3], bind: &mut dyn FnMut(Import<'_>) -> Option<u64>) -> Result<Vec<u64>, Error> {
        let mut addresses = Vec::with_capacity(self.names.len());
        for (index, name) in self.names.iter().enumerate() {
            let info = self.module.symbols().values().get(index);
            let own = name.place.map(|place| place.address(starts));
            let address = if !name.is_used {
                own.or(Some(0))
            } else if !self.is_bound_by_name(index) {
                own
            } else if self.linking.base.is_some_and(|base| base.name == name.text) {
                Some(starts[Segment::Code as usize] + self.slots)
            } else {
                let import = Import { name: name.text, is_run_time_function: info.is_none() };
                let may_be_null = info.is_some_and(|info| info.linkage == Linkage::Weak);
                bind(import).or(own).or(may_be_null.then_some(0))
            };
            let missing = || Error::input(format!("`{}` is used, but nothing defines it", name.text.escape_debug()));
            addresses.push(address.ok_or_else(missing)?);
        }
        Ok(addresses)
    }
}

/// Stores the low `bytes` of `number`, if extending them gives it back.
fn store(field: &mut [u8], bytes: u8, number: u64, is_signed: bool) -> bool {
    let bits = 8 * u32::from(bytes);
    let fits = match is_signed {
        true => Type::int(bits).sign_extend(number as i64) == number as i64,
        false => number.checked_shr(bits).is_none_or(|rest| rest == 0),
    };
    if fits {
        field[..bytes.into()].copy_from_slice(&number.to_le_bytes()[..bytes.into()]);
    }
    fits
}

fn too_far(name: &str) -> Error {
    Error::input(format!("the field that refers to `{name}` cannot hold its address, which is too far or misaligned"))
}

impl Writer<'_> {
    fn in_code(&self, offset: u64) -> u64 {
        self.starts[Segment::Code as usize] + offset
    }

    fn site(&self, offset: u64, value: u64) -> Site {
        Site::new(self.in_code(offset), value, self.in_code(self.image.slots))
    }

    fn put(&mut self, offset: u64, bytes: &[u8]) {
        self.code[offset as usize..][..bytes.len()].copy_from_slice(bytes);
    }

    /// Whether the name is bound to the image's own definition.
    fn is_own(&self, name: usize) -> bool {
        self.image.names[name].place.is_some_and(|place| place.address(self.starts) == self.address_for_name[name])
    }

    fn write_function(&mut self, function: &PlacedFunction<'_>) -> Result<(), Error> {
        let emitted = function.emitted;
        self.put(function.code - emitted.prefix.len() as u64, &emitted.prefix);
        let parts = [
            (&emitted.code, function.code),
            (&emitted.constants, function.constants),
            (&emitted.exceptions, function.exceptions),
        ];
        for (part, start) in parts {
            self.put(start, &part.bytes);
            for relocation in &part.relocations {
                let name = self.image.name_of(emitted, relocation.destination);
                if !self.relocate(function, start + u64::from(relocation.offset), relocation, name) {
                    return Err(too_far(self.image.names[name.unwrap_or(emitted.symbol.index())].text));
                }
            }
        }
        Ok(())
    }

    fn relocate(
        &mut self,
        from: &PlacedFunction<'_>,
        field: u64,
        relocation: &Relocation,
        name: Option<usize>,
    ) -> bool {
        let Relocation { kind, destination, addend, .. } = *relocation;
        let address = match (self.image.reference_of(kind, destination), name) {
            (Some(Reference::Address), Some(name)) => self.address_for_name[name],
            (Some(Reference::Slot), Some(name)) => self.in_code(self.image.slot_of(name)),
            (Some(Reference::Call), Some(name)) => return self.link_call(from.island, field, relocation, name),
            (Some(Reference::Address | Reference::Call), None) => match destination {
                Destination::Constants => self.in_code(from.constants),
                _ => self.in_code(from.code),
            },
            (Some(Reference::Slot), None) | (None, _) => return false,
        };
        self.patch(field, kind, address.wrapping_add_signed(addend))
    }

    /// Makes the call at `field` go straight to its callee if it can, and through a stub if not.
    fn link_call(&mut self, island: u32, field: u64, relocation: &Relocation, callee: usize) -> bool {
        let Relocation { kind, addend, .. } = *relocation;
        let (base, address) = (self.image.linking.base, self.address_for_name[callee]);
        let direct = match base {
            None => Some(address),
            Some(base) if self.is_own(callee) => {
                Some(address + (base.local_entry)(self.image.names[callee].symbol_other))
            }
            Some(_) => None,
        };
        if direct.is_some_and(|address| self.patch(field, kind, address.wrapping_add_signed(addend))) {
            return true;
        }
        let Some(&stub) = self.image.stub_for_call.get(&(island, callee)) else { return false };
        let changed_base = base.filter(|_| !self.is_own(callee));
        self.patch(field, kind, self.in_code(stub).wrapping_add_signed(addend))
            && changed_base.is_none_or(|base| (base.restore_after)(&mut self.code[field as usize..]))
    }

    fn patch(&mut self, field: u64, kind: FixupKind, value: u64) -> bool {
        let site = self.site(field, value);
        let code = &mut self.code[field as usize..];
        match kind {
            FixupKind::Absolute(bytes) => store(code, bytes, value, false),
            FixupKind::Relative(bytes) => store(code, bytes, site.distance() as u64, true),
            _ => self.image.patch_of(kind).is_some_and(|(_, patch)| patch(code, site)),
        }
    }

    fn write_slots_and_stubs(&mut self) {
        let image = self.image;
        for name in (0..image.names.len()).filter(|&name| image.names[name].slot.is_some()) {
            let address = self.address_for_name[name].to_le_bytes();
            self.put(image.slot_of(name), &address[..image.address_bytes() as usize]);
        }
        for (&(_, callee), &stub) in &image.stub_for_call {
            let kind = if self.is_own(callee) { Stub::WithinModule } else { Stub::ToOtherModule };
            let site = self.site(stub, self.in_code(image.slot_of(callee)));
            (image.linking.write_stub)(
                kind,
                &mut self.code[stub as usize..][..image.linking.stub_bytes as usize],
                site,
            );
        }
    }

    fn write_frames(&mut self) {
        let image = self.image;
        self.put(image.frames_offset, &image.frames.bytes);
        for distance in &image.frames.distances {
            let to = self.in_code(distance.to.addend as u64);
            let fits = self.patch(image.frames_offset + distance.offset, FixupKind::DISTANCE, to);
            assert!(fits, "both ends are in the segment of code");
        }
    }

    fn write_variable(&self, data: &Data, memory: &mut [u8]) -> Result<(), Error> {
        for (offset, bytes) in &data.chunks {
            memory[*offset as usize..][..bytes.len()].copy_from_slice(bytes);
        }
        for relocation in &data.relocations {
            let address_of = |symbol: Symbol| self.address_for_name[symbol.index()];
            let address = address_of(relocation.symbol).wrapping_add_signed(relocation.addend);
            let number = address.wrapping_sub(relocation.minus.map_or(0, address_of));
            if !store(&mut memory[relocation.offset as usize..], relocation.size, number, relocation.minus.is_some()) {
                return Err(too_far(self.image.names[relocation.symbol.index()].text));
            }
        }
        Ok(())
    }
}
