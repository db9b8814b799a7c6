//! Many inputs on one pool of threads.

use std::collections::BTreeMap;
use std::sync::Mutex;

use mir_core::Error;
use mir_driver::{Batch, Compiled, Compiler, Input, Options};

use crate::{functions, llvm};

struct Texts {
    /// None for an input that cannot be read.
    inputs: Vec<Option<String>>,
    results: Mutex<BTreeMap<usize, Result<Vec<u8>, Error>>>,
}

impl Batch for Texts {
    fn count(&self) -> usize {
        self.inputs.len()
    }

    fn read(&self, index: usize) -> Option<Input> {
        self.inputs[index].as_deref().map(llvm)
    }

    fn finish(&self, index: usize, text: &[u8], outcome: Result<Compiled, Error>) {
        assert_eq!(Some(text), self.inputs[index].as_deref().map(str::as_bytes));
        let earlier = self.results.lock().unwrap().insert(index, outcome.and_then(|compiled| compiled.to_vec()));
        assert!(earlier.is_none(), "input {index} is finished twice");
    }
}

#[test]
fn each_input_gets_the_result_that_it_gets_alone() {
    let good = functions(&["a", "b", "c"]);
    let bad = good.replace("seq_cst", "nonsense");
    let inputs = vec![Some(good), None, Some(bad), Some(functions(&[])), Some(functions(&["d"]))];
    let alone = |text: &str| Compiler::new(Options::default()).compile(llvm(text))?.to_vec();
    let expected: BTreeMap<_, _> =
        inputs.iter().enumerate().filter_map(|(index, text)| Some((index, alone(text.as_ref()?)))).collect();
    assert_eq!(expected.values().map(Result::is_ok).collect::<Vec<_>>(), [true, false, true, true]);
    for threads in [1, 4] {
        let batch = Texts { inputs: inputs.clone(), results: Mutex::default() };
        Compiler::new(Options::default()).with_threads(threads.try_into().unwrap()).compile_batch(&batch);
        assert_eq!(batch.results.into_inner().unwrap(), expected);
    }
}

#[test]
fn a_panic_of_the_batch_reaches_the_caller_and_strands_no_thread() {
    struct Panics;

    impl Batch for Panics {
        fn count(&self) -> usize {
            3
        }

        fn read(&self, _: usize) -> Option<Input> {
            Some(llvm(&functions(&["f"])))
        }

        fn finish(&self, index: usize, _: &[u8], _: Result<Compiled, Error>) {
            assert_ne!(index, 1);
        }
    }

    let compile = || Compiler::new(Options::default()).with_threads(3.try_into().unwrap()).compile_batch(&Panics);
    assert!(std::panic::catch_unwind(compile).is_err());
}

#[test]
fn a_huge_function_gets_the_same_code_from_passes_that_are_made_anew() {
    let stores = "  store volatile ptr %p, ptr %p\n".repeat(100_001);
    let text = format!("define void @f(ptr %p) {{\n{stores}  ret void\n}}\n");
    let compile = |compiler: Compiler| compiler.compile(llvm(&text)).unwrap().to_vec().unwrap();
    // A compiler whose list of passes is edited keeps them.
    let keeping = Compiler::new(Options::default()).with_passes(|_, _| {});
    assert!(compile(Compiler::new(Options::default())) == compile(keeping));
}
