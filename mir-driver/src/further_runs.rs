//! Runs a pass once more only where that can find new work.

use mir_core::{Analysis, BlockOrder, Context, Error, Function, Pass, Properties, Scope, Transform};

/// Says whether the pass is to run.
type Test = fn(&Function, &mut Context<'_>) -> bool;

/// `pass`, only for the functions that the passes on loops have worked on.
pub(crate) fn with_loops(pass: impl Pass + 'static) -> Box<dyn Pass> {
    let test: Test = |function, context| context.analysis::<BlockOrder>(function).has_loop();
    Box::new(Tested { pass: Box::new(pass), test })
}

/// `pass`, which starts the stretch that [`if_changed`] looks back on.
pub(crate) fn noting_start(pass: Box<dyn Pass>) -> Box<dyn Pass> {
    let test: Test = |function, context| {
        context.analysis::<Unchanged>(function);
        true
    };
    Box::new(Tested { pass, test })
}

/// `pass`, unless the code is as it was before the pass of [`noting_start`].
pub(crate) fn if_changed(pass: impl Pass + 'static) -> Box<dyn Pass> {
    let test: Test = |function, context| !context.is_current::<Unchanged>(function);
    Box::new(Tested { pass: Box::new(pass), test })
}

/// It holds nothing, and any edit outdates it.
#[derive(Default)]
struct Unchanged;

impl Analysis for Unchanged {
    const SCOPE: Scope = Scope::Code;

    fn compute(&mut self, _: &Function, _: &mut Context<'_>) {}
}

struct Tested {
    pass: Box<dyn Pass>,
    test: Test,
}

impl Pass for Tested {
    fn name(&self) -> &'static str {
        self.pass.name()
    }

    fn requires(&self) -> Properties {
        self.pass.requires()
    }

    fn precedes(&self) -> Properties {
        self.pass.precedes()
    }

    fn is_optional(&self) -> bool {
        self.pass.is_optional()
    }

    fn transforms(&self) -> &'static [Transform] {
        self.pass.transforms()
    }

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        if (self.test)(function, context) { self.pass.run(function, context) } else { Ok(()) }
    }
}
