#![doc = include_str!("../README.md")]

use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use mir_core::{
    Block, Function, FunctionFlags, Isa, Label, Location, Module, Opcode, OpcodeFlags, Operand, Position, Shape,
    Signature, SymbolKind,
};

use mir_emit::{BranchForm, Encoder, FunctionEmitter, Options, Output, write_module};

/// A branch that reaches this far is not tried at its limits, which would take megabytes of nops.
const MAX_TESTED_REACH: i32 = 1 << 21;
/// A form that reaches further than this is tried at its limits for only one of the rows that have it.
const MAX_REPEATED_REACH: i32 = 1 << 16;
/// The powers of two at which encodings tend to change.
const EDGE_BITS: [u32; 8] = [7, 8, 9, 12, 15, 16, 31, 32];
/// A field with fewer values than this is a count or a code, and gets every small number too.
const SMALL_FIELD_VALUES: i64 = 256;
const MAX_SHOWN_DIFFERENCES: usize = 20;

type Statement<'a> = (Opcode, &'a [Operand]);

/// The blocks of a test function, in the order of its layout. Every branch goes to the last.
#[derive(Default)]
struct Blocks<'a> {
    entry: Vec<Statement<'a>>,
    between: Vec<Statement<'a>>,
    target: Vec<Statement<'a>>,
}

const TARGET_BLOCK: Block = Block::new(2);

/// A target under test.
pub struct RowCheck<'a> {
    /// Its registers and rows.
    pub isa: &'a Arc<Isa>,
    /// The encoder to check.
    pub encoder: &'a dyn Encoder,
    /// The GNU triple, such as `aarch64-linux-gnu`.
    pub triple: &'a str,
    /// More flags for `llvm-mc`, such as `-mcpu=pwr9`.
    pub llvm_flags: &'a [&'a str],
    /// A shortest instruction, without operands.
    pub nop: Opcode,
    /// The modifiers with which a label can be the operand of an opcode at an index; 0 is the plain address.
    pub modifiers: &'a dyn Fn(Opcode, usize) -> &'static [u8],
    /// Whether operands that each fit their shape are valid together. It may mend them, as for a bit-mask immediate.
    pub accepts: &'a dyn Fn(Opcode, &mut [Operand]) -> bool,
}

impl RowCheck<'_> {
    /// The programs that [`Self::run`] needs on the path.
    pub fn tools(&self) -> [String; 3] {
        ["llvm-mc-22".into(), "llvm-objdump-22".into(), format!("{}-as", self.triple)]
    }

    /// Panics at the first row whose bytes or relocations differ from an assembler's.
    ///
    /// Each row becomes a function that holds it with many operands. The module is written as an object and as text, and
    /// the text must assemble to the same code. That checks the encoder and the printer against each other.
    pub fn run(&self) {
        let mut module = Module::new(self.triple);
        let label = Label::Symbol(module.declare("elsewhere", SymbolKind::Function));
        let mut functions = Vec::new();
        let mut tried_forms = Vec::new();
        for opcode in self.isa.target_opcodes().chain([Opcode::JUMP]) {
            let row = self.isa.info(opcode);
            if row.flags.contains(OpcodeFlags::PSEUDO) {
                continue;
            }
            let cases = self.cases(opcode, label);
            assert!(!cases.is_empty(), "no operands were found for {}", row.name);
            let is_branch = cases[0].iter().any(|operand| operand.block().is_some());
            let mut target = Vec::new();
            for case in &cases {
                target.push((opcode, &case[..]));
                // The emitter would fold a branch with a jump that follows it.
                target.extend(self.nops(is_branch.into()));
            }
            let name = format!("test_{}", row.name);
            functions.push(self.function(&mut module, &name, Blocks { target, ..Blocks::default() }));

            let forms = if is_branch { self.encoder.branch_forms(opcode) } else { &[] };
            for form in forms.iter().filter(|form| form.max < MAX_TESTED_REACH) {
                if form.max > MAX_REPEATED_REACH && tried_forms.contains(form) {
                    continue;
                }
                tried_forms.push(*form);
                functions.extend(self.at_the_limits(&mut module, &name, (opcode, &cases[0]), *form));
            }
        }
        self.compare(&module, &functions);
    }

    fn nops(&self, count: i32) -> Vec<Statement<'static>> {
        vec![(self.nop, &[][..]); count as usize]
    }

    /// Functions in which `branch` goes as far as `form` reaches, and one instruction further, in each direction.
    fn at_the_limits(&self, module: &mut Module, name: &str, branch: Statement, form: BranchForm) -> Vec<Function> {
        let unit = i32::from(self.encoder.platform().instruction_align);
        let mut functions = Vec::new();
        for beyond in [0, 1] {
            let between = self.nops((form.max - i32::from(form.bytes)) / unit + beyond);
            let ahead = Blocks { entry: vec![branch], between, target: self.nops(1) };
            functions.push(self.function(module, &format!("{name}_ahead_{}_{beyond}", form.bytes), ahead));
            let target = [self.nops(-form.min / unit + beyond), vec![branch]].concat();
            let behind = Blocks { target, ..Blocks::default() };
            functions.push(self.function(module, &format!("{name}_behind_{}_{beyond}", form.bytes), behind));
        }
        functions
    }

    fn function(&self, module: &mut Module, name: &str, blocks: Blocks) -> Function {
        let mut function = Function::new(module.define_function(name), Signature::default());
        function.set_isa(self.isa.clone());
        function.attributes.flags = FunctionFlags::OPTIMISE_SIZE | FunctionFlags::NO_UNWIND_TABLE;
        for statements in [blocks.entry, blocks.between, blocks.target] {
            let block = function.add_block();
            for (opcode, operands) in statements {
                function.insert(Position::End(block), opcode, operands, Location::default());
            }
        }
        function
    }

    /// The values to try for one operand.
    fn samples(&self, opcode: Opcode, index: usize, shape: Shape, label: Label) -> Vec<Operand> {
        let registers = shape.class().map_or(&[][..], |class| self.isa.registers().class(class).registers());
        let mut samples: Vec<Operand> = registers.iter().map(|&register| register.into()).collect();
        match shape {
            Shape::Base(_) | Shape::Index(_) => samples.push(Operand::None),
            Shape::Block => samples.push(TARGET_BLOCK.into()),
            Shape::Imm { min, max, step } | Shape::Offset { min, max, step } => {
                let step = i64::from(step);
                let powers = EDGE_BITS.into_iter().flat_map(|bits| [1 << bits, -1 << bits]);
                let edges = powers
                    .chain([0, min, max])
                    .flat_map(|edge: i64| [-step, 0, step].map(|by| edge.saturating_add(by)));
                let mut numbers: Vec<i64> = edges
                    .chain((2..=16).map(|small| small * step).filter(|_| max / step < SMALL_FIELD_VALUES))
                    .collect();
                numbers.sort_unstable_by_key(|number| (number.unsigned_abs(), *number));
                numbers.dedup();
                samples.extend(numbers.into_iter().filter(|&number| shape.accepts(number)).map(Operand::Imm));
            }
            _ => {}
        }
        let labelled = |&modifier: &u8| [0, 16].map(|offset| Operand::Label { label, offset, modifier });
        if matches!(shape, Shape::Imm { .. } | Shape::Offset { .. } | Shape::Label) {
            samples.extend((self.modifiers)(opcode, index).iter().flat_map(labelled));
        }
        samples
    }

    /// Operand lists in which each sample of each operand stands: beside the others' first, and beside changing ones.
    fn cases(&self, opcode: Opcode, label: Label) -> Vec<Vec<Operand>> {
        const TRIES: usize = 16;
        let shapes = if opcode == Opcode::JUMP { &[Shape::Block] } else { self.isa.info(opcode).operands };
        let samples: Vec<_> =
            shapes.iter().enumerate().map(|(index, &shape)| self.samples(opcode, index, shape, label)).collect();
        // A fixed linear congruential sequence: this crate is published, so it cannot use the tests' `Random`.
        let mut seed = opcode.index() as u64;
        let mut random = || {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            (seed >> 33) as usize
        };
        let mut cases = if shapes.is_empty() { vec![Vec::new()] } else { Vec::new() };
        for (index, own) in samples.iter().enumerate().filter(|&(index, _)| !matches!(shapes[index], Shape::Tied(..))) {
            for &sample in own {
                // Short forms are for a first register with an immediate.
                let wants_plain_case = sample.as_reg().is_none();
                let mut build = |is_plain: bool| {
                    let mut case: Vec<_> =
                        samples.iter().map(|all| all[if is_plain { 0 } else { random() % all.len() }]).collect();
                    case[index] = sample;
                    for (place, shape) in shapes.iter().enumerate() {
                        if let Shape::Tied(_, def) = *shape {
                            case[place] = case[usize::from(def)];
                        }
                    }
                    (self.accepts)(opcode, &mut case).then_some(case)
                };
                if wants_plain_case {
                    cases.extend(build(true));
                }
                cases.extend((0..TRIES).find_map(|_| build(false)));
            }
        }
        cases
    }

    fn compare(&self, module: &Module, functions: &[Function]) {
        let folder = tempfile::tempdir().unwrap();
        let [ours, text, theirs] = ["ours.o", "text.s", "theirs.o"].map(|name| folder.path().join(name));
        for (output, path) in [(Output::Object, &ours), (Output::Assembly, &text)] {
            let mut options = Options::default();
            options.output = output;
            let mut emitter = FunctionEmitter::default();
            let emit = |function| emitter.emit(self.encoder, module, function, &options).unwrap();
            let emitted: Vec<_> = functions.iter().map(emit).collect();
            write_module(self.encoder, module, &emitted, &options, &mut std::fs::File::create(path).unwrap()).unwrap();
        }
        let mut llvm = Command::new("llvm-mc-22");
        llvm.args(["-filetype=obj", "-triple", self.triple]).args(self.llvm_flags);
        let expected = dump(&ours, "-s");
        for mut assembler in [llvm, Command::new(format!("{}-as", self.triple))] {
            run(assembler.arg(&text).arg("-o").arg(&theirs));
            if dump(&theirs, "-s") != expected {
                panic!(
                    "{:?} disagrees:\n{}",
                    assembler.get_program(),
                    differences(&dump(&ours, "-d"), &dump(&theirs, "-d"))
                );
            }
        }
    }
}

/// The code with its relocations, without the line that names the file.
fn dump(object: &Path, mode: &str) -> String {
    let mut objdump = Command::new("llvm-objdump-22");
    let listing = run(objdump.args([mode, "-r", "--no-leading-addr", "--section=.text"]).arg(object));
    let (_, code) = listing.split_once("file format").expect("it is an object");
    code.into()
}

/// The first differing line of some functions.
fn differences(ours: &str, theirs: &str) -> String {
    let first_difference = |(ours, theirs): (&str, &str)| {
        let (a, b) =
            ours.lines().zip(theirs.lines()).find(|(a, b)| a.split(['#', '<']).next() != b.split(['#', '<']).next())?;
        Some(format!("{}\n  ours   {a}\n  theirs {b}\n", ours.lines().next()?))
    };
    ours.split("\n\n").zip(theirs.split("\n\n")).filter_map(first_difference).take(MAX_SHOWN_DIFFERENCES).collect()
}

/// What `command` prints. It must succeed.
fn run(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}
