//! What a peer may make a connection do. A length is checked when it is read, and memory is taken
//! only for bytes that have arrived. The exception is a compressed chain: while it is inflated, it
//! takes the length that it claims, and with brotli a window of up to 16 MiB.

/// The longest Certificate message: room for a Classic McEliece key under SLH-DSA issuers.
pub const MAX_CERTIFICATE_MESSAGE_LEN: usize = 2 << 20;
/// The longest handshake message of any other type: room for two full 16-bit vectors.
pub const MAX_MESSAGE_LEN: usize = 132 << 10;
/// The most declined 0-RTT data that a server skips by default. A record counts for 32 bytes at least.
pub const MAX_SKIPPED_EARLY_DATA: usize = 16 << 10;
/// The most empty or ChangeCipherSpec records between two that carry application data.
pub const MAX_EMPTY_RECORDS: u8 = 32;
/// The most `user_canceled` warnings between two records that carry application data.
pub const MAX_WARNINGS: u8 = 4;
/// The most KeyUpdate messages between two records that carry application data.
pub const MAX_KEY_UPDATES: u8 = 32;
/// The most NewSessionTicket messages between two records that carry application data.
pub const MAX_TICKETS: u8 = 32;
