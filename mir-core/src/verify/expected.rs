//! Tells what the types of an instruction should have been, by asking its rule about other types.

use super::Verifier;
use super::generic::Typed::{self, Use};
use crate::{Inst, Opcode, Operand, Param, Type};

/// They are tried beside the types that the instruction has elsewhere.
const USUAL_TYPES: [Type; 7] = [Type::I1, Type::I8, Type::I16, Type::I32, Type::I64, Type::F32, Type::F64];

fn listed(types: impl Iterator<Item = Type>, separator: &str) -> String {
    types.map(|ty| ty.to_string()).collect::<Vec<_>>().join(separator)
}

impl Verifier<'_> {
    /// The fault of `inst`, whose `operands` its opcode does not take.
    #[cold]
    pub(super) fn type_fault(&self, inst: Inst, operands: &[Typed]) -> String {
        let read = listed(self.function.inputs(inst).map(|input| self.function.ty(input)), ", ");
        let advice = (self.by_signature(inst))
            .or_else(|| self.by_one_input(inst, operands))
            .or_else(|| self.by_kind(inst, operands));
        format!("the types of its operands do not fit; it reads ({read}){}", advice.unwrap_or_default())
    }

    fn by_signature(&self, inst: Inst) -> Option<String> {
        let function = self.function;
        let types = |params: &[Param]| listed(params.iter().map(|param| param.ty), ", ");
        if function.opcode(inst) == Opcode::G_RETURN {
            return Some(format!(", and the function should return ({})", types(&function.signature.results)));
        }
        let signature = function.operands(inst).iter().find_map(|operand| match *operand {
            Operand::CallSite(site) => Some(function.call_site(site)),
            _ => None,
        })?;
        let (params, results) = (types(&signature.params), types(&signature.results));
        Some(format!(", and should read an address and ({params}), and give ({results})"))
    }

    /// Finds an input that would fit with another type. The last is asked first, as a result takes the first one's.
    fn by_one_input(&self, inst: Inst, operands: &[Typed]) -> Option<String> {
        // Longer lists are those of switches and of assembly, and trying each input would take quadratic time.
        const MAX_OPERANDS: usize = 16;
        let mut tried = Some(operands).filter(|operands| operands.len() <= MAX_OPERANDS)?.to_vec();
        let mut candidates = USUAL_TYPES.to_vec();
        for ty in operands.iter().filter_map(|operand| operand.ty()) {
            candidates.extend((!candidates.contains(&ty)).then_some(ty));
        }
        let inputs: Vec<_> = (0..operands.len()).filter(|&index| matches!(operands[index], Use(_))).collect();
        inputs.iter().enumerate().rev().find_map(|(place, &index)| {
            let fits = |&ty: &Type| {
                tried[index] = Use(ty);
                self.takes(inst, &tried) == Some(true)
            };
            let fitting = listed(candidates.iter().copied().filter(fits), " or ");
            tried[index] = operands[index];
            (!fitting.is_empty()).then(|| format!(", and input {} should be {fitting}", place + 1))
        })
    }

    /// Finds out whether floats were given for integers, or the other way round.
    fn by_kind(&self, inst: Inst, operands: &[Typed]) -> Option<String> {
        let given = self.function.ty(self.function.inputs(inst).next()?);
        let (other, kind) = if given.has_floats() { (Type::I64, "integers") } else { (Type::F64, "floats") };
        let tried: Vec<_> = operands.iter().map(|operand| operand.replacing(given, other)).collect();
        (self.takes(inst, &tried) == Some(true)).then(|| format!(", and should read {kind}"))
    }
}
