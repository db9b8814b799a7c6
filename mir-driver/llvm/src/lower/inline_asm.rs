//! Inline assembly: its constraints, checked against the call's arguments and results.

use mir_core::{AsmOperand, AsmRole, FunctionFlags, InlineAsm, InstFlags, Memory, Opcode, Operand, Type, VReg};

use super::calls::Call;
use super::values::Value;
use super::{Lowerer, Operands};
use crate::{Result, refuse};

/// Inline assembly as the callee of a call.
pub(crate) struct Assembly {
    pub(crate) template: String,
    pub(crate) constraints: String,
    /// The byte at which the constraints stand.
    pub(crate) constraints_at: usize,
    pub(crate) has_effects: bool,
    pub(crate) uses_stack: bool,
    pub(crate) is_intel_syntax: bool,
}

/// A call of inline assembly.
pub(super) struct AsmCall {
    pub(super) asm: InlineAsm,
    /// One for each operand that is neither a result nor a label.
    pub(super) arguments: Vec<VReg>,
    pub(super) result: Value,
    /// The definitions of the parts of `result`.
    pub(super) definitions: Operands,
    is_pure: bool,
}

impl Lowerer<'_> {
    pub(super) fn inline_asm(&mut self, call: &Call, assembly: Assembly) -> Result<Value> {
        let AsmCall { asm, arguments, result, definitions: mut operands, is_pure } = self.asm_call(call, assembly)?;
        if asm.operands.iter().any(|operand| operand.role == AsmRole::Label) {
            return refuse(self.start, "inline assembly with labels must be called by `callbr`");
        }
        operands.push(Operand::Asm(self.function.add_inline_asm(asm)));
        operands.extend(arguments.into_iter().map(Operand::from));
        let inst = self.emit(Opcode::G_INLINE_ASM, &operands);
        self.function.set_flags(inst, if is_pure { InstFlags::PURE } else { InstFlags::empty() });
        Ok(result)
    }

    /// Checks `assembly` against `call`, and makes its results.
    pub(super) fn asm_call(&mut self, call: &Call, assembly: Assembly) -> Result<AsmCall> {
        let Assembly { template, constraints, constraints_at: at, has_effects, uses_stack, is_intel_syntax } = assembly;
        let mut asm = InlineAsm::default();
        (asm.template, asm.is_intel_syntax) = (template, is_intel_syntax);
        // A frame with assembly in it is always aligned as for a call.
        if uses_stack && !asm.template.trim().is_empty() {
            self.function.attributes.flags |= FunctionFlags::NO_RED_ZONE;
        }

        let mut definitions = Operands::new();
        let result = self.new_results(call.result.ty, &mut definitions)?;
        let results: Vec<_> = definitions.iter().filter_map(Operand::vreg).map(|part| self.function.ty(part)).collect();
        read_constraints(&constraints, call, &results, self.address_type(), &mut asm).or_else(|why| refuse(at, why))?;
        let is_pure = !has_effects
            && call.facts.touches_no_memory()
            && call.facts.identity().is_empty()
            && !asm.operands.iter().any(|operand| operand.is_indirect)
            && !asm.clobbers.iter().any(|clobber| clobber == "memory");
        let mut arguments: Vec<VReg> = call.arguments.iter().map(|argument| argument.value.leaf()).collect();
        self.match_in_memory(&mut asm, &mut arguments);
        Ok(AsmCall { asm, arguments, result, definitions, is_pure })
    }

    /// Puts an operand that is read and written into memory, if it may be there and no register is sure to hold it.
    fn match_in_memory(&mut self, asm: &mut InlineAsm, arguments: &mut [VReg]) {
        // `arguments[place]` belongs to the operand `owners[place]`.
        let takes_argument =
            |&index: &usize| asm.operands[index].role == AsmRole::Input || asm.operands[index].is_indirect;
        let owners: Vec<usize> = (0..asm.operands.len()).filter(takes_argument).collect();
        for (place, &input) in owners.iter().enumerate() {
            // A constraint that is a number ties an input to that output.
            let matched =
                asm.operands[input].constraint.parse().ok().and_then(|output| owners.binary_search(&output).ok());
            let Some((output, address)) = matched.map(|place| (owners[place], arguments[place])) else { continue };
            let AsmOperand { ty, ref constraint, .. } = asm.operands[output];
            let fits_register = matches!(ty, Type::I8 | Type::I16 | Type::I32 | Type::I64)
                || matches!(ty, Type::F32 | Type::F64) && !asm.template.trim().is_empty();
            if fits_register && !asm.operands[input].is_indirect
                || !constraint.contains('m')
                || constraint.contains('{')
            {
                continue;
            }
            if !asm.operands[input].is_indirect {
                let store = self.emit(Opcode::G_STORE, &[arguments[place].into(), address.into()]);
                self.describe(store, address, Memory::new(self.function.ty(arguments[place]).bytes(), 1));
            }
            arguments[place] = address;
            for index in [input, output] {
                (asm.operands[index].constraint, asm.operands[index].is_indirect) = ("m".into(), true);
            }
        }
    }
}

/// Adds the operands and clobbers of a string such as `=r,r,~{memory}` to `asm`. A direct output takes the next of
/// `results`; an input, or an output through a pointer, takes the next argument.
fn read_constraints(
    constraints: &str,
    call: &Call,
    results: &[Type],
    address_type: Type,
    asm: &mut InlineAsm,
) -> std::result::Result<(), &'static str> {
    const MISFIT: &str = "the constraints do not fit the arguments and results of the assembly";
    const MALFORMED: &str = "the constraints are malformed";
    let (mut arguments, mut results) = (call.arguments.iter().map(|argument| &argument.parameter), results.iter());
    for constraint in constraints.split(',').filter(|_| !constraints.is_empty()) {
        if let Some(clobber) = constraint.strip_prefix('~') {
            asm.clobbers
                .push(clobber.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')).ok_or(MALFORMED)?.into());
            continue;
        }
        if constraint == "!i" {
            asm.operands.push(AsmOperand::new(AsmRole::Label, "i", address_type));
            continue;
        }
        let codes = constraint.trim_start_matches(['=', '&', '*', '%']);
        let marks = &constraint[..constraint.len() - codes.len()];
        let role = match (marks.starts_with('='), marks.contains('&')) {
            (true, true) => AsmRole::EarlyOutput,
            (true, false) => AsmRole::Output,
            (false, false) => AsmRole::Input,
            (false, true) => return Err(MALFORMED),
        };
        let is_indirect = marks.contains('*');
        let ty = if role == AsmRole::Input || is_indirect {
            let argument = arguments.next().filter(|argument| argument.ty.is_leaf()).ok_or(MISFIT)?;
            if is_indirect {
                argument.pointee.filter(|_| !argument.ty.is_vector()).ok_or(MISFIT)?.mir
            } else {
                argument.ty.mir
            }
        } else {
            *results.next().ok_or(MISFIT)?
        };
        let is_output = |number: usize| asm.operands.get(number).is_some_and(AsmOperand::is_output);
        let is_bad_match = codes.parse().is_ok_and(|number| role != AsmRole::Input || !is_output(number));
        if codes.is_empty() || codes.starts_with('!') || is_bad_match {
            return Err(MALFORMED);
        }
        let mut operand = AsmOperand::new(role, codes, ty);
        operand.is_indirect = is_indirect;
        asm.operands.push(operand);
    }
    if arguments.next().is_some() || results.next().is_some() { Err(MISFIT) } else { Ok(()) }
}
