//! Tests of the runtime through its C entry points.
//!
//! Tests share one process. They keep apart by choosing their device for their own thread, and by
//! using data and queue numbers of their own; one that needs more runs in a child process.
//! Every `unsafe` block calls the C interface as generated code would.
#![allow(unsafe_code)]

mod attach;
mod data;
mod devices;
mod errors;
mod launch;
mod library;
mod queues;
mod sections;
mod support;
