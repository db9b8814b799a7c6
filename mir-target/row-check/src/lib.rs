#![doc = include_str!("../README.md")]

use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use mir_core::{
    Block, Function, FunctionFlags, Isa, Label, Location, Module, Opcode, OpcodeFlags, Operand, Position, Shape,
    Signature, SymbolKind,
};

use mir_emit::{Encoder, FunctionEmitter, Options, Output, write_module};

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
    pub fn run(&self) {
        let mut module = Module::new(self.triple);
        let label = Label::Symbol(module.declare("elsewhere", SymbolKind::Function));
        let mut functions = Vec::new();
        let mut tried_reaches = Vec::new();
        for opcode in self.isa.target_opcodes().chain([Opcode::JUMP]) {
            let row = self.isa.info(opcode);
            if row.flags.contains(OpcodeFlags::PSEUDO) {
                continue;
            }
            let cases = self.cases(opcode, label);
            assert!(!cases.is_empty(), "no operands were found for {}", row.name);
            let mut add = |suffix: String, blocks: [Vec<(Opcode, &[Operand])>; 3]| {
                functions.push(self.function(&mut module, &format!("test_{}{suffix}", row.name), blocks));
            };
            // Branches go to the middle block.
            let nops = |count| vec![(self.nop, &[][..]); count];
            let is_branch = cases[0].iter().any(|operand| operand.block().is_some());
            let spaced = |case| [(opcode, case)].into_iter().chain(nops(is_branch.into()));
            add(String::new(), [nops(0), cases.iter().flat_map(|case| spaced(&case[..])).collect(), nops(0)]);
            let forms = if is_branch { self.encoder.branch_forms(opcode) } else { &[] };
            for form in forms.iter().filter(|form| form.max < 1 << 21) {
                if form.max > 1 << 16 && tried_reaches.contains(form) {
                    continue;
                }
                tried_reaches.push(*form);
                let (unit, branch) =
                    (i32::from(self.encoder.platform().instruction_align), vec![(opcode, &cases[0][..])]);
                for beyond in [0, 1] {
                    let ahead = nops(((form.max - i32::from(form.bytes)) / unit + beyond) as usize);
                    // The third block comes between the first two.
                    add(format!("_ahead_{}_{beyond}", form.bytes), [branch.clone(), nops(1), ahead]);
                    let behind = [nops((-form.min / unit + beyond) as usize), branch.clone()].concat();
                    add(format!("_behind_{}_{beyond}", form.bytes), [nops(0), behind, nops(0)]);
                }
            }
        }
        self.compare(&module, &functions);
    }

    fn function(&self, module: &mut Module, name: &str, contents: [Vec<(Opcode, &[Operand])>; 3]) -> Function {
        let symbol = module.declare(name, SymbolKind::Function);
        module[symbol].definition = mir_core::Definition::Code;
        let mut function = Function::new(symbol, Signature::default());
        function.set_isa(self.isa.clone());
        function.attributes.flags = FunctionFlags::OPTIMISE_SIZE | FunctionFlags::NO_UNWIND_TABLE;
        for insts in contents {
            let block = function.add_block();
            for (opcode, operands) in insts {
                function.insert(Position::End(block), opcode, operands, Location::default());
            }
        }
        function.set_layout(&[0, 2, 1].map(Block::new));
        function
    }

    /// The values to try for one operand.
    fn samples(&self, opcode: Opcode, index: usize, shape: Shape, label: Label) -> Vec<Operand> {
        let registers = shape.class().map_or(&[][..], |class| self.isa.registers().class(class).registers());
        let mut samples: Vec<Operand> = registers.iter().map(|&register| register.into()).collect();
        match shape {
            Shape::Base(_) | Shape::Index(_) => samples.push(Operand::None),
            Shape::Block => samples.push(Block::new(1).into()),
            Shape::Imm { min, max, step } | Shape::Offset { min, max, step } => {
                let step = i64::from(step);
                let powers = [7, 8, 9, 12, 15, 16, 31, 32].into_iter().flat_map(|bits| [1 << bits, -1 << bits]);
                let edges = powers
                    .chain([0, min, max])
                    .flat_map(|edge: i64| [-step, 0, step].map(|by| edge.saturating_add(by)));
                let mut numbers: Vec<i64> =
                    edges.chain((2..=16).map(|small| small * step).filter(|_| max / step < 256)).collect();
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
        let mut seed = opcode.index() as u64;
        let mut random = || {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            (seed >> 33) as usize
        };
        let mut cases = if shapes.is_empty() { vec![Vec::new()] } else { Vec::new() };
        for (index, own) in samples.iter().enumerate().filter(|&(index, _)| !matches!(shapes[index], Shape::Tied(..))) {
            for &sample in own {
                // Short forms are for a first register with an immediate.
                let plain_first = usize::from(!matches!(shapes[index], Shape::Imm { .. }) && sample.as_reg().is_some());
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
                cases.extend((plain_first == 0).then(|| build(true)).flatten());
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
    listing.split_once("file format").expect("it is an object").1.into()
}

/// The first differing line of some functions.
fn differences(ours: &str, theirs: &str) -> String {
    let first_difference = |(ours, theirs): (&str, &str)| {
        let (a, b) =
            ours.lines().zip(theirs.lines()).find(|(a, b)| a.split(['#', '<']).next() != b.split(['#', '<']).next())?;
        Some(format!("{}\n  ours   {a}\n  theirs {b}\n", ours.lines().next()?))
    };
    ours.split("\n\n").zip(theirs.split("\n\n")).filter_map(first_difference).take(20).collect()
}

/// What `command` prints. It must succeed.
fn run(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}
