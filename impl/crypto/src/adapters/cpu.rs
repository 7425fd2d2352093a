//! Names for the vector code that the libraries choose at run time.

/// An instruction set that some library has code for.
#[derive(Clone, Copy)]
pub(super) enum Isa {
    Avx2,
    /// The multiply-and-add instructions behind fast big-number code.
    Adx,
    Neon,
}

impl Isa {
    fn name(self) -> &'static str {
        match self {
            Self::Avx2 => "AVX2",
            Self::Adx => "ADX",
            Self::Neon => "NEON",
        }
    }

    fn is_present(self) -> bool {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 => is_x86_feature_detected!("avx2"),
            #[cfg(target_arch = "x86_64")]
            Self::Adx => is_x86_feature_detected!("adx") && is_x86_feature_detected!("bmi2"),
            Self::Neon => cfg!(target_arch = "aarch64"),
            #[cfg(not(target_arch = "x86_64"))]
            _ => false,
        }
    }
}

/// `library`, with the first of its instruction sets that this CPU has.
pub(super) fn backend(library: &str, sets: &[Isa]) -> String {
    let chosen = sets.iter().find(|isa| isa.is_present());
    format!(
        "{library} ({})",
        chosen.map_or("portable", |isa| isa.name())
    )
}
