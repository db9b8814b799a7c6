//! Compiles the IR that a front end has just made, in memory.

use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Mutex;

use mir_core::Error;
use mir_driver::{Batch, Compiled, Compiler, Format, Input, Language, Options};

use crate::assembler;
use crate::cores::{Cores, Jobserver};

/// Less IR than this is compiled in little more time than it takes to start a thread and warm its buffers.
const LEAST_BYTES_FOR_THREADS: usize = 256 << 10;

struct Modules {
    inputs: Mutex<Vec<Vec<u8>>>,
    outcomes: Mutex<Vec<Option<Result<Compiled, Error>>>>,
    cores: Option<Cores>,
}

const NOT_POISONED: &str = "no thread panics while it holds the lock";

impl Batch for Modules {
    fn count(&self) -> usize {
        self.inputs.lock().expect(NOT_POISONED).len()
    }

    fn read(&self, index: usize) -> Option<Input> {
        let ir = std::mem::take(&mut self.inputs.lock().expect(NOT_POISONED)[index]);
        Some(Input::Text(Language::detect(Path::new(""), &ir), ir))
    }

    fn finish(&self, index: usize, _: &[u8], outcome: Result<Compiled, Error>) {
        self.outcomes.lock().expect(NOT_POISONED)[index] = Some(outcome);
    }

    fn with_core(&self, work: &dyn Fn()) {
        self.cores.iter().for_each(|cores| cores.with_one(work));
    }

    fn end(&self) {
        self.cores.iter().for_each(Cores::stop_waiting);
    }
}

/// The outcome for each of `modules`, in their order.
pub(crate) fn compile(
    modules: Vec<Vec<u8>>,
    mut options: Options,
    jobserver: &Jobserver,
) -> Vec<Result<Compiled, Error>> {
    options.falls_back_to_assembly = true;
    let is_large = modules.iter().map(Vec::len).sum::<usize>() >= LEAST_BYTES_FOR_THREADS;
    let batch = Modules {
        outcomes: Mutex::new(modules.iter().map(|_| None).collect()),
        inputs: Mutex::new(modules),
        cores: is_large.then(|| Cores::new(jobserver)),
    };
    let compiler = Compiler::new(options);
    let compiler = if is_large { compiler } else { compiler.with_threads(NonZeroUsize::MIN) };
    compiler.compile_batch(&batch);
    let outcomes = batch.outcomes.into_inner().expect(NOT_POISONED);
    outcomes.into_iter().map(|outcome| outcome.expect("a batch finishes each input that it reads")).collect()
}

/// The output in the `wanted` format, for which inline assembly may need the system's assembler.
pub(crate) fn bytes_of(compiled: &Compiled, wanted: Format) -> Result<Vec<u8>, Error> {
    if compiled.format() == wanted {
        return compiled.to_vec();
    }
    let mut object = Vec::new();
    let outcome = assembler::assemble(compiled, None, &mut object);
    outcome.map_err(|error| error.downcast().unwrap_or_else(|error| Error::input(error.to_string())))?;
    Ok(object)
}
