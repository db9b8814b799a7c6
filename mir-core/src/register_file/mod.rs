//! A target's registers, classes and clobber sets, as data.

mod entries;

use smallvec::SmallVec;

use entries::Part;
pub use entries::{ClassInfo, Clobbers, RegisterInfo};

use crate::{ClobberSet, Convention, IdMap, LaneMask, PReg, RegClass, SubReg, Unit, UnitSet};

/// All registers of a target. Ids count up from 0 in the order of the `add_` calls, so tables can name them as consts.
#[derive(Clone, Debug, Default)]
pub struct RegisterFile {
    registers: IdMap<PReg, RegisterInfo>,
    classes: IdMap<RegClass, ClassInfo>,
    clobbers: IdMap<ClobberSet, Clobbers>,
    /// The largest common subclass of each pair of classes, row by row.
    common_for_pair: Vec<Option<RegClass>>,
    register_for_unit: IdMap<Unit, PReg>,
    reserved: UnitSet,
    in_a_class: UnitSet,
    callee_saved: UnitSet,
    callee_saved_for_convention: Vec<(Convention, UnitSet)>,
}

impl RegisterFile {
    /// Adds a register with a unit of its own. One that is in no class, such as the flags, is never allocated.
    ///
    /// # Panics
    /// If the file has 256 units already.
    pub fn add_register(&mut self, name: impl Into<String>) -> PReg {
        assert!(self.unit_count() < 256, "a register file has at most 256 units");
        let unit = self.register_for_unit.push(PReg::new(self.registers.len()));
        self.add_with_units(name.into(), SmallVec::from_slice(&[unit]))
    }

    /// Adds a register that consists of `parts`. Each run of its lanes that is a register becomes a subregister.
    ///
    /// # Panics
    /// If it would have no lane, or more than 16.
    pub fn add_tuple(&mut self, name: impl Into<String>, parts: &[PReg]) -> PReg {
        let units = parts.iter().flat_map(|&part| self.registers[part].units.iter().copied()).collect();
        self.add_with_units(name.into(), units)
    }

    fn add_with_units(&mut self, name: String, units: SmallVec<[Unit; 8]>) -> PReg {
        assert!((1..=LaneMask::MAX_LANES as usize).contains(&units.len()), "a tuple has from 1 to 16 lanes");
        // Where `part` lies in `whole`, if it is a proper run of its units.
        let place = |whole: &[Unit], part: &[Unit]| {
            let first = whole.windows(part.len()).position(|run| run == part).filter(|_| part.len() < whole.len())?;
            Some(SubReg::new(first as u32, part.len() as u32))
        };
        let id = PReg::new(self.registers.len());
        let unit_set: UnitSet = units.iter().copied().collect();
        let mut parts = Vec::new();
        // Tuples come in any order, so the new one may hold an older register or be a part of one.
        if units.len() > 1 {
            for other in self.registers.keys() {
                let info = &mut self.registers[other];
                if !info.unit_set.intersects(unit_set) {
                    continue;
                }
                parts.extend(place(&units, &info.units).map(|sub| Part { sub, register: other }));
                info.parts.extend(place(&info.units, &units).map(|sub| Part { sub, register: id }));
            }
        }
        self.registers.push(RegisterInfo { name, unit_set, units, parts })
    }

    /// Adds a class of values of `bytes` bytes. All its registers have the same number of lanes.
    ///
    /// # Panics
    /// If it has no register, if they differ in lanes, or if the file has 256 classes already.
    pub fn add_class(&mut self, name: impl Into<String>, bytes: u32, registers: &[PReg]) -> RegClass {
        assert!(self.classes.len() < 256, "a register file has at most 256 classes");
        let lanes = self.registers[registers[0]].units.len();
        assert!(registers.iter().all(|&register| self.registers[register].units.len() == lanes));
        let units = self.units_of_all(registers);
        self.in_a_class |= units;
        let members = registers.iter().map(|register| register.index()).collect();
        let info =
            ClassInfo { name: name.into(), order: registers.to_vec(), members, units, bytes, lanes: lanes as u32 };
        let class = self.classes.push(info);

        // The new class may be the best common subclass of two older ones, so the whole table is made again.
        let all = self.classes.values();
        let common = |a: &ClassInfo, b: &ClassInfo| self.best_class(|c| c.is_subclass_of(a) && c.is_subclass_of(b));
        self.common_for_pair = all.iter().flat_map(|a| all.iter().map(move |b| common(a, b))).collect();
        class
    }

    /// Adds a clobber set that overwrites `whole`, and all but the low `kept_bytes` of each register in `partly`.
    ///
    /// # Panics
    /// If the file has 256 sets already.
    pub fn add_clobbers(&mut self, name: &str, whole: &[PReg], partly: &[PReg], kept_bytes: u32) -> ClobberSet {
        assert!(self.clobbers.len() < 256, "a register file has at most 256 clobber sets");
        let whole = self.units_of_all(whole);
        let whole_or_part = whole | self.units_of_all(partly);
        self.clobbers.push(Clobbers { name: name.into(), whole, whole_or_part, kept_bytes })
    }

    /// Keeps `registers` from the allocator in every function. A reserved register is live everywhere.
    pub fn reserve(&mut self, registers: &[PReg]) {
        self.reserved |= self.units_of_all(registers);
    }

    /// Marks `registers` as ones that a function must save before it writes them.
    pub fn set_callee_saved(&mut self, registers: &[PReg]) {
        self.callee_saved = self.units_of_all(registers);
    }

    /// Adds the clobber set of a call in `convention`, which gets its name. Its functions must save all other
    /// allocatable registers, so the classes and the reserved registers come first.
    pub fn add_convention(
        &mut self,
        convention: Convention,
        whole: &[PReg],
        partly: &[PReg],
        kept_bytes: u32,
    ) -> ClobberSet {
        self.callee_saved_for_convention.push((convention, self.allocatable() & !self.units_of_all(whole)));
        self.add_clobbers(convention.name(), whole, partly, kept_bytes)
    }

    /// All registers.
    #[inline]
    pub fn registers(&self) -> &IdMap<PReg, RegisterInfo> {
        &self.registers
    }

    /// All classes.
    #[inline]
    pub fn classes(&self) -> &IdMap<RegClass, ClassInfo> {
        &self.classes
    }

    /// All clobber sets.
    #[inline]
    pub fn clobber_sets(&self) -> &IdMap<ClobberSet, Clobbers> {
        &self.clobbers
    }

    /// One class.
    #[inline]
    pub fn class(&self, class: RegClass) -> &ClassInfo {
        &self.classes[class]
    }

    /// The number of units.
    #[inline]
    pub fn unit_count(&self) -> usize {
        self.register_for_unit.len()
    }

    /// The register that consists of `unit` alone.
    #[inline]
    pub fn register_of_unit(&self, unit: Unit) -> PReg {
        self.register_for_unit[unit]
    }

    /// The units of `register`, in the order of its lanes.
    #[inline]
    pub fn units(&self, register: PReg) -> &[Unit] {
        &self.registers[register].units
    }

    /// The units of `register`, as a set.
    #[inline]
    pub fn unit_set(&self, register: PReg) -> UnitSet {
        self.registers[register].unit_set
    }

    /// The units of all `registers`.
    #[inline]
    pub fn units_of_all(&self, registers: &[PReg]) -> UnitSet {
        registers.iter().fold(UnitSet::EMPTY, |units, &register| units | self.unit_set(register))
    }

    /// Whether the registers share a unit.
    #[inline]
    pub fn overlap(&self, a: PReg, b: PReg) -> bool {
        a == b || self.unit_set(a).intersects(self.unit_set(b))
    }

    /// The units that are reserved in every function. [`Function::reserved_units`](crate::Function::reserved_units)
    /// adds those of one function.
    #[inline]
    pub fn reserved(&self) -> UnitSet {
        self.reserved
    }

    /// The units that are in some class and not reserved in every function.
    #[inline]
    pub fn allocatable(&self) -> UnitSet {
        self.in_a_class & !self.reserved
    }

    /// Whether `register` is in some class, unlike the flags.
    #[inline]
    pub fn is_in_a_class(&self, register: PReg) -> bool {
        self.unit_set(register).intersects(self.in_a_class)
    }

    /// The units that a function of `convention` must save before it writes them.
    pub fn callee_saved_in(&self, convention: Convention) -> UnitSet {
        let own = self.callee_saved_for_convention.iter().find(|(known, _)| *known == convention);
        own.map_or(self.callee_saved, |&(_, units)| units)
    }

    /// The same for the platform's convention.
    #[inline]
    pub fn callee_saved(&self) -> UnitSet {
        self.callee_saved
    }

    /// The part `sub` of `register`, if that is a register.
    #[inline]
    pub fn sub_register(&self, register: PReg, sub: SubReg) -> Option<PReg> {
        if sub.is_whole() {
            return Some(register);
        }
        self.registers[register].parts.iter().find(|part| part.sub == sub).map(|part| part.register)
    }

    /// The register of `class` whose part `sub` is `part`.
    pub fn super_register(&self, part: PReg, sub: SubReg, class: RegClass) -> Option<PReg> {
        self.classes[class].order.iter().copied().find(|&whole| self.sub_register(whole, sub) == Some(part))
    }

    /// Whether a value of class `narrow` is accepted wherever `wide` is asked for.
    #[inline]
    pub fn is_subclass(&self, narrow: RegClass, wide: RegClass) -> bool {
        narrow == wide || self.classes[narrow].is_subclass_of(&self.classes[wide])
    }

    /// The largest class that is a subclass of both.
    #[inline]
    pub fn common_class(&self, a: RegClass, b: RegClass) -> Option<RegClass> {
        if a == b { Some(a) } else { self.common_for_pair[a.index() * self.classes.len() + b.index()] }
    }

    /// The largest subclass of `class` in which the part `sub` of every register is a value of `part_class`.
    pub fn class_with_part(&self, class: RegClass, sub: SubReg, part_class: RegClass) -> Option<RegClass> {
        if sub.is_whole() {
            return self.common_class(class, part_class);
        }
        let (given, part) = (&self.classes[class], &self.classes[part_class]);
        if self.part_fits(given, sub, part) {
            return Some(class);
        }
        self.best_class(|whole| whole.is_subclass_of(given) && self.part_fits(whole, sub, part))
    }

    /// The largest class that holds the part `sub` of every register of `class`, with all its bytes.
    pub fn class_of_part(&self, class: RegClass, sub: SubReg) -> Option<RegClass> {
        if sub.is_whole() {
            return Some(class);
        }
        let whole = &self.classes[class];
        self.best_class(|part| part.bytes * whole.lanes >= whole.bytes * part.lanes && self.holds(whole, sub, part))
    }

    /// As [`Self::holds`], and each lane of `whole` has at least the bytes of a lane of `part`.
    fn part_fits(&self, whole: &ClassInfo, sub: SubReg, part: &ClassInfo) -> bool {
        whole.bytes * part.lanes >= part.bytes * whole.lanes && self.holds(whole, sub, part)
    }

    /// Whether the part `sub` of every register of `whole` is in the class `part`.
    fn holds(&self, whole: &ClassInfo, sub: SubReg, part: &ClassInfo) -> bool {
        whole.order.iter().all(|&register| self.sub_register(register, sub).is_some_and(|sub| part.contains(sub)))
    }

    /// Of the classes that `accepts` takes, the one with the most registers, then the fewest bytes.
    fn best_class(&self, accepts: impl Fn(&ClassInfo) -> bool) -> Option<RegClass> {
        let accepted = self.classes.iter().filter(|(_, info)| accepts(info));
        accepted.min_by_key(|(_, info)| (std::cmp::Reverse(info.order.len()), info.bytes)).map(|(class, _)| class)
    }
}
