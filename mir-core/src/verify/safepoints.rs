//! The rules for safepoints, in generic and in selected code.

use super::{Verdict, Verifier, ensure};
use crate::safepoint::{FALSE_AT_SAFEPOINTS, LANDED};
use crate::{CallFlags, Inst, InstFlags, Opcode, Operand, Param, ParamFlags, Properties, StatepointCall};

impl Verifier<'_> {
    /// For a generic call or invoke whose operands fit its signature.
    pub(super) fn check_safepoint(&self, call: Inst) -> Verdict {
        let function = self.function;
        let Some(signature) = function.site_of(call).map(|site| function.call_site(site)) else { return Ok(()) };
        let given_back = &signature.results[signature.callee_results().len()..];
        if let Some(landing) = function.landing_of(call).filter(|_| function.opcode(call) == Opcode::G_INVOKE) {
            let unwound = function.results(landing).count().saturating_sub(LANDED);
            ensure!([0, given_back.len()].contains(&unwound), "its landing pad must take all its roots, or none");
        }
        if !signature.flags.contains(CallFlags::SAFEPOINT) {
            return Ok(());
        }
        let mut inputs = function.inputs(call);
        let word = inputs.next().map(|callee| function.ty(callee));
        let is_number = |&id: &_| Some(function.ty(id)) == word && function.int(id).is_some();
        ensure!(inputs.next_back().filter(is_number).is_some(), "the last argument of a safepoint is its number");
        let kept = signature.kept_params();
        let is_word = |param: &Param| Some(param.ty) == word;
        ensure!(kept.iter().chain(given_back).all(is_word), "what a safepoint keeps is as wide as an address");
        let roots = kept.iter().filter(|param| param.flags.contains(ParamFlags::ROOT)).count();
        ensure!(roots == given_back.len(), "a safepoint gives back each of its roots");
        let argument_count = signature.params.len() - kept.len() - 1;
        let continues = |own: &[Param]| own.last().is_some_and(|last| last.flags.contains(ParamFlags::CONTINUES));
        let is_whole = !continues(&signature.params[..argument_count])
            && !continues(signature.callee_results())
            && signature.fixed_count.is_none_or(|count| count as usize <= argument_count);
        ensure!(is_whole, "what a safepoint keeps is no part of the callee's signature");
        ensure!(!signature.flags.intersects(FALSE_AT_SAFEPOINTS), "a safepoint may collect, and touch any memory");
        ensure!(!function.flags(call).contains(InstFlags::MUST_TAIL), "a safepoint cannot become a jump");
        Ok(())
    }

    /// For a `STATEPOINT` that names a call.
    pub(super) fn check_statepoint_call(&self, inst: Inst) -> Verdict {
        let function = self.function;
        let Some(call) = StatepointCall::of(function, inst) else {
            return Err("it needs a header, a triple for each value, and the name of a call".into());
        };
        let has_register = call
            .kept
            .iter()
            .any(|kept| kept.place.as_reg().is_some_and(|place| place.reads() && place.reg.preg().is_some()));
        ensure!(self.has(Properties::FRAMED) || !has_register, "a kept value cannot be in a physical register");
        let (shapes, operands) =
            (function.isa().info(call.opcode).operands, &function.operands(inst)[call.call_operands]);
        ensure!(operands.len() >= shapes.len(), "its call needs {} explicit operands", shapes.len());
        let is_fixed = |operand: &Operand| operand.vreg().is_none() && !matches!(operand, Operand::Slot(_));
        ensure!(operands.iter().all(is_fixed), "its call can name no virtual register and no slot");
        shapes.iter().zip(operands).try_for_each(|(&shape, &operand)| self.check_shape(shape, operand, false))
    }
}
