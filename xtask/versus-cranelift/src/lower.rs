//! Turns a function's body into requests to a [`Generator`], as naively as a first front end would.

use std::collections::HashMap;

use crate::Outcome;
use crate::generator::{Comparison, Generator, Operator, Trap, Ty};
use crate::session::{Environment, Function, WORD_BYTES, cell_of, name_and_type};
use crate::syntax::Expression::{self, List, Text, Word};

enum Local<G: Generator> {
    Variable(G::Variable, Ty),
    Array { address: G::Value, words: u32 },
    Struct { address: G::Value, name: String },
}

struct Lowering<'a, G: Generator> {
    g: &'a mut G,
    environment: &'a Environment,
    locals: HashMap<&'a str, Local<G>>,
}

type Typed<G> = (<G as Generator>::Value, Ty);

pub fn lower<G: Generator>(g: &mut G, function: &Function, environment: &Environment) -> Outcome<()> {
    let mut lowering = Lowering { g, environment, locals: HashMap::new() };
    for (index, (name, &ty)) in function.params.iter().zip(&function.signature.params).enumerate() {
        let value = lowering.g.param(index);
        lowering.bind(name, (value, ty));
    }
    let (result, _) = lowering.sequence(&function.body)?;
    lowering.g.ret(result);
    Ok(())
}

fn comparison(word: &str) -> Option<Comparison> {
    Some(match word {
        "==" => Comparison::Equal,
        "!=" => Comparison::Unequal,
        "<" => Comparison::Less,
        "<=" => Comparison::AtMost,
        _ => return None,
    })
}

fn operator(word: &str) -> Option<Operator> {
    Some(match word {
        "+" => Operator::Add,
        "-" => Operator::Sub,
        "*" => Operator::Mul,
        "/" => Operator::Div,
        "%" => Operator::Rem,
        "&" => Operator::And,
        "|" => Operator::Or,
        "^" => Operator::Xor,
        "<<" => Operator::Shl,
        ">>" => Operator::Shr,
        _ => return None,
    })
}

impl<'a, G: Generator> Lowering<'a, G> {
    fn bind(&mut self, name: &'a str, (value, ty): Typed<G>) -> G::Variable {
        let variable = self.g.variable(ty, value);
        self.locals.insert(name, Local::Variable(variable, ty));
        variable
    }

    fn value(&mut self, expression: &'a Expression) -> Outcome<G::Value> {
        Ok(self.expression(expression)?.0)
    }

    fn sequence(&mut self, body: &'a [Expression]) -> Outcome<Typed<G>> {
        let mut last = None;
        for expression in body {
            last = Some(self.expression(expression)?);
        }
        Ok(last.unwrap_or_else(|| (self.g.int(0), Ty::Int)))
    }

    fn flag(&mut self, expression: &'a Expression) -> Outcome<G::Value> {
        if let List(parts) = expression
            && let [Word(head), a, b] = &parts[..]
            && let Some(comparison) = comparison(head)
        {
            let ((a, ty), b) = (self.expression(a)?, self.value(b)?);
            return Ok(self.g.compare(comparison, ty, a, b));
        }
        let (value, zero) = (self.value(expression)?, self.g.int(0));
        Ok(self.g.compare(Comparison::Unequal, Ty::Int, value, zero))
    }

    fn plus(&mut self, value: G::Value, number: u32) -> G::Value {
        let number = self.g.int(number.into());
        self.g.binary(Operator::Add, Ty::Int, value, number)
    }

    /// The address and the type of `(at ARRAY I)`, `(ix SLICE I)`, `(. LOCAL FIELD)` or `(-> POINTER STRUCT FIELD)`.
    fn place(&mut self, expression: &'a Expression) -> Outcome<Typed<G>> {
        let List(parts) = expression else { return Err("a place is a list".into()) };
        match &parts[..] {
            [Word(head), Word(array), index] if head == "at" => {
                let (first, words) = match self.locals.get(&**array) {
                    Some(&Local::Array { address, words }) => (address, words),
                    _ => (self.g.global(array), *self.environment.words_for_global.get(array).ok_or("no such array")?),
                };
                let length = self.g.int(words.into());
                self.element(first, length, index)
            }
            // A slice is the address of its first element's address and its length.
            [Word(head), slice, index] if head == "ix" => {
                let slice = self.value(slice)?;
                let second_word = self.plus(slice, WORD_BYTES);
                let (first, length) = (self.g.load(Ty::Int, slice), self.g.load(Ty::Int, second_word));
                self.element(first, length, index)
            }
            [Word(_), owner, .., Word(field)] => {
                let (address, name) = match owner {
                    Word(local) if let Some(Local::Struct { address, name }) = self.locals.get(&**local) => {
                        (*address, name.clone())
                    }
                    _ => (self.value(owner)?, name_and_type(&parts[2]).0),
                };
                let fields = &self.environment.fields_for_struct[&name];
                let index = fields.iter().position(|(name, _)| name == field).ok_or("no such field")?;
                Ok((self.plus(address, index as u32 * WORD_BYTES), fields[index].1))
            }
            _ => Err("this is no place".into()),
        }
    }

    fn element(&mut self, first: G::Value, length: G::Value, index: &'a Expression) -> Outcome<Typed<G>> {
        let (index, size) = (self.value(index)?, self.g.int(WORD_BYTES.into()));
        let is_outside = self.g.compare(Comparison::UnsignedAtLeast, Ty::Int, index, length);
        self.g.trap_if(is_outside, Trap::Bounds);
        let offset = self.g.binary(Operator::Mul, Ty::Int, index, size);
        Ok((self.g.binary(Operator::Add, Ty::Int, first, offset), Ty::Int))
    }

    /// Evaluates one of `arms`. `choose` ends the block in hand, given a block for each.
    fn choice(&mut self, arms: &'a [Expression], choose: impl FnOnce(&mut G, &[G::Block])) -> Outcome<Typed<G>> {
        let zero = self.g.int(0);
        let result = self.g.variable(Ty::Int, zero);
        let blocks: Vec<_> = arms.iter().map(|_| self.g.block()).collect();
        choose(self.g, &blocks);
        let join = self.g.block();
        for (block, arm) in blocks.into_iter().zip(arms) {
            self.g.enter(block);
            if let (value, Ty::Int) = self.expression(arm)? {
                self.g.set(result, value);
            }
            self.g.jump(join);
        }
        self.g.enter(join);
        Ok((self.g.get(result), Ty::Int))
    }

    fn count(&mut self, name: &'a str, from: G::Value, to: G::Value, body: &'a [Expression]) -> Outcome<Typed<G>> {
        let counter = self.bind(name, (from, Ty::Int));
        let [test, inside, done] = [self.g.block(), self.g.block(), self.g.block()];
        self.g.jump(test);
        self.g.enter(test);
        let now = self.g.get(counter);
        let goes_on = self.g.compare(Comparison::Less, Ty::Int, now, to);
        self.g.branch(goes_on, inside, done);
        self.g.enter(inside);
        self.sequence(body)?;
        let now = self.g.get(counter);
        let next = self.plus(now, 1);
        self.g.set(counter, next);
        self.g.jump(test);
        self.g.enter(done);
        Ok((self.g.int(0), Ty::Int))
    }

    fn word(&mut self, word: &str) -> Outcome<Typed<G>> {
        Ok(match self.locals.get(word) {
            Some(&Local::Variable(variable, ty)) => (self.g.get(variable), ty),
            Some(Local::Array { address, .. } | Local::Struct { address, .. }) => (*address, Ty::Int),
            None if self.environment.words_for_global.contains_key(word) => (self.g.global(word), Ty::Int),
            None if word.contains('.') => (self.g.float(word.parse()?), Ty::Float),
            None => (self.g.int(word.parse().map_err(|_| format!("`{word}` is unknown"))?), Ty::Int),
        })
    }

    fn call(&mut self, name: &str, arguments: &'a [Expression]) -> Outcome<Typed<G>> {
        let callee = self.environment.callees.get(name).ok_or_else(|| format!("`{name}` is unknown"))?;
        let arguments = arguments.iter().map(|argument| self.value(argument)).collect::<Outcome<Vec<_>>>()?;
        let result = if callee.is_dynamic {
            let cell = self.g.global(&cell_of(name));
            let body = self.g.load(Ty::Int, cell);
            self.g.call_pointer(body, &arguments, &callee.signature)
        } else {
            self.g.call(name, &arguments, &callee.signature)
        };
        Ok((result, callee.signature.result))
    }

    fn expression(&mut self, expression: &'a Expression) -> Outcome<Typed<G>> {
        let (head, rest) = match expression {
            Text(text) => return Ok((self.g.string(format!("{text}\0").as_bytes()), Ty::Int)),
            Word(word) => return self.word(word),
            List(parts) if let [Word(head), rest @ ..] = &parts[..] => (&**head, rest),
            List(_) => return Err("a list starts with a word".into()),
        };
        Ok(match (head, rest) {
            (_, [a, b]) if let Some(operator) = operator(head) => {
                let ((a, ty), b) = (self.expression(a)?, self.value(b)?);
                (self.g.binary(operator, ty, a, b), ty)
            }
            _ if comparison(head).is_some() => {
                let flag = self.flag(expression)?;
                (self.g.widen(flag), Ty::Int)
            }
            ("do", body) => self.sequence(body)?,
            ("float" | "int", [operand]) => {
                let (to, operand) = (if head == "int" { Ty::Int } else { Ty::Float }, self.value(operand)?);
                (self.g.convert(to, operand), to)
            }
            ("let", [Word(name), initial]) => {
                let initial = self.expression(initial)?;
                self.bind(name, initial);
                initial
            }
            ("set", [Word(name), assigned]) => {
                let (value, ty) = self.expression(assigned)?;
                let Some(&Local::Variable(variable, _)) = self.locals.get(&**name) else {
                    return Err(format!("`{name}` is no variable").into());
                };
                self.g.set(variable, value);
                (value, ty)
            }
            ("set", [place, assigned]) => {
                let ((value, ty), (address, _)) = (self.expression(assigned)?, self.place(place)?);
                self.g.store(value, address);
                (value, ty)
            }
            ("at" | "ix" | "." | "->", _) => {
                let (address, ty) = self.place(expression)?;
                (self.g.load(ty, address), ty)
            }
            ("array", [Word(local), Word(words)]) => {
                let words = words.parse()?;
                let address = self.g.slot(words * WORD_BYTES);
                self.locals.insert(local, Local::Array { address, words });
                (address, Ty::Int)
            }
            ("new", [Word(local), Word(name)]) => {
                let address = self.g.slot(self.environment.fields_for_struct[name].len() as u32 * WORD_BYTES);
                self.locals.insert(local, Local::Struct { address, name: name.clone() });
                (address, Ty::Int)
            }
            ("if", [condition, arms @ ..]) if arms.len() == 2 => {
                let flag = self.flag(condition)?;
                self.choice(arms, |g, blocks| g.branch(flag, blocks[0], blocks[1]))?
            }
            // The arms are the cases from 0 up, and the last is the default.
            ("switch", [chooser, arms @ ..]) if !arms.is_empty() => {
                let chooser = self.value(chooser)?;
                self.choice(arms, |g, blocks| {
                    let (&default, cases) = blocks.split_last().expect("there is an arm");
                    g.switch(chooser, &(0..).zip(cases.iter().copied()).collect::<Vec<_>>(), default);
                })?
            }
            ("for", [Word(counter), from, to, body @ ..]) => {
                let (from, to) = (self.value(from)?, self.value(to)?);
                self.count(counter, from, to, body)?
            }
            (name, arguments) => self.call(name, arguments)?,
        })
    }
}
