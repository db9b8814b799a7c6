//! The pass runner.

use mir_core::{Context, Dump, Error, ErrorKind, Function, Observer, Pass, Pipeline, Properties, RunOptions, Session};

use crate::toy::parse;

struct Named(&'static str);

impl Pass for Named {
    fn name(&self) -> &'static str {
        self.0
    }

    fn requires(&self) -> Properties {
        if self.0 == "late" { Properties::LEGAL } else { Properties::empty() }
    }

    fn establishes(&self) -> Properties {
        if self.0 == "legalise" { Properties::LEGAL } else { Properties::empty() }
    }

    fn run(&mut self, function: &mut Function, _: &mut Context<'_>) -> Result<(), Error> {
        match self.0 {
            "break" => function.remove(function.last_inst(function.entry()).unwrap()),
            "panic" => panic!("an invariant"),
            "refuse" => return Err(Error::input("unsupported")),
            _ => {}
        }
        Ok(())
    }
}

#[derive(Default)]
struct Log(Vec<&'static str>);

impl Observer for Log {
    fn after(&mut self, pass: &dyn Pass, _: &Function, _: &mut Context<'_>) -> Result<(), Error> {
        self.0.push(pass.name());
        Ok(())
    }
}

/// The passes that ran on a function with `properties`, and the dumps.
fn run(names: &[&'static str], properties: &str, set: impl Fn(&mut RunOptions)) -> Result<(String, Vec<Dump>), Error> {
    let mut options = RunOptions::default();
    set(&mut options);
    let passes = names.iter().map(|&name| Box::new(Named(name)) as Box<dyn Pass>).collect();
    let mut pipeline = Pipeline::new(Properties::SSA, passes)?.with_options(&options)?;
    let mut program = parse(&format!("mir 1\nfunction @f {{\nproperties: {properties}\nbb.0:\nG_RETURN\n}}"));
    let (mut session, mut log) = (Session::default(), Log::default());
    pipeline.run_observed(&mut program.functions[0], &mut session.context(&program.module), &mut log)?;
    Ok((log.0.join(" "), session.take_published()))
}

const LIST: &[&str] = &["tidy", "legalise", "tidy", "late"];

#[test]
fn options_choose_the_passes() {
    let ran = |properties, set: fn(&mut RunOptions)| run(LIST, properties, set).unwrap().0;
    assert_eq!(ran("ssa", |_| {}), "tidy legalise tidy late");
    assert_eq!(ran("ssa legal", |_| {}), "tidy late");
    assert_eq!(ran("ssa", |options| options.stop_after = Some("tidy".into())), "tidy");
    assert_eq!(ran("ssa", |options| options.stop_after = Some("tidy,1".into())), "tidy legalise tidy");
    assert_eq!(ran("ssa legal", |options| options.start_after = Some("tidy,1".into())), "late");
    assert_eq!(ran("ssa legal", |options| options.run_passes = vec!["late".into(), "tidy".into()]), "late tidy");
}

#[test]
fn a_dump_follows_each_run_of_a_pass() {
    let dumps = run(LIST, "ssa", |options| options.print_after.push("tidy".into())).unwrap().1;
    assert_eq!(dumps.len(), 2);
    assert_eq!(dumps[1].text, "; after tidy,1\nfunction @f {\n  properties: ssa legal\nbb.0:\n  G_RETURN\n}\n");
}

#[test]
fn errors_name_the_pass_and_the_blame() {
    let fails = |names, set: fn(&mut RunOptions), kind, message| {
        let error = run(names, "ssa", set).unwrap_err();
        assert!(error.kind() == kind && error.to_string().contains(message), "{error}");
    };
    fails(&["late", "legalise"], |_| {}, ErrorKind::Internal, "late: it needs the property LEGAL");
    fails(LIST, |options| options.stop_after = Some("typo".into()), ErrorKind::Input, "tidy legalise tidy,1 late");
    fails(LIST, |options| options.run_passes.push("late".into()), ErrorKind::Input, "pass late: it needs");
    fails(&["refuse"], |_| {}, ErrorKind::Input, "in function `f`, pass refuse: unsupported");
    fails(&["panic"], |_| {}, ErrorKind::Internal, "in function `f`, pass panic: panicked: an invariant");
    fails(&["break", "tidy"], |options| options.verify = true, ErrorKind::Internal, "pass break: %bb.0");
}
