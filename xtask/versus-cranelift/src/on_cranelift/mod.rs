//! The language on `cranelift-jit`, set up to be quick: no verifier, one arena, and contexts that are used again.

mod building;

use std::borrow::Cow;
use std::collections::HashMap;

use cranelift_codegen::inline::{Inline, InlineCommand};
use cranelift_codegen::ir::{self, TrapCode};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::{ArenaMemoryProvider, JITBuilder, JITModule};
use cranelift_module::{DataDescription, FuncId, FuncOrDataId, Linkage, Module};

use self::building::{Building, signature_of};
use crate::generator::{BackEnd, Trap};
use crate::lower::lower;
use crate::session::{Environment, Function, Unit, WORD_BYTES};
use crate::{Outcome, run_time};

const ARENA_BYTES: usize = 64 << 20;
/// Cranelift leaves the choice of what to inline to its user. Here it is each function with fewer instructions.
const INLINED_INSTRUCTIONS: usize = 40;

#[derive(Default)]
struct SmallBodies(HashMap<u32, ir::Function>);

impl Inline for SmallBodies {
    fn inline(
        &mut self,
        caller: &ir::Function,
        _: ir::Inst,
        _: ir::Opcode,
        callee: ir::FuncRef,
        _: &[ir::Value],
    ) -> InlineCommand<'_> {
        let ir::ExternalName::User(name) = caller.dfg.ext_funcs[callee].name else { return InlineCommand::KeepCall };
        match self.0.get(&caller.params.user_named_funcs()[name].index) {
            Some(body) => InlineCommand::Inline { callee: Cow::Borrowed(body), visit_callee: false },
            None => InlineCommand::KeepCall,
        }
    }
}

pub struct Cranelift {
    module: JITModule,
    context: cranelift_codegen::Context,
    builder_context: FunctionBuilderContext,
    inliner: Option<SmallBodies>,
    /// The address of each instruction that may trap.
    traps: Vec<(usize, TrapCode)>,
}

impl Cranelift {
    pub fn new(level: &str, inlines: bool) -> Outcome<Self> {
        let mut flags = settings::builder();
        flags.set("opt_level", level)?;
        flags.set("enable_verifier", "false")?;
        let isa = cranelift_native::builder()?.finish(settings::Flags::new(flags))?;
        let mut builder = JITBuilder::with_isa(isa, cranelift_module::default_libcall_names());
        builder.symbols(run_time::host_functions().map(|host| (host.name, host.address)));
        builder.memory_provider(Box::new(ArenaMemoryProvider::new_with_size(ARENA_BYTES)?));
        let module = JITModule::new(builder);
        let (context, inliner) = (module.make_context(), inlines.then(SmallBodies::default));
        Ok(Self { module, context, builder_context: FunctionBuilderContext::new(), inliner, traps: Vec::new() })
    }

    /// Leaves the compiled code in the context.
    fn define(&mut self, function: &Function, environment: &Environment) -> Outcome<FuncId> {
        self.context.func.signature = signature_of(&self.module, &function.signature);
        let id = self.module.declare_function(&function.name, Linkage::Local, &self.context.func.signature)?;
        let b = FunctionBuilder::new(&mut self.context.func, &mut self.builder_context);
        let mut generator = Building::new(b, &mut self.module);
        lower(&mut generator, function, environment)?;
        generator.finish();
        if let Some(inliner) = &mut self.inliner {
            self.context.inline(&mut *inliner)?;
            if self.context.func.dfg.num_insts() < INLINED_INSTRUCTIONS {
                inliner.0.insert(id.as_u32(), self.context.func.clone());
            }
        }
        self.module.define_function(id, &mut self.context)?;
        Ok(id)
    }
}

impl BackEnd for Cranelift {
    fn add(&mut self, unit: &Unit, environment: &Environment) -> Outcome<()> {
        for global in &unit.globals {
            let id = self.module.declare_data(&global.name, Linkage::Local, true, false)?;
            let mut data = DataDescription::new();
            data.define_zeroinit(global.bytes as usize);
            data.set_align(WORD_BYTES.into());
            self.module.define_data(id, &data)?;
        }
        let mut traps = Vec::new();
        for function in &unit.functions {
            let id = self.define(function, environment)?;
            let code = self.context.compiled_code().expect("it was just compiled");
            traps.extend(code.buffer.traps().iter().map(|trap| (id, trap.offset as usize, trap.code)));
            self.module.clear_context(&mut self.context);
        }
        self.module.finalize_definitions()?;
        let placed =
            traps.iter().map(|&(id, offset, code)| (self.module.get_finalized_function(id).addr() + offset, code));
        self.traps.extend(placed);
        Ok(())
    }

    fn address_of(&self, name: &str) -> *const u8 {
        match self.module.get_name(name).expect("it is defined") {
            FuncOrDataId::Func(id) => self.module.get_finalized_function(id),
            FuncOrDataId::Data(id) => self.module.get_finalized_data(id).0,
        }
    }

    fn trap_at(&self, address: *const u8) -> Option<u32> {
        Some(match self.traps.iter().find(|trap| trap.0 == address.addr())?.1 {
            TrapCode::INTEGER_DIVISION_BY_ZERO => Trap::DivisionByZero as u32,
            TrapCode::INTEGER_OVERFLOW => Trap::Overflow as u32,
            code => code.as_raw().get().into(),
        })
    }
}
