//! Finds the values that point to managed objects or into them, from those that a front end has marked.

use crate::{BlockOrder, Constant, Error, Function, IdMap, Inst, Opcode, VReg};

/// Setting or clearing these bits of a pointer changes only its tag.
const TAG_BITS: i64 = 15;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Kind {
    #[default]
    Integer,
    /// It is a marked value or null, on every path. Only these reach a stack map.
    Base,
    /// It may lie at any distance from the start of its object, and on some paths it may have none.
    Interior,
}

pub(super) struct Pointers {
    kinds: IdMap<VReg, Kind>,
}

/// The inputs of `inst` among which its result is chosen, if it is a choice.
pub(super) fn alternatives(function: &Function, inst: Inst) -> Option<impl Iterator<Item = VReg>> {
    let skipped = match function.opcode(inst) {
        Opcode::PHI | Opcode::COPY | Opcode::G_FREEZE => 0,
        Opcode::G_SELECT => 1,
        _ => return None,
    };
    Some(function.inputs(inst).skip(skipped))
}

fn is_null(function: &Function, value: VReg) -> bool {
    matches!(function.constant(value), Some(Constant::Int(0) | Constant::Undef))
}

/// Whether the result of `inst` points into an object if its input `pointer` does. Differences aside.
fn passes_on(function: &Function, inst: Inst, pointer: VReg) -> bool {
    let number = || function.inputs(inst).find_map(|input| function.int(input));
    match function.opcode(inst) {
        Opcode::PHI | Opcode::COPY | Opcode::G_FREEZE | Opcode::G_SELECT | Opcode::G_ADD => true,
        Opcode::G_SUB => function.value(inst, 1) == pointer && number().is_some(),
        Opcode::G_OR | Opcode::G_XOR => number().is_some_and(|bits| bits & !TAG_BITS == 0),
        Opcode::G_AND => number().is_some_and(|mask| !mask & !TAG_BITS == 0),
        _ => false,
    }
}

impl Pointers {
    pub(super) fn find(
        function: &mut Function,
        order: &BlockOrder,
        marked: impl Iterator<Item = VReg>,
    ) -> Result<Self, (Error, Inst)> {
        let insts: Vec<Inst> = order.blocks().iter().flat_map(|&block| function.insts(block)).collect();
        let mut users = IdMap::<VReg, Vec<Inst>>::default();
        users.reset(function.vreg_count(), Vec::new());
        for &inst in &insts {
            function.inputs(inst).for_each(|input| users[input].push(inst));
        }
        let mut search = Search { function, users, is_marked: IdMap::default(), kinds: IdMap::default() };
        search.is_marked.reset(search.function.vreg_count(), false);
        search.kinds.reset(search.function.vreg_count(), Kind::Integer);
        let marked: Vec<VReg> = marked.collect();
        marked.iter().for_each(|&value| search.is_marked[value] = true);
        search.spread(marked);
        search.add_differences(&insts)?;
        search.find_interior(&insts);
        let pointers = Self { kinds: search.kinds };
        pointers.define_as_null(function, &insts);
        Ok(pointers)
    }

    pub(super) fn kind(&self, value: VReg) -> Kind {
        self.kinds.get(value).copied().unwrap_or_default()
    }

    pub(super) fn includes(&self, value: VReg) -> bool {
        self.kind(value) != Kind::Integer
    }

    pub(super) fn add_base(&mut self, value: VReg) {
        self.kinds.grow(value.index() + 1, Kind::Integer);
        self.kinds[value] = Kind::Base;
    }

    /// A variable may be live on a path that has not assigned it. The collector must find null there.
    fn define_as_null(&self, function: &mut Function, insts: &[Inst]) {
        for &inst in insts {
            if function.results(inst).any(|result| self.includes(result)) && alternatives(function, inst).is_some() {
                for input in function.inputs(inst).collect::<Vec<_>>() {
                    if function.constant(input) == Some(Constant::Undef) {
                        function.set_constant(input, Constant::Int(0));
                    }
                }
            }
        }
    }
}

struct Search<'a> {
    function: &'a Function,
    users: IdMap<VReg, Vec<Inst>>,
    is_marked: IdMap<VReg, bool>,
    /// Until the last step, every pointer counts as a base.
    kinds: IdMap<VReg, Kind>,
}

impl Search<'_> {
    fn is_pointer(&self, value: VReg) -> bool {
        self.kinds[value] != Kind::Integer
    }

    /// Makes the `pending` values pointers, and all that is computed from them.
    fn spread(&mut self, mut pending: Vec<VReg>) {
        while let Some(value) = pending.pop() {
            if std::mem::replace(&mut self.kinds[value], Kind::Base) == Kind::Integer {
                let users = self.users[value].iter().filter(|&&user| passes_on(self.function, user, value));
                pending.extend(users.map(|&user| self.function.value(user, 0)));
            }
        }
    }

    /// A pointer minus an integer is a pointer, but the distance between two pointers is an integer. So a difference is
    /// judged only when all else is known.
    fn add_differences(&mut self, insts: &[Inst]) -> Result<(), (Error, Inst)> {
        let function = self.function;
        let differences = || insts.iter().copied().filter(|&inst| function.opcode(inst) == Opcode::G_SUB);
        let sides = |inst| [0, 1, 2].map(|index| function.value(inst, index));
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for [result, left, right] in differences().map(sides) {
                if !self.is_pointer(result) && self.is_pointer(left) && !self.is_pointer(right) {
                    self.spread(vec![result]);
                    has_grown = true;
                }
            }
        }
        let is_unclear = |&inst: &Inst| {
            let [result, _, right] = sides(inst);
            self.is_pointer(result) && self.is_pointer(right) && !self.is_marked[result] && !function.is_constant(right)
        };
        match differences().find(is_unclear) {
            Some(inst) => Err((Error::input("this difference may be a managed pointer or an integer"), inst)),
            None => Ok(()),
        }
    }

    /// A pointer stays a base if it is marked, or chosen among bases and null.
    fn find_interior(&mut self, insts: &[Inst]) {
        let function = self.function;
        let mut pending = insts.to_vec();
        while let Some(inst) = pending.pop() {
            let Some(result) = function.results(inst).next() else { continue };
            let is_base = |input| self.kinds[input] == Kind::Base || is_null(function, input);
            if self.kinds[result] == Kind::Base
                && !self.is_marked[result]
                && !alternatives(function, inst).is_some_and(|mut inputs| inputs.all(is_base))
            {
                self.kinds[result] = Kind::Interior;
                pending.extend(&self.users[result]);
            }
        }
    }
}
