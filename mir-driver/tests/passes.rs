//! The user's passes and a target's own: where they run, and what they hand back.

use mir_core::{Error, ErrorKind, Transform};
use mir_driver::{Compiler, Format, Input, Language, Level, Options, Targets};
use mir_target::{Architecture, Stage, Target};

use crate::{Probe, TRIPLES, ending_with, functions, llvm, publish_name};

#[test]
fn what_a_pass_publishes_reaches_the_caller_in_input_order() {
    let compiler = ending_with(Options::default(), publish_name).with_threads(3.try_into().unwrap());
    for names in [["a", "b", "c"], ["d", "e", "f"]] {
        let mut compiled = compiler.compile(llvm(&functions(&names))).unwrap();
        assert!(compiled.take_published::<u32>().is_empty());
        assert_eq!(compiled.take_published::<String>(), names);
    }
}

#[test]
fn a_panic_is_an_internal_error_and_the_compiler_goes_on() {
    const SEEN: Transform = Transform::new("probe.seen", "functions seen");
    let mut options = Options::default();
    options.counts = true;
    let compiler = ending_with(options, |function, context| {
        context.record(SEEN, function, function.location);
        assert_ne!(context.module()[function.symbol].name(), "bad");
        Ok(())
    });
    let error = compiler.compile(llvm(&functions(&["bad"]))).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Internal);
    assert!(error.to_string().starts_with("in function `bad`, pass probe: panicked"), "{error}");
    compiler.compile(llvm(&functions(&["good"]))).unwrap();
    assert!(compiler.statistics().counts().any(|count| count == (SEEN, 2)));
}

#[test]
fn an_error_carries_its_own_functions_last_dump() {
    let mut options = Options::default();
    options.run.print_after = vec!["select".into()];
    let compiler = ending_with(options, |function, context| match context.module()[function.symbol].name() {
        "bad" => Err(Error::input("refused")),
        _ => Ok(()),
    });
    let error = compiler.compile(llvm(&functions(&["good", "bad"]))).unwrap_err().to_string();
    assert!(error.contains("function @bad") && !error.contains("@good"), "{error}");
}

/// x86-64 with a warning, and with a pass at each stage. Only the first is not optional.
fn with_own_passes(options: Options) -> Compiler {
    fn configure(cpu: &str, features: &str) -> Result<Target, Error> {
        let mut target = Targets::default().configure(TRIPLES[0], cpu, features)?;
        target.warnings.push(Error::input("an odd processor"));
        target.add_pass(Stage::Framed, || Probe { run: publish_name, is_optional: true });
        target.add_pass(Stage::Allocated, || Probe { run: publish_name, is_optional: true });
        target.add_pass(Stage::Selected, || Probe { run: publish_name, is_optional: false });
        Ok(target)
    }
    Compiler::new(options).with_targets(Targets::default().with(Architecture::new("own", |_| true, configure)))
}

/// The number of runs of the target's passes on `input`.
fn count_runs(input: Input, choose: impl FnOnce(&mut Options)) -> Result<usize, Error> {
    let mut options = Options::default();
    choose(&mut options);
    Ok(with_own_passes(options).compile(input)?.take_published::<String>().len())
}

#[test]
fn a_targets_passes_are_listed_dumped_and_timed_at_their_stages() {
    let mut options = Options::default();
    options.run.print_after = vec!["probe".into()];
    options.run.time = true;
    let compiler = with_own_passes(options);
    let pipeline = compiler.pipeline(TRIPLES[0]).unwrap();
    let landmarks = ["hoist", "pipeline-loops", "expand-late", "frame", "layout"];
    let order: Vec<_> = pipeline.names().filter(|name| name.starts_with("probe") || landmarks.contains(name)).collect();
    assert_eq!(order.join(" "), "hoist probe pipeline-loops expand-late probe,1 frame probe,2 layout");
    assert_eq!(compiler.compile(llvm(&functions(&["f"]))).unwrap().dumps().len(), 3);
    assert!(compiler.statistics().times().any(|(name, _)| name == "probe,2"));
}

#[test]
fn a_targets_optional_passes_are_switched_off_by_name_and_by_level() {
    let input = || llvm(&functions(&["f"]));
    assert_eq!(count_runs(input(), |_| {}), Ok(3));
    assert_eq!(count_runs(input(), |options| options.disabled = vec!["probe,1".into()]), Ok(2));
    assert_eq!(count_runs(input(), |options| options.level = Level::Quick), Ok(1));
    assert_eq!(count_runs(llvm(&functions(&["f"]).replace("() {", "() optnone {")), |_| {}), Ok(1));
    let refusal = count_runs(input(), |options| options.disabled = vec!["probe".into()]).unwrap_err();
    assert!(refusal.to_string().contains("cannot be switched off"));
}

#[test]
fn compilation_resumes_after_a_targets_pass() {
    let mut options = Options::default();
    options.format = Format::Mir;
    options.run.stop_after = Some("probe,1".into());
    let saved = with_own_passes(options).compile(llvm(&functions(&["f"]))).unwrap().to_vec().unwrap();
    let resume = |options: &mut Options| options.run.start_after = Some("probe,1".into());
    assert_eq!(count_runs(Input::Text(Language::Mir, saved), resume), Ok(1));
}

#[test]
fn a_targets_warning_comes_once_at_the_first_function() {
    let text = functions(&["a", "b"]);
    let compiled = with_own_passes(Options::default()).compile(llvm(&text)).unwrap();
    let [warning] = compiled.warnings() else { panic!("{:?}", compiled.warnings()) };
    assert_eq!(warning.to_string(), "an odd processor");
    assert!((text.find("define").unwrap()..text.find("ret").unwrap()).contains(&warning.offset().unwrap()));
}

/// Flags are checked against one processor's list, and each function may be for another.
#[test]
fn all_processors_of_an_architecture_have_the_same_passes() {
    use mir_target::Stage::*;
    for architecture in mir_target::ARCHITECTURES {
        let names = |cpu| {
            let target = (architecture.configure)(cpu, "").ok()?;
            let passes =
                [Generic, Selected, Allocated, Framed, Final].into_iter().flat_map(|stage| target.passes(stage));
            Some(passes.map(|pass| pass.name()).collect::<Vec<_>>())
        };
        let others: Vec<_> = ["haswell", "pwr9", "cortex-a55", "neoverse-n1"].into_iter().filter_map(names).collect();
        assert!(!others.is_empty());
        others.into_iter().for_each(|other| assert_eq!(Some(other), names(""), "{}", architecture.name));
    }
}
