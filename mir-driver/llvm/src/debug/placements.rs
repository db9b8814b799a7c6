//! Where a global is, from the expression that comes with it.
//!
//! LLVM's optimiser splits a structure into several symbols, shrinks a number to a flag, and replaces a variable that
//! never changes by its value. The expression says how to get the source's variable back.

use mir_core::{DebugDatum, DebugField, Symbol};

use super::numbers::{CONSTS, CONSTU, DEREF, DEREF_SIZE, FRAGMENT, MINUS, MUL, PLUS, PLUS_UCONST, STACK_VALUE};

/// Adds the `fields` of a placement at `symbol` with the expression `words`. If that is not understood, it adds no
/// place, and a debugger shows the variable as optimised out.
pub(super) fn place(symbol: Option<Symbol>, mut words: &[u64], fields: &mut Vec<(DebugField, DebugDatum)>) {
    let (mut bytes, mut operations) = (Vec::new(), Vec::new());
    while let Some((&word, rest)) = words.split_first() {
        let operation = u16::try_from(word).unwrap_or(0);
        words = match (operation, rest) {
            (FRAGMENT, &[offset, bits]) => {
                fields.extend([(DebugField::Offset, offset.into()), (DebugField::Bits, bits.into())]);
                break;
            }
            (CONSTU | CONSTS | PLUS_UCONST | DEREF_SIZE, &[operand, ref rest @ ..]) => {
                operations.push((operation, operand));
                rest
            }
            (DEREF | MINUS | MUL | PLUS | STACK_VALUE, _) => {
                operations.push((operation, 0));
                rest
            }
            _ => return,
        };
    }
    match (&*operations, symbol) {
        (&[(CONSTU, value), (STACK_VALUE, _)], _) => fields.push((DebugField::Value, value.into())),
        (&[(CONSTS, value), (STACK_VALUE, _)], _) => fields.push((DebugField::Value, (value as i64).into())),
        (_, Some(symbol)) => {
            operations.iter().for_each(|&(operation, operand)| encode(operation, operand, &mut bytes));
            fields.push((DebugField::Symbol, symbol.into()));
            fields.extend((!bytes.is_empty()).then(|| (DebugField::Expression, DebugDatum::Bytes(bytes.into()))));
        }
        (_, None) => {}
    }
}

/// Appends one operation as DWARF has it.
fn encode(operation: u16, operand: u64, bytes: &mut Vec<u8>) {
    const CONST8U: u8 = 0x0e;
    match operation {
        CONSTU | CONSTS | PLUS_UCONST => {
            bytes.push(CONST8U);
            bytes.extend(operand.to_le_bytes());
            bytes.extend((operation == PLUS_UCONST).then_some(PLUS as u8));
        }
        DEREF_SIZE => bytes.extend([operation as u8, operand as u8]),
        _ => bytes.push(operation as u8),
    }
}
