//! Builds the filter as generic code, and compiles it for the DSP with the driver and a pass of our own.

use dsp::{ARCHITECTURE, HardwareLoops, TAPS, isa, run_filter};
use mir_core::{Builder, Condition, Error, Function, Memory, MemoryFlags, Module, Program, Signature, Type, text};
use mir_driver::{Compiler, Format, Options, Targets};
use mir_pipeliner::Mode;

/// `filter(count, y, x)`, for a count of at least 1.
fn filter() -> Result<Program, Error> {
    let mut module = Module::new("dsp");
    let mut b = Builder::new(module.define_function("filter"), Signature::new(&[Type::I64; 3], &[]));
    let variables = [0, 1, 2].map(|index| b.variable(b.param(index)));
    let [body, done] = [b.block(), b.block()];
    b.jump(body);

    b.switch_to(body);
    let [left, to, from] = variables.map(|variable| b.get(variable));
    // Saying that the samples never change lets the pipeliner move their loads past the store.
    let mut sample = Memory::new(8, 8);
    sample.flags |= MemoryFlags::INVARIANT;
    let mut sum = None;
    for (offset, weight) in (0..).step_by(8).zip(TAPS) {
        let address = b.add(from, offset);
        let x = b.load_with(Type::I64, address, sample);
        let product = b.mul(x, weight);
        sum = Some(sum.map_or(product, |sum| b.add(sum, product)));
    }
    b.store(sum.expect("there are taps"), to);
    let stepped = [b.add(left, -1), b.add(to, 8), b.add(from, 8)];
    variables.into_iter().zip(stepped).for_each(|(variable, value)| b.set(variable, value));
    let goes_on = b.compare(Condition::Ne, stepped[0], 0);
    b.branch(goes_on, body, done);

    b.switch_to(done);
    b.ret(&[]);
    Ok(Program { functions: vec![b.finish(&module)?], module })
}

fn compile(mode: Mode) -> Result<Function, Error> {
    let mut options = Options::default();
    options.format = Format::Mir;
    options.pipelining.mode = mode;
    options.run.verify = true;
    let compiler =
        Compiler::new(options).with_targets(Targets::default().with(ARCHITECTURE)).with_passes(|passes, _| {
            let end_of_ssa =
                passes.iter().position(|pass| pass.name() == "phi-elimination").expect("the pipeline has that pass");
            passes.insert(end_of_ssa, Box::new(HardwareLoops));
        });
    let listing = String::from_utf8(compiler.compile(filter()?)?.to_vec()?).expect("MIR is text");
    Ok(text::parse_for(&listing, &isa())?.functions.remove(0))
}

fn main() -> Result<(), Error> {
    let [plain, pipelined] = [compile(Mode::Never)?, compile(Mode::Auto)?].map(|filter| run_filter(&filter, 200));
    println!("200 outputs: {plain} cycles without the pipeliner, {pipelined} with it");
    Ok(())
}

#[test]
fn the_compiled_filter_is_right_at_every_count_and_gains_from_the_pipeliner() {
    let (plain, pipelined) = (compile(Mode::Never).unwrap(), compile(Mode::Auto).unwrap());
    assert!(pipelined.all_insts().any(|inst| pipelined.info(inst).name == "ENDLOOP"));
    (1..50).for_each(|count| _ = run_filter(&pipelined, count));
    assert!(2 * run_filter(&pipelined, 200) < run_filter(&plain, 200));
}
