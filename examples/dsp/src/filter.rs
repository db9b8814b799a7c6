//! Runs a four-tap filter on the simulator, and checks its outputs.

use crate::{Fault, Image, Simulator};

/// The filter's weights: `y[i]` is the sum of `TAPS[k] * x[i + k]`.
pub const TAPS: [i32; 4] = [3, -7, 11, 5];
const X: u32 = 0x1000_0000;
const Y: u32 = 0x2000_0000;

/// How a call of the filter went.
#[derive(Clone, Copy, Debug)]
pub struct FilterRun {
    /// The cycles that it took.
    pub cycles: u64,
    /// How many of its outputs are wrong.
    pub wrong_outputs: usize,
}

/// Calls `filter(count, y, x)`. Only the samples and outputs that it needs exist, so an access past them is a fault.
pub fn run_filter(filter: &Image, count: u32) -> Result<FilterRun, Fault> {
    let samples: Vec<i32> = (0..count as i32 + TAPS.len() as i32 - 1).map(|index| index * index % 101 - 50).collect();
    let mut dsp = Simulator::default();
    dsp.write(X, samples.iter().map(|sample| sample.cast_unsigned()));
    dsp.write(Y, vec![0; count as usize]);
    dsp.call(filter, &[count, Y, X])?;

    let output = |window: &[i32]| window.iter().zip(TAPS).map(|(sample, weight)| sample * weight).sum::<i32>();
    let expected = (Y..).step_by(4).zip(samples.windows(TAPS.len()).map(output));
    let wrong_outputs = expected.filter(|(address, output)| dsp.memory[address].cast_signed() != *output).count();
    Ok(FilterRun { cycles: dsp.cycles, wrong_outputs })
}

/// The cycles of a call that must be right.
pub fn filter_cycles(filter: &Image, count: u32) -> u64 {
    let run = run_filter(filter, count).expect("the filter runs");
    assert_eq!(run.wrong_outputs, 0, "of {count} outputs");
    run.cycles
}

/// The cycles that each further output takes, once the pipeline is full.
pub fn cycles_per_output(filter: &Image) -> f64 {
    // Every number of copies of a kernel divides this, so both calls leave the same remainder.
    const MORE: u32 = 840;
    (filter_cycles(filter, 100 + MORE) - filter_cycles(filter, 100)) as f64 / f64::from(MORE)
}
