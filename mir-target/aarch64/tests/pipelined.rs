//! The pipeliner's validator on a loop with tuples and interleaved accesses.

use mir_core::{Function, Inst, Operand, text};
use mir_pipeliner::{Layout, SearchOptions, SourceLoop};

/// `z[2 * i] = x[2 * i] * y[i], z[2 * i + 1] = x[2 * i + 1] + y[i]`, four at a time.
const LOOP: &str = "mir 1
function @f {
  isa: aarch64
  properties: ssa selected
bb.0:
  liveins: $x0, $x1, $x2, $x3
  %0:gpr64 = COPY $x0
  %1:gpr64 = COPY $x1
  %2:gpr64 = COPY $x2
  %3:gpr64 = COPY $x3
  JUMP %bb.1
bb.1:
  %left:gpr64 = PHI %0, %bb.0, %fewer, %bb.1
  %z:gpr64 = PHI %1, %bb.0, %next_z, %bb.1
  %x:gpr64 = PHI %2, %bb.0, %next_x, %bb.1
  %y:gpr64 = PHI %3, %bb.0, %next_y, %bb.1
  %pairs:vec128x2 = LD2t4S %x :: (size 32, align 4, argument 2)
  %even:vec128 = COPY %pairs.sub0
  %odd:vec128 = COPY %pairs.sub1
  %factor:vec128 = LDRQui %y, 0 :: (size 16, align 4, argument 3)
  %product:vec128 = FMULvS %even, %factor
  %sum:vec128 = FADDvS %odd, %factor
  %results:vec128x2 = REG_SEQUENCE %product, sub0, %sum, sub1
  ST2t4S %results, %z :: (size 32, align 4, noalias-argument 1)
  %next_z:gpr64 = ADDXri %z, 32
  %next_x:gpr64 = ADDXri %x, 32
  %next_y:gpr64 = ADDXri %y, 16
  %fewer:gpr64 = ADDXri %left, -4
  CBZX %fewer, %bb.2
  JUMP %bb.1
bb.2:
  UNREACHABLE
}
";

/// What the validator says once `corrupt` has changed the kernel's first instruction with that name.
fn verdict(layout: Layout, name: &str, corrupt: fn(&mut Function, Inst)) -> Result<(), String> {
    let target = (mir_aarch64::ARCHITECTURE.configure)("cortex-a55", "").unwrap();
    let mut function = text::parse_for(LOOP, &target.isa).unwrap().functions.remove(0);
    let (hooks, model) = (target.pipelining.unwrap(), target.model.unwrap());
    let source = SourceLoop::new(&function, function.layout()[1], hooks, model, false).unwrap();
    let schedule = source.graph().schedule(&SearchOptions::default()).unwrap().schedule.unwrap();
    assert!(schedule.stages() > 1);
    let expansion = source.expand(&mut function, &schedule, layout).unwrap();
    let victim = function.insts(expansion.kernel()).find(|&inst| function.info(inst).name == name).unwrap();
    corrupt(&mut function, victim);
    expansion.validate(&function).map_err(|error| error.to_string())
}

fn read_other_lane(function: &mut Function, copy: Inst) {
    let tuple = function.operands(copy)[1].as_reg().unwrap();
    let lanes = function.all_insts().filter_map(|inst| Some(function.operands(inst).get(1)?.as_reg()?.sub));
    let other = lanes.filter(|lane| !lane.is_whole()).find(|&lane| lane != tuple.sub).unwrap();
    function.operands_mut(copy)[1] = Operand::Reg(tuple.with_sub(other));
}

fn exchange_lanes(function: &mut Function, sequence: Inst) {
    function.operands_mut(sequence).swap(1, 3);
}

/// Sends an interleaved access to the address of the plain load.
fn use_other_pointer(function: &mut Function, access: Inst) {
    let load = function.all_insts().find(|&inst| function.info(inst).name == "LDRQui").unwrap();
    let header_phi = function.definition(function.value(load, 1)).unwrap();
    function.set_reg(access, 1, function.value(header_phi, 1));
}

#[test]
fn a_wrong_lane_or_address_of_an_interleaved_access_is_rejected() {
    for layout in [Layout::Staged, Layout::Peeled, Layout::Unrolled(2)] {
        assert_eq!(verdict(layout, "ST2t4S", |_, _| ()), Ok(()), "{layout:?}");
        for (name, corrupt) in [
            ("COPY", read_other_lane as fn(&mut Function, Inst)),
            ("REG_SEQUENCE", exchange_lanes),
            ("LD2t4S", use_other_pointer),
            ("ST2t4S", use_other_pointer),
            ("ST2t4S", |function, store| function.remove(store)),
        ] {
            let error = verdict(layout, name, corrupt).expect_err(name);
            assert!(error.contains("the stores differ"), "{layout:?}, {name}: {error}");
        }
    }
}
