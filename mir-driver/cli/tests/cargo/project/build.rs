fn main() {
    let folder = std::path::PathBuf::from(std::env::var_os("OUT_DIR").unwrap());
    std::fs::write(folder.join("sides.rs"), format!("{:?}", Vec::from_iter(1..=4u32))).unwrap();
}
