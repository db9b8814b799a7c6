//! Settles what had to wait until all inlining was done.
//!
//! | what waits | becomes |
//! |---|---|
//! | `objectsize` | the bytes left in the object, so that `_FORTIFY_SOURCE` checks against the real size |
//! | `is.constant` | whether the value is a number by now |
//! | `eh.typeid.for` | the selector of that type in this function |
//! | a call marked [`CallFlags::RESUMES`] | one without the selector |
//! | `error: text`, `warning: text` | that message, if the code can still run |
//! | [`FunctionFlags::GUARD_ESCAPING_SLOTS`] | a stack protector, if a slot's address still escapes |

mod object_size;

use mir_core::{
    CallFlags, Constant, Context, Error, Function, FunctionFlags, Inst, Label, Opcode, Operand, Pass, Properties,
    Replacements, StackProtector,
};

use crate::call::Call;
use crate::clean_up::CleanUp;

/// The pass `settle`, on generic SSA. Code that is read for the optimiser cannot be compiled without it.
#[derive(Default)]
pub struct Settle {
    clean_up: Option<CleanUp>,
}

impl Settle {
    /// The pass that also simplifies each function in which it has answered a question with a constant.
    pub fn with_clean_up() -> Self {
        Self { clean_up: Some(CleanUp::default()) }
    }
}

fn intrinsic_name(function: &Function, inst: Inst) -> Option<&str> {
    let name = function.operands(inst).iter().find(|operand| !operand.is_def());
    match name {
        Some(&Operand::Name(name)) if function.opcode(inst) == Opcode::G_INTRINSIC => Some(function.name(name)),
        _ => None,
    }
}

/// Returns whether there was a question whose answer may make code dead.
fn answer_questions(function: &mut Function, context: &Context<'_>) -> Result<bool, Error> {
    let mut answers = Replacements::default();
    let mut opens_branches = false;
    for inst in function.all_insts().collect::<Vec<_>>() {
        if matches!(function.opcode(inst), Opcode::G_CALL | Opcode::G_INVOKE) {
            drop_selector(function, inst);
        }
        let (Some(name), Some(result), Some(input)) =
            (intrinsic_name(function, inst), function.results(inst).next(), function.inputs(inst).next())
        else {
            continue;
        };
        let ty = function.ty(result);
        opens_branches |= matches!(name, "objectsize" | "is.constant");
        let answer = match name {
            "objectsize" => object_size::answer(function, context.module(), inst),
            "is.constant" => function.new_int(ty, function.int(answers.resolve(input)).is_some().into()),
            "eh.typeid.for" => {
                let descriptor = match function.constant(input) {
                    Some(Constant::Address(Label::Symbol(symbol), 0)) => Some(symbol),
                    Some(Constant::Int(0)) => None,
                    _ => {
                        return Err(
                            Error::input("an exception's type must be a symbol or null").at(function.location(inst))
                        );
                    }
                };
                let place = function.add_exception_type(descriptor);
                function.new_int(ty, i64::from(place) + 1)
            }
            _ => continue,
        };
        answers.add(result, answer);
        function.remove(inst);
    }
    answers.apply(function);
    Ok(opens_branches)
}

/// The unwinder takes only the exception. The selector was kept for a caller's landing pad.
fn drop_selector(function: &mut Function, inst: Inst) {
    let mut signature = function.call_site(Call::of(function, inst).site).clone();
    if let &[_, callee, exception, _] = function.operands(inst)
        && signature.flags.contains(CallFlags::RESUMES)
    {
        signature.flags -= CallFlags::RESUMES;
        signature.params = signature.params.iter().copied().take(1).collect();
        let site = Operand::CallSite(function.add_call_site(signature));
        function.set_operands(inst, &[site, callee, exception]);
    }
}

fn report_messages(function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
    let is_message = |&inst: &Inst| function.opcode(inst) == Opcode::G_INTRINSIC && function.operands(inst).len() == 1;
    for inst in function.all_insts().filter(is_message).collect::<Vec<_>>() {
        let located = |text: &str| Error::input(text).at(function.location(inst));
        match intrinsic_name(function, inst).and_then(|name| name.split_once(": ")) {
            Some(("error", text)) => return Err(located(text)),
            Some(("warning", text)) => context.warn(located(text)),
            _ => continue,
        }
        function.remove(inst);
    }
    Ok(())
}

impl Pass for Settle {
    fn name(&self) -> &'static str {
        "settle"
    }

    fn requires(&self) -> Properties {
        Properties::SSA
    }

    fn precedes(&self) -> Properties {
        Properties::LEGAL
    }

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        let flags = function.attributes.flags;
        function.attributes.flags -= FunctionFlags::AWAITS_INLINING | FunctionFlags::GUARD_ESCAPING_SLOTS;
        if flags.contains(FunctionFlags::AWAITS_INLINING) {
            if answer_questions(function, context)?
                && let Some(clean_up) = &mut self.clean_up
            {
                clean_up.run(function, context)?;
            }
            report_messages(function, context)?;
        }
        if flags.contains(FunctionFlags::GUARD_ESCAPING_SLOTS) && function.lets_a_slot_escape() {
            function.attributes.stack_protector = StackProtector::Always;
        }
        Ok(())
    }
}
