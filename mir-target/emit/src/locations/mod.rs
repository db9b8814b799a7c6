//! Says where each source variable is, over which stretches of a function's code.
//!
//! An instruction's moment tells what each variable holds, as a term over tracked values, and [`places`] tells where
//! those are. One sweep in the order of the addresses follows both. It has [`expression`] write a variable's location
//! anew only when one of its terms has changed, or the place of a value that the last location asked for.

mod borders;
mod expression;
mod places;

use mir_core::{
    Block, BlockOrder, Cell, DebugField, DebugId, DebugTag, Function, IdMap, InlinedCall, Inst, Module, Moment, Opcode,
    Operand, Properties, Session, Term, TermInfo, TermKind, Type, Valuation, Variables,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::Encoder;
use crate::debug::{Mark, VariableLocation};
use borders::Border;
use expression::{Shape, Writer};
use places::{Facts, Place, Places, Step};

/// Locations can grow with the product of code and variables. Past this many for each instruction and each variable,
/// no more are written.
const LOCATIONS_PER_ITEM: usize = 64;

/// Whether any variable of `function` may be in different places at different addresses. In packed code, results
/// arrive later than their instructions end, so no value is followed there.
pub(crate) fn can_change(function: &Function) -> bool {
    let is_tracked = |term: &TermInfo| matches!(term.kind, TermKind::Tracked(_));
    let changes =
        |variables: &Variables| !variables.moments.is_empty() || variables.terms().values().iter().any(is_tracked);
    function.variables().is_some_and(changes) && !function.properties.contains(Properties::PACKED)
}

/// The locations of all variables of `function`. `marks` has each instruction that takes code, in order.
pub(crate) fn find(
    function: &Function,
    module: &Module,
    encoder: &dyn Encoder,
    marks: &[(Inst, Mark)],
) -> Vec<VariableLocation> {
    let Some(variables) = function.variables() else { return Vec::new() };
    let mut sweep = Sweep::new(function, module, encoder, variables);
    sweep.place_at_home();
    if !marks.is_empty()
        && sweep.instances.iter().any(|instance| instance.location.whole.is_none() && instance.has_terms)
    {
        let order = Session::default().context(module).analysis::<BlockOrder>(function);
        sweep.run(order.blocks(), marks);
    }
    sweep.instances.into_iter().map(|instance| instance.location).collect()
}

/// One variable of the function, or of one inlined call.
struct Instance {
    location: VariableLocation,
    shape: Shape,
    /// By offset.
    cells: SmallVec<[Cell; 2]>,
    has_terms: bool,
    is_assigned: bool,
    /// Whether the last of its ranges reaches the place of the sweep.
    is_open: bool,
    /// Whether the sweep is between the first and the last instruction of its call.
    is_in_call: bool,
    is_stale: bool,
}

struct Sweep<'a> {
    function: &'a Function,
    encoder: &'a dyn Encoder,
    variables: &'a Variables,
    instances: Vec<Instance>,
    instance_for_cell: IdMap<Cell, u32>,
    valuation: Valuation,
    /// The place that is shown for each value.
    place_for_value: Vec<Option<Place>>,
    /// The instances that have asked for each value since its place last changed.
    readers_for_value: Vec<SmallVec<[u32; 2]>>,
    /// While places are chosen: the best so far for each value that needs one.
    choice_for_value: Vec<Option<Option<Place>>>,
    stale: Vec<u32>,
    asked: Vec<u32>,
    expression: Vec<u8>,
    locations_left: usize,
}

impl<'a> Sweep<'a> {
    fn new(function: &'a Function, module: &Module, encoder: &'a dyn Encoder, variables: &'a Variables) -> Self {
        let (mut instances, mut instance_for_cell) = (Vec::<Instance>::new(), IdMap::default());
        let mut number_for_key = FxHashMap::default();
        for (cell, info) in variables.cells.iter() {
            let number = *number_for_key.entry((info.variable, info.inlined_by)).or_insert_with(|| {
                instances.push(Instance::new(module, info.variable, info.inlined_by));
                instances.len() as u32 - 1
            });
            instances[number as usize].cells.push(cell);
            instance_for_cell.push(number);
        }
        instances.iter_mut().for_each(|instance| instance.cells.sort_by_key(|&cell| variables.cells[cell].offset));
        for home in &variables.homes {
            instances[instance_for_cell[home.cell] as usize].has_terms = true;
        }
        for moment in variables.moments.values() {
            let instance = &mut instances[instance_for_cell[moment.cell] as usize];
            instance.has_terms |= moment.term != Term::UNKNOWN;
            instance.is_assigned = true;
        }
        let mut valuation = Valuation::default();
        valuation.reset(variables.cells.len(), variables.moments.len(), function.all_insts().count());
        valuation.start_at(&variables.homes);
        let (place_for_value, readers_for_value, choice_for_value, stale, asked, expression) = Default::default();
        Self {
            function,
            encoder,
            variables,
            instances,
            instance_for_cell,
            valuation,
            place_for_value,
            readers_for_value,
            choice_for_value,
            stale,
            asked,
            expression,
            locations_left: 0,
        }
    }

    /// Gives one location to each variable that only has homes which depend on no value.
    fn place_at_home(&mut self) {
        for number in 0..self.instances.len() {
            if self.instances[number].is_assigned {
                continue;
            }
            self.write(number);
            if self.asked.is_empty() {
                let instance = &mut self.instances[number];
                instance.location.whole = (!self.expression.is_empty()).then(|| self.expression.clone());
                instance.has_terms = false;
            }
        }
    }

    /// Fills `expression` and `asked` for one instance.
    fn write(&mut self, number: usize) {
        self.expression.clear();
        self.asked.clear();
        let instance = &self.instances[number];
        let term = |cell| self.valuation.term(cell);
        let mut writer = Writer {
            function: self.function,
            variables: self.variables,
            encoder: self.encoder,
            place_for_value: &self.place_for_value,
            asked: &mut self.asked,
            out: &mut self.expression,
            terms_left: 0,
        };
        writer.variable(instance.shape, instance.cells.iter().map(|&cell| (self.variables.cells[cell], term(cell))));
    }

    fn run(&mut self, order: &[Block], marks: &[(Inst, Mark)]) {
        let function = self.function;
        let bytes_for_value = self.value_sizes();
        self.place_for_value.resize(bytes_for_value.len(), None);
        self.readers_for_value.resize(bytes_for_value.len(), SmallVec::new());
        self.choice_for_value.resize(bytes_for_value.len(), None);
        self.locations_left = LOCATIONS_PER_ITEM * (marks.len() + self.instances.len());
        let places = Places::find(function, self.encoder, order, &bytes_for_value);
        let mut facts = Facts::new(function, &bytes_for_value);
        let mut borders = self.borders(marks).into_iter().peekable();
        let mut next = 0;
        for (place, &block) in function.layout().iter().enumerate() {
            // Such a jump gets no row in the line table, so it must not change what is shown.
            let following = function.layout().get(place + 1).map(|&block| Operand::Block(block));
            let falls_through =
                |inst| function.opcode(inst) == Opcode::JUMP && function.operands(inst).first() == following.as_ref();
            facts.replace(places.facts_at_start(block));
            let mut moment = self.moment_at_start(block, places.steps(block), &facts);
            let mut has_started = false;
            for &step in places.steps(block) {
                // Where a loop's header is copied, a value is made anew that the last moment means in its old state.
                if has_started && matches!(step, Step::Define(new) if places.has_copies(new.value)) {
                    moment = None;
                }
                has_started |= matches!(step, Step::Start(_));
                facts.apply(step);
                match step {
                    Step::Start(inst) if marks.get(next).is_some_and(|&(marked, _)| marked == inst) => {
                        while let Some(Border { instance, enters, .. }) = borders.next_if(|border| border.at == next) {
                            self.instances[instance as usize].is_in_call = enters;
                            self.mark_stale(instance);
                        }
                        moment = function.moment(inst).filter(|_| !falls_through(inst)).or(moment);
                        self.go_to(moment);
                        // The first instruction stands for whatever the target puts before it.
                        self.update(&mut facts, if next == 0 { Mark::START } else { marks[next].1 });
                        next += 1;
                    }
                    // A debugger looks a caller's variables up at the last byte of the call.
                    Step::InCall if next > 0 => self.update(&mut facts, marks[next - 1].1.next_byte()),
                    _ => {}
                }
            }
        }
    }

    /// How many bytes of each tracked value the terms need.
    fn value_sizes(&self) -> Vec<u32> {
        let mut sizes = Vec::new();
        for term in self.variables.terms().values() {
            // A saved file may give any number, and only those of debug values can have a place.
            let TermKind::Tracked(value) = term.kind else { continue };
            if value as usize >= self.variables.terms().len() {
                continue;
            }
            let is_widened = term.ty == Type::F32 && self.encoder.platform().keeps_singles_as_doubles;
            sizes.resize(sizes.len().max(value as usize + 1), 0);
            sizes[value as usize] = if is_widened { Type::F64 } else { term.ty }.bytes().max(sizes[value as usize]);
        }
        sizes
    }

    /// The moment of the instructions before the first that has one. It is that one's, unless a value is made anew between.
    fn moment_at_start(&self, block: Block, steps: &[Step], facts: &Facts<'_>) -> Option<Moment> {
        let function = self.function;
        for &step in steps.iter().skip_while(|step| !matches!(step, Step::Start(_))) {
            match step {
                Step::Start(inst) if let Some(moment) = function.moment(inst) => return Some(moment),
                Step::Define(new) if facts.holds(new.value) => break,
                _ => {}
            }
        }
        match *function.predecessors(block) {
            [only] => function.moment(function.last_inst(only)?),
            _ => None,
        }
    }

    fn mark_stale(&mut self, instance: u32) {
        if !std::mem::replace(&mut self.instances[instance as usize].is_stale, true) {
            self.stale.push(instance);
        }
    }

    fn go_to(&mut self, moment: Option<Moment>) {
        let Self { valuation, instances, instance_for_cell, stale, .. } = self;
        valuation.go_to(&self.variables.moments, moment, |cell| {
            let instance = &mut instances[instance_for_cell[cell] as usize];
            if instance.is_in_call && !std::mem::replace(&mut instance.is_stale, true) {
                stale.push(instance_for_cell[cell]);
            }
        });
    }

    /// Chooses places for the values that `facts` has touched. One keeps its place as long as it can, and otherwise
    /// goes to a slot, which lasts longer than a register.
    fn choose_places(&mut self, facts: &mut Facts<'_>) {
        if facts.touched.is_empty() {
            return;
        }
        facts.touched.iter().for_each(|&value| self.choice_for_value[value as usize] = Some(None));
        for fact in &facts.all {
            let shown = self.place_for_value[fact.value as usize];
            if let Some(choice) = &mut self.choice_for_value[fact.value as usize] {
                *choice = std::cmp::max_by_key(*choice, Some(fact.place), |&place| {
                    (place.is_some() && place == shown, place)
                });
            }
        }
        for value in facts.touched.drain(..) {
            let Some(place) = self.choice_for_value[value as usize].take() else { continue };
            if std::mem::replace(&mut self.place_for_value[value as usize], place) != place {
                std::mem::take(&mut self.readers_for_value[value as usize])
                    .into_iter()
                    .for_each(|reader| self.mark_stale(reader));
            }
        }
    }

    /// Ends and starts ranges at `mark`, for the variables whose locations are not what they were.
    fn update(&mut self, facts: &mut Facts<'_>, mark: Mark) {
        self.choose_places(facts);
        while let Some(number) = self.stale.pop() {
            self.expression.clear();
            if self.instances[number as usize].is_in_call && self.locations_left > 0 {
                self.locations_left -= 1;
                self.write(number as usize);
                for &value in &self.asked {
                    self.readers_for_value.get_mut(value as usize).into_iter().for_each(|readers| readers.push(number));
                }
            }
            self.instances[number as usize].change(mark, &self.expression);
        }
    }
}

impl Instance {
    fn new(module: &Module, variable: DebugId, inlined_by: Option<InlinedCall>) -> Self {
        let debug = &module.debug;
        let bytes = debug.variable_bits(variable).and_then(|bits| u32::try_from(bits.div_ceil(8)).ok());
        let ty = debug.get(variable).and_then(|entry| debug.bare_type(entry.entry(DebugField::Type)?));
        Self {
            location: VariableLocation { variable, inlined_by, whole: None, ranges: Vec::new() },
            shape: Shape { bytes, is_scalar: ty.is_some_and(|ty| ty.tag == DebugTag::BaseType) },
            cells: SmallVec::new(),
            has_terms: false,
            is_assigned: false,
            is_open: false,
            is_in_call: false,
            is_stale: false,
        }
    }

    /// From `mark` on it is at `expression`, or nowhere if that is empty.
    fn change(&mut self, mark: Mark, expression: &[u8]) {
        self.is_stale = false;
        let ranges = &mut self.location.ranges;
        if let Some((start, end, open)) = ranges.last_mut().filter(|_| self.is_open) {
            if open[..] == *expression {
                return;
            }
            *end = mark;
            if *start == mark {
                ranges.pop();
            }
        }
        self.is_open = !expression.is_empty();
        if self.is_open {
            ranges.push((mark, Mark::END, expression.into()));
        }
    }
}
