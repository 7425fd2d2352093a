//! Cryptography for kemlab.
