//! `cargo prove`.

fn main() -> std::io::Result<()> {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../models/generated");
    for (name, text) in kemlab_proofs::generate::files() {
        std::fs::write(folder.join(name), text)?;
    }
    Ok(())
}
