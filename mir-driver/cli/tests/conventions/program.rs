//! The IR of a caller and a callee for each signature. All values come from the driver's `pool` of random bytes.

use super::signatures::{Case, Parameter, Type, joined};

/// The line that starts each case.
pub(super) const CASE_MARK: &str = "; case";

const POOL_BYTES: usize = 4096;

/// What a caller holds across its call: enough for every register.
const HELD: [(&str, usize); 3] = [("i64", 28), ("double", 16), ("<4 x i64>", 16)];

const DECLARATIONS: &str = "\
@pool = external global [0 x i8], align 16
@held = external global [0 x i8], align 16
@wrong_argument = external global i8
@wrong_result = external global i8
declare void @fetch(ptr, i32, ptr)
declare void @fetch_windows(ptr, i32, ptr)
declare void @scramble()
declare void @unwind_to_caller()
declare i32 @__gcc_personality_v0(...)
";

/// The body of one function.
#[derive(Default)]
struct Body {
    text: String,
    value_count: usize,
    /// Where in the pool the next value lies.
    offset: usize,
}

fn address(symbol: &str, offset: usize) -> String {
    format!("getelementptr (i8, ptr @{symbol}, i64 {offset})")
}

impl Body {
    fn line(&mut self, line: &str) {
        self.text += &format!("  {line}\n");
    }

    fn define(&mut self, instruction: &str) -> String {
        self.value_count += 1;
        let name = format!("%v{}", self.value_count);
        self.line(&format!("{name} = {instruction}"));
        name
    }

    /// The next bits of the pool, as an integer.
    fn next_bits(&mut self, bits: usize) -> String {
        let loaded_bits = bits.next_multiple_of(64);
        let loaded = self.define(&format!("load i{loaded_bits}, ptr {}, align 1", address("pool", self.offset)));
        self.offset = (self.offset + loaded_bits / 8) % (POOL_BYTES / 2);
        if loaded_bits == bits { loaded } else { self.define(&format!("trunc i{loaded_bits} {loaded} to i{bits}")) }
    }

    /// The next value of the pool.
    fn make(&mut self, ty: &Type) -> String {
        let mut whole = String::from("poison");
        for (path, leaf) in ty.leaves() {
            let bits = self.next_bits(leaf.bits());
            let value = self.define(&format!("bitcast i{} {bits} to {leaf}", leaf.bits()));
            whole = match path.is_empty() {
                true => value,
                false => self.define(&format!("insertvalue {ty} {whole}, {leaf} {value}{path}")),
            };
        }
        whole
    }

    /// Sets the driver's `flag` unless `value` is the next of the pool.
    fn check(&mut self, ty: &Type, value: &str, flag: &str) {
        for (path, leaf) in ty.leaves() {
            let member = match path.is_empty() {
                true => value.into(),
                false => self.define(&format!("extractvalue {ty} {value}{path}")),
            };
            let actual = self.define(&format!("bitcast {leaf} {member} to i{}", leaf.bits()));
            let expected = self.next_bits(leaf.bits());
            let differs = self.define(&format!("icmp ne i{} {actual}, {expected}", leaf.bits()));
            let (byte, old) =
                (self.define(&format!("zext i1 {differs} to i8")), self.define(&format!("load i8, ptr @{flag}")));
            let new = self.define(&format!("or i8 {old}, {byte}"));
            self.line(&format!("store i8 {new}, ptr @{flag}"));
        }
    }

    /// Overwrites the registers that C's convention keeps, and lets `scramble` overwrite the others.
    fn overwrite_registers(&mut self, target: &str) {
        let numbered = |prefix: &str, numbers: std::ops::Range<usize>, instruction: &str| -> Vec<(String, String)> {
            numbers.map(|number| (format!("{prefix}{number}"), instruction.replace('?', &number.to_string()))).collect()
        };
        let writes = match target {
            "x86_64" => [numbered("r", 12..16, "notq %r?"), vec![("rbx".into(), "notq %rbx".into())]].concat(),
            "aarch64" => [numbered("x", 20..29, "mvn x?, x?"), numbered("v", 8..16, "movi v?.16b, 7")].concat(),
            _ => [
                numbered("r", 14..30, "li ?, 7"),
                numbered("f", 14..32, "fneg ?, ?"),
                numbered("v", 20..32, "vspltisb ?, 7"),
            ]
            .concat(),
        };
        let template: String = writes.iter().map(|(_, instruction)| format!("{instruction}\\0A")).collect();
        let clobbers: Vec<_> = writes.iter().map(|(register, _)| format!("~{{{register}}}")).collect();
        self.line(&format!("call void asm sideeffect \"{template}\", \"{}\"()", clobbers.join(",")));
        self.line("call void @scramble()");
    }
}

fn result_type(case: &Case) -> String {
    case.result.as_ref().map_or("void".into(), |result| format!("{} {}", result.extension, result.ty))
}

fn named_parameters(case: &Case) -> String {
    joined(case.parameters.iter().enumerate().map(|(index, parameter)| format!("{parameter} %p{index}")))
}

fn callee(name: &str, target: &str, case: &Case) -> String {
    let mut body = Body::default();
    body.line("%list = alloca [32 x i8], align 16");
    if case.probes {
        body.line("%large = alloca [40000 x i8], align 16");
        body.line("store volatile ptr %large, ptr %list");
    }
    body.line("%fetched = alloca [16 x i8], align 16");
    for (index, Parameter { ty, copy_align, .. }) in case.parameters.iter().enumerate() {
        let value = match copy_align {
            Some(_) => body.define(&format!("load {ty}, ptr %p{index}")),
            None => format!("%p{index}"),
        };
        body.check(ty, &value, "wrong_argument");
    }
    let mut parameters = named_parameters(case);
    if !case.unnamed.is_empty() {
        parameters += ", ...";
        body.line("call void @llvm.va_start.p0(ptr %list)");
    }
    for unnamed in &case.unnamed {
        let fetch = if case.convention == "win64cc" { "fetch_windows" } else { "fetch" };
        body.line(&format!("call void @{fetch}(ptr %list, i32 {}, ptr %fetched)", unnamed.kind));
        let value = body.define(&format!("load {}, ptr %fetched", unnamed.ty));
        body.check(&unnamed.ty, &value, "wrong_argument");
    }
    if case.checks_registers {
        body.overwrite_registers(target);
    }
    if case.unwinds {
        body.line("call void @unwind_to_caller()");
    }
    let returned =
        case.result.as_ref().map_or("void".into(), |result| format!("{} {}", result.ty, body.make(&result.ty)));
    let (convention, result) = (case.tail_convention.unwrap_or(case.convention), result_type(case));
    let attributes = if case.probes { r#""probe-stack"="inline-asm""# } else { "" };
    let header = format!("define internal {convention} {result} @{name}({parameters}) {attributes}");
    format!("{header} {{\n{}  ret {returned}\n}}\n", body.text)
}

/// A function that does nothing but a tail call of `callee`, which has `convention`.
fn relay(name: &str, callee: &str, convention: &str, case: &Case) -> String {
    let (result, parameters) = (result_type(case), named_parameters(case));
    let call = format!("tail call {convention} {result} @{callee}({parameters})");
    let body = match &case.result {
        Some(result) => format!("  %result = {call}\n  ret {} %result", result.ty),
        None => format!("  {call}\n  ret void"),
    };
    format!("define internal {} {result} @{name}({parameters}) {{\n{body}\n}}\n", case.convention)
}

fn caller(name: &str, case: &Case) -> String {
    let mut body = Body::default();
    let mut arguments = Vec::new();
    for parameter in &case.parameters {
        let mut value = body.make(&parameter.ty);
        if let Some(align) = parameter.copy_align {
            let original = body.define(&format!("alloca {}, align {align}", parameter.ty));
            body.line(&format!("store {} {value}, ptr {original}", parameter.ty));
            value = original;
        }
        arguments.push(format!("{parameter} {value}"));
    }
    arguments.extend(case.unnamed.iter().map(|unnamed| format!("{} {}", unnamed.ty, body.make(&unnamed.ty))));

    // The driver has filled `held` from the pool, and expects it to be so again once these values are stored back.
    let mut stores = Vec::new();
    for (ty, count) in HELD.into_iter().filter(|_| case.checks_registers) {
        for _ in 0..count {
            let place = address("held", 32 * stores.len());
            let value = body.define(&format!("load volatile {ty}, ptr {place}, align 16"));
            body.line(&format!("store volatile i8 -1, ptr {place}"));
            stores.push(format!("store volatile {ty} {value}, ptr {place}, align 16"));
        }
    }

    let mut ty = result_type(case);
    if !case.unnamed.is_empty() {
        let plain = |parameter: &Parameter| parameter.copy_align.map_or(parameter.ty.to_string(), |_| "ptr".into());
        ty += &format!(" ({}, ...)", joined(case.parameters.iter().map(plain)));
    }
    let call = format!("{} {ty} %callee({})", case.convention, joined(arguments));
    match &case.result {
        _ if case.unwinds => {
            body.line(&format!("invoke {call} to label %returned unwind label %caught"));
            body.line("returned:\n  store i8 1, ptr @wrong_result\n  ret void");
            body.line("caught:\n  %exception = landingpad {ptr, i32} cleanup");
        }
        Some(result) => {
            let value = body.define(&format!("call {call}"));
            body.check(&result.ty, &value, "wrong_result");
        }
        None => body.line(&format!("call {call}")),
    }
    stores.iter().for_each(|store| body.line(store));
    let header = format!("define internal void @{name}(ptr %callee) personality ptr @__gcc_personality_v0");
    format!("{header} {{\n{}  ret void\n}}\n", body.text)
}

/// The module whose table `COMPILER_cases` has a caller and a callee for each of `cases`, and then null pointers.
pub(super) fn module(compiler: &str, target: &str, cases: &[Case]) -> String {
    let mut text = String::from(DECLARATIONS);
    let mut table = String::new();
    for (index, case) in cases.iter().enumerate() {
        text += &format!("{CASE_MARK} {case}\n");
        text += &caller(&format!("caller{index}"), case);
        let (name, inner) = (format!("callee{index}"), format!("inner{index}"));
        text += &match case.tail_convention {
            Some(convention) => relay(&name, &inner, convention, case) + &callee(&inner, target, case),
            None => callee(&name, target, case),
        };
        table += &format!("ptr @caller{index}, ptr @callee{index}, ");
    }
    text + &format!("@{compiler}_cases = constant [{} x ptr] [{table}ptr null, ptr null]\n", 2 * cases.len() + 2)
}
