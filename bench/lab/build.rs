//! Builds the crate again when a paper's folder is added or changed.

fn main() {
    println!("cargo::rerun-if-changed=papers");
}
