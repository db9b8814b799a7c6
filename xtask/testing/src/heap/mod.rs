//! Generated programs that work on objects, for the tests of garbage collection.
//!
//! An object is [`LINKS`] pointers and then numbers, [`WORDS`] words in all. A program calls these functions of its
//! run-time system, of which all but the last two move every object:
//!
//! | function | what it does |
//! |---|---|
//! | `allocate(n)` | Returns an object whose links point to itself, and whose word `i` is `n + i`. |
//! | `poll(n, object)` | Nothing else. |
//! | `spread(n, ...)` | Takes [`SPREAD`] numbers, some on the stack, and returns their sum. |
//! | `throw_if_odd(n)` | Unwinds to the nearest handler if `n` is odd. |
//! | `note(n)` | Makes the checksum `checksum * 31 + n`. |
//! | `address_of_poll()` | Returns that. |

mod generate;
mod interpret;

/// The words of an object.
pub const WORDS: usize = 8;
/// How many of them, from the first, are pointers.
pub const LINKS: usize = 2;
/// The number of arguments of `spread`.
pub const SPREAD: usize = 11;
/// The first variables of a function are its parameters: two objects and a number. It returns an object.
pub const PARAMETERS: usize = 3;

/// The number of a mutable variable of a function.
pub type Variable = usize;

/// What a variable holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A number.
    Number,
    /// The start of an object.
    Object,
    /// A pointer into an object, or just past it.
    Interior,
}

/// What is called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Callee {
    /// The program's function at that place.
    Own(usize),
    /// That function of the run-time system.
    Host(&'static str),
    /// `poll`, whose address is in the variable.
    Indirect(Variable),
}

impl Callee {
    /// Whether objects may move.
    pub fn may_collect(self) -> bool {
        !matches!(self, Self::Host("note" | "address_of_poll"))
    }
}

/// An instruction. The variable that it assigns comes first.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub enum Step {
    Number(Variable, i64),
    Copy(Variable, Variable),
    /// The first input may be a pointer.
    Add(Variable, Variable, Variable),
    Multiply(Variable, Variable, Variable),
    And(Variable, Variable, Variable),
    /// 1 if the inputs differ, and 0 if not.
    Differ(Variable, Variable, Variable),
    /// The second input if the first is not 0, and else the third.
    Select(Variable, Variable, Variable, Variable),
    Load(Variable, Variable),
    /// Stores the first at the address in the second.
    Store(Variable, Variable),
    /// With `targets` it ends its block, and goes to the first on return and to the second on unwinding. Nothing else
    /// leads to those.
    Call {
        result: Option<Variable>,
        callee: Callee,
        arguments: Vec<Variable>,
        targets: Option<[usize; 2]>,
    },
    /// Takes that many bytes of the stack, and writes to the first.
    GrowStack(Variable),
    Jump(usize),
    /// To the first block if the variable is not 0.
    Branch(Variable, usize, usize),
    Return(Variable),
}

/// A function of a [`Program`].
#[derive(Clone, Debug, Default)]
pub struct Function {
    /// What each variable holds.
    pub variables: Vec<Kind>,
    /// The first is the entry.
    pub blocks: Vec<Vec<Step>>,
    /// The blocks in which unwinding ends.
    pub handlers: Vec<usize>,
}

/// Functions that call only earlier ones. The last is the entry: it reads no parameter, and lets nothing unwind.
#[derive(Clone, Debug)]
pub struct Program {
    /// The functions.
    pub functions: Vec<Function>,
    /// What `note` has made of 0 when the entry returns.
    pub checksum: u64,
}
