//! The bytes that constants stand for.

use mir_core::Definition;

fn bytes_of(constant: &str) -> String {
    let module = crate::read(&format!("@v = global {constant}")).module;
    let Definition::Data(data) = &module[module.symbol_named("v").unwrap()].definition else { panic!("{constant}") };
    let mut bytes = vec![0; data.size as usize];
    for (offset, chunk) in &data.chunks {
        bytes[*offset as usize..][..chunk.len()].copy_from_slice(chunk);
    }
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

#[test]
fn constants_have_the_bytes_that_llc_writes() {
    for (constant, bytes) in [
        ("i1 true", "01"),
        ("i17 -1", "ffff0100"),
        ("i64 -9223372036854775808", "0000000000000080"),
        ("i64 18446744073709551615", "ffffffffffffffff"),
        ("i128 -2", "feffffffffffffffffffffffffffffff"),
        ("i128 9223372036854775808", "00000000000000800000000000000000"),
        ("i128 -18446744073709551616", "0000000000000000ffffffffffffffff"),
        ("i32 u0x80000001", "01000080"),
        ("half 0xH3C00", "003c"),
        ("half 1.5", "003e"),
        ("bfloat -2.0", "00c0"),
        ("float 1.250000e+00", "0000a03f"),
        ("float -0.0", "00000080"),
        ("float 0x36A0000000000000", "01000000"),
        ("float 0x7FF4000000000000", "0000a07f"),
        ("double 1.000000e-01", "9a9999999999b93f"),
        ("x86_fp80 0xKBFFFC000000000000001", "01000000000000c0ffbf000000000000"),
        ("fp128 0xL00000000000000013FFF000000000000", "0100000000000000000000000000ff3f"),
        ("ppc_fp128 0xM3FF00000000000003C90000000000000", "000000000000f03f000000000000903c"),
        ("<3 x i16> <i16 1, i16 poison, i16 -1>", "01000000ffff0000"),
        ("<2 x float> splat (float 2.0)", "0000004000000040"),
        ("<4 x i3> <i3 1, i3 -1, i3 2, i3 3>", "b906"),
        ("{ i8, [2 x i16] } { i8 1, [2 x i16] [i16 2, i16 3] }", "010002000300"),
        ("ptr inttoptr (i32 -1 to ptr)", "ffffffff00000000"),
    ] {
        assert_eq!(bytes_of(constant), bytes, "{constant}");
    }
}

#[test]
fn the_data_layout_places_fields() {
    let size = |layout: &str| {
        let module = crate::read(&format!("target datalayout = \"{layout}\"\n@v = global {{ i8, i128 }} undef")).module;
        let Definition::Data(data) = &module.symbols().values()[0].definition else { panic!("{layout}") };
        data.size
    };
    assert_eq!([size("e-i64:64"), size("e-i64:64-i128:128")], [24, 32]);
}
