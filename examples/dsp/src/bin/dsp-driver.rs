//! Builds the filter as generic code, compiles it to an ELF32 object with the driver and a pass of our own, and runs that.

use dsp::{ARCHITECTURE, HardwareLoops, Image, TAPS, cycles_per_output, filter_cycles};
use mir_core::{Builder, Condition, Error, Memory, MemoryFlags, Module, Program, Signature, Type};
use mir_driver::{Compiled, Compiler, Format, Options, Targets};
use mir_pipeliner::{LoopReport, Mode, ReportFormat};

/// `filter(count, y, x)`, for a count of at least 1.
fn filter() -> Result<Program, Error> {
    let mut module = Module::new("dsp");
    let signature = Signature::new(&[Type::I32; 3], &[]);
    let mut b = Builder::new(module.define_function("filter"), signature).with_address_type(Type::I32);
    let variables = [0, 1, 2].map(|index| b.variable(b.param(index)));
    let [body, done] = [b.block(), b.block()];
    b.jump(body);

    b.switch_to(body);
    let [left, to, from] = variables.map(|variable| b.get(variable));
    // Saying that the samples never change lets the pipeliner move their loads past the store.
    let mut sample = Memory::new(4, 4);
    sample.flags |= MemoryFlags::INVARIANT;
    let mut sum = None;
    for (offset, weight) in (0..).step_by(4).zip(TAPS) {
        let address = b.add(from, offset);
        let x = b.load_with(Type::I32, address, sample);
        let product = b.mul(x, i64::from(weight));
        sum = Some(sum.map_or(product, |sum| b.add(sum, product)));
    }
    b.store_with(sum.expect("there are taps"), to, Memory::new(4, 4));
    let stepped = [b.add(left, -1), b.add(to, 4), b.add(from, 4)];
    variables.into_iter().zip(stepped).for_each(|(variable, value)| b.set(variable, value));
    let goes_on = b.compare(Condition::Ne, stepped[0], 0);
    b.branch(goes_on, body, done);

    b.switch_to(done);
    b.ret(&[]);
    Ok(Program { functions: vec![b.finish(&module)?], module })
}

fn compile(mode: Mode, format: Format) -> Result<Compiled, Error> {
    let mut options = Options::default();
    options.format = format;
    options.pipelining.mode = mode;
    options.pipelining.report = true;
    options.run.verify = true;
    let compiler =
        Compiler::new(options).with_targets(Targets::default().with(ARCHITECTURE)).with_passes(|passes, _| {
            let end_of_ssa =
                passes.iter().position(|pass| pass.name() == "phi-elimination").expect("the pipeline has that pass");
            passes.insert(end_of_ssa, Box::new(HardwareLoops));
        });
    compiler.compile(filter()?)
}

/// The filter, ready to run, and the pipeliner's report.
fn load(mode: Mode) -> Result<(Image, String), Box<dyn std::error::Error>> {
    let compiled = compile(mode, Format::Object)?;
    let report = LoopReport::render(compiled.loop_reports(), ReportFormat::Text);
    Ok((Image::load(&compiled.to_vec()?, "filter")?, report))
}

/// With the argument `-S`, it prints the filter's assembly instead.
fn main() -> Result<(), Box<dyn std::error::Error>> {
    if std::env::args().any(|argument| argument == "-S") {
        print!("{}", String::from_utf8(compile(Mode::Auto, Format::Assembly)?.to_vec()?)?);
        return Ok(());
    }
    let (plain, _) = load(Mode::Never)?;
    let (pipelined, report) = load(Mode::Auto)?;
    print!("{report}");
    for (filter, how) in [(&plain, "without the pipeliner"), (&pipelined, "with it")] {
        let (all, each) = (filter_cycles(filter, 200), cycles_per_output(filter));
        println!("{how}: {all} cycles for 200 outputs, and {each} for each further one");
    }
    Ok(())
}

#[test]
fn the_compiled_filter_is_right_at_every_count_and_its_kernel_runs_at_the_proven_interval() {
    let (plain, _) = load(Mode::Never).unwrap();
    let (pipelined, report) = load(Mode::Auto).unwrap();
    for count in 1..50 {
        filter_cycles(&plain, count);
        filter_cycles(&pipelined, count);
    }
    let interval = format!("II {},", cycles_per_output(&pipelined));
    assert!(report.contains(&interval) && report.contains("optimal"), "{interval} {report}");
    assert!(2 * filter_cycles(&pipelined, 200) < filter_cycles(&plain, 200));
}

#[test]
fn the_assembly_has_bundles_and_a_hardware_loop() {
    let assembly = String::from_utf8(compile(Mode::Auto, Format::Assembly).unwrap().to_vec().unwrap()).unwrap();
    let lines_beside_branch =
        |bundle: &str| bundle.find("endloop").map(|branch| bundle[..branch].matches('\n').count());
    assert!(assembly.split("\t{\n").filter_map(lines_beside_branch).any(|lines| lines > 0), "{assembly}");
}
