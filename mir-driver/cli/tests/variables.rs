//! Source variables in optimised code: a debugger may miss one, but never shows a wrong value.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use mir_testing::{TOOLCHAINS, Toolchain, has_tools, run, run_with_input};

use crate::{for_each_target, ir_of, mirc};

const SHAPES: &str = "tests/variables/shapes.c";
const OPTIMISED: &[&str] = &["-O2", "-fno-vectorize", "-fno-slp-vectorize", "-fno-unroll-loops"];
const UNOPTIMISED: &[&str] = &["-O2", "-Xclang", "-disable-llvm-passes"];

/// What gdb showed of one frame.
struct Stop {
    depth: usize,
    function: String,
    line: u32,
    values: HashMap<String, String>,
}

impl Stop {
    fn parse(row: &str) -> Option<Self> {
        let mut words = row.strip_prefix("@ ")?.split(' ');
        let (depth, function, line) = (words.next()?.parse().ok()?, words.next()?.into(), words.next()?.parse().ok()?);
        let values = words.filter_map(|word| word.split_once('=')).map(|(name, value)| (name.into(), value.into()));
        Some(Self { depth, function, line, values: values.collect() })
    }
}

/// Steps through `main` of `program` by instructions.
fn step(toolchain: &Toolchain, program: &Path, is_reference: bool) -> Vec<Stop> {
    let mut gdb = Command::new("gdb-multiarch");
    gdb.args(["-nx", "-batch", "-ex=break main"]);
    let mut emulator = None;
    if toolchain.is_native() {
        gdb.arg("-ex=run");
    } else {
        let socket = program.with_extension("socket");
        let mut qemu = Command::new(format!("qemu-{}", toolchain.name));
        let qemu = emulator.insert(qemu.arg("-g").arg(&socket).arg(program).stderr(Stdio::null()).spawn().unwrap());
        while !socket.exists() && qemu.try_wait().unwrap().is_none() {
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
        gdb.arg(format!("-ex=target remote {}", socket.display())).arg("-ex=continue");
    }
    let mode = format!("-ex=python is_reference = {}", u8::from(is_reference));
    let output = gdb.args([&mode, "-x", "tests/variables/steps.py"]).arg(program).output().unwrap();
    if let Some(mut qemu) = emulator {
        _ = qemu.kill();
        qemu.wait().unwrap();
    }
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).lines().filter_map(Stop::parse).collect()
}

/// The values that each variable had during one run of a line, from arriving to leaving.
type Visit<'a> = HashMap<&'a str, HashSet<&'a str>>;

/// The visits of each line of each function.
fn visits(stops: &[Stop]) -> HashMap<(&str, u32), Vec<Visit<'_>>> {
    let (mut visits, mut place_for_depth) = (HashMap::<_, Vec<Visit>>::new(), HashMap::new());
    for stop in stops {
        let place = (stop.function.as_str(), stop.line);
        let previous = place_for_depth.insert(stop.depth, place);
        if previous != Some(place) {
            visits.entry(place).or_default().push(Visit::new());
        }
        for place in previous.filter(|&(function, _)| function == stop.function).into_iter().chain([place]) {
            let visit = visits.get_mut(&place).unwrap().last_mut().unwrap();
            stop.values.iter().for_each(|(name, value)| _ = visit.entry(name).or_default().insert(value));
        }
    }
    visits
}

/// Asserts that all values of each stop are those of one visit of its line, and returns the share that is shown.
fn compare(reference: &[Stop], stops: &[Stop], build: &str) -> f64 {
    let visits = visits(reference);
    let (mut shown, mut in_scope, mut faults) = (0, 0, Vec::new());
    // A line that never ran may have been run ahead of its condition.
    for (stop, visits) in stops.iter().filter_map(|stop| Some((stop, visits.get(&(&*stop.function, stop.line))?))) {
        let wrong_for = |visit: &Visit| {
            let differs =
                |&(name, value): &(&String, &String)| visit.get(&**name).is_some_and(|had| !had.contains(&**value));
            stop.values.iter().filter(differs).map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>()
        };
        let wrong = visits.iter().map(wrong_for).min_by_key(Vec::len).unwrap();
        if !wrong.is_empty() {
            faults.push(format!("{}, line {}: {}", stop.function, stop.line, wrong.join(" ")));
        }
        shown += stop.values.len();
        in_scope += visits[0].len();
    }
    faults.dedup();
    assert!(faults.is_empty(), "{build}:\n{}", faults.join("\n"));
    shown as f64 / in_scope as f64
}

fn build(toolchain: &Toolchain, flags: &[&str], mirc_flags: &[&str], folder: &Path) -> PathBuf {
    let ir = ir_of(toolchain, Path::new(SHAPES), &[flags, &["-g"]].concat(), folder);
    let program = folder.join(format!("program{}", mirc_flags.concat()));
    run(mirc().arg(ir).args(mirc_flags).arg("--verify").arg("-o").arg(program.with_extension("o")));
    run(toolchain.gcc().arg(program.with_extension("o")).args(["-static", "-o"]).arg(&program));
    program
}

fn optimised_programs_show_the_values_of_unoptimised_ones(toolchain: &Toolchain, folder: &Path) {
    let Some(host) = TOOLCHAINS.iter().find(|host| host.is_native() && has_tools(&["gdb-multiarch"])) else { return };
    run(host.clang().args([SHAPES, "-O0", "-g", "-o"]).arg(folder.join("reference")));
    let reference = step(host, &folder.join("reference"), true);
    let builds: [(_, &[&str], _); 4] = [
        (OPTIMISED, &["-O2"], 0.5),
        (OPTIMISED, &["-O2", "--stress-regalloc=5"], 0.5),
        (OPTIMISED, &["-O2", "--pipeline=always"], 0.5),
        (UNOPTIMISED, &["-O3"], 0.5),
    ];
    for (flags, mirc_flags, least_share) in builds {
        let stops = step(toolchain, &build(toolchain, flags, mirc_flags, folder), false);
        let share = compare(&reference, &stops, &mirc_flags.join(" "));
        assert!(share >= least_share, "{mirc_flags:?} shows only {share:.2} of the values");
    }
}

/// The instructions of the assembly text for `ir`, without the labels and directives between them.
fn instructions(ir: &Path, level: &str) -> Vec<String> {
    let text = run(mirc().arg(ir).args([level, "-S", "-o", "-"]));
    text.lines().filter(|line| line.starts_with('\t') && !line.starts_with("\t.")).map(Into::into).collect()
}

fn variables_change_no_code(toolchain: &Toolchain, folder: &Path) {
    let sources = [SHAPES, "tests/programs/abi.c", "tests/programs/loop-hazards.c", "tests/programs/induction.c"];
    for (source, (flags, level)) in sources
        .iter()
        .flat_map(|source| [(&["-O0"][..], "-O0"), (&["-O2"], "-O2"), (UNOPTIMISED, "-O3")].map(|way| (source, way)))
    {
        let [plain, described] =
            ["-g0", "-g"].map(|debug| ir_of(toolchain, Path::new(source), &[flags, &[debug]].concat(), folder));
        assert!(instructions(&plain, level) == instructions(&described, level), "{source} at {level}");
    }
}

fn variables_survive_saving_after_any_pass(toolchain: &Toolchain, folder: &Path) {
    let input = fs::read(ir_of(toolchain, Path::new(SHAPES), &[UNOPTIMISED, &["-g"]].concat(), folder)).unwrap();
    let output = |flags: &[&str], input: &[u8]| run_with_input(mirc().arg("-O3").args(flags).arg("-"), input);
    let whole = output(&[], &input);
    let listing = run(mirc().args(["-O3", "--list-passes", "--mtriple", toolchain.triple]));
    let passes = listing.lines().skip(1).take_while(|line| !line.is_empty()).map(str::trim);
    // A run that stops between these two has inlined other bodies.
    let passes = passes.clone().take_while(|&pass| pass != "inline").chain(passes.skip_while(|&pass| pass != "settle"));
    for (pass, form) in passes.zip(["mir", "json"].iter().cycle()) {
        let saved = output(&["--stop-after", pass, "--emit", form], &input);
        assert!(output(&["--start-after", pass], &saved) == whole, "as {form} after {pass}");
    }
}

for_each_target!(
    optimised_programs_show_the_values_of_unoptimised_ones,
    variables_change_no_code,
    variables_survive_saving_after_any_pass
);

const RECORDS: &str = include_str!("variables/records.ll");

/// What `llvm-dwarfdump` prints for the variable `name` of `ir`.
fn entry_of(ir: &str, name: &str) -> String {
    let object = run_with_input(mirc().args(["-O2", "--verify", "-"]), ir.as_bytes());
    String::from_utf8(run_with_input(Command::new("llvm-dwarfdump-22").args(["--name", name, "-"]), &object)).unwrap()
}

#[test]
fn each_kind_of_record_gives_its_location() {
    if !has_tools(&["llvm-dwarfdump-22"]) {
        return;
    }
    let low_half = |register| format!("DW_OP_breg{register}+0, DW_OP_constu 0xffffffff, DW_OP_and");
    let expected = [
        ("assigned", "(DW_OP_fbreg -".into()),
        ("declared", "(DW_OP_fbreg -".into()),
        // The upper bits of a register must not be shifted in.
        ("shifted", format!("{}, {}, DW_OP_shr, DW_OP_stack_value", low_half("5 RDI"), low_half("4 RSI"))),
        ("half", "DW_OP_piece 0x2, DW_OP_lit7, DW_OP_stack_value, DW_OP_piece 0x2".into()),
        ("early", "DW_OP_reg3 RBX".into()),
    ];
    for (name, location) in expected {
        let entry = entry_of(RECORDS, name);
        assert!(entry.contains(&location), "{entry}");
    }
    // LLVM writes a signed and an unsigned comparison alike.
    let entry = entry_of(RECORDS, "compared");
    assert!(entry.contains("DW_AT_name") && !entry.contains("DW_AT_location"), "{entry}");
}

#[test]
fn a_variable_is_missing_after_a_store_to_it_was_removed() {
    if has_tools(&["llvm-dwarfdump-22"]) {
        let stale = RECORDS.replace("  store i32 %n, ptr %cell, align 4, !dbg !5, !DIAssignID !21\n", "");
        assert!(!entry_of(&stale, "assigned").contains("DW_AT_location"));
    }
}

#[test]
fn the_older_intrinsics_mean_what_the_records_do() {
    let as_call = |line: &str| {
        let (kind, operands) = line.trim().strip_prefix("#dbg_")?.strip_suffix(", !5)")?.split_once('(')?;
        let operands = operands.replace(", !", ", metadata !").replace(", ptr", ", metadata ptr");
        Some(format!("  call void @llvm.dbg.{kind}(metadata {operands}), !dbg !5"))
    };
    let older: Vec<_> = RECORDS.lines().map(|line| as_call(line).unwrap_or(line.into())).collect();
    let older = older.join("\n");
    assert!(!older.contains("#dbg_"));
    let [new, old] = [RECORDS, &older].map(|ir| run_with_input(mirc().args(["-O2", "-"]), ir.as_bytes()));
    assert!(new == old);
}

#[test]
fn a_malformed_record_gets_a_located_error() {
    let folder = tempfile::tempdir().unwrap();
    let (good, file) = ("#dbg_value(i32 %later, !15, !DIExpression(), !5)", folder.path().join("bad.ll"));
    let line = 1 + RECORDS.lines().position(|line| line.contains(good)).unwrap();
    let line_of_type = 1 + RECORDS.lines().position(|line| line.starts_with("!4 =")).unwrap();
    for (bad, line) in [
        ("#dbg_value(i32 %later, !99, !DIExpression(), !5)", line),
        ("#dbg_value(i32 %later, !15, !DIExpression())", line),
        ("#dbg_value(i32 %later, !4, !DIExpression(), !5)", line_of_type),
        ("#dbg_value(i32 %later, !15, !4, !5)", line_of_type),
        ("call void @llvm.dbg.value(metadata i32 %later), !dbg !5", line),
    ] {
        fs::write(&file, RECORDS.replace(good, bad)).unwrap();
        let output = mirc().arg(&file).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(1) && message.contains(&format!("bad.ll:{line}:")), "{bad}: {message}");
    }
}

#[test]
fn a_variable_in_memory_is_hidden_where_its_stores_have_moved() {
    let toolchain = TOOLCHAINS.iter().find(|toolchain| toolchain.name == "aarch64").unwrap();
    if !toolchain.is_available() || !has_tools(&["llvm-dwarfdump-22"]) {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let flags = [OPTIMISED, &["-g", "-mcpu=generic"]].concat();
    let ir = ir_of(toolchain, Path::new("tests/variables/moved_stores.c"), &flags, folder.path());
    let stretches = |variable: &str, flags: &[&str]| {
        let object = folder.path().join("code.o");
        run(mirc().args(flags).arg(&ir).arg("-o").arg(&object));
        run(Command::new("llvm-dwarfdump-22").args(["--name", variable]).arg(&object)).matches("DW_OP_fbreg").count()
    };
    assert_eq!(stretches("pair", &["--disable=merge-accesses.pair"]), 1);
    assert_eq!(stretches("pair", &[]), 2);
    assert_eq!(stretches("squares", &["--pipeline=never"]), 1);
    assert_eq!(stretches("squares", &["--pipeline=always"]), 2);
}
