//! The stack through its public interface.

mod added;
mod algorithms;
mod anchors;
mod authentication;
mod compression;
mod differential;
mod hellos;
mod key_work;
mod limits;
mod modes;
mod offers;
mod records;
mod resumption;
mod rustls_interop;
mod seams;
mod secrets;
mod streams;
mod support;
mod tampering;
