fn main() {
    // The templates are embedded as a folder, which Cargo does not watch by itself.
    println!("cargo::rerun-if-changed=templates");
}
