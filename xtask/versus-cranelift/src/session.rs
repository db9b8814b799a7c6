//! The language's definitions, which are added to a back end a few at a time.
//!
//! ```text
//! (global NAME WORDS)   (struct NAME FIELD...)   (fn NAME (PARAM...) BODY...)   (dyn NAME (PARAM...) BODY...)
//! ```
//!
//! A name that ends in `:f` is a float. A `dyn` function is called through a cell, and can be defined again.

use std::collections::HashMap;

use crate::generator::{BackEnd, Signature, Trap, Ty};
use crate::syntax::Expression::{self, List, Word};
use crate::{Outcome, run_time};

pub const WORD_BYTES: u32 = 8;

pub struct Function {
    pub name: String,
    pub signature: Signature,
    pub params: Vec<String>,
    pub body: Vec<Expression>,
}

pub struct Global {
    pub name: String,
    pub bytes: u32,
}

#[derive(Default)]
pub struct Unit {
    pub globals: Vec<Global>,
    pub functions: Vec<Function>,
}

pub struct Callee {
    pub signature: Signature,
    pub is_dynamic: bool,
}

#[derive(Default)]
pub struct Environment {
    pub callees: HashMap<String, Callee>,
    pub words_for_global: HashMap<String, u32>,
    pub fields_for_struct: HashMap<String, Vec<(String, Ty)>>,
}

pub fn cell_of(function: &str) -> String {
    format!("{function}$cell")
}

pub fn name_and_type(expression: &Expression) -> (String, Ty) {
    let Word(word) = expression else { panic!("a name is expected") };
    word.strip_suffix(":f").map_or_else(|| (word.clone(), Ty::Int), |name| (name.into(), Ty::Float))
}

pub struct Session {
    back_end: Box<dyn BackEnd>,
    environment: Environment,
    dynamic_bodies: usize,
}

impl Session {
    pub fn new(back_end: Box<dyn BackEnd>) -> Self {
        let mut environment = Environment::default();
        for host in run_time::host_functions() {
            environment.callees.insert(host.name.into(), Callee { signature: host.signature, is_dynamic: false });
        }
        Self { back_end, environment, dynamic_bodies: 0 }
    }

    pub fn add(&mut self, definitions: Vec<Expression>) -> Outcome<()> {
        let (mut unit, mut new_bodies) = (Unit::default(), Vec::new());
        for definition in definitions {
            let List(mut parts) = definition else { return Err("a definition is a list".into()) };
            let (kind, (mut name, result)) = (name_and_type(&parts[0]).0, name_and_type(&parts[1]));
            match (&*kind, &parts[2..]) {
                ("global", [Word(words)]) => {
                    let words: u32 = words.parse()?;
                    unit.globals.push(Global { name: name.clone(), bytes: words * WORD_BYTES });
                    self.environment.words_for_global.insert(name, words);
                }
                ("struct", fields) => {
                    self.environment.fields_for_struct.insert(name, fields.iter().map(name_and_type).collect());
                }
                ("fn" | "dyn", [List(params), ..]) => {
                    let (params, types) = params.iter().map(name_and_type).unzip();
                    let (signature, is_dynamic) = (Signature { params: types, result }, kind == "dyn");
                    let callee = Callee { signature: signature.clone(), is_dynamic };
                    let is_new = self.environment.callees.insert(name.clone(), callee).is_none();
                    if is_dynamic {
                        let cell = cell_of(&name);
                        unit.globals.extend(is_new.then(|| Global { name: cell.clone(), bytes: WORD_BYTES }));
                        self.dynamic_bodies += 1;
                        name = format!("{name}${}", self.dynamic_bodies);
                        new_bodies.push((cell, name.clone()));
                    }
                    unit.functions.push(Function { name, signature, params, body: parts.split_off(3) });
                }
                _ => return Err(format!("`{kind}` defines nothing").into()),
            }
        }
        self.back_end.add(&unit, &self.environment)?;
        for (cell, body) in new_bodies {
            // SAFETY: a cell is a writable word, and no compiled code is running.
            unsafe { *self.back_end.address_of(&cell).cast_mut().cast() = self.back_end.address_of(&body) }
        }
        Ok(())
    }

    /// Calls a function of one integer.
    pub fn call(&self, name: &str, argument: i64) -> Result<i64, Trap> {
        // SAFETY: the benchmark calls only functions of that signature, whose accesses are checked or right.
        unsafe { run_time::call(&*self.back_end, name, argument) }
    }
}
