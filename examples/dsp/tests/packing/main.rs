//! The packer, through the whole driver and on the simulator.

mod cases;
mod generate;

use std::sync::Arc;

use dsp::{ARCHITECTURE, Dsp, Fault, HardwareLoops, Image, Simulator, TIMINGS, isa, model, model_with};
use generate::{ARRAY_WORDS, Arrays, Generated};
use mir_core::{Block, Error, Program, text};
use mir_driver::{Compiler, Format, Input, Language, Level, Options, Targets};
use mir_pipeliner::{LoopReport, Mode, Model, Packer, ReportFormat};
use mir_testing::{Random, seeds};

const ARRAY_ADDRESSES: [u32; 2] = [0x1000_0000, 0x2000_0000];

fn compiler(options: Options) -> Compiler {
    Compiler::new(options).with_targets(Targets::default().with(ARCHITECTURE))
}

/// The object of `program` under random settings, packed for `model`.
fn compile(program: Program, random: &mut Random, model: Arc<Model>) -> Vec<u8> {
    let mut options = Options::default();
    options.run.verify = random.one_in(4);
    options.level = if random.one_in(8) { Level::Quick } else { random.pick(&[Level::Optimised, Level::Full]) };
    options.pipelining.mode = random.pick(&[Mode::Never, Mode::Always, Mode::Always]);
    // With few registers there are spills, and many results that overwrite others in flight.
    options.register_limit = random.pick(&[None, Some(12), Some(6)]);
    let has_hardware_loops = random.one_in(2);
    let compiler = compiler(options).with_passes(move |passes, _| {
        *passes.last_mut().unwrap() = Box::new(Packer::new(Arc::new(Dsp), model.clone()));
        if has_hardware_loops {
            let end_of_ssa = passes.iter().position(|pass| pass.name() == "phi-elimination").unwrap();
            passes.insert(end_of_ssa, Box::new(HardwareLoops));
        }
    });
    compiler.compile(program).unwrap().to_vec().unwrap()
}

/// Runs the program of `seed` on a few inputs, and says what is wrong.
fn check(seed: u64, model: Arc<Model>) -> Result<(), String> {
    let random = &mut Random::new(seed);
    let generated = Generated::new(random);
    let object = compile(generated.build(random.one_in(2)), random, model);
    let image = Image::load(&object, "f0").unwrap();
    for _ in 0..4 {
        let mut arrays: Arrays = [(); 2].map(|()| [(); ARRAY_WORDS].map(|()| random.bits() as u32));
        let mut dsp = Simulator::default();
        ARRAY_ADDRESSES.into_iter().zip(arrays).for_each(|(address, words)| dsp.write(address, words));
        let input = random.bits() as u32;
        let result = dsp.call(&image, &[ARRAY_ADDRESSES[0], ARRAY_ADDRESSES[1], input]);

        let expected = generated.evaluate(0, &mut arrays, input);
        if result != Ok(expected) {
            return Err(format!("the result is {result:?}, not {expected}"));
        }
        let stored = ARRAY_ADDRESSES.map(|start| std::array::from_fn(|index| dsp.memory[&(start + 4 * index as u32)]));
        if stored != arrays {
            return Err("the arrays are wrong".into());
        }
    }
    Ok(())
}

#[test]
fn generated_programs_are_right_on_a_processor_that_never_stalls() {
    for seed in seeds(80) {
        assert_eq!(check(seed, model()), Ok(()), "seed {seed}");
    }
}

/// So the test above would notice a packer that is one cycle short.
#[test]
fn generated_programs_show_each_wrong_figure_of_a_model() {
    let shows = |timings: &[_]| (0..150).any(|seed| check(seed, model_with(timings)).is_err());
    for (place, timing) in TIMINGS.iter().enumerate() {
        if timing.latency > 1 {
            let mut timings = TIMINGS;
            timings[place].latency -= 1;
            assert!(shows(&timings), "the latency of {}", timing.name);
        }
        if timing.busy > 1 {
            let mut timings = TIMINGS;
            timings[place].busy -= 1;
            assert!(shows(&timings), "the unit of {}", timing.name);
        }
    }
}

#[test]
fn generated_kernels_keep_their_interval() {
    for seed in seeds(40) {
        let mut options = Options::default();
        options.format = Format::Mir;
        options.pipelining.report = true;
        let program = Generated::stream(&mut Random::new(seed)).build(true);
        let compiled = compiler(options).compile(program).unwrap();
        let report = LoopReport::render(compiled.loop_reports(), ReportFormat::Json);
        let report = &serde_json::from_str::<serde_json::Value>(&report).unwrap()["loops"][0];
        let interval = report["schedule"]["interval"].as_f64().unwrap();
        let copies = report["expansion"]["unrolling"].as_f64().unwrap();

        let listing = String::from_utf8(compiled.to_vec().unwrap()).unwrap();
        let function = &text::parse_for(&listing, &isa()).unwrap().functions[0];
        let is_kernel = |&&block: &&Block| function.block(block).loop_hints.is_kernel;
        let kernel = *function.layout().iter().find(is_kernel).unwrap();
        // The schedule has no steps and no branch. They cost a cycle only if they find no room.
        let code =
            || function.insts(kernel).filter(|&inst| !function.is_silent_end(inst)).map(|inst| function.info(inst));
        let sums = code().filter(|row| row.timing == "alu" && row.name != "NOP").count();
        let least = sums.div_ceil(2).max(code().filter(|row| row.name != "NOP").count().div_ceil(6));
        let cycles = function.bundles(kernel).len();
        assert!(
            cycles <= least.max((interval * copies) as usize),
            "seed {seed}: II {interval}, {copies} copies\n{listing}"
        );
    }
}

fn compile_to(format: Format, input: impl Into<Input>, stop_after: Option<&str>) -> Result<Vec<u8>, Error> {
    let mut options = Options::default();
    options.format = format;
    options.run.stop_after = stop_after.map(Into::into);
    compiler(options).compile(input)?.to_vec()
}

#[test]
fn a_program_that_is_saved_before_or_after_packing_gives_the_same_object() {
    for seed in seeds(6) {
        let program = Generated::new(&mut Random::new(seed)).build(true);
        let object = compile_to(Format::Object, program.clone(), None).unwrap();
        assert!(object.starts_with(b"\x7fELF\x01"), "it is ELF32");
        for (format, language) in [(Format::Mir, Language::Mir), (Format::Json, Language::Json)] {
            for pass in ["frame", "pack-bundles"] {
                let saved = compile_to(format, program.clone(), Some(pass)).unwrap();
                let resumed = compile_to(Format::Object, Input::Text(language, saved), None).unwrap();
                assert!(resumed == object, "seed {seed}, {format:?} after {pass}");
            }
        }
    }
}

#[test]
fn no_object_is_written_before_packing() {
    let program = Generated::new(&mut Random::new(0)).build(true);
    let error = compile_to(Format::Object, program, Some("frame")).unwrap_err();
    assert!(error.to_string().contains("before bundles are packed"), "{error}");
}

#[test]
fn a_frame_that_asks_for_probes_meets_the_end_of_the_stack() {
    let run = |attribute: &str| {
        let source = format!(
            "target triple = \"dsp\"
            define i32 @f(i32 %x) {attribute} {{
              %array = alloca [4000 x i32]
              %last = getelementptr i32, ptr %array, i32 3999
              store volatile i32 %x, ptr %last
              ret i32 %x
            }}"
        );
        let object = compile_to(Format::Object, Input::Text(Language::Llvm, source.into()), None).unwrap();
        Simulator::default().call(&Image::load(&object, "f").unwrap(), &[7])
    };
    assert_eq!(run(""), Ok(7));
    // The simulator's stack is one interval long.
    assert_eq!(run("\"probe-stack\"=\"inline-asm\""), Err(Fault::NoMemory(0x8000_0000 - 2 * 4096)));
}
