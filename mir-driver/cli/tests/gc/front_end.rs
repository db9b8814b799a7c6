//! Writes the programs of `mir_testing::heap` as LLVM IR without statepoints, with each variable in an `alloca`.

use mir_testing::heap::{Callee, Function, Kind, PARAMETERS, Program, SPREAD, Step, Variable};

const POINTER: &str = "ptr addrspace(1)";

/// A module of `programs`, whose entries are listed in `@entries`.
pub(super) fn module(programs: &[Program]) -> String {
    let numbers = ["i64"; SPREAD].join(", ");
    let mut text = format!(
        "declare {POINTER} @allocate(i64)\ndeclare void @poll(i64, {POINTER})\ndeclare i64 @spread({numbers})\n\
         declare void @throw_if_odd(i64)\ndeclare void @note(i64) \"gc-leaf-function\"\n\
         declare i64 @address_of_poll() \"gc-leaf-function\"\ndeclare i32 @__gcc_personality_v0(...)\n"
    );
    for (number, program) in programs.iter().enumerate() {
        for (place, function) in program.functions.iter().enumerate() {
            let mut writer = Writer { function, prefix: format!("p{number}f"), text: String::new(), value_count: 0 };
            writer.function(place);
            text += &writer.text;
        }
    }
    let entries = programs
        .iter()
        .enumerate()
        .map(|(number, program)| format!("ptr @p{number}f{}, ", program.functions.len() - 1));
    text + &format!("@entries = constant [{} x ptr] [{}ptr null]\n", programs.len() + 1, entries.collect::<String>())
}

struct Writer<'a> {
    function: &'a Function,
    /// That of the names of the program's functions.
    prefix: String,
    text: String,
    value_count: usize,
}

impl Writer<'_> {
    fn line(&mut self, line: String) {
        self.text += &line;
        self.text.push('\n');
    }

    fn compute(&mut self, instruction: String) -> String {
        self.value_count += 1;
        let name = format!("%t{}", self.value_count);
        self.line(format!("{name} = {instruction}"));
        name
    }

    fn ty(&self, variable: Variable) -> &'static str {
        if self.function.variables[variable] == Kind::Number { "i64" } else { POINTER }
    }

    fn get(&mut self, variable: Variable) -> String {
        self.compute(format!("load {}, ptr %v{variable}", self.ty(variable)))
    }

    fn typed(&mut self, variable: Variable) -> String {
        format!("{} {}", self.ty(variable), self.get(variable))
    }

    fn set(&mut self, variable: Variable, value: &str) {
        self.line(format!("store {} {value}, ptr %v{variable}", self.ty(variable)));
    }

    fn is_set(&mut self, variable: Variable) -> String {
        let value = self.get(variable);
        self.compute(format!("icmp ne i64 {value}, 0"))
    }

    fn function(&mut self, place: usize) {
        let function = self.function;
        let personality = if function.handlers.is_empty() { "" } else { "personality ptr @__gcc_personality_v0" };
        self.line(format!(
            "define internal {POINTER} @{}{place}({POINTER} %a0, {POINTER} %a1, i64 %a2) gc \"statepoint-example\" {personality} {{",
            self.prefix
        ));
        (0..function.variables.len())
            .for_each(|variable| self.line(format!("%v{variable} = alloca {}", self.ty(variable))));
        (0..PARAMETERS).for_each(|variable| self.set(variable, &format!("%a{variable}")));
        self.line("br label %b0".into());
        // Backward, so that a token may be named before its statepoint.
        for (number, steps) in function.blocks.iter().enumerate().rev() {
            self.line(format!("b{number}:"));
            if function.handlers.contains(&number) {
                self.compute("landingpad token cleanup".into());
            }
            steps.iter().for_each(|step| self.step(step));
        }
        self.line("}".into());
    }

    fn step(&mut self, step: &Step) {
        let (to, instruction) = match *step {
            Step::Number(to, number) => return self.set(to, &number.to_string()),
            Step::Copy(to, from) => (to, format!("load {}, ptr %v{from}", self.ty(from))),
            Step::Add(to, a, b) if self.ty(a) == POINTER => {
                (to, format!("getelementptr i8, {}, {}", self.typed(a), self.typed(b)))
            }
            Step::Add(to, a, b) => (to, format!("add {}, {}", self.typed(a), self.get(b))),
            Step::Multiply(to, a, b) => (to, format!("mul {}, {}", self.typed(a), self.get(b))),
            Step::And(to, a, b) => (to, format!("and {}, {}", self.typed(a), self.get(b))),
            Step::Differ(to, a, b) => {
                let comparison = format!("icmp ne {}, {}", self.typed(a), self.get(b));
                (to, format!("zext i1 {} to i64", self.compute(comparison)))
            }
            Step::Select(to, test, a, b) => {
                (to, format!("select i1 {}, {}, {}", self.is_set(test), self.typed(a), self.typed(b)))
            }
            Step::Load(to, address) => (to, format!("load {}, {}", self.ty(to), self.typed(address))),
            Step::Call { result, callee, ref arguments, targets } => {
                return self.call(result, callee, arguments, targets);
            }
            _ => return self.effect(step),
        };
        let value = self.compute(instruction);
        self.set(to, &value);
    }

    fn effect(&mut self, step: &Step) {
        let line = match *step {
            Step::Store(from, address) => format!("store {}, {}", self.typed(from), self.typed(address)),
            Step::GrowStack(bytes) => {
                let growth = format!("alloca i8, {}", self.typed(bytes));
                format!("store volatile i8 1, ptr {}", self.compute(growth))
            }
            Step::Jump(target) => format!("br label %b{target}"),
            Step::Branch(test, then, otherwise) => {
                format!("br i1 {}, label %b{then}, label %b{otherwise}", self.is_set(test))
            }
            Step::Return(result) => format!("ret {}", self.typed(result)),
            _ => unreachable!("it has a result"),
        };
        self.line(line);
    }

    fn call(&mut self, result: Option<Variable>, callee: Callee, arguments: &[Variable], targets: Option<[usize; 2]>) {
        let arguments = arguments.iter().map(|&argument| self.typed(argument)).collect::<Vec<_>>().join(", ");
        // The run-time system compares this state with the arguments.
        let state = if callee == Callee::Host("poll") {
            format!("[\"deopt\"(i64 81985529216486895, {arguments})]")
        } else {
            String::new()
        };
        let address = match callee {
            Callee::Own(place) => format!("@{}{place}", self.prefix),
            Callee::Host(name) => format!("@{name}"),
            Callee::Indirect(address) => {
                let conversion = format!("inttoptr {} to ptr", self.typed(address));
                self.compute(conversion)
            }
        };
        let call = format!("{} {address}({arguments}) {state}", result.map_or("void", |result| self.ty(result)));
        let instruction = match targets {
            Some([normal, handler]) => format!("invoke {call} to label %returned{normal} unwind label %b{handler}"),
            None => format!("call {call}"),
        };
        let value = self.compute_if(result.is_some(), instruction);
        targets.into_iter().for_each(|[normal, _]| self.line(format!("returned{normal}:")));
        result.into_iter().for_each(|result| self.set(result, &value));
        targets.into_iter().for_each(|[normal, _]| self.line(format!("br label %b{normal}")));
    }

    fn compute_if(&mut self, has_result: bool, instruction: String) -> String {
        if has_result {
            return self.compute(instruction);
        }
        self.line(instruction);
        String::new()
    }
}
