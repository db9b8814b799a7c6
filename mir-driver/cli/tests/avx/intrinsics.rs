//! Calls every function of `<immintrin.h>` up to AVX2, FMA and F16C on seeded operands, and compares with clang's code.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use mir_testing::{Random, run_with_input, seeds};

use super::{LEVELS, X86_64, can_run, clangs_object, output_of, source};
use crate::execution::assert_same_lines;
use crate::{ir_of, mirc};

/// The headers, each with the least features that its functions need.
const HEADERS: &[(&str, &str)] = &[
    ("/xmmintrin.h", "sse2"),
    ("/emmintrin.h", "sse2"),
    ("/pmmintrin.h", "sse3"),
    ("/tmmintrin.h", "ssse3"),
    ("/smmintrin.h", "sse4.2"),
    ("/crc32intrin.h", "crc32"),
    ("/__wmmintrin_aes.h", "aes"),
    ("/__wmmintrin_pclmul.h", "pclmul"),
    ("/avxintrin.h", "avx"),
    ("/avx2intrin.h", "avx2"),
    ("/fmaintrin.h", "fma"),
    ("/f16cintrin.h", "f16c"),
    ("/bmiintrin.h", "bmi"),
    ("/bmi2intrin.h", "bmi2"),
];

/// Parts of the names that leave lanes open, or that change or ask the state of the processor.
const LEFT_OUT: &[&str] = &[
    "undefined",
    "castps128",
    "castpd128",
    "castsi128",
    "csr",
    "monitor",
    "mwait",
    "prefetch",
    "_MM_",
    "__anyext",
    "__zext",
    "__zeroupper",
    "__trunc",
];

/// What each function gets beyond its least features.
const ADDED_FEATURES: [&str; 3] = ["+avx", "+avx2,+fma,+f16c", "+avx512f,+avx512bw,+avx512dq,+avx512vl"];

/// How many immediates a macro is tried with.
const IMMEDIATES: usize = 3;

/// An operand that takes whatever type it is asked for, and a store of a result of any type, or of none.
const PRELUDE: &str = "#include <immintrin.h>
#define INLINE inline __attribute__((always_inline))
struct Operand {
  char *place;
  template <class T> INLINE operator T &() const { return *(T *)place; }
  template <class T> INLINE operator T *() const { return (T *)place; }
};
struct Result { char *place; };
template <class T> INLINE void operator,(const T &value, Result to) { __builtin_memcpy(to.place, &value, sizeof value); }
";

struct Function<'a> {
    name: &'a str,
    features: &'static str,
    operand_count: usize,
    /// Whether a last argument follows, which must be a constant.
    has_immediate: bool,
}

fn count_of(parameters: &str) -> usize {
    if matches!(parameters, "" | "void") { 0 } else { parameters.split(',').count() }
}

/// Reads what follows `#define`.
fn macro_of<'a>(text: &'a str, features: &'static str) -> Option<Function<'a>> {
    let (name, rest) = text.split_once('(').filter(|(name, _)| !name.contains(' '))?;
    let (parameters, body) = rest.split_once(')')?;
    let is_cast_to_vector = |last: &str| {
        ["128", "128d", "128i", "256", "256d", "256i"].iter().any(|ty| body.contains(&format!("(__m{ty})({last})")))
    };
    let has_immediate = body.contains("__builtin") && !is_cast_to_vector(parameters.rsplit(',').next()?);
    Some(Function { name, features, operand_count: count_of(parameters) - usize::from(has_immediate), has_immediate })
}

/// Reads what follows `static __inline`.
fn function_of<'a>(text: &'a str, features: &'static str) -> Option<Function<'a>> {
    let (head, parameters) = text.split_once('{')?.0.rsplit_once('(')?;
    let name = head.split_whitespace().next_back()?;
    Some(Function { name, features, operand_count: count_of(parameters.split(')').next()?), has_immediate: false })
}

/// The text of each of [`HEADERS`] in preprocessed `text`.
fn headers_in(text: &str) -> Vec<String> {
    let (mut headers, mut current) = (vec![String::new(); HEADERS.len()], None);
    for line in text.lines() {
        if line.starts_with("# ") {
            current = HEADERS.iter().position(|(name, _)| line.contains(name));
        } else if let Some(place) = current {
            writeln!(headers[place], "{line}").unwrap();
        }
    }
    headers
}

/// The IR of a function for each intrinsic, and of the table `intrinsics` that lists them.
fn module(random: &mut Random, folder: &Path) -> PathBuf {
    let text = run_with_input(X86_64.clang().args(["-E", "-dD", "-xc++", "-"]), PRELUDE.as_bytes());
    let headers = headers_in(&String::from_utf8(text).unwrap());
    let functions = headers.iter().zip(HEADERS).flat_map(|(text, &(_, features))| {
        let macros = text.lines().filter_map(move |line| macro_of(line.strip_prefix("#define ")?, features));
        macros.chain(text.split("static __inline").skip(1).filter_map(move |text| function_of(text, features)))
    });
    let (mut source, mut table) = (PRELUDE.to_owned(), String::new());
    for function in functions.filter(|function| !LEFT_OUT.iter().any(|part| function.name.contains(part))) {
        let Function { name, features, operand_count, has_immediate } = function;
        for attempt in 0..if has_immediate { IMMEDIATES } else { 1 } {
            let mut arguments: Vec<_> = (0..operand_count).map(|at| format!("Operand{{p + {}}}", 32 * at)).collect();
            let immediate = match name {
                _ if name.contains("gather") => 1 << random.below(4),
                _ if name.contains("_cmp_") => random.below(32),
                // Counts of shifts are mostly small.
                _ => random.below([8, 32, 256][attempt]),
            };
            arguments.extend(has_immediate.then(|| immediate.to_string()));
            let features = if name.contains("_cmp_") { "avx" } else { features };
            writeln!(source, "__attribute__((target(\"{features}\"))) static void try{attempt}{name}(char *p) {{")
                .unwrap();
            writeln!(source, "  {name}({}), Result{{p}};\n}}", arguments.join(", ")).unwrap();
            writeln!(table, "\"{name}\", (void *)try{attempt}{name},").unwrap();
        }
    }
    let path = folder.join("intrinsics.cpp");
    fs::write(&path, format!("{source}const void *intrinsics[] = {{{table} 0}};")).unwrap();
    ir_of(X86_64, &path, &["-O1", "-fno-strict-aliasing", "-Wno-argument-outside-range"], folder)
}

#[test]
fn every_intrinsic_computes_what_clangs_does() {
    if !can_run() {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let driver = clangs_object(&source("driver.c"), &["-O1"], folder);
    for seed in seeds(1) {
        let ir = module(&mut Random::new(seed), folder);
        let reference = clangs_object(&ir, &["-O0"], folder);
        let expected = X86_64.link_and_run(&[&reference, &driver], &folder.join("program"));
        assert!(expected.lines().count() > 1000);
        let with_more = ADDED_FEATURES.map(|features| ["-mattr", features]);
        for flags in LEVELS.into_iter().chain(with_more.iter().map(|flags| &flags[..])) {
            assert_same_lines(&output_of(&ir, flags, &[&driver], folder), &expected, (seed, flags));
        }
        check_wrong_signatures(&fs::read_to_string(ir).unwrap(), folder);
    }
}

/// The type at the start of a parameter or a result, without its attributes.
fn type_of(text: &str) -> &str {
    let text = text.trim();
    let end = text.find(['>', '}']).map(|last| last + 1).or(text.find(' '));
    &text[..end.unwrap_or(text.len())]
}

/// Calls each intrinsic that `ir` declares with an argument too few or too many, and with another kind of each type.
fn check_wrong_signatures(ir: &str, folder: &Path) {
    let other_kind = |ty: &str| if ty.starts_with('<') { "double" } else { "<4 x i32>" };
    let mut calls = BTreeSet::new();
    for line in ir.lines() {
        let Some((result, rest)) = line.strip_prefix("declare ").and_then(|line| line.split_once("@llvm.x86.")) else {
            continue;
        };
        let (name, rest) = rest.split_once('(').unwrap();
        let list = rest.rsplit_once(')').unwrap().0;
        let (result, types) = (type_of(result), list.split_terminator(", ").map(type_of).collect::<Vec<_>>());
        calls.insert((name, other_kind(result), types.clone()));
        calls.insert((name, result, [&types[..], &["i32"]].concat()));
        calls.extend(types.split_last().map(|(_, fewer)| (name, result, fewer.to_vec())));
        for place in 0..types.len() {
            let mut changed = types.clone();
            changed[place] = other_kind(types[place]);
            calls.insert((name, result, changed));
        }
    }
    assert!(calls.len() > 1000);

    let mut command = mirc();
    let mut files = Vec::new();
    for (number, (name, result, types)) in calls.iter().enumerate() {
        // An immediate must be a constant, and 1 suits them all.
        let argument = |(place, ty): (usize, &&str)| {
            if ty.starts_with('i') { format!("{ty} 1") } else { format!("{ty} %a{place}") }
        };
        let parameters: Vec<_> = types.iter().enumerate().map(|(place, ty)| format!("{ty} %a{place}")).collect();
        let arguments: Vec<_> = types.iter().enumerate().map(argument).collect();
        let (named, returned) = if *result == "void" { ("", "") } else { ("%r = ", "%r") };
        let file = folder.join(format!("wrong{number}.ll"));
        let text = format!(
            "define {result} @f({}) {{\n{named}call {result} @llvm.x86.{name}({})\nret {result} {returned}\n}}\n",
            parameters.join(", "),
            arguments.join(", ")
        );
        fs::write(&file, text).unwrap();
        files.push(file);
    }
    let output = command.args(["-mtriple", X86_64.triple, "-mcpu=skylake", "--verify"]).args(&files).output().unwrap();
    let messages = String::from_utf8_lossy(&output.stderr);
    let faults: Vec<_> = messages.lines().filter(|line| line.contains("internal")).collect();
    assert_eq!(output.status.code(), Some(1), "{faults:#?}");
    let compiled = calls.iter().zip(&files).filter(|(_, file)| fs::remove_file(file.with_extension("o")).is_ok());
    let compiled: Vec<_> = compiled.map(|(call, _)| call).collect();
    assert!(compiled.is_empty(), "{compiled:?}");
}
