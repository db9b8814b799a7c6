//! Turns the language into generic IR. Every value is an `i64`, and the builder makes SSA form of the variables.
//!
//! It also describes the functions, variables and lines, so that a debugger can show them.

use std::collections::HashMap;
use std::error::Error;

use mir_core::{
    Block, Builder, Condition, Data, DebugEncoding, DebugId, DebugUnit, Linkage, Module, Opcode, Program, Signature,
    SourceFile, SourceLine, SymbolKind, Type, VReg, Variable,
};

use crate::syntax::Expression::{self, List, Word};

type Outcome<T> = Result<T, Box<dyn Error>>;

struct Lowering<'a> {
    module: &'a mut Module,
    builder: Builder,
    variables: HashMap<&'a str, Variable>,
    /// The one type of the language.
    number: DebugId,
    /// Where the list in hand starts. Its scope is the function.
    position: SourceLine,
}

pub(crate) fn program(definitions: &[Expression<'_>], source: SourceFile) -> Outcome<Program> {
    // A module without a triple is compiled for the host.
    let mut program = Program::default();
    let format = program.module.define_data("(format)", Data::constant(b"%ld\n\0"), 1);
    program.module[format].linkage = Linkage::Private;
    let file = program.module.files.push(source);
    program.module.debug_unit = Some(DebugUnit::new(file, "little-language", DebugUnit::C));
    let number = program.module.debug.base_type("number", 8, DebugEncoding::Signed);

    for definition in definitions {
        let List(parts, line) = definition else { return Err("only functions stand at the top".into()) };
        let [Word("function"), Word(name), List(params, _), body @ ..] = &parts[..] else {
            return Err("expected (function NAME (PARAMETER...) BODY...)".into());
        };
        let signature = Signature::new(&vec![Type::I64; params.len()], &[Type::I64]);
        let module = &mut program.module;
        let mut builder = Builder::new(module.define_function(name), signature);
        let start = SourceLine::new(file, *line, 0);
        let position = start.in_scope(module.debug.function(name, Some(number), &vec![number; params.len()], start));
        builder.set_line(position);
        let mut variables = HashMap::new();
        for (place, param) in params.iter().enumerate() {
            let Word(param) = param else { return Err("a parameter is a name".into()) };
            let described = module.debug.parameter(param, number, place, position);
            variables.insert(*param, builder.named_variable(builder.param(place), described));
        }
        let mut lowering = Lowering { module, builder, variables, number, position };
        let result = lowering.sequence(body)?;
        lowering.builder.ret(&[result]);
        program.functions.push(lowering.builder.finish(lowering.module)?);
    }
    Ok(program)
}

impl<'a> Lowering<'a> {
    fn assign(&mut self, name: &'a str, value: VReg) -> VReg {
        match self.variables.get(name) {
            Some(&variable) => self.builder.set(variable, value),
            None => {
                let described = self.module.debug.variable(name, self.number, self.position);
                self.variables.insert(name, self.builder.named_variable(value, described));
            }
        }
        value
    }

    fn move_to(&mut self, line: u32) {
        self.position.line = line;
        self.builder.set_line(self.position);
    }

    fn sequence(&mut self, body: &[Expression<'a>]) -> Outcome<VReg> {
        let zero = self.builder.int(Type::I64, 0);
        body.iter().try_fold(zero, |_, expression| self.value(expression))
    }

    /// Ends the block with a branch on whether `test` is not zero.
    fn branch(&mut self, test: &Expression<'a>, then: Block, otherwise: Block) -> Outcome<()> {
        let value = self.value(test)?;
        let holds = self.builder.compare(Condition::Ne, value, 0);
        self.builder.branch(holds, then, otherwise);
        Ok(())
    }

    fn value(&mut self, expression: &Expression<'a>) -> Outcome<VReg> {
        let (parts, line) = match expression {
            List(parts, line) => (parts, *line),
            Word(word) => {
                return match (word.parse(), self.variables.get(word)) {
                    (Ok(number), _) => Ok(self.builder.int(Type::I64, number)),
                    (_, Some(&variable)) => Ok(self.builder.get(variable)),
                    _ => Err(format!("`{word}` is not set").into()),
                };
            }
        };
        self.move_to(line);
        match &parts[..] {
            [Word("set"), Word(name), value] => self.value(value).map(|value| self.assign(name, value)),
            [Word("if"), test, then, otherwise] => {
                let [yes, no, join] = [(); 3].map(|()| self.builder.block());
                let zero = self.builder.int(Type::I64, 0);
                // Both arms set one variable, and the builder makes the phi.
                let result = self.builder.variable(zero);
                self.branch(test, yes, no)?;
                for (block, arm) in [(yes, then), (no, otherwise)] {
                    self.builder.switch_to(block);
                    let value = self.value(arm)?;
                    self.builder.set(result, value);
                    self.builder.jump(join);
                }
                self.builder.switch_to(join);
                Ok(self.builder.get(result))
            }
            [Word("while"), test, body @ ..] => {
                let [top, inside, done] = [(); 3].map(|()| self.builder.block());
                self.builder.jump(top);
                self.builder.switch_to(top);
                self.branch(test, inside, done)?;
                self.builder.switch_to(inside);
                self.sequence(body)?;
                self.builder.jump(top);
                self.builder.switch_to(done);
                Ok(self.builder.int(Type::I64, 0))
            }
            [Word(name), arguments @ ..] => {
                let arguments = arguments.iter().map(|argument| self.value(argument)).collect::<Outcome<Vec<_>>>()?;
                self.move_to(line);
                Ok(self.apply(name, &arguments))
            }
            _ => Err("a list starts with a name".into()),
        }
    }

    fn apply(&mut self, name: &str, arguments: &[VReg]) -> VReg {
        let builder = &mut self.builder;
        match (name, arguments) {
            ("+", &[a, b]) => builder.add(a, b),
            ("-", &[a, b]) => builder.sub(a, b),
            ("*", &[a, b]) => builder.mul(a, b),
            ("/", &[a, b]) => builder.binary(Opcode::G_SDIV, a, b),
            ("%", &[a, b]) => builder.binary(Opcode::G_SREM, a, b),
            ("<", &[a, b]) => {
                let is_less = builder.compare(Condition::Slt, a, b);
                builder.convert(Opcode::G_ZEXT, Type::I64, is_less)
            }
            ("print", &[value]) => {
                let format = builder.address_of(self.module.declare("(format)", SymbolKind::Data));
                let printf = builder.address_of(self.module.declare("printf", SymbolKind::Function));
                let mut signature = Signature::new(&[Type::I64; 2], &[Type::I32]);
                signature.fixed_count = Some(1);
                builder.call_with(printf, &[format, value], signature);
                value
            }
            _ => builder.call(self.module.declare(name, SymbolKind::Function), arguments, &[Type::I64])[0],
        }
    }
}
