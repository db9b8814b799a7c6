//! Calls every function of `<arm_neon.h>` that mirc supports on seeded operands, and compares with clang's code.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use mir_testing::{TOOLCHAINS, run, run_with_input};

use crate::execution::assert_same_lines;
use crate::{ir_of, mirc};

const PROCESSOR: &str = "-mcpu=cortex-a55+crypto";
const FEATURES: &[&str] = &["neon", "aes,neon", "sha2,neon", "dotprod,neon", "v8.1a,neon"];

/// Parts of the names that leave no code, or that belong to other extensions.
const LEFT_OUT: &[&str] = &[
    "reinterpret",
    "splat",
    "__",
    "vcreate",
    "_f16",
    "bf16",
    "mf8",
    "fpm",
    "vbf",
    "vfmlal",
    "vfmlsl",
    "vcmla",
    "vsm",
    "vxar",
    "usdot",
    "sudot",
    "luti",
    "vldap",
    "vstl1",
];

/// A function of the header. A macro's address or constant has no type.
struct Declaration<'a> {
    name: &'a str,
    result: &'a str,
    parameters: Vec<Option<&'a str>>,
}

/// Reads a line of the preprocessed header that opens a function or defines a macro.
fn declaration(line: &str) -> Option<Declaration<'_>> {
    if let Some((head, body)) = line.strip_prefix("#define ").and_then(|rest| rest.split_once(") __extension__")) {
        let (name, names) = head.split_once('(')?;
        let type_of = |ending: &str| body.split(';').find(|part| part.ends_with(ending))?.rsplit(' ').nth(3);
        let result = body.split_once(" __ret").and_then(|(before, _)| before.rsplit(' ').next()).unwrap_or("void");
        let parameters = names.split(',').map(|name| type_of(&format!(" = {name}"))).collect();
        return Some(Declaration { name, result, parameters });
    }
    let (features, rest) = line.split_once("target(\"")?.1.split_once("\"))) ")?;
    let ((result, name), list) = rest.split_once('(').and_then(|(head, list)| Some((head.split_once(' ')?, list)))?;
    let parameters = list.split(", ").map(|parameter| parameter.split(' ').next()).collect();
    FEATURES.contains(&features).then_some(Declaration { name, result, parameters })
}

/// A call on the operands at `p`, which leaves its result there too.
fn call(&Declaration { name, result, ref parameters }: &Declaration<'_>) -> String {
    let has_one_lane = name.ends_with("64") && !name.contains('q')
        || (name.contains("_lane_") || name.contains("copy_")) && name.ends_with("64");
    let argument = |(place, ty): (usize, &Option<&str>)| match ty {
        Some(ty) => format!("*({ty} *)(p + {})", 64 * place),
        None if place == 0 => "(void *)p".into(),
        None if name.contains("_n_") => "3".into(),
        None => u8::from(!has_one_lane).to_string(),
    };
    let arguments: Vec<String> = parameters.iter().enumerate().map(argument).collect();
    let target = if result == "void" { String::new() } else { format!("*({result} *)p = ") };
    format!("{target}{name}({})", arguments.join(", "))
}

#[test]
fn every_intrinsic_computes_what_clangs_does() {
    let (toolchain, folder) = (&TOOLCHAINS[2], tempfile::tempdir().unwrap());
    if !toolchain.is_available() {
        return;
    }
    let include = "#include <arm_neon.h>\n";
    let header = run_with_input(toolchain.clang().args([PROCESSOR, "-E", "-dD", "-P", "-xc", "-"]), include.as_bytes());
    let header = String::from_utf8(header).unwrap();
    let (mut source, mut table) = (include.to_owned(), String::new());
    let is_wanted = |function: &Declaration<'_>| !LEFT_OUT.iter().any(|part| function.name.contains(part));
    for function in header.lines().filter_map(declaration).filter(is_wanted) {
        writeln!(source, "static void try_{}(char *p) {{ {}; }}", function.name, call(&function)).unwrap();
        writeln!(table, "\"{0}\", try_{0},", function.name).unwrap();
    }
    let path = |name: &str| folder.path().join(name);
    fs::write(path("neon.c"), format!("{source}void *intrinsics[] = {{{table} 0}};")).unwrap();
    let ir = ir_of(toolchain, &path("neon.c"), &[PROCESSOR, "-O1", "-fno-strict-aliasing"], folder.path());

    let driver = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/neon/driver.c");
    let output = || toolchain.link_and_run(&[&path("neon.o"), &driver], &path("program"));
    run(toolchain.clang().args(["-O0", "-c"]).arg(&ir).arg("-o").arg(path("neon.o")));
    let expected = output();
    assert!(expected.lines().count() > 3000);
    for level in ["-O0", "-O2"] {
        run(mirc().args([level, "--verify"]).arg(&ir).arg("-o").arg(path("neon.o")));
        assert_same_lines(&output(), &expected, level);
    }
}
